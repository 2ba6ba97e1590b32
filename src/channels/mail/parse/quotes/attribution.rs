//! Lines such as "On 3 May 2026, Ann <ann@example.com> wrote:".

use super::line::{Line, has_address, has_date, has_seconds, has_time, is_decoration, is_space};
use crate::platform::phrases::Phrases;

const MAX_LINES: usize = 4;
const MAX_BYTES: usize = 400;
/// No client wraps a line shorter than this, except around an address.
const MIN_WRAPPED_BYTES: usize = 45;
/// "Il giorno lun 3" and "On Mon, Feb 1" have three words before the first digit.
const MAX_OPENING_WORDS: usize = 4;
const MAX_NAME_WORDS: usize = 4;

/// These end the line. Elsewhere, as in "I wrote to you", they are a person's.
static LAST_VERBS: Phrases = Phrases::new(
    "wrote|writes|wrote the following|a écrit|escribió|escribiu|escreveu|ha scritto|va escriure|ha escrit|\
    a scris|geschreven|geschrieben|írta|yazdı|yazmış|menulis|đã viết|έγραψε|rašė|rakstīja|idatzi du|idatzi zuen|\
    写道|寫道|書きました|書き込みました|のメッセージ|のメール|작성|작성했습니다|쓴 글|เขียนว่า|เขียน|लिखा|লিখেছেন|نوشت",
);
/// These may have the author or the date after them.
static FREE_VERBS: Phrases = Phrases::new(
    "wrote on |wrote in |quoting |schrieb|zitat von |schreef|citeren |skrev|skrifaði|kirjoitti|kirjutas|napisał|\
    ezt írta|pisze|napsal|napísal|napisao|napisala|napisal|написал|написав|написа|напиша|пишет|пише|citando |כתב|מאת|كتب",
);
static OPENING_WORDS: Phrases = Phrases::new(
    "On|At|In|Am|Le|El|Em|No|Às|Il|Op|Den|Den.|D.|På|W|Dnia|Dne|Dňa|Dana|Pe|În|La|Pada|Vào|Στις|В|На|Þann|\
    Quoting|Zitat|Citeren|Citando|בתאריך|ב-|في|بتاريخ|در|ในวันที่|เมื่อ|在|于|於",
);
/// No client writes these.
static PERSONAL_WORDS: Phrases = Phrases::new(
    "I|we|We|my|your|our|this|that|who|please|Please|ich|Ich|wir|mir|mein|Ihr|je|j'ai|vous|votre|я|мне",
);
/// These hint at a sentence, but some are also short for a day, or part of a name.
static SMALL_WORDS: Phrases =
    Phrases::new("the|der|die|das|le|la|un|une|il|me|mi|su|yo|eu|ik|mij|uw|jag|jeg|he|she|they|you");

pub struct Attribution {
    pub lines: usize,
    /// Enough is there to take even unmarked text below it for history.
    pub is_certain: bool,
    pub stands_alone: bool,
}

/// The attribution that `lines` begin with, which a client may have wrapped.
pub fn at(lines: &[Line]) -> Option<Attribution> {
    let (first, mut joined) = (lines.first()?, String::new());
    for (index, line) in lines.iter().take(MAX_LINES).enumerate() {
        // A wrapped address can leave its closing bracket where a quote mark would be.
        let closes_address = line.depth == first.depth + 1 && is_within_brackets(&joined);
        let belongs = index == 0 || closes_address || (line.depth == first.depth && continues(&joined, line));
        if !belongs || joined.len() + line.words.len() > MAX_BYTES {
            return None;
        }
        joined.extend([if closes_address { "> " } else { " " }, line.words]);
        let stands_alone = opens_like_one(&joined);
        let is_unfinished = lines.get(index + 1).is_some_and(|next| is_only_a_verb(next.words));
        if !is_unfinished && let Some(is_certain) = certainty(&joined) {
            return (index == 0 || stands_alone).then_some(Attribution {
                lines: index + 1,
                is_certain,
                stands_alone,
            });
        }
        if !stands_alone || !(joined.contains('<') || begins_with_date(first.words)) {
            return None;
        }
    }
    None
}

fn continues(above: &str, line: &Line) -> bool {
    if is_within_brackets(above) || line.words.starts_with('<') || is_only_a_verb(line.words) {
        return true;
    }
    // If the line is complete by itself, the one above it is a person's.
    let begins_anew = has_opening_word(line.words) || (has_date(line.words) && has_address(line.words));
    above.len() >= MIN_WRAPPED_BYTES
        && !above.ends_with(['!', '?', ':'])
        && !line.follows_blank
        && !begins_anew
}

/// Two of a date, an address and a verb are needed, because any one alone may be the customer's own words.
fn certainty(text: &str) -> Option<bool> {
    let (is_addressed, is_timed) = (has_address(text), has_time(text));
    let is_dated = is_timed || has_date(text);
    if text.split_whitespace().any(|word| PERSONAL_WORDS.has(word)) {
        return None;
    }
    if !(is_addressed || is_dated) {
        return is_name_and_verb(text).then_some(false);
    }
    let (text, lowercase) = (text.trim(), ending(text).to_lowercase());
    let has_colon = text.trim_end_matches(is_decoration).ends_with([':', '：']);
    let is_framed = text.starts_with("--") && text.ends_with("--");
    let is_closed = has_colon || is_framed;
    if LAST_VERBS.any(|verb| lowercase.ends_with(verb)) || (is_closed && FREE_VERBS.occur_in(&lowercase)) {
        // "At 10:02 the driver wrote:" tells of something, and quotes no mail.
        let is_a_sentence = ending(text).split(' ').any(|word| SMALL_WORDS.has(word));
        return Some(is_addressed || (is_closed && is_timed && has_date(text) && !is_a_sentence));
    }
    if text.starts_with(">>>") {
        return is_timed.then_some(true);
    }
    let is_date_then_author = lowercase.ends_with('>')
        && text.split_whitespace().take(2).any(|word| word.starts_with(char::is_numeric));
    // A line of a log has seconds, or a sentence between its time and an address, where a client has a name.
    let name = text.split('<').next()?.rsplit(char::is_numeric).next()?;
    let is_a_name =
        name.split(' ').filter(|word| word.starts_with(char::is_lowercase) && !has_address(word)).count()
            <= 1;
    (is_addressed && is_dated && (has_colon || is_date_then_author))
        .then_some(is_date_then_author && is_a_name && is_timed && has_colon && !has_seconds(text))
}

/// "Ann Lee wrote:", which is all that some clients write.
fn is_name_and_verb(text: &str) -> bool {
    let is_name = |name: &str| {
        name.split(' ').count() <= MAX_NAME_WORDS
            && name.split(' ').all(|word| word.starts_with(char::is_uppercase))
    };
    let words = ending(text).trim_start_matches(is_decoration);
    let follows_name =
        |verb: &str| words.strip_suffix(verb).and_then(|it| it.strip_suffix(' ')).is_some_and(is_name);
    text.ends_with([':', '-']) && (LAST_VERBS.any(follows_name) || FREE_VERBS.any(follows_name))
}

/// A number by itself is more likely that of an order or a telephone.
fn begins_with_date(text: &str) -> bool {
    (has_opening_word(text) && text.contains(char::is_numeric)) || (has_date(text) && has_time(text))
}

fn has_opening_word(text: &str) -> bool {
    text.split(is_space).next().is_some_and(|word| OPENING_WORDS.has(word))
}

fn is_only_a_verb(text: &str) -> bool {
    let verb = ending(text).trim_end_matches("(a)");
    LAST_VERBS.has(verb) || FREE_VERBS.has(verb)
}

fn is_within_brackets(text: &str) -> bool {
    text.matches(['<', '(']).count() > text.matches(['>', ')']).count()
}

fn ending(text: &str) -> &str {
    text.trim_end_matches(|c| is_decoration(c) || matches!(c, ':' | '：'))
}

/// Whether all that stands before the date or the address is an opening word, a weekday or a name.
fn opens_like_one(text: &str) -> bool {
    let text = text.trim_start_matches(|c| is_decoration(c) || c == '>');
    let end = text.find(|c: char| c.is_numeric() || c == '<' || c == '"').unwrap_or(text.len());
    let words: Vec<_> = text[..end].split(is_space).filter(|word| !word.is_empty()).collect();
    if words.len() > MAX_OPENING_WORDS || words.iter().skip(1).any(|word| OPENING_WORDS.has(word)) {
        return false;
    }
    let is_name = |word: &&str| word.starts_with(char::is_uppercase) && word.ends_with(char::is_alphabetic);
    match words[..] {
        [] => true,
        [first, ..] if OPENING_WORDS.has(first) => true,
        _ if text[end..].starts_with('<') => words.iter().all(is_name),
        [weekday] => weekday.ends_with(',') || weekday.starts_with(char::is_lowercase),
        _ => false,
    }
}
