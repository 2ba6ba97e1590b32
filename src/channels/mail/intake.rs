//! The one way in for mail. Whatever the bytes are, they end in a receipt.

use schemars::JsonSchema;
use serde::Serialize;
use tokio::task::block_in_place;

use super::fetching::cursor::Place;
use super::filing::Filing;
use super::parse::verdicts::Authentication;
use super::parse::{self, Mail};
use super::receipts::{self, NewReceipt, Outcome, Via};
use super::{MAX_MAIL_BYTES, notices};
use crate::access::Actor;
use crate::desk::attachments::NewAttachment;
use crate::desk::channels::{self, ChannelKind, addresses};
use crate::desk::deliveries;
use crate::desk::messages::Automatic;
use crate::platform::Platform;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::events::{Cursor, HISTORY};
use crate::platform::files::Staged;
use crate::platform::id::{ChannelId, ConversationId, MessageId};
use crate::platform::store::Tx;

/// How a mail reached us.
pub struct Arrival {
    pub desk: Actor,
    pub via: Via,
    /// If there is none, the mail's headers choose.
    pub channel: Option<ChannelId>,
    /// What our own listener found. Otherwise the provider's header is read.
    pub authentication: Option<Authentication>,
    /// It has no return path, as bounces and automatic answers have none.
    pub is_unanswerable: bool,
    pub is_in_junk_folder: bool,
    pub old: Option<Old>,
    /// Recorded as read in the same transaction.
    pub place: Option<Place>,
}

/// A mail that came before its mailbox was connected. It keeps its time, and nothing is sent because of it.
#[derive(Clone, Copy)]
pub struct Old {
    pub received_at: Time,
    pub is_answered: bool,
}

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

impl Arrival {
    pub fn new(desk: Actor, via: Via, channel: Option<ChannelId>) -> Self {
        Self {
            desk,
            via,
            channel,
            authentication: None,
            is_unanswerable: false,
            is_in_junk_folder: false,
            old: None,
            place: None,
        }
    }

    /// An error means that nothing was stored, and that the mail should be offered again later.
    pub async fn deliver(&self, platform: &Platform, raw: &[u8]) -> Result<Delivered> {
        if raw.len() > MAX_MAIL_BYTES {
            return self.refuse_as_too_large(platform, raw).await;
        }
        match block_in_place(|| parse::parse(raw)) {
            Ok(mail) => self.store(platform, raw, &mail).await,
            Err(reason) => {
                let original = block_in_place(|| platform.files.stage(raw))?;
                self.fail(platform, raw, Some(&original), &reason).await
            }
        }
    }

    /// `start` is as much of the mail as we have, for the receipt to tell whose it was.
    pub async fn refuse_as_too_large(&self, platform: &Platform, start: &[u8]) -> Result<Delivered> {
        let reason = format!("The mail is larger than {} MB, so it was refused.", MAX_MAIL_BYTES >> 20);
        self.fail(platform, &start[..start.len().min(64 * 1024)], None, &reason).await
    }

    pub(super) async fn fail(
        &self,
        platform: &Platform,
        raw: &[u8],
        original: Option<&Staged<'_>>,
        reason: &str,
    ) -> Result<Delivered> {
        let mail = block_in_place(|| parse::headers_alone(raw));
        self.in_each_mailbox(platform, &mail, |tx, receipt| {
            let original = original.map(|file| file.keep(tx)).transpose()?;
            Ok(NewReceipt { outcome: Outcome::Failed, reason: Some(reason.to_owned()), original, ..receipt })
        })
        .await
    }

    pub(super) async fn store(&self, platform: &Platform, raw: &[u8], mail: &Mail) -> Result<Delivered> {
        let (original, attachments) = block_in_place(|| -> Result<_> {
            let attachments = mail.body.files.iter().map(|file| {
                let (filename, content_id) = (file.name.as_deref(), file.content_id.as_deref());
                let staged = platform.files.stage(&file.content)?;
                Ok(NewAttachment { filename, content_type: &file.content_type, content_id, file: staged })
            });
            Ok((platform.files.stage(raw)?, attachments.collect::<Result<Vec<_>>>()?))
        })?;
        let delivered = self.in_each_mailbox(platform, mail, |tx, receipt| {
            receipts::forget_failure_of(tx, receipt.channel, &original.hash)?;
            if notices::disarm_if_returned(tx, mail, raw)?
                && (mail.automatic.is_some() || self.is_from_us(tx, mail)?)
            {
                let reason = Some("It is a mail to a member, or a machine's answer to one.".to_owned());
                return Ok(NewReceipt { reason, original: Some(original.keep(tx)?), ..receipt });
            }
            let original = original.keep(tx)?;
            if let Some(sent) = self.own_message(tx, mail)? {
                let reason = Some("The desk sent this mail itself.".to_owned());
                return Ok(NewReceipt { message: Some(sent), reason, original: Some(original), ..receipt });
            }
            let filing = Filing {
                tx,
                arrival: self,
                channel: receipt.channel,
                mail,
                raw,
                original,
                attachments: &attachments,
            };
            let (message, spam_reason) = filing.file()?;
            let outcome = if spam_reason.is_some() { Outcome::Spam } else { Outcome::Stored };
            let reason = spam_reason.map(str::to_owned);
            Ok(NewReceipt { outcome, reason, message: Some(message), original: Some(original), ..receipt })
        });
        let delivered = delivered.await?;
        if delivered.outcome == Outcome::Duplicate {
            let staged: Vec<_> = attachments.iter().map(|it| &it.file).chain([&original]).collect();
            platform.files.unstage(&platform.store, &staged).await?;
        }
        Ok(delivered)
    }

    /// Gives `decide` a duplicate's receipt to complete, in each mailbox that does not have the mail yet.
    async fn in_each_mailbox<'a>(
        &'a self,
        platform: &Platform,
        mail: &'a Mail,
        decide: impl Fn(&Tx, NewReceipt<'a>) -> Result<NewReceipt<'a>>,
    ) -> Result<Delivered> {
        let record = |tx: &Tx, channel| {
            let blank = NewReceipt::duplicate(mail, channel, self);
            let receipt = match receipts::stored(tx, channel, &mail.fingerprint)? {
                Some(message) => {
                    let is_in_inbox =
                        self.via == Via::Imap && !self.is_in_junk_folder && !mail.is_marked_spam;
                    message
                        .filter(|_| is_in_inbox)
                        .map_or(Ok(()), |message| receipts::rescue(tx, &self.desk, message))?;
                    NewReceipt { message, is_erased: message.is_none(), ..blank }
                }
                None => decide(tx, blank)?,
            };
            receipts::record(tx, receipt)
        };
        let work = |tx: &Tx| {
            let start = Cursor::at_end(tx)?;
            self.place.as_ref().map_or(Ok(()), |place| place.pass(tx))?;
            let (first, others) = self.mailboxes(tx, mail)?;
            let delivered = record(tx, first)?;
            others.into_iter().try_for_each(|channel| record(tx, channel).map(drop))?;
            self.old.map_or(Ok(0), |_| start.attribute_rest(tx, HISTORY, ""))?;
            Ok(delivered)
        };
        platform.store.write_as_of(self.old.map(|old| old.received_at), work).await
    }

    /// The one that it was delivered to, or else each that it names, so that no team misses it.
    fn mailboxes(&self, tx: &Tx, mail: &Mail) -> Result<(ChannelId, Vec<ChannelId>)> {
        if let Some(channel) = self.channel {
            return Ok((channel, Vec::new()));
        }
        for delivered_to in &mail.delivered_to {
            if let Some(channel) = addresses::own(tx, &self.desk, &delivered_to.address)? {
                return Ok((channel, Vec::new()));
            }
        }
        let mut named = Vec::new();
        for recipient in mail.recipients() {
            let channel = addresses::own(tx, &self.desk, &recipient.address)?;
            named.extend(channel.filter(|channel| !named.contains(channel)));
        }
        match named.split_first() {
            Some((first, others)) => Ok((*first, others.to_vec())),
            None => Ok((channels::default(tx, &self.desk, ChannelKind::Email)?, Vec::new())),
        }
    }

    /// The sender must be us too, because some programs answer a mail under its own headers.
    fn own_message(&self, tx: &Tx, mail: &Mail) -> Result<Option<MessageId>> {
        match &mail.own_token {
            Some(token) if self.is_from_us(tx, mail)? => {
                Ok(deliveries::with_token(tx, &self.desk, token)?.map(|it| it.id))
            }
            _ => Ok(None),
        }
    }

    fn is_from_us(&self, tx: &Tx, mail: &Mail) -> Result<bool> {
        mail.from
            .as_ref()
            .map_or(Ok(false), |from| addresses::own(tx, &self.desk, &from.address).map(|own| own.is_some()))
    }
}
