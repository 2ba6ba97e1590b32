//! The fields of a type, and their values. A localized value is an object of locales, and no other value is an object.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::settings::Settings;
use crate::platform::error::{Error, Result};
use crate::platform::id::AssetId;
use crate::platform::markdown;
use crate::platform::text::{capitalized, nearest, one_line, without_invisibles};
use crate::platform::words::words;

/// In Markdown, an asset is `![](asset:ID)`.
pub const ASSET_SCHEME: &str = "asset:";

pub type Values = Map<String, Value>;

words! {
    #[derive(Default)]
    pub enum Kind {
        #[default]
        Text = "text",
        Markdown = "markdown",
        Number = "number",
        Boolean = "boolean",
        Date = "date",
        Choice = "choice",
        Asset = "asset",
        Reference = "reference",
        List = "list",
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Field {
    #[schemars(length(min = 1, max = 40))]
    pub name: String,
    #[schemars(length(max = 80))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(rename = "type")]
    pub kind: Kind,
    #[serde(default)]
    pub required: bool,
    #[serde(default)]
    pub localized: bool,
    /// What a list holds. Default: text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<Kind>,
    /// Of a choice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 50), inner(length(min = 1, max = 80)))]
    pub options: Vec<String>,
    /// The types that a reference may lead to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 10))]
    pub to: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Schema {
    pub fields: Vec<Field>,
    /// It names a document in lists.
    pub title_field: String,
}

impl Field {
    pub fn label(&self) -> String {
        self.title.clone().unwrap_or_else(|| capitalized(&self.name.replace('_', " ")))
    }

    /// Of its value, or of each item of its list.
    pub fn item_kind(&self) -> Kind {
        if self.kind == Kind::List { self.of.unwrap_or_default() } else { self.kind }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.item_kind(), Kind::Text | Kind::Markdown)
    }

    pub fn is_translatable(&self) -> bool {
        self.localized && self.is_text()
    }

    /// What is written for just this locale. The field may have been localized, or no longer be, since it was.
    pub fn own<'a>(&self, values: &'a Values, settings: &Settings, locale: &str) -> Option<&'a Value> {
        let locale = if self.localized { locale } else { &settings.default_locale };
        match values.get(&self.name)? {
            Value::Object(locales) => locales.get(locale),
            value => (locale == settings.default_locale).then_some(value),
        }
    }

    /// What a reader of this locale gets.
    pub fn resolved<'a>(&self, values: &'a Values, settings: &Settings, locale: &str) -> Option<&'a Value> {
        settings.chain(locale).find_map(|locale| self.own(values, settings, locale))
    }

    /// The locales that it has a value for, or could.
    pub fn locales<'a>(&self, settings: &'a Settings) -> impl Iterator<Item = &'a str> {
        settings.codes().filter(|code| self.localized || *code == settings.default_locale)
    }

    /// Null clears the field, or one locale of it.
    fn merge(&self, values: &mut Values, settings: &Settings, given: Value) -> Result<()> {
        let given = match self.tidied(given) {
            Value::Object(locales) if self.localized => locales,
            Value::Object(_) => {
                return Err(Error::invalid(
                    &self.name,
                    format!("`{}` is not localized, and takes no object.", self.name),
                ));
            }
            value if self.localized && !value.is_null() => {
                Map::from_iter([(settings.default_locale.clone(), value)])
            }
            value => {
                put(values, &self.name, value);
                return Ok(());
            }
        };
        let mut locales = match values.shift_remove(&self.name) {
            Some(Value::Object(locales)) => locales,
            other => other.map(|value| (settings.default_locale.clone(), value)).into_iter().collect(),
        };
        for (code, value) in given {
            put(&mut locales, &settings.find(&self.name, &code)?.code, self.tidied(value));
        }
        put(values, &self.name, if locales.is_empty() { Value::Null } else { locales.into() });
        Ok(())
    }

    /// What has one possible meaning is stored as that. Anything else stays as it came, and is an issue.
    fn tidied(&self, value: Value) -> Value {
        match (self.item_kind(), value) {
            (_, Value::Array(items)) => {
                items.into_iter().map(|item| self.tidied(item)).filter(|item| !is_empty(item)).collect()
            }
            (Kind::Asset | Kind::Reference, record) if record.is_object() => ["asset_id", "document_id"]
                .iter()
                .find_map(|name| record.get(name))
                .cloned()
                .unwrap_or(record),
            (Kind::Number | Kind::Boolean, Value::String(text)) => text
                .trim()
                .parse::<Value>()
                .ok()
                .filter(|it| it.is_number() || it.is_boolean())
                .unwrap_or_else(|| text.into()),
            (Kind::Markdown, Value::String(text)) => without_invisibles(text.trim_end()).into(),
            (_, Value::String(text)) => one_line(&without_invisibles(&text), usize::MAX).into(),
            (Kind::Text, Value::Number(number)) => number.to_string().into(),
            (_, value) => value,
        }
    }
}

impl Schema {
    pub fn field(&self, name: &str) -> Result<&Field> {
        self.fields.iter().find(|field| field.name == name).ok_or_else(|| {
            let names: Vec<_> = self.fields.iter().map(|field| &*field.name).collect();
            let next_step = format!(
                "Did you mean `{}`? The fields are: {}.",
                nearest(name, names.iter().copied()).unwrap_or_default(),
                names.join(", ")
            );
            Error::invalid("draft", format!("This type has no field `{}`.", one_line(name, 40)))
                .with_next_step(next_step)
        })
    }

    /// A plain value of a localized field is the default locale's.
    pub fn merge(&self, values: &mut Values, settings: &Settings, given: Values) -> Result<()> {
        given.into_iter().try_for_each(|(name, value)| self.field(&name)?.merge(values, settings, value))
    }

    pub fn title<'a>(&self, values: &'a Values, settings: &Settings, locale: &str) -> Option<&'a str> {
        self.field(&self.title_field).ok()?.resolved(values, settings, locale)?.as_str()
    }

    /// Without the fields and locales that have been removed since.
    pub fn current(&self, values: &Values, settings: &Settings) -> Values {
        let shaped = |field: &Field| match field.localized {
            false => field.own(values, settings, "").cloned(),
            true => Some(
                settings
                    .codes()
                    .filter_map(|code| Some((code.to_owned(), field.own(values, settings, code)?.clone())))
                    .collect::<Values>(),
            )
            .filter(|it| !it.is_empty())
            .map(Value::from),
        };
        self.fields.iter().filter_map(|field| Some((field.name.clone(), shaped(field)?))).collect()
    }

    /// The ids of the documents and assets that it points to.
    pub fn links(&self, values: &Values, settings: &Settings) -> Vec<String> {
        let of_field = |field: &Field| -> Vec<String> {
            let texts = field
                .locales(settings)
                .filter_map(|code| field.own(values, settings, code))
                .flat_map(items)
                .filter_map(Value::as_str);
            match field.item_kind() {
                Kind::Asset | Kind::Reference => texts.map(str::to_owned).collect(),
                Kind::Markdown => texts.flat_map(assets_in).map(|id| id.to_string()).collect(),
                _ => Vec::new(),
            }
        };
        self.fields.iter().flat_map(of_field).collect()
    }
}

pub fn asset_at(destination: &str) -> Option<AssetId> {
    destination.strip_prefix(ASSET_SCHEME).map(|id| AssetId::parse(id).unwrap_or(AssetId(0)))
}

pub fn assets_in(text: &str) -> impl Iterator<Item = AssetId> {
    markdown::destinations(text).filter_map(|destination| asset_at(&destination))
}

/// A list's items, or a single value alone.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Every text in it, at any depth.
pub fn texts(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(texts).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

fn put(values: &mut Values, name: &str, value: Value) {
    match is_empty(&value) {
        true => values.shift_remove(name),
        false => values.insert(name.to_owned(), value),
    };
}
