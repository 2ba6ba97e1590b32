//! The channels that go through a provider's HTTP API. A provider is one implementation of `Provider`, and a line in `PROVIDERS`.

mod api;
pub mod connect;
pub mod connection;
pub mod fetching;
mod messenger;
mod meta;
pub(super) mod sending;
pub mod tending;
mod twilio;
pub mod webhook;
mod whatsapp;

use futures_util::future::BoxFuture;
use hyper::HeaderMap;
use serde::{Deserialize, Serialize};

use self::api::Api;
use self::connection::Connection;
use crate::desk::attachments::Attachment;
use crate::desk::channels::ChannelKind;
use crate::desk::deliveries::setback::Setback;
use crate::desk::texts::receipts::Receipt;
use crate::desk::texts::receive::Text;
use crate::desk::texts::templates::{Filled, Template};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::outbound::Answer;

pub const PROVIDERS: [&dyn Provider; 4] =
    [&twilio::Twilio, &whatsapp::WhatsApp, &messenger::MESSENGER, &messenger::INSTAGRAM];

type Asking<'a, T> = BoxFuture<'a, Result<T, Setback>>;

pub trait Provider: Sync {
    fn card(&self) -> &Card;

    /// The kind and address of the channel that an account's fields name.
    fn identify(&self, connection: &Connection) -> Result<(ChannelKind, String)>;

    /// `None` unless the provider signed the call.
    fn hear(&self, connection: &Connection, call: &Inbound) -> Option<Heard>;

    /// Returns the provider's id for the message.
    fn send<'a>(&'a self, api: &'a Api, parcel: &'a Dispatch) -> Asking<'a, String>;

    fn fetch<'a>(&'a self, api: &'a Api, source: &'a str) -> Asking<'a, Answer>;

    /// Signs in, and sees to it that the provider will call us.
    fn check<'a>(&'a self, api: &'a Api) -> Asking<'a, ()>;

    fn templates<'a>(&'a self, _: &'a Api) -> Asking<'a, Vec<Template>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    /// For a provider whose messages carry none.
    fn name_of<'a>(&'a self, _: &'a Api, _address: &'a str) -> Asking<'a, Option<String>> {
        Box::pin(async { Ok(None) })
    }

    /// A field and its new value, for a token that would expire.
    fn renew<'a>(&'a self, _: &'a Api) -> Asking<'a, Option<(&'static str, String)>> {
        Box::pin(async { Ok(None) })
    }
}

pub struct Card {
    pub word: &'static str,
    pub title: &'static str,
    pub fields: &'static [Field],
    /// Where in the provider's own pages the webhook's address goes.
    guide: &'static str,
    api_url: &'static str,
    /// A longer text is sent in parts.
    longest: usize,
    size_of: fn(char) -> usize,
    /// One account's calls may be for any of its numbers, each of which then gets a channel.
    has_many_numbers: bool,
    /// It first asks us to prove that the address is ours.
    has_handshake: bool,
    lacks_names: bool,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub label: &'static str,
    pub hint: &'static str,
    pub is_secret: bool,
    pub is_required: bool,
}

impl Field {
    const fn plain(name: &'static str, label: &'static str, hint: &'static str) -> Self {
        Self { name, label, hint, is_secret: false, is_required: true }
    }

    const fn secret(name: &'static str, label: &'static str, hint: &'static str) -> Self {
        Self { is_secret: true, ..Self::plain(name, label, hint) }
    }

    const fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }
}

/// A provider's call to us.
pub struct Inbound<'a> {
    /// As the provider has it, with its query.
    pub url: &'a str,
    pub headers: &'a HeaderMap,
    pub body: &'a [u8],
}

#[derive(Default)]
pub struct Heard {
    /// Each with the kind and address of the channel that it is for.
    news: Vec<((ChannelKind, String), News)>,
    /// XML for the provider to act on.
    pub answer: Option<String>,
}

enum News {
    Text(Text, Vec<Media>),
    Receipt(Receipt),
    ReadUntil {
        address: String,
        time: Time,
    },
    /// A switch in the customer's own app.
    Preference {
        address: String,
        wants_campaigns: bool,
    },
    /// More of a call, which its provider knows by `of`.
    Sequel {
        of: String,
        id: String,
        words: Option<String>,
        media: Vec<Media>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
struct Media {
    /// Whatever its provider needs to fetch it.
    source: String,
    content_type: Option<String>,
    filename: Option<String>,
}

/// One call's worth of a message.
pub struct Dispatch<'a> {
    to: &'a str,
    /// To come back with its receipts.
    token: Option<&'a str>,
    part: Part<'a>,
}

enum Part<'a> {
    Text(&'a str),
    Template(&'a Filled),
    /// With an address at which the provider can fetch it.
    File(&'a Attachment, String),
}

pub fn provider(word: &str) -> Option<&'static dyn Provider> {
    PROVIDERS.into_iter().find(|provider| provider.card().word == word)
}

/// Stands for what has no words of its own.
fn placeholder(kind: &str) -> String {
    format!("[{}]", crate::platform::text::capitalized(&kind.replace('_', " ")))
}
