//! What counts as a word, and as the same word. The index, queries and snippets all go by this.

use std::borrow::Cow;
use std::collections::HashMap;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer ones are keys and tokens. They are cut alike in texts and queries, so they still match.
const MAX_WORD_BYTES: usize = 64;
const MAX_REMEMBERED_STEMS: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub start: usize,
    pub written: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Letters,
    Digits,
    /// Written without spaces, so each character is a word and a run of them is searched as a phrase.
    Unspaced,
}

/// Letters and digits are separate words, so `ORD48213` and `ord-48213` are the same, and `48213` finds both.
pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, kind) = chars.find_map(|(start, c)| Some((start, script(c)?)))?;
        let continues =
            |c: char| (kind != Script::Unspaced && script(c) == Some(kind)) || (!c.is_ascii() && is_mark(c));
        while chars.next_if(|(_, c)| continues(*c)).is_some() {}
        Some(Word { start, written: &text[start..chars.peek().map_or(text.len(), |(end, _)| *end)] })
    })
}

fn script(c: char) -> Option<Script> {
    match c {
        'a'..='z' | 'A'..='Z' => Some(Script::Letters),
        '0'..='9' => Some(Script::Digits),
        _ if c.is_ascii() || !c.is_alphanumeric() => None,
        // Thai and Lao, Khmer, kana, Hangul (whose particles are joined on), Han, and their narrow forms.
        '\u{e00}'..='\u{eff}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{d7a3}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ffdc}'
        | '\u{20000}'..='\u{3ffff}' => Some(Script::Unspaced),
        _ if c.is_numeric() => Some(Script::Digits),
        _ => Some(Script::Letters),
    }
}

fn is_mark(c: char) -> bool {
    is_combining_mark(c) || matches!(c, '\u{ff9e}' | '\u{ff9f}' | '\u{ad}')
}

impl<'a> Word<'a> {
    pub fn folded(self) -> Cow<'a, str> {
        let folded = fold(&self.written[..self.written.floor_char_boundary(MAX_WORD_BYTES)]);
        // A few characters unfold into several words.
        if self.written.is_ascii() { folded } else { folded.replace(' ', "").into() }
    }
}

/// Lower case, without accents, and with wide and narrow forms made one.
pub fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        let has_capitals = text.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capitals { text.to_ascii_lowercase().into() } else { text.into() };
    }
    // Marks of other scripts, such as the voicing of kana, tell words apart and are kept.
    let is_accent = |c: &char| matches!(c, '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}');
    let mut folded = String::with_capacity(text.len());
    for c in text.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(c)).nfc() {
        let plain = [
            ('ß', "ss"),
            ('æ', "ae"),
            ('œ', "oe"),
            ('ø', "o"),
            ('ł', "l"),
            ('đ', "d"),
            ('ð', "d"),
            ('ı', "i"),
            ('ς', "σ"),
        ];
        match plain.iter().find(|(special, _)| *special == c) {
            Some((_, letters)) => folded.push_str(letters),
            None => folded.push(c),
        }
    }
    folded.into()
}

/// The English stem of a folded word.
pub fn stem(word: &str) -> String {
    Stemmer::new(Algorithm::English).stem(word).into_owned()
}

/// Stems already worked out, for indexing in bulk.
#[derive(Default)]
pub struct Stems(HashMap<String, String>);

impl Stems {
    pub fn of<'a>(&'a mut self, word: &'a str) -> &'a str {
        if !word.starts_with(|c: char| c.is_ascii_lowercase()) {
            return word;
        }
        if !self.0.contains_key(word) {
            if self.0.len() >= MAX_REMEMBERED_STEMS {
                self.0.clear();
            }
            self.0.insert(word.to_owned(), stem(word));
        }
        &self.0[word]
    }
}
