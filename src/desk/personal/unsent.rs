//! What a member has half written in a conversation, kept so that it is there on any device.

use serde::{Deserialize, Serialize};

use crate::desk::conversations::reply::Reply;
use crate::desk::messages::MessageKind;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ConversationId, MemberId, MessageId, UploadId};
use crate::platform::store::{AsJson, Tx};

/// Well above what can be sent, so that a text that is too long is still kept while it is shortened.
const MAX_BYTES: usize = 1024 * 1024;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Unsent {
    pub kind: Option<MessageKind>,
    pub content: String,
    pub to: String,
    /// `None` follows the latest message.
    pub cc: Option<String>,
    pub bcc: String,
    pub forwarded_id: Option<MessageId>,
    pub upload_ids: Vec<UploadId>,
}

impl Unsent {
    pub fn of(tx: &Tx, member: MemberId, conversation: ConversationId) -> Result<Option<Self>> {
        let sql = "SELECT unsent FROM unsent_texts WHERE conversation_id = ? AND member_id = ?";
        tx.first(sql, (conversation, member), |row| row.get(0).map(|AsJson(unsent)| unsent))
    }

    pub fn exists(tx: &Tx, member: MemberId, conversation: ConversationId) -> Result<bool> {
        tx.value(
            "SELECT EXISTS (SELECT 1 FROM unsent_texts WHERE conversation_id = ? AND member_id = ?)",
            (conversation, member),
        )
    }

    /// An empty one takes the stored one away.
    pub fn save(&self, tx: &Tx, member: MemberId, conversation: ConversationId) -> Result<()> {
        let json = serde_json::to_string(self)?;
        if json.len() > MAX_BYTES {
            return Err(Error::invalid("content", "The text is too long to keep."));
        }
        match self.content.trim().is_empty() && self.upload_ids.is_empty() {
            true => tx.execute(
                "DELETE FROM unsent_texts WHERE conversation_id = ? AND member_id = ?",
                (conversation, member),
            ),
            false => tx.execute("REPLACE INTO unsent_texts VALUES (?, ?, ?)", (conversation, member, json)),
        }
        .map(drop)
    }

    /// Puts a reply that was not sent back into the composer, above whatever was begun since.
    pub fn restore(tx: &Tx, member: MemberId, conversation: ConversationId, reply: Reply) -> Result<()> {
        let begun = Self::of(tx, member, conversation)?.unwrap_or_default();
        Self {
            // A note that was begun must not turn into a reply.
            kind: begun.kind.or(Some(MessageKind::Reply)),
            content: format!("{}\n\n{}", reply.content, begun.content).trim_end().to_owned(),
            cc: reply.cc.map(|cc| cc.join(", ")),
            bcc: reply.bcc.unwrap_or_default().join(", "),
            upload_ids: [reply.upload_ids.unwrap_or_default(), begun.upload_ids].concat(),
            ..begun
        }
        .save(tx, member, conversation)
    }
}
