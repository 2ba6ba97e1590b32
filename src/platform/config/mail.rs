//! The `[mail]` section.

use std::fmt;
use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;

use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mail {
    pub poll_seconds: NonZeroU16,
    pub trusted_certificates: Option<PathBuf>,
    #[serde(deserialize_with = "super::socket_address")]
    pub listen: Option<SocketAddr>,
    pub hostname: Option<String>,
    pub certificate: Option<PathBuf>,
    pub private_key: Option<PathBuf>,
    pub verify_senders: bool,
    pub dns_servers: Vec<SocketAddr>,
    pub google: Option<OAuthClient>,
    pub microsoft: Option<OAuthClient>,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OAuthClient {
    pub client_id: String,
    pub client_secret: String,
    pub tenant: Option<String>,
    /// For a national cloud, whose endpoints are its own.
    pub authorize_url: Option<Url>,
    pub token_url: Option<Url>,
}

impl Mail {
    /// They are written relative to the file.
    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.trusted_certificates, &mut self.certificate, &mut self.private_key].into_iter().flatten()
    }
}

impl Default for Mail {
    fn default() -> Self {
        Self {
            poll_seconds: const { NonZeroU16::new(30).unwrap() },
            trusted_certificates: None,
            listen: None,
            hostname: None,
            certificate: None,
            private_key: None,
            verify_senders: true,
            dns_servers: Vec::new(),
            google: None,
            microsoft: None,
        }
    }
}

/// Without the secret.
impl fmt::Debug for OAuthClient {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.client_id)
    }
}
