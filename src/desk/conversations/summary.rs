//! What a conversation's row says about its messages. One rule serves a new message, a merge and an import.

use crate::desk::messages::{Automatic, MessageKind};
use crate::desk::targets;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::ConversationId;
use crate::platform::store::Tx;
use crate::platform::text::one_line;

const PREVIEW_CHARS: usize = 140;

pub struct Said<'a> {
    pub kind: MessageKind,
    pub automatic: Option<Automatic>,
    pub at: Time,
    pub content: &'a str,
}

#[derive(Default)]
pub struct Summary {
    last_message_at: Option<Time>,
    last_customer_message_at: Option<Time>,
    waiting_since: Option<Time>,
    replied_at: Option<Time>,
    preview: Option<String>,
    /// When a person first wrote in. Notes and automatic mail play no part in the first response.
    asked_at: Option<Time>,
    first_response_millis: Option<i64>,
}

impl Summary {
    pub fn update(tx: &Tx, id: ConversationId, said: &Said) -> Result<()> {
        if said.kind.is_private() {
            return super::touch(tx, id).map(drop);
        }
        if said.kind == MessageKind::Reply && said.automatic.is_none() {
            targets::note_reply(tx, id)?;
        }
        let sql = "SELECT last_customer_message_at, waiting_since, replied_at, preview, asked_at, first_response_millis FROM conversations WHERE id = ?";
        let stored = tx.first(sql, [id], |row| row.try_into())?;
        let (last_customer_message_at, waiting_since, replied_at, preview, asked_at, first_response_millis) =
            stored.unwrap_or_default();
        let mut summary = Self {
            last_message_at: None,
            last_customer_message_at,
            waiting_since,
            replied_at,
            preview,
            asked_at,
            first_response_millis,
        };
        summary.add(said);
        summary.save(tx, id).and_then(|()| targets::refresh(tx, id))
    }

    pub fn recompute(tx: &Tx, id: ConversationId) -> Result<()> {
        let sql = "SELECT kind, automatic, created_at, content FROM messages WHERE conversation_id = ? ORDER BY created_at, id";
        let mut summary = Self::default();
        tx.all(sql, [id], |row| {
            let (kind, automatic, at, content): (_, _, _, String) = row.try_into()?;
            summary.add(&Said { kind, automatic, at, content: &content });
            Ok(())
        })?;
        summary.save(tx, id).and_then(|()| targets::refresh(tx, id))
    }

    /// Messages must come oldest first.
    pub fn add(&mut self, said: &Said) {
        // A machine asks nothing and answers nothing, and must not hide what the customer last said.
        if said.automatic.is_some()
            && (said.kind != MessageKind::Incoming || self.last_customer_message_at.is_some())
        {
            return;
        }
        self.last_message_at = Some(said.at);
        match said.kind {
            MessageKind::Incoming => {
                self.last_customer_message_at = Some(said.at);
                self.waiting_since.get_or_insert(said.at);
                self.replied_at = None;
                self.preview = Some(one_line(said.content, PREVIEW_CHARS));
                self.asked_at = self.asked_at.or(said.automatic.is_none().then_some(said.at));
            }
            MessageKind::Reply => {
                (self.waiting_since, self.replied_at) = (None, Some(said.at));
                let waited = self.asked_at.map(|asked| said.at.since(asked).as_millis() as i64);
                self.first_response_millis = self.first_response_millis.or(waited);
            }
            MessageKind::Note | MessageKind::Forward => {}
        }
    }

    pub fn save(&self, tx: &Tx, id: ConversationId) -> Result<()> {
        let Self {
            last_message_at,
            last_customer_message_at,
            waiting_since,
            replied_at,
            preview,
            asked_at,
            first_response_millis,
        } = self;
        tx.execute(
            "UPDATE conversations SET last_activity_at = max(last_activity_at, coalesce(?, 0)), last_customer_message_at = ?,
               waiting_since = iif(status = 'resolved', NULL, ?), replied_at = ?, preview = ?, asked_at = ?, first_response_millis = ? WHERE id = ?",
            (last_message_at, last_customer_message_at, waiting_since, replied_at, preview, asked_at, first_response_millis, id),
        )?;
        Ok(())
    }
}
