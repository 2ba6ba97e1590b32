//! Twilio's error codes in plain words.

use serde_json::Value;

use crate::channels::texting::api::UNAVAILABLE;
use crate::desk::channels::health::Fault;
use crate::desk::consent;
use crate::desk::deliveries::setback::Setback;
use crate::desk::texts::clearance::NEEDS_TEMPLATE;

pub fn of_answer(answer: &Value) -> Option<Setback> {
    let (code, message) = (answer["code"].as_i64()?, answer["message"].as_str().unwrap_or_default());
    let fault = |reason| Fault::saying(reason, format!("{code} {message}"));
    Some(match code {
        // After an internal error, the message may or may not have been taken.
        20500..20600 => return None,
        20429 | 21611 | 63017 | 63018 => fault(UNAVAILABLE).into(),
        63038 => fault("The Twilio account has sent all that it may in a day.").into(),
        10001 | 20003 | 20005 | 20404 | 30002 => {
            fault("Twilio does not accept the account's SID and token, or the account is suspended.").into()
        }
        21212 | 21606 | 21659 | 21660 | 63007 => Setback::breakdown(fault(
            "The channel's number is not one that this Twilio account can send from.",
        )),
        21609 => {
            Setback::breakdown(fault("Twilio does not accept the desk's public_url as an address to call."))
        }
        _ if matches!(answer["status"].as_i64(), Some(429 | 500..)) => return None,
        code => Setback::refusal(fault(reason(code))),
    })
}

pub fn reason(code: i64) -> &'static str {
    match code {
        21610 => consent::STOPPED,
        63033 | 63050 => consent::UNSUBSCRIBED,
        63016 => NEEDS_TEMPLATE,
        21211 | 30005 => "The number does not exist.",
        21614 | 30006 => "The number cannot receive texts.",
        21408 => "The Twilio account is not allowed to send to that country.",
        21608 => "A trial account sends only to numbers that it has verified.",
        21617 => "It is too long.",
        30003 => "The phone is off or out of reach.",
        30004 | 30007 => "The carrier or the recipient blocked it.",
        30032 | 30034 => "The channel's number is not registered for texting in the US.",
        63003 | 63024 => "The number is not on WhatsApp.",
        11200 | 11751 | 12300 | 21620 | 63019 | 63021 => {
            "Its file is too large, of a kind that cannot be sent, or out of Twilio's reach."
        }
        _ => "Twilio could not deliver it.",
    }
}
