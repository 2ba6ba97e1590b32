//! The event log as an owner reads it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::conversations::timeline;
use crate::access::{Actor, attribution, members};
use crate::operation::{Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::events::EventKind;
use crate::platform::id::{ConversationId, MemberId};
use crate::platform::store::Tx;
use crate::platform::text::{filled, one_line};

const PAGE_SIZE: usize = 50;
const MAX_DETAIL_CHARS: usize = 200;
/// The fields that tell a reader more than an id does.
const NAMING: [&str; 3] = ["name", "label", "address"];

pub fn list_audit_events() -> Operation {
    Operation::new("list_audit_events", Class::Read, list)
        .describe("Lists who changed what, newest first: the team, settings, credentials and contacts, and if asked, conversations.")
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Filter {
    pub with_conversations: Option<bool>,
    /// Only what this member did, in person or through a credential: an id, email or name.
    pub member: Option<String>,
    /// From next_cursor.
    pub cursor: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Log {
    pub events: Vec<Entry>,
    pub next_cursor: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Entry {
    #[serde(skip)]
    id: i64,
    pub at: Time,
    pub kind: EventKind,
    /// Null for a customer, a command or the desk itself.
    pub by: Option<String>,
    pub what: String,
    pub conversation_id: Option<ConversationId>,
    pub request_id: Option<String>,
}

pub fn list(tx: &Tx, actor: &Actor, filter: Filter) -> Result<Log> {
    let member =
        filled(filter.member.as_deref()).map(|member| members::find(tx, actor, member)).transpose()?;
    let scope = if filter.with_conversations == Some(true) {
        ""
    } else {
        "AND e.conversation_id IS NULL AND e.kind <> 'contact.created'"
    };
    let sql = format!(
        "SELECT e.id, e.created_at, e.kind, m.name, k.label, coalesce(e.before, 'null'), coalesce(e.after, 'null'), e.conversation_id,
           e.operation, e.request_id, e.workflow
         FROM events e LEFT JOIN members m ON m.id = e.member_id LEFT JOIN credentials k ON k.id = e.credential_id
         WHERE e.workspace_id = ?1 AND e.id < ?2 AND (?3 IS NULL OR e.member_id = ?3) {scope} ORDER BY e.id DESC LIMIT ?4"
    );
    let names =
        tx.all("SELECT id, name FROM members WHERE workspace_id = ?", [actor.workspace.id], |row| {
            row.try_into()
        })?;
    let parameters =
        (actor.workspace.id, filter.cursor.unwrap_or(i64::MAX), member.map(|it| it.id), PAGE_SIZE as i64 + 1);
    let mut events = tx.all(&sql, parameters, |row| {
        let (id, at, kind, member, label, before, after, conversation_id, operation, request_id): (
            _,
            _,
            _,
            Option<String>,
            Option<String>,
            _,
            _,
            _,
            _,
            _,
        ) = row.try_into()?;
        let by = attribution(member.as_deref(), label.as_deref(), row.get_ref(10)?.as_str().ok());
        Ok(Entry {
            id,
            at,
            kind,
            by,
            what: describe(kind, &before, &after, operation, &names),
            conversation_id,
            request_id,
        })
    })?;
    let has_more = events.len() > PAGE_SIZE;
    events.truncate(PAGE_SIZE);
    Ok(Log { next_cursor: events.last().filter(|_| has_more).map(|last| last.id), events })
}

fn describe(
    kind: EventKind,
    before: &Value,
    after: &Value,
    operation: Option<String>,
    names: &[(MemberId, String)],
) -> String {
    let in_words = timeline::describe(kind, before, after);
    if in_words != kind.as_str() {
        return in_words;
    }
    let what =
        operation.filter(|_| kind == EventKind::OperationCalled).unwrap_or(in_words).replace(['.', '_'], " ");
    let plain = |value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        names.iter().find(|(id, _)| id.to_string() == text).map_or(text, |(_, name)| name.clone())
    };
    let fields = after.as_object().or(before.as_object()).into_iter().flatten();
    let is_named = NAMING.iter().any(|name| after.get(name).or(before.get(name)).is_some());
    let details = fields.filter_map(|(name, value)| {
        let (label, old) = (name.trim_end_matches("_id").replace('_', " "), before.get(name));
        match old.filter(|_| after.is_object()) {
            Some(old) if old != value => Some(format!("{label} {} → {}", plain(old), plain(value))),
            _ if NAMING.contains(&&**name) || (name == "id" && !is_named) => Some(plain(value)),
            None if name != "id" => Some(format!("{label} {}", plain(value))),
            _ => None,
        }
    });
    let details = one_line(&details.collect::<Vec<_>>().join(", "), MAX_DETAIL_CHARS);
    if details.is_empty() { what } else { format!("{what}: {details}") }
}
