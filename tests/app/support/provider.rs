use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use aws_lc_rs::hmac;
use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use helpdesk::platform::secret::random_hex;
use tokio::net::TcpListener;

use super::*;

const TOKEN: &str = "12345";
const APP_SECRET: &str = "test-app-secret";
const ACCOUNT: &str = "400500600";
const NUMBER: &str = "+15555550100";
const TEMPLATE: &str = "Hi {{1}}, your order {{2}} is ready.";

/// Twilio's API and Meta's, refusing what their documentation says they refuse.
#[derive(Clone)]
pub struct Provider {
    pub url: String,
    /// Where files are, which must never see a credential.
    pub storage: Site,
    state: Arc<Mutex<Record>>,
}

#[derive(Default)]
struct Record {
    /// Each with `id`, `to`, `from`, `text`, and `wire` as it came.
    sent: Vec<Value>,
    troubles: VecDeque<Trouble>,
    asked: Vec<String>,
}

#[derive(Clone)]
pub enum Trouble {
    None,
    /// The message is not taken.
    Refuses(u16, Value),
    /// It is taken, and a gateway loses the answer.
    LosesAnswer,
}

/// A channel of a desk, from the provider's side. `kind` is sms, twilio_whatsapp, whatsapp, messenger or instagram.
pub struct Line {
    pub desk: Desk,
    pub provider: Provider,
    pub kind: &'static str,
    pub id: Value,
    pub webhook: String,
}

impl Desk {
    pub async fn line(&self, kind: &'static str) -> Line {
        let provider = Provider::start().await;
        let twilio = |number: String| json!({"type": "twilio", "account_sid": "AC1", "auth_token": TOKEN, "number": number});
        let meta = |field: &str| json!({"type": kind, field: ACCOUNT, "access_token": TOKEN, "app_secret": APP_SECRET});
        let mut input = match kind {
            "sms" => twilio("+1 (555) 555-0100".to_owned()),
            "twilio_whatsapp" => twilio(format!("whatsapp:{NUMBER}")),
            "whatsapp" => meta("phone_number_id"),
            "messenger" => meta("page_id"),
            _ => meta("instagram_id"),
        };
        (input["api_url"], input["business_account_id"]) =
            (json!(provider.url), json!((kind == "whatsapp").then_some("100")));
        let saved = self.call("connect_channel", input).await;
        self.settle().await;
        Line {
            desk: self.clone(),
            provider,
            kind,
            id: saved["channel"]["id"].clone(),
            webhook: text(&saved["channel"]["webhook_url"]).to_owned(),
        }
    }
}

impl Line {
    pub const KINDS: [&str; 5] = ["sms", "twilio_whatsapp", "whatsapp", "messenger", "instagram"];

    pub fn is_twilio(&self) -> bool {
        matches!(self.kind, "sms" | "twilio_whatsapp")
    }

    /// What the provider posts when `from`, in digits, writes `words`.
    pub fn message(&self, id: &str, from: &str, words: &str) -> Value {
        let (prefix, now) =
            (if self.kind == "sms" { "" } else { "whatsapp:" }, self.desk.platform.clock.now().as_second());
        self.envelope(match self.kind {
            "whatsapp" => json!({
                "contacts": [{"wa_id": from, "profile": {"name": "Mira"}}],
                "messages": [{"id": id, "from": from, "timestamp": now.to_string(), "type": "text", "text": {"body": words}}],
            }),
            "messenger" | "instagram" => json!({"sender": {"id": from}, "timestamp": now * 1000, "message": {"mid": id, "text": words}}),
            _ => json!({"MessageSid": id, "From": format!("{prefix}+{from}"), "To": format!("{prefix}{NUMBER}"), "Body": words, "NumMedia": "0", "FromCity": ""}),
        })
    }

    pub fn envelope(&self, mut news: Value) -> Value {
        match self.kind {
            "whatsapp" => {
                news["metadata"] = json!({"phone_number_id": ACCOUNT});
                json!({"entry": [{"id": "100", "changes": [{"field": "messages", "value": news}]}]})
            }
            "messenger" | "instagram" => json!({"entry": [{"id": ACCOUNT, "messaging": [news]}]}),
            _ => news,
        }
    }

    pub async fn post(&self, body: &Value) -> Page {
        self.post_signed(&self.webhook, body, if self.is_twilio() { TOKEN } else { APP_SECRET }).await
    }

    pub async fn post_to(&self, url: &str, body: &Value) -> Page {
        self.post_signed(url, body, TOKEN).await
    }

    pub async fn post_signed(&self, url: &str, body: &Value, key: &str) -> Page {
        let sign =
            |algorithm, text: &str| hmac::sign(&hmac::Key::new(algorithm, key.as_bytes()), text.as_bytes());
        let request = if self.is_twilio() {
            let mut fields: Vec<_> =
                body.as_object().unwrap().iter().map(|(name, value)| (&**name, text(value))).collect();
            let form = http().post(url).form(&fields);
            fields.sort();
            let signed = fields.iter().fold(url.to_owned(), |all, (name, value)| all + name + value);
            form.header(
                "X-Twilio-Signature",
                BASE64_STANDARD.encode(sign(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, &signed)),
            )
        } else {
            let body = format!("{body:#}");
            http()
                .post(url)
                .header(
                    "X-Hub-Signature-256",
                    format!("sha256={}", hex::encode(sign(hmac::HMAC_SHA256, &body))),
                )
                .body(body)
        };
        Browser::send(request).await
    }

    /// Returns the conversation.
    pub async fn say(&self, from: &str, words: &str) -> Value {
        assert_eq!(self.post(&self.message(&random_hex::<8>(), from, words)).await.status, 200);
        self.latest().await
    }

    pub async fn latest(&self) -> Value {
        let sql = "SELECT conversation_id FROM messages WHERE kind = 'incoming' ORDER BY id DESC";
        json!(self.desk.sql::<helpdesk::platform::id::ConversationId>(sql).await)
    }

    /// A receipt for something that was sent by Twilio or WhatsApp.
    pub async fn report(&self, sent: &Value, status: &str, code: Option<u32>) {
        let page = if self.is_twilio() {
            let code = code.map(|code| code.to_string()).unwrap_or_default();
            self.post_to(
                text(&sent["wire"]["StatusCallback"]),
                &json!({"MessageSid": sent["id"], "MessageStatus": status, "ErrorCode": code}),
            )
            .await
        } else {
            let receipt = json!({"id": sent["id"], "status": status, "errors": [{"code": code}], "biz_opaque_callback_data": sent["wire"]["biz_opaque_callback_data"]});
            self.post(&self.envelope(json!({"statuses": [receipt]}))).await
        };
        assert_eq!(page.status, 200);
    }
}

impl Provider {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let provider = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            storage: Site::start().await,
            state: Arc::default(),
        };
        tokio::spawn(
            axum::serve(listener, axum::Router::new().fallback(answer).with_state(provider.clone()))
                .into_future(),
        );
        provider
    }

    pub fn sent(&self) -> Value {
        json!(self.state.lock().unwrap().sent)
    }

    pub fn last(&self) -> Value {
        self.state.lock().unwrap().sent.last().cloned().expect("nothing was sent")
    }

    pub fn asked(&self) -> Vec<String> {
        self.state.lock().unwrap().asked.clone()
    }

    /// For the next sends, one each.
    pub fn expect(&self, troubles: impl IntoIterator<Item = Trouble>) {
        self.state.lock().unwrap().troubles = troubles.into_iter().collect();
    }

    fn take(&self, checked: Option<[Value; 3]>, wire: Value) -> Response {
        let Some([to, from, text]) = checked else {
            return (StatusCode::BAD_REQUEST, Json(json!({"code": 21602, "error": {"code": 100}})))
                .into_response();
        };
        let (mut record, id) = (self.state.lock().unwrap(), random_hex::<8>());
        let trouble = record.troubles.pop_front();
        if let Some(Trouble::Refuses(status, body)) = trouble {
            return (StatusCode::from_u16(status).unwrap(), Json(body)).into_response();
        }
        record.sent.push(json!({"id": id, "to": to, "from": from, "text": text, "wire": wire}));
        match trouble {
            Some(Trouble::LosesAnswer) => StatusCode::GATEWAY_TIMEOUT.into_response(),
            _ => Json(json!({"sid": id, "message_id": id, "messages": [{"id": id}]})).into_response(),
        }
    }
}

async fn answer(
    State(provider): State<Provider>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    provider.state.lock().unwrap().asked.push(format!("{method} {uri}"));
    let (path, header) = (uri.path(), |name| {
        headers.get(name).map_or("", |value: &axum::http::HeaderValue| value.to_str().unwrap())
    });
    let is_twilios = path.starts_with("/2010-04-01/Accounts/AC1") || path.starts_with("/v1/");
    let credential = if is_twilios {
        format!("Basic {}", BASE64_STANDARD.encode(format!("AC1:{TOKEN}")))
    } else {
        format!("Bearer {TOKEN}")
    };
    if header("authorization") != credential {
        return (StatusCode::UNAUTHORIZED, Json(json!({"code": 20003, "error": {"code": 190}})))
            .into_response();
    }
    let json: Value = serde_json::from_slice(&body)
        .ok()
        .filter(|_| header("content-type") == "application/json")
        .unwrap_or_default();
    let found = match (method.as_str(), path.trim_start_matches("/2010-04-01/Accounts/AC1")) {
        ("POST", "/Messages.json") if header("content-type") == "application/x-www-form-urlencoded" => {
            let form = json!(url::form_urlencoded::parse(&body).collect::<HashMap<_, _>>());
            return provider.take(twilio_message(&form), form);
        }
        ("POST", "/400500600/messages") => return provider.take(whatsapp_message(&json), json),
        ("POST", "/me/messages") => return provider.take(messenger_message(&json), json),
        ("POST", "/100/subscribed_apps" | "/400500600/subscribed_apps") | ("GET", ".json" | "/400500600") => {
            json!({"success": true})
        }
        ("GET", "/v1/ContentAndApprovals") => json!({"contents": [
            {"sid": "HX1", "variables": {"1": "a", "2": "b"}, "types": {"twilio/text": {"body": TEMPLATE}}, "approval_requests": {"status": "approved"}},
            {"sid": "HX2", "types": {"twilio/text": {"body": "Unapproved"}}, "approval_requests": {"status": "rejected"}},
        ]}),
        ("GET", "/100/message_templates") if uri.to_string().contains("after=two") => {
            json!({"data": [{"name": "ready", "language": "en_US", "status": "APPROVED", "components": [{"type": "BODY", "text": TEMPLATE}]}]})
        }
        ("GET", "/100/message_templates") => {
            json!({"paging": {"next": "more", "cursors": {"after": "two"}}, "data": [
                {"name": "no", "language": "en", "status": "REJECTED", "components": [{"type": "BODY", "text": "Unapproved"}]},
                {"name": "photo", "language": "en", "status": "APPROVED", "components": [{"type": "HEADER", "format": "IMAGE"}, {"type": "BODY", "text": "Look"}]},
            ]})
        }
        ("GET", "/777") => json!({"url": format!("{}/media", provider.url)}),
        ("GET", "/media" | "/Recordings/RE1.mp3") => {
            return Redirect::temporary(&format!("{}/file", provider.storage.url)).into_response();
        }
        ("GET", _) if uri.query().is_some_and(|query| query.starts_with("fields=")) => {
            json!({"first_name": "Mira", "last_name": "Sol"})
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    Json(found).into_response()
}

fn twilio_message(form: &Value) -> Option<[Value; 3]> {
    let (to, from) = (form["To"].as_str()?, form["From"].as_str()?);
    let contents: Vec<_> =
        ["Body", "MediaUrl", "ContentSid"].iter().filter_map(|name| form[name].as_str()).collect();
    let digits = to.trim_start_matches("whatsapp:").strip_prefix('+')?;
    let is_right = contents.len() == 1
        && (1..=1600).contains(&contents[0].encode_utf16().count())
        && to.starts_with("whatsapp:") == from.starts_with("whatsapp:");
    (is_right && digits.parse::<u64>().is_ok()).then(|| [json!(digits), json!(from), json!(contents[0])])
}

fn whatsapp_message(body: &Value) -> Option<[Value; 3]> {
    let content = &body[body["type"].as_str()?];
    let words = ["body", "link", "name"].iter().find_map(|name| content[name].as_str())?;
    let to = body["to"].as_str().filter(|to| to.parse::<u64>().is_ok()).xor(body["recipient"].as_str())?;
    (body["messaging_product"] == "whatsapp" && words.chars().count() <= 4096)
        .then(|| [json!(to), json!(ACCOUNT), json!(words)])
}

fn messenger_message(body: &Value) -> Option<[Value; 3]> {
    let words =
        body["message"]["text"].as_str().xor(body["message"]["attachment"]["payload"]["url"].as_str())?;
    (body["messaging_type"] == "RESPONSE" && words.chars().count() <= 2000)
        .then(|| [body["recipient"]["id"].clone(), json!(ACCOUNT), json!(words)])
}
