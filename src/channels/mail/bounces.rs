//! Finding the message that a bounce tells of, and marking it.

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
    match (report.is_failure, is_only_a_copy) {
        (true, false) => deliveries::set(
            tx,
            desk,
            message.id,
            DeliveryStatus::Bounced,
            Some(fault(deliveries::CAME_BACK)),
        )?,
        (true, true) if !has_bounced_before => {
            deliveries::set(
                tx,
                desk,
                message.id,
                DeliveryStatus::Sent,
                Some(fault("A copy came back undelivered.")),
            )?;
        }
        _ => {}
    }
    Ok(Some(Thread::of(&message)))
}

/// The returned mail also names the earlier ones in its thread, so it is the newest of them.
fn newest_mentioned(tx: &Tx, desk: &Actor, mail: &Mail, raw: &[u8]) -> Result<Option<Message>> {
    let texts = [&mail.body.content].into_iter().chain(&mail.body.quoted_text).map(String::as_bytes);
    let places = texts.chain(mail.body.files.iter().take(10).map(|file| &*file.content)).chain([raw]);
    let mut newest = None::<Message>;
    for token in places.flat_map(tokens_in).collect::<std::collections::HashSet<_>>() {
        newest = newest
            .into_iter()
            .chain(deliveries::with_token(tx, desk, &token)?)
            .max_by_key(|message| message.id);
    }
    Ok(newest)
}
