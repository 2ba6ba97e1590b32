//! WhatsApp through Meta's Cloud API.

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
use crate::desk::texts::receipts::Receipt;
use crate::desk::texts::receive::Text;
use crate::desk::texts::templates::{self, Filled, Template};
use crate::platform::error::Result;
use crate::platform::outbound::Answer;

const NUMBER_ID: Field = Field::plain(
    "phone_number_id",
    "Phone number id",
    "From the app's API setup. It is not the number itself.",
);
const ACCOUNT_ID: Field =
    Field::plain("business_account_id", "Business account id", "From the same page. Templates need it.")
        .optional();
const MAX_TEMPLATE_PAGES: usize = 20;

const CARD: Card = Card {
    word: "whatsapp",
    title: "WhatsApp",
    fields: &[NUMBER_ID, ACCOUNT_ID, ACCESS_TOKEN, APP_SECRET, VERIFY_TOKEN],
    guide: meta::GUIDE,
    api_url: meta::GRAPH_URL,
    longest: 4_096,
    size_of: char::len_utf16,
    has_many_numbers: false,
    has_handshake: true,
    lacks_names: false,
};

pub struct WhatsApp;

impl Provider for WhatsApp {
    fn card(&self) -> &Card {
        &CARD
    }

    fn identify(&self, connection: &Connection) -> Result<(ChannelKind, String)> {
        meta::checked_id(connection, &ACCOUNT_ID)?;
        Ok((ChannelKind::WhatsApp, meta::checked_id(connection, &NUMBER_ID)?))
    }

    fn hear(&self, connection: &Connection, call: &Inbound) -> Option<Heard> {
        let (body, mut heard) = (meta::verified(connection, call)?, Heard::default());
        for value in
            items(&body["entry"]).flat_map(|entry| items(&entry["changes"])).map(|change| &change["value"])
        {
            let to = (ChannelKind::WhatsApp, text(&value["metadata"]["phone_number_id"]).unwrap_or_default());
            let messages = items(&value["messages"]).filter_map(|it| message(it, &value["contacts"]));
            let others = items(&value["statuses"])
                .filter_map(receipt)
                .chain(items(&value["user_preferences"]).filter_map(preference));
            heard.news.extend(messages.chain(others).map(|news| (to.clone(), news)));
        }
        Some(heard)
    }

    fn send<'a>(&'a self, api: &'a Api, Dispatch { to, token, part }: &'a Dispatch) -> Asking<'a, String> {
        Box::pin(async move {
            let (kind, content) = match part {
                Part::Text(text) => ("text", json!({"body": text})),
                Part::Template(filled) => ("template", filled_template(filled)),
                Part::File(file, url) => match &*file.content_type {
                    "image/jpeg" | "image/png" => ("image", json!({"link": url})),
                    "video/mp4" | "video/3gpp" => ("video", json!({"link": url})),
                    "audio/mpeg" | "audio/aac" | "audio/mp4" | "audio/amr" => ("audio", json!({"link": url})),
                    _ => ("document", json!({"link": url, "filename": file.text.filename})),
                },
            };
            let (field, to) = to.strip_prefix('+').map_or(("recipient", *to), |digits| ("to", digits));
            let mut body = json!({"messaging_product": "whatsapp", "recipient_type": "individual", field: to, "type": kind, kind: content});
            if let Some(token) = token {
                body["biz_opaque_callback_data"] = json!(token);
            }
            let request =
                graph(api, Method::POST, &format!("{}/messages", api.connection.address()))?.json(&body);
            id_in(&api.tell(request, of_answer).await?["messages"][0]["id"])
        })
    }

    fn fetch<'a>(&'a self, api: &'a Api, source: &'a str) -> Asking<'a, Answer> {
        Box::pin(async move {
            let url = parse_url(
                api.ask(graph(api, Method::GET, source)?, of_answer).await?["url"]
                    .as_str()
                    .unwrap_or_default(),
            )?;
            api.download(
                api.request(Method::GET, url.as_str())?.bearer_auth(api.connection.get(&ACCESS_TOKEN)),
                &url,
            )
            .await
        })
    }

    fn check<'a>(&'a self, api: &'a Api) -> Asking<'a, ()> {
        Box::pin(async move {
            api.ask(graph(api, Method::GET, api.connection.address())?, of_answer).await?;
            match api.connection.get(&ACCOUNT_ID) {
                "" => Ok(()),
                account => api
                    .ask(graph(api, Method::POST, &format!("{account}/subscribed_apps"))?, of_answer)
                    .await
                    .map(drop),
            }
        })
    }

    fn templates<'a>(&'a self, api: &'a Api) -> Asking<'a, Vec<Template>> {
        Box::pin(async move {
            let (account, mut templates, mut after) = (api.connection.get(&ACCOUNT_ID), Vec::new(), None);
            for _ in (0..MAX_TEMPLATE_PAGES).take_while(|_| !account.is_empty()) {
                let request = graph(api, Method::GET, &format!("{account}/message_templates"))?
                    .query(&[("limit", Some("100".to_owned())), ("after", after)]);
                let page = api.ask(request, of_answer).await?;
                templates.extend(items(&page["data"]).filter_map(template));
                after =
                    text(&page["paging"]["cursors"]["after"]).filter(|_| page["paging"]["next"].is_string());
                if after.is_none() {
                    break;
                }
            }
            Ok(templates)
        })
    }
}

fn message(message: &Value, contacts: &Value) -> Option<News> {
    let (number, user) = (text(&message["from"]), text(&message["from_user_id"]));
    let is_theirs = |it: &&Value| {
        (number.is_some() && text(&it["wa_id"]) == number) || (user.is_some() && text(&it["user_id"]) == user)
    };
    let contact = items(contacts)
        .find(is_theirs)
        .or(items(contacts).next().filter(|_| number.is_none() && user.is_none()))
        .unwrap_or(&Value::Null);
    // Whoever has a username may show no number.
    let number = number.map(|digits| Identity { kind: IdentityKind::Phone, address: format!("+{digits}") });
    let user =
        user.or(text(&contact["user_id"])).map(|address| Identity { kind: IdentityKind::WhatsApp, address });
    let kind = message["type"].as_str().unwrap_or("unsupported");
    let body = &message[kind];
    let marked = |pointers: &[&str]| {
        let details: Vec<_> = pointers
            .iter()
            .filter_map(|at| body.pointer(at))
            .map(|it| text(it).unwrap_or(it.to_string()))
            .collect();
        format!("{} {}", placeholder(kind), details.join(", ")).trim_end().to_owned()
    };
    let words = ["/body", "/caption", "/text", "/button_reply/title", "/list_reply/title"]
        .iter()
        .find_map(|at| text(body.pointer(at)?));
    let media = text(&body["id"]).filter(|_| body["mime_type"].is_string()).map(|source| Media {
        source,
        content_type: text(&body["mime_type"]),
        filename: text(&body["filename"]),
    });
    let text = Text {
        provider_id: text(&message["id"])?,
        sender: number.into_iter().chain(user).collect(),
        name: text(&contact["profile"]["name"]).or(text(&contact["profile"]["username"])),
        is_more_than_words: kind != "text",
        content: words.unwrap_or_else(|| {
            marked(&[
                "/name",
                "/address",
                "/latitude",
                "/longitude",
                "/emoji",
                "/0/name/formatted_name",
                "/0/phones/0/phone",
            ])
        }),
        written_at: meta::time(&message["timestamp"], 1_000),
        keyword: None,
    };
    Some(News::Text(text, media.into_iter().collect()))
}

fn receipt(receipt: &Value) -> Option<News> {
    let status = match receipt["status"].as_str()? {
        "sent" => DeliveryStatus::Sent,
        "delivered" => DeliveryStatus::Delivered,
        "read" | "played" => DeliveryStatus::Read,
        "failed" => DeliveryStatus::Failed,
        _ => return None,
    };
    let fault = status.is_failure().then(|| {
        meta::explain(&receipt["errors"][0])
            .map_or_else(|| Fault::new("Meta could not deliver it."), |setback| setback.fault)
    });
    Some(News::Receipt(Receipt {
        token: text(&receipt["biz_opaque_callback_data"]),
        provider_id: text(&receipt["id"])?,
        status,
        fault,
    }))
}

fn preference(preference: &Value) -> Option<News> {
    let wants_campaigns = match (preference["category"].as_str()?, preference["value"].as_str()?) {
        ("marketing_messages", "stop") => false,
        ("marketing_messages", "resume") => true,
        _ => return None,
    };
    Some(News::Preference { address: format!("+{}", text(&preference["wa_id"])?), wants_campaigns })
}

/// Only one that is approved, and needs nothing filled in but its text.
fn template(template: &Value) -> Option<Template> {
    let (bodies, others): (Vec<_>, Vec<_>) =
        items(&template["components"]).partition(|it| it["type"] == "BODY");
    let needs_more = |it: &&Value| {
        templates::has_gaps(&it.to_string()) || it["format"].as_str().is_some_and(|format| format != "TEXT")
    };
    let is_usable = template["status"] == "APPROVED" && !others.iter().any(needs_more);
    is_usable.then_some(Template {
        name: text(&template["name"])?,
        language: text(&template["language"])?,
        text: text(&bodies.first()?["text"])?,
    })
}

fn filled_template(Filled { template, values }: &Filled) -> Value {
    let parameter = |(gap, value): &(String, String)| match gap.parse::<u32>() {
        Ok(_) => json!({"type": "text", "text": value}),
        Err(_) => json!({"type": "text", "text": value, "parameter_name": gap}),
    };
    let body = (!values.is_empty())
        .then(|| json!({"type": "body", "parameters": values.iter().map(parameter).collect::<Vec<_>>()}));
    json!({"name": template.name, "language": {"code": template.language}, "components": body.as_slice()})
}
