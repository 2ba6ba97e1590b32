//! What every layer stands on: storage, time, files, jobs, configuration and errors.

pub mod allowance;
pub mod backup;
pub mod clock;
pub mod config;
pub mod documents;
pub mod embedding;
pub mod error;
pub mod events;
pub mod files;
pub mod id;
pub mod jobs;
pub mod language_model;
pub mod markdown;
pub mod outbound;
pub mod phrases;
pub mod presence;
pub mod retrieval;
pub mod search;
pub mod secret;
pub mod spreadsheet;
pub mod store;
pub mod text;
pub mod tls;
pub mod vault;
pub mod words;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;

use anyhow::Context;
use tokio::sync::Notify;

use self::{
    clock::Clock, config::Config, documents::Reader, embedding::Embedder, files::Files,
    language_model::LanguageModel, outbound::Outbound, presence::Presence, retrieval::Library,
    search::SearchIndex, store::Store, tls::Trust, vault::Vault,
};

/// What the data folder holds.
pub const DATABASE: &str = "helpdesk.db";
const FILES: &str = "files";
const INDEX: &str = "search";
const KEY_FILE: &str = "secret.key";

/// One open installation: its configuration and everything in its data folder.
pub struct Platform {
    pub config: Config,
    pub clock: Clock,
    pub store: Store,
    pub files: Files,
    pub vault: Vault,
    /// For fetching the URLs that callers supply.
    pub pages: Outbound,
    /// For the endpoints that owners configure, such as webhooks.
    pub partners: Outbound,
    /// For the endpoints that the configuration file names, wherever they are.
    pub configured: Outbound,
    pub trust: Trust,
    pub search: SearchIndex,
    pub library: Library,
    pub embedder: Embedder,
    pub language_model: Option<LanguageModel>,
    pub documents: Reader,
    pub presence: Presence,
    /// Tells idle workers that someone is waiting for a job.
    pub job_awaited: Notify,
}

impl Platform {
    /// Creates the data folder if need be, and brings the database up to date.
    pub fn open(config: Config, clock: Clock) -> anyhow::Result<Self> {
        let folder = &config.data_dir;
        create_private_folder(folder)
            .with_context(|| format!("cannot create the data folder {}", folder.display()))?;
        if store::needs_upgrade(&folder.join(DATABASE))
            .with_context(|| format!("cannot open the database in {}", folder.display()))?
        {
            backup::shelf::add(&config, backup::shelf::BEFORE_UPGRADE, clock.now())
                .context("cannot back up before upgrading, so nothing was changed")?;
        }
        let store = Store::open(&folder.join(DATABASE), clock.clone())
            .with_context(|| format!("cannot open the database in {}", folder.display()))?;
        let files = Files::new(folder.join(FILES));
        let vault = Vault::open(folder)
            .with_context(|| format!("cannot open the key file in {}", folder.display()))?;
        let pages = Outbound::new(&config.network.allow_private_pages);
        let (partners, search) =
            (Outbound::new(&config.network.allow_private), SearchIndex::new(folder.join(INDEX)));
        let trust = Trust::new(config.mail.trusted_certificates.as_deref())?;
        let (configured, job_awaited) = (Outbound::unguarded(), Notify::new());
        Ok(Self {
            library: Library::default(),
            embedder: Embedder::new(&config.ai, &folder.join("models")),
            language_model: LanguageModel::new(&config.ai),
            documents: Reader::new(config.executable.clone().map_or_else(std::env::current_exe, Ok)?),
            config,
            clock,
            store,
            files,
            vault,
            pages,
            partners,
            configured,
            trust,
            search,
            job_awaited,
            presence: Presence::default(),
        })
    }
}

pub fn create_private_folder(path: &std::path::Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}
