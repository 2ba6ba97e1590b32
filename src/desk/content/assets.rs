//! The pictures, recordings and PDFs that documents show. One is public only while a published document has it.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::header::CONTENT_TYPE;
use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::task::block_in_place;

use crate::access::permissions::{Role, Scope, Tier};
use crate::access::{Actor, require_room};
use crate::desk::attachments::{self, NewAttachment, Preview};
use crate::desk::knowledge::{MAX_URL_CHARS, fetching};
use crate::desk::paging::{PageNumber, Paging};
use crate::desk::{shredding, signed_links, uploads};
use crate::operation::{Bucket, Call, Class, Operation, fit};
use crate::platform::Platform;
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::files::Staged;
use crate::platform::id::{AssetId, FileId, UploadId};
use crate::platform::store::Tx;
use crate::platform::text::filled;
use crate::platform::words::words;

pub const LINK_PATH: &str = "/media";
const MAX_PER_WORKSPACE: usize = 20_000;
const TIMEOUT: Duration = Duration::from_secs(30);
const FRAME_BYTES: usize = 28_000;
const SELECT: &str = "SELECT a.id, file_id, filename, content_type, size, origin, created_at FROM assets a JOIN files f ON f.id = file_id WHERE workspace_id = ?";

pub fn list_assets() -> Operation {
    let list = |call: &Call, filter: Filter| {
        let (assets, paging) = page(call.tx, call.actor, filter)?;
        let mut assets: Vec<_> = assets.into_iter().map(|asset| Linked::new(call, asset)).collect();
        let is_cut = fit::shorten_texts(assets.iter_mut().map(|it| &mut it.asset.filename), FRAME_BYTES);
        Ok(Assets { assets, paging, truncated: is_cut.then_some(fit::SHORTENED) })
    };
    Operation::with_call("list_assets", Class::Read, list)
        .tool(Scope::ContentRead, Tier::Read)
        .get("/assets")
        .describe(
            "Lists the files for documents, newest first. Markdown shows one as ![what it shows](asset:ID).",
        )
}

pub fn get_asset() -> Operation {
    let get = |call: &Call, input: OneAsset| {
        Ok(Shown { asset: Linked::new(call, find(call.tx, call.actor, input.asset_id)?) })
    };
    Operation::with_call("get_asset", Class::Read, get)
        .tool(Scope::ContentRead, Tier::Read)
        .get("/assets/{asset_id}")
        .describe("Reads one asset, with a link that works for 24 hours without signing in.")
}

pub fn upload_asset() -> Operation {
    let keep = |call: &Call, (filename, content_type, file): Fetched| {
        let new = NewAttachment {
            filename: filename.as_deref(),
            content_type: &content_type,
            content_id: None,
            file,
        };
        Ok(Shown { asset: Linked::new(call, add(call.tx, call.actor, &new, Origin::Url)?) })
    };
    Operation::prepared("upload_asset", |platform, _, input| Box::pin(fetch(platform, input)), keep)
        .tool(Scope::ContentWrite, Tier::Send)
        .open_world()
        .rate_limited(Bucket::CONTENT_WORK)
        .creates("/assets")
        .describe("Copies an image, video, audio file or PDF of up to 25 MB from a public URL, for use in documents.")
}

pub fn add_asset() -> Operation {
    let add = |call: &Call, input: Uploaded| {
        let Call { tx, actor, .. } = *call;
        let upload = uploads::find(tx, actor, input.upload_id)?
            .ok_or_else(|| Error::not_found("Upload", "Add the file again."))?;
        let content_type: String =
            tx.value("DELETE FROM uploads WHERE id = ? RETURNING content_type", [upload.id])?;
        Ok(Shown {
            asset: Linked::new(
                call,
                insert(tx, actor, upload.file, (&upload.filename, &content_type), Origin::Upload)?,
            ),
        })
    };
    Operation::with_call("add_asset", Class::Write, add)
        .for_people(Role::Agent)
        .describe("Makes an uploaded file an asset.")
}

pub fn delete_asset() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input: OneAsset| {
        let asset = find(tx, actor, input.asset_id)?;
        if tx.value(
            "SELECT EXISTS (SELECT 1 FROM publication_links WHERE target = ?)",
            [asset.id.to_string()],
        )? {
            return Err(Error::new(
                Code::Conflict,
                "A published document shows this asset.",
                "Take it out of that one first.",
            ));
        }
        tx.execute("DELETE FROM assets WHERE id = ?", [asset.id])?;
        shredding::discard(tx, [asset.file])?;
        Event::new(EventKind::AssetDeleted).before(json!({"id": asset.id})).record(tx, actor).map(|()| input)
    };
    Operation::new("delete_asset", Class::Sensitive, delete)
        .describe("Deletes an asset that no published document shows.")
}

words! {
    pub enum Kind {
        Image = "image",
        Video = "video",
        Audio = "audio",
    }
}

words! {
    pub enum Origin {
        Upload = "upload",
        Url = "url",
        Import = "import",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Asset {
    pub id: AssetId,
    #[serde(skip)]
    pub file: FileId,
    pub filename: String,
    pub content_type: String,
    pub size: i64,
    origin: Origin,
    pub created_at: Time,
}

#[derive(Serialize, JsonSchema)]
struct Linked {
    #[serde(flatten)]
    asset: Asset,
    download_url: String,
    download_expires_at: Time,
    /// It stays the same, and needs a member's sign-in.
    library_url: String,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    asset: Linked,
}

#[derive(Serialize, JsonSchema)]
struct Assets {
    assets: Vec<Linked>,
    #[serde(flatten)]
    paging: Paging,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Filter {
    kind: Option<Kind>,
    page: Option<PageNumber>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OneAsset {
    asset_id: AssetId,
}

#[derive(Deserialize, JsonSchema)]
struct Uploaded {
    upload_id: UploadId,
}

#[derive(Deserialize, JsonSchema)]
struct FromUrl {
    #[schemars(length(min = 1, max = MAX_URL_CHARS))]
    url: String,
    #[schemars(length(max = 200))]
    filename: Option<String>,
}

type Fetched = (Option<String>, String, Staged<'static>);

impl Linked {
    fn new(call: &Call, asset: Asset) -> Self {
        let platform = &call.dispatcher.platform;
        let (download_url, download_expires_at) = link(platform, call.actor, asset.id);
        Self {
            download_url,
            download_expires_at,
            library_url: format!("{}/content/assets/{}", platform.config.public_url(), asset.id),
            asset,
        }
    }
}

pub fn link(platform: &Platform, actor: &Actor, id: AssetId) -> (String, Time) {
    let (link, expires_at) = signed_links::make(platform, actor.workspace.id, id);
    (format!("{}{LINK_PATH}/{link}", platform.config.public_url()), expires_at)
}

pub fn find(tx: &Tx, actor: &Actor, id: AssetId) -> Result<Asset> {
    tx.first(&format!("{SELECT} AND a.id = ?"), (actor.workspace.id, id), from_row)?
        .ok_or_else(|| Error::not_found("Asset", "Use an id from list_assets."))
}

pub fn page(tx: &Tx, actor: &Actor, filter: Filter) -> Result<(Vec<Asset>, Paging)> {
    let sql =
        format!("{SELECT} AND content_type GLOB coalesce(?, '') || '*' ORDER BY a.id DESC LIMIT ? OFFSET ?");
    filter
        .page
        .unwrap_or_default()
        .read(|limit, offset| tx.all(&sql, (actor.workspace.id, filter.kind, limit, offset), from_row))
}

/// Newest first.
pub fn names(tx: &Tx, actor: &Actor) -> Result<Vec<(AssetId, String)>> {
    tx.all(
        "SELECT id, filename FROM assets WHERE workspace_id = ? ORDER BY id DESC",
        [actor.workspace.id],
        |row| row.try_into(),
    )
}

pub fn add(tx: &Tx, actor: &Actor, new: &NewAttachment, origin: Origin) -> Result<Asset> {
    let (filename, content_type) = attachments::safe_name_and_type(new.filename, new.content_type);
    insert(tx, actor, new.file.keep(tx)?, (&filename, content_type), origin)
}

/// The same bytes again are the same asset.
fn insert(
    tx: &Tx,
    actor: &Actor,
    file: FileId,
    (filename, content_type): (&str, &str),
    origin: Origin,
) -> Result<Asset> {
    require_showable(content_type)?;
    if let Some(known) =
        tx.first(&format!("{SELECT} AND file_id = ?"), (actor.workspace.id, file), from_row)?
    {
        return Ok(known);
    }
    require_room(
        "assets",
        tx.value::<u32>("SELECT count(*) FROM assets WHERE workspace_id = ?", [actor.workspace.id])? as usize,
        MAX_PER_WORKSPACE,
    )?;
    let id = AssetId(tx.insert(
        "INSERT INTO assets VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (actor.workspace.id, file, filename, content_type, origin, tx.now),
    )?);
    Event::new(EventKind::AssetAdded).after(json!({"id": id})).record(tx, actor)?;
    find(tx, actor, id)
}

fn require_showable(content_type: &str) -> Result<()> {
    let refusal = || {
        Error::invalid(
            "file",
            "An asset must be an image, video, audio file or PDF that a browser shows. SVG is not taken, since it can hold scripts.",
        )
    };
    Preview::of(content_type).map(drop).ok_or_else(refusal)
}

async fn fetch(platform: &Arc<Platform>, input: FromUrl) -> Result<Fetched> {
    let refusal =
        |why: &dyn std::fmt::Display| Error::invalid("url", format!("That file cannot be fetched: {why}."));
    let url = fetching::address(platform, "url", &input.url)?;
    let (_, answer) =
        platform.pages.follow(url.clone(), TIMEOUT, uploads::MAX_BYTES).await.map_err(|why| refusal(&why))?;
    if !answer.status.is_success() {
        return Err(refusal(&format!("its server answered {}", answer.status)));
    }
    let named = url
        .path_segments()
        .and_then(Iterator::last)
        .map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned());
    let filename = filled(input.filename.as_deref()).map(str::to_owned).or(named);
    let claimed = answer
        .header(CONTENT_TYPE)
        .and_then(|it| it.split(';').next())
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    let content_type = attachments::safe_name_and_type(filename.as_deref(), &claimed).1.to_owned();
    require_showable(&content_type)?;
    Ok((filename, content_type, block_in_place(|| platform.files.stage(&answer.body))?.into_owned()))
}

fn from_row(row: &Row) -> rusqlite::Result<Asset> {
    row.try_into().map(|(id, file, filename, content_type, size, origin, created_at)| Asset {
        id,
        file,
        filename,
        content_type,
        size,
        origin,
        created_at,
    })
}
