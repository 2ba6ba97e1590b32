//! Adding a text, a web page or a file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content::{Content, MAX_BODY_CHARS, MAX_QUESTIONS};
use super::scanning::{ReadFile, ScanPage};
use super::update::{self, MAX_TAGS};
use super::{Audience, MAX_NAME_CHARS, MAX_URL_CHARS, Source, SourceKind, Status, fetching};
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::desk::uploads;
use crate::operation::{Bucket, Call, Class, Operation};
use crate::platform::documents::Format;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::EventKind;
use crate::platform::id::{SiteId, SourceId, UploadId};
use crate::platform::store::Tx;
use crate::platform::text::{filled, one_line};

const MAX_SOURCES: i64 = 10_000;

pub fn add_knowledge_text() -> Operation {
    Operation::new("add_knowledge_text", Class::Sensitive, add_text).tool(Scope::KnowledgeWrite, Tier::Send).creates("/knowledge/texts").describe(
        "Adds written text to the knowledge base. With questions it is an FAQ entry, which is found far more surely; give \
         several ways to ask. It is for the team alone, unless audience is customers: then it answers them with no review.",
    )
}

pub fn add_knowledge_url() -> Operation {
    Operation::with_call("add_knowledge_url", Class::Sensitive, add_url)
        .tool(Scope::KnowledgeWrite, Tier::Send)
        .open_world()
        .rate_limited(Bucket::KNOWLEDGE_CHANGES)
        .creates("/knowledge/urls")
        .describe(
            "Adds one web page, not the rest of its site, to the knowledge base. It is read in the background and again each \
             day; get_knowledge_source shows its status. Its content then answers customers with no review.",
        )
}

pub fn add_knowledge_file() -> Operation {
    Operation::new("add_knowledge_file", Class::Sensitive, add_file)
        .for_people(Role::Agent)
        .describe("Adds an uploaded PDF, DOCX, Markdown, HTML or text file. One of the same name gets it as its next version.")
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct NewText {
    /// Its title, or an FAQ entry's main question.
    #[schemars(length(min = 1, max = MAX_NAME_CHARS))]
    pub name: String,
    /// Markdown. An FAQ entry's answer.
    #[schemars(length(max = MAX_BODY_CHARS))]
    pub body: Option<String>,
    /// The ways in which people ask for it.
    #[schemars(length(max = MAX_QUESTIONS))]
    pub questions: Option<Vec<String>>,
    /// Default: team.
    pub audience: Option<Audience>,
    #[schemars(length(max = MAX_TAGS))]
    pub tags: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
struct NewUrl {
    #[schemars(length(min = 1, max = MAX_URL_CHARS))]
    url: String,
    /// Default: the page's title, and its URL until that is known.
    #[schemars(length(max = MAX_NAME_CHARS))]
    name: Option<String>,
    /// Default: customers.
    audience: Option<Audience>,
}

#[derive(Deserialize, JsonSchema)]
struct NewFile {
    upload_id: UploadId,
    /// Default: team, or that of the file that it replaces.
    audience: Option<Audience>,
}

#[derive(Serialize, JsonSchema)]
struct Added {
    source: Source,
    /// If so, it is read again.
    already_exists: bool,
}

/// A source that has no content yet.
pub(super) struct Blank<'a> {
    pub kind: SourceKind,
    /// Without one, it takes its URL and later its title.
    pub name: Option<&'a str>,
    pub url: Option<&'a str>,
    pub audience: Audience,
    pub site: Option<SiteId>,
}

fn add_text(tx: &Tx, actor: &Actor, input: NewText) -> Result<Added> {
    announce(tx, actor, write(tx, actor, input)?, false)
}

pub(super) fn write(tx: &Tx, actor: &Actor, text: NewText) -> Result<SourceId> {
    let audience = text.audience.unwrap_or(Audience::Team);
    let source = Blank { kind: SourceKind::Manual, name: Some(&text.name), url: None, audience, site: None }
        .insert(tx, actor)?;
    update::set_tags(tx, &source, text.tags)?;
    let content = Content {
        name: text.name,
        questions: text.questions.unwrap_or_default(),
        body: text.body.unwrap_or_default(),
    };
    content.store(tx, actor, &source).map(|_| source.cited.id)
}

fn add_url(call: &Call, input: NewUrl) -> Result<Added> {
    let Call { tx, actor, dispatcher } = *call;
    let url = fetching::address(&dispatcher.platform, "url", &input.url)?;
    let (known, audience) =
        (super::with_url(tx, actor, url.as_str())?, input.audience.unwrap_or(Audience::Customers));
    known.iter().try_for_each(Source::require_not_published)?;
    let already_exists = known.is_some();
    let blank = Blank {
        kind: SourceKind::Url,
        name: filled(input.name.as_deref()),
        url: Some(url.as_str()),
        audience,
        site: None,
    };
    let source = known.map_or_else(|| blank.insert(tx, actor), Ok)?;
    update::set_audience(tx, &source, input.audience)?;
    ScanPage::soon(tx, actor, source.cited.id)?;
    announce(tx, actor, source.cited.id, already_exists)
}

fn add_file(tx: &Tx, actor: &Actor, input: NewFile) -> Result<Added> {
    let upload = uploads::find(tx, actor, input.upload_id)?
        .ok_or_else(|| Error::not_found("Upload", "Add the file again."))?;
    let unknown = || {
        Error::invalid(
            "upload_id",
            format!("{} is not a PDF, DOCX, Markdown, HTML or text file.", upload.filename),
        )
    };
    let format =
        Format::of(None, &upload.filename).filter(|format| *format != Format::Sitemap).ok_or_else(unknown)?;
    let known = named(tx, actor, &upload.filename, [SourceKind::File; 2])?;
    let already_exists = known.is_some();
    let blank = Blank {
        kind: SourceKind::File,
        name: Some(&upload.filename),
        url: None,
        audience: Audience::Team,
        site: None,
    };
    let source = known.map_or_else(|| blank.insert(tx, actor), Ok)?;
    // The text that it has now must not reach customers because of a file that is meant to replace it.
    update::set_audience(
        tx,
        &source,
        input.audience.filter(|audience| *audience == Audience::Team || !already_exists),
    )?;
    ReadFile {
        workspace: actor.workspace.id,
        source: source.cited.id,
        upload: upload.id,
        format,
        audience: input.audience,
    }
    .soon(tx)?;
    announce(tx, actor, source.cited.id, already_exists)
}

fn announce(tx: &Tx, actor: &Actor, id: SourceId, already_exists: bool) -> Result<Added> {
    let source = super::find(tx, actor, id)?;
    source
        .event(if already_exists { EventKind::KnowledgeUpdated } else { EventKind::KnowledgeAdded })
        .record(tx, actor)?;
    Ok(Added { source, already_exists })
}

pub(super) fn named(tx: &Tx, actor: &Actor, name: &str, kinds: [SourceKind; 2]) -> Result<Option<Source>> {
    let sql = super::select("workspace_id = ? AND name = ? AND kind IN (?, ?)");
    tx.first(&sql, (actor.workspace.id, one_line(name, MAX_NAME_CHARS), kinds[0], kinds[1]), super::from_row)
}

impl Blank<'_> {
    pub fn insert(&self, tx: &Tx, actor: &Actor) -> Result<Source> {
        let sql = "SELECT EXISTS (SELECT 1 FROM knowledge_totals WHERE workspace_id = ? AND sources >= ?)";
        if tx.value(sql, (actor.workspace.id, MAX_SOURCES))? {
            return Err(Error::new(
                Code::TooLarge,
                format!("The knowledge base can hold {MAX_SOURCES} sources."),
                "Delete some first.",
            ));
        }
        let status = if matches!(self.kind, SourceKind::Manual | SourceKind::Document) {
            Status::Completed
        } else {
            Status::Pending
        };
        let name = one_line(self.name.or(self.url).unwrap_or_default(), MAX_NAME_CHARS);
        let id = tx.insert(
            "INSERT INTO knowledge_sources (workspace_id, site_id, kind, name, url, audience, status, takes_title, created_at, updated_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9)",
            (actor.workspace.id, self.site, self.kind, name, self.url, self.audience, status, self.name.is_none(), tx.now),
        )?;
        super::find(tx, actor, SourceId(id))
    }
}
