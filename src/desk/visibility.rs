//! The one rule for which conversations an actor sees. Every query on conversations starts from it.

use rusqlite::{Params, ToSql, params_from_iter};

use crate::access::Actor;
use crate::platform::store::AsJson;

/// A `WHERE` clause on a table with the alias `c`, and the values for its placeholders.
pub struct Visible {
    conditions: String,
    values: Vec<Box<dyn ToSql>>,
}

impl Visible {
    pub fn to(actor: &Actor) -> Self {
        let in_workspace =
            Self { conditions: "c.workspace_id = ?".to_owned(), values: vec![Box::new(actor.workspace.id)] };
        in_workspace.and_if("c.channel_id IN (SELECT value FROM json_each(?))", channel_list(actor))
    }

    /// `condition` is fixed text with one placeholder, so that no caller's text ever becomes SQL.
    pub fn and(self, condition: &'static str, value: impl ToSql + 'static) -> Self {
        self.and_that(condition).bind(value)
    }

    pub fn and_if(self, condition: &'static str, value: Option<impl ToSql + 'static>) -> Self {
        value.into_iter().fold(self, |visible, value| visible.and(condition, value))
    }

    pub fn and_that(mut self, condition: &'static str) -> Self {
        self.conditions.extend([" AND ", condition]);
        self
    }

    /// Adds the value of a placeholder that follows the clause.
    pub fn bind(mut self, value: impl ToSql + 'static) -> Self {
        self.values.push(Box::new(value));
        self
    }

    pub fn conditions(&self) -> &str {
        &self.conditions
    }

    /// With one more value, for a placeholder after the clause.
    pub fn params_and<'a>(&'a self, last: &'a dyn ToSql) -> impl Params {
        params_from_iter(self.values.iter().map(|value| &**value as &dyn ToSql).chain([last]))
    }

    pub fn params(&self) -> impl Params {
        params_from_iter(&self.values)
    }
}

/// The same for a contact with the alias `p`: a limited member sees those who have written to their channels, or not at all.
/// Its one parameter takes `channel_list`.
pub const CONTACT_IS_VISIBLE: &str =
    "(:channels IS NULL OR coalesce((SELECT max(channel_id IN (SELECT value FROM json_each(:channels)))
    FROM conversations WHERE contact_id = p.id), TRUE))";

pub fn channel_list(actor: &Actor) -> Option<AsJson<Vec<i64>>> {
    actor.channels().map(|channels| AsJson(channels.iter().map(|channel| channel.0).collect()))
}
