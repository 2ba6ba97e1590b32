//! Signs that a person wrote inside the history, where no mark tells their words from it.

use std::collections::HashSet;

use super::line::Line;
use super::opening;
use crate::channels::mail::parse::phrases::Phrases;

const MAX_GREETING_WORDS: usize = 4;
const MAX_TAG_BYTES: usize = 24;

static PLACES: Phrases = Phrases::new(
    " below | inline | in line | in-line | in red | in blue | in green | in bold | in caps | in capitals |\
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
static APP_FOOTERS: Phrases = Phrases::new(
    "sent from |sent with |sent via |get outlook for |von meinem |gesendet von |gesendet mit |envoyé de mon |\
    envoyé depuis |enviado desde |enviado do meu |inviato da |verzonden vanaf |verstuurd vanaf |sendt fra |\
    skickat från |wysłane z |отправлено с |отправлено из ",
);

/// Whether the text above the history is only a preface to something in it.
pub fn are_announced(above: &[Line]) -> bool {
    let mut own = above.iter().filter(|line| line.depth == 0).take_while(|line| line.words != "--");
    own.clone().all(|line| is_greeting(line) || is_footer(line)) || own.any(points_below)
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

/// Whether a signature, or what an app or a list adds to every mail, begins here.
pub fn is_footer(line: &Line) -> bool {
    line.is_rule() || APP_FOOTERS.begin(&line.words.to_lowercase())
}

fn is_greeting(line: &Line) -> bool {
    let words = line.words.to_lowercase();
    words.ends_with(',')
        && words.split_whitespace().count() <= MAX_GREETING_WORDS
        && words.split([' ', ',']).next().is_some_and(|first| GREETINGS.has(first))
}

fn points_below(line: &Line) -> bool {
    let words = format!(" {} ", line.words.to_lowercase().replace(['.', ',', ':', ';', '!', '(', ')'], " "));
    CITATIONS.occur_in(&words)
        || PLACES.has(&format!(" {} ", words.trim()))
        || (PLACES.occur_in(&words) && ANSWERS.occur_in(&words))
}

/// Outlook can put "[Ann]" before each comment.
fn author_tag<'a>(line: &Line<'a>) -> Option<&'a str> {
    let (tag, comment) = line.words.strip_prefix('[')?.split_once("] ")?;
    let is_name = tag.len() <= MAX_TAG_BYTES && tag.starts_with(char::is_uppercase);
    (is_name && comment.starts_with(char::is_alphanumeric)).then_some(tag)
}
