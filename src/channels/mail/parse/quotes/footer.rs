//! What stands at the foot of a mail and answers nothing, so that a quote above it is still history.

use super::line::Line;
use crate::desk::messages::signature::{APP_NOTES, NOTICES, is_sign_off};

/// Whether `lines` begin with a signature, or with what a program adds to every mail.
pub fn begins(lines: &[Line]) -> bool {
    let [first, rest @ ..] = lines else { return false };
    let words = first.words.to_lowercase();
    is_added(first)
        || NOTICES.begin(&words)
        || is_sign_off(&words)
        || (is_full_name(first.words) && rest.first().is_some_and(|next| !next.follows_blank))
}

/// Whether an app wrote this line, and not the person who used it.
pub fn is_added(line: &Line) -> bool {
    line.is_rule() || APP_NOTES.begin(&line.words.to_lowercase())
}

fn is_full_name(text: &str) -> bool {
    (2..=3).contains(&text.split(' ').count())
        && text.split(' ').all(|word| word.starts_with(char::is_uppercase))
        && text.ends_with(char::is_alphabetic)
}
