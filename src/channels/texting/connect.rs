//! Connecting, changing and disconnecting an account at a provider.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, json};
use url::{Host, Url};

use super::connection::{API_URL, Connection};
use super::tending::Tend;
use super::{PROVIDERS, Provider};
use crate::access::{Actor, require_room};
use crate::desk::channels::health::{self, Direction};
use crate::desk::channels::{self, Channel, ChannelKind};
use crate::desk::texts::templates;
use crate::operation::Call;
use crate::platform::Platform;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::ChannelId;
use crate::platform::jobs::Job;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;
use crate::platform::text::{filled, one_line, without_invisibles};

const MAX_PER_WORKSPACE: usize = 25;
const MAX_VALUE_CHARS: usize = 2_000;

/// What can be connected.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub enum Kind {
    Email,
    Texting(&'static dyn Provider),
}

/// Any of the providers' fields.
#[derive(Deserialize)]
pub struct Given(BTreeMap<String, Option<String>>);

impl Given {
    pub fn require_none(&self) -> Result<()> {
        let stray = self.0.iter().find(|(_, value)| value.is_some());
        stray.map_or(Ok(()), |(name, _)| {
            Err(Error::invalid(name, format!("`{name}` is not for this kind of channel.")))
        })
    }
}

pub fn connect(
    call: &Call,
    provider: &'static dyn Provider,
    given: Given,
    name: Option<String>,
) -> Result<Channel> {
    let Call { tx, actor, .. } = *call;
    let count: u32 = tx.value(
        "SELECT count(*) FROM channels WHERE workspace_id = ? AND connection_id = id",
        [actor.workspace.id],
    )?;
    require_room("accounts at providers", count as usize, MAX_PER_WORKSPACE)?;
    // Its fields say which channel it is, so any stands in until they are read.
    let channel = channels::find(tx, actor, channels::default(tx, actor, ChannelKind::Email)?)?;
    let mut connection = Connection {
        id: channel.id,
        channel,
        provider,
        hook_key: random_hex::<16>(),
        values: BTreeMap::new(),
    };
    let (kind, address) = connection.take(&call.dispatcher.platform, given)?;
    connection.channel = channel_for(tx, actor, kind, &address)?;
    connection.id = connection.channel.id;
    if tx.value("SELECT connection_id IS id FROM channels WHERE id = ?", [connection.id])? {
        return Err(Error::new(
            Code::Conflict,
            format!("{address} is connected already."),
            "Change that channel instead.",
        ));
    }
    save(call, connection, name)
}

pub fn apply(call: &Call, mut connection: Connection, given: Given, name: Option<String>) -> Result<Channel> {
    let before = connection.provider.identify(&connection)?;
    if connection.take(&call.dispatcher.platform, given)? != before {
        return Err(Error::new(
            Code::Conflict,
            "A channel keeps its number or account, since its conversations go back to that.",
            "Connect the other as a new channel.",
        ));
    }
    save(call, connection, name)
}

/// Also of the channels that came with it. Returns whether there was one.
pub fn forget(tx: &Tx, channel: ChannelId) -> Result<bool> {
    let sql = "UPDATE channels SET is_connected = FALSE, can_send = FALSE, connection_id = NULL WHERE connection_id = ?1 OR (id = ?1 AND connection_id IS NOT NULL) RETURNING id";
    let ended: Vec<ChannelId> = tx.all(sql, [channel], |row| row.get(0))?;
    for id in &ended {
        health::report(tx, *id, Direction::Sending, None)?;
        templates::replace(tx, *id, &[])?;
    }
    tx.execute("DELETE FROM connections WHERE channel_id = ?", [channel]).map(|_| !ended.is_empty())
}

/// A number that comes back finds its conversations again.
pub(super) fn channel_for(tx: &Tx, actor: &Actor, kind: ChannelKind, address: &str) -> Result<Channel> {
    let known = channels::all(tx, actor)?
        .into_iter()
        .find(|it| it.kind == kind && it.address.as_deref() == Some(address));
    let channel = known.map_or_else(|| channels::find(tx, actor, channels::create(tx, actor, kind)?), Ok)?;
    Ok(Channel {
        address: Some(address.to_owned()),
        is_connected: true,
        can_send: kind != ChannelKind::Phone,
        ..channel
    })
}

fn save(call: &Call, connection: Connection, name: Option<String>) -> Result<Channel> {
    connection.save(call.tx, &call.dispatcher.platform.vault)?;
    Tend(connection.id).schedule(call.tx, call.tx.now)?;
    let name = name.map_or(connection.channel.name.clone(), |name| {
        filled(Some(&name)).map(|name| one_line(name, usize::MAX))
    });
    Ok(Channel { name, ..connection.channel })
}

impl Connection {
    fn take(&mut self, platform: &Platform, Given(mut given): Given) -> Result<(ChannelKind, String)> {
        let (fields, before) = (self.provider.card().fields, self.api_url().to_owned());
        let mut kept_secrets = Vec::new();
        for field in fields.iter().chain([&API_URL]) {
            match given.remove(field.name).flatten().map(|value| without_invisibles(&value).trim().to_owned())
            {
                Some(value) if !value.is_empty() => drop(self.values.insert(field.name.to_owned(), value)),
                _ if field.is_secret => kept_secrets.push(field.name),
                Some(_) => drop(self.values.remove(field.name)),
                None => {}
            }
        }
        Given(given).require_none()?;
        // A stored secret is never sent to another host.
        if Url::parse(&before).ok().map(|url| url.origin())
            != Some(checked_url(platform, self.api_url())?.origin())
        {
            self.values.retain(|name, _| !kept_secrets.contains(&&**name));
        }
        match fields.iter().find(|field| field.is_required && self.get(field).is_empty()) {
            Some(field) => Err(Error::invalid(field.name, format!("`{}` is required.", field.name))),
            None => self.provider.identify(self),
        }
    }
}

fn checked_url(platform: &Platform, text: &str) -> Result<Url> {
    let is_nearby =
        |url: &Url| url.host().is_some_and(|host| !matches!(host, Host::Domain(name) if name != "localhost"));
    let url = Url::parse(text)
        .ok()
        .filter(|url| url.scheme() == "https" || (url.scheme() == "http" && is_nearby(url)));
    let url = url.ok_or_else(|| Error::invalid(API_URL.name, "`api_url` must begin with https://."))?;
    platform
        .partners
        .guard
        .check_literal(&url)
        .map_err(|why| Error::invalid(API_URL.name, format!("`api_url` cannot be reached: {why}.")))?;
    Ok(url)
}

impl TryFrom<String> for Kind {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        super::provider(&word)
            .map(Self::Texting)
            .or((word == "email").then_some(Self::Email))
            .ok_or("there is no such kind of channel")
    }
}

impl JsonSchema for Kind {
    fn schema_name() -> Cow<'static, str> {
        "Connectable".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let words: Vec<_> =
            ["email"].into_iter().chain(PROVIDERS.map(|provider| provider.card().word)).collect();
        json_schema!({"type": "string", "enum": words})
    }
}

impl JsonSchema for Given {
    fn schema_name() -> Cow<'static, str> {
        "Account".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let fields = PROVIDERS.iter().flat_map(|provider| provider.card().fields).chain([&API_URL]);
        let describe = |field: &super::Field| {
            (
                field.name.to_owned(),
                json!({"type": "string", "maxLength": MAX_VALUE_CHARS, "description": field.hint}),
            )
        };
        json_schema!({"type": "object", "properties": fields.map(describe).collect::<Map<_, _>>()})
    }
}
