//! The one configuration file. It holds what belongs to the process; a workspace's settings are in the database.

pub mod ai;
pub mod mail;
pub mod oauth;
pub mod redirect_uri;

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use ipnet::IpNet;
use serde::Deserialize;
use url::Url;

use super::words::words;

pub const DEFAULT_PATH: &str = "helpdesk.toml";
/// What `helpdesk config` prints.
pub const COMMENTED_DEFAULTS: &str = include_str!("config/defaults.toml");

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "socket_address")]
    pub listen: SocketAddr,
    public_url: Option<Origin>,
    pub data_dir: PathBuf,
    pub network: Network,
    pub rate_limits: RateLimits,
    pub ai: ai::Ai,
    pub mail: mail::Mail,
    pub oauth: oauth::OAuth,
    pub backup: Backup,
    pub log: Log,
    /// What is started to read a document, if this library runs inside another program.
    #[serde(skip)]
    pub executable: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    pub allow_private: Vec<IpNet>,
    pub allow_private_pages: Vec<IpNet>,
    pub trusted_proxies: Vec<IpNet>,
    pub allowed_origins: Vec<Origin>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RateLimits {
    pub enabled: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Backup {
    pub daily: bool,
    pub keep: NonZeroUsize,
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub level: LogLevel,
}

words! {
    #[derive(Default)]
    pub enum LogLevel {
        Error = "error",
        Warn = "warn",
        #[default]
        Info = "info",
        Debug = "debug",
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8080).into(),
            public_url: None,
            data_dir: "helpdesk-data".into(),
            network: Network::default(),
            rate_limits: RateLimits::default(),
            ai: ai::Ai::default(),
            mail: mail::Mail::default(),
            oauth: oauth::OAuth::default(),
            backup: Backup::default(),
            log: Log::default(),
            executable: None,
        }
    }
}

impl Default for Backup {
    fn default() -> Self {
        Self { daily: true, keep: const { NonZeroUsize::new(7).unwrap() }, folder: None }
    }
}

impl Default for RateLimits {
    fn default() -> Self {
        Self { enabled: true }
    }
}

impl Config {
    /// Only the default file may be absent: a missing file that was asked for by name is a mistake.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let mut config = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound && path == Path::new(DEFAULT_PATH) => {
                Self::default()
            }
            read => {
                let text = read.with_context(|| format!("cannot read {}", path.display()))?;
                Self::parse(&text).map_err(|mistake| anyhow!("{}, {mistake}", path.display()))?
            }
        };
        let folder = std::path::absolute(path)?.with_file_name("");
        for path in
            [&mut config.data_dir].into_iter().chain(config.mail.paths()).chain(&mut config.backup.folder)
        {
            *path = folder.join(&*path);
        }
        config.ai.anchor(&folder);
        Ok(config)
    }

    /// A mistake is reported with its line and its key.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let line_of = |error: &toml::de::Error| {
            let start = error.span().map_or(0, |span| span.start);
            text.bytes().take(start).filter(|byte| *byte == b'\n').count()
        };
        let document = toml::Deserializer::parse(text).map_err(|error| {
            let line = text.lines().nth(line_of(&error)).unwrap_or_default();
            // Only up to the equals sign, because the value may be a secret.
            let key = line.split('=').next().unwrap_or_default().trim();
            anyhow!("line {}, at `{key}`: {}", line_of(&error) + 1, error.message())
        })?;
        let config: Self = serde_path_to_error::deserialize(document).map_err(|error| {
            anyhow!(
                "line {}, key `{}`: {}",
                line_of(error.inner()) + 1,
                error.path(),
                error.inner().message()
            )
        })?;
        config.ai.check().map(|()| config)
    }

    /// The address that people and agents use. Unless set, it follows `listen`.
    pub fn public_url(&self) -> Origin {
        self.public_url.clone().unwrap_or_else(|| {
            let mut address = self.listen;
            if address.ip().is_unspecified() {
                address.set_ip(Ipv4Addr::LOCALHOST.into());
            }
            Origin(format!("http://{}", address.to_string().trim_end_matches(":80")))
        })
    }

    pub fn backup_folder(&self) -> PathBuf {
        self.backup.folder.clone().unwrap_or_else(|| self.data_dir.join("backups"))
    }

    /// The name by which we greet other mail servers.
    pub fn mail_hostname(&self) -> String {
        self.mail.hostname.clone().unwrap_or_else(|| self.public_url().host().to_owned())
    }
}

fn socket_address<'de, D: serde::Deserializer<'de>, T: From<SocketAddr>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let address = String::deserialize(deserializer)
        .ok()
        .and_then(|text| text.replace("localhost:", "127.0.0.1:").parse::<SocketAddr>().ok());
    address.map(T::from).ok_or_else(|| {
        serde::de::Error::custom("expected an IP address and a port, such as \"127.0.0.1:8080\"")
    })
}

/// A scheme, host and port, spelled as a browser would: lower case, no default port, no final slash.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_https(&self) -> bool {
        self.0.starts_with("https:")
    }

    pub fn host(&self) -> &str {
        let authority = self.0.split_once("://").map_or("", |(_, authority)| authority);
        authority
            .rsplit_once(':')
            .filter(|(_, port)| !port.ends_with(']'))
            .map_or(authority, |(host, _)| host)
    }
}

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected an address such as \"https://desk.example.com\"")?;
        let origin = url.origin().ascii_serialization();
        if url.as_str().trim_end_matches('/') != origin {
            return Err("expected only a scheme, a host and a port, with no path");
        }
        Ok(Self(origin))
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}
