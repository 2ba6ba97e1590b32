//! The playbooks and the safety rule. They are the files of `packaging/plugin`, which MCP also serves as prompts.

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use rust_embed::Embed;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::platform::config::Origin;
use crate::platform::error::{Error, Result};

/// What the plugin points at as it stands in the source.
const USUAL_URL: &str = "http://127.0.0.1:8080";
const RULE: &str = "safety";

#[derive(Embed)]
#[folder = "packaging/plugin"]
struct Plugin;

pub struct Playbook {
    pub name: String,
    pub description: String,
    pub text: String,
}

pub static ALL: LazyLock<Vec<Playbook>> =
    LazyLock::new(|| files().filter_map(|(path, text)| Playbook::read(&path, &text)).collect());

impl Playbook {
    fn read(path: &str, file: &str) -> Option<Self> {
        let name = path
            .strip_prefix("skills/")
            .map_or(path.strip_prefix("rules/"), Some)?
            .split(['/', '.'])
            .next()?;
        let (front, text) = file.strip_prefix("---\n")?.split_once("\n---\n")?;
        let description = front.lines().find_map(|line| line.strip_prefix("description: "))?;
        Some(Self {
            name: name.to_owned(),
            description: description.to_owned(),
            text: text.trim().to_owned(),
        })
    }
}

pub fn safety_rule() -> &'static str {
    ALL.iter().find(|playbook| playbook.name == RULE).map_or("", |rule| &rule.text)
}

/// The plugin as a ZIP file, pointed at this installation.
pub fn plugin(site: &Origin) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in files() {
        zip.start_file(format!("helpdesk/{path}"), SimpleFileOptions::default()).map_err(Error::internal)?;
        zip.write_all(text.replace(USUAL_URL, site.as_str()).as_bytes())?;
    }
    Ok(zip.finish().map_err(Error::internal)?.into_inner())
}

fn files() -> impl Iterator<Item = (String, String)> {
    Plugin::iter().filter_map(|path| {
        Some((path.to_string(), String::from_utf8_lossy(&Plugin::get(&path)?.data).into_owned()))
    })
}
