//! What a member has half written in a conversation, kept so that it is there on any device.

use serde::{Deserialize, Serialize};

use crate::desk::conversations::reply::Reply;
use crate::desk::messages::MessageKind;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ConversationId, DraftId, MemberId, MessageId, UploadId};
use crate::platform::secret::sha256;
use crate::platform::store::{AsJson, Tx};

/// Well above what can be sent, so that a text that is too long is still kept while it is shortened.
const MAX_BYTES: usize = 1024 * 1024;

/// A note has its own text and files, so that no slip of a key sends them to the customer.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Unsent {
    pub kind: Option<MessageKind>,
    pub content: String,
    pub upload_ids: Vec<UploadId>,
    pub note: String,
    pub note_upload_ids: Vec<UploadId>,
    pub to: String,
    /// `None` follows the latest message.
    pub cc: Option<String>,
    pub bcc: String,
    pub forwarded_id: Option<MessageId>,
    /// The draft that is being edited.
    pub draft_id: Option<DraftId>,
    /// The form that wrote it. It is new on each rendering.
    pub nonce: String,
}

impl Unsent {
    pub fn of(tx: &Tx, member: MemberId, conversation: ConversationId) -> Result<Self> {
        let sql = "SELECT unsent FROM unsent_texts WHERE conversation_id = ? AND member_id = ?";
        tx.first(sql, (conversation, member), |row| row.get(0)).map(AsJson::or_default)
    }

    pub fn exists(tx: &Tx, member: MemberId, conversation: ConversationId) -> Result<bool> {
        tx.value(
            "SELECT EXISTS (SELECT 1 FROM unsent_texts WHERE conversation_id = ? AND member_id = ?)",
            (conversation, member),
        )
    }

    /// Changes with its texts and files.
    pub fn version(&self) -> String {
        let written = (&self.content, &self.upload_ids, &self.note, &self.note_upload_ids);
        hex::encode(&sha256(format!("{written:?}").as_bytes())[..8])
    }

    /// Takes the place of the version on which it is based. What was written elsewhere since is kept with it.
    pub fn save(
        self,
        tx: &Tx,
        member: MemberId,
        conversation: ConversationId,
        based_on: &str,
    ) -> Result<Self> {
        let stored = Self::of(tx, member, conversation)?;
        let is_known = stored.version() == based_on || (stored.nonce == self.nonce && !self.nonce.is_empty());
        let saved = if is_known { self } else { self.below(stored) };
        saved.store(tx, member, conversation).map(|()| saved)
    }

    /// Puts a reply that was not sent back into the composer, above whatever was begun since.
    pub fn restore(tx: &Tx, member: MemberId, conversation: ConversationId, reply: Reply) -> Result<()> {
        let (cc, bcc) = (reply.cc.map(|cc| cc.join(", ")), reply.bcc.unwrap_or_default().join(", "));
        let begun = Self {
            kind: Some(MessageKind::Reply),
            cc,
            bcc,
            draft_id: reply.draft_id,
            nonce: String::new(),
            ..Self::of(tx, member, conversation)?
        };
        let upload_ids = reply.upload_ids.unwrap_or_default();
        begun.below(Self { content: reply.content, upload_ids, ..Self::default() }).store(
            tx,
            member,
            conversation,
        )
    }

    /// For a conversation that is merged into another.
    pub fn move_all(tx: &Tx, from: ConversationId, into: ConversationId) -> Result<()> {
        let sql = "SELECT member_id, unsent FROM unsent_texts WHERE conversation_id = ?";
        for (member, AsJson::<Self>(moved)) in tx.all(sql, [from], |row| row.try_into())? {
            Self { nonce: String::new(), ..moved }
                .below(Self::of(tx, member, into)?)
                .store(tx, member, into)?;
        }
        Ok(())
    }

    fn below(mut self, other: Self) -> Self {
        for (own, other) in [(&mut self.content, other.content), (&mut self.note, other.note)] {
            if !own.contains(other.trim()) {
                *own =
                    if other.contains(own.trim()) { other } else { format!("{}\n\n{own}", other.trim_end()) };
            }
        }
        for (own, mut others) in
            [(&mut self.upload_ids, other.upload_ids), (&mut self.note_upload_ids, other.note_upload_ids)]
        {
            others.retain(|id| !own.contains(id));
            own.extend(others);
        }
        self
    }

    /// An empty one takes the stored one away.
    fn store(&self, tx: &Tx, member: MemberId, conversation: ConversationId) -> Result<()> {
        let json = serde_json::to_string(self)?;
        if json.len() > MAX_BYTES {
            return Err(Error::invalid("content", "The text is too long to keep."));
        }
        let has_text = [&self.content, &self.note].iter().any(|text| !text.trim().is_empty());
        match has_text || !self.upload_ids.is_empty() || !self.note_upload_ids.is_empty() {
            true => tx.execute("REPLACE INTO unsent_texts VALUES (?, ?, ?)", (conversation, member, json)),
            false => tx.execute(
                "DELETE FROM unsent_texts WHERE conversation_id = ? AND member_id = ?",
                (conversation, member),
            ),
        }
        .map(drop)
    }
}
