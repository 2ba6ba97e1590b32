//! Signs that a person wrote inside the history, where no mark tells their words from it.

use std::collections::HashSet;

use super::line::Line;
use super::{footer, opening};
use crate::platform::phrases::Phrases;

const MAX_GREETING_WORDS: usize = 4;
const MAX_TAG_BYTES: usize = 24;
/// How far apart "answers" and "below" may stand, and still be taken for one remark.
const NEARBY_BYTES: usize = 100;

static PLACES: Phrases = Phrases::new(
    " below | inline | in line | in-line | in red | in blue | in green | in bold | in caps | in capitals |\
    \x20in yellow | in orange | in purple | in italics | highlighted | interspersed | under each | after each |\
    \x20in the text | unten | im text | in rot | in blau | ci-dessous | plus bas | en rouge | en bleu | dans le texte |\
    \x20abajo | en rojo | en azul | entre líneas | abaixo | em vermelho | sotto | in rosso | hieronder | in het rood |\
    \x20nedan | nedenfor | alla olevat | poniżej | níže | ниже | по тексту | красным |インライン|文中|见下|見下",
);
static ANSWERS: Phrases = Phrases::new(
    " see | answer| comment| respon| replie| reply | notes | antwort| siehe | kommentar| anmerkung| répon| voir |\
    \x20respuesta| ver | coment| respost| rispost| vedi | antwoord| zie | svar| se | vastau| odpow| odpov| ответ| см |\
    回答|返信|回复|回覆",
);
static CITATIONS: Phrases = Phrases::new(
    " i got this | received this | sent me this | pasted | i'm forwarding | am forwarding | folgende mail | reçu ceci ",
);
static GREETINGS: Phrases = Phrases::new(
    "hi|hello|hey|dear|hallo|guten|liebe|lieber|bonjour|salut|hola|olá|ciao|buongiorno|hej|hei|hoi|beste|witam|\
    привет|здравствуйте",
);

/// Whether the text above the history is only a preface to something in it.
pub fn are_announced(above: &[Line]) -> bool {
    let own = above.iter().filter(|line| line.depth == 0).take_while(|line| line.words != "--");
    own.clone().all(|line| is_greeting(line) || footer::is_added(line)) || points_below(own)
}

/// Whether history without quote marks has lines that stand out as answers.
pub fn stand_out(history: &[Line]) -> bool {
    // Further down, they would be the answers of an earlier mail.
    let end = (0..history.len()).find(|&index| opening::at(&history[index..]).is_some());
    let latest = &history[..end.unwrap_or(history.len())];
    let is_indented = |line: &Line| line.raw.starts_with("    ") || line.raw.starts_with('\t');
    let breaks_indentation = latest.first().is_some_and(is_indented)
        && 2 * latest.iter().filter(|line| is_indented(line)).count() >= latest.len()
        && latest.iter().any(|line| !line.raw.starts_with(char::is_whitespace));
    let mut tags = HashSet::new();
    // No client puts quotation marks around history, but a person does around what they cite.
    let is_cited = latest.first().is_some_and(|line| line.words.starts_with(['"', '“', '„', '«']));
    breaks_indentation
        || is_cited
        || latest.iter().any(|line| line.depth > 0)
        || latest.iter().filter_map(author_tag).any(|tag| !tags.insert(tag))
}

pub fn is_greeting(line: &Line) -> bool {
    let words = line.words.to_lowercase();
    let is_salutation = match line.words.split_once(' ') {
        _ if words.ends_with(',') => words.split_whitespace().count() <= MAX_GREETING_WORDS,
        Some((_, name)) => name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphabetic),
        None => false,
    };
    is_salutation && words.split([' ', ',']).next().is_some_and(|first| GREETINGS.has(first))
}

/// The lines are read as one, since a client may have wrapped the remark.
fn points_below<'a>(lines: impl Iterator<Item = &'a Line<'a>>) -> bool {
    let bare = |line: &Line| line.words.to_lowercase().replace(['.', ',', ':', ';', '!', '(', ')'], " ");
    let lines: Vec<_> = lines.map(bare).collect();
    let text = format!(" {} ", lines.join(" "));
    let around = |at: usize| {
        let [start, end] = [at.saturating_sub(NEARBY_BYTES), at + NEARBY_BYTES];
        &text[text.floor_char_boundary(start)..text.floor_char_boundary(end)]
    };
    CITATIONS.occur_in(&text)
        || lines.iter().any(|line| line.trim() == "fyi" || PLACES.has(&format!(" {} ", line.trim())))
        || PLACES.any(|place| text.match_indices(place).any(|(at, _)| ANSWERS.occur_in(around(at))))
}

/// Outlook can put "[Ann]" before each comment.
fn author_tag<'a>(line: &Line<'a>) -> Option<&'a str> {
    let (tag, comment) = line.words.strip_prefix('[')?.split_once("] ")?;
    let is_name = tag.len() <= MAX_TAG_BYTES && tag.starts_with(char::is_uppercase);
    (is_name && comment.starts_with(char::is_alphanumeric)).then_some(tag)
}
