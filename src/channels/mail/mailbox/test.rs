//! Signing in to a mailbox's servers, without sending anything.

use super::Mailbox;
use crate::channels::mail::{imap, smtp};
use crate::desk::channels::health::{Direction, Fault};
use crate::platform::Platform;

/// One for each server that it has.
pub async fn check(platform: &Platform, mailbox: &Mailbox) -> Vec<(Direction, Option<Fault>)> {
    let receiving = async {
        mailbox.settings.imap.as_ref()?;
        let opened = async { imap::Connection::open(platform, mailbox).await?.select(imap::INBOX).await };
        Some((Direction::Receiving, opened.await.err()))
    };
    let sending = async {
        mailbox.settings.smtp.as_ref()?;
        Some((Direction::Sending, smtp::check(platform, mailbox).await.err()))
    };
    <[_; 2]>::from(tokio::join!(receiving, sending)).into_iter().flatten().collect()
}
