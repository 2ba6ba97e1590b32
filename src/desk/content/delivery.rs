//! Tokens with which a website or an app reads documents as JSON, and what they are given.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fields::{self, Field, Kind, Values};
use super::publications::Library;
use super::types::{self, Type};
use super::{assets, documents};
use crate::access::permissions::{Role, Scope, Tier};
use crate::access::{Actor, checked_name, require_room};
use crate::desk::authors::Author;
use crate::desk::paging::{PageNumber, Paging};
use crate::operation::{Class, Operation};
use crate::platform::Platform;
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result, if_found};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{AssetId, DeliveryTokenId, DocumentId};
use crate::platform::markdown;
use crate::platform::secret::Secret;
use crate::platform::store::Tx;
use crate::platform::words::words;

const PREFIX: &str = "hd_content_";
const MAX_PER_WORKSPACE: usize = 50;

pub fn create_content_delivery_token() -> Operation {
    Operation::new("create_content_delivery_token", Class::Sensitive, create)
        .tool(Scope::ContentWrite, Tier::Send)
        .for_owners()
        .never_replaying(&["token"])
        .creates("/content/delivery-tokens")
        .describe("Creates a read-only token for /delivery/v1/documents, shown this once. Put it straight into the app's configuration, and do not repeat it. preview reads drafts, and belongs on a server.")
}

pub fn revoke_content_delivery_token() -> Operation {
    let revoke = |tx: &Tx, actor: &Actor, input: OneToken| match tx.execute(
        "DELETE FROM delivery_tokens WHERE id = ? AND workspace_id = ?",
        (input.delivery_token_id, actor.workspace.id),
    )? {
        0 => Err(Error::not_found("Delivery token", "It may be revoked already.")),
        _ => Event::new(EventKind::DeliveryTokenRevoked)
            .before(json!({"id": input.delivery_token_id}))
            .record(tx, actor)
            .map(|()| input),
    };
    Operation::new("revoke_content_delivery_token", Class::Sensitive, revoke)
        .describe("Ends a delivery token at once.")
}

words! {
    #[derive(Default)]
    pub enum Mode {
        #[default]
        Published = "published",
        Preview = "preview",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Token {
    pub id: DeliveryTokenId,
    pub name: String,
    pub mode: Mode,
    pub created_at: Time,
    /// Why it is paused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<&'static str>,
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    name: String,
    mode: Option<Mode>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OneToken {
    delivery_token_id: DeliveryTokenId,
}

#[derive(Serialize, JsonSchema)]
struct Created {
    delivery_token: Token,
    #[schemars(with = "Option<String>")]
    token: Secret,
}

pub fn tokens(tx: &Tx, actor: &Actor) -> Result<Vec<Token>> {
    let sql = "SELECT id, name, mode, created_at, member_id, credential_id FROM delivery_tokens WHERE workspace_id = ? ORDER BY id";
    let rows =
        tx.all(sql, [actor.workspace.id], |row| Ok((row.try_into()?, Author::from_columns(row, 4)?)))?;
    rows.into_iter()
        .map(|((id, name, mode, created_at), author)| {
            Ok(Token { id, name, mode, created_at, problem: author.hold(tx)? })
        })
        .collect()
}

fn create(tx: &Tx, actor: &Actor, input: Create) -> Result<Created> {
    require_room("delivery tokens", tokens(tx, actor)?.len(), MAX_PER_WORKSPACE)?;
    let (name, mode, token, author) = (
        checked_name("name", &input.name)?,
        input.mode.unwrap_or_default(),
        Secret::generate(PREFIX),
        Author::of(actor)?,
    );
    let sql = "INSERT INTO delivery_tokens (workspace_id, member_id, credential_id, name, mode, hash, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)";
    let id = DeliveryTokenId(tx.insert(
        sql,
        (actor.workspace.id, author.member, author.credential, &name, mode, token.hash(), tx.now),
    )?);
    Event::new(EventKind::DeliveryTokenCreated)
        .after(json!({"id": id, "name": name, "mode": mode}))
        .record(tx, actor)?;
    Ok(Created { delivery_token: Token { id, name, mode, created_at: tx.now, problem: None }, token })
}

/// Whoever holds a delivery token.
pub struct Reader<'a> {
    platform: &'a Platform,
    library: Library,
    mode: Mode,
}

#[derive(Default, Deserialize)]
pub struct Wanted {
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Without one, a localized field has all of its locales.
    locale: Option<String>,
    page: Option<PageNumber>,
}

impl<'a> Reader<'a> {
    /// `None` if the token is unknown, revoked or paused.
    pub fn with_token(tx: &Tx, platform: &'a Platform, token: &Secret) -> Result<Option<Self>> {
        let found = tx.first(
            "SELECT member_id, credential_id, mode FROM delivery_tokens WHERE hash = ?",
            [token.hash()],
            |row| Ok((Author::from_columns(row, 0)?, row.get(2)?)),
        )?;
        let Some((author, mode)) = found else { return Ok(None) };
        author
            .acting(tx, Role::Owner)?
            .ok()
            .map(|actor| Ok(Self { platform, library: Library::of(tx, &actor)?, mode }))
            .transpose()
    }

    pub fn list(&self, tx: &Tx, wanted: &Wanted) -> Result<(Vec<Value>, Paging)> {
        let kind = wanted
            .kind
            .as_ref()
            .map(|name| types::find(tx, &self.library.desk, name).map(|it| it.id))
            .transpose()?;
        let (id, table) =
            if self.mode == Mode::Preview { ("id", "documents") } else { ("document_id", "publications") };
        let sql = format!(
            "SELECT {id} FROM {table} WHERE workspace_id = ? AND type_id = coalesce(?, type_id) ORDER BY {id} DESC LIMIT ? OFFSET ?"
        );
        wanted.page.unwrap_or_default().read(|limit, offset| {
            tx.all(&sql, (self.library.desk.workspace.id, kind, limit, offset), |row| row.get(0))?
                .into_iter()
                .map(|id| self.get(tx, id, wanted))
                .collect()
        })
    }

    pub fn get(&self, tx: &Tx, id: DocumentId, wanted: &Wanted) -> Result<Value> {
        let Library { desk, settings, .. } = &self.library;
        let locale = wanted
            .locale
            .as_ref()
            .map(|code| settings.find("locale", code).map(|it| &*it.code))
            .transpose()?;
        let publication = self.library.with_id(tx, id)?;
        let draft = (self.mode == Mode::Preview)
            .then(|| if_found(documents::find(tx, desk, id)))
            .transpose()?
            .flatten();
        let source = draft
            .as_ref()
            .map(|it| (&it.kind, &it.draft))
            .or(publication.as_ref().map(|it| (self.library.kind_of(it), &it.values)));
        let (kind, values) =
            source.ok_or_else(|| Error::not_found("Document", "Use an id from the list."))?;
        let path =
            publication.as_ref().map(|it| self.library.path(it, locale.unwrap_or(&settings.default_locale)));
        Ok(json!({
            "id": id,
            "type": kind.name,
            "url": path.map(|path| format!("{}{path}", self.platform.config.public_url())),
            "published_at": publication.as_ref().map(|it| it.published_at),
            "fields": self.fields(kind, values, locale),
        }))
    }

    fn fields(&self, kind: &Type, values: &Values, locale: Option<&str>) -> Values {
        let settings = &self.library.settings;
        let mut current = kind.schema.current(values, settings);
        let delivered = |field: &Field| {
            let mut value = locale.map_or_else(
                || current.shift_remove(&field.name),
                |locale| field.resolved(values, settings, locale).cloned(),
            )?;
            fields::texts(&mut value).into_iter().for_each(|text| self.link_assets(field, text));
            Some((field.name.clone(), value))
        };
        kind.schema.fields.iter().filter_map(delivered).collect()
    }

    fn link_assets(&self, field: &Field, text: &mut String) {
        let link = |id| assets::link(self.platform, &self.library.desk, id).0;
        match (field.item_kind(), AssetId::parse(text)) {
            (Kind::Asset, Some(id)) => *text = link(id),
            (Kind::Markdown, _) => {
                *text = markdown::relinked(text, |destination| fields::asset_at(destination).map(link))
            }
            _ => {}
        }
    }
}
