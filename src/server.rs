//! The running process: its routes, its listener and its background workers.

mod listener;
pub mod upkeep;
mod workers;

use std::fs::{File, TryLockError};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use axum::Router;
use axum::routing::get;
use futures_util::future::OptionFuture;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::timeout::RequestBodyDeadlineLayer;

pub use self::workers::{automate, job_runner, work_lane};
use crate::access::workspaces;
use crate::channels::mail::listener::Listener as MailListener;
use crate::desk::knowledge::published;
use crate::operation::Dispatcher;
use crate::platform::Platform;
use crate::platform::clock::Clock;
use crate::platform::config::Config;
use crate::platform::secret::Secret;
use crate::portal::Portal;
use crate::{api, catalogue, mcp, oauth, web};

/// How long a client may take to send a request's body.
const BODY_DEADLINE: Duration = Duration::from_secs(60);

const LOCK_FILE: &str = "serve.lock";

pub struct Server {
    pub dispatcher: Arc<Dispatcher>,
    listener: TcpListener,
    pub mail_listener: Option<MailListener>,
    /// Set while the installation has no workspace. It is never stored: only whoever sees it printed can use it.
    setup_token: Option<Secret>,
    _data_folder_lock: File,
}

impl Server {
    pub async fn bind(mut config: Config, clock: Clock) -> anyhow::Result<Self> {
        let listener = TcpListener::bind(config.listen).await.with_context(|| {
            format!(
                "cannot listen on {}; stop what uses that address, or set `listen` in the configuration",
                config.listen
            )
        })?;
        config.listen = listener.local_addr()?;
        let platform = Arc::new(Platform::open(config, clock)?);
        let _data_folder_lock = lock_data_folder(&platform.config)?;
        platform
            .store
            .write(|tx| {
                workers::schedule_first_jobs(tx)
                    .and_then(|()| published::relink(tx, &platform.config.public_url()))
            })
            .await?;
        let setup_token =
            platform.store.read(workspaces::all).await?.is_empty().then(|| Secret::generate(""));
        let mail_listener = MailListener::bind(&platform).await?;
        let dispatcher = Arc::new(Dispatcher::new(platform, catalogue::operations()));
        Ok(Self { dispatcher, listener, mail_listener, setup_token, _data_folder_lock })
    }

    /// The one-time link that creates the first workspace and its owner.
    pub fn setup_link(&self) -> Option<String> {
        let public_url = self.dispatcher.platform.config.public_url();
        self.setup_token.as_ref().map(|token| format!("{public_url}/setup/{}", token.expose()))
    }

    /// Serves until `stop` is cancelled, then finishes the requests and jobs under way.
    pub async fn run(self, stop: CancellationToken) -> anyhow::Result<()> {
        let site = Arc::new(web::Site::new(self.dispatcher.clone(), self.setup_token, stop.clone()));
        let portal = Portal::new(site.clone());
        let routes = Router::new()
            .route("/healthz", get(async || "ok"))
            .merge(mcp::routes(self.dispatcher.clone()))
            .merge(api::routes(self.dispatcher.clone())?)
            .merge(oauth::routes(site.clone()))
            .merge(portal.routes())
            .merge(web::routes(site)?)
            .layer(RequestBodyDeadlineLayer::new(BODY_DEADLINE))
            .layer(CatchPanicLayer::new());
        tokio::join!(
            listener::serve(self.listener, routes, &stop),
            stop.run_until_cancelled(OptionFuture::from(self.mail_listener.map(MailListener::serve))),
            stop.run_until_cancelled(portal.relay_news()),
            workers::run(&self.dispatcher, &stop)
        );
        Ok(())
    }
}

pub fn is_running(config: &Config) -> bool {
    File::open(config.data_dir.join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock_shared().is_err())
}

pub fn lock_data_folder(config: &Config) -> anyhow::Result<File> {
    let lock = File::create(config.data_dir.join(LOCK_FILE))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => {
            bail!("another `helpdesk serve` is using {}", config.data_dir.display())
        }
        Err(TryLockError::Error(error)) => Err(error).context("cannot lock the data folder"),
    }
}
