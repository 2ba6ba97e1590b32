//! Twilio: SMS, MMS, WhatsApp, and calls that leave a voicemail.

mod errors;
mod hearing;

use reqwest::{Method, RequestBuilder};
use serde_json::{Map, Value, json};

use super::api::{Api, id_in, parse_url};
use super::connection::{API_URL, Connection};
use super::{Asking, Card, Dispatch, Field, Heard, Inbound, Part, Provider};
use crate::desk::channels::ChannelKind;
use crate::desk::contacts::identities::international;
use crate::desk::deliveries::setback::Setback;
use crate::desk::texts::templates::Template;
use crate::platform::error::{Error, Result};
use crate::platform::outbound::Answer;

const ACCOUNT_SID: Field =
    Field::plain("account_sid", "Account SID", "From Twilio's console. It begins with AC.");
const AUTH_TOKEN: Field =
    Field::secret("auth_token", "Auth token", "The account's own, since Twilio signs its calls with it.");
const NUMBER: Field =
    Field::plain("number", "Number", "Such as +15555550100, or whatsapp:+15555550100 for a WhatsApp sender.");
const GREETING: Field =
    Field::plain("greeting", "Voicemail greeting", "What callers hear before the tone.").optional();
const SIGNING_KEY: Field =
    Field::secret("signing_key", "Shared key", "Only if the account signs its webhooks with one.").optional();
const WHATSAPP: &str = "whatsapp:";
const CONTENT_API: &str = "https://content.twilio.com";
const MAX_TEMPLATE_PAGES: usize = 20;

const CARD: Card = Card {
    word: "twilio",
    title: "Twilio",
    fields: &[ACCOUNT_SID, AUTH_TOKEN, NUMBER, GREETING, SIGNING_KEY],
    guide: "In the number's settings at Twilio, give it for messages that come in, and for calls too if they should leave a voicemail.",
    api_url: "https://api.twilio.com",
    longest: 1_600,
    size_of: char::len_utf16,
    has_many_numbers: true,
    has_handshake: false,
    lacks_names: false,
};

pub struct Twilio;

impl Provider for Twilio {
    fn card(&self) -> &Card {
        &CARD
    }

    fn identify(&self, connection: &Connection) -> Result<(ChannelKind, String)> {
        if !connection.get(&ACCOUNT_SID).chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(Error::invalid(
                ACCOUNT_SID.name,
                "`account_sid` has only letters and digits, and begins with AC.",
            ));
        }
        let given = connection.get(&NUMBER).to_lowercase();
        let (kind, number) = split_address(&given);
        let is_short_code = (5..=6).contains(&number.len()) && number.chars().all(|c| c.is_ascii_digit());
        let number = international(number).or(is_short_code.then(|| number.to_owned()));
        Ok((
            kind,
            number.ok_or_else(|| {
                Error::invalid(NUMBER.name, "`number` needs its country's code, as in +15555550100.")
            })?,
        ))
    }

    fn hear(&self, connection: &Connection, call: &Inbound) -> Option<Heard> {
        hearing::hear(connection, call)
    }

    fn send<'a>(&'a self, api: &'a Api, Dispatch { to, token, part }: &'a Dispatch) -> Asking<'a, String> {
        Box::pin(async move {
            let prefix = if api.connection.channel.kind == ChannelKind::WhatsApp { WHATSAPP } else { "" };
            let callback = api.connection.webhook_url(&api.platform.config)
                + &token.map(|token| format!("?token={token}")).unwrap_or_default();
            let mut form = vec![
                ("To", format!("{prefix}{to}")),
                ("From", format!("{prefix}{}", api.connection.address())),
                ("StatusCallback", callback),
            ];
            match part {
                Part::Text(text) => form.push(("Body", text.to_string())),
                Part::File(_, url) => form.push(("MediaUrl", url.clone())),
                Part::Template(filled) => {
                    let values: Map<_, _> =
                        filled.values.iter().map(|(gap, value)| (gap.clone(), json!(value))).collect();
                    form.push(("ContentSid", filled.template.name.clone()));
                    form.extend(
                        (!values.is_empty()).then(|| ("ContentVariables", Value::from(values).to_string())),
                    );
                }
            }
            let request =
                signed(api, Method::POST, &format!("{}/Messages.json", account_url(api)))?.form(&form);
            id_in(&api.tell(request, errors::of_answer).await?["sid"])
        })
    }

    fn fetch<'a>(&'a self, api: &'a Api, source: &'a str) -> Asking<'a, Answer> {
        Box::pin(async move {
            let url = parse_url(source)?;
            let is_twilios = url.origin() == parse_url(api.connection.api_url())?.origin()
                || (url.scheme() == "https"
                    && url.domain().is_some_and(|host| host.ends_with(".twilio.com")));
            api.download(
                if is_twilios {
                    signed(api, Method::GET, source)?
                } else {
                    api.request(Method::GET, source)?
                },
                &url,
            )
            .await
        })
    }

    fn check<'a>(&'a self, api: &'a Api) -> Asking<'a, ()> {
        Box::pin(async move {
            api.ask(signed(api, Method::GET, &format!("{}.json", account_url(api)))?, errors::of_answer)
                .await
                .map(drop)
        })
    }

    fn templates<'a>(&'a self, api: &'a Api) -> Asking<'a, Vec<Template>> {
        Box::pin(async move {
            let host =
                if api.connection.get(&API_URL).is_empty() { CONTENT_API } else { api.connection.api_url() };
            let (mut templates, mut next) =
                (Vec::new(), Some(format!("{host}/v1/ContentAndApprovals?PageSize=100")));
            for _ in 0..MAX_TEMPLATE_PAGES {
                let Some(url) = next.filter(|url| url.starts_with(&format!("{host}/"))) else { break };
                let page = api.ask(signed(api, Method::GET, &url)?, errors::of_answer).await?;
                templates.extend(page["contents"].as_array().into_iter().flatten().filter_map(template));
                next = page["meta"]["next_page_url"].as_str().map(str::to_owned);
            }
            Ok(templates)
        })
    }
}

/// Only one that is approved, and has all of its gaps in its text.
fn template(content: &Value) -> Option<Template> {
    let text = content["types"].as_object()?.values().find_map(|kind| kind["body"].as_str())?;
    let is_whole = content["variables"]
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .all(|gap| text.contains(&format!("{{{{{gap}}}}}")));
    let (name, language) =
        (content["sid"].as_str()?.to_owned(), content["language"].as_str().unwrap_or_default().to_owned());
    (is_whole && content["approval_requests"]["status"] == "approved").then(|| Template {
        name,
        language,
        text: text.to_owned(),
    })
}

fn split_address(address: &str) -> (ChannelKind, &str) {
    address.strip_prefix(WHATSAPP).map_or((ChannelKind::Sms, address), |rest| (ChannelKind::WhatsApp, rest))
}

fn account_url(api: &Api) -> String {
    format!("{}/2010-04-01/Accounts/{}", api.connection.api_url(), api.connection.get(&ACCOUNT_SID))
}

fn signed(api: &Api, method: Method, url: &str) -> Result<RequestBuilder, Setback> {
    Ok(api
        .request(method, url)?
        .basic_auth(api.connection.get(&ACCOUNT_SID), Some(api.connection.get(&AUTH_TOKEN))))
}
