//! What a source says, now and in its earlier versions.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::embedding::Embed;
use super::{MAX_NAME_CHARS, Source, SourceKind, gaps, passages};
use crate::access::Actor;
use crate::platform::clock::Time;
use crate::platform::embedding::Vector;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::SourceId;
use crate::platform::jobs::Job;
use crate::platform::secret::sha256;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::one_line;

pub const MAX_BODY_CHARS: usize = 200_000;
pub const MAX_QUESTIONS: usize = 200;
pub const MAX_QUESTION_CHARS: usize = 500;
const MAX_PASSAGES: i64 = 100_000;
const VERSIONS_KEPT: i64 = 20;

#[derive(Clone, Default, PartialEq)]
pub struct Content {
    pub name: String,
    /// The ways in which people ask for it. They are matched, and never part of an answer.
    pub questions: Vec<String>,
    pub body: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Version {
    pub version: i64,
    /// Null for a scan.
    pub author: Option<String>,
    pub created_at: Time,
}

impl Content {
    pub fn of(tx: &Tx, source: &Source) -> Result<Self> {
        let nothing_yet = || Self { name: source.cited.name.clone(), ..Self::default() };
        Ok(Self::in_version(tx, source.cited.id, source.version)?.unwrap_or_else(nothing_yet))
    }

    pub fn in_version(tx: &Tx, source: SourceId, version: i64) -> Result<Option<Self>> {
        let sql = "SELECT name, questions, body FROM knowledge_versions WHERE source_id = ? AND version = ?";
        tx.first(sql, (source, version), |row| {
            row.try_into().map(|(name, AsJson(questions), body)| Self { name, questions, body })
        })
    }

    /// Makes it the source's next version, unless nothing has changed. Returns whether anything had.
    pub(super) fn store(self, tx: &Tx, actor: &Actor, source: &Source) -> Result<bool> {
        let (new, old, id) = (self.tidied()?, Self::of(tx, source)?, source.cited.id);
        let is_written = matches!(source.cited.kind, SourceKind::Manual | SourceKind::Faq);
        if is_written && new.is_empty() {
            return Err(Error::invalid("body", "Give a `body`, or `questions`."));
        }
        if new == old {
            return Ok(false);
        }
        let kind = match source.cited.kind {
            kind if !is_written => kind,
            _ if new.questions.is_empty() => SourceKind::Manual,
            _ => SourceKind::Faq,
        };
        let (version, passages) = (source.version + 1, new.store_passages(tx, id, new.name == old.name)?);
        tx.execute(
            "INSERT INTO knowledge_versions VALUES (?, ?, ?, ?, ?, ?, ?)",
            (id, version, actor.attribution(), tx.now, &new.name, AsJson(&new.questions), &new.body),
        )?;
        tx.execute(
            "DELETE FROM knowledge_versions WHERE source_id = ? AND version <= ?",
            (id, version - VERSIONS_KEPT),
        )?;
        tx.execute(
            "UPDATE knowledge_sources SET name = ?, kind = ?, version = ?, revision = revision + 1, passages = ?, body_hash = ?, updated_at = ? WHERE id = ?",
            (&new.name, kind, version, passages, sha256(new.body.as_bytes()), tx.now, id),
        )?;
        if tx.value(
            "SELECT passages > ? FROM knowledge_totals WHERE workspace_id = ?",
            (MAX_PASSAGES, actor.workspace.id),
        )? {
            return Err(Error::new(
                Code::TooLarge,
                format!("The knowledge base can hold {MAX_PASSAGES} passages."),
                "Delete some sources first.",
            ));
        }
        gaps::close_those_asking(tx, actor, new.questions.iter().chain([&new.name]))?;
        Embed.schedule(tx, tx.now).map(|()| true)
    }

    /// All that word search goes by.
    pub(super) fn words(&self) -> String {
        if self.is_empty() {
            String::new()
        } else {
            [&*self.name, &self.questions.join("\n"), &self.body].join("\n")
        }
    }

    fn is_empty(&self) -> bool {
        self.body.is_empty() && self.questions.is_empty()
    }

    fn tidied(self) -> Result<Self> {
        let (name, mut seen) = (one_line(&self.name, MAX_NAME_CHARS), HashSet::new());
        let mut questions: Vec<_> =
            self.questions.iter().map(|question| one_line(question, usize::MAX)).collect();
        questions.retain(|question| !question.is_empty() && seen.insert(question.to_lowercase()));
        if name.is_empty() {
            return Err(Error::invalid("name", "A source needs a name."));
        }
        if questions.len() > MAX_QUESTIONS
            || questions.iter().any(|question| question.chars().count() > MAX_QUESTION_CHARS)
        {
            return Err(Error::invalid(
                "questions",
                format!(
                    "A source can have {MAX_QUESTIONS} questions of {MAX_QUESTION_CHARS} characters each."
                ),
            ));
        }
        Ok(Self { name, questions, body: self.body.replace("\r\n", "\n").trim().to_owned() })
    }

    /// A passage is embedded under its source's name. While both stay the same, it keeps its vector.
    fn store_passages(&self, tx: &Tx, source: SourceId, has_same_name: bool) -> Result<i64> {
        let sql = "DELETE FROM knowledge_passages WHERE source_id = ? RETURNING is_question, text, vector";
        let old = tx.all(sql, [source], |row| {
            row.try_into().map(|(is_question, text, vector)| ((is_question, text), vector))
        })?;
        let mut vectors: HashMap<(bool, String), Option<Vector>> = old.into_iter().collect();
        let name_as_question =
            (!self.questions.is_empty() && !self.questions.contains(&self.name)).then_some(&self.name);
        let questions =
            name_as_question.into_iter().chain(&self.questions).map(|question| (true, &**question));
        let mut count = 0;
        for (is_question, text) in
            passages::cut(&self.body).into_iter().map(|text| (false, text)).chain(questions)
        {
            let vector = vectors
                .remove(&(is_question, text.to_owned()))
                .flatten()
                .filter(|_| is_question || has_same_name);
            let sql =
                "INSERT INTO knowledge_passages (source_id, is_question, vector, text) VALUES (?, ?, ?, ?)";
            count += tx.execute(sql, (source, is_question, vector, text))? as i64;
        }
        Ok(count)
    }
}

/// Newest first.
pub fn versions(tx: &Tx, source: SourceId) -> Result<Vec<Version>> {
    let sql = "SELECT version, author, created_at FROM knowledge_versions WHERE source_id = ? ORDER BY version DESC";
    tx.all(sql, [source], |row| {
        row.try_into().map(|(version, author, created_at)| Version { version, author, created_at })
    })
}
