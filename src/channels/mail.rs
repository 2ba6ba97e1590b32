//! Email. `fetching`, `listener` and the `mail deliver` command all hand their mail to `intake`, and `sending` is the
//! one way out.

mod acknowledgement;
mod bounces;
pub(super) mod campaigns;
mod compose;
pub mod fetching;
mod filing;
pub mod formatted;
mod imap;
pub mod intake;
pub mod listener;
pub mod mailbox;
mod notices;
mod parse;
pub mod receipts;
pub(super) mod sending;
mod smtp;
mod threading;

use std::fmt::Debug;

use tokio::io::{AsyncRead, AsyncWrite};

pub const MAX_MAIL_BYTES: usize = 50 * 1024 * 1024;
/// Repeats our token in what we send, for when a relay replaces the Message-ID.
const TOKEN_HEADER: &str = "X-Helpdesk-Token";

/// A connection, before or after STARTTLS.
trait Stream: AsyncRead + AsyncWrite + Debug + Send + Sync + Unpin {}
impl<T: AsyncRead + AsyncWrite + Debug + Send + Sync + Unpin> Stream for T {}
