//! The library of pictures and other files, and adding to it from there or from the editor.

use askama::Template;
use axum::extract::Request;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Surroundings;
use crate::desk::content::assets::{self, Asset, Filter};
use crate::desk::content::fields::ASSET_SCHEME;
use crate::desk::paging::Paging;
use crate::platform::id::UploadId;
use crate::platform::markdown;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::Frame;
use crate::web::page::{Page, Query, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{State, display, uploads};

#[derive(Template)]
#[template(path = "content/assets.html")]
struct AssetsPage {
    frame: Frame,
    around: Surroundings,
    assets: Vec<Asset>,
    paging: Paging,
    form: Posted,
}

#[derive(Deserialize)]
struct Files {
    #[serde(default)]
    new_upload_ids: Vec<UploadId>,
}

pub async fn show(site: State, Query(filter): Query<Filter>, Acting { actor, form, .. }: Acting) -> Page {
    let read = |tx: &Tx| Ok((Surroundings::read(tx, &actor)?, assets::page(tx, &actor, filter)?));
    let ((frame, around), (assets, paging)) = site.platform.store.read(read).await?;
    let page = AssetsPage { frame, around, assets, paging, form };
    render_refusing(&page, page.form.error.as_ref())
}

/// The editor's script is given the Markdown that shows them.
pub async fn upload(site: State, SignedIn { actor, .. }: SignedIn, request: Request) -> Page {
    let is_from_script = request.headers().contains_key("hx-request");
    let ((Files { new_upload_ids }, IgnoredAny), mut lines) =
        (uploads::form(&site, &actor, request).await?, Vec::new());
    for id in new_upload_ids {
        let added = site.call(&actor, "add_asset", json!({"upload_id": id})).await?["asset"].take();
        let [id, filename, content_type] =
            ["id", "filename", "content_type"].map(|name| display::attribute(&added[name]));
        lines.push(as_markdown(id, &filename, &content_type));
    }
    Ok(if is_from_script {
        lines.join("\n\n").into_response()
    } else {
        Redirect::to("/content/assets").into_response()
    })
}

fn as_markdown(id: impl std::fmt::Display, filename: &str, content_type: &str) -> String {
    format!(
        "{}[{}]({ASSET_SCHEME}{id})",
        if content_type.starts_with("image/") { "!" } else { "" },
        markdown::escaped(filename)
    )
}
