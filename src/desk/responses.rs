//! A saved response is a reply that the team keeps to use again.

pub mod change;
pub mod groups;
pub mod list;
pub mod send;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::campaigns::links::Offering;
use crate::operation::{Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ResponseGroupId, ResponseId};
use crate::platform::store::Tx;

/// Also of a workflow's reply or note. Even in the widest script, one fits a result.
pub const MAX_CHARS: usize = 8_000;
const SELECT: &str =
    "SELECT id, name, content, use_count, last_used_at FROM responses WHERE workspace_id = ?";

pub fn get_response() -> Operation {
    Operation::new("get_response", Class::Read, |tx, actor, input: OneResponse| {
        Shown::of(tx, actor, find(tx, actor, input.response_id)?)
    })
    .tool(Scope::ResponsesRead, Tier::Read)
    .get("/responses/{response_id}")
    .describe("Reads one saved response whole, with its groups, campaigns and count of uses.")
}

#[derive(Serialize, JsonSchema)]
pub struct Response {
    pub id: ResponseId,
    pub name: String,
    /// Markdown, with its variables.
    pub content: String,
    pub use_count: i64,
    pub last_used_at: Option<Time>,
}

/// A record as another refers to it.
#[derive(Serialize, JsonSchema)]
pub struct Named<Id> {
    pub id: Id,
    pub name: String,
}

#[derive(Deserialize, JsonSchema)]
struct OneResponse {
    response_id: ResponseId,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    response: Filed,
}

#[derive(Serialize, JsonSchema)]
struct Filed {
    #[serde(flatten)]
    response: Response,
    groups: Vec<Named<ResponseGroupId>>,
    #[serde(flatten)]
    offering: Offering,
}

impl Shown {
    fn of(tx: &Tx, actor: &Actor, response: Response) -> Result<Self> {
        Ok(Self {
            response: Filed {
                groups: groups::of(tx, response.id)?,
                offering: Offering::response(tx, actor, response.id)?,
                response,
            },
        })
    }
}

impl<Id: rusqlite::types::FromSql> Named<Id> {
    pub fn from_row(row: &Row) -> rusqlite::Result<Self> {
        row.try_into().map(|(id, name)| Self { id, name })
    }
}

pub fn find(tx: &Tx, actor: &Actor, id: ResponseId) -> Result<Response> {
    let found = tx.first(&format!("{SELECT} AND id = ?"), (actor.workspace.id, id), from_row)?;
    found.ok_or_else(|| Error::not_found("Saved response", "Use an id from list_responses."))
}

pub fn names(tx: &Tx, actor: &Actor) -> Result<Vec<Named<ResponseId>>> {
    tx.all(
        "SELECT id, name FROM responses WHERE workspace_id = ? ORDER BY name COLLATE NOCASE",
        [actor.workspace.id],
        Named::from_row,
    )
}

fn from_row(row: &Row) -> rusqlite::Result<Response> {
    let (id, name, content, use_count, last_used_at) = row.try_into()?;
    Ok(Response { id, name, content, use_count, last_used_at })
}
