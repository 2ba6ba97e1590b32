//! How much of a document is written in each locale.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::documents::Document;
use super::fields::Field;
use super::settings::Settings;
use crate::platform::secret::sha256;
use crate::platform::words::words;

words! {
    pub enum State {
        Complete = "complete",
        Partial = "partial",
        /// What a machine translated has changed since.
        Outdated = "outdated",
        Empty = "empty",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Coverage {
    pub status: State,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outdated: Vec<String>,
}

impl Document {
    /// A field that is optional, and empty in every locale, is missing in none.
    pub fn coverage(&self, settings: &Settings, locale: &str) -> Coverage {
        let has = |field: &Field, code: &str| field.own(&self.draft, settings, code).is_some();
        let wanted: Vec<_> = self
            .kind
            .schema
            .fields
            .iter()
            .filter(|it| it.localized && (it.required || settings.codes().any(|code| has(it, code))))
            .collect();
        let names = |test: &dyn Fn(&Field) -> bool| {
            wanted.iter().filter(|it| test(it)).map(|it| it.name.clone()).collect::<Vec<_>>()
        };
        let (missing, outdated) =
            (names(&|field| !has(field, locale)), names(&|field| self.is_outdated(settings, field, locale)));
        let status = match (missing.len(), outdated.len()) {
            (0, 0) => State::Complete,
            (0, _) => State::Outdated,
            (count, _) if count == wanted.len() => State::Empty,
            _ => State::Partial,
        };
        Coverage { status, missing, outdated }
    }

    pub(super) fn is_outdated(&self, settings: &Settings, field: &Field, locale: &str) -> bool {
        let made = self.translations.get(&path(field, locale));
        made.is_some_and(|made| {
            field.own(&self.draft, settings, &made.source_locale).map(hash).as_ref()
                != Some(&made.source_hash)
        })
    }
}

pub(super) fn path(field: &Field, locale: &str) -> String {
    format!("{}.{locale}", field.name)
}

pub(super) fn hash(value: &Value) -> String {
    hex::encode(&sha256(value.to_string().as_bytes())[..8])
}
