//! The text of a part, and how the texts of several parts become one.

use std::collections::HashSet;

/// How much of two versions is compared.
const COMPARED_BYTES: usize = 100_000;
/// England, Scotland and Wales, whose flags are the only honest use of tag characters.
const FLAGS: [&str; 3] = ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"];
const FIRST_TAG: u32 = 0xe0000;

#[derive(Default)]
pub struct Text {
    pub shown: String,
    /// What a reader would not see.
    pub hidden: String,
    /// Not seen either, but in an element of the kind in which clients tuck history away.
    pub collapsed: String,
}

impl Text {
    pub fn plain(shown: String) -> Self {
        Self { shown, ..Self::default() }
    }

    /// Without blank ends, and without Unicode tag characters: an invisible copy of ASCII that models can read.
    pub fn tidied(mut self) -> Self {
        for text in [&mut self.shown, &mut self.collapsed] {
            *text = without_tags(text, &mut self.hidden).trim_start_matches('\n').trim_end().to_owned();
        }
        self
    }

    pub fn followed_by(mut self, next: Self) -> Self {
        for (text, more) in [
            (&mut self.shown, next.shown),
            (&mut self.hidden, next.hidden),
            (&mut self.collapsed, next.collapsed),
        ] {
            text.extend([if text.is_empty() || more.is_empty() { "" } else { "\n\n" }, &more]);
        }
        self
    }

    /// The plainest version comes first (RFC 2046 section 5.1.4), and is enough if it has every word of the richer
    /// one, which is what the sender saw. That one is enough in turn, unless the plain one says something else
    /// altogether.
    pub fn or_richer(mut self, mut richer: Self) -> Self {
        let is_discreet = self.drop_what_is_hidden_in(&richer) | richer.drop_what_is_hidden_in(&self);
        let (plain_words, richer_words) = (words(&self.shown), words(&richer.shown));
        // Without quote marks, an answer below the history could not be told from it.
        let lacks_marks = has_quote_marks(&richer.shown) && !has_quote_marks(&self.shown);
        if richer_words.is_subset(&plain_words) && !is_discreet && !lacks_marks && !self.shown.is_empty() {
            richer.shown.clear();
        } else if 2 * plain_words.intersection(&richer_words).count() >= plain_words.len()
            && !richer.shown.is_empty()
        {
            self.shown.clear();
        }
        self.followed_by(richer)
    }

    /// Clients write the plain version from the HTML, hidden words and all. Returns whether `other` hides any.
    fn drop_what_is_hidden_in(&mut self, other: &Self) -> bool {
        let unseen = format!("{} {}", other.hidden.trim(), other.collapsed);
        if !unseen.contains(char::is_alphanumeric) {
            return false;
        }
        let unseen_words = words(&unseen);
        let is_safe = |line: &&str| {
            unseen.len().max(line.len()) <= COMPARED_BYTES && words(line).is_disjoint(&unseen_words)
        };
        self.shown = self.shown.lines().filter(is_safe).collect::<Vec<_>>().join("\n").trim().to_owned();
        true
    }
}

/// Without the addresses of links and the names of images, which each version writes in its own way.
fn words(text: &str) -> HashSet<String> {
    let prose = text[..text.floor_char_boundary(COMPARED_BYTES)]
        .split_whitespace()
        .filter(|token| !token.contains("://") && !token.starts_with(['<', '[']));
    prose
        .flat_map(|token| token.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn has_quote_marks(text: &str) -> bool {
    text.starts_with('>') || text.contains("\n>")
}

fn without_tags(text: &str, hidden: &mut String) -> String {
    let ascii = |c: char| u32::from(c).checked_sub(FIRST_TAG).and_then(char::from_u32).filter(char::is_ascii);
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(|c| ascii(c).is_some()) {
        let (before, from_tags) = rest.split_at(start);
        let (tags, after) =
            from_tags.split_at(from_tags.find(|c| ascii(c).is_none()).unwrap_or(from_tags.len()));
        let spelled: String = tags.chars().filter_map(ascii).collect();
        kept.push_str(before);
        if before.ends_with('🏴') && FLAGS.contains(&&*spelled) {
            kept.push_str(tags);
        } else {
            hidden.extend([" ", &spelled]);
        }
        rest = after;
    }
    kept + rest
}
