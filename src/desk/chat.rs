//! The chat in a widget, as its visitor has it. All that they can read goes through `view`.

pub mod acts;
pub mod identity;
pub mod lines;
pub mod moving;
pub mod unread;
pub mod view;
pub mod write;

use self::identity::{Pass, User};
use super::conversations::{self, Conversation};
use super::widgets::{self, Widget};
use super::{channels, notifications};
use crate::access::permissions::Role;
use crate::access::{Actor, members};
use crate::platform::error::Result;
use crate::platform::id::{ContactId, ConversationId, VisitorId};
use crate::platform::secret::{Hash, Secret};
use crate::platform::store::Tx;
use crate::platform::vault::Vault;

/// Whoever has a widget open. Like an actor, it is read anew for each request.
pub struct Visitor {
    pub desk: Actor,
    pub widget: Widget,
    pub pass_hash: Hash,
    /// Set if the website vouches for them.
    user: Option<User>,
    /// Nothing is kept until they write.
    known: Option<Known>,
}

#[derive(Clone, Copy)]
struct Known {
    id: VisitorId,
    contact: ContactId,
    conversation: Option<ConversationId>,
    read_until: i64,
}

impl Visitor {
    pub fn find(tx: &Tx, vault: &Vault, widget_key: &str, pass: &Secret) -> Result<Self> {
        let widget = widgets::with_key(tx, widget_key)?;
        let Pass { hash: pass_hash, user } = Pass::check(&widget, vault, tx.now, pass)?;
        let known = tx.first(
            "SELECT id, contact_id, conversation_id, read_until FROM visitors WHERE pass_hash = ?",
            [pass_hash],
            |row| {
                row.try_into().map(|(id, contact, conversation, read_until)| Known {
                    id,
                    contact,
                    conversation,
                    read_until,
                })
            },
        )?;
        Ok(Self { desk: channels::system_actor(tx, widget.channel())?, widget, pass_hash, user, known })
    }

    /// The one that they last wrote or were answered in, unless it has left the chat.
    pub fn conversation(&self, tx: &Tx) -> Result<Option<Conversation>> {
        let Some(Known { id, conversation: Some(conversation), .. }) = self.known else { return Ok(None) };
        Ok(Some(conversations::find(tx, &self.desk, conversation)?).filter(|it| it.visitor_id == Some(id)))
    }
}

/// A visitor will not wait long, so everyone who could answer is told, unless the conversation is someone's.
pub fn call_the_team(tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<()> {
    let team = members::list(tx, desk.workspace.id)?.into_iter();
    team.filter(|member| {
        member.role >= Role::Agent && conversation.assignee_id.is_none_or(|id| id == member.id)
    })
    .try_for_each(|member| {
        notifications::add(tx, desk, notifications::Kind::Chat, conversation, Some(member.id))
    })
}
