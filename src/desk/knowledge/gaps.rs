//! The questions that the knowledge base could not answer, grouped by meaning.

use std::collections::HashSet;

use jiff::SignedDuration;
use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content::MAX_QUESTION_CHARS;
use super::inquiry::{Inquiry, MAY_HELP};
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::desk::paging::{PageNumber, Paging};
use crate::operation::{Class, Operation, Untrusted, fit};
use crate::platform::clock::{Time, days};
use crate::platform::embedding::Vector;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ConversationId, GapId, SourceId};
use crate::platform::search::words::{stem, words};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::one_line;

const LIFETIME: SignedDuration = days(90);
const MAX_GAPS: i64 = 1000;
const MAX_WORDINGS: usize = 10;
/// How alike two questions must be to count as one: in meaning, or else in the share of their words.
const SAME_MEANING: f32 = 0.7;
const SAME_WORDS: f32 = 0.6;
const OTHER_BYTES: usize = 16_000;
/// A question may have come through any channel, so a member who is limited to some sees none.
const SELECT: &str = "SELECT g.id, times_asked, first_asked_at, last_asked_at, s.id, s.name, wordings
    FROM knowledge_gaps g LEFT JOIN knowledge_sources s ON s.id = g.source_id WHERE g.workspace_id = ?1 AND NOT ?2";

pub fn list_knowledge_gaps() -> Operation {
    Operation::new("list_knowledge_gaps", Class::Read, list_to_fit).tool(Scope::KnowledgeRead, Tier::Read).get("/knowledge/gaps").describe(
        "Lists the questions that the knowledge base could not answer, grouped by meaning, most asked first. A gap closes when a \
         source gets one of its wordings as its name or as one of its questions.",
    )
}

pub fn dismiss_knowledge_gap() -> Operation {
    let dismiss = |tx: &Tx, actor: &Actor, input: OneGap| {
        tx.execute("DELETE FROM knowledge_gaps WHERE id = ?", [find(tx, actor, input.gap_id)?.id])
            .map(|_| input)
    };
    Operation::new("dismiss_knowledge_gap", Class::Write, dismiss)
        .for_people(Role::Agent)
        .describe("Forgets a gap that needs no answer.")
}

#[derive(Serialize, JsonSchema)]
pub struct Gap {
    pub id: GapId,
    pub times_asked: i64,
    first_asked_at: Time,
    pub last_asked_at: Time,
    /// The source that came nearest, if any came near.
    pub nearest_source_id: Option<SourceId>,
    pub nearest_source_name: Option<String>,
    #[serde(flatten)]
    pub text: Untrusted<Wordings>,
}

#[derive(Serialize, JsonSchema)]
pub struct Wordings {
    /// As it was first asked, then the latest other ways.
    pub wordings: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    page: Option<PageNumber>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OneGap {
    gap_id: GapId,
}

#[derive(Serialize, JsonSchema)]
struct Gaps {
    gaps: Vec<Gap>,
    #[serde(flatten)]
    paging: Paging,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

pub fn note(
    tx: &Tx,
    actor: &Actor,
    question: &str,
    inquiry: &Inquiry,
    asked_in: Option<ConversationId>,
) -> Result<()> {
    let (wording, workspace) = (one_line(question, MAX_QUESTION_CHARS), actor.workspace.id);
    let stems = |text: &str| words(text).map(|word| stem(&word.folded())).collect::<HashSet<_>>();
    let own_stems = stems(&wording);
    let likeness = |row: &Row| {
        let likeness = match (row.get::<_, Option<Vector>>(1)?, &inquiry.vector) {
            (Some(other), Some(own)) => other.likeness(own) / SAME_MEANING,
            _ => {
                let other = stems(&row.get::<_, String>(2)?);
                other.intersection(&own_stems).count() as f32
                    / other.union(&own_stems).count() as f32
                    / SAME_WORDS
            }
        };
        Ok((row.get::<_, GapId>(0)?, likeness))
    };
    let all = tx.all(
        "SELECT id, vector, wordings ->> 0 FROM knowledge_gaps WHERE workspace_id = ?",
        [workspace],
        likeness,
    )?;
    let id = match all.into_iter().filter(|(_, likeness)| *likeness >= 1.0).max_by(|a, b| a.1.total_cmp(&b.1))
    {
        Some((id, _)) => id,
        None => GapId(tx.insert(
            "INSERT INTO knowledge_gaps VALUES (NULL, ?1, NULL, 0, ?2, ?2, ?2, ?3, '[]')",
            (workspace, tx.now, &inquiry.vector),
        )?),
    };
    let AsJson::<Vec<String>>(mut wordings) =
        tx.value("SELECT wordings FROM knowledge_gaps WHERE id = ?", [id])?;
    if !wordings.iter().any(|known| known.to_lowercase() == wording.to_lowercase()) {
        wordings.insert(wordings.len().min(1), wording);
        wordings.truncate(MAX_WORDINGS);
    }
    let nearest = inquiry.ranked.first().filter(|best| best.confidence >= MAY_HELP).map(|best| best.id);
    tx.execute(
        "UPDATE knowledge_gaps SET times_asked = times_asked + 1, last_asked_at = ?, expires_at = ?, wordings = ?,
           source_id = coalesce((SELECT id FROM knowledge_sources WHERE id = ?), source_id) WHERE id = ?",
        (tx.now, tx.now + LIFETIME, AsJson(wordings), nearest, id),
    )?;
    tx.execute(
        "INSERT OR IGNORE INTO knowledge_gap_askers SELECT ?1, ?2 WHERE ?1 IS NOT NULL",
        (asked_in, id),
    )?;
    let sql = "DELETE FROM knowledge_gaps WHERE id IN
               (SELECT id FROM knowledge_gaps WHERE workspace_id = ? ORDER BY times_asked DESC, last_asked_at DESC LIMIT -1 OFFSET ?)";
    tx.execute(sql, (workspace, MAX_GAPS)).map(drop)
}

pub(super) fn close_those_asking<'a>(
    tx: &Tx,
    actor: &Actor,
    questions: impl Iterator<Item = &'a String>,
) -> Result<usize> {
    tx.execute(
        "DELETE FROM knowledge_gaps WHERE workspace_id = ? AND EXISTS (SELECT 1 FROM json_each(wordings) WHERE value IN (SELECT value FROM json_each(?)))",
        (actor.workspace.id, AsJson(questions.collect::<Vec<_>>())),
    )
}

pub fn list(tx: &Tx, actor: &Actor, page: PageNumber) -> Result<(Vec<Gap>, Paging)> {
    let sql = format!("{SELECT} ORDER BY times_asked DESC, last_asked_at DESC LIMIT ?3 OFFSET ?4");
    page.read(|limit, offset| {
        tx.all(&sql, (actor.workspace.id, actor.channels().is_some(), limit, offset), from_row)
    })
}

fn list_to_fit(tx: &Tx, actor: &Actor, input: Listing) -> Result<Gaps> {
    let (mut gaps, paging) = list(tx, actor, input.page.unwrap_or_default())?;
    let texts =
        gaps.iter_mut().flat_map(|gap| gap.text.wordings.iter_mut().chain(&mut gap.nearest_source_name));
    let truncated =
        fit::shorten_texts(texts, OTHER_BYTES).then_some("The longest texts were cut to fit, and end in ….");
    Ok(Gaps { gaps, paging, truncated })
}

pub fn find(tx: &Tx, actor: &Actor, id: GapId) -> Result<Gap> {
    let found = tx.first(
        &format!("{SELECT} AND g.id = ?3"),
        (actor.workspace.id, actor.channels().is_some(), id),
        from_row,
    )?;
    found.ok_or_else(|| Error::not_found("Gap", "It may have been closed already."))
}

pub fn count(tx: &Tx, actor: &Actor) -> Result<i64> {
    tx.value(
        "SELECT count(*) FROM knowledge_gaps WHERE workspace_id = ? AND NOT ?",
        (actor.workspace.id, actor.channels().is_some()),
    )
}

fn from_row(row: &Row) -> rusqlite::Result<Gap> {
    let (
        id,
        times_asked,
        first_asked_at,
        last_asked_at,
        nearest_source_id,
        nearest_source_name,
        AsJson(wordings),
    ) = row.try_into()?;
    Ok(Gap {
        id,
        times_asked,
        first_asked_at,
        last_asked_at,
        nearest_source_id,
        nearest_source_name,
        text: Wordings { wordings }.into(),
    })
}
