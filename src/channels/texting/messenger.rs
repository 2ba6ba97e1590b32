//! Messenger and Instagram, which speak nearly alike.

use reqwest::Method;
use serde_json::{Value, json};

use super::api::{Api, id_in, parse_url};
use super::connection::Connection;
use super::meta::{self, ACCESS_TOKEN, APP_SECRET, VERIFY_TOKEN, graph, items, of_answer, text};
use super::{Asking, Card, Dispatch, Field, Heard, Inbound, Media, News, Part, Provider, placeholder};
use crate::desk::channels::ChannelKind;
use crate::desk::channels::health::Fault;
use crate::desk::contacts::identities::{Identity, IdentityKind};
use crate::desk::deliveries::DeliveryStatus;
use crate::desk::deliveries::setback::Setback;
use crate::desk::texts::receipts::Receipt;
use crate::desk::texts::receive::Text;
use crate::platform::error::Result;
use crate::platform::outbound::Answer;

const PAGE_ID: Field = Field::plain("page_id", "Page id", "From the Facebook page's About section.");
const INSTAGRAM_ID: Field =
    Field::plain("instagram_id", "Instagram account id", "From the app's API setup with Instagram login.");

pub const MESSENGER: Messaging = Messaging {
    card: Card {
        word: "messenger",
        title: "Messenger",
        fields: &[PAGE_ID, ACCESS_TOKEN, APP_SECRET, VERIFY_TOKEN],
        guide: meta::GUIDE,
        api_url: meta::GRAPH_URL,
        longest: 2_000,
        size_of: char::len_utf16,
        has_many_numbers: false,
        has_handshake: true,
        lacks_names: true,
    },
    kinds: (ChannelKind::Messenger, IdentityKind::Messenger),
    subscription: "messages,messaging_postbacks,message_echoes,message_deliveries,message_reads",
    name_fields: "first_name,last_name",
};

pub const INSTAGRAM: Messaging = Messaging {
    card: Card {
        word: "instagram",
        title: "Instagram",
        fields: &[INSTAGRAM_ID, ACCESS_TOKEN, APP_SECRET, VERIFY_TOKEN],
        api_url: "https://graph.instagram.com/v26.0",
        longest: 1_000,
        size_of: char::len_utf8,
        ..MESSENGER.card
    },
    kinds: (ChannelKind::Instagram, IdentityKind::Instagram),
    subscription: "messages,messaging_postbacks,messaging_seen",
    name_fields: "name,username",
};

pub struct Messaging {
    /// Its first field is the account's id.
    card: Card,
    kinds: (ChannelKind, IdentityKind),
    subscription: &'static str,
    name_fields: &'static str,
}

impl Provider for Messaging {
    fn card(&self) -> &Card {
        &self.card
    }

    fn identify(&self, connection: &Connection) -> Result<(ChannelKind, String)> {
        Ok((self.kinds.0, meta::checked_id(connection, &self.card.fields[0])?))
    }

    fn hear(&self, connection: &Connection, call: &Inbound) -> Option<Heard> {
        let (body, mut heard) = (meta::verified(connection, call)?, Heard::default());
        for entry in items(&body["entry"]) {
            let to = (self.kinds.0, text(&entry["id"]).unwrap_or_default());
            let events = items(&entry["messaging"]).chain(items(&entry["standby"]));
            heard.news.extend(events.flat_map(|event| self.news(event)).map(|news| (to.clone(), news)));
        }
        Some(heard)
    }

    fn send<'a>(&'a self, api: &'a Api, Dispatch { to, token, part }: &'a Dispatch) -> Asking<'a, String> {
        Box::pin(async move {
            let mut message = match part {
                Part::Text(text) => json!({"text": text}),
                Part::Template(_) => {
                    return Err(Setback::refusal(Fault::new("Only WhatsApp has templates.")));
                }
                Part::File(file, url) => {
                    let kind = ["image", "audio", "video"]
                        .into_iter()
                        .find(|kind| file.content_type.starts_with(kind))
                        .unwrap_or("file");
                    json!({"attachment": {"type": kind, "payload": {"url": url}}})
                }
            };
            if let Some(token) = token.filter(|_| self.kinds.0 == ChannelKind::Messenger) {
                message["metadata"] = json!(token);
            }
            let body = json!({"recipient": {"id": to}, "messaging_type": "RESPONSE", "message": message});
            id_in(
                &api.tell(graph(api, Method::POST, "me/messages")?.json(&body), of_answer).await?["message_id"],
            )
        })
    }

    fn fetch<'a>(&'a self, api: &'a Api, source: &'a str) -> Asking<'a, Answer> {
        Box::pin(async move { api.download(api.request(Method::GET, source)?, &parse_url(source)?).await })
    }

    fn check<'a>(&'a self, api: &'a Api) -> Asking<'a, ()> {
        Box::pin(async move {
            let request = graph(api, Method::POST, &format!("{}/subscribed_apps", api.connection.address()))?;
            api.ask(request.query(&[("subscribed_fields", self.subscription)]), of_answer).await.map(drop)
        })
    }

    fn name_of<'a>(&'a self, api: &'a Api, address: &'a str) -> Asking<'a, Option<String>> {
        Box::pin(async move {
            let person = api
                .ask(graph(api, Method::GET, address)?.query(&[("fields", self.name_fields)]), of_answer)
                .await?;
            let whole = text(&person["first_name"])
                .map(|first| format!("{first} {}", text(&person["last_name"]).unwrap_or_default()));
            Ok(whole.or(text(&person["name"])).or(text(&person["username"])))
        })
    }

    /// Instagram's tokens last 60 days.
    fn renew<'a>(&'a self, api: &'a Api) -> Asking<'a, Option<(&'static str, String)>> {
        Box::pin(async move {
            if self.kinds.0 != ChannelKind::Instagram {
                return Ok(None);
            }
            let url = format!(
                "{}/refresh_access_token",
                parse_url(api.connection.api_url())?.origin().ascii_serialization()
            );
            let query =
                [("grant_type", "ig_refresh_token"), ("access_token", api.connection.get(&ACCESS_TOKEN))];
            let renewed = api.ask(api.request(Method::GET, &url)?.query(&query), of_answer).await?;
            Ok(text(&renewed["access_token"]).map(|token| (ACCESS_TOKEN.name, token)))
        })
    }
}

impl Messaging {
    fn news(&self, event: &Value) -> Vec<News> {
        let receipt = |id: &Value, status, token| {
            Some(News::Receipt(Receipt { token, provider_id: text(id)?, status, fault: None }))
        };
        let (message, read) = (&event["message"], &event["read"]);
        let one = match meta::time(&read["watermark"], 1) {
            _ if event["delivery"].is_object() => {
                return items(&event["delivery"]["mids"])
                    .filter_map(|id| receipt(id, DeliveryStatus::Delivered, None))
                    .collect();
            }
            Some(time) => text(&event["sender"]["id"]).map(|address| News::ReadUntil { address, time }),
            None if read.is_object() => receipt(&read["mid"], DeliveryStatus::Read, None),
            None if message["is_echo"] == true => {
                receipt(&message["mid"], DeliveryStatus::Sent, text(&message["metadata"]))
            }
            None => self.message(event, if message.is_object() { message } else { &event["postback"] }),
        };
        one.into_iter().collect()
    }

    fn message(&self, event: &Value, message: &Value) -> Option<News> {
        let (mut lines, mut media) =
            (Vec::from_iter(text(&message["text"]).or(text(&message["title"]))), Vec::new());
        for attachment in items(&message["attachments"]) {
            match (attachment["type"].as_str().unwrap_or("file"), text(&attachment["payload"]["url"])) {
                (kind @ ("image" | "audio" | "video" | "file"), Some(source)) => {
                    lines.extend(lines.is_empty().then(|| placeholder(kind)));
                    media.push(Media { source, content_type: None, filename: None });
                }
                (kind, url) => lines
                    .push(format!("{} {}", placeholder(kind), url.unwrap_or_default()).trim_end().to_owned()),
            }
        }
        let text = Text {
            provider_id: text(&message["mid"]).filter(|_| message["is_deleted"] != true)?,
            sender: vec![Identity { kind: self.kinds.1, address: text(&event["sender"]["id"])? }],
            is_more_than_words: lines.is_empty() || message["attachments"].is_array(),
            content: if lines.is_empty() { placeholder("unsupported") } else { lines.join("\n") },
            written_at: meta::time(&event["timestamp"], 1),
            ..Text::default()
        };
        Some(News::Text(text, media))
    }
}
