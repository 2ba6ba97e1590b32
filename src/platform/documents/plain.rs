//! Files that are already text.

use pulldown_cmark::{Options, Parser};

use super::encoding::decode;
use super::writer::Writer;
use super::{Document, Input, Problem, html};

pub fn text(input: Input) -> Result<Document, Problem> {
    let mut writer = Writer::default();
    writer.verbatim(&decode(input.bytes, input.charset)?.replace('\u{c}', "\n"));
    Ok(Document { text: writer.finish(), ..Document::default() })
}

/// Goes by way of HTML, since Markdown may hold any.
pub fn markdown(input: Input) -> Result<Document, Problem> {
    let source = decode(input.bytes, input.charset)?;
    let (front_matter, body) = split_front_matter(&source).unwrap_or(("", &source));
    let title = front_matter.lines().find_map(|line| {
        let value = line.strip_prefix("title")?.trim_start().strip_prefix([':', '='])?;
        Some(value.trim().trim_matches(['"', '\'']).to_owned())
    });
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, Parser::new_ext(body, options));
    Ok(Document { title, text: html::whole_text(&rendered)?, ..Document::default() })
}

/// The settings that site generators keep at the top of a file, and the rest.
fn split_front_matter(source: &str) -> Option<(&str, &str)> {
    let (fence, rest) = source.trim_start().split_once('\n')?;
    let fence = Some(fence.trim_end()).filter(|fence| matches!(*fence, "---" | "+++"))?;
    // Otherwise the fence is a rule across the page.
    rest.lines().next().filter(|line| line.contains([':', '=']))?;
    rest.split_once(&format!("\n{fence}"))
}
