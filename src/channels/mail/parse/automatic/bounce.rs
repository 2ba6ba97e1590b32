//! Recognising what a mail server reports about a mail: a failure, a delay or a complaint.

use super::clues::Clues;
use super::sender::Sender;
use super::{auto_reply, wording};
use crate::channels::mail::parse::mime::Part;
use crate::platform::phrases::Phrases;

pub const STATUS_TYPES: [&str; 2] = ["message/delivery-status", "message/global-delivery-status"];
const ORIGINAL_TYPES: [&str; 3] = ["message/rfc822", "message/global", "text/rfc822-headers"];

/// Of these, a parcel cannot be meant.
static MAIL_SUBJECTS: Phrases = Phrases::new(
    "delivery status notification|mail delivery|undelivered mail|undeliverable:|undeliverable mail|\
    undeliverable message|returned mail|mail system error|mail failure|mail could not be delivered|\
    message delivery fail|message not delivered|email delivery fail|non-delivery report|warning: could not send|\
    warning: message|delayed mail|\
    unzustellbar:|non remis :|non remis:|no se puede entregar:|non recapitabile:|onbestelbaar:|メールエラー|退信|\
    メール送信エラー|系统退信",
);
static SUBJECTS: Phrases = Phrases::new(
    "undeliver|delivery fail|delivery status|delivery notification|delivery report|delivery problem|delivery error|\
    delivery delayed|delivery has failed|failure notice|failure delivery|failed delivery|non-delivery|\
    nondeliver|not delivered|not be delivered|unable to deliver|returned message|returned to sender|user unknown|\
    message rejected|message blocked|error sending|unzustellbar|nicht zugestellt|zustellung|non remis|\
    non distribu|échec de|no entregado|no se pudo entregar|não entregue|não é possível entregar|mancata consegna|\
    niet bezorgd|olevererbar|kan ikke leveres|niedostarcz|nedoručiteln|kézbesíthetetlen|teslim edilem|недоставлен|\
    не доставлено|не удается доставить|配信不能|配信でき|送信でき|エラー通知|未送达|无法投递|無法傳遞|배달되지|전송 실패",
);
pub static FAILURES: Phrases = Phrases::new(
    "not be delivered|not delivered|n't be delivered|n't delivered|not been delivered|unable to deliver|\
    able to deliver|undeliverable|delivery has failed|delivery failed|failed permanently|permanent error|\
    permanent failure|fatal error|delivery problems|delivery to the following|did not reach the following|\
    could not deliver|could not be reached|user unknown|unknown user|no such user|invalid user|unknown recipient|\
    invalid recipient|recipient not found|user not found|address not found|mailbox is full|mailbox full|\
    mailbox unavailable|over quota|quota exceeded|not listed in|host unknown|host not found|was rejected|were rejected|\
    nicht zugestellt|pas pu être remis|pas pu être distribué|no se pudo entregar|não foi entregue|\
    impossibile recapitare|niet worden bezorgd|не может быть доставлено|не доставлено|送信できません|配信できません|\
    not a member of|not allowed to post|error occurred while trying to deliver|\
    届きません|无法投递|無法傳遞",
);
static GOODS: Phrases = Phrases::new("parcel|package|order|shipment|paket|bestellung|colis|commande|pedido");
static RETURNED_HEADERS: Phrases = Phrases::new(
    "received: from |received: by |message-id: |final-recipient: |reporting-mta: |rcpt to:|original message follows",
);

pub fn is_one(mail: &Part, clues: &Clues) -> bool {
    let is_status_report =
        matches!(&*mail.parameter("report-type"), "delivery-status" | "global-delivery-status");
    if is_status_report || is_complaint(mail) || clues.sender == Sender::Daemon {
        return true;
    }
    // Whoever forwards a bounce, or types one into a form, passes on all the signs below.
    if clues.is_relayed || (clues.prefix.is_some() && !clues.has_no_return_path) {
        return false;
    }
    let names_mail = MAIL_SUBJECTS.begin(&clues.subject);
    // What follows a colon is the subject of the returned mail, which may well be about goods.
    let title = clues.subject.split(':').next().unwrap_or_default();
    let is_titled = MAIL_SUBJECTS.occur_in(&clues.subject)
        || (SUBJECTS.occur_in(&clues.subject) && !GOODS.occur_in(title));
    let has_status = mail.find(&STATUS_TYPES).is_some();
    let has_original = mail.find(&ORIGINAL_TYPES).is_some() || RETURNED_HEADERS.occur_in(&clues.opening);
    let has_code = has_reply_code(&clues.opening) || has_status_code(&clues.opening);
    let has_words = FAILURES.occur_in(&clues.opening);
    let (tells_failure, names_recipient) = (has_code || has_words, clues.opening.contains('@'));
    let is_marked = clues.has_no_return_path || clues.is_auto_submitted;
    let is_from_server = clues.sender == Sender::Administrator && clues.has_no_return_path;
    if mail.headers.has("X-Failed-Recipients")
        || (is_marked && (has_status || (names_mail && (has_code || has_original))))
        // Some servers mark a bounce as they would an absence note.
        || (auto_reply::is_marked(&mail.headers) && has_code && (is_titled || has_words))
        || (clues.has_no_return_path && (names_mail || (tells_failure && (has_code || has_original))))
        || (is_from_server && tells_failure)
    {
        return true;
    }
    if (clues.has_no_return_path && has_words) || (is_from_server && (has_original || names_recipient)) {
        return !auto_reply::is_one(mail, clues);
    }
    if !is_marked && !has_status && asks_about_it(&clues.own_words) {
        return false;
    }
    match clues.sender {
        Sender::Daemon | Sender::Administrator => {
            has_status
                || names_mail
                || (is_titled && (has_code || has_original || is_marked))
                || (is_titled && has_words && (names_recipient || !GOODS.occur_in(&clues.opening)))
                || (tells_failure && has_original)
        }
        Sender::NoReply => {
            has_status
                || (tells_failure && has_original)
                || (names_mail && (has_code || (has_words && names_recipient)))
        }
        Sender::Anyone => false,
    }
}

/// A server asks nothing, though the mail that it returns may.
fn asks_about_it(text: &str) -> bool {
    let end = ["subject:", "received:"].into_iter().filter_map(|header| text.find(header)).min();
    wording::asks(&text[..end.unwrap_or(text.len())])
}

/// A feedback report (RFC 5965), or Hotmail's older kind.
pub fn is_complaint(mail: &Part) -> bool {
    let is_report = mail.content_type.mimetype == "multipart/report";
    mail.parameter("report-type") == "feedback-report"
        || (is_report && mail.find(&["message/feedback-report"]).is_some())
        || (mail.headers.text("Subject").starts_with("complaint about message from ")
            && mail.find(&ORIGINAL_TYPES).is_some())
}

/// A server's refusal, such as "said: 550". Elsewhere in a sentence the number may be a price.
pub fn has_reply_code(text: &str) -> bool {
    std::iter::once("").chain(words(text)).zip(words(text)).any(|(before, word)| {
        matches!(word.as_bytes(), [b'4' | b'5', b'2' | b'5' | b'7', b'0'..=b'4'])
            && (before.is_empty() || before == "returned" || before.ends_with([':', ';', '<', '>']))
    })
}

/// A status such as 5.1.1 (RFC 3463).
pub fn has_status_code(text: &str) -> bool {
    words(text).any(|word| match word.as_bytes() {
        [b'4' | b'5', b'.', b'0'..=b'7', b'.', detail @ ..] => {
            (1..=3).contains(&detail.len()) && detail.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '-', '(', ')', '#', '[', ']', ',', '\'']).filter(|word| !word.is_empty())
}
