//! What stands at the foot of a mail and answers nothing, so that a quote above it is still history.

use super::line::Line;
use crate::channels::mail::parse::phrases::Phrases;

static APP_NOTES: Phrases = Phrases::new(
    "sent from |sent with |sent via |get outlook for |von meinem |gesendet von |gesendet mit |envoyé de mon |\
    envoyé depuis |enviado desde |enviado do meu |inviato da |verzonden vanaf |verstuurd vanaf |sendt fra |\
    skickat från |wysłane z |отправлено с |отправлено из ",
);
static NOTICES: Phrases = Phrases::new(
    "this email |this e-mail |this message |the information contained |the information in this |confidentiality |\
    disclaimer|you received this |you are receiving this |diese e-mail |diese nachricht |ce message |ce courriel |\
    este mensaje |este correo |esta mensagem |questo messaggio |dit bericht ",
);
static SIGN_OFFS: Phrases = Phrases::new(
    "best|regards|best regards|kind regards|warm regards|best wishes|cheers|sincerely|thanks|many thanks|thank you|\
    mit freundlichen grüßen|freundliche grüße|viele grüße|beste grüße|gruß|cordialement|bien cordialement|saludos|\
    un saludo|atentamente|atenciosamente|cordiali saluti|met vriendelijke groet|med vänlig hälsning|\
    med venlig hilsen|med vennlig hilsen|pozdrawiam|с уважением",
);

/// Whether `lines` begin with a signature, or with what a program adds to every mail.
pub fn begins(lines: &[Line]) -> bool {
    let [first, rest @ ..] = lines else { return false };
    let words = first.words.to_lowercase();
    is_added(first)
        || NOTICES.begin(&words)
        || SIGN_OFFS.has(words.trim_end_matches([',', '.', '!']))
        || (is_full_name(first.words) && rest.first().is_some_and(|next| !next.follows_blank))
}

/// Whether an app wrote this line, and not the person who used it.
pub fn is_added(line: &Line) -> bool {
    line.is_rule() || APP_NOTES.begin(&line.words.to_lowercase())
}

fn is_full_name(text: &str) -> bool {
    (2..=3).contains(&text.split(' ').count())
        && text.split(' ').all(|word| word.starts_with(char::is_uppercase))
        && text.ends_with(char::is_alphabetic)
}
