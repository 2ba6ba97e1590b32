//! Cutting a text into passages that the embedding model can take whole.

use std::sync::LazyLock;

use regex::Regex;

const MAX_WORDS: usize = 120;
/// A heading begins a new passage, unless the one before would be shorter than this.
const MIN_WORDS_BEFORE_HEADING: usize = 20;

/// Between sentences where it can. Nothing but space is left out.
pub fn cut(text: &str) -> Vec<&str> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[^\s。！？]{1,40}[。！？]?|\S").expect("the pattern is valid"));
    let (mut passages, mut start, mut words, mut previous_end) = (Vec::new(), 0, 0, 0);
    // Where the latest sentence began, and how many words came before that.
    let mut sentence = (0, 0);
    for word in WORD.find_iter(text) {
        let (before, space) = (&text[..previous_end], &text[previous_end..word.start()]);
        let begins_line = space.contains('\n');
        if begins_line
            || before.ends_with(['。', '！', '？'])
            || (before.ends_with(['.', '!', '?']) && !space.is_empty())
        {
            sentence = (word.start(), words);
        }
        let is_heading = begins_line
            && word.as_str().bytes().all(|byte| byte == b'#')
            && words >= MIN_WORDS_BEFORE_HEADING;
        // Other scripts, and those without spaces above all, take more of the model's tokens.
        let weight = 1 + word.len() / if word.as_str().is_ascii() { 40 } else { 8 };
        while words > 0 && (words + weight > MAX_WORDS || is_heading) {
            let (end, taken) = if sentence.1 > 0 { sentence } else { (word.start(), words) };
            passages.push(text[start..end].trim());
            (start, words, sentence) = (end, words - taken, (end, 0));
        }
        (words, previous_end) = (words + weight, word.end());
    }
    passages.extend((words > 0).then(|| text[start..].trim()));
    passages
}
