//! What a person types, as conditions that must all hold. Every text is a valid query.

use std::ops::Range;

use tantivy::Term;
use tantivy::query::{
    BooleanQuery, FuzzyTermQuery, Occur, PhrasePrefixQuery, PhraseQuery, Query as IndexQuery, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption};

use super::schema::{STEMS, WORDS};
use super::words::{Word, stem, words};

const QUOTES: [char; 8] = ['"', '“', '”', '„', '«', '»', '「', '」'];
const SEPARATORS: [char; 8] = [',', '，', '、', '。', '？', '！', '；', '：'];
const MIN_LETTERS_FOR_A_TYPO: usize = 4;
const MIN_LETTERS_FOR_TWO_TYPOS: usize = 8;
const MAX_PREFIX_EXPANSIONS: u32 = 10_000;

pub struct Query(pub(super) Vec<Clause>);

pub(super) enum Clause {
    /// Any form of a word.
    Word { written: String, stem: String },
    /// These words as written and in a row, the last of them perhaps only begun. A compound is joined by hyphens.
    Phrase { words: Vec<String>, is_prefix: bool, is_compound: bool },
    /// A record's label such as `#1042`, or those digits in its text.
    Label(String),
    /// A word with a typo or two, or only its start.
    Near(String),
}

impl Query {
    /// Quotes make a phrase, and so does punctuation inside a word, as in an address. A final `*` makes a prefix.
    pub fn parse(text: &str) -> Self {
        let last = text.matches(QUOTES).count();
        let clauses = text.split(QUOTES).enumerate().flat_map(|(index, part)| {
            // A quote that nothing closes is only punctuation, as in 27".
            let is_quoted = index % 2 == 1 && index < last;
            part.split(move |c: char| !is_quoted && (c.is_whitespace() || SEPARATORS.contains(&c)))
                .filter_map(move |chunk| Clause::parse(chunk.trim(), is_quoted))
        });
        Self(clauses.collect())
    }

    /// Where in `text` the query matches best: how many of its conditions hold there, and the first match.
    pub fn evidence(&self, text: &str) -> Option<(usize, Range<usize>)> {
        let mut open: Vec<_> = self.0.iter().collect();
        let mut first = None;
        for word in words(text) {
            let folded = word.folded();
            open.retain(|clause| {
                let end = clause.match_at(text, word, &folded);
                first = first.take().or(end.map(|end| word.start..end));
                end.is_none()
            });
            if open.is_empty() {
                break;
            }
        }
        first.map(|place| (self.0.len() - open.len(), place))
    }

    pub fn conditions(&self) -> usize {
        self.0.len()
    }
}

impl Clause {
    fn parse(chunk: &str, is_quoted: bool) -> Option<Self> {
        let owner = ["'s", "’s"].iter().find_map(|ending| chunk.strip_suffix(ending));
        let chunk = owner.filter(|_| !is_quoted).unwrap_or(chunk);
        let mut words: Vec<_> = words(chunk).map(|word| word.folded().into_owned()).collect();
        let is_prefix = chunk.ends_with('*');
        if words.len() != 1 || is_quoted || is_prefix {
            let is_compound =
                !is_quoted && chunk.contains('-') && chunk.chars().all(|c| c == '-' || c.is_alphabetic());
            return (!words.is_empty()).then_some(Self::Phrase { words, is_prefix, is_compound });
        }
        let written = words.pop()?;
        let is_label = chunk.starts_with('#') && written.bytes().all(|byte| byte.is_ascii_digit());
        Some(if is_label { Self::Label(written) } else { Self::Word { stem: stem(&written), written } })
    }

    /// A second try at a word. A number is never guessed at: one digit off is another order.
    pub(super) fn loosened(&self) -> Option<Self> {
        match self {
            Self::Word { written, .. } => {
                let letters = written.chars().filter(|c| c.is_alphabetic()).count();
                (letters >= MIN_LETTERS_FOR_A_TYPO).then(|| Self::Near(written.clone()))
            }
            Self::Phrase { words, is_compound: true, .. } => {
                let (last, before) = words.split_last()?;
                let root =
                    last.chars().zip(stem(last).chars()).map_while(|(a, b)| (a == b).then_some(a)).collect();
                Some(Self::Phrase { words: [before, &[root]].concat(), is_prefix: true, is_compound: false })
            }
            _ => None,
        }
    }

    /// With `is_ranked`, also counts how often a word is written, which stems do not record.
    pub(super) fn to_index_query(&self, is_ranked: bool) -> Box<dyn IndexQuery> {
        let written = |word: &String| Term::from_field_text(WORDS, word);
        let begun = |word| Box::new(FuzzyTermQuery::new_prefix(written(word), 0, false));
        match self {
            Self::Word { stem, written } if is_ranked => Box::new(BooleanQuery::new(vec![
                (Occur::Must, term(STEMS, stem)),
                (Occur::Should, term(WORDS, written)),
            ])),
            Self::Word { stem, .. } => term(STEMS, stem),
            Self::Label(digits) => {
                Box::new(BooleanQuery::union(vec![term(STEMS, &format!("#{digits}")), term(STEMS, digits)]))
            }
            Self::Near(word) => Box::new(BooleanQuery::union(vec![
                Box::new(FuzzyTermQuery::new(written(word), typos(word), true)),
                begun(word),
            ])),
            Self::Phrase { words, is_prefix, .. } => match (words.as_slice(), is_prefix) {
                ([word], false) => term(WORDS, word),
                ([word], true) => begun(word),
                (_, false) => Box::new(PhraseQuery::new(words.iter().map(written).collect())),
                (_, true) => {
                    let mut query = PhrasePrefixQuery::new(words.iter().map(written).collect());
                    query.set_max_expansions(MAX_PREFIX_EXPANSIONS);
                    Box::new(query)
                }
            },
        }
    }

    /// The end of the match that begins at `word`, if one does.
    fn match_at(&self, text: &str, word: Word, folded: &str) -> Option<usize> {
        let is_match = match self {
            // A word begins as its stem does, which spares most words the stemming.
            Self::Word { written, stem: wanted } => {
                folded == written
                    || (folded.starts_with(&wanted[..wanted.floor_char_boundary(wanted.len().div_ceil(2))])
                        && stem(folded) == *wanted)
            }
            Self::Label(digits) => folded == digits,
            Self::Near(near) => {
                folded.starts_with(near) || strsim::osa_distance(folded, near) <= typos(near).into()
            }
            Self::Phrase { words: wanted, is_prefix, .. } if folded.starts_with(&wanted[0]) => {
                let (mut found, mut end) = (words(&text[word.start..]), 0);
                for (index, wanted_word) in wanted.iter().enumerate() {
                    let is_open = *is_prefix && index + 1 == wanted.len();
                    let next = found.next().filter(|next| {
                        next.folded() == *wanted_word || (is_open && next.folded().starts_with(wanted_word))
                    })?;
                    end = word.start + next.start + next.written.len();
                }
                return Some(end);
            }
            Self::Phrase { .. } => false,
        };
        is_match.then_some(word.start + word.written.len())
    }
}

fn term(field: Field, text: &str) -> Box<dyn IndexQuery> {
    Box::new(TermQuery::new(Term::from_field_text(field, text), IndexRecordOption::WithFreqs))
}

fn typos(word: &str) -> u8 {
    if word.chars().count() >= MIN_LETTERS_FOR_TWO_TYPOS { 2 } else { 1 }
}
