//! The manual's pages, as MCP resources.

use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents};
use serde_json::json;

use crate::desk::manual::{PAGES, Page};

const MARKDOWN: &str = "text/markdown";

pub fn list() -> Vec<Resource> {
    let describe = |page: &Page| {
        Resource::new(uri(page), page.name)
            .with_description(format!("The manual: {}", page.title()))
            .with_mime_type(MARKDOWN)
    };
    PAGES.iter().map(describe).collect()
}

pub fn read(wanted: &str) -> Result<ReadResourceResult, ErrorData> {
    let page = PAGES.iter().find(|page| uri(page) == wanted);
    let page = page.ok_or_else(|| {
        ErrorData::resource_not_found("There is no such resource.", Some(json!({"uri": wanted})))
    })?;
    Ok(ReadResourceResult::new(vec![ResourceContents::text(page.text, wanted).with_mime_type(MARKDOWN)]))
}

fn uri(page: &Page) -> String {
    format!("helpdesk://manual/{}", page.name)
}
