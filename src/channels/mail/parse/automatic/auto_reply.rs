//! Recognising out-of-office notes, acknowledgements and read receipts.

use super::clues::Clues;
use super::sender::Sender;
use super::wording::{self, ABSENCE};
use crate::channels::mail::parse::headers::Headers;
use crate::channels::mail::parse::mime::Part;
use crate::channels::mail::parse::subject::{Prefix, untagged};
use crate::platform::phrases::Phrases;

/// What responders call their mail.
static NAMES: Phrases = Phrases::new(
    "automatic reply|automatic response|automated reply|automated response|auto reply|auto-reply|autoreply|\
    auto response|auto-response|autoresponse|\
    automatische antwort|autoantwort|abwesenheitsnotiz|réponse automatique|respuesta automática|\
    resposta automática|resposta automàtica|risposta automatica|automatisch antwoord|automatiskt svar|\
    automatisk svar|autosvar|automaattinen vastaus|automaatvastus|odpowiedź automatyczna|automatyczna odpowiedź|\
    autoodpowiedź|automatická odpověď|automatická odpoveď|automatikus válasz|răspuns automat|automatski odgovor|\
    samodejni odgovor|otomatik yanıt|otomatik cevap|balasan otomatis|trả lời tự động|αυτόματη απάντηση|\
    автоматический ответ|автоответ|автоматична відповідь|автоматичен отговор|תשובה אוטומטית|מענה אוטומטי|رد تلقائي|\
    پاسخ خودکار|ตอบกลับอัตโนมัติ|自动回复|自动答复|自動回覆|自動回复|自動返信|自動応答|자동 회신|자동 응답",
);
/// What they call an absence note. A person may do so too.
static ABSENCE_NAMES: Phrases = Phrases::new(
    "out of office|out of the office|out-of-office|out of office reply|out of office notice|out of office message|\
    out of office notification|ooo|away from my mail|vacation|vacation reply|on vacation|abwesend|abwesenheit|\
    nicht im büro|absence|absent|absence du bureau|message d'absence|fuera de la oficina|ausente|ausência|\
    fuori sede|fuori ufficio|afwezig|afwezigheidsbericht|frånvaro|fravær|poissa|poza biurem|mimo kancelář|\
    вне офиса|нет на месте|不在|不在通知|부재중",
);
/// With these a subject states an absence, as Lotus Notes does, and does not merely mention one.
static STATEMENTS: Phrases =
    Phrases::new(" is out of| ist außer haus| ist abwesend| est absent| está ausente|office until");
/// What they call an acknowledgement. So does a clerk who writes one.
static RECEIPT_NAMES: Phrases = Phrases::new(
    "acknowledgement|acknowledgment|thank you for your e|thank you for contacting|we have received your|\
    we received your|we've received your|eingangsbestätigung|empfangsbestätigung|accusé de réception|\
    acuse de recibo|ontvangstbevestiging",
);

pub fn is_one(mail: &Part, clues: &Clues) -> bool {
    if is_marked(&mail.headers) || mail.parameter("report-type") == "disposition-notification" {
        return true;
    }
    // A contact form is sent by a program too, but it answers nothing.
    let may_be_form = clues.is_relayed || (clues.sender == Sender::NoReply && !clues.has_no_return_path);
    if clues.prefix == Some(Prefix::Forward) || (may_be_form && !mail.headers.has("In-Reply-To")) {
        return false;
    }
    by_text(&mail.headers, clues) || (clues.prefix.is_none() && by_subject(&mail.headers, clues))
}

fn by_text(headers: &Headers, clues: &Clues) -> bool {
    let text = &clues.own_words;
    let is_declared = wording::declares_auto_reply(text);
    let answers_by_program = headers.has("In-Reply-To") && is_by_program(headers, clues);
    (answers_by_program && (is_declared || wording::is_absence_note(text)))
        || (is_declared && wording::tells_of_return(text))
        || (clues.has_no_return_path
            && (clues.sender == Sender::NoReply || is_declared || ABSENCE.occur_in(text)))
}

/// A person may choose any subject, so each kind needs a second sign.
fn by_subject(headers: &Headers, clues: &Clues) -> bool {
    let Clues { subject, own_words: text, has_no_return_path, .. } = clues;
    let (has_parent, is_by_program) = (headers.has("In-Reply-To"), is_by_program(headers, clues));
    // Gmail puts the title of the note before the subject that it answers.
    let title = subject.split_once(" re:").map(|(title, _)| title);
    let is_machine_made = *has_no_return_path
        || title.is_some()
        || wording::declares_auto_reply(text)
        || wording::is_absence_note(text);
    let is_named = |names| is_named(&headers.text("Subject"), names);
    let tells_absence =
        ABSENCE.occur_in(title.unwrap_or(subject)) && (has_parent || STATEMENTS.occur_in(subject));
    (is_named(&NAMES) && (has_parent || is_by_program || is_machine_made || wording::is_stock_answer(text)))
        || (is_named(&ABSENCE_NAMES) && is_machine_made)
        || (tells_absence && (is_by_program || is_machine_made))
        || (RECEIPT_NAMES.occur_in(subject) && (*has_no_return_path || wording::declares_program(text)))
        || (title.is_some() && *has_no_return_path)
        || subject.starts_with("out of office autoreply:")
}

fn is_by_program(headers: &Headers, clues: &Clues) -> bool {
    clues.is_auto_submitted
        || clues.sender == Sender::NoReply
        || headers.keyword("X-Auto-Response-Suppress") == "all"
        || (matches!(&*headers.keyword("Precedence"), "junk" | "bulk") && !headers.has("List-Id"))
}

/// RFC 3834 and its forerunners. `auto-generated` is left out: contact forms put it on what a person typed.
pub fn is_marked(headers: &Headers) -> bool {
    let flags = ["X-Autoreply", "X-Autorespond", "X-Autoresponder", "X-Autoreply-From", "X-Mail-Autoreply"];
    let values = [
        ("Auto-Submitted", "auto-replied"),
        ("Precedence", "auto_reply"),
        ("X-Precedence", "auto_reply"),
        ("X-Autogenerated", "reply"),
        ("X-Apple-Action", "vacation"),
        ("Delivered-To", "autoresponder"),
    ];
    flags.into_iter().any(|name| headers.has(name) && !matches!(&*headers.keyword(name), "no" | "false"))
        || values.into_iter().any(|(name, value)| headers.keyword(name) == value)
        || headers.undecoded("X-POST-MessageClass").ends_with("Autoresponder")
}

/// "Automatic reply: Your order" and "Your order (auto-reply)", but not "Automatic reply is broken".
fn is_named(subject: &str, names: &Phrases) -> bool {
    [subject.to_lowercase(), untagged(subject)].iter().any(|subject| {
        let first =
            subject.trim_start_matches(['[', '【']).split([':', '：', ']', '】']).next().unwrap_or_default();
        let last = subject.strip_suffix([')', ']']).and_then(|rest| rest.rsplit(['(', '[']).next());
        // Gmail puts the name before "Re:" with no colon of its own.
        first.trim_end_matches(" re").split(" - ").take(1).chain(last).any(|name| names.has(name.trim()))
    })
}
