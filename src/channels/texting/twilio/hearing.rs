//! Twilio's calls to us: messages, receipts, and the steps of a voicemail.

use std::borrow::Cow;
use std::collections::BTreeSet;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use quick_xml::escape::escape;
use url::{Position, Url, form_urlencoded};

use super::{AUTH_TOKEN, GREETING, SIGNING_KEY, errors, split_address};
use crate::channels::texting::connection::Connection;
use crate::channels::texting::webhook::CALL;
use crate::channels::texting::{Heard, Inbound, Media, News, placeholder};
use crate::desk::channels::ChannelKind;
use crate::desk::channels::health::Fault;
use crate::desk::consent::Keyword;
use crate::desk::contacts::identities::{Identity, IdentityKind, international};
use crate::desk::deliveries::DeliveryStatus;
use crate::desk::texts::receipts::Receipt;
use crate::desk::texts::receive::Text;
use crate::platform::text::filled;

const USUAL_GREETING: &str = "Please leave a message after the tone.";
/// The longest that Twilio transcribes.
const VOICEMAIL_SECONDS: u32 = 120;
/// What a withheld number arrives as: ANONYMOUS, RESTRICTED, BLOCKED and UNAVAILABLE on a keypad.
const WITHHELD: [&str; 4] = ["+266696687", "+7378742833", "+2562533", "+86282452253"];

/// In the order in which they are signed.
struct Form<'a>(BTreeSet<(Cow<'a, str>, Cow<'a, str>)>);

pub fn hear(connection: &Connection, call: &Inbound) -> Option<Heard> {
    let (form, url) = (Form(form_urlencoded::parse(call.body).collect()), Url::parse(call.url).ok()?);
    verify(connection, call, &url, &form)?;
    let query =
        |wanted| url.query_pairs().find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned());
    let (kind, to) = split_address(form.get("To").unwrap_or(connection.address()));
    let (kind, news, verbs) = match (form.get("CallSid"), query("step").as_deref()) {
        (Some(_), Some("end")) => (kind, None, "<Hangup/>".to_owned()),
        (Some(call), Some(_)) => (kind, form.sequel(call), String::new()),
        (Some(call), None) => {
            (ChannelKind::Phone, form.call(call), voicemail(connection, &url[..Position::AfterPath]))
        }
        (None, _) if form.get("MessageStatus").is_some_and(|status| !status.starts_with("receiv")) => {
            (kind, form.receipt(query("token")), String::new())
        }
        (None, _) => (kind, form.message(kind), String::new()),
    };
    let answer = format!(r#"<?xml version="1.0" encoding="UTF-8"?><Response>{verbs}</Response>"#);
    Some(Heard {
        news: news.map(|news| ((kind, to.to_owned()), news)).into_iter().collect(),
        answer: Some(answer),
    })
}

/// Twilio signs the address sometimes with its port, and sometimes without.
fn verify(connection: &Connection, call: &Inbound, url: &Url, form: &Form) -> Option<()> {
    let header = |name| call.headers.get(name)?.to_str().ok();
    let key = match header("x-twilio-webhooks-signature-settings") {
        None => hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, connection.key(&AUTH_TOKEN)?),
        Some(settings) => {
            let algorithm =
                match settings.split(',').find_map(|part| part.trim().strip_prefix("algorithm="))? {
                    "HMAC_SHA1" => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
                    "HMAC_SHA256" => hmac::HMAC_SHA256,
                    _ => return None,
                };
            hmac::Key::new(algorithm, connection.key(&SIGNING_KEY)?)
        }
    };
    let signature = BASE64_STANDARD.decode(header("x-twilio-signature")?).ok()?;
    let fields: String = form.0.iter().flat_map(|(name, value)| [&**name, value]).collect();
    let (host, rest) = (&url[..Position::AfterHost], &url[Position::BeforePath..]);
    let spellings =
        [format!("{host}{rest}{fields}"), format!("{host}:{}{rest}{fields}", url.port_or_known_default()?)];
    spellings.iter().find_map(|signed| hmac::verify(&key, signed.as_bytes(), &signature).ok())
}

fn voicemail(connection: &Connection, here: &str) -> String {
    let (greeting, here) =
        (escape(filled(Some(connection.get(&GREETING))).unwrap_or(USUAL_GREETING)), escape(here));
    format!(
        r#"<Say>{greeting}</Say><Record action="{here}?step=end" maxLength="{VOICEMAIL_SECONDS}" recordingStatusCallback="{here}?step=recording" transcribe="true" transcribeCallback="{here}?step=words"/>"#
    )
}

impl Form<'_> {
    fn get(&self, wanted: &str) -> Option<&str> {
        filled(self.0.iter().find(|(name, _)| name == wanted).map(|(_, value)| &**value))
    }

    fn message(&self, kind: ChannelKind) -> Option<News> {
        let file = |number| {
            let content_type = self.get(&format!("MediaContentType{number}")).map(str::to_owned);
            Some(Media {
                source: self.get(&format!("MediaUrl{number}"))?.to_owned(),
                content_type,
                filename: None,
            })
        };
        let media: Vec<_> = (0..).map_while(file).collect();
        let place = self.get("Latitude").map(|_| {
            ["Label", "Address", "Latitude", "Longitude"]
                .iter()
                .filter_map(|name| self.get(name))
                .collect::<Vec<_>>()
                .join(", ")
        });
        let content = match (self.get("Body").or(self.get("ButtonText")), place) {
            (_, Some(place)) => format!("{} {place}", placeholder("location")),
            (Some(body), None) => body.to_owned(),
            (None, None) => placeholder(if media.is_empty() {
                self.get("MessageType").unwrap_or("empty message")
            } else {
                "file"
            }),
        };
        let from = split_address(self.get("From")?).1;
        let identity = if kind == ChannelKind::WhatsApp && !from.starts_with('+') {
            IdentityKind::WhatsApp
        } else {
            IdentityKind::Phone
        };
        let is_number = identity != IdentityKind::Phone || identity.normalize("From", from).is_ok();
        let text = Text {
            provider_id: self.get("MessageSid").or(self.get("SmsSid"))?.to_owned(),
            sender: is_number
                .then(|| Identity { kind: identity, address: from.to_owned() })
                .into_iter()
                .collect(),
            name: self.get("ProfileName").or((!is_number).then_some(from)).map(str::to_owned),
            keyword: match self.get("OptOutType") {
                Some("STOP") => Some(Keyword::Stop),
                Some("START") => Some(Keyword::Start),
                other => other.map(|_| Keyword::Help),
            },
            is_more_than_words: self.get("Body").is_none() || !media.is_empty(),
            written_at: None,
            content,
        };
        Some(News::Text(text, media))
    }

    fn receipt(&self, token: Option<String>) -> Option<News> {
        let status = match self.get("MessageStatus")? {
            "delivered" => DeliveryStatus::Delivered,
            "read" => DeliveryStatus::Read,
            "undelivered" | "failed" | "canceled" => DeliveryStatus::Failed,
            "accepted" | "queued" | "sending" | "sent" => DeliveryStatus::Sent,
            _ => return None,
        };
        let code = self.get("ErrorCode").and_then(|code| code.parse().ok());
        let fault = status.is_failure().then(|| Fault {
            detail: code.map(|code: i64| code.to_string()),
            ..Fault::new(errors::reason(code.unwrap_or(0)))
        });
        Some(News::Receipt(Receipt { token, provider_id: self.get("MessageSid")?.to_owned(), status, fault }))
    }

    fn call(&self, call: &str) -> Option<News> {
        let number = self.get("From").filter(|from| !WITHHELD.contains(from)).and_then(international);
        let text = Text {
            provider_id: call.to_owned(),
            name: self.get("CallerName").or(number.is_none().then_some("Withheld number")).map(str::to_owned),
            sender: number
                .map(|address| Identity { kind: IdentityKind::Phone, address })
                .into_iter()
                .collect(),
            content: CALL.to_owned(),
            ..Text::default()
        };
        Some(News::Text(text, Vec::new()))
    }

    fn sequel(&self, call: &str) -> Option<News> {
        let (id, words, media) = match self.get("TranscriptionSid") {
            Some(id) => (id, Some(self.get("TranscriptionText")?.to_owned()), Vec::new()),
            None => {
                let source = format!(
                    "{}.mp3",
                    self.get("RecordingUrl").filter(|_| self.get("RecordingStatus") == Some("completed"))?
                );
                (
                    self.get("RecordingSid")?,
                    None,
                    vec![Media {
                        source,
                        content_type: Some("audio/mpeg".to_owned()),
                        filename: Some("voicemail.mp3".to_owned()),
                    }],
                )
            }
        };
        Some(News::Sequel { of: call.to_owned(), id: id.to_owned(), words, media })
    }
}
