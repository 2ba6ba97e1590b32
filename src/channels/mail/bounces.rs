//! Finding the message that a bounce tells of, and marking it.

use std::collections::HashSet;

use super::parse::{Mail, tokens_in};
use super::threading::Thread;
use crate::access::Actor;
use crate::desk::channels::health::Fault;
use crate::desk::deliveries::{self, DeliveryStatus};
use crate::desk::messages::Message;
use crate::platform::error::Result;
use crate::platform::store::Tx;

/// Returns where the bounce belongs, if it is about a message of ours.
pub fn match_and_mark(tx: &Tx, desk: &Actor, mail: &Mail, raw: &[u8]) -> Result<Option<Thread>> {
    let Some(report) = &mail.bounce else { return Ok(None) };
    let Some(message) = newest_mentioned(tx, desk, mail, raw)? else { return Ok(None) };
    let fault = |reason| Fault { detail: report.reason.clone(), ..Fault::new(reason) };
    let has_failed = |address: &String| report.recipients.contains(address);
    let is_only_a_copy =
        !message.recipients.to.iter().any(has_failed) && message.recipients.all().any(has_failed);
    let has_bounced_before = message.delivery.as_ref().is_some_and(|delivery| delivery.status.is_failure());
    let may_be_a_copy = message.recipients.all().count() > 1 && !message.recipients.all().any(has_failed);
    let (status, reason) = match (is_only_a_copy, may_be_a_copy) {
        (true, _) => (DeliveryStatus::Sent, "A copy came back undelivered."),
        (_, true) => {
            (DeliveryStatus::Bounced, "It came back from one of its recipients, and the others may have it.")
        }
        _ => (DeliveryStatus::Bounced, deliveries::CAME_BACK),
    };
    if report.is_failure && !(is_only_a_copy && has_bounced_before) {
        deliveries::set(tx, desk, message.id, status, Some(fault(reason)))?;
    }
    Ok(Some(Thread::of(&message)))
}

/// The returned mail also names the earlier ones in its thread, so it is the newest of them.
fn newest_mentioned(tx: &Tx, desk: &Actor, mail: &Mail, raw: &[u8]) -> Result<Option<Message>> {
    let mut newest = None::<Message>;
    for token in mail.places(raw).flat_map(tokens_in).collect::<HashSet<_>>() {
        newest = newest
            .into_iter()
            .chain(deliveries::with_token(tx, desk, &token)?)
            .max_by_key(|message| message.id);
    }
    Ok(newest)
}
