//! The help centre's own few words, in the languages that it has them in.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::desk::content::settings::Settings;

static ALL: LazyLock<HashMap<String, Phrases>> =
    LazyLock::new(|| toml::from_str(include_str!("phrases.toml")).expect("the phrases are valid"));

#[derive(Deserialize)]
pub struct Phrases {
    pub help: String,
    pub welcome: String,
    pub search: String,
    pub results: String,
    pub nothing_found: String,
    pub missing: String,
    pub articles: String,
    pub questions: String,
    pub show_all: String,
    pub related: String,
    pub was_helpful: String,
    pub yes: String,
    pub no: String,
    pub thanks: String,
    pub contact: String,
    pub language: String,
}

impl Phrases {
    /// In the locale's language, or that of a fallback, or else in English.
    pub fn nearest(settings: &Settings, locale: &str) -> &'static Self {
        settings.chain(locale).find_map(|code| ALL.get(code.split('-').next()?)).unwrap_or(&ALL["en"])
    }
}
