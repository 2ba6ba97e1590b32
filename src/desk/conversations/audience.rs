//! Who a reply goes to: always the contact, with a copy to the people on the latest message.
//!
//! A sender who is new to the conversation changes nothing here until a person has seen them and copied them.

use serde::{Deserialize, Serialize};

use super::Conversation;
use crate::access::Actor;
use crate::desk::channels::addresses;
use crate::desk::contacts;
use crate::desk::contacts::identities::IdentityKind;
use crate::desk::messages::Recipients;
use crate::desk::texts::{self, Route};
use crate::platform::error::{Error, Result};
use crate::platform::id::{ChannelId, ContactId, ConversationId, MessageId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::one_line;

/// In each of To, Cc and Bcc.
pub const MAX_RECIPIENTS: usize = 20;
const MAX_REMEMBERED: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Audience {
    #[serde(skip)]
    owner: Option<Owner>,
    /// Set if a reply goes as a text.
    #[serde(skip)]
    pub via: Option<ChannelId>,
    pub to: Option<String>,
    cc: Vec<String>,
    /// They wrote without having been copied.
    pub newcomers: Vec<String>,
    /// The latest message, if everyone in To and Cc has had it.
    pub quotable: Option<MessageId>,
    ever_copied: Vec<String>,
}

struct Owner {
    conversation: ConversationId,
    contact: ContactId,
    email: String,
}

/// Who a received message is from and to, in lower case.
pub struct Heard {
    pub sender: String,
    pub reply_to: Option<String>,
    pub others: Vec<String>,
}

impl Audience {
    pub fn of(tx: &Tx, actor: &Actor, conversation: &Conversation) -> Result<Self> {
        match texts::route(tx, conversation)? {
            Some(Route { channel, address }) => {
                Ok(Self { via: Some(channel), to: address, ..Self::default() })
            }
            None => Self::by_mail(tx, actor, conversation),
        }
    }

    /// It begins afresh when the conversation's contact or their address has changed.
    pub fn by_mail(tx: &Tx, actor: &Actor, conversation: &Conversation) -> Result<Self> {
        let contact = conversation.contact_id.map(|id| contacts::find(tx, actor, id)).transpose()?;
        let typed = conversation.text.unconfirmed_email.clone();
        let Some((contact, email)) =
            contact.and_then(|it| Some((it.id, it.text.email.as_ref()?.to_lowercase())))
        else {
            return Ok(Self { to: typed, ..Self::default() });
        };
        // The team may have corrected the contact's address since.
        let holder = typed.as_ref().map_or(Ok(None), |typed| contacts::holding_email(tx, actor, typed))?;
        let to = typed.filter(|_| holder == Some(contact)).or(Some(email.clone()));
        let sql = "SELECT audience FROM audiences WHERE conversation_id = ? AND contact_email = ?";
        let stored = tx.first(sql, (conversation.id, &email), |row| row.get::<_, AsJson<Self>>(0))?;
        let audience = stored.map_or_else(|| Self { to, ..Self::default() }, |json| json.0);
        Ok(Self { owner: Some(Owner { conversation: conversation.id, contact, email }), ..audience })
    }

    pub fn recipients(&self, tx: &Tx, actor: &Actor) -> Result<Recipients> {
        let mut cc = Vec::new();
        for address in self.cc.iter().filter(|address| self.to.as_ref() != Some(address)) {
            cc.extend(addresses::own(tx, actor, address)?.is_none().then(|| address.clone()));
        }
        Ok(Recipients { to: self.to.iter().cloned().collect(), cc, bcc: Vec::new(), via: self.via })
    }

    pub fn is_contact(&self, tx: &Tx, actor: &Actor, address: &str) -> Result<bool> {
        let Some(owner) = &self.owner else { return Ok(false) };
        Ok(self.to.as_deref() == Some(address)
            || contacts::holding_email(tx, actor, address)? == Some(owner.contact))
    }

    pub fn is_stranger(&self, tx: &Tx, actor: &Actor, sender: &str) -> Result<bool> {
        Ok(self.owner.is_some()
            && !self.ever_copied.iter().any(|it| it == sender)
            && !self.is_contact(tx, actor, sender)?)
    }

    pub fn hear(&mut self, tx: &Tx, actor: &Actor, message: MessageId, heard: Heard) -> Result<()> {
        let Heard { sender, reply_to, others } = heard;
        if self.is_stranger(tx, actor, &sender)? {
            remember(&mut self.newcomers, &[sender]);
            return Ok(());
        }
        let (mut copied, mut reached_contact) = (Vec::new(), false);
        for address in [&sender].into_iter().chain(&others) {
            let is_contact = self.is_contact(tx, actor, address)?;
            reached_contact |= is_contact;
            copied.extend((!is_contact && !copied.contains(address)).then(|| address.clone()));
        }
        if self.is_contact(tx, actor, &sender)? {
            self.to = Some(reply_to.unwrap_or(sender));
        }
        self.quotable = reached_contact.then_some(message);
        self.copy(copied);
        Ok(())
    }

    pub fn copy(&mut self, addresses: Vec<String>) {
        remember(&mut self.ever_copied, &addresses);
        self.newcomers.retain(|newcomer| !addresses.contains(newcomer));
        self.cc = addresses;
    }

    pub fn save(&self, tx: &Tx) -> Result<()> {
        let Some(Owner { conversation, email, .. }) = &self.owner else { return Ok(()) };
        tx.execute("REPLACE INTO audiences VALUES (?, ?, ?)", (conversation, email, AsJson(self))).map(drop)
    }
}

fn remember(list: &mut Vec<String>, addresses: &[String]) {
    list.retain(|known| !addresses.contains(known));
    list.extend_from_slice(addresses);
    list.drain(..list.len().saturating_sub(MAX_REMEMBERED));
}

/// Addresses as a person typed or pasted them, bare or as `Name <address>`, in lower case and each once.
pub fn checked(tx: &Tx, actor: &Actor, field: &str, typed: &[String]) -> Result<Vec<String>> {
    let mut checked = Vec::new();
    for entry in typed.iter().filter(|entry| !entry.trim().is_empty()) {
        let bare = entry.trim().strip_suffix('>').and_then(|rest| rest.rsplit('<').next()).unwrap_or(entry);
        let address = IdentityKind::Email.normalize(field, bare).map_err(|_| {
            Error::invalid(field, format!("`{}` is not an email address.", one_line(entry, 80)))
        })?;
        if addresses::own(tx, actor, &address)?.is_some() {
            return Err(Error::invalid(field, format!("{address} is one of the desk's own addresses.")));
        }
        checked.extend((!checked.contains(&address)).then_some(address));
    }
    Ok(checked)
}
