//! What each page of the help centre shows, and the frame around it.

use askama::Template;
use axum::http::header;
use axum::response::IntoResponse;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Visit;
use super::article::{self, Part};
use super::phrases::Phrases;
use crate::desk::content::publications::{Library, Publication};
use crate::desk::content::types::{ARTICLE, FAQ};
use crate::desk::widgets::settings::Look;
use crate::desk::{contact_form, widgets};
use crate::platform::config::Origin;
use crate::platform::error::Result;
use crate::platform::secret::sha256;
use crate::platform::store::Tx;
use crate::platform::text::one_line;
use crate::platform::{Platform, markdown};
use crate::portal::page::Page;
use crate::web::page::render;

const SHOWN_OF_A_CATEGORY: usize = 5;
const MAX_NEIGHBOURS: usize = 8;
const SUMMARY_CHARS: usize = 200;
/// The sitemap protocol's limit.
const MAX_MAPPED: usize = 50_000;

pub enum View {
    Home { categories: Vec<Section>, others: Vec<(String, Vec<Link>)> },
    Results { query: String, found: Vec<Link> },
    Category(Section),
    Article { own: Link, parts: Vec<Part>, category: Option<Section>, has_voted: bool },
    Missing,
}

pub struct Section {
    own: Link,
    links: Vec<Link>,
    count: usize,
}

pub struct Link {
    path: String,
    title: String,
    summary: String,
    /// Not the reader's, where it has not been translated.
    language: String,
}

#[derive(Template)]
#[template(path = "portal/help/page.html")]
pub struct HelpPage {
    view: View,
    words: &'static Phrases,
    team: String,
    locale: String,
    home: String,
    site: Origin,
    /// `None` for what search engines should pass over.
    canonical: Option<String>,
    editions: Vec<Edition>,
    look: Look,
    widget_key: Option<String>,
    contact_form: Option<String>,
}

/// This page in one locale.
struct Edition {
    code: String,
    name: String,
    path: String,
    is_written: bool,
    is_default: bool,
}

#[derive(Template)]
#[template(path = "portal/help/sitemap.xml")]
struct Sitemap<'a> {
    site: Origin,
    pages: Vec<(String, Option<&'a Publication>)>,
}

impl Visit {
    fn link(&self, publication: &Publication) -> Link {
        let (library, locale) = (&self.library, &self.locale);
        Link {
            path: library.path(publication, locale),
            title: library.title(publication, locale).to_owned(),
            summary: library.text(publication, "description", locale).unwrap_or_default().to_owned(),
            language: library.language(publication, locale).to_owned(),
        }
    }

    fn section<'a>(
        &self,
        category: &Publication,
        within: impl ExactSizeIterator<Item = &'a Publication>,
        most: usize,
    ) -> Section {
        Section {
            own: self.link(category),
            count: within.len(),
            links: within.take(most).map(|it| self.link(it)).collect(),
        }
    }
}

impl View {
    /// What has no published category stands under its type.
    pub(super) fn home(tx: &Tx, visit: &Visit) -> Result<Self> {
        let (library, words) = (&visit.library, Phrases::nearest(&visit.library.settings, &visit.locale));
        let (categories, mut rest): (Vec<_>, Vec<_>) =
            library.outlines(tx)?.into_iter().partition(|it| library.is_category(it));
        let section = |category: &Publication| {
            let within: Vec<_> = rest.extract_if(.., |it| it.category() == Some(category.id)).collect();
            visit.section(category, within.iter(), SHOWN_OF_A_CATEGORY)
        };
        let categories = categories.iter().map(section).filter(|section| section.count > 0).collect();
        let others = library.types.iter().filter_map(|kind| {
            let links: Vec<_> =
                rest.iter().filter(|it| library.kind_of(it).id == kind.id).map(|it| visit.link(it)).collect();
            let heading = match &*kind.name {
                ARTICLE => &words.articles,
                FAQ => &words.questions,
                _ => &kind.title,
            };
            (!links.is_empty()).then(|| (heading.clone(), links))
        });
        Ok(Self::Home { categories, others: others.collect() })
    }

    pub(super) fn results(visit: &Visit, query: &str, found: &[(Publication, String)]) -> Self {
        let link = |(publication, passage): &(_, String)| Link {
            summary: one_line(passage, SUMMARY_CHARS),
            ..visit.link(publication)
        };
        Self::Results { query: query.to_owned(), found: found.iter().map(link).collect() }
    }

    pub(super) fn category(tx: &Tx, visit: &Visit, category: &Publication) -> Result<Self> {
        Ok(Self::Category(visit.section(category, visit.library.within(tx, category.id)?.iter(), usize::MAX)))
    }

    pub(super) fn article(tx: &Tx, visit: &Visit, article: &Publication, has_voted: bool) -> Result<Self> {
        let library = &visit.library;
        let section = |category: Publication| -> Result<Section> {
            let mut neighbours = library.within(tx, category.id)?;
            neighbours.retain(|it| it.id != article.id);
            Ok(visit.section(&category, neighbours.iter(), MAX_NEIGHBOURS))
        };
        let category = article.category().map(|id| library.with_id(tx, id)).transpose()?.flatten();
        let summary = one_line(&markdown::to_words(&library.words(article, &visit.locale)), SUMMARY_CHARS);
        Ok(Self::Article {
            own: Link { summary, ..visit.link(article) },
            parts: article::parts(tx, library, article, &visit.locale)?,
            category: category.map(section).transpose()?,
            has_voted,
        })
    }

    /// The colour, the logo and the chat are those of the workspace's first widget.
    pub(super) fn framed(
        self,
        tx: &Tx,
        platform: &Platform,
        visit: &Visit,
        shown: Option<&Publication>,
    ) -> Result<HelpPage> {
        let Visit { library, locale, .. } = visit;
        let path = |code: &str| shown.map_or_else(|| library.home(code), |it| library.path(it, code));
        let editions = library.settings.locales.iter().map(|it| Edition {
            code: it.code.clone(),
            name: it.name().to_owned(),
            path: path(&it.code),
            is_written: shown.is_none_or(|shown| library.is_written_in(shown, &it.code)),
            is_default: it.code == library.settings.default_locale,
        });
        let (widget_key, look) =
            widgets::all(tx, &library.desk)?.into_iter().next().map(|it| (it.key, it.settings.look)).unzip();
        Ok(HelpPage {
            canonical: (!matches!(self, Self::Results { .. } | Self::Missing))
                .then(|| path(shown.map_or(locale, |it| library.language(it, locale)))),
            view: self,
            words: Phrases::nearest(&library.settings, locale),
            team: library.desk.workspace.name.clone(),
            locale: locale.clone(),
            home: library.home(locale),
            site: platform.config.public_url(),
            editions: editions.collect(),
            look: look.unwrap_or_default(),
            widget_key,
            contact_form: contact_form::channel(tx, &library.desk)?
                .map(|_| format!("{}/contact", library.root.trim_end_matches("/help"))),
        })
    }
}

impl HelpPage {
    pub fn respond(&self) -> Page {
        let theme = BASE64_STANDARD.encode(sha256(self.theme().as_bytes()));
        let policy = format!(
            "default-src 'self'; style-src 'self' 'sha256-{theme}'; img-src https: http: 'self'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
        );
        Ok(([(header::CONTENT_SECURITY_POLICY, policy)], render(self)?).into_response())
    }

    fn theme(&self) -> String {
        format!(":root {{ --brand: {} }}", self.look.widget_color)
    }

    fn subject(&self) -> Option<&Link> {
        match &self.view {
            View::Category(Section { own, .. }) | View::Article { own, .. } => Some(own),
            _ => None,
        }
    }

    fn direction(&self) -> &str {
        let language = self.locale.split('-').next().unwrap_or_default();
        if ["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"].contains(&language) {
            "rtl"
        } else {
            "ltr"
        }
    }
}

pub fn sitemap(platform: &Platform, library: &Library, all: &[Publication]) -> Page {
    let homes = library.settings.codes().map(|code| (library.home(code), None));
    let written = library.settings.codes().flat_map(|code| {
        all.iter().filter(|it| library.is_written_in(it, code)).map(|it| (library.path(it, code), Some(it)))
    });
    let sitemap = Sitemap {
        site: platform.config.public_url(),
        pages: homes.chain(written).take(MAX_MAPPED).collect(),
    };
    Ok(([(header::CONTENT_TYPE, "application/xml")], render(&sitemap)?).into_response())
}
