//! One editor for every type. It saves just the fields that its writer changed, and stops where a colleague changed the same one.

use askama::Template;
use axum::extract::Path;
use axum::response::{Html, IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::json;

use super::controls::{self, Control};
use super::{PATH, Surroundings};
use crate::access::Actor;
use crate::desk::content::documents::{self, Document, Issue, Status};
use crate::desk::content::fields::{self, Kind, Values};
use crate::desk::content::revisions::{self, Revision};
use crate::desk::content::types::{self, ARTICLE, Type};
use crate::desk::content::{coverage, drafting};
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::id::{DocumentId, RevisionId};
use crate::platform::markdown;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Fields, Posted};
use crate::web::frame::Frame;
use crate::web::page::{Form, Page, Query, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{Site, State, display};

#[derive(Template)]
#[template(path = "content/editor.html")]
struct EditorPage {
    frame: Frame,
    around: Surroundings,
    kind: Type,
    locale: String,
    /// `None` until a new one is saved.
    document: Option<Document>,
    earlier: Option<RevisionId>,
    controls: Vec<Control>,
    issues: Vec<Issue>,
    revisions: Vec<Revision>,
    public_path: Option<String>,
    can_translate: bool,
    form: Posted,
}

/// For when the form cannot be drawn again.
#[derive(Template)]
#[template(path = "content/unsaved.html")]
struct UnsavedPage<'a> {
    error: &'a Error,
    typed: Vec<(&'a str, &'a str)>,
}

#[derive(Deserialize)]
pub struct Focus {
    #[serde(rename = "type")]
    kind: Option<String>,
    locale: Option<String>,
    revision: Option<RevisionId>,
}

#[derive(Deserialize)]
pub struct Sample {
    text: Option<String>,
}

pub async fn show(
    site: State,
    id: Option<Path<DocumentId>>,
    Query(focus): Query<Focus>,
    Acting { actor, form, .. }: Acting,
) -> Page {
    let page =
        EditorPage { form, ..read(&site, &actor, id.map(|Path(id)| id), &focus, &Fields::default()).await? };
    render_refusing(&page, page.form.error.as_ref())
}

pub async fn save(
    site: State,
    id: Option<Path<DocumentId>>,
    Query(focus): Query<Focus>,
    SignedIn { actor, .. }: SignedIn,
    Form(posted): Form<Fields>,
) -> Page {
    let (id, mut saved) = (id.map(|Path(id)| id), None);
    let page = match read(&site, &actor, id, &focus, &posted).await {
        Ok(page)
            if controls::typed(&posted)
                .all(|(name, _)| page.controls.iter().any(|it| it.field.name == name)) =>
        {
            page
        }
        other => {
            let gone = || {
                Error::new(
                    Code::Conflict,
                    "A field that you wrote in has been removed, so nothing was saved.",
                    "Open the document again.",
                )
            };
            let error = other.err().unwrap_or_else(gone);
            return render_refusing(
                &UnsavedPage { error: &error, typed: controls::typed(&posted).collect() },
                Some(&error),
            );
        }
    };
    let Err(Failure { error, .. }) = page.store(&site, &actor, &posted, &mut saved).await else {
        return Ok(Redirect::to(&format!("{}#saved", address(saved, &page.locale))).into_response());
    };
    let page =
        if saved.is_some() { read(&site, &actor, saved, &focus, &Fields::default()).await? } else { page };
    let page = EditorPage { form: Posted::refused(error), ..page };
    render_refusing(&page, page.form.error.as_ref())
}

pub async fn preview(_: SignedIn, Form(sample): Form<Sample>) -> Html<String> {
    Html(previewed(&sample.text.unwrap_or_default()))
}

fn previewed(text: &str) -> String {
    markdown::to_page(text, |destination| {
        fields::asset_at(destination).map(|id| format!("{PATH}/assets/{id}"))
    })
}

fn address(id: Option<DocumentId>, locale: &str) -> String {
    id.map_or_else(|| PATH.to_owned(), |id| format!("{PATH}/{id}?locale={locale}"))
}

async fn read(
    site: &Site,
    actor: &Actor,
    id: Option<DocumentId>,
    focus: &Focus,
    posted: &Fields,
) -> Result<EditorPage> {
    let read = |tx: &Tx| {
        let (frame, around) = Surroundings::read(tx, actor)?;
        let (library, settings) = (&around.library, &around.library.settings);
        let locale =
            settings.find("locale", focus.locale.as_ref().unwrap_or(&settings.default_locale))?.code.clone();
        let document = match (id.map(|id| documents::find(tx, actor, id)).transpose()?, focus.revision) {
            (Some(document), Some(revision)) => Some(revisions::as_in(tx, document, revision)?),
            (None, _) => drafting::create_content_document().permit(actor).map(|()| None)?,
            (document, None) => document,
        };
        let kind = document.as_ref().map_or_else(
            || types::find(tx, actor, focus.kind.as_deref().unwrap_or(ARTICLE)),
            |it| Ok(it.kind.clone()),
        )?;
        Ok(EditorPage {
            controls: controls::of(
                tx,
                library,
                &kind,
                document.as_ref().map_or(&Values::new(), |it| &it.draft),
                &locale,
                posted,
            )?,
            issues: document
                .as_ref()
                .map(|it| it.issues(tx, actor, settings))
                .transpose()?
                .unwrap_or_default(),
            revisions: id.map(|id| revisions::of(tx, id)).transpose()?.unwrap_or_default(),
            public_path: id
                .map(|id| library.with_id(tx, id))
                .transpose()?
                .flatten()
                .map(|it| library.path(&it, &locale)),
            can_translate: site.platform.config.ai.model.is_some() && settings.locales.len() > 1,
            earlier: focus.revision,
            form: Posted::default(),
            frame,
            around,
            kind,
            locale,
            document,
        })
    };
    site.platform.store.read(read).await
}

impl EditorPage {
    /// Sets `id` as soon as the draft is saved, since publishing it may still be refused.
    async fn store(
        &self,
        site: &Site,
        actor: &Actor,
        posted: &Fields,
        id: &mut Option<DocumentId>,
    ) -> Result<(), Failure> {
        let conflict = |message, next_step| Err(Error::new(Code::Conflict, message, next_step).into());
        if self.controls.iter().any(|control| control.clashes) {
            return conflict(
                "Someone else changed the same field, so nothing was saved.",
                "Theirs is shown below yours. Saving again replaces it.",
            );
        }
        let draft = controls::changes(&self.controls, &self.locale);
        let (operation, input) = match &self.document {
            Some(it) => (
                "update_content_document",
                json!({"document_id": it.id, "base_version": it.draft_version, "draft": draft}),
            ),
            None => (
                "create_content_document",
                json!({"type": self.kind.name, "draft": draft, "idempotency_key": posted.get("key")}),
            ),
        };
        let saved = site.call(actor, operation, input).await?["document"].take();
        *id = saved["id"].as_str().and_then(DocumentId::parse);
        match posted.get("publish") {
            Some(_)
                if self
                    .document
                    .as_ref()
                    .is_some_and(|it| posted.get("base_version") != Some(&it.draft_version.to_string())) =>
            {
                conflict(
                    "It is saved but not published, because someone else has changed it too.",
                    "Read it over, and publish again.",
                )
            }
            Some(_) => site
                .call(
                    actor,
                    "publish_content_document",
                    json!({"document_id": id, "base_version": saved["draft_version"]}),
                )
                .await
                .map(drop),
            None => Ok(()),
        }
    }

    fn here(&self) -> String {
        address(self.document.as_ref().map(|it| it.id), &self.locale)
    }

    fn heading(&self) -> String {
        let untitled = || format!("New {}", self.kind.title.to_lowercase());
        self.document
            .as_ref()
            .and_then(|it| it.title(&self.around.library.settings))
            .map_or_else(untitled, str::to_owned)
    }

    /// So that a second click makes no second document.
    fn key(&self) -> String {
        random_hex::<16>()
    }

    fn is_editable(&self) -> bool {
        self.frame.can_write && self.earlier.is_none()
    }
}
