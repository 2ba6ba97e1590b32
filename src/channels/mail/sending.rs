//! One attempt to send one queued message as a mail.

use tokio::task::block_in_place;

use super::compose::{Letter, domain_of};
use super::mailbox::Mailbox;
use super::{smtp, threading};
use crate::desk::channels::health::Fault;
use crate::desk::deliveries::outgoing::Outgoing;
use crate::desk::deliveries::setback::Setback;
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::store::Tx;

pub async fn send(platform: &Platform, outgoing: &Outgoing) -> Result<Option<Fault>, Setback> {
    let read = |tx: &Tx| Mailbox::of(tx, &platform.vault, outgoing.channel.clone());
    let mailbox = platform.store.read(read).await.map_err(Fault::from)?;
    let mailbox = mailbox.ok_or_else(smtp::no_server)?;
    let mail = write(platform, &mailbox, outgoing).await.map_err(Fault::from)?;
    smtp::send(platform, &mailbox, &outgoing.recipients, &mail).await
}

async fn write(platform: &Platform, mailbox: &Mailbox, outgoing: &Outgoing) -> Result<Vec<u8>> {
    let mut letter = Letter {
        outgoing,
        mailbox,
        site: platform.config.public_url(),
        lineage: Vec::new(),
        files: Vec::new(),
    };
    if !outgoing.is_forward {
        let read = |tx: &Tx| {
            threading::lineage(tx, outgoing.conversation, outgoing.message.id, &domain_of(mailbox.address()))
        };
        letter.lineage = platform.store.read(read).await?;
    }
    for attachment in &outgoing.message.attachments {
        letter.files.push((attachment, platform.files.read(&platform.store, attachment.file).await?));
    }
    block_in_place(|| letter.write())
}
