//! A small outdoor shop's desk. Its history is made by the same mail intake and operations that real use goes through.

mod chat;
mod help_centre;
mod story;
mod texts;

use jiff::SignedDuration;
use serde_json::json;

use self::story::{Action, Story, Who};
use crate::access::members::{self, NewMember};
use crate::access::passwords::{self, PasswordHash};
use crate::access::permissions::Role;
use crate::access::{Actor, credentials, workspaces};
use crate::channels::mail::intake::Arrival;
use crate::channels::mail::receipts::Via;
use crate::desk::channels::health::Fault;
use crate::desk::conversations::selection::Selection;
use crate::desk::deliveries::{self, DeliveryStatus};
use crate::desk::personal::views;
use crate::desk::workspaces::NewWorkspace;
use crate::desk::{conversations, messages, tags, workflows};
use crate::operation::Dispatcher;
use crate::platform::error::Result;
use crate::platform::id::MessageId;
use crate::platform::secret::{Secret, random_hex};
use crate::platform::store::Tx;
use crate::server::automate;

const WORKSPACE: &str = "Fernhill Outdoor";
const OWNER_EMAIL: &str = "sam@fernhill.example";
const MAILBOX: &str = "support@fernhill.example";
const TOKEN_DAYS: u32 = 7;

/// The ways in, made anew at each start because only their hashes are stored.
pub struct Keys {
    pub email: &'static str,
    pub password: Secret,
    pub token: Secret,
}

/// Fills the desk if it is empty. What a visitor changed stays for the next start.
pub async fn prepare(dispatcher: &Dispatcher) -> anyhow::Result<Keys> {
    let store = &dispatcher.platform.store;
    let password = Secret::from(random_hex::<6>());
    let hash = passwords::hash(&password).await?;
    if store.read(workspaces::all).await?.is_empty() {
        fill(dispatcher, &hash).await?;
    }
    let reset_password = |tx: &Tx| {
        let system = Actor::system(workspaces::choose(tx, Some(WORKSPACE))?);
        let owner = members::find(tx, &system, OWNER_EMAIL)?;
        members::set_password(tx, &system, &owner, &hash)?;
        Actor::of_member(tx, owner)
    };
    let owner = store.write(reset_password).await?;
    Ok(Keys {
        email: OWNER_EMAIL,
        password,
        token: create_token(dispatcher, &owner, "Demo agent", Some(TOKEN_DAYS)).await?,
    })
}

async fn fill(dispatcher: &Dispatcher, password: &PasswordHash) -> anyhow::Result<()> {
    let platform = &dispatcher.platform;
    let Story { conversations: threads, knowledge, unanswered, mut campaign, settings: more_settings } =
        toml::from_str(include_str!("demo/story.toml"))?;
    let mut minutes_ago = threads.iter().map(|thread| thread.minutes_ago).max().unwrap_or(0);
    platform.clock.advance(SignedDuration::from_mins(-minutes_ago));
    let (sam, noor) = platform.store.write(|tx| hire(tx, password)).await?;
    let token = create_token(dispatcher, &sam, "Triage agent", None).await?;
    let agent = platform.store.read(|tx| credentials::authenticate(tx, &token)).await?;
    let agent = agent.ok_or_else(|| anyhow::anyhow!("the demo's own token does not work"))?;
    let system = Actor::system(sam.workspace.clone());
    let call = async |actor: &Actor, operation: &str, input| {
        dispatcher.call(actor, operation, input).await.map_err(|failure| failure.error)?.to_value()
    };
    let settings = [
        ("connect_channel", json!({"type": "email", "address": MAILBOX, "signature": WORKSPACE})),
        ("update_widget_settings", json!({"welcome_title": WORKSPACE, "reply_time": "in_a_few_minutes"})),
        ("set_contact_form", json!({"enabled": true})),
        ("set_ratings", json!({"enabled": true})),
    ];
    let more = more_settings
        .iter()
        .flat_map(|(operation, inputs)| inputs.iter().map(|input| (&**operation, input.clone())));
    for (operation, input) in settings.into_iter().chain(more.collect::<Vec<_>>()) {
        call(&sam, operation, input).await?;
    }
    let mut sources = json!({});
    for entry in knowledge {
        let mut source = call(&sam, "add_knowledge_text", entry).await?["source"].take();
        let id = source["id"].take();
        sources[source["name"].as_str().unwrap_or_default()] = id;
    }
    help_centre::publish(dispatcher, &sam).await?;
    let arrival = Arrival::new(system.clone(), Via::Command, None);

    for (number, thread) in threads.iter().enumerate() {
        let (mut conversation, visitor) = (None, chat::Browser::new(platform, &system));
        for (position, step) in thread.steps.iter().enumerate() {
            automate(&platform.store).await?;
            let then = thread.minutes_ago - step.after;
            platform.clock.advance(SignedDuration::from_mins(minutes_ago - then));
            minutes_ago = then;
            let (operation, mut input) = match &step.action {
                Action::Mail(text) => {
                    let raw = thread.mail(number, position, text);
                    conversation = arrival.deliver(platform, raw.as_bytes()).await?.conversation_id;
                    continue;
                }
                Action::Chat(text) => {
                    conversation = visitor.write(&thread.from, text).await?;
                    continue;
                }
                Action::Text(text) => {
                    conversation =
                        platform.store.write(|tx| texts::receive(tx, &system, &thread.from, text)).await?;
                    continue;
                }
                Action::Visitor(act) => {
                    visitor.act(act.clone()).await?;
                    continue;
                }
                Action::Update(input) => ("update_conversation", input.clone()),
                Action::Contact(input) => ("update_contact", input.clone()),
                Action::Workflow(name) => {
                    let all = platform.store.read(|tx| workflows::all(tx, &system)).await?;
                    (
                        "apply_workflow",
                        json!({"workflow_id": all.iter().find(|it| it.name == *name).map(|it| it.id)}),
                    )
                }
                Action::Note(content) => ("add_conversation_note", json!({"content": content})),
                Action::Draft { content, source } => {
                    ("draft_reply", json!({"content": content, "source_ids": [sources[source]]}))
                }
                Action::Reply(content) => ("reply_to_conversation", json!({"content": content})),
            };
            if matches!(step.action, Action::Contact(_)) {
                let read = |tx: &Tx| conversation.map(|id| conversations::find(tx, &system, id)).transpose();
                input["contact_id"] =
                    json!(platform.store.read(read).await?.and_then(|found| found.contact_id));
            } else {
                input["conversation_id"] = json!(conversation);
            }
            let actor = match step.by {
                Who::Sam => &sam,
                Who::Noor => &noor,
                Who::Agent => &agent,
            };
            let mut result = call(actor, operation, input).await?;
            if matches!(step.action, Action::Reply(_)) {
                let message = serde_json::from_value(result["message_id"].take())?;
                platform
                    .store
                    .write(|tx| tell_delivery(tx, &system, message, step.bounce.as_deref()))
                    .await?;
            }
        }
    }
    automate(&platform.store).await?;
    platform.clock.advance(SignedDuration::from_mins(minutes_ago));
    for question in unanswered {
        call(&agent, "a2a_knowledge_agent", json!({"question": question})).await?;
    }
    campaign["list_id"] =
        call(&sam, "create_contact_list", json!({"name": "Everyone"})).await?["list"]["id"].take();
    campaign["channel_id"] =
        call(&sam, "list_integrations", json!({})).await?["integrations"][0]["id"].take();
    call(&sam, "create_campaign_draft", campaign).await?;
    let save_view = |tx: &Tx| {
        let billing = Selection { tag: Some(tags::find(tx, &sam, "billing")?.id), ..Selection::default() };
        views::save(tx, sam.member()?, "Billing", &billing)
    };
    platform.store.write(save_view).await?;
    Ok(())
}

/// The demo has no mail server, so the story says what became of its replies.
fn tell_delivery(tx: &Tx, desk: &Actor, message: MessageId, bounce: Option<&str>) -> Result<()> {
    let conversation = conversations::find(tx, desk, messages::find(tx, desk, message, None)?.conversation)?;
    deliveries::mark_conversation(tx, &conversation, false)?;
    let status = bounce.map_or(DeliveryStatus::Sent, |_| DeliveryStatus::Bounced);
    deliveries::set(tx, desk, message, status, bounce.map(|said| Fault::saying(deliveries::CAME_BACK, said)))
}

fn hire(tx: &Tx, password: &PasswordHash) -> Result<(Actor, Actor)> {
    let shop = NewWorkspace {
        name: WORKSPACE,
        timezone: "Europe/Dublin",
        owner_email: OWNER_EMAIL,
        owner_name: "Sam Rivera",
        owner_password: password,
    };
    let sam = Actor::of_member(tx, crate::desk::workspaces::create(tx, &shop)?)?;
    let noor = NewMember { email: "noor@fernhill.example", name: "Noor Haddad", role: Role::Agent, password };
    let noor = Actor::of_member(tx, members::add(tx, &sam, &noor)?)?;
    Ok((sam, noor))
}

async fn create_token(
    dispatcher: &Dispatcher,
    owner: &Actor,
    label: &str,
    days: Option<u32>,
) -> anyhow::Result<Secret> {
    let input = json!({"label": label, "tier": "draft", "expires_in_days": days});
    let created =
        dispatcher.call(owner, "create_agent_token", input).await.map_err(|failure| failure.error)?;
    Ok(serde_json::from_value(created.to_value()?["token"].take())?)
}
