//! Erasing a person: their contact, their conversations, what they wrote elsewhere, and every copy that the desk keeps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::person::Person;
use crate::access::Actor;
use crate::desk::contacts::{self, Contact};
use crate::desk::conversations::summary::Summary;
use crate::desk::shredding;
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ContactId, ConversationId, FileId, UploadId};
use crate::platform::store::{AsJson, Tx};

const IN: &str = "IN (SELECT value FROM json_each(?1))";

pub fn erase_contact() -> Operation {
    Operation::new("erase_contact", Class::Sensitive, erase).confirmed_after(preview).describe(
        "Erases a person for good: their contact, conversations, messages elsewhere, files, originals and traces. The first \
         call returns a preview and a confirm_token.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct OneContact {
    contact_id: ContactId,
}

#[derive(Serialize, JsonSchema)]
struct Preview {
    contact: Contact,
    #[serde(flatten)]
    extent: Extent,
    /// What other customers wrote in their conversations, which goes too unless it is split off first.
    messages_of_others: i64,
}

#[derive(Serialize, JsonSchema)]
struct Extent {
    conversations: usize,
    messages_elsewhere: usize,
}

impl From<&Person> for Extent {
    fn from(person: &Person) -> Self {
        Self {
            conversations: person.conversations.len(),
            messages_elsewhere: person.messages_elsewhere.len(),
        }
    }
}

fn preview(tx: &Tx, actor: &Actor, input: OneContact) -> Result<Preview> {
    let person = Person::find(tx, actor, input.contact_id)?;
    let sql = format!(
        "SELECT count(*) FROM conversations c JOIN messages m ON m.conversation_id = c.id
         WHERE c.contact_id = ?2 AND m.kind = 'incoming' AND m.from_email NOT {IN}"
    );
    let messages_of_others = tx.value(&sql, (AsJson(&person.addresses), input.contact_id))?;
    Ok(Preview {
        contact: contacts::find(tx, actor, input.contact_id)?,
        extent: Extent::from(&person),
        messages_of_others,
    })
}

fn erase(tx: &Tx, actor: &Actor, input: OneContact) -> Result<Extent> {
    let person = Person::find(tx, actor, input.contact_id)?;
    let conversations = AsJson(person.conversations.iter().map(|id| id.0).collect::<Vec<_>>());
    let sql = format!("SELECT id FROM messages WHERE conversation_id {IN}");
    let mut messages: Vec<i64> = tx.all(&sql, [&conversations], |row| row.get(0))?;
    messages.extend(person.messages_elsewhere.iter().map(|(_, id)| id.0));
    let (messages, addresses) = (AsJson(messages), AsJson(&person.addresses));

    let mut files = files_of(tx, &messages, &conversations)?;
    // The fingerprints stay, so that the same mail is not fetched again.
    let receipts = "workspace_id = ?3 AND id IN (SELECT id FROM mail_receipts WHERE message_id IN (SELECT value FROM json_each(?1))
                    UNION SELECT id FROM mail_receipts WHERE sender IN (SELECT value FROM json_each(?2)))";
    let theirs = (&messages, &addresses, actor.workspace.id);
    files.extend(tx.all(
        &format!("SELECT original_id FROM mail_receipts WHERE {receipts}"),
        theirs,
        |row| row.get::<_, Option<FileId>>(0),
    )?);
    tx.execute(&format!("UPDATE mail_receipts SET sender = NULL, subject = NULL, original_id = NULL, reason = 'Erased.' WHERE {receipts}"), theirs)?;

    forget_copies(tx, actor, &person)?;
    tx.execute(&format!("DELETE FROM messages WHERE id {IN}"), [&messages])?;
    let events = "DELETE FROM events WHERE workspace_id = ?3 AND (conversation_id IN (SELECT value FROM json_each(?1))
                  OR (kind GLOB 'contact.*' AND ?2 IN (after ->> 'id', before ->> 'id', after ->> 'contact_id')))";
    tx.execute(events, (&conversations, person.profile.id, actor.workspace.id))?;
    tx.execute(&format!("DELETE FROM conversation_tags WHERE conversation_id {IN}"), [&conversations])?;
    let sql = format!(
        "DELETE FROM knowledge_gaps WHERE id IN (SELECT gap_id FROM knowledge_gap_askers WHERE conversation_id {IN})"
    );
    tx.execute(&sql, [&conversations])?;
    tx.execute(&format!("DELETE FROM conversations WHERE id {IN}"), [&conversations])?;
    for contact in person.aliases.iter().chain([&person.profile.id]) {
        tx.execute("DELETE FROM drafts WHERE contact_id = ?", [contact])?;
        tx.execute("DELETE FROM contacts WHERE id = ?", [contact])?;
    }
    take_off_other_conversations(tx, actor, &person)?;

    let mut touched: Vec<_> =
        person.messages_elsewhere.iter().map(|(conversation, _)| *conversation).collect();
    let sql = "UPDATE conversation_merges SET subject = NULL WHERE contact_id = ? RETURNING into_id";
    touched.extend(tx.all(sql, [person.profile.id], |row| row.get::<_, ConversationId>(0))?);
    touched.sort();
    touched.dedup();
    touched.iter().try_for_each(|id| Summary::recompute(tx, *id))?;
    // The search index learns of it from these, which hold nothing but an id.
    touched
        .iter()
        .chain(&person.conversations)
        .try_for_each(|id| Event::new(EventKind::Erased).on(*id).record(tx, actor))?;
    Event::new(EventKind::ContactErased).before(json!({"id": person.profile.id})).record(tx, actor)?;
    shredding::discard(tx, files.into_iter().flatten())?;
    Ok(Extent::from(&person))
}

/// Also of what was being written to them, whose uploads go now.
fn files_of(
    tx: &Tx,
    messages: &AsJson<Vec<i64>>,
    conversations: &AsJson<Vec<i64>>,
) -> Result<Vec<Option<FileId>>> {
    let sql = format!(
        "SELECT file_id FROM attachments WHERE message_id {IN} UNION SELECT original_id FROM messages WHERE id {IN}"
    );
    let mut files = tx.all(&sql, [messages], |row| row.get(0))?;
    let sql = format!(
        "SELECT u.value FROM (SELECT unsent AS text FROM unsent_texts WHERE conversation_id {IN}
           UNION ALL SELECT reply FROM scheduled_replies WHERE conversation_id {IN}), json_tree(text) u WHERE u.path GLOB '*upload_ids*'"
    );
    for upload in tx.all(&sql, [conversations], |row| row.get::<_, String>(0))? {
        let sql = "DELETE FROM uploads WHERE id = ? RETURNING file_id";
        files.push(tx.first(sql, [UploadId::parse(&upload)], |row| row.get(0))?);
    }
    Ok(files)
}

/// Webhook bodies, assists and routines' transcripts go. A stored result is emptied, and keeps its key so that a retry still does nothing.
fn forget_copies(tx: &Tx, actor: &Actor, person: &Person) -> Result<()> {
    let elsewhere = person.messages_elsewhere.iter().map(|(conversation, _)| conversation);
    let names = person
        .conversations
        .iter()
        .chain(elsewhere)
        .map(ConversationId::to_string)
        .chain(person.addresses.clone());
    let names = AsJson(names.collect::<Vec<_>>());
    let mentions = |column: &str| {
        format!(
            "EXISTS (SELECT 1 FROM json_tree({column}) WHERE (type = 'text' AND lower(atom) {IN}) OR (key IN ('id', 'contact_id') AND atom IN (SELECT value FROM json_each(?2))))"
        )
    };
    let contacts = AsJson(person.aliases.iter().chain([&person.profile.id]).collect::<Vec<_>>());
    let sql = format!(
        "DELETE FROM webhook_deliveries WHERE webhook_id IN (SELECT id FROM webhooks WHERE workspace_id = ?3) AND {}",
        mentions("body")
    );
    tx.execute(&sql, (&names, &contacts, actor.workspace.id))?;
    // A model repeats what it has read in words of its own, so all of a run goes that touched on them.
    let sql = "SELECT DISTINCT run_id FROM routine_turns, json_each(?1) WHERE run_id IN (SELECT u.id FROM routine_runs u JOIN routines r ON r.id = u.routine_id
               WHERE workspace_id = ?2) AND instr(lower(input || text), lower(value))";
    let words: Vec<_> = names.0.iter().chain(&person.profile.details.name).collect();
    for run in tx.all(sql, (AsJson(words), actor.workspace.id), |row| row.get::<_, i64>(0))? {
        tx.execute("DELETE FROM routine_turns WHERE run_id = ?", [run])?;
        tx.execute("UPDATE routine_runs SET summary = NULL WHERE id = ?", [run])?;
    }
    tx.execute(
        "DELETE FROM assist_runs WHERE conversation_id IN (SELECT value FROM json_each(?))",
        [AsJson(
            person.messages_elsewhere.iter().map(|(conversation, _)| conversation.0).collect::<Vec<_>>(),
        )],
    )?;
    let sql =
        format!("UPDATE idempotency_keys SET result = '{{\"success\":true}}' WHERE {}", mentions("result"));
    tx.execute(&sql, (&names, &contacts)).map(drop)
}

/// Where they were only copied. Other people's own words and originals may still name them.
fn take_off_other_conversations(tx: &Tx, actor: &Actor, person: &Person) -> Result<()> {
    for address in &person.addresses {
        let sql = "DELETE FROM event_snapshots WHERE instr(snapshot, ?) AND (SELECT workspace_id FROM events WHERE id = event_id) = ?";
        tx.execute(sql, (address, actor.workspace.id))?;
        let in_workspace =
            "IN (SELECT id FROM conversations c WHERE c.id = conversation_id AND workspace_id = ?2)";
        let sql = format!(
            "DELETE FROM mail_participants WHERE address = ?1 AND conversation_id {in_workspace} RETURNING conversation_id"
        );
        let mut copied: Vec<ConversationId> =
            tx.all(&sql, (address, actor.workspace.id), |row| row.get(0))?;
        let sql = format!(
            "DELETE FROM audiences WHERE instr(audience, json_quote(?1)) AND conversation_id {in_workspace} RETURNING conversation_id"
        );
        copied.extend(tx.all(&sql, (address, actor.workspace.id), |row| row.get::<_, ConversationId>(0))?);
        let sql = format!(
            "SELECT conversation_id FROM messages WHERE (kind = 'forward' OR recipients GLOB '*\"bcc\"*') AND instr(recipients, json_quote(?1)) AND conversation_id {in_workspace}"
        );
        copied.extend(tx.all(&sql, (address, actor.workspace.id), |row| row.get::<_, ConversationId>(0))?);
        for conversation in copied {
            let sql = "UPDATE messages SET recipients = replace(recipients, json_quote(?), '\"erased\"') WHERE conversation_id = ? AND recipients IS NOT NULL";
            tx.execute(sql, (address, conversation))?;
        }
    }
    Ok(())
}
