//! Setting apart the history that a reply quotes. It is folded, never dropped, and only when it plainly is history.

const WROTE: &[&str] =
    &["wrote", "schrieb", "a écrit", "escribió", "escreveu", "ha scritto", "schreef", "skrev"];

/// Returns what is new, and the quoted history if the text ends in one.
pub fn fold<'a>(subject: &str, text: &'a str) -> (&'a str, Option<&'a str>) {
    let subject = subject.to_lowercase();
    let is_forward = ["fw:", "fwd:"].into_iter().any(|prefix| subject.starts_with(prefix));
    match history_start(text).map(|start| text.split_at(start)) {
        Some((new, history)) if !is_forward && !new.trim().is_empty() => {
            (new.trim_end(), Some(history.trim()))
        }
        _ => (text, None),
    }
}

/// Finds a closing run of `>` lines under a line such as "On 3 May, Ann <ann@example.com> wrote:".
fn history_start(text: &str) -> Option<usize> {
    let (mut start, mut has_quote) = (text.len(), false);
    let mut lines = text.split_inclusive('\n').rev();
    let attribution = lines.find(|line| {
        start -= line.len();
        has_quote |= line.starts_with('>');
        !line.starts_with('>') && !line.trim().is_empty()
    })?;
    if !has_quote || !attribution.trim_end().ends_with(':') {
        return None;
    }
    if is_attribution(attribution) {
        return Some(start);
    }
    // Clients wrap a long attribution onto a second line.
    let above =
        lines.next().filter(|above| above.contains('<') && is_attribution(&format!("{above}{attribution}")));
    above.map(|above| start - above.len())
}

/// It needs both a date and an author, because either alone may be the customer's own words.
fn is_attribution(line: &str) -> bool {
    let is_dated = line.as_bytes().windows(4).any(|four| {
        matches!(four, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9'] | [b'2', b'0', b'0'..=b'9', b'0'..=b'9'])
    });
    let has_author = WROTE.iter().any(|verb| line.contains(verb))
        || line.split_once('<').is_some_and(|(_, rest)| rest.contains('@'));
    is_dated && has_author
}
