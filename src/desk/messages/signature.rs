//! What people and their programs put under a message, in many languages.

use crate::platform::phrases::Phrases;

const MAX_SIGNATURE_LINES: usize = 12;
const MAX_LINE_WORDS: usize = 9;

pub static APP_NOTES: Phrases = Phrases::new(
    "sent from |sent with |sent via |get outlook for |von meinem |gesendet von |gesendet mit |envoyé de mon |\
    envoyé depuis |enviado desde |enviado do meu |inviato da |verzonden vanaf |verstuurd vanaf |sendt fra |\
    skickat från |wysłane z |отправлено с |отправлено из ",
);
pub static NOTICES: Phrases = Phrases::new(
    "this email |this e-mail |this message |the information contained |the information in this |confidentiality |\
    disclaimer|you received this |you are receiving this |diese e-mail |diese nachricht |ce message |ce courriel |\
    este mensaje |este correo |esta mensagem |questo messaggio |dit bericht ",
);
static LEGAL_WORDS: Phrases = Phrases::new(
    "confidenti|confidenci|privileged|intended recipient|addressee|unsubscribe|vertraulich|destinat|riservat|vertrouwelijk",
);
static SIGN_OFFS: Phrases = Phrases::new(
    "best|regards|best regards|kind regards|warm regards|best wishes|cheers|sincerely|thanks|many thanks|thank you|\
    mit freundlichen grüßen|freundliche grüße|viele grüße|beste grüße|gruß|cordialement|bien cordialement|saludos|\
    un saludo|atentamente|atenciosamente|cordiali saluti|met vriendelijke groet|med vänlig hälsning|\
    med venlig hilsen|med vennlig hilsen|pozdrawiam|с уважением",
);

/// The text without its signature, its legal notice and any quoted lines. In doubt, more is kept.
pub fn own_words(text: &str) -> String {
    let lines: Vec<_> =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('>')).collect();
    let is_short = |line: &str| line.split_whitespace().count() <= MAX_LINE_WORDS;
    let is_sentence = |line: &str| {
        line.ends_with('?') || (line.ends_with(['.', '!']) && line.split_whitespace().count() > 2)
    };
    let is_label = |line: &str| is_short(line) && !is_sentence(line);
    let is_notice = |line: &str| {
        let line = line.to_lowercase();
        NOTICES.begin(&line) && LEGAL_WORDS.occur_in(&line) && !line.contains('?') && line.len() > 60
    };
    let is_postscript = |line: &&&str| {
        ["ps", "p.s", "p.s."].contains(&&*line.split([' ', ':']).next().unwrap_or_default().to_lowercase())
    };
    let begins_signature = |start: &usize| {
        let (first, rest) = (lines[*start].to_lowercase(), &lines[start + 1..]);
        let signed: Vec<_> = rest
            .iter()
            .take_while(|line| !is_notice(line) && !is_postscript(line))
            .take(MAX_SIGNATURE_LINES + 1)
            .collect();
        let follows_greeting = *start == 1 && lines[0].ends_with(',');
        let is_signed = !follows_greeting
            && signed.len() <= MAX_SIGNATURE_LINES
            && signed.iter().all(|line| is_label(line));
        first == "--"
            || is_notice(&first)
            || (is_signed && (is_sign_off(&first) || (APP_NOTES.begin(&first) && is_label(&first))))
    };
    let end = (1..lines.len()).find(begins_signature).unwrap_or(lines.len());
    lines[..end]
        .iter()
        .chain(lines[end..].iter().filter(is_postscript))
        .copied()
        .collect::<Vec<_>>()
        .join("\n")
}

/// For a line in lower case.
pub fn is_sign_off(line: &str) -> bool {
    SIGN_OFFS.has(line.trim_end_matches([',', '.', '!']))
}
