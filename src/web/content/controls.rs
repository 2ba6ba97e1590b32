//! A type's fields as the controls of a form, for one locale.

use serde_json::{Value, json};

use crate::desk::content::fields::{self, Field, Kind, Values};
use crate::desk::content::publications::Library;
use crate::desk::content::types::Type;
use crate::desk::content::{assets, documents};
use crate::platform::error::Result;
use crate::platform::store::Tx;
use crate::web::acting::Fields;
use crate::web::display;

/// Its values are text, with a line for each item of a list.
pub struct Control {
    pub field: Field,
    pub saved: String,
    /// What was posted, if its writer changed it.
    pub typed: Option<String>,
    /// Someone else changed it too, since the form was drawn.
    pub clashes: bool,
    /// In the default locale, for a translator.
    pub original: String,
    pub choices: Option<Vec<(String, String)>>,
}

/// In another locale than the default, only what can differ there.
pub fn of(
    tx: &Tx,
    library: &Library,
    kind: &Type,
    draft: &Values,
    locale: &str,
    posted: &Fields,
) -> Result<Vec<Control>> {
    let settings = &library.settings;
    let control = |field: &Field| {
        let text = |code| {
            field
                .own(draft, settings, code)
                .into_iter()
                .flat_map(fields::items)
                .map(display::attribute)
                .collect::<Vec<_>>()
                .join("\n")
        };
        let sent = |how| {
            posted.all(&format!("{how}.{}", field.name)).collect::<Vec<_>>().join("\n").replace("\r\n", "\n")
        };
        let (saved, was) = (text(locale).replace("\r\n", "\n"), sent("was"));
        let typed = Some(sent("now")).filter(|typed| *typed != was && *typed != saved);
        Ok(Control {
            clashes: typed.is_some() && saved != was,
            original: if locale == settings.default_locale {
                String::new()
            } else {
                text(&settings.default_locale)
            },
            choices: choices(tx, library, field)?.map(|offered| {
                with_chosen(offered, typed.as_ref().unwrap_or(&saved), field.kind == Kind::List)
            }),
            field: field.clone(),
            saved,
            typed,
        })
    };
    kind.schema
        .fields
        .iter()
        .filter(|field| field.locales(settings).any(|code| code == locale))
        .map(control)
        .collect()
}

/// Each field's name with what was typed into it, if that differs from what it held.
pub fn typed(posted: &Fields) -> impl Iterator<Item = (&str, &str)> {
    let all = posted.0.iter().filter_map(|(name, value)| Some((name.strip_prefix("now.")?, &**value)));
    all.filter(|(name, value)| posted.get(&format!("was.{name}")).unwrap_or_default() != *value)
}

/// As `update_content_document` takes them.
pub fn changes(controls: &[Control], locale: &str) -> Values {
    let change = |Control { field, typed, .. }: &Control| {
        let typed = typed.as_ref()?;
        let value = if field.kind == Kind::List { typed.lines().collect() } else { Value::from(&**typed) };
        Some((field.name.clone(), if field.localized { json!({locale: value}) } else { value }))
    };
    controls.iter().filter_map(change).collect()
}

impl Control {
    pub fn text(&self) -> &str {
        self.typed.as_ref().unwrap_or(&self.saved)
    }

    pub fn has(&self, value: &str) -> bool {
        self.text().lines().any(|line| line == value)
    }

    /// A browser would empty a date field that holds anything else.
    pub fn is_date(&self) -> bool {
        self.field.kind == Kind::Date
            && (self.text().is_empty()
                || self.text().parse::<jiff::civil::Date>().is_ok_and(|date| date.to_string() == self.text()))
    }
}

fn choices(tx: &Tx, library: &Library, field: &Field) -> Result<Option<Vec<(String, String)>>> {
    Ok(Some(match field.item_kind() {
        Kind::Choice => field.options.iter().map(|it| (it.clone(), it.clone())).collect(),
        Kind::Boolean => {
            [("true", "Yes"), ("false", "No")].map(|(value, name)| (value.to_owned(), name.to_owned())).into()
        }
        Kind::Asset => {
            assets::names(tx, &library.desk)?.into_iter().map(|(id, name)| (id.to_string(), name)).collect()
        }
        Kind::Reference => {
            let kinds = library.types.iter().filter(|kind| field.to.contains(&kind.name));
            let titles = kinds
                .map(|kind| documents::titles(tx, &library.settings, kind))
                .collect::<Result<Vec<_>>>()?;
            titles.into_iter().flatten().map(|(id, title)| (id.to_string(), title)).collect()
        }
        _ => return Ok(None),
    }))
}

/// What is chosen is always on offer, and a list's keeps its order, so that saving the form changes nothing by itself.
fn with_chosen(mut offered: Vec<(String, String)>, chosen: &str, is_list: bool) -> Vec<(String, String)> {
    for value in chosen.lines().rev() {
        match offered.iter().position(|(offer, _)| offer == value) {
            Some(place) if is_list => offered[..=place].rotate_right(1),
            Some(_) => {}
            None => offered.insert(0, (value.to_owned(), value.to_owned())),
        }
    }
    offered
}
