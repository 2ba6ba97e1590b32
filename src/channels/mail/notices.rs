//! Mailing a member, and recognising such a mail when it comes back.

use std::sync::LazyLock;

use anyhow::anyhow;
use mail_builder::MessageBuilder;
use mail_builder::headers::raw::Raw;
use regex::bytes::Regex;

use super::compose::{domain_of, on_the_wire};
use super::mailbox::Mailbox;
use super::parse::Mail;
use super::{TOKEN_HEADER, smtp};
use crate::access::links;
use crate::desk::messages::Recipients;
use crate::desk::notices::{ID_PATTERN, Letter, Notice};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

impl Job for Notice {
    const KIND: &str = "notice";
    const LANE: Lane = Lane::Notices;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let write = |tx: &Tx| {
            let letter = self.write(tx, &platform.config.public_url())?;
            let mailbox = letter
                .as_ref()
                .map(|letter| Mailbox::of(tx, &platform.vault, letter.channel.clone()))
                .transpose()?;
            let ready = letter.zip(mailbox.flatten());
            ready.as_ref().map_or_else(|| self.settle(tx, None), |_| Ok(())).map(|()| ready)
        };
        let Some((letter, mailbox)) = platform.store.write(write).await? else { return Ok(()) };
        let recipients = Recipients { to: vec![letter.to.clone()], ..Recipients::default() };
        let outcome =
            smtp::send(platform, &mailbox, &recipients, &compose(platform, &letter, &mailbox)?).await;
        if let Err(setback) = outcome {
            platform.store.write(|tx| links::revoke_in_notice(tx, &letter.id)).await?;
            if !setback.is_final {
                return Err(anyhow!(setback.fault.reason));
            }
            tracing::warn!(
                detail = setback.fault.detail,
                "a mail to a member was not sent: {}",
                setback.fault.reason
            );
        }
        Ok(platform.store.write(|tx| self.settle(tx, Some(&letter))).await?)
    }
}

fn compose(platform: &Platform, letter: &Letter, mailbox: &Mailbox) -> std::io::Result<Vec<u8>> {
    MessageBuilder::new()
        .from((letter.sender_name.clone(), on_the_wire(mailbox.address())))
        .to(on_the_wire(&letter.to))
        .subject(&*letter.subject)
        .date(platform.clock.now().as_second())
        .message_id(format!("{}@{}", letter.id, domain_of(mailbox.address())))
        .header(TOKEN_HEADER, Raw::new(&letter.id))
        .header("Auto-Submitted", Raw::new("auto-generated"))
        .header("X-Auto-Response-Suppress", Raw::new("All"))
        .text_body(format!("{}\n\nReference: {}\n", letter.text.expose(), letter.id))
        .write_to_vec()
}

/// Whether a mail is, holds or answers a notice. A link in that notice no longer works, since others may now read it.
pub fn disarm_if_returned(tx: &Tx, mail: &Mail, raw: &[u8]) -> Result<bool> {
    static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(ID_PATTERN).expect("the pattern is valid"));
    let ids: Vec<_> = mail.places(raw).flat_map(|place| ID.find_iter(place).take(10)).collect();
    for id in &ids {
        links::revoke_in_notice(tx, &String::from_utf8_lossy(id.as_bytes()))?;
    }
    Ok(!ids.is_empty())
}
