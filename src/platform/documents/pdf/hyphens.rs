//! Whether a hyphen at the end of a line belongs to the word. The rest of the document is the dictionary.

use std::collections::HashSet;

const HYPHENS: [char; 3] = ['-', '\u{2010}', '\u{ad}'];

pub struct Hyphens {
    whole_words: HashSet<String>,
    /// Typesetters split words, while browsers and word processors mostly break at hyphens that were there.
    splits_words: bool,
}

impl Hyphens {
    pub fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let (mut whole_words, mut rejoined, mut before) = (HashSet::new(), Vec::new(), "");
        for line in lines {
            let halves = halves(before, line);
            let words = line.split(|c: char| !c.is_alphabetic()).skip(usize::from(halves.is_some()));
            let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            words.pop_if(|_| line.ends_with(HYPHENS));
            whole_words.extend(words.into_iter().map(str::to_lowercase));
            rejoined.extend(halves.map(|halves| halves.concat()));
            before = line;
        }
        Self { splits_words: rejoined.iter().any(|word| whole_words.contains(word)), whole_words }
    }

    /// Adds a wrapped line to its paragraph.
    pub fn join(&self, paragraph: &mut String, line: &str) {
        let is_word = |word: &String| self.whole_words.contains(word);
        // Chinese and Japanese have no spaces, and wrap anywhere.
        let is_unspaced = |c: char| matches!(c, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ff60}');
        match halves(paragraph, line) {
            Some(halves)
                if is_word(&halves.concat()) || (self.splits_words && !halves.iter().all(is_word)) =>
            {
                paragraph.pop();
            }
            None if !paragraph.is_empty() && !paragraph.ends_with(is_unspaced) => paragraph.push(' '),
            _ => {}
        }
        paragraph.push_str(line);
    }
}

/// The letters on each side of a hyphen that ends a line, in lower case.
fn halves(before: &str, after: &str) -> Option<[String; 2]> {
    let is_between = |c: char| !c.is_alphabetic();
    let halves = [before.strip_suffix(HYPHENS)?.rsplit(is_between).next()?, after.split(is_between).next()?];
    halves.iter().all(|half| !half.is_empty()).then(|| halves.map(str::to_lowercase))
}
