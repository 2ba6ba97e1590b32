//! Telling machines from people. When in doubt it is a person, whose mail must get attention.

use super::addresses::Mailbox;
use super::body::Body;
use super::headers::Headers;
use super::mime::Part;
use crate::desk::messages::Automatic;

const MAX_PERSONAL_RECIPIENTS: usize = 10;

pub fn detect(mail: &Part, from: Option<&Mailbox>, _body: &Body) -> Option<Automatic> {
    let headers = &mail.headers;
    let report = mail.content_type.params.get("report-type").map(|kind| kind.to_lowercase());
    let is_bounce =
        matches!(report.as_deref(), Some("delivery-status" | "global-delivery-status" | "feedback-report"))
            || headers.has("X-Failed-Recipients")
            || from.is_some_and(|from| from.role() == "mailerdaemon")
            || (from.is_none() && headers.text("From").to_lowercase().contains("mailer-daemon"));
    // RFC 3834. `auto-generated` is left out: contact forms put it on what a person typed.
    let is_auto_reply = headers.keyword("Auto-Submitted") == "auto-replied"
        || report.as_deref() == Some("disposition-notification")
        || headers.keyword("Precedence") == "auto_reply"
        || ["X-Autoreply", "X-Autorespond"].into_iter().any(|name| headers.has(name));
    is_bounce.then_some(Automatic::Bounce).or(is_auto_reply.then_some(Automatic::AutoReply))
}

/// Whether the same mail went to many people. One to nobody, or to its own sender, had them all in Bcc.
pub fn is_bulk(headers: &Headers, sender: Option<&Mailbox>, recipients: &[Mailbox]) -> bool {
    ["List-Id", "List-Unsubscribe"].into_iter().any(|name| headers.has(name))
        || matches!(&*headers.keyword("Precedence"), "bulk" | "list")
        || !(1..=MAX_PERSONAL_RECIPIENTS).contains(&recipients.len())
        || sender.is_some_and(|sender| recipients[0].is(sender))
}
