//! Telling machines from people. When in doubt it is a person, whose mail must get attention.

mod auto_reply;
mod bounce;
mod clues;
mod report;
mod sender;
mod wording;

use self::clues::Clues;
pub use self::report::{Report, report};
use super::addresses::Mailbox;
use super::body::Body;
use super::headers::Headers;
use super::mime::Part;
use crate::desk::messages::Automatic;

const MAX_PERSONAL_RECIPIENTS: usize = 10;

pub fn detect(mail: &Part, from: Option<&Mailbox>, body: &Body) -> Option<Automatic> {
    let clues = Clues::of(mail, from, body);
    if bounce::is_one(mail, &clues) {
        Some(Automatic::Bounce)
    } else {
        auto_reply::is_one(mail, &clues).then_some(Automatic::AutoReply)
    }
}

/// Whether the same mail went to many people. One to nobody, or to its own sender, had them all in Bcc.
pub fn is_bulk(headers: &Headers, sender: Option<&Mailbox>, recipients: &[Mailbox]) -> bool {
    is_from_list(headers)
        || !(1..=MAX_PERSONAL_RECIPIENTS).contains(&recipients.len())
        || sender.is_some_and(|sender| recipients[0].is(sender))
}

/// Whether nobody should get an automatic answer for this mail (RFC 3834 section 2), though a person may have
/// written it.
pub fn is_unattended(headers: &Headers, customer: Option<&Mailbox>) -> bool {
    let suppressed = headers.text("X-Auto-Response-Suppress").to_lowercase();
    clues::is_auto_submitted(headers)
        || clues::has_no_return_path(headers)
        || is_from_list(headers)
        || matches!(&*headers.keyword("Precedence"), "junk" | "auto_reply")
        || suppressed.split([',', ' ']).any(|kind| matches!(kind, "all" | "autoreply" | "oof"))
        || customer.is_none_or(sender::is_unattended)
}

fn is_from_list(headers: &Headers) -> bool {
    ["List-Id", "List-Unsubscribe", "List-Post"].into_iter().any(|name| headers.has(name))
        || matches!(&*headers.keyword("Precedence"), "bulk" | "list")
}
