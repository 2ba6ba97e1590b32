//! The columns that a caller wants, and how a header may spell them.

use crate::platform::search::words::fold;

#[derive(Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    other_spellings: &'static [&'static str],
    pub(super) is_required: bool,
    pub(super) repeats: bool,
}

impl Column {
    /// Case, accents, spaces, punctuation, a plural `s` and a remark in brackets make no other spelling.
    pub const fn new(name: &'static str, other_spellings: &'static [&'static str]) -> Self {
        Self { name, other_spellings, is_required: false, repeats: false }
    }

    /// The header must have it, and every row must fill it.
    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    /// The header may have it several times, numbered or not.
    pub const fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }

    pub(super) fn is_headed(&self, heading: &str) -> bool {
        let heading = self.essence(heading);
        [self.name].iter().chain(self.other_spellings).any(|spelling| self.essence(spelling) == heading)
    }

    fn essence(&self, heading: &str) -> String {
        let mut letters = fold(heading.split('(').next().unwrap_or_default()).into_owned();
        letters.retain(|c| c.is_alphabetic() || (c.is_numeric() && !self.repeats));
        letters.strip_suffix('s').unwrap_or(&letters).to_owned()
    }
}
