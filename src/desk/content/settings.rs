//! A workspace's locales, and how they are translated into.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::publications::Library;
use super::publishing;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Call, Class, Nothing, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::{capitalized, filled, one_line};

const MAX_LOCALES: usize = 20;

static CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Z]{2}|-[0-9]{3})?$").expect("the pattern is valid")
});

pub fn get_content_settings() -> Operation {
    Operation::new("get_content_settings", Class::Read, |tx, actor, _: Nothing| Ok(Shown { settings: Settings::of(tx, actor)? }))
        .tool(Scope::ContentRead, Tier::Read)
        .get("/content/settings")
        .describe("Reads the help centre's locales and translation settings. Read it before you add a locale or translate.")
}

pub fn update_content_settings() -> Operation {
    Operation::with_call("update_content_settings", Class::Sensitive, update)
        .tool(Scope::ContentWrite, Tier::Send)
        .idempotent()
        .patch("/content/settings")
        .describe("Changes the locales or the translation settings. The public help centre follows at once. A removed locale's texts are kept, unseen.")
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub default_locale: String,
    pub locales: Vec<Locale>,
    pub translation: Translation,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Locale {
    /// Such as de or pt-BR.
    pub code: String,
    /// In its own language.
    #[schemars(length(max = 40))]
    pub title: Option<String>,
    /// Where a missing text is taken from, before the default locale.
    pub fallback: Option<String>,
    /// Nothing is published without it.
    #[serde(default)]
    pub required: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Translation {
    /// The tone of voice, and words to keep.
    #[schemars(length(max = 2000))]
    pub brief: Option<String>,
    /// It writes only the draft.
    pub auto_translate_on_publish: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    settings: Settings,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    #[schemars(length(max = 20))]
    default_locale: Option<String>,
    /// Replaces the whole list.
    #[schemars(length(min = 1, max = MAX_LOCALES))]
    locales: Option<Vec<Locale>>,
    translation: Option<Translation>,
}

impl Locale {
    pub fn name(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.code)
    }
}

impl Settings {
    pub fn of(tx: &Tx, actor: &Actor) -> Result<Self> {
        let stored = tx.first(
            "SELECT settings FROM content_settings WHERE workspace_id = ?",
            [actor.workspace.id],
            |row| row.get(0),
        )?;
        Ok(stored.map_or_else(Self::at_first, |AsJson(settings)| settings))
    }

    fn at_first() -> Self {
        let english =
            Locale { code: "en".to_owned(), title: Some("English".to_owned()), ..Locale::default() };
        Self {
            default_locale: english.code.clone(),
            locales: vec![english],
            translation: Translation::default(),
        }
    }

    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.locales.iter().map(|locale| &*locale.code)
    }

    pub fn find(&self, field: &str, code: &str) -> Result<&Locale> {
        let code = spelled(code);
        self.locales.iter().find(|locale| locale.code == code).ok_or_else(|| {
            let known = self.codes().collect::<Vec<_>>().join(", ");
            Error::invalid(field, format!("`{}` is not one of the locales: {known}.", one_line(&code, 20)))
                .with_next_step("Add it with update_content_settings.")
        })
    }

    /// The locale, its fallbacks, and last the default.
    pub fn chain<'a>(&'a self, code: &'a str) -> impl Iterator<Item = &'a str> {
        self.fallbacks(code).take(MAX_LOCALES).chain([&*self.default_locale])
    }

    fn fallbacks<'a>(&'a self, code: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(code), |code| {
            self.locales.iter().find(|it| it.code == *code)?.fallback.as_deref()
        })
    }

    fn checked(mut self) -> Result<Self> {
        for locale in &mut self.locales {
            locale.code = spelled(&locale.code);
            locale.fallback = filled(locale.fallback.as_deref()).map(spelled);
            locale.title = filled(locale.title.as_deref()).map(|title| one_line(title, usize::MAX));
        }
        for Locale { code, fallback, .. } in &self.locales {
            fallback.iter().try_for_each(|fallback| self.find("locales", fallback).map(drop))?;
            let fault = match self.fallbacks(code).nth(MAX_LOCALES) {
                _ if !CODE.is_match(code) => "is not a code such as de or pt-BR",
                _ if self.codes().filter(|other| other == code).count() > 1 => "is there twice",
                Some(_) => "has fallbacks that lead back to it",
                None => continue,
            };
            return Err(Error::invalid("locales", format!("`{}` {fault}.", one_line(code, 20))));
        }
        self.default_locale = self.find("default_locale", &self.default_locale)?.code.clone();
        Ok(self)
    }
}

/// As BCP 47 writes it: pt_br is pt-BR.
fn spelled(code: &str) -> String {
    let part = |(place, part): (usize, &str)| match (place, part.len()) {
        (0, _) => part.to_lowercase(),
        (_, 4) => capitalized(&part.to_lowercase()),
        _ => part.to_uppercase(),
    };
    code.trim().split(['-', '_']).enumerate().map(part).collect::<Vec<_>>().join("-")
}

fn update(call: &Call, input: Update) -> Result<Shown> {
    let Call { tx, actor, .. } = *call;
    let (old, given) = (Settings::of(tx, actor)?, input.translation.unwrap_or_default());
    let languages = |settings: &Settings| json!([settings.default_locale, settings.locales]);
    let (before, old_default) = (languages(&old), old.default_locale.clone());
    let translation = Translation {
        brief: given.brief.or(old.translation.brief).filter(|brief| !brief.trim().is_empty()),
        auto_translate_on_publish: given
            .auto_translate_on_publish
            .or(old.translation.auto_translate_on_publish),
    };
    let settings = Settings {
        default_locale: input.default_locale.unwrap_or(old.default_locale),
        locales: input.locales.unwrap_or(old.locales),
        translation,
    }
    .checked()?;
    tx.execute("REPLACE INTO content_settings VALUES (?, ?)", (actor.workspace.id, AsJson(&settings)))?;
    if settings.default_locale != old_default {
        require_written_in_default(tx, actor)?;
    }
    if languages(&settings) != before {
        publishing::refresh_all(call, None)?;
    }
    let state =
        json!({"default_locale": settings.default_locale, "locales": settings.codes().collect::<Vec<_>>()});
    Event::new(EventKind::ContentSettingsSaved).after(state).record(tx, actor)?;
    Ok(Shown { settings })
}

/// Every other locale falls back on it, so a page that lacked it would be blank.
fn require_written_in_default(tx: &Tx, actor: &Actor) -> Result<()> {
    let library = Library::of(tx, actor)?;
    let (settings, code) = (&library.settings, &library.settings.default_locale);
    let lacking = library.outlines(tx)?.into_iter().find(|it| {
        let schema = &library.kind_of(it).schema;
        let mut needed = schema
            .fields
            .iter()
            .filter(|field| field.localized && (field.required || field.name == schema.title_field));
        needed.any(|field| field.own(&it.values, settings, code).is_none())
    });
    lacking.map_or(Ok(()), |it| {
        let message =
            format!("The published document {} is not written in {code}.", library.title(&it, code));
        Err(Error::new(
            Code::Conflict,
            message,
            "Add the locale, publish each document in it, and then make it the default.",
        ))
    })
}
