//! Lists of what mail programs and people write, in many languages.

use std::collections::HashSet;
use std::sync::OnceLock;

/// Phrases with `|` between them. Matching is exact, so most lists are in lower case, as is the text given to them.
pub struct Phrases {
    list: &'static str,
    set: OnceLock<HashSet<&'static str>>,
}

impl Phrases {
    pub const fn new(list: &'static str) -> Self {
        Self { list, set: OnceLock::new() }
    }

    pub fn has(&self, text: &str) -> bool {
        self.set().contains(text)
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.any(|phrase| text.contains(phrase))
    }

    pub fn begin(&self, text: &str) -> bool {
        self.any(|phrase| text.starts_with(phrase))
    }

    pub fn any(&self, holds: impl Fn(&str) -> bool) -> bool {
        self.set().iter().any(|phrase| holds(phrase))
    }

    fn set(&self) -> &HashSet<&'static str> {
        self.set.get_or_init(|| self.list.split('|').collect())
    }
}
