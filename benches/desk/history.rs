//! Two years of made-up conversations, the same on every run.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

const VOCABULARY: f64 = 30_000.0;
const SYLLABLES: [&str; 20] = [
    "ba", "ce", "dor", "fi", "gal", "hu", "jen", "ko", "lim", "ma", "nel", "po", "qua", "ri", "sul", "ta",
    "vo", "wen", "xi", "zu",
];
const SPAN: SignedDuration = SignedDuration::from_hours(2 * 365 * 24);

/// SplitMix64.
#[derive(Default)]
pub struct Dice(u64);

impl Dice {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) as usize % end
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// A few words are very common and most are rare, as in real text.
    pub fn words(&mut self, count: usize) -> String {
        let mut word = || {
            let rank = VOCABULARY.powf(self.below(1_000_000) as f64 / 1e6) as usize + SYLLABLES.len();
            let digits = std::iter::successors(Some(rank), |rest| {
                Some(rest / SYLLABLES.len()).filter(|rest| *rest > 0)
            });
            digits.map(|rest| SYLLABLES[rest % SYLLABLES.len()]).collect::<String>()
        };
        (0..count).map(|_| word()).collect::<Vec<_>>().join(" ")
    }
}

/// In the form that `import jsonl` reads.
pub fn conversation(dice: &mut Dice, number: usize, of: usize, team: &[&str]) -> Value {
    let start =
        Timestamp::now() - SPAN.mul_f64(1.0 - number as f64 / of as f64) - SignedDuration::from_hours(24);
    let (member, customer, length) = (dice.pick(team), dice.below(of / 3 + 1), 1 + dice.below(8));
    let messages: Vec<_> = (0..length)
        .map(|turn| {
            let (direction, author) = if turn % 2 == 0 { ("in", None) } else { ("out", Some(member)) };
            let (at, words) = (start + SignedDuration::from_hours(turn as i64), 60 + dice.below(140));
            json!({"direction": direction, "author": author, "body": dice.words(words), "created_at": at})
        })
        .collect();
    json!({
        "subject": dice.words(5),
        "status": if dice.below(100) < 3 { "open" } else { "resolved" },
        "priority": dice.pick(&["low", "medium", "high", "urgent"]),
        "assignee": (dice.below(4) > 0).then_some(member),
        "tags": [dice.pick(&["billing", "returns", "shipping", "account", "bug"])],
        "contact": {"name": format!("Customer {customer}"), "email": format!("customer{customer}@example.com")},
        "created_at": start,
        "messages": messages,
    })
}
