//! The texts that WhatsApp has approved for a channel. A message is sent as one if it is that text with its gaps filled.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::platform::error::Result;
use crate::platform::id::ChannelId;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::one_line;

static GAP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*(\w+)\s*\}\}").expect("the pattern is valid"));

#[derive(Clone, Serialize, Deserialize)]
pub struct Template {
    /// What the provider knows it by.
    pub name: String,
    pub language: String,
    /// With gaps such as `{{1}}`.
    pub text: String,
}

#[derive(Clone)]
pub struct Filled {
    pub template: Template,
    /// Each gap's name and what stands in it.
    pub values: Vec<(String, String)>,
}

pub fn of(tx: &Tx, channel: ChannelId) -> Result<Vec<Template>> {
    let sql = "SELECT templates FROM whatsapp_templates WHERE channel_id = ?";
    Ok(AsJson::or_default(tx.first(sql, [channel], |row| row.get(0))?))
}

pub fn replace(tx: &Tx, channel: ChannelId, templates: &[Template]) -> Result<()> {
    tx.execute("REPLACE INTO whatsapp_templates VALUES (?, ?)", (channel, AsJson(templates))).map(drop)
}

/// Of several that fit, the one that leaves least to its gaps.
pub fn matching(tx: &Tx, channel: ChannelId, text: &str) -> Result<Option<Filled>> {
    let text = one_line(text, usize::MAX);
    let fitting = of(tx, channel)?
        .into_iter()
        .filter_map(|template| Some(Filled { values: template.values_in(&text)?, template }));
    Ok(fitting.min_by_key(|filled| filled.values.iter().map(|(_, value)| value.len()).sum::<usize>()))
}

pub fn has_gaps(text: &str) -> bool {
    GAP.is_match(text)
}

impl Template {
    fn values_in(&self, text: &str) -> Option<Vec<(String, String)>> {
        let pattern = one_line(&self.text, usize::MAX);
        let (mut fixed, mut values) = (GAP.split(&pattern).peekable(), Vec::<(String, String)>::new());
        let mut rest = text.strip_prefix(fixed.next()?)?;
        for gap in GAP.captures_iter(&pattern) {
            let after = fixed.next()?;
            let value;
            (value, rest) = if fixed.peek().is_some() {
                split_outside_variables(rest, after)?
            } else {
                (rest.strip_suffix(after)?, "")
            };
            match values.iter().find(|(name, _)| *name == gap[1]) {
                None if !value.is_empty() => values.push((gap[1].to_owned(), value.to_owned())),
                earlier => earlier.filter(|(_, earlier)| earlier == value).map(drop)?,
            }
        }
        // Providers take numbered gaps in their order, wherever they stand.
        values.sort_by_key(|(name, _)| name.parse::<u32>().ok());
        rest.is_empty().then_some(values)
    }
}

/// A campaign's variable may have the separator in its fallback.
fn split_outside_variables<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let mut splits =
        text.match_indices(separator).map(|(at, _)| (&text[..at], &text[at + separator.len()..]));
    splits.find(|(before, _)| before.rfind("{{") <= before.rfind("}}"))
}
