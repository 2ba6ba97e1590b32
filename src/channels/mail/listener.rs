//! The SMTP listener. It takes mail for the mailboxes' addresses, and relays nothing.

mod data;
mod session;
mod verify;

use std::collections::HashMap;
use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use self::verify::Verifier;
use crate::access::throttle;
use crate::platform::{Platform, tls};

const MAX_CONNECTIONS: usize = 200;
/// As many as Postfix opens to one server.
const MAX_CONNECTIONS_PER_ADDRESS: usize = 20;
/// Mail waits on disk for its turn, so that memory holds only this many.
const MAX_MAILS_IN_MEMORY: usize = 2;

pub struct Listener {
    socket: TcpListener,
    shared: Arc<Shared>,
}

struct Shared {
    platform: Arc<Platform>,
    hostname: String,
    tls: TlsAcceptor,
    verifier: Option<Verifier>,
    memory: Semaphore,
}

impl Listener {
    /// `None` unless the configuration turns it on.
    pub async fn bind(platform: &Arc<Platform>) -> anyhow::Result<Option<Self>> {
        let (config, hostname) = (&platform.config.mail, platform.config.mail_hostname());
        let Some(address) = config.listen else { return Ok(None) };
        let tls = match (&config.certificate, &config.private_key) {
            (Some(certificate), Some(key)) => tls::acceptor_from_files(certificate, key)?,
            (None, None) => tls::self_signed_acceptor(&hostname)?,
            _ => bail!("mail.certificate and mail.private_key go together"),
        };
        let verifier = config.verify_senders.then(|| Verifier::new(&config.dns_servers)).transpose()?;
        let socket = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen for mail on {address}"))?;
        let shared = Shared {
            platform: platform.clone(),
            hostname,
            tls,
            verifier,
            memory: Semaphore::new(MAX_MAILS_IN_MEMORY),
        };
        Ok(Some(Self { socket, shared: Arc::new(shared) }))
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Dropping this ends the sessions. Their senders keep whatever was not yet acknowledged.
    pub async fn serve(self) {
        let (mut sessions, mut sources) = (JoinSet::new(), HashMap::new());
        loop {
            let Ok((stream, peer)) = self.socket.accept().await else {
                // Usually the process is out of file descriptors, which trying again at once would not cure.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            while let Some(ended) = sessions.try_join_next_with_id() {
                sources.remove(&ended.map_or_else(|error| error.id(), |(id, _)| id));
            }
            let (peer, source) = (peer.ip().to_canonical(), throttle::source(peer.ip()));
            let from_there = sources.values().filter(|other| **other == source).count();
            if sources.len() >= MAX_CONNECTIONS || from_there >= MAX_CONNECTIONS_PER_ADDRESS {
                let refusal = b"421 4.7.0 Too many connections; try again later\r\n";
                stream.into_std().and_then(|mut stream| stream.write(refusal)).ok();
                continue;
            }
            sources.insert(sessions.spawn(session::run(self.shared.clone(), stream, peer)).id(), source);
        }
    }
}
