//! Styles, scripts and icons, embedded in the executable.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use rust_embed::Embed;

use super::page::Page;
use crate::platform::error::Error;
use crate::platform::secret::sha256;

#[derive(Embed)]
#[folder = "assets"]
struct Assets;

/// Changes with any asset, so browsers may keep each one for good.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let hashes =
        Assets::iter().filter_map(|path| Assets::get(&path)).flat_map(|file| file.metadata.sha256_hash());
    hex::encode(&sha256(&hashes.collect::<Vec<_>>())[..4])
});

pub fn url(path: &str) -> String {
    format!("/assets/{}/{path}", *VERSION)
}

pub async fn serve(Path((_version, path)): Path<(String, String)>) -> Page {
    with_cache_control(&path, "public, max-age=31536000, immutable")
}

pub fn with_cache_control(path: &str, cache_control: &str) -> Page {
    let file = Assets::get(path).ok_or_else(|| Error::not_found("File", "Reload the page."))?;
    let headers = [
        (header::CONTENT_TYPE, file.metadata.mimetype().to_owned()),
        (header::CACHE_CONTROL, cache_control.to_owned()),
    ];
    Ok((headers, file.data).into_response())
}
