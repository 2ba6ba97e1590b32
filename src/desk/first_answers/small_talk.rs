//! Messages, in English, that ask nothing and so have no answer in the knowledge base.

use crate::platform::search::words::words;

const MAX_WORDS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum SmallTalk {
    Greeting,
    Thanks,
    /// "Okay", which says nothing of whether it helped.
    Nod,
    /// "No", or "that did not help".
    Rejection,
}

/// Each kind with the words of which it has one, and those that may stand beside them.
const KINDS: [(SmallTalk, &str, &str); 4] = [
    (
        SmallTalk::Rejection,
        "no nope not didn doesn isn didnt doesnt isnt wrong",
        "t s that this it is did does really help helped helpful work right what i asked meant need want answer article at all sorry thanks thank you",
    ),
    (
        SmallTalk::Thanks,
        "thanks thank thx ty cheers helped helps perfect solved",
        "you very much so a lot many that this it s is great ok okay yes got all for the your help bye",
    ),
    (
        SmallTalk::Greeting,
        "hi hello hey hiya morning afternoon evening help question",
        "there good all team i have a quick need some can you me please",
    ),
    (SmallTalk::Nod, "ok okay yes great cool got alright see bye", "it i"),
];

impl SmallTalk {
    pub fn of(text: &str) -> Option<Self> {
        let said: Vec<_> = words(text).take(MAX_WORDS + 1).map(|word| word.folded().into_owned()).collect();
        let said: Vec<_> = said.iter().flat_map(|word| word.split(['\'', '’'])).collect();
        let is_among = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        let fits = |(_, marks, fillers): &&(Self, &str, &str)| {
            said.iter().any(|word| is_among(marks, word))
                && said.iter().all(|word| is_among(marks, word) || is_among(fillers, word))
        };
        KINDS.iter().find(fits).filter(|_| said.len() <= MAX_WORDS).map(|(kind, ..)| *kind)
    }
}
