//! What a subject's prefix says about a mail.

use crate::platform::phrases::Phrases;

static REPLY: Phrases = Phrases::new(
    "re|aw|antw|antwort|sv|r|rif|res|resp|rép|odp|vá|válasz|ynt|yan|atb|ats|vast|odg|bls|trả lời|απ|σχετ|отв|ответ|\
    на|відп|השב|תשובה|رد|پاسخ|ตอบกลับ|回复|回覆|答复|答覆|返信|회신|답장",
);
/// `vs` is a forward in Danish and Norwegian, and a reply in Finnish. Taking it for a forward hides nothing.
static FORWARD: Phrases = Phrases::new(
    "fw|fwd|forward|wg|wtr|tr|rv|reenv|enc|i|inoltro|vs|vb|vl|fs|doorst|pd|továbbítás|tov|ilt|i̇lt|trs|chuyển tiếp|\
    πρθ|пересл|переслано|הועבר|إعادة توجيه|ส่งต่อ|转发|轉寄|轉發|転送|전달",
);

#[derive(Clone, Copy, PartialEq)]
pub enum Prefix {
    Reply,
    Forward,
}

/// Only the first one counts: "Re: Fwd: Invoice" is a reply.
pub fn prefix(subject: &str) -> Option<Prefix> {
    let subject = untagged(subject);
    if subject.ends_with("(fwd)") { Some(Prefix::Forward) } else { split(&subject).map(|(prefix, _)| prefix) }
}

/// What follows all the prefixes of one kind that it begins with.
pub fn without(kind: Prefix, mut subject: &str) -> &str {
    while let Some((_, rest)) = split(subject).filter(|(prefix, _)| *prefix == kind) {
        subject = rest;
    }
    subject
}

fn split(subject: &str) -> Option<(Prefix, &str)> {
    let (word, rest) = subject.split_once([':', '：'])?;
    // Some clients count the replies, as in "Re[2]:".
    let word = word.trim_matches(|c: char| c.is_ascii_digit() || "[]()^. \u{a0}".contains(c)).to_lowercase();
    let prefix =
        if FORWARD.has(&word) { Some(Prefix::Forward) } else { REPLY.has(&word).then_some(Prefix::Reply) };
    prefix.zip(Some(rest.trim_start()))
}

/// In lower case, and without the tags that lists and filters put in front, such as "[External]" or "***SPAM***".
pub fn untagged(subject: &str) -> String {
    let subject = subject.to_lowercase();
    let mut rest = subject.trim();
    while let Some(after) = after_tag(rest) {
        rest = after;
    }
    rest.to_owned()
}

fn after_tag(subject: &str) -> Option<&str> {
    let (tag, after) = match subject.split_at_checked(1)? {
        ("[", rest) => rest.split_once(']')?,
        ("*", rest) => rest.trim_start_matches('*').split_once('*')?,
        _ => subject
            .split_once(':')
            .filter(|(tag, _)| matches!(*tag, "ext" | "external"))
            .map(|(_, it)| ("", it))?,
    };
    Some(after.trim_start_matches(['*', ':', ' '])).filter(|after| !after.is_empty() && !tag.contains(':'))
}
