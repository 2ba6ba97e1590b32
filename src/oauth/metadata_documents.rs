//! Clients whose id is the https address of a document that describes them.

use std::time::Duration;

use anyhow::{anyhow, ensure};
use jiff::SignedDuration;
use reqwest::header::{ACCEPT, CACHE_CONTROL, HeaderMap};
use reqwest::{Method, StatusCode};
use url::Url;

use super::authorization::unusable;
use super::clients::{Client, Metadata};
use crate::platform::error::Result;
use crate::platform::{Platform, outbound};

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 16 * 1024;
const MAX_ID_BYTES: usize = 512;
const DEFAULT_FRESH_SECONDS: u32 = 300;
const MAX_FRESH_SECONDS: u32 = 24 * 3600;

/// The document's address, if this id is one and the setting is on.
pub fn address(platform: &Platform, client_id: &str) -> Option<Url> {
    let url = Url::parse(client_id).ok().filter(|_| platform.config.oauth.client_id_metadata_documents)?;
    // Comparing with the parsed form also rules out dot segments.
    let is_plain =
        url.as_str() == client_id && url.fragment().is_none() && url.authority().find('@').is_none();
    (url.scheme() == "https" && url.path() != "/" && is_plain && client_id.len() <= MAX_ID_BYTES)
        .then_some(url)
}

pub async fn fetch_and_save(platform: &Platform, url: &Url) -> Result<Client> {
    let client = fetch(platform, url).await.map_err(|reason| {
        unusable(format!(
            "Its description at {} cannot be used: {reason}.",
            url.host_str().unwrap_or_default()
        ))
    })?;
    platform.store.write(|tx| client.save(tx, None)).await?;
    Ok(client)
}

async fn fetch(platform: &Platform, url: &Url) -> anyhow::Result<Client> {
    let request = platform.pages.request(Method::GET, url, TIMEOUT)?.header(ACCEPT, "application/json");
    let answer = outbound::fetch(request, MAX_BYTES).await?;
    ensure!(answer.status == StatusCode::OK, "the answer was HTTP {}", answer.status.as_u16());
    let metadata: Metadata =
        serde_json::from_slice(&answer.body).map_err(|_| anyhow!("it is not client metadata in JSON"))?;
    ensure!(metadata.client_id.as_deref() == Some(url.as_str()), "its client_id is not its own address");
    ensure!(metadata.client_name.is_some(), "it has no client_name");
    let method = metadata.token_endpoint_auth_method.as_deref().unwrap_or_default();
    ensure!(!method.starts_with("client_secret"), "a public document cannot have a shared secret");
    let client = Client::described(url.to_string(), &metadata)
        .map_err(|_| anyhow!("it has no usable redirect_uris"))?;
    Ok(Client { fresh_until: Some(platform.clock.now() + freshness(&answer.headers)), ..client })
}

fn freshness(headers: &HeaderMap) -> SignedDuration {
    let control =
        headers.get(CACHE_CONTROL).and_then(|value| value.to_str().ok()).unwrap_or_default().to_lowercase();
    let seconds = control.split(',').filter_map(|directive| match directive.trim() {
        "no-store" | "no-cache" => Some(0),
        other => other.strip_prefix("max-age=")?.parse().ok(),
    });
    SignedDuration::from_secs(seconds.min().unwrap_or(DEFAULT_FRESH_SECONDS).min(MAX_FRESH_SECONDS).into())
}
