//! Finding phrases in a message, as whole words in any inflection, unless they are negated.
//!
//! A cue is phrases with `|` between them. In a phrase, `a/b` is either word and `..` is a few words or none.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::platform::search::words::{Stems, fold, stem, words};

const MAX_GAP_WORDS: usize = 4;
const MAX_NEGATION_WORDS: usize = 10;
const NEGATIONS: &str = "not/no/never/without/nor";
/// What may stand between a negation and what it negates, as in "no *need for a* human".
const BETWEEN: &str = "need/want/wish/like/have/ask/try/get/think/mean/look/to/for/of/than/a/an/the/any/be/been/am/\
                       is/it/this/i/you/me/that/so/very/too/really/at/all/even/longer/more/talk/speak/with/mark/as/\
                       set/make/real/live/problem/issue/trouble";
const COMMON: &str = "a/an/the/i/my/me/we/our/you/your/it/is/are/was/be/to/of/in/on/for/and/or/do/does/did/can/how/\
                      what/where/when/why/this/that/have/has/with/please/hi/hello/thanks/thank/yes/no/ok/not";

/// A message as the stems of each clause.
pub struct Wording(Vec<Vec<String>>);

impl Wording {
    pub fn of(text: &str) -> Self {
        let (text, mut stems) = (fold(text).replace('’', "'"), Stems::default());
        // Being unable to do something is not declining to, so "cannot" is no negation.
        let text = text
            .replace("can not", "cannot")
            .replace("could not", "cannot")
            .replace("n't", "nt")
            .replace("worst case", "longest");
        let clauses =
            text.split(['.', ',', ';', ':', '!', '?', '(', ')', '—']).flat_map(|part| part.split(" but "));
        let mut clause = |clause: &str| {
            words(clause).map(|word| stems.of(plain(word.written)).to_owned()).collect::<Vec<_>>()
        };
        Self(clauses.flat_map(|part| part.split("\n\n")).map(&mut clause).collect())
    }

    /// How many of the cue's phrases it has.
    pub fn count(&self, cue: &str) -> usize {
        cue.split('|').filter(|phrase| self.position_of(phrase).is_some()).count()
    }

    pub fn has(&self, cue: &str) -> bool {
        self.position(cue).is_some()
    }

    /// Whether it has the cue as a statement, and not only after an "if".
    pub fn states(&self, cue: &str) -> bool {
        let is_condition = |word: &String| ["if", "whether", "case"].contains(&&**word);
        cue.split('|')
            .filter_map(|phrase| self.position_of(phrase))
            .any(|(clause, word)| !self.0[clause][..word].iter().any(is_condition))
    }

    /// The clause and the word at which the cue is first found.
    pub fn position(&self, cue: &str) -> Option<(usize, usize)> {
        cue.split('|').filter_map(|phrase| self.position_of(phrase)).min()
    }

    /// Whether one of `alternatives` is all that it is about.
    pub fn is_only(&self, alternatives: &str) -> bool {
        self.topic().len() == 1 && self.has(alternatives)
    }

    /// The words that say what it is about.
    pub fn topic(&self) -> HashSet<&str> {
        let common = either(COMMON);
        self.0
            .iter()
            .flatten()
            .filter(|word| word.len() > 1 && !common.contains(word))
            .map(String::as_str)
            .collect()
    }

    fn position_of(&self, phrase: &str) -> Option<(usize, usize)> {
        let steps: Vec<_> = phrase.split_whitespace().map(either).collect();
        self.0.iter().enumerate().find_map(|(index, clause)| {
            let is_found =
                |start: &usize| begins(&clause[*start..], &steps) && !is_negated(&clause[..*start]);
            Some((index, (0..clause.len()).find(is_found)?))
        })
    }
}

fn plain(word: &str) -> &str {
    match word {
        "cant" | "couldnt" | "unable" => "cannot",
        "dont" | "doesnt" | "didnt" | "isnt" | "arent" | "wasnt" | "werent" | "wont" | "wouldnt"
        | "hasnt" | "havent" | "shouldnt" | "neednt" => "not",
        // Each would share its stem with a word that means something else.
        "personal" | "personally" | "personalize" | "personalized" => "own",
        "manage" | "managed" | "managing" | "manages" => "handle",
        "terribly" | "awfully" => "very",
        // What has happened is not being asked for.
        "talked" | "chatted" => "spoke",
        "replied" | "responded" => "wrote",
        word => word,
    }
}

/// Stemming a cue costs far more than looking for it, and cues are fixed texts.
fn either(alternatives: &str) -> Arc<[String]> {
    static STEMMED: LazyLock<Mutex<HashMap<String, Arc<[String]>>>> = LazyLock::new(Mutex::default);
    let mut stemmed = STEMMED.lock().unwrap_or_else(PoisonError::into_inner);
    let known = stemmed.get(alternatives).cloned();
    known.unwrap_or_else(|| {
        stemmed
            .entry(alternatives.to_owned())
            .or_insert(alternatives.split('/').map(plain).map(stem).collect())
            .clone()
    })
}

fn begins(words: &[String], steps: &[Arc<[String]>]) -> bool {
    match steps {
        [] => true,
        [gap, rest @ ..] if **gap == [".."] => (0..=MAX_GAP_WORDS.min(words.len())).any(|skipped| {
            begins(&words[skipped..], rest) && !words[..skipped].iter().any(|word| is_negation(word))
        }),
        [step, rest @ ..] => {
            words.first().is_some_and(|word| step.contains(word)) && begins(&words[1..], rest)
        }
    }
}

fn is_negated(before: &[String]) -> bool {
    static PASSED_OVER: LazyLock<Arc<[String]>> = LazyLock::new(|| either(BETWEEN));
    let near: Vec<_> =
        before[before.len().saturating_sub(MAX_NEGATION_WORDS)..].iter().map(String::as_str).collect();
    let Some(last) = near.iter().rposition(|word| !PASSED_OVER.iter().any(|passed| passed == word)) else {
        return false;
    };
    match (&near[..last], &near[last..]) {
        // "Why not close it", by its stem; "if not get me a manager"; "never been so angry".
        ([.., "whi" | "if"], _) | (_, ["never", "been", ..]) => false,
        (_, ["instead", "of", ..] | ["rather", "than", ..] | ["not", "think", ..]) => true,
        // "I" begins a new statement, as in "no I want a person".
        (_, reach) => is_negation(reach[0]) && !reach.contains(&"i"),
    }
}

fn is_negation(word: &str) -> bool {
    NEGATIONS.split('/').any(|negation| negation == word)
}
