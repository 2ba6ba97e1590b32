//! Recognising out-of-office notes, acknowledgements and read receipts.

use super::clues::Clues;
use super::sender::Sender;
use crate::channels::mail::parse::headers::Headers;
use crate::channels::mail::parse::mime::Part;
use crate::channels::mail::parse::phrases::Phrases;
use crate::channels::mail::parse::subject::{Prefix, untagged};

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
static ABSENCE: Phrases = Phrases::new(
    "out of office|out of the office|out-of-office|away from the office|away from my|i am away|i'm away|\
    currently away|on vacation|on holiday|on leave|annual leave|parental leave|maternity leave|abwesen|\
    nicht im büro|außer haus|im urlaub|absence|absent|en congé|hors du bureau|fuera de la oficina|ausente|\
    de vacaciones|fora do escritório|de férias|fuori sede|fuori ufficio|assente|afwezig|niet aanwezig|frånvar|\
    på semester|fravær|ikke til stede|på ferie|poissa|lomalla|poza biurem|nieobecn|na urlopie|mimo kancelář|\
    házon kívül|ofis dışında|вне офиса|нет на месте|в отпуске|不在|休暇|休假|부재",
);
/// What an absence note says, and a person who mentions their holiday does not.
static FORMULAS: Phrases = Phrases::new(
    "thank you for your e|thanks for your e|thank you for your m|thanks for your m|for urgent|is urgent|\
    urgent matters|immediate assistance|limited access|no access to|my return|when i return|in my absence|\
    will not return until|für ihre nachricht|für ihre e-mail|dringenden fällen|meiner rückkehr|nicht weitergeleitet|\
    pour votre message|cas d'urgence|mon retour|por su mensaje|asuntos urgentes|mi regreso|assuntos urgentes|\
    per urgenze|mio rientro|dringende zaken|brådskande|sprawach pilnych|срочным вопросам|お急ぎ|紧急",
);
static DECLARATIONS: Phrases = Phrases::new(
    "this is an automatic re|this is an automated re|this is an auto-re|this is an auto re|this is an autore|\
    dies ist eine automatische antwort|ceci est une réponse automatique|esta es una respuesta automática|\
    esta é uma resposta automática|questa è una risposta automatica|dit is een automatisch antwoord|\
    это автоматический ответ",
);

pub fn is_one(mail: &Part, clues: &Clues) -> bool {
    let Clues { subject, opening, has_no_return_path, .. } = clues;
    if is_marked(&mail.headers) || mail.parameter("report-type") == "disposition-notification" {
        return true;
    }
    let has_parent = mail.headers.has("In-Reply-To");
    // A contact form is sent by a program too, but it answers nothing.
    let may_be_form = clues.is_relayed || (clues.sender == Sender::NoReply && !has_no_return_path);
    if clues.prefix == Some(Prefix::Forward) || (may_be_form && !has_parent) {
        return false;
    }
    let is_by_program = clues.is_auto_submitted
        || clues.sender == Sender::NoReply
        || mail.headers.keyword("X-Auto-Response-Suppress") == "all"
        || mail.headers.keyword("Precedence") == "junk";
    let is_declared = DECLARATIONS.occur_in(opening);
    let is_named = |names| clues.prefix.is_none() && is_named(&mail.headers.text("Subject"), names);
    // A person who begins a new subject does not go on with "Re:".
    let is_machine_made =
        *has_no_return_path || is_declared || subject.contains(" re:") || is_absence_note(opening);
    // Lotus Notes writes "Ann is out of the office", and refers to no mail.
    let tells_absence =
        clues.prefix.is_none() && ABSENCE.occur_in(subject) && (has_parent || subject.contains(" is out of"));
    let by_subject = (is_named(&NAMES) && (has_parent || is_by_program || is_machine_made))
        || (is_named(&ABSENCE_NAMES) && is_machine_made)
        || (tells_absence && (is_by_program || is_machine_made))
        || subject.starts_with("out of office autoreply:");
    by_subject
        || (is_by_program && has_parent && is_declared)
        || (*has_no_return_path
            && (clues.sender == Sender::NoReply || is_declared || ABSENCE.occur_in(opening)))
}

/// RFC 3834 and its forerunners. `auto-generated` is left out: contact forms put it on what a person typed.
fn is_marked(headers: &Headers) -> bool {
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

fn is_absence_note(opening: &str) -> bool {
    let asks = opening.split(' ').any(|word| word.ends_with(['?', '？']));
    ABSENCE.occur_in(opening) && FORMULAS.occur_in(opening) && !asks
}
