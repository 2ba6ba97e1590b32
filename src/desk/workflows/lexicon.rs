//! The values that steps and conditions take: how each is checked, stored and put into words.
//!
//! A record is stored by its id, so that renaming it changes nothing.

use crate::access::permissions::Role;
use crate::access::{Actor, members};
use crate::desk::channels::{self, ChannelKind};
use crate::desk::conversations::assign::require_assignable;
use crate::desk::conversations::priority::Priority;
use crate::desk::responses::{self, MAX_CHARS};
use crate::desk::{ratings, tags, variables, webhooks};
use crate::platform::clock::{days, parse_length};
use crate::platform::error::{Error, Result, if_found};
use crate::platform::store::Tx;
use crate::platform::text::{one_line, without_invisibles};

pub const NOBODY: &str = "none";
pub const ROUND_ROBIN: &str = "round_robin";
pub const LEAST_BUSY: &str = "least_busy";
const MAX_WORDS_CHARS: usize = 500;
const MAX_DAYS: i64 = 365;
const QUOTED_CHARS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Takes {
    Nothing,
    Tag,
    Words,
    Text,
    Length,
    Priority,
    Status,
    Member,
    /// A member, or a way to choose one.
    Assignee,
    Channel,
    Score,
    Hours,
    Response,
    Webhook,
}

/// A stored value, and its words.
pub type Choice = (String, String);

#[derive(Clone, Copy)]
pub struct Lexicon<'a> {
    tx: &'a Tx<'a>,
    actor: &'a Actor,
}

impl<'a> Lexicon<'a> {
    pub fn new(tx: &'a Tx<'a>, actor: &'a Actor) -> Self {
        Self { tx, actor }
    }

    /// `None` for what is typed.
    pub fn choices(&self, takes: Takes) -> Result<Option<Vec<Choice>>> {
        let Self { tx, actor } = *self;
        let plain = |words: &[&str]| {
            words.iter().map(|word| (word.to_string(), word.replace('_', " "))).collect::<Vec<_>>()
        };
        Ok(Some(match takes {
            Takes::Nothing | Takes::Tag | Takes::Words | Takes::Text | Takes::Length => return Ok(None),
            Takes::Priority => {
                Priority::ALL.iter().rev().map(|it| (it.to_string(), it.to_string())).collect()
            }
            Takes::Status => plain(&["open", "pending", "snoozed", "resolved", "spam"]),
            Takes::Hours => plain(&["closed", "open"]),
            Takes::Score => {
                (1..=ratings::SCORES.len()).map(|score| (score.to_string(), score.to_string())).collect()
            }
            Takes::Member | Takes::Assignee => {
                let ways = [
                    (ROUND_ROBIN, "the next in turn"),
                    (LEAST_BUSY, "whoever is least busy"),
                    (NOBODY, "nobody"),
                ];
                let ways = ways.into_iter().filter(|(way, _)| takes == Takes::Assignee || *way == NOBODY);
                let team = members::list(tx, actor.workspace.id)?
                    .into_iter()
                    .filter(|member| member.role > Role::Viewer);
                ways.map(|(way, words)| (way.to_owned(), words.to_owned()))
                    .chain(team.map(|it| (it.id.to_string(), it.name)))
                    .collect()
            }
            Takes::Channel => {
                let all = channels::all(tx, &Actor::system(actor.workspace.clone()))?.into_iter();
                let kinds =
                    ChannelKind::ALL.iter().map(|kind| (kind.to_string(), kind.name().to_lowercase()));
                kinds
                    .chain(all.map(|it| {
                        (
                            it.id.to_string(),
                            it.address.or(it.name).unwrap_or_else(|| format!("{} {}", it.kind.name(), it.id)),
                        )
                    }))
                    .collect()
            }
            Takes::Response => {
                responses::names(tx, actor)?.into_iter().map(|it| (it.id.to_string(), it.name)).collect()
            }
            Takes::Webhook => {
                webhooks::list(tx, actor)?.into_iter().map(|it| (it.id.to_string(), it.url)).collect()
            }
        }))
    }

    /// Checks what a caller gave as `field`. A tag that does not exist is created.
    pub fn stored(&self, takes: Takes, field: &str, given: &str) -> Result<String> {
        let (Self { tx, actor }, given) = (*self, given.trim());
        let refusal = |fault: String| Error::invalid(field, format!("`{field}` {fault}."));
        let choices = self.choices(takes)?.unwrap_or_default();
        let chosen = choices.iter().find(|(value, _)| value.eq_ignore_ascii_case(given));
        match takes {
            Takes::Nothing => Ok(String::new()),
            _ if given.is_empty() => Err(refusal("is required".to_owned())),
            _ if let Some((value, _)) = chosen => Ok(value.clone()),
            Takes::Tag => Ok(tags::find_or_create(tx, actor, given)?.id.to_string()),
            Takes::Words if given.chars().count() > MAX_WORDS_CHARS => {
                Err(refusal(format!("can have {MAX_WORDS_CHARS} characters")))
            }
            Takes::Words => Ok(one_line(given, MAX_WORDS_CHARS)),
            Takes::Text if given.chars().count() > MAX_CHARS => {
                Err(refusal(format!("can have {MAX_CHARS} characters")))
            }
            Takes::Text => variables::check(given).map(|()| without_invisibles(given)),
            Takes::Length => match parse_length(given).filter(|length| *length <= days(MAX_DAYS)) {
                Some(_) => Ok(given.to_lowercase()),
                None => Err(refusal(format!(
                    "must be a length of time such as 30m, 4h or 2d, in whole minutes up to {MAX_DAYS} days"
                ))),
            },
            Takes::Member | Takes::Assignee => {
                let member = members::find(tx, actor, given)?;
                require_assignable(Some(&member)).map(|()| member.id.to_string())
            }
            _ if let Some((value, _)) =
                choices.iter().find(|(_, words)| words.to_lowercase() == given.to_lowercase()) =>
            {
                Ok(value.clone())
            }
            Takes::Response => Err(Error::not_found("Saved response", "Use an id from list_responses.")),
            Takes::Webhook => Err(Error::not_found("Webhook", "Add one under Settings → Webhooks.")),
            Takes::Channel => {
                Err(Error::not_found("Channel", "Use an id from list_integrations, or a kind such as email."))
            }
            _ => Err(refusal(format!(
                "must be one of: {}",
                choices.into_iter().map(|(value, _)| value).collect::<Vec<_>>().join(", ")
            ))),
        }
    }

    /// As a caller or a form would give it.
    pub fn given(&self, takes: Takes, stored: &str) -> Result<String> {
        Ok(if takes == Takes::Tag { self.words(takes, stored)? } else { None }
            .unwrap_or_else(|| stored.to_owned()))
    }

    /// `None` if it names a record that is gone.
    pub fn words(&self, takes: Takes, stored: &str) -> Result<Option<String>> {
        Ok(match (takes, self.choices(takes)?) {
            (Takes::Tag, _) => if_found(tags::find(self.tx, self.actor, stored))?.map(|tag| tag.name),
            (Takes::Text | Takes::Words, _) => Some(format!("“{}”", one_line(stored, QUOTED_CHARS))),
            // Its address may hold a secret.
            (Takes::Webhook, Some(all)) => all.iter().any(|(id, _)| id == stored).then(String::new),
            (_, Some(all)) => all.into_iter().find(|(value, _)| value == stored).map(|(_, words)| words),
            (_, None) => Some(stored.to_owned()),
        })
    }

    /// Such as "set the priority to high".
    pub fn phrase(&self, start: &str, takes: Takes, stored: &str) -> Result<String> {
        let words = self.words(takes, stored)?;
        Ok(format!("{start} {}", words.as_deref().unwrap_or("(gone)")).trim_end().to_owned())
    }
}
