//! All that the desk holds of one person, and its export as a ZIP file.

use std::fs::File;
use std::io::{Seek, Write};

use serde::Serialize;
use serde_json::json;
use tokio::task::block_in_place;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::access::Actor;
use crate::desk::contacts::identities::IdentityKind;
use crate::desk::contacts::notes;
use crate::desk::contacts::profile::Profile;
use crate::desk::conversations;
use crate::desk::conversations::quality::Verdict;
use crate::desk::first_answers::memory;
use crate::desk::messages::{self, Message, Position};
use crate::platform::Platform;
use crate::platform::error::{Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ContactId, ConversationId, MessageId};
use crate::platform::store::{AsJson, Tx};

const ALL: usize = i32::MAX as usize;

pub struct Person {
    pub profile: Profile,
    pub addresses: Vec<String>,
    /// The contacts of anonymous chats in which one of their addresses was typed.
    pub aliases: Vec<ContactId>,
    pub conversations: Vec<ConversationId>,
    /// What they wrote in other people's conversations, and the replies to them there.
    pub messages_elsewhere: Vec<(ConversationId, MessageId)>,
}

impl Person {
    pub fn find(tx: &Tx, actor: &Actor, id: ContactId) -> Result<Self> {
        let profile = Profile::find(tx, actor, id)?;
        let sql = "SELECT address FROM contact_identities WHERE contact_id = ? AND kind = ?";
        let addresses: Vec<String> = tx.all(sql, (id, IdentityKind::Email), |row| row.get(0))?;
        let messages_elsewhere = tx.all(
            "WITH written AS (SELECT c.id AS conversation, m.id FROM mail_receipts r JOIN messages m ON m.id = r.message_id JOIN conversations c ON c.id = m.conversation_id
             WHERE r.sender IN (SELECT value FROM json_each(?1)) AND r.workspace_id = ?2 AND c.contact_id IS NOT ?3 AND m.original_id IS NOT NULL)
             SELECT * FROM written UNION SELECT conversation_id, id FROM messages WHERE conversation_id IN (SELECT conversation FROM written)
               AND kind = 'reply' AND recipients ->> '$.to[0]' IN (SELECT value FROM json_each(?1))",
            (AsJson(&addresses), actor.workspace.id, id),
            |row| row.try_into(),
        )?;
        let aliases: Vec<ContactId> = tx.all(
            "SELECT id FROM contacts WHERE +workspace_id = ?2 AND id <> ?3 AND kind = 'visitor' AND id IN
               (SELECT contact_id FROM conversations WHERE unconfirmed_email IN (SELECT value FROM json_each(?1))
                UNION SELECT contact_id FROM visitors WHERE alias_of = ?3)",
            (AsJson(&addresses), actor.workspace.id, id),
            |row| row.get(0),
        )?;
        let sql = "SELECT id FROM conversations WHERE contact_id = ? OR contact_id IN (SELECT value FROM json_each(?)) ORDER BY id";
        let conversations = tx.all(sql, (id, AsJson(&aliases)), |row| row.get(0))?;
        Ok(Self { profile, addresses, aliases, conversations, messages_elsewhere })
    }
}

/// What only the team has seen is under `internal/`, so that the rest can be handed over as it is.
pub async fn export(platform: &Platform, actor: &Actor, id: ContactId) -> Result<File> {
    let store = &platform.store;
    let (person, notes) =
        store.read(|tx| Ok((Person::find(tx, actor, id)?, notes::before(tx, id, None, ALL)?))).await?;
    let mut archive =
        Archive { platform, zip: ZipWriter::new(tempfile::tempfile_in(&platform.config.data_dir)?) };
    let profile = &person.profile;
    archive.add_json("contact.json", json!({"id": id, "type": profile.kind, "created_at": profile.created_at, "details": *profile.details}))?;
    archive.add_json("internal/notes.json", notes)?;
    let remembered = store.read(|tx| memory::of(tx, actor, id)).await?;
    if !remembered.is_empty() {
        archive.add_json("remembered.json", remembered)?;
    }
    for id in person.conversations {
        let read = |tx: &Tx| {
            Ok((
                conversations::find(tx, actor, id)?,
                Verdict::of(tx, id)?,
                messages::before(tx, id, Position::END, ALL)?.0,
            ))
        };
        let (conversation, verdict, messages) = store.read(read).await?;
        let (private, public) = messages.into_iter().partition(|message| message.kind.is_private());
        // Someone else may have typed their address.
        let section =
            if conversation.contact_id == Some(profile.id) { "conversations" } else { "unconfirmed" };
        let (folder, subject) =
            (format!("{section}/{}", conversation.number), conversation.text.subject.as_deref());
        if let Some(score) = conversation.rating {
            let comment = verdict.said.map(|said| said.rating_comment.clone());
            archive
                .add_json(&format!("{folder}/rating.json"), json!({"score": score, "comment": comment}))?;
        }
        archive.add_messages(&folder, subject, public).await?;
        archive.add_messages(&format!("internal/{folder}"), subject, private).await?;
    }
    let elsewhere = |tx: &Tx| {
        person.messages_elsewhere.iter().map(|(_, id)| messages::find(tx, actor, *id, None)).collect()
    };
    archive.add_messages("elsewhere", None, store.read(elsewhere).await?).await?;
    store
        .write(|tx| Event::new(EventKind::ContactExported).after(json!({"id": id})).record(tx, actor))
        .await?;
    let mut file = archive.zip.finish().map_err(Error::internal)?;
    file.rewind()?;
    Ok(file)
}

struct Archive<'a> {
    platform: &'a Platform,
    zip: ZipWriter<File>,
}

impl Archive<'_> {
    async fn add_messages(
        &mut self,
        folder: &str,
        subject: Option<&str>,
        messages: Vec<Message>,
    ) -> Result<()> {
        let mut records = Vec::new();
        for message in messages {
            let attached =
                message.attachments.iter().map(|it| (format!("{} {}", it.id, it.text.filename), it.file));
            let files: Vec<_> =
                attached.chain(message.original.map(|file| (format!("{}.eml", message.id), file))).collect();
            for (name, file) in &files {
                self.add(
                    &format!("{folder}/{name}"),
                    &self.platform.files.read(&self.platform.store, *file).await?,
                )?;
            }
            records.push(json!({
                "kind": message.kind,
                "created_at": message.created_at,
                "from": message.author.map(|author| author.name).or(message.from_email),
                "to": message.recipients.to,
                "cc": message.recipients.cc,
                "content": message.content,
                "quoted_text": message.quoted_text,
                "files": files.into_iter().map(|(name, _)| name).collect::<Vec<_>>(),
            }));
        }
        match records.is_empty() {
            true => Ok(()),
            false => self.add_json(
                &format!("{folder}/messages.json"),
                json!({"subject": subject, "messages": records}),
            ),
        }
    }

    fn add_json(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        self.add(name, &serde_json::to_vec_pretty(&value)?)
    }

    fn add(&mut self, name: &str, content: &[u8]) -> Result<()> {
        self.zip.start_file(name, SimpleFileOptions::default()).map_err(Error::internal)?;
        Ok(block_in_place(|| self.zip.write_all(content))?)
    }
}
