//! What an address says about who is behind it.

use crate::channels::mail::parse::addresses::Mailbox;
use crate::platform::phrases::Phrases;

static DAEMONS: Phrases = Phrases::new(
    "mailerdaemon|maildaemon|mdaemon|maildeliverysystem|maildeliverysubsystem|maildeliveryservice",
);
static ADMINISTRATORS: Phrases =
    Phrases::new("postmaster|mailmaster|mailadmin|mailadministrator|systemadministrator|mailsystem|daemon");
static NO_REPLY: Phrases = Phrases::new(
    "noreply|donotreply|dontreply|noresponse|nepasrepondre|noresponder|naoresponda|nonrispondere|keineantwort|\
    nichtantworten|autoreply|autorespon",
);
static LIST_SERVERS: Phrases = Phrases::new("listserv|majordomo|bounce|bounces");

#[derive(Clone, Copy, PartialEq)]
pub enum Sender {
    /// Only ever a mail server.
    Daemon,
    /// A mail server, or the person who runs it.
    Administrator,
    /// A program, which may be passing on what a person typed.
    NoReply,
    Anyone,
}

impl Sender {
    pub fn of(mailbox: &Mailbox) -> Self {
        let (role, name) = (mailbox.role(), letters(mailbox.name.as_deref().unwrap_or_default()));
        if DAEMONS.has(&role) {
            Self::Daemon
        } else if ADMINISTRATORS.has(&role) || ADMINISTRATORS.has(&name) || DAEMONS.has(&name) {
            Self::Administrator
        } else if NO_REPLY.occur_in(&role) {
            Self::NoReply
        } else {
            Self::Anyone
        }
    }

    /// Servers often give a name and no address, as in "MAILER-DAEMON <>".
    pub fn without_address(field: &str) -> Self {
        match letters(field) {
            name if DAEMONS.occur_in(&name) => Self::Daemon,
            name if ADMINISTRATORS.has(&name) || field.contains("<>") => Self::Administrator,
            _ => Self::Anyone,
        }
    }
}

pub fn is_unattended(mailbox: &Mailbox) -> bool {
    let address = mailbox.address.to_lowercase();
    let local = address.split(['@', '+']).next().unwrap_or_default();
    Sender::of(mailbox) != Sender::Anyone
        || LIST_SERVERS.has(local)
        || ["owner-", "bounce-", "bounces-"].into_iter().any(|start| local.starts_with(start))
        || ["-request", "-owner", "-bounce", "-bounces"].into_iter().any(|end| local.ends_with(end))
}

fn letters(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "")
}
