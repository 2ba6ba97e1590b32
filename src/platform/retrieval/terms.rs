//! The two kinds of term by which a text is matched: English stems, and runs of four characters, which forgive
//! typos and serve the languages that we have no stemmer for.

use std::collections::{BTreeMap, BTreeSet};

use crate::platform::search::words::{fold, stem, words};

pub const GRAM_CHARS: usize = 4;
/// In a small knowledge base these are as rare as any word, and would count as much.
const FUNCTION_WORDS: &str = "a about am an and any are as at be been but by can could did do does for from had has have hello hi how i \
    if in is it its m me my of on or our please s should so t than thank thanks that the their them then there these they this to us \
    was we were what when where which who why will with would you your";
const FUNCTION_WORD_WEIGHT: f32 = 0.4;

pub struct Terms {
    /// The stems and the runs, each with its weight.
    pub weighted: [BTreeMap<String, f32>; 2],
    /// The runs that any text has which holds the question literally.
    pub inner_grams: BTreeSet<String>,
}

impl Terms {
    pub fn of(question: &str) -> Self {
        let (spaced, mut weighted) = (spaced_words(question), [BTreeMap::new(), BTreeMap::new()]);
        let mut add = |field: usize, term: String, is_telling: bool| {
            let weight = weighted[field].entry(term).or_insert(FUNCTION_WORD_WEIGHT);
            *weight = if is_telling { 1.0 } else { *weight };
        };
        let mut marked = vec![(' ', false)];
        for word in spaced.split_whitespace() {
            let is_telling = !FUNCTION_WORDS.split(' ').any(|other| other == word);
            add(0, stem(word), is_telling);
            marked.extend(word.chars().map(|c| (c, is_telling)).chain([(' ', false)]));
        }
        let text = |run: &[(char, bool)]| run.iter().map(|(c, _)| c).collect::<String>();
        marked
            .windows(GRAM_CHARS)
            .for_each(|run| add(1, text(run), run.iter().filter(|(_, is_telling)| *is_telling).count() >= 2));
        let inner = marked.get(1..marked.len() - 1).unwrap_or_default();
        Self { weighted, inner_grams: inner.windows(GRAM_CHARS).map(text).collect() }
    }
}

/// With a space before and after each, so that a run can tell where a word begins and ends.
pub fn spaced_words(text: &str) -> String {
    words(text).fold(" ".to_owned(), |all, word| {
        all + &fold(word.written).split_whitespace().collect::<String>() + " "
    })
}
