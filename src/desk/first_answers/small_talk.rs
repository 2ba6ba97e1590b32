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

const GRATITUDE: &str = "thanks thank thx ty cheers helped helps helpful worked works perfect solved";
const COURTESY: &str = "you very much so a lot many that this it s is was great awesome cool brilliant lovely good ok okay yes got all for \
    the your help bye i needed need have nice day one weekend makes sense again appreciate now everything";

/// Each kind with the words of which it has one, and the lists of those that may stand beside them. The first that fits counts.
const KINDS: [(SmallTalk, &str, [&str; 2]); 5] = [
    (SmallTalk::Thanks, GRATITUDE, [COURTESY, ""]),
    // "No thanks" ends the talk, but does not say that it helped.
    (SmallTalk::Nod, "thanks thank thx", [COURTESY, "no nope nothing else"]),
    (
        SmallTalk::Rejection,
        "no nope not didn doesn isn didnt doesnt isnt wrong",
        [
            GRATITUDE,
            "t s that this it is did does really help work right what i asked meant need want answer article at all sorry you",
        ],
    ),
    (
        SmallTalk::Greeting,
        "hi hello hey hiya morning afternoon evening help question anyone anybody",
        [
            "there here good all team how are is doing today",
            "i have got a quick need some can could you me please about with my an order account",
        ],
    ),
    (SmallTalk::Nod, "ok okay yes great awesome cool got alright see bye sense understood", [COURTESY, ""]),
];

impl SmallTalk {
    pub fn of(text: &str) -> Option<Self> {
        let said: Vec<_> = words(text).take(MAX_WORDS + 1).map(|word| word.folded().into_owned()).collect();
        if said.is_empty() {
            return Some(if text.contains(['?', '👎', '😡', '😠']) {
                Self::Rejection
            } else {
                Self::Nod
            });
        }
        let is_among = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        let fits = |(_, marks, fillers): &&(Self, &str, [&str; 2])| {
            said.iter().any(|word| is_among(marks, word))
                && said
                    .iter()
                    .all(|word| is_among(marks, word) || fillers.iter().any(|list| is_among(list, word)))
        };
        KINDS.iter().find(fits).filter(|_| said.len() <= MAX_WORDS).map(|(kind, ..)| *kind)
    }
}
