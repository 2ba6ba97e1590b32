//! Why a conversation matched: the passages that hold the query's words.

use std::ops::{ControlFlow, Range};

use schemars::JsonSchema;
use serde::Serialize;

use crate::desk::contacts::Contact;
use crate::desk::conversations::Conversation;
use crate::desk::messages::MessageKind;
use crate::operation::Untrusted;
use crate::platform::error::Result;
use crate::platform::id::MessageId;
use crate::platform::search::query::Query;
use crate::platform::store::Tx;
use crate::platform::text::one_line;
use crate::platform::words::words;

const BYTES_BEFORE: usize = 60;
const BYTES_AFTER: usize = 110;
const MAX_MATCHED_BYTES: usize = 200;
const MAX_MATCHES: usize = 3;

words! {
    pub enum Place {
        Subject = "subject",
        Contact = "contact",
        Message = "message",
        Note = "note",
        Attachment = "attachment",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Match {
    pub found_in: Place,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_id: Option<MessageId>,
    #[serde(flatten)]
    pub text: Untrusted<Snippet>,
    #[serde(skip)]
    conditions_met: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Snippet {
    pub snippet: String,
}

/// The best passages, best first. It reads from the newest message back, and stops at one that meets the whole query.
pub fn gather(
    tx: &Tx,
    conversation: &Conversation,
    contact: Option<&Contact>,
    query: &Query,
) -> Result<Vec<Match>> {
    let mut matches = Vec::new();
    let mut examine = |found_in, message_id, text: &str| {
        let Some((conditions_met, place)) = query.evidence(text) else { return ControlFlow::Continue(()) };
        matches.push(Match {
            found_in,
            message_id,
            text: Snippet { snippet: around(text, place) }.into(),
            conditions_met,
        });
        if conditions_met == query.conditions() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let who = contact.map(|contact| {
        [&contact.text.name, &contact.text.email].into_iter().flatten().cloned().collect::<Vec<_>>().join(" ")
    });
    let subject = examine(Place::Subject, None, conversation.text.subject.as_deref().unwrap_or_default());
    if subject.is_continue() && examine(Place::Contact, None, &who.unwrap_or_default()).is_continue() {
        let bodies = "SELECT id, kind, content, quoted_text, from_name, from_email FROM messages WHERE conversation_id = ? ORDER BY created_at DESC";
        let in_bodies = tx.scan(bodies, [conversation.id], |row| {
            let place = if row.get::<_, MessageKind>(1)?.is_private() { Place::Note } else { Place::Message };
            let id = row.get(0)?;
            let mut texts = (2..6).filter_map(|column| row.get_ref(column).ok()?.as_str().ok());
            Ok(texts.try_for_each(|text| examine(place, Some(id), text)))
        })?;
        if in_bodies.is_continue() {
            let names = "SELECT 'attachment', m.id, a.filename FROM messages m JOIN attachments a ON a.message_id = m.id WHERE m.conversation_id = ?1
                         UNION ALL SELECT 'subject', NULL, subject FROM conversation_merges WHERE into_id = ?1 AND subject IS NOT NULL";
            tx.scan(names, [conversation.id], |row| {
                Ok(examine(row.get(0)?, row.get(1)?, &row.get::<_, String>(2)?))
            })
            .map(drop)?;
        }
    }
    matches.sort_by_key(|found| std::cmp::Reverse(found.conditions_met));
    matches.truncate(MAX_MATCHES);
    Ok(matches)
}

/// The match with some words on either side.
fn around(text: &str, place: Range<usize>) -> String {
    let matched_end = text.floor_char_boundary(place.end.min(place.start + MAX_MATCHED_BYTES));
    let mut start = text.floor_char_boundary(place.start.saturating_sub(BYTES_BEFORE));
    let mut end = text.floor_char_boundary(matched_end + BYTES_AFTER);
    if start > 0 {
        start += text[start..place.start].find(' ').unwrap_or(0);
    }
    if end < text.len() {
        end = text[matched_end..end].rfind(' ').map_or(end, |space| matched_end + space);
    }
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    [ellipsis(start > 0), &one_line(&text[start..end], usize::MAX), ellipsis(end < text.len())].concat()
}
