//! What first answers remember of a contact: what they asked and were offered. Its one use is not to fail them the same way twice.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::offer::Offer;
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::desk::contacts;
use crate::desk::visibility::Visible;
use crate::operation::{Class, Operation, Untrusted};
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::id::{ContactId, ConversationId, PassageId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::one_line;

const LIFETIME: SignedDuration = days(30);
const MAX_MEMORIES: i64 = 10;
const MAX_CHARS: usize = 120;

pub fn forget_contact_memory() -> Operation {
    let forget = |tx: &Tx, actor: &Actor, input: OneContact| {
        let visible =
            Visible::to(actor).and("m.contact_id = ?", contacts::find(tx, actor, input.contact_id)?.id);
        let sql = format!(
            "DELETE FROM contact_memories AS m WHERE EXISTS (SELECT 1 FROM conversations c WHERE c.id = m.conversation_id AND {}) AND contact_id = ?",
            visible.conditions()
        );
        tx.execute(&sql, visible.params_and(&input.contact_id))?;
        Ok(input)
    };
    Operation::new("forget_contact_memory", Class::Write, forget)
        .for_people(Role::Agent)
        .idempotent()
        .describe("Has first answers forget what a contact asked and was offered.")
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OneContact {
    contact_id: ContactId,
}

#[derive(Serialize, JsonSchema)]
pub struct Memory {
    pub asked_at: Time,
    /// The names of the sources.
    pub offered: Vec<String>,
    pub has_helped: bool,
    #[serde(skip)]
    pub(super) passage: Option<PassageId>,
    #[serde(flatten)]
    pub text: Untrusted<Asked>,
}

#[derive(Serialize, JsonSchema)]
pub struct Asked {
    pub question: String,
}

/// Newest first.
pub fn of(tx: &Tx, actor: &Actor, contact: ContactId) -> Result<Vec<Memory>> {
    let visible = Visible::to(actor).and("m.contact_id = ?", contact).and("m.expires_at > ?", tx.now);
    let sql = format!(
        "SELECT m.created_at, m.sources, m.has_helped, m.passage_id, m.question
         FROM contact_memories m CROSS JOIN conversations c ON c.id = m.conversation_id WHERE {} ORDER BY m.id DESC LIMIT ?",
        visible.conditions()
    );
    tx.all(&sql, visible.params_and(&MAX_MEMORIES), |row| {
        let (asked_at, AsJson(offered), has_helped, passage, question) = row.try_into()?;
        Ok(Memory { asked_at, offered, has_helped, passage, text: Asked { question }.into() })
    })
}

pub(super) fn unhelpful(tx: &Tx, desk: &Actor, contact: ContactId) -> Result<Vec<Memory>> {
    Ok(of(tx, desk, contact)?.into_iter().filter(|memory| !memory.has_helped).collect())
}

pub(super) fn add(
    tx: &Tx,
    contact: ContactId,
    conversation: ConversationId,
    question: &str,
    offer: &Offer,
) -> Result<()> {
    let names: Vec<_> =
        offer.sources.iter().take(2).map(|source| one_line(&source.name, MAX_CHARS / 2)).collect();
    tx.execute(
        "INSERT INTO contact_memories (contact_id, conversation_id, passage_id, created_at, expires_at, sources, question) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (contact, conversation, offer.passage, tx.now, tx.now + LIFETIME, AsJson(names), one_line(question, MAX_CHARS)),
    )?;
    let sql = "DELETE FROM contact_memories WHERE id IN (SELECT id FROM contact_memories WHERE contact_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
    tx.execute(sql, (contact, MAX_MEMORIES)).map(drop)
}

pub(super) fn note_that_it_helped(tx: &Tx, conversation: ConversationId) -> Result<()> {
    let sql = "UPDATE contact_memories SET has_helped = TRUE WHERE id = (SELECT max(id) FROM contact_memories WHERE conversation_id = ?)";
    tx.execute(sql, [conversation]).map(drop)
}
