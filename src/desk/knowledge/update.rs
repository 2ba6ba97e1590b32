//! Changing a source, reading it again, and going back to an earlier version.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content::{Content, MAX_BODY_CHARS, MAX_QUESTIONS};
use super::scanning::ScanPage;
use super::{Audience, MAX_NAME_CHARS, MAX_URL_CHARS, OneSource, Source, SourceKind, fetching, gaps};
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::desk::tags;
use crate::operation::{Bucket, Call, Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::EventKind;
use crate::platform::id::SourceId;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::{filled, one_line};

pub const MAX_TAGS: usize = 20;

pub fn update_knowledge_source() -> Operation {
    Operation::with_call("update_knowledge_source", Class::Sensitive, update)
        .tool(Scope::KnowledgeWrite, Tier::Send)
        .idempotent()
        .open_world()
        .rate_limited(Bucket::KNOWLEDGE_CHANGES)
        .patch("/knowledge/sources/{source_id}")
        .describe(
            "Changes the fields of a knowledge source that you pass. A new source_url is read in the background. A source for \
             customers answers them as changed, with no review. Earlier versions are kept.",
        )
}

pub fn add_knowledge_questions() -> Operation {
    let add = |tx: &Tx, actor: &Actor, input: MoreQuestions| {
        let source = super::find(tx, actor, input.source_id)?;
        let mut content = Content::of(tx, &source)?;
        gaps::close_those_asking(tx, actor, input.questions.iter())?;
        content.questions.extend(input.questions);
        content.store(tx, actor, &source)?;
        Updated::from(tx, actor, &source, false)
    };
    Operation::new("add_knowledge_questions", Class::Sensitive, add)
        .for_people(Role::Agent)
        .idempotent()
        .describe(
            "Adds to the ways in which people ask for a source, which closes the gaps with those wordings.",
        )
}

pub fn rescan_knowledge_source() -> Operation {
    let rescan = |tx: &Tx, actor: &Actor, input: OneSource| {
        let source = super::find(tx, actor, input.source_id)?;
        require(&source, &[SourceKind::Url], "source_id", "Only a web page can be read again.")?;
        ScanPage::soon(tx, actor, source.cited.id)?;
        Updated::from(tx, actor, &source, true)
    };
    Operation::new("rescan_knowledge_source", Class::Write, rescan)
        .for_people(Role::Agent)
        .describe("Reads a web page again now.")
}

pub fn restore_knowledge_version() -> Operation {
    let restore = |tx: &Tx, actor: &Actor, input: OneVersion| {
        let source = super::find(tx, actor, input.source_id)?;
        source.require_not_published()?;
        let earlier = Content::in_version(tx, input.source_id, input.version)?;
        earlier
            .ok_or_else(|| Error::not_found("Version", "Take one from get_knowledge_source."))?
            .store(tx, actor, &source)?;
        Updated::from(tx, actor, &source, false)
    };
    Operation::new("restore_knowledge_version", Class::Sensitive, restore)
        .for_people(Role::Agent)
        .describe("Makes an earlier version a source's next one. A web page keeps it until it is read again.")
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    source_id: SourceId,
    #[schemars(length(max = MAX_NAME_CHARS))]
    name: Option<String>,
    /// Only for a web page.
    #[schemars(length(max = MAX_URL_CHARS))]
    source_url: Option<String>,
    /// Only for written text and FAQ entries. Empty changes nothing.
    #[schemars(length(max = MAX_BODY_CHARS))]
    body: Option<String>,
    /// Replaces all the ways in which people ask for it. Any source can have them.
    #[schemars(length(max = MAX_QUESTIONS))]
    questions: Option<Vec<String>>,
    audience: Option<Audience>,
    /// Replaces its tags.
    #[schemars(length(max = MAX_TAGS))]
    tags: Option<Vec<String>>,
    /// The version that you read. If there is a newer one, nothing is changed.
    base_version: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
struct MoreQuestions {
    source_id: SourceId,
    #[schemars(length(min = 1, max = MAX_QUESTIONS))]
    questions: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct OneVersion {
    source_id: SourceId,
    version: i64,
}

#[derive(Serialize, JsonSchema)]
struct Updated {
    source: Source,
    reprocessing: bool,
}

fn update(call: &Call, input: Update) -> Result<Updated> {
    let Call { tx, actor, dispatcher } = *call;
    let source = super::find(tx, actor, input.source_id)?;
    if input.base_version.is_some_and(|base| base != source.version) {
        let next_step = "Look at the newer version, then make your change again.";
        return Err(Error::new(
            Code::Conflict,
            "This source has changed since you read it, so nothing was saved.",
            next_step,
        ));
    }
    let mut content = Content::of(tx, &source)?;
    if let Some(name) = filled(input.name.as_deref()).filter(|name| *name != content.name) {
        source.require_not_published()?;
        content.name = name.to_owned();
        tx.execute("UPDATE knowledge_sources SET takes_title = FALSE WHERE id = ?", [input.source_id])?;
    }
    if let Some(body) = input.body.filter(|body| !body.is_empty()) {
        require(
            &source,
            &[SourceKind::Manual, SourceKind::Faq],
            "body",
            "The text of a web page or a file comes from there.",
        )?;
        content.body = body;
    }
    content.questions = input.questions.unwrap_or(content.questions);
    let url = filled(input.source_url.as_deref())
        .map(|url| fetching::address(&dispatcher.platform, "source_url", url))
        .transpose()?;
    let url = url.filter(|url| source.cited.url.as_deref() != Some(url.as_str()));
    if let Some(url) = &url {
        move_to(tx, actor, &source, url.as_str())?;
        // The old page's text must not be cited as the new one's.
        content.body.clear();
    }
    content.store(tx, actor, &source)?;
    set_audience(tx, &source, input.audience)?;
    set_tags(tx, &source, input.tags)?;
    Updated::from(tx, actor, &source, url.is_some())
}

fn move_to(tx: &Tx, actor: &Actor, source: &Source, url: &str) -> Result<()> {
    require(source, &[SourceKind::Url], "source_url", "Only a web page has a URL.")?;
    if let Some(other) = super::with_url(tx, actor, url)? {
        return Err(Error::new(
            Code::Conflict,
            format!("That page is already the source {}.", other.cited.id),
            "Use that one.",
        ));
    }
    tx.execute("UPDATE knowledge_sources SET url = ?, site_id = NULL WHERE id = ?", (url, source.cited.id))?;
    ScanPage::soon(tx, actor, source.cited.id)
}

fn require(source: &Source, kinds: &[SourceKind], field: &str, refusal: &str) -> Result<()> {
    if kinds.contains(&source.cited.kind) { Ok(()) } else { Err(Error::invalid(field, refusal)) }
}

/// Returns whether that changed it.
pub(super) fn set_audience(tx: &Tx, source: &Source, audience: Option<Audience>) -> Result<bool> {
    if audience == Some(Audience::Team) {
        source.require_not_published()?;
    }
    let sql = "UPDATE knowledge_sources SET audience = ?1, revision = revision + 1, updated_at = ?2 WHERE id = ?3 AND audience <> ?1";
    Ok(tx.execute(sql, (audience, tx.now, source.cited.id))? > 0)
}

pub(super) fn set_tags(tx: &Tx, source: &Source, names: Option<Vec<String>>) -> Result<bool> {
    let tidy = |name: &String| {
        Some(one_line(name, tags::MAX_NAME_CHARS).to_lowercase()).filter(|name| !name.is_empty())
    };
    let names = names.map(|names| AsJson(names.iter().filter_map(tidy).collect::<BTreeSet<_>>()));
    Ok(tx.execute(
        "UPDATE knowledge_sources SET tags = ?1 WHERE id = ?2 AND tags <> ?1",
        (names, source.cited.id),
    )? > 0)
}

impl Updated {
    fn from(tx: &Tx, actor: &Actor, before: &Source, reprocessing: bool) -> Result<Self> {
        let source = super::find(tx, actor, before.cited.id)?;
        if source.state() != before.state() {
            source.event(EventKind::KnowledgeUpdated).before(before.state()).record(tx, actor)?;
        }
        Ok(Self { source, reprocessing })
    }
}
