//! The help centre's addresses. It is not there until something is published.

mod article;
mod pages;
mod phrases;

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::Deserialize;

use self::pages::View;
use super::gate::Stranger;
use super::page::{Page, Refused};
use super::{Portal, State};
use crate::access::{Actor, workspaces};
use crate::desk::content::finding;
use crate::desk::content::publications::{self, Library};
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::AssetId;
use crate::platform::store::Tx;
use crate::platform::text::filled;
use crate::web::downloads;
use crate::web::page::{Form, Query};

const ROOTS: [&str; 2] = ["/help", "/w/{workspace}/help"];

/// A reader in one workspace's help centre.
struct Visit {
    library: Library,
    locale: String,
    /// The last part of the address.
    name: String,
    source: Option<String>,
}

#[derive(Deserialize)]
struct Address {
    workspace: Option<String>,
    locale: Option<String>,
    name: Option<String>,
}

#[derive(Deserialize)]
struct Asked {
    q: Option<String>,
    voted: Option<bool>,
}

#[derive(Deserialize)]
struct Vote {
    helpful: bool,
}

pub fn routes() -> Router<Arc<Portal>> {
    let in_locale = |router: Router<_>, home: String| {
        router
            .route(&home, get(home_or_search))
            .route(
                &format!("{home}/"),
                get(async |visit: Visit| Redirect::to(&visit.library.home(&visit.locale))),
            )
            .route(&format!("{home}/articles/{{name}}"), get(publication).post(vote))
            .route(&format!("{home}/categories/{{name}}"), get(publication))
    };
    ROOTS.into_iter().fold(Router::new(), |router, root| {
        let router = router.route(&format!("{root}/sitemap.xml"), get(sitemap));
        [root.to_owned(), format!("{root}/{{locale}}")].into_iter().fold(router, in_locale)
    })
}

/// These are not compressed.
pub fn files() -> Router<Arc<Portal>> {
    ROOTS
        .into_iter()
        .fold(Router::new(), |router, root| router.route(&format!("{root}/files/{{name}}"), get(file)))
}

impl FromRequestParts<Arc<Portal>> for Visit {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, portal: &Arc<Portal>) -> Result<Self, Response> {
        let source = Stranger::from_request_parts(parts, portal).await?.source;
        let address = Path::<Address>::from_request_parts(parts, portal).await;
        let read = |tx: &Tx| {
            let Path(Address { workspace, locale, name }) = address.map_err(|_| no_such_page())?;
            let workspace = workspaces::with_slug(tx, workspace.as_deref())?.ok_or_else(no_such_page)?;
            let library = Library::of(tx, &Actor::system(workspace))?;
            let settings = &library.settings;
            let locale = settings
                .find("locale", locale.as_ref().unwrap_or(&settings.default_locale))
                .map_err(|_| no_such_page())?
                .code
                .clone();
            library
                .is_open(tx)?
                .then(|| Self { library, locale, name: name.unwrap_or_default(), source })
                .ok_or_else(no_such_page)
        };
        portal.platform.store.read(read).await.map_err(|error| Refused::from(error).into_response())
    }
}

fn no_such_page() -> Error {
    Error::new(Code::NotFound, "There is no such page.", "Please check the address.")
}

async fn home_or_search(portal: State, visit: Visit, Query(asked): Query<Asked>) -> Page {
    let (platform, query) = (&portal.platform, filled(asked.q.as_deref()));
    let found = match query {
        Some(query) => Some(View::results(
            &visit,
            query,
            &finding::search(platform, &visit.library, query, visit.source.as_deref()).await?,
        )),
        None => None,
    };
    let read = |tx: &Tx| found.map_or_else(|| View::home(tx, &visit), Ok)?.framed(tx, platform, &visit, None);
    platform.store.read(read).await?.respond()
}

async fn publication(portal: State, visit: Visit, Query(asked): Query<Asked>) -> Page {
    let read = |tx: &Tx| {
        let found = visit.library.with_slug(tx, &visit.name)?;
        let view = match &found {
            Some(category) if visit.library.is_category(category) => View::category(tx, &visit, category)?,
            Some(article) => View::article(tx, &visit, article, asked.voted.is_some())?,
            None => View::Missing,
        };
        Ok((found.is_some(), view.framed(tx, &portal.platform, &visit, found.as_ref())?))
    };
    let (is_found, page) = portal.platform.store.read(read).await?;
    Ok((if is_found { StatusCode::OK } else { StatusCode::NOT_FOUND }, page.respond()?).into_response())
}

async fn vote(portal: State, visit: Visit, Form(vote): Form<Vote>) -> Page {
    let count = |tx: &Tx| {
        let article = visit.library.with_slug(tx, &visit.name)?.ok_or_else(no_such_page)?;
        publications::count_vote(tx, &article, visit.source.as_deref(), vote.helpful)?;
        Ok(visit.library.path(&article, &visit.locale))
    };
    Ok(Redirect::to(&format!("{}?voted=true#vote", portal.platform.store.write(count).await?))
        .into_response())
}

async fn sitemap(portal: State, visit: Visit) -> Page {
    pages::sitemap(
        &portal.platform,
        &visit.library,
        &portal.platform.store.read(|tx| visit.library.outlines(tx)).await?,
    )
}

async fn file(portal: State, Visit { library, name, .. }: Visit, request: HeaderMap) -> Page {
    let id = AssetId::parse(&name).ok_or_else(no_such_page)?;
    if !portal.platform.store.read(|tx| library.shows(tx, id)).await? {
        return Err(no_such_page().into());
    }
    Ok((
        [("cache-control", "private, max-age=3600")],
        downloads::asset(&portal.site, &library.desk, id, &request).await?,
    )
        .into_response())
}
