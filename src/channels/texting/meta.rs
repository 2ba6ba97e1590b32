//! What WhatsApp, Messenger and Instagram have in common: Meta's signature, its Graph API and its errors.

use aws_lc_rs::hmac;
use jiff::Timestamp;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use super::api::{Api, UNAVAILABLE};
use super::connection::Connection;
use super::{Field, Inbound};
use crate::desk::channels::health::Fault;
use crate::desk::consent;
use crate::desk::deliveries::setback::Setback;
use crate::desk::texts::clearance::{NEEDS_TEMPLATE, WINDOW_CLOSED};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};

pub const GRAPH_URL: &str = "https://graph.facebook.com/v26.0";
pub const GUIDE: &str =
    "Give it, with the verify token, as the webhook of your app at Meta, and subscribe to messages.";
pub const ACCESS_TOKEN: Field =
    Field::secret("access_token", "Access token", "A lasting one that may send messages for the account.");
pub const APP_SECRET: Field = Field::secret(
    "app_secret",
    "App secret",
    "Meta signs its calls with it. It is in the app's basic settings; for Instagram, take the Instagram app secret.",
);
pub const VERIFY_TOKEN: Field =
    Field::plain("verify_token", "Verify token", "Without it, one is made for you.").optional();

/// The call's JSON, if Meta signed it.
pub fn verified(connection: &Connection, call: &Inbound) -> Option<Value> {
    let signature =
        hex::decode(call.headers.get("x-hub-signature-256")?.as_bytes().strip_prefix(b"sha256=")?).ok()?;
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, connection.key(&APP_SECRET)?), call.body, &signature)
        .ok()?;
    Some(serde_json::from_slice(call.body).unwrap_or_default())
}

pub fn graph(api: &Api, method: Method, path: &str) -> Result<RequestBuilder, Setback> {
    Ok(api
        .request(method, &format!("{}/{path}", api.connection.api_url()))?
        .bearer_auth(api.connection.get(&ACCESS_TOKEN)))
}

pub fn checked_id(connection: &Connection, field: &Field) -> Result<String> {
    let id = connection.get(field);
    match id.chars().all(|c| c.is_ascii_digit()) {
        true => Ok(id.to_owned()),
        false => {
            Err(Error::invalid(field.name, format!("`{}` is Meta's id, which has only digits.", field.name)))
        }
    }
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Meta gives ids and times now as text, now as numbers.
pub fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .map(str::to_owned)
        .or(value.as_i64().map(|number| number.to_string()))
        .filter(|text| !text.is_empty())
}

pub fn time(value: &Value, milliseconds_each: i64) -> Option<Time> {
    Timestamp::from_millisecond(text(value)?.parse::<i64>().ok()?.checked_mul(milliseconds_each)?)
        .ok()
        .map(Time::from)
}

pub fn of_answer(answer: &Value) -> Option<Setback> {
    explain(&answer["error"])
}

pub fn explain(error: &Value) -> Option<Setback> {
    let code = error["code"].as_i64()?;
    let said = [&error["error_data"]["details"], &error["message"], &error["title"]]
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or_default();
    let fault = |reason| Fault::saying(reason, format!("{code} {said}"));
    let reason = match (code, error["error_subcode"].as_i64()) {
        (10, Some(2018278 | 2534022)) => WINDOW_CLOSED,
        (131047, _) => NEEDS_TEMPLATE,
        (131050, _) => consent::UNSUBSCRIBED,
        (551 | 131026, _) | (10, Some(2018108)) | (100, Some(2018001)) | (200, Some(1545041)) => {
            "This person cannot be reached here."
        }
        (131030, _) => "A test number sends only to those on its list.",
        (131049, _) => "Meta held it back, as they have had many marketing messages.",
        (131051..=131053, _) => {
            "Its file is too large, of a kind that cannot be sent, or out of Meta's reach."
        }
        (132000..=132016, _) => "Its template is gone, paused, or not filled as it must be.",
        // An unknown error, after which the message may or may not have been taken.
        (1 | 131000, _) => return None,
        // An outage, or someone who has blocked the page.
        (2, _) => return Some(Setback { is_the_channels: false, ..fault(UNAVAILABLE).into() }),
        (131056, _) => {
            return Some(Setback {
                is_the_channels: false,
                ..fault("Too many have gone to this person at once.").into()
            });
        }
        (4 | 17 | 32 | 613 | 80007 | 130429 | 131016, _) => {
            return Some(fault(UNAVAILABLE).into());
        }
        (0 | 190, _) => {
            return Some(fault("Meta does not accept the access token. It may have expired.").into());
        }
        (10 | 200..=299 | 368 | 131031 | 131042 | 131048, _) => {
            return Some(Setback::breakdown(fault(
                "Meta does not let this account send. Check its permissions, payment and standing.",
            )));
        }
        _ => "Meta could not deliver it.",
    };
    Some(Setback::refusal(fault(reason)))
}
