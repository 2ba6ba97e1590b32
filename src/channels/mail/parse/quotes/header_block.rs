//! The From, Sent, To and Subject lines that clients write above a quoted or forwarded mail.

use super::line::{Line, has_address, has_date, has_time, is_space};
use crate::channels::mail::parse::subject;
use crate::platform::phrases::Phrases;

const MAX_LINES: usize = 40;
const MAX_FIELDS: usize = 10;
const MAX_LABEL_BYTES: usize = 60;
const MAX_VALUE_BYTES: usize = 500;

static FROM: Phrases = Phrases::new(
    "from|von|de|da|van|fra|från|frá|od|nadawca|lähettäjä|saatja|feladó|kimden|gönderen|de la|expéditeur|mittente|\
    remitente|absender|afzender|šalje|pošiljatelj|no|nuo|dari|từ|από|от|от кого|отправитель|від|від кого|од|מאת|من|\
    از|จาก|प्रेषक|发件人|寄件者|寄件人|發件人|差出人|送信者|送信元|보낸사람|보낸 사람|보낸 이",
);
static DATE: Phrases = Phrases::new(
    "sent|date|sent on|gesendet|datum|envoyé|envoyé le|message du|enviado|enviada|enviado el|enviada em|enviado em|\
    enviadas|enviat|fecha|data|inviato|verzonden|verstuurd|sendt|dato|skickat|wysłano|wysłane|odesláno|odoslané|\
    dátum|lähetetty|päivämäärä|päiväys|saadetud|kuupäev|elküldve|küldve|gönderildi|gönderilen|gönderme tarihi|tarih|\
    trimis|dată|poslano|nosūtīts|išsiųsta|dikirim|terkirim|tanggal|đã gửi|ngày|στάλθηκε|αποστολή|ημερομηνία|\
    отправлено|дата|надіслано|відправлено|изпратено|послато|נשלח|תאריך|تاريخ الإرسال|تم الإرسال|التاريخ|مرسل|ارسال|\
    تاریخ|ส่ง|ส่งเมื่อ|วันที่|发送时间|日期|时间|寄件日期|傳送時間|送信日時|日時|日付|보낸 날짜|보낸날짜|날짜",
);
static TO: Phrases = Phrases::new(
    "to|an|à|a|pour|para|per a|aan|til|till|do|adresat|komu|pro|vastaanottaja|adressaat|címzett|kime|alıcı|către|\
    prima|za|kam|kepada|đến|tới|προς|кому|до|אל|إلى|به|ถึง|收件人|收件者|宛先|받는사람|받는 사람",
);
static SUBJECT: Phrases = Phrases::new(
    "subject|subj|betreff|objet|sujet|asunto|assunto|assumpte|tema|oggetto|onderwerp|emne|ämne|efni|temat|předmět|\
    predmet|zadeva|naslov|aihe|teema|tárgy|konu|subiect|subiectul|tēma|subjek|perihal|chủ đề|θέμα|тема|относно|\
    נושא|الموضوع|موضوع|เรื่อง|विषय|主题|主旨|主題|件名|제목",
);
static OTHER: Phrases = Phrases::new(
    "cc|bcc|reply-to|reply to|sent by|importance|attachments|organization|kopie|kopie (cc)|antwort an|wichtigkeit|\
    copie|copie à|répondre à|responder a|rispondi a|kopia|kopio|kopi|kópia|dw|másolat|másolatot kap|bilgi|копия|\
    копія|κοιν|κοιν.|עותק|نسخة|抄送|副本|참조",
);

#[derive(Clone, Copy, PartialEq)]
enum Field {
    From,
    Date,
    To,
    Subject,
    Other,
}

pub struct HeaderBlock {
    pub lines: usize,
    pub from: String,
}

/// The block that `lines` begin with.
pub fn at(lines: &[Line]) -> Option<HeaderBlock> {
    let (mut fields, start) = unlabelled_start(lines).map_or((Vec::new(), 0), |fields| (fields, 2));
    let (mut end, mut is_unbroken) = (start, true);
    for (index, line) in lines.iter().enumerate().take(MAX_LINES).skip(start) {
        if line.depth != lines[0].depth || fields.len() == MAX_FIELDS {
            break;
        }
        match (labelled(line.words, start > 0), fields.last_mut()) {
            (Some((field, value)), _) => {
                match fields.iter().position(|(seen, _)| *seen == field && field != Field::Other) {
                    // The first line was a person's, such as "A: yes", and the block begins below it.
                    Some(0) if field != Field::From => return None,
                    Some(_) => break,
                    None => {}
                }
                fields.push((field, value.to_owned()));
                (end, is_unbroken) = (index + 1, true);
            }
            // Long lists of recipients are wrapped, and tables put a value below its label.
            (None, Some((_, value))) if is_unbroken && (value.is_empty() || !line.follows_blank) => {
                let is_a_list = has_address(clipped(line.words)) || line.words.contains(';');
                is_unbroken = line.words.is_empty() || is_a_list || value.is_empty();
                value.extend([" ", clipped(line.words)]);
            }
            (None, _) => break,
        }
    }
    let value = |wanted| fields.iter().find(|(field, _)| *field == wanted).map(|(_, value)| value.as_str());
    let (from, date) = (value(Field::From)?, value(Field::Date));
    if fields[0].0 != Field::From && lines.get(1)?.follows_blank && !lines.get(2)?.follows_blank {
        return None;
    }
    // A journey, a memo or a change of address also has a From, a To and a Date, but seldom a time or an address.
    let is_timed = date.is_some_and(has_time);
    let is_of_a_mail = match (value(Field::Subject), value(Field::To)) {
        (Some(subject), Some(to)) => {
            is_timed || has_address(from) || has_address(to) || subject::prefix(subject).is_some()
        }
        (Some(_), None) => date.is_some(),
        (None, _) => has_address(from) && is_timed,
    };
    is_of_a_mail.then(|| HeaderBlock { lines: end, from: from.to_owned() })
}

/// Lotus Notes writes the sender and the time without labels, and the other labels without colons.
fn unlabelled_start(lines: &[Line]) -> Option<Vec<(Field, String)>> {
    let [from, date, to, ..] = lines else { return None };
    let is_start = to.words.len() <= MAX_LABEL_BYTES
        && date.words.len() <= MAX_LABEL_BYTES
        && date.words.starts_with(char::is_numeric)
        && TO.has(&to.words.to_lowercase())
        && has_date(date.words)
        && (from.words.contains('/') || has_address(from.words));
    is_start
        .then(|| vec![(Field::From, clipped(from.words).to_owned()), (Field::Date, date.words.to_owned())])
}

fn labelled(words: &str, may_be_bare: bool) -> Option<(Field, &str)> {
    let (label, value) = words.split_once([':', '：']).or(may_be_bare.then_some((words, "")))?;
    // Bold labels become "*From:*" in plain text.
    let is_padding = |c| is_space(c) || c == '*';
    let label = Some(label).filter(|label| label.len() <= MAX_LABEL_BYTES)?;
    let label = label.trim_matches(is_padding).to_lowercase();
    // Chinese clients space short labels out to the width of long ones.
    let compact = label.replace(is_space, "");
    let fields = [
        (&FROM, Field::From),
        (&DATE, Field::Date),
        (&TO, Field::To),
        (&SUBJECT, Field::Subject),
        (&OTHER, Field::Other),
    ];
    let (_, field) = fields.into_iter().find(|(labels, _)| labels.has(&label) || labels.has(&compact))?;
    Some((field, clipped(value.trim_matches(is_padding))))
}

fn clipped(value: &str) -> &str {
    &value[..value.floor_char_boundary(MAX_VALUE_BYTES)]
}
