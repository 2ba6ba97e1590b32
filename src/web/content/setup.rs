//! The types of document, the locales, and the delivery tokens.

use askama::Template;
use serde::Deserialize;

use super::Surroundings;
use crate::desk::content::delivery::{self, Token};
use crate::desk::content::fields::{Field, Kind};
use crate::desk::content::settings::{Locale, update_content_settings};
use crate::desk::content::types::{self, Counted};
use crate::desk::content::typing::create_content_type;
use crate::platform::error::Result;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::Frame;
use crate::web::page::{Page, Query, render_refusing};
use crate::web::{State, display};

/// Each form ends in this many empty rows.
const SPARE_ROWS: usize = 3;

#[derive(Template)]
#[template(path = "content/types.html")]
struct TypesPage {
    frame: Frame,
    around: Surroundings,
    types: Vec<Counted>,
    /// `None` for a new one.
    edited: Option<types::Type>,
    form: Posted,
}

#[derive(Template)]
#[template(path = "content/settings.html")]
struct SettingsPage {
    frame: Frame,
    around: Surroundings,
    tokens: Vec<Token>,
    form: Posted,
}

#[derive(Deserialize)]
pub struct Focus {
    edit: Option<String>,
}

pub async fn types(site: State, Query(focus): Query<Focus>, Acting { actor, form, .. }: Acting) -> Page {
    create_content_type().permit(&actor)?;
    let read = |tx: &Tx| {
        let (frame, around) = Surroundings::read(tx, &actor)?;
        let types =
            around.library.types.iter().map(|kind| kind.clone().counted(tx)).collect::<Result<_>>()?;
        Ok(TypesPage {
            frame,
            around,
            types,
            edited: focus.edit.map(|name| types::find(tx, &actor, &name)).transpose()?,
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

pub async fn settings(site: State, Acting { actor, form, .. }: Acting) -> Page {
    update_content_settings().permit(&actor)?;
    let read = |tx: &Tx| Ok((Surroundings::read(tx, &actor)?, delivery::tokens(tx, &actor)?));
    let ((frame, around), tokens) = site.platform.store.read(read).await?;
    let page = SettingsPage { frame, around, tokens, form };
    render_refusing(&page, page.form.error.as_ref())
}

fn with_spares<T: Clone + Default>(rows: &[T]) -> Vec<T> {
    [rows, &vec![T::default(); SPARE_ROWS]].concat()
}

impl TypesPage {
    fn operation(&self) -> &'static str {
        if self.edited.is_some() { "update_content_type" } else { "create_content_type" }
    }

    fn rows(&self) -> Vec<Field> {
        let first = |name: &str, kind| Field {
            name: name.to_owned(),
            kind,
            required: true,
            localized: true,
            ..Field::default()
        };
        let usual = [first("title", Kind::Text), first("body", Kind::Markdown)];
        with_spares(self.edited.as_ref().map_or(&usual[..], |kind| &kind.schema.fields))
    }
}

impl SettingsPage {
    fn rows(&self) -> Vec<Locale> {
        with_spares(&self.around.library.settings.locales)
    }
}
