//! Telling machines from people. When in doubt it is a person, whose mail must get attention.

use mailparse::ParsedMail;

use super::addresses::Mailbox;
use super::headers::Headers;
use crate::desk::messages::Automatic;

pub fn detect(mail: &ParsedMail, from: Option<&Mailbox>) -> Option<Automatic> {
    let headers = Headers(&mail.headers);
    let report = mail.ctype.params.get("report-type").map(|kind| kind.to_lowercase());
    let is_bounce =
        matches!(report.as_deref(), Some("delivery-status" | "global-delivery-status" | "feedback-report"))
            || headers.has("X-Failed-Recipients")
            || from.is_some_and(|from| from.role() == "mailerdaemon")
            || (from.is_none() && headers.lowercase("From").contains("mailer-daemon"));
    // RFC 3834. `auto-generated` is left out: contact forms put it on what a person typed.
    let is_auto_reply = headers.lowercase("Auto-Submitted").starts_with("auto-replied")
        || report.as_deref() == Some("disposition-notification")
        || headers.lowercase("Precedence") == "auto_reply"
        || ["X-Autoreply", "X-Autorespond"].into_iter().any(|name| headers.has(name));
    is_bounce.then_some(Automatic::Bounce).or(is_auto_reply.then_some(Automatic::AutoReply))
}

/// Whether the same mail went to many people, like a newsletter.
pub fn is_bulk(headers: Headers) -> bool {
    ["List-Id", "List-Unsubscribe"].into_iter().any(|name| headers.has(name))
        || matches!(&*headers.lowercase("Precedence"), "bulk" | "list")
}
