//! What a client writes where another mail begins: an attribution, a banner or a block of headers.

use super::line::{Line, is_decoration};
use super::{attribution, header_block};
use crate::platform::phrases::Phrases;

const MAX_BANNER_BYTES: usize = 200;

static ORIGINAL: Phrases = Phrases::new(
    "original message|original mail|original email|original|reply message|previous message|original appointment|\
    ursprüngliche nachricht|original-nachricht|originalnachricht|original nachricht|antwort nachricht|\
    message d'origine|message d’origine|message original|mail original|e-mail d'origine|message initial|\
    mensaje original|mensagem original|missatge original|messaggio originale|oorspronkelijk bericht|\
    origineel bericht|oprindelig meddelelse|oprindelig besked|original besked|opprinnelig melding|original melding|\
    ursprungligt meddelande|originalmeddelande|alkuperäinen viesti|oryginalna wiadomość|wiadomość oryginalna|\
    původní zpráva|původní e-mail|pôvodná správa|eredeti üzenet|mesaj original|mesajul original|izvorna poruka|\
    izvirno sporočilo|orijinal mesaj|özgün ileti|orijinal ileti|pesan asli|tin nhắn gốc|thư gốc|αρχικό μήνυμα|\
    исходное сообщение|оригинальное сообщение|вихідне повідомлення|оригінальне повідомлення|оригинално съобщение|\
    הודעה מקורית|الرسالة الأصلية|پیام اصلی|ข้อความต้นฉบับ|原始邮件|邮件原件|回复的原邮件|原始郵件|原始訊息|\
    元のメッセージ|オリジナルメッセージ|원본 메시지|원본 메일",
);
static FORWARDED: Phrases = Phrases::new(
    "forwarded|weitergeleitet|transféré|réexpédié|reenviad|encaminhad|inoltrat|doorgestuurd|videresend|\
    vidarebefordr|välitet|edelleenlähetet|lähetetty edelleen|przekazan|przesłana dalej|\
    přeposlan|přeposílan|preposlan|továbbított|redirecționat|proslijeđen|iletilen|i̇letilen|yönlendiril|diteruskan|\
    chuyển tiếp|προωθημένο|пересылаем|пересланн|переадресован|переслане|препратен|\
    שהועברה|معاد توجيه|المعاد توجيه|转发|轉寄|転送|전달",
);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It may be a person's own sentence, unless quoted lines follow.
    Likely,
    Certain,
    Forward,
}

pub struct Opening {
    pub kind: Kind,
    pub lines: usize,
    /// False if a person's words may have run into it, so that it has to stay visible.
    pub stands_alone: bool,
}

/// The opening that `lines` begin with.
pub fn at(lines: &[Line]) -> Option<Opening> {
    let whole = |kind, lines| Opening { kind, lines, stands_alone: true };
    let banner = banner(lines.first()?).map(|kind| whole(kind, 1));
    banner.or_else(|| header_block::at(lines).map(|block| whole(Kind::Certain, block.lines))).or_else(|| {
        let found = attribution::at(lines)?;
        Some(Opening {
            kind: if found.is_certain { Kind::Certain } else { Kind::Likely },
            lines: found.lines,
            stands_alone: found.stands_alone,
        })
    })
}

fn banner(line: &Line) -> Option<Kind> {
    // Samsung's client runs the headers on after the closing dashes.
    let inside = line.words.trim_start_matches(is_decoration);
    let title = inside.split("--").next()?.trim_end_matches(is_decoration);
    let is_framed = line.words.len() - inside.len() >= 2 && title.len() < inside.len();
    if title.len() > MAX_BANNER_BYTES || !(is_framed || title.ends_with([':', '：'])) {
        return None;
    }
    let title = title.to_lowercase();
    if FORWARDED.occur_in(&title) {
        Some(Kind::Forward)
    } else {
        (is_framed && (ORIGINAL.has(&title) || title.ends_with("above this line"))).then_some(Kind::Certain)
    }
}
