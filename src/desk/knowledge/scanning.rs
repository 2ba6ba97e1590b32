//! Reading a web page or a file into its source, and the record of how that went.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content::Content;
use super::{Audience, Source, Status, fetching, update};
use crate::access::{Actor, workspaces};
use crate::desk::uploads;
use crate::platform::Platform;
use crate::platform::clock::{Time, days};
use crate::platform::documents::{Document, Format, Input, Problem};
use crate::platform::error::Result;
use crate::platform::id::{SourceId, UploadId, WorkspaceId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;
use crate::platform::text::{filled, one_line};
use crate::platform::words::words;

const INTERVAL: SignedDuration = days(1);
const AFTER_FIRST_FAILURE: SignedDuration = SignedDuration::from_hours(1);
const SCANS_KEPT: i64 = 10;

words! {
    pub enum Outcome {
        Changed = "changed",
        Unchanged = "unchanged",
        Failed = "failed",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Scan {
    pub at: Time,
    pub outcome: Outcome,
    pub error: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ScanPage(WorkspaceId, SourceId);

#[derive(Serialize, Deserialize)]
pub struct ReadFile {
    pub(super) workspace: WorkspaceId,
    pub(super) source: SourceId,
    pub(super) upload: UploadId,
    pub(super) format: Format,
    /// It holds once the file has been read.
    pub(super) audience: Option<Audience>,
}

impl ScanPage {
    pub(super) fn soon(tx: &Tx, actor: &Actor, source: SourceId) -> Result<()> {
        set_status(tx, source, Status::Pending)?;
        Self(actor.workspace.id, source).schedule(tx, tx.now)
    }
}

impl Job for ScanPage {
    const KIND: &str = "scan_page";
    const LANE: Lane = Lane::Reading;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let Some((_, Source { source_url: Some(url), .. })) =
            platform.store.write(|tx| take_up(tx, self.0, self.1)).await?
        else {
            return Ok(());
        };
        let read = match fetching::following_redirects(platform, url.parse()?).await {
            Ok((url, answer)) if fetching::format_of(&url, &answer) == Some(Format::Sitemap) => {
                Err("It is XML, not a page. A sitemap can be added as a site, in the web inbox.".to_owned())
            }
            Ok((url, answer)) => fetching::read(platform, &url, &answer).await,
            Err(reason) => Err(reason),
        };
        let finish = |tx: &Tx| {
            // If its address has changed meanwhile, another scan is on its way.
            let Some((desk, source)) =
                take_up(tx, self.0, self.1)?.filter(|(_, it)| it.source_url.as_ref() == Some(&url))
            else {
                return Ok(());
            };
            let is_first_failure =
                record(tx, &desk, &source, read)? == Outcome::Failed && source.error.is_none();
            // A site's pages are read again with their site.
            let next = source
                .site_id
                .is_none()
                .then(|| tx.now + if is_first_failure { AFTER_FIRST_FAILURE } else { INTERVAL });
            next.map_or(Ok(()), |time| self.schedule(tx, time))
        };
        Ok(platform.store.write(finish).await?)
    }
}

impl ReadFile {
    pub(super) fn soon(&self, tx: &Tx) -> Result<()> {
        set_status(tx, self.source, Status::Pending).and_then(|_| self.schedule(tx, tx.now))
    }
}

impl Job for ReadFile {
    const KIND: &str = "read_file";
    const LANE: Lane = Lane::Reading;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let store = &platform.store;
        let Some(file) = store.read(|tx| uploads::file_of(tx, self.upload)).await? else { return Ok(()) };
        store.write(|tx| take_up(tx, self.workspace, self.source)).await?;
        let bytes = platform.files.read(store, file).await?;
        let read = platform
            .documents
            .read(Input { format: self.format, bytes: &bytes, charset: None, url: None })
            .await;
        let finish = |tx: &Tx| {
            if let Some((desk, source)) = take_up(tx, self.workspace, self.source)?
                && record(tx, &desk, &source, read)? != Outcome::Failed
            {
                update::set_audience(tx, &source, self.audience)?;
            }
            uploads::discard(tx, self.upload)
        };
        Ok(store.write(finish).await?)
    }
}

/// `None` if it has been deleted.
fn take_up(tx: &Tx, workspace: WorkspaceId, id: SourceId) -> Result<Option<(Actor, Source)>> {
    tx.execute(
        "UPDATE knowledge_sources SET status = ? WHERE id = ? AND status = ?",
        (Status::Processing, id, Status::Pending),
    )?;
    let desk = Actor::system(workspaces::get(tx, workspace)?);
    Ok(tx.first(&super::select("id = ?"), [id], super::from_row)?.map(|source| (desk, source)))
}

fn set_status(tx: &Tx, source: SourceId, status: Status) -> Result<usize> {
    tx.execute("UPDATE knowledge_sources SET status = ?, error = NULL WHERE id = ?", (status, source))
}

/// After a failure, the source keeps what it had.
pub(super) fn record(
    tx: &Tx,
    desk: &Actor,
    source: &Source,
    read: Result<Document, String>,
) -> Result<Outcome> {
    let stored = match read {
        Ok(document) if document.text.is_empty() => Err(Problem::NoTextOnPage.to_string()),
        Ok(Document { title, text, is_cut, .. }) => {
            let old = Content::of(tx, source)?;
            let name =
                filled(title.as_deref()).filter(|_| source.takes_title).map_or(old.name, str::to_owned);
            match tx
                .attempt(|| Content { name, questions: old.questions, body: text }.store(tx, desk, source))
            {
                Err(refusal) if refusal.code.status() < 500 => Err(refusal.to_string()),
                stored => Ok((stored?, is_cut)),
            }
        }
        Err(reason) => Err(reason),
    };
    let (outcome, status, error) = match stored {
        Ok((has_changed, is_cut)) => (
            if has_changed { Outcome::Changed } else { Outcome::Unchanged },
            if is_cut { Status::CompletedPartial } else { Status::Completed },
            None,
        ),
        Err(reason) => (Outcome::Failed, Status::Failed, Some(one_line(&reason, 300))),
    };
    let id = source.cited.id;
    tx.execute(
        "UPDATE knowledge_sources SET status = ?, error = ?, scanned_at = ? WHERE id = ?",
        (status, &error, tx.now, id),
    )?;
    tx.execute(
        "INSERT INTO knowledge_scans (source_id, created_at, outcome, error) VALUES (?, ?, ?, ?)",
        (id, tx.now, outcome, error),
    )?;
    let sql = "DELETE FROM knowledge_scans WHERE id IN (SELECT id FROM knowledge_scans WHERE source_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
    tx.execute(sql, (id, SCANS_KEPT)).map(|_| outcome)
}

/// Newest first.
pub fn history(tx: &Tx, source: SourceId) -> Result<Vec<Scan>> {
    let sql = "SELECT created_at, outcome, error FROM knowledge_scans WHERE source_id = ? ORDER BY id DESC";
    tx.all(sql, [source], |row| row.try_into().map(|(at, outcome, error)| Scan { at, outcome, error }))
}
