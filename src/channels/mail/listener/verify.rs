//! SPF, DKIM and DMARC. A failure marks a mail, and never turns it away.

use std::future::poll_fn;
use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::time::Duration;

use anyhow::Context;
use mail_auth::dmarc::verify::DmarcParameters;
use mail_auth::hickory_resolver::config::{NameServerConfig, ResolverConfig, ResolverOpts};
use mail_auth::spf::verify::SpfParameters;
use mail_auth::{AuthenticatedMessage, DkimResult, DmarcResult, MessageAuthenticator, SpfResult};
use tokio::task::block_in_place;

use crate::channels::mail::parse::addresses;
use crate::channels::mail::parse::headers::Headers;
use crate::channels::mail::parse::verdicts::{Authentication, Verdict};

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// Each may have the whole body hashed.
const MAX_SIGNATURES: usize = 10;

pub struct Verifier(MessageAuthenticator);

impl Verifier {
    pub fn new(dns_servers: &[SocketAddr]) -> anyhow::Result<Self> {
        let servers = dns_servers.iter().map(|address| {
            let mut server = NameServerConfig::udp_and_tcp(address.ip());
            server.connections.iter_mut().for_each(|connection| connection.port = address.port());
            server
        });
        let authenticator = match dns_servers {
            [] => MessageAuthenticator::new_system_conf(),
            _ => MessageAuthenticator::new(
                ResolverConfig::from_name_servers(servers.collect()),
                ResolverOpts::default(),
            ),
        };
        authenticator.map(Self).context("cannot set up DNS for checking senders; set mail.dns_servers")
    }

    pub async fn verify(
        &self,
        raw: &[u8],
        peer: IpAddr,
        greeted_as: &str,
        sender: &str,
        hostname: &str,
    ) -> Authentication {
        let unknown =
            Authentication { spf: Verdict::TempError, dkim: Verdict::TempError, dmarc: Verdict::TempError };
        // A bounce has no sender, so the server's own name is checked (RFC 7208 section 2.4).
        let sender = if sender.is_empty() { format!("postmaster@{greeted_as}") } else { sender.to_owned() };
        let checks = self.check(raw, SpfParameters::mail_from(peer, greeted_as, hostname, &sender), &sender);
        // The library hashes the body between its lookups, which would hold up other tasks.
        let mut checks = pin!(tokio::time::timeout(TIME_LIMIT, checks));
        poll_fn(|context| block_in_place(|| checks.as_mut().poll(context))).await.unwrap_or(unknown)
    }

    async fn check(&self, raw: &[u8], spf: SpfParameters<'_>, sender: &str) -> Authentication {
        let spf = self.0.verify_spf(spf).await;
        let unsigned =
            Authentication { spf: spf.result().into(), dkim: Verdict::PermError, dmarc: Verdict::Fail };
        let Ok((headers, _)) = Headers::split(raw) else { return unsigned };
        // Too many signatures count as none that holds, so they are no way round the check.
        let is_checkable = headers.all_undecoded("DKIM-Signature").count() <= MAX_SIGNATURES;
        let Some(message) = AuthenticatedMessage::parse(raw) else { return unsigned };
        let signatures = if is_checkable { self.0.verify_dkim(&message).await } else { Vec::new() };
        let domain = sender.rsplit('@').next().unwrap_or_default();
        // The library exempts a malformed or repeated From, so it is asked about the author whom staff will see.
        let author = addresses::author(&headers).map(|author| author.domain()).unwrap_or_default();
        let shown = format!("From: <author@{author}>\r\n\r\n");
        let Some(shown) = AuthenticatedMessage::parse(shown.as_bytes()) else { return unsigned };
        let dmarc = self.0.verify_dmarc(DmarcParameters::new(&shown, &signatures, domain, &spf)).await;
        let dkim = signatures.iter().map(|signature| signature.result().into()).min().unwrap_or_default();
        Authentication { dkim, dmarc: dmarc.result().into(), ..unsigned }
    }
}

impl From<SpfResult> for Verdict {
    fn from(result: SpfResult) -> Self {
        match result {
            SpfResult::Pass => Self::Pass,
            SpfResult::Fail => Self::Fail,
            SpfResult::SoftFail => Self::SoftFail,
            SpfResult::Neutral => Self::Neutral,
            SpfResult::TempError => Self::TempError,
            SpfResult::PermError => Self::PermError,
            SpfResult::None => Self::None,
        }
    }
}

impl From<&DkimResult> for Verdict {
    fn from(result: &DkimResult) -> Self {
        match result {
            DkimResult::Pass => Self::Pass,
            DkimResult::Neutral(_) => Self::Neutral,
            DkimResult::Fail(_) => Self::Fail,
            DkimResult::PermError(_) => Self::PermError,
            DkimResult::TempError(_) => Self::TempError,
            DkimResult::None => Self::None,
        }
    }
}

impl From<DmarcResult> for Verdict {
    fn from(result: DmarcResult) -> Self {
        match result {
            DmarcResult::Pass => Self::Pass,
            DmarcResult::Fail(_) => Self::Fail,
            DmarcResult::TempError(_) => Self::TempError,
            DmarcResult::PermError(_) => Self::PermError,
            DmarcResult::None => Self::None,
        }
    }
}
