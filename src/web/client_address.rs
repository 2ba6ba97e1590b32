use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::request::Parts;

use super::Site;
use crate::access::sessions::Client;
use crate::platform::error::{Error, Failure};

/// Where a request came from: the nearest hop that is not one of our own proxies.
pub struct ClientAddress(pub IpAddr);

impl FromRequestParts<Arc<Site>> for ClientAddress {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Failure> {
        let ConnectInfo(peer) =
            ConnectInfo::<SocketAddr>::from_request_parts(parts, site).await.map_err(Error::internal)?;
        let proxies = &site.platform.config.network.trusted_proxies;
        let forwarded =
            parts.headers.get_all("x-forwarded-for").into_iter().filter_map(|value| value.to_str().ok());
        let mut hops = forwarded
            .flat_map(|list| list.split(','))
            .rev()
            .map_while(|hop| hop.trim().parse::<IpAddr>().ok());
        let mut client = peer.ip().to_canonical();
        while proxies.iter().any(|proxy| proxy.contains(&client))
            && let Some(hop) = hops.next()
        {
            client = hop.to_canonical();
        }
        Ok(Self(client))
    }
}

impl FromRequestParts<Arc<Site>> for Client {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Failure> {
        let ClientAddress(address) = ClientAddress::from_request_parts(parts, site).await?;
        let agent = parts.headers.get("user-agent").and_then(|value| value.to_str().ok()).unwrap_or_default();
        // Each browser also names those that it imitates, so the order matters.
        let first_of = |names: &[(&str, &'static str)]| {
            names.iter().find(|(mark, _)| agent.contains(mark)).map(|(_, name)| *name)
        };
        let browser =
            first_of(&[("Firefox", "Firefox"), ("Edg", "Edge"), ("Chrome", "Chrome"), ("Safari", "Safari")]);
        let system = first_of(&[
            ("Android", "Android"),
            ("like Mac", "iOS"),
            ("Mac", "macOS"),
            ("Windows", "Windows"),
            ("Linux", "Linux"),
        ]);
        let device = format!(
            "{} on {}, from {address}",
            browser.unwrap_or("A browser"),
            system.unwrap_or("an unknown system")
        );
        Ok(Self { address, device })
    }
}
