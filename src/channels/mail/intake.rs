//! The one way in for mail. Whatever the bytes are, they end in a receipt.

use schemars::JsonSchema;
use serde::Serialize;
use tokio::task::block_in_place;

use super::parse::{Mail, parse};
use super::receipts::{self, NewReceipt, Outcome};
use super::{MAX_MAIL_BYTES, threading};
use crate::access::Actor;
use crate::desk::attachments::NewAttachment;
use crate::desk::channels::{self, ChannelKind};
use crate::desk::contacts;
use crate::desk::conversations::start::{self, NewConversation};
use crate::desk::conversations::status::Status;
use crate::desk::conversations::{self, receive};
use crate::desk::messages::{Automatic, Origin};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::files::Staged;
use crate::platform::id::{ChannelId, ConversationId, FileId, MessageId};
use crate::platform::secret::sha256;
use crate::platform::store::Tx;

#[derive(Serialize, JsonSchema)]
pub struct Delivered {
    pub outcome: Outcome,
    pub conversation_id: Option<ConversationId>,
    pub automatic: Option<Automatic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// If false, the sender must be told that we do not have the mail.
    #[serde(skip)]
    pub is_kept: bool,
}

/// An error means that nothing was stored, and that the mail should be offered again later.
pub async fn deliver(platform: &Platform, actor: &Actor, raw: &[u8]) -> Result<Delivered> {
    let Platform { store, files, .. } = platform;
    if raw.len() > MAX_MAIL_BYTES {
        let reason = format!("The mail is larger than {} MB, so it was refused.", MAX_MAIL_BYTES >> 20);
        return store.write(|tx| record_failure(tx, actor, None, reason)).await;
    }
    let (original, parsed) = block_in_place(|| {
        // A fault in a parser must cost this mail its reading, not the mails behind it their delivery.
        let parsed = std::panic::catch_unwind(|| parse(raw));
        (files.stage(raw), parsed.unwrap_or_else(|_| Err("The mail could not be read.".to_owned())))
    });
    let original = original?;
    let mail = match parsed {
        Ok(mail) => mail,
        Err(reason) => return store.write(|tx| record_failure(tx, actor, Some(&original), reason)).await,
    };
    let attachments = block_in_place(|| {
        let staged = mail.body.files.iter().map(|file| {
            let (filename, content_type) = (file.name.as_deref(), &*file.content_type);
            Ok(NewAttachment { filename, content_type, file: files.stage(&file.content)? })
        });
        staged.collect::<Result<Vec<_>>>()
    })?;
    store.write(|tx| store_once(tx, actor, &mail, &original, &attachments)).await
}

fn store_once(
    tx: &Tx,
    actor: &Actor,
    mail: &Mail,
    original: &Staged,
    attachments: &[NewAttachment],
) -> Result<Delivered> {
    let channel = channels::default(tx, actor, ChannelKind::Email)?;
    let (outcome, (conversation, message), original) = match receipts::stored(tx, channel, &mail.fingerprint)?
    {
        Some(place) => (Outcome::Duplicate, place, None),
        None => {
            let original = original.keep(tx)?;
            let (outcome, place) = file_away(tx, actor, channel, mail, original, attachments)?;
            (outcome, place, Some(original))
        }
    };
    let receipt = NewReceipt {
        channel,
        fingerprint: mail.fingerprint,
        outcome,
        reason: None,
        message: Some(message),
        original,
    };
    receipts::record(tx, &receipt)?;
    Ok(Delivered {
        outcome,
        conversation_id: Some(conversation),
        automatic: mail.automatic,
        reason: None,
        is_kept: true,
    })
}

fn file_away(
    tx: &Tx,
    actor: &Actor,
    channel: ChannelId,
    mail: &Mail,
    original: FileId,
    attachments: &[NewAttachment],
) -> Result<(Outcome, (ConversationId, MessageId))> {
    let is_blocked = mail.customer.iter().chain(&mail.from).try_fold(false, |found, sender| {
        contacts::is_blocked(tx, actor, &sender.address).map(|is| found || is)
    })?;
    let thread =
        threading::find(tx, channel, mail)?.map(|id| conversations::find(tx, actor, id)).transpose()?;
    // A blocked sender must not get into, or reopen, a conversation that people are working on.
    let conversation = match thread.filter(|conversation| !is_blocked || conversation.status == Status::Spam)
    {
        Some(conversation) => conversation,
        None => {
            let customer = mail.customer.as_ref();
            let contact = customer
                .map(|it| contacts::with_email(tx, actor, &it.address, it.name.as_deref()))
                .transpose()?;
            let new = NewConversation::now(tx, channel, contact, mail.subject.as_deref());
            let status = if is_blocked { Status::Spam } else { Status::Open };
            conversations::find(tx, actor, start::open(tx, actor, &NewConversation { status, ..new })?)?
        }
    };
    // Nor may their mail draw later answers into Spam, where they would stay after an unblocking.
    if !is_blocked {
        threading::remember(tx, channel, conversation.id, mail)?;
    }
    let origin = Origin {
        member: None,
        from_email: mail.from.as_ref().map(|from| &*from.address),
        from_name: mail.from.as_ref().and_then(|from| from.name.as_deref()),
        quoted_text: mail.body.quoted_text.as_deref(),
        original: Some(original),
    };
    let incoming =
        receive::Incoming { origin, content: &mail.body.content, automatic: mail.automatic, attachments };
    let outcome = if conversation.status == Status::Spam { Outcome::Spam } else { Outcome::Stored };
    Ok((outcome, (conversation.id, receive::add(tx, actor, &conversation, &incoming)?)))
}

fn record_failure(tx: &Tx, actor: &Actor, original: Option<&Staged>, reason: String) -> Result<Delivered> {
    let receipt = NewReceipt {
        channel: channels::default(tx, actor, ChannelKind::Email)?,
        fingerprint: original.map_or_else(|| sha256(&[]), |file| file.hash),
        outcome: Outcome::Failed,
        reason: Some(&reason),
        message: None,
        original: original.map(|file| file.keep(tx)).transpose()?,
    };
    receipts::forget_failure(tx, receipt.channel, receipt.original)?;
    receipts::record(tx, &receipt)?;
    let is_kept = original.is_some();
    Ok(Delivered {
        outcome: Outcome::Failed,
        conversation_id: None,
        automatic: None,
        reason: Some(reason),
        is_kept,
    })
}
