//! A widget is the chat on a website. Each is a channel of its own.

pub mod change;
pub mod origins;
pub mod settings;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::settings::Settings;
use super::channels::{self, ChannelKind};
use super::visibility::Visible;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Call, Class, Nothing, Operation};
use crate::platform::clock::Time;
use crate::platform::config::Origin;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{ChannelId, WidgetId};
use crate::platform::secret::{Secret, random_hex};
use crate::platform::store::{AsJson, Tx};
use crate::platform::vault::Vault;

const MAX_WIDGETS: usize = 20;
const SELECT: &str = "SELECT c.id, c.name, c.id = (SELECT min(id) FROM channels WHERE workspace_id = c.workspace_id AND kind = c.kind AND is_connected),
    c.created_at, w.key, w.secret_generation, w.settings FROM widgets w JOIN channels c ON c.id = w.channel_id";

pub fn list_widgets() -> Operation {
    Operation::new("list_widgets", Class::Read, list)
        .tool(Scope::SettingsRead, Tier::Read)
        .get("/widgets")
        .describe("Lists the workspace's chat widgets. With more than one, the other widget tools need a widget_id from here.")
}

pub fn get_widget_settings() -> Operation {
    let get = |call: &Call, input: Which| Ok(Shown::new(call, choose(call.tx, call.actor, input.widget_id)?));
    Operation::with_call("get_widget_settings", Class::Read, get)
        .tool(Scope::SettingsRead, Tier::Read)
        .get("/widget")
        .describe("Reads a chat widget's look, reply time and pre-chat form, and the embed_code that puts it on a website.")
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Widget {
    pub widget_id: WidgetId,
    pub name: Option<String>,
    /// It is the workspace's oldest.
    is_default: bool,
    created_at: Time,
    #[serde(skip)]
    pub key: String,
    #[serde(skip)]
    secret_generation: i64,
    #[serde(flatten)]
    pub settings: Settings,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Which {
    /// From list_widgets. Needed only if there are several.
    widget_id: Option<WidgetId>,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    widget: Embeddable,
}

#[derive(Serialize, JsonSchema)]
struct Embeddable {
    #[serde(flatten)]
    widget: Widget,
    embed_code: String,
}

#[derive(Serialize, JsonSchema)]
struct Widgets {
    widgets: Vec<Listed>,
    total: usize,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    widget_id: WidgetId,
    name: Option<String>,
    is_default: bool,
    website_url: Option<String>,
    created_at: Time,
}

impl Widget {
    pub fn channel(&self) -> ChannelId {
        ChannelId(self.widget_id.0)
    }

    pub fn embed_code(&self, site: &Origin) -> String {
        format!(r#"<script src="{site}/widget.js" data-widget="{}" defer></script>"#, self.key)
    }

    /// With it, the website signs who its users are. It is derived, so the database does not hold it.
    pub fn secret(&self, vault: &Vault) -> Secret {
        vault.sign("widget identity", &format!("{}.{}", self.key, self.secret_generation)).into()
    }
}

impl Shown {
    fn new(call: &Call, widget: Widget) -> Self {
        let embed_code = widget.embed_code(&call.dispatcher.platform.config.public_url());
        Self { widget: Embeddable { widget, embed_code } }
    }
}

pub fn create(tx: &Tx, actor: &Actor) -> Result<WidgetId> {
    if all(tx, actor)?.len() >= MAX_WIDGETS {
        let message = format!("A workspace can have {MAX_WIDGETS} widgets.");
        return Err(Error::new(Code::Conflict, message, "Delete one first."));
    }
    let channel = channels::create(tx, actor, ChannelKind::WebWidget)?;
    channels::set_open(tx, channel, true)?;
    let sql = "INSERT INTO widgets (channel_id, key, settings) VALUES (?, ?, ?)";
    tx.insert(sql, (channel, random_hex::<8>(), AsJson(Settings::default()))).map(WidgetId)
}

pub fn all(tx: &Tx, actor: &Actor) -> Result<Vec<Widget>> {
    let visible = Visible::to(actor);
    tx.all(&format!("{SELECT} WHERE {} ORDER BY c.id", visible.conditions()), visible.params(), from_row)
}

/// The one named, or the only one.
pub fn choose(tx: &Tx, actor: &Actor, id: Option<WidgetId>) -> Result<Widget> {
    let mut widgets = all(tx, actor)?;
    widgets.retain(|widget| id.is_none_or(|id| id == widget.widget_id));
    if widgets.len() > 1 {
        let error =
            Error::invalid("widget_id", "This workspace has several widgets, so `widget_id` is required.");
        return Err(error.with_next_step("Use one from list_widgets."));
    }
    widgets.pop().ok_or_else(|| Error::not_found("Widget", "Use a widget_id from list_widgets."))
}

/// As a visitor's browser names it.
pub fn with_key(tx: &Tx, key: &str) -> Result<Widget> {
    tx.first(&format!("{SELECT} WHERE w.key = ?"), [key], from_row)?.ok_or_else(|| {
        Error::new(Code::NotFound, "This chat is closed.", "Please use another way to reach us.")
    })
}

fn list(tx: &Tx, actor: &Actor, _: Nothing) -> Result<Widgets> {
    let listed = |Widget { widget_id, name, is_default, created_at, settings, .. }| Listed {
        widget_id,
        name,
        is_default,
        website_url: settings.website_url,
        created_at,
    };
    let widgets: Vec<_> = all(tx, actor)?.into_iter().map(listed).collect();
    Ok(Widgets { total: widgets.len(), widgets })
}

fn from_row(row: &Row) -> rusqlite::Result<Widget> {
    let (widget_id, name, is_default, created_at, key, secret_generation, AsJson(settings)) =
        row.try_into()?;
    Ok(Widget { widget_id, name, is_default, created_at, key, secret_generation, settings })
}
