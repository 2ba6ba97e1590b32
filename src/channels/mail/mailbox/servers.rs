//! An IMAP or SMTP server, and the words for failing to reach one.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Host;

use crate::desk::channels::health::{Direction, Fault};
use crate::platform::error::{Error, Result};
use crate::platform::secret::Secret;
use crate::platform::text::filled;
use crate::platform::words::words;

/// For each step of connecting and signing in.
pub const STEP_TIMEOUT: Duration = Duration::from_secs(20);

words! {
    pub enum Security {
        Tls = "tls",
        StartTls = "starttls",
        None = "none",
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Server {
    pub host: String,
    pub port: u16,
    pub security: Security,
    pub username: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct NewServer {
    /// Empty takes the server away.
    #[schemars(length(max = 253))]
    host: String,
    #[schemars(range(min = 1))]
    port: u16,
    security: Security,
    /// Default: the mailbox's address.
    #[schemars(length(max = 254))]
    username: Option<String>,
    #[schemars(with = "Option<String>", length(max = 1000))]
    pub password: Option<Secret>,
}

impl NewServer {
    pub fn checked(&self, field: &str) -> Result<Option<Server>> {
        let Some(host) = filled(Some(&self.host)) else { return Ok(None) };
        let host = host.parse::<std::net::IpAddr>().map(|address| address.to_string()).or_else(|_| {
            Host::parse(host).map(|host| host.to_string().trim_matches(['[', ']']).to_owned()).map_err(|_| {
                let field = format!("{field}.host");
                Error::invalid(
                    &field,
                    format!("`{field}` must be a name such as mail.example.com, with no scheme or port."),
                )
            })
        })?;
        let username = filled(self.username.as_deref()).map(str::to_owned);
        Ok(Some(Server { host, port: self.port, security: self.security, username }))
    }
}

/// What can go wrong with a server, in the order in which it is tried.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Reach,
    Greet,
    Encrypt,
    SignIn,
    Work,
}

impl Step {
    pub fn failed(self, direction: Direction, detail: impl ToString) -> Fault {
        let detail = detail.to_string();
        let trouble = match self {
            Self::Reach | Self::Greet | Self::Encrypt if detail.contains("certificate") => {
                "has a certificate that is not trusted"
            }
            Self::Reach => "cannot be reached",
            Self::Greet => "did not answer as expected; its port or security may be set wrong",
            Self::Encrypt => "could not set up encryption; its port or security may be set wrong",
            Self::SignIn => "refused the sign-in",
            Self::Work => "stopped answering",
        };
        let server = if direction == Direction::Receiving { "incoming" } else { "outgoing" };
        Fault::saying(format!("The {server} server {trouble}."), detail)
    }
}
