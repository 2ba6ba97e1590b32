//! Changing, adding and deleting widgets. Each tool takes some of the same settings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::settings::{Position, ReplyTime, Settings};
use super::{Shown, Which, Widget, choose};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::channels;
use crate::operation::{Call, Class, Input, Operation};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::WidgetId;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::{filled, one_line};

pub fn update_widget_settings() -> Operation {
    tool::<Greeting, Manner>("update_widget_settings").patch("/widget").describe(
        "Changes a chat widget's colour, welcome title, reply time or pre-chat form switch. Customers see it on the live website at once.",
    )
}

pub fn configure_widget_appearance() -> Operation {
    tool::<Greeting, Placement>("configure_widget_appearance").patch("/widget/appearance").describe(
        "Changes a chat widget's colour, welcome title, logo or position. Customers see it on the live website at once.",
    )
}

pub fn configure_widget_behavior() -> Operation {
    tool::<Manner, Form>("configure_widget_behavior").patch("/widget/behavior").describe(
        "Changes a chat widget's reply time and pre-chat form, but not its first answers. Customers see it on the live website at once.",
    )
}

pub fn update_widget() -> Operation {
    let update = |call: &Call, input: Everything| {
        if let Some(name) = &input.name {
            let channel = choose(call.tx, call.actor, input.which.widget_id)?.channel();
            let name = filled(Some(name)).map(|name| one_line(name, usize::MAX));
            call.tx.execute("UPDATE channels SET name = ? WHERE id = ?", (name, channel))?;
        }
        change(call, input.which.widget_id, json!(input))
    };
    Operation::with_call("update_widget", Class::Sensitive, update)
        .idempotent()
        .describe("Changes any of a widget's settings, its name and the sites that may show it among them.")
}

pub fn create_widget() -> Operation {
    let create =
        |call: &Call, input: Site| change(call, Some(super::create(call.tx, call.actor)?), json!(input));
    Operation::with_call("create_widget", Class::Write, create)
        .describe("Adds a chat widget, such as for a second website.")
}

pub fn renew_widget_secret() -> Operation {
    let renew = |tx: &Tx, actor: &Actor, input: Which| {
        let id = choose(tx, actor, input.widget_id)?.widget_id;
        tx.execute(
            "UPDATE widgets SET secret_generation = secret_generation + 1 WHERE channel_id = ?",
            [id],
        )?;
        Event::new(EventKind::WidgetUpdated)
            .after(json!({"id": id, "secret": "renewed"}))
            .record(tx, actor)?;
        Ok(Which { widget_id: Some(id) })
    };
    Operation::new("renew_widget_secret", Class::Sensitive, renew)
        .describe("Gives a widget a new secret. Identities signed with the old one stop working at once.")
}

pub fn delete_widget() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input: Which| {
        let widget = choose(tx, actor, input.widget_id)?;
        tx.execute("DELETE FROM widgets WHERE channel_id = ?", [widget.widget_id])?;
        tx.execute(
            "UPDATE conversations SET visitor_id = NULL WHERE visitor_id IS NOT NULL AND channel_id = ?",
            [widget.channel()],
        )?;
        channels::set_open(tx, widget.channel(), false)?;
        Event::new(EventKind::WidgetDeleted).before(json!({"id": widget.widget_id})).record(tx, actor)?;
        Ok(Which { widget_id: Some(widget.widget_id) })
    };
    Operation::new("delete_widget", Class::Sensitive, delete).describe(
        "Takes a widget off every site for good. Its conversations stay, and replies to them go by mail.",
    )
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Both<A, B> {
    #[serde(flatten)]
    which: Which,
    #[serde(flatten)]
    first: A,
    #[serde(flatten)]
    second: B,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Greeting {
    /// Hex, such as #1a73e8.
    #[schemars(length(max = 20))]
    widget_color: Option<String>,
    #[schemars(length(min = 1, max = 120))]
    welcome_title: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Placement {
    /// An image's address. Empty removes it.
    #[schemars(length(max = 2000))]
    logo_url: Option<String>,
    position: Option<Position>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Manner {
    /// What customers are told to expect.
    reply_time: Option<ReplyTime>,
    /// Asks for a name and an email address before the first message.
    pre_chat_form_enabled: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Form {
    /// Options that are left out stay as they are.
    pre_chat_form_options: Option<FormOptions>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct FormOptions {
    /// Stands above the form.
    #[schemars(length(max = 500))]
    pre_chat_message: Option<String>,
    require_name: Option<bool>,
    require_email: Option<bool>,
    /// The labels of further fields, such as "Order number".
    #[schemars(length(max = 5), inner(length(min = 1, max = 80)))]
    questions: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Site {
    #[schemars(length(max = 2000))]
    website_url: Option<String>,
    /// With none, any site may show it.
    #[schemars(length(max = 20), inner(length(max = 300)))]
    allowed_origins: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Everything {
    #[serde(flatten)]
    which: Which,
    /// What the team calls it.
    #[schemars(length(max = 80))]
    name: Option<String>,
    #[serde(flatten)]
    site: Site,
    #[serde(flatten)]
    greeting: Greeting,
    #[serde(flatten)]
    placement: Placement,
    #[serde(flatten)]
    manner: Manner,
    #[serde(flatten)]
    form: Form,
}

fn tool<A: Input + Serialize, B: Input + Serialize>(name: &'static str) -> Operation {
    Operation::with_call(name, Class::Sensitive, |call, input: Both<A, B>| {
        change(call, input.which.widget_id, json!(input))
    })
    .tool(Scope::SettingsWrite, Tier::Send)
    .idempotent()
}

fn change(call: &Call, id: Option<WidgetId>, given: Value) -> Result<Shown> {
    let widget = choose(call.tx, call.actor, id)?;
    let mut settings = json!(widget.settings);
    overlay(&mut settings, &given);
    save(call.tx, call.actor, widget, serde_json::from_value(settings)?)
        .map(|widget| Shown::new(call, widget))
}

pub fn save(tx: &Tx, actor: &Actor, mut widget: Widget, settings: Settings) -> Result<Widget> {
    let before = json!(std::mem::replace(&mut widget.settings, settings.checked()?));
    tx.execute(
        "UPDATE widgets SET settings = ? WHERE channel_id = ?",
        (AsJson(&widget.settings), widget.widget_id),
    )?;
    let state = |settings| json!({"id": widget.widget_id, "settings": settings});
    Event::new(EventKind::WidgetUpdated)
        .before(state(before))
        .after(state(json!(widget.settings)))
        .record(tx, actor)?;
    Ok(widget)
}

/// Takes over what is given, of the fields that `kept` has.
fn overlay(kept: &mut Value, given: &Value) {
    match kept {
        _ if given.is_null() => {}
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| overlay(field, &given[name])),
        _ => *kept = given.clone(),
    }
}
