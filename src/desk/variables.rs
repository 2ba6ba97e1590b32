//! Filling details into a text: `{{first_name}}`, or `{{first_name|there}}` with something to fall back on.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::contacts::{self, Contact};
use super::conversations::Conversation;
use crate::access::Actor;
use crate::platform::error::{Error, Result};
use crate::platform::phrases::Phrases;
use crate::platform::store::Tx;
use crate::platform::text::{filled, one_line};

pub const NAMES: [&str; 6] = ["first_name", "name", "email", "number", "agent", "workspace"];

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{([^{}|]*)(?:\|([^{}]*))?\}\}").expect("the pattern is valid"));

/// What is left of a variable that lacks a brace.
static SLIP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?i)\{{+\s*({})\s*[|}}]", NAMES.join("|"))).expect("the pattern is valid")
});
static TITLES: Phrases =
    Phrases::new("dr|prof|mr|mrs|ms|mx|miss|sir|rev|herr|frau|mme|sr|sra|jr|ii|iii|phd|md|mba|esq");
static OF_COMPANIES: Phrases = Phrases::new("inc|ltd|llc|llp|plc|corp|gmbh|team|support");

/// In the order of `NAMES`.
#[derive(Serialize, Deserialize)]
pub struct Variables([Option<String>; NAMES.len()]);

impl Variables {
    pub fn of(tx: &Tx, actor: &Actor, conversation: &Conversation) -> Result<Self> {
        let contact = conversation.contact_id.map(|id| contacts::find(tx, actor, id)).transpose()?;
        // A name in a mail to an address that anyone may have typed would carry their words there.
        let is_typed = conversation.text.unconfirmed_email.is_some() && conversation.visitor_id.is_none();
        Ok(Self::new(actor, contact.as_ref().filter(|_| !is_typed), Some(conversation)))
    }

    pub fn new(actor: &Actor, contact: Option<&Contact>, conversation: Option<&Conversation>) -> Self {
        let (name, email) =
            contact.map(|it| (it.text.name.as_deref(), it.text.email.as_deref())).unwrap_or_default();
        let assignee = conversation.and_then(|it| it.assignee_name.as_deref());
        let agent = actor.member().ok().map(|member| &*member.name).or(assignee);
        let number = conversation.map(|it| it.number.to_string());
        let values = [
            name.and_then(first_name),
            name,
            email,
            number.as_deref(),
            agent.and_then(first_name),
            Some(&actor.workspace.name),
        ];
        Self(values.map(|value| filled(value).map(as_plain_text)))
    }

    /// A variable with no value and no fallback refuses the whole text, so that nobody is greeted with a gap.
    pub fn fill(&self, text: &str) -> Result<String> {
        check(text)?;
        match VARIABLE.captures_iter(text).find(|found| self.value(found).is_none()) {
            Some(gap) => {
                let message = format!("There is no {} here, and it has no fallback.", name_of(&gap));
                Err(Error::invalid("content", message)
                    .with_next_step("Give it one, as in {{first_name|there}}."))
            }
            None => Ok(self.fill_what_is_known(text)),
        }
    }

    /// For a person, who can then fill in the rest.
    pub fn fill_what_is_known(&self, text: &str) -> String {
        VARIABLE
            .replace_all(text, |found: &Captures| self.value(found).unwrap_or(&found[0]).to_owned())
            .into_owned()
    }

    fn value<'a>(&'a self, found: &Captures<'a>) -> Option<&'a str> {
        let place = NAMES.iter().position(|name| *name == name_of(found))?;
        self.0[place].as_deref().or(found.get(2).map(|fallback| fallback.as_str().trim()))
    }
}

/// Refuses a text that names a variable which does not exist.
pub fn check(text: &str) -> Result<()> {
    if let Some(slip) = SLIP.captures(&VARIABLE.replace_all(text, "")) {
        return Err(Error::invalid(
            "content",
            format!("A variable has two braces on each side: {{{{{}}}}}.", &slip[1]),
        ));
    }
    let unknown =
        VARIABLE.captures_iter(text).map(|found| name_of(&found)).find(|name| !NAMES.contains(&&**name));
    unknown.map_or(Ok(()), |name| {
        Err(Error::invalid(
            "content",
            format!("There is no variable `{name}`. There are: {}.", NAMES.join(", ")),
        ))
    })
}

pub fn first_unfilled(text: &str) -> Option<&str> {
    VARIABLE
        .captures_iter(text)
        .find(|found| NAMES.contains(&&*name_of(found)))
        .map(|found| found.get_match().as_str())
}

fn name_of(found: &Captures) -> String {
    one_line(&found[1], 40).to_lowercase()
}

/// "Doe, Jo" has the first name last. A company, an address and "Dr. Lee" have none.
fn first_name(name: &str) -> Option<&str> {
    let is_among = |list: &Phrases, word: &str| list.has(&word.replace(['.', ','], "").to_lowercase());
    if name.contains(|c: char| c == '@' || c.is_numeric())
        || name.split_whitespace().any(|word| is_among(&OF_COMPANIES, word))
    {
        return None;
    }
    let mut parts = name
        .split(',')
        .map(|part| part.split_whitespace().filter(|word| !is_among(&TITLES, word)).collect::<Vec<_>>())
        .filter(|words| !words.is_empty());
    let (first, second) = (parts.next()?, parts.next());
    let is_family_name = first.len() == 1 || first[0].starts_with(char::is_lowercase);
    match second {
        Some(given) if is_family_name => Some(given[0]),
        _ if first.len() == 1 && name.split_whitespace().count() > 1 => None,
        _ => Some(first[0]),
    }
}

/// A customer chooses their own name, which must not become a link in our Markdown.
fn as_plain_text(value: &str) -> String {
    value.replace(['[', ']', '<', '>', '*', '`'], "")
}
