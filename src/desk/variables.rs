//! Filling a contact's details into a text: `{{first_name}}`, or `{{first_name|there}}` with something to fall back on.

use std::sync::LazyLock;

use regex::Regex;

use super::contacts::Contact;
use crate::platform::error::{Error, Result};
use crate::platform::text::{filled, one_line};

pub const NAMES: [&str; 3] = ["first_name", "name", "email"];

/// A variable with no value and no fallback refuses the whole text, so that nobody is greeted with a gap.
pub fn fill(text: &str, contact: Option<&Contact>) -> Result<String> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{([^{}|]*)(?:\|([^{}]*))?\}\}").expect("the pattern is valid"));
    let name = contact.and_then(|contact| contact.text.name.as_deref());
    let (mut result, mut end) = (String::new(), 0);
    for found in VARIABLE.captures_iter(text) {
        let (whole, variable) = (found.get_match(), one_line(&found[1], 40).to_lowercase());
        let value = match &*variable {
            // "Doe, Jo" has the first name last.
            "first_name" => name.and_then(|name| name.rsplit(',').next()?.split_whitespace().next()),
            "name" => name,
            "email" => contact.and_then(|contact| contact.text.email.as_deref()),
            _ => {
                return Err(Error::invalid(
                    "content",
                    format!("There is no variable `{variable}`. There are: {}.", NAMES.join(", ")),
                ));
            }
        };
        let value = filled(value)
            .map(as_plain_text)
            .or(found.get(2).map(|fallback| fallback.as_str().trim().to_owned()));
        let missing =
            || Error::invalid("content", format!("This contact has no {variable}, and it has no fallback."));
        result.extend([&text[end..whole.start()], &value.ok_or_else(missing)?]);
        end = whole.end();
    }
    Ok(result + &text[end..])
}

/// A customer chooses their own name, which must not become a link in our Markdown.
fn as_plain_text(value: &str) -> String {
    value.replace(['[', ']', '<', '>', '*', '`'], "")
}
