//! What a workflow can do. Each action takes at most one value, which a caller gives under its own name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lexicon::{Lexicon, Takes};
use crate::platform::error::{Error, Result};
use crate::platform::text::filled;
use crate::platform::words::words;

words! {
    pub enum Action {
        AddTag = "add_tag",
        RemoveTag = "remove_tag",
        SetPriority = "set_priority",
        Assign = "assign",
        Note = "note",
        Reply = "reply",
        SendResponse = "send_response",
        Wait = "wait",
        Snooze = "snooze",
        Resolve = "resolve",
        SetStatus = "set_status",
        Webhook = "webhook",
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub action: Action,
    pub value: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GivenStep {
    action: Action,
    /// A name. For add_tag and remove_tag.
    #[serde(skip_serializing_if = "Option::is_none")]
    tag: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority: Option<String>,
    /// A member, none, round_robin or least_busy.
    #[serde(skip_serializing_if = "Option::is_none")]
    assignee: Option<String>,
    /// For note and reply. It may hold the variables of a saved response.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_id: Option<String>,
    /// For wait and snooze: 30m, 4h, 2d.
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    webhook_id: Option<String>,
}

impl Action {
    /// Its words, the input that holds its value, and the kind of that.
    pub fn grammar(self) -> (&'static str, &'static str, Takes) {
        match self {
            Self::AddTag => ("add the tag", "tag", Takes::Tag),
            Self::RemoveTag => ("remove the tag", "tag", Takes::Tag),
            Self::SetPriority => ("set the priority to", "priority", Takes::Priority),
            Self::Assign => ("assign it to", "assignee", Takes::Assignee),
            Self::Note => ("add the note", "content", Takes::Text),
            Self::Reply => ("reply", "content", Takes::Text),
            Self::SendResponse => ("send the saved response", "response_id", Takes::Response),
            Self::Wait => ("wait for", "duration", Takes::Length),
            Self::Snooze => ("snooze it for", "duration", Takes::Length),
            Self::Resolve => ("resolve it", "", Takes::Nothing),
            Self::SetStatus => ("set the status to", "status", Takes::Status),
            Self::Webhook => ("call a webhook", "webhook_id", Takes::Webhook),
        }
    }

    pub fn sends(self) -> bool {
        matches!(self, Self::Reply | Self::SendResponse)
    }
}

impl Step {
    /// It takes the conversation out of the open ones.
    pub fn hides(&self) -> bool {
        matches!(self.action, Action::Snooze | Action::Resolve | Action::SetStatus) && self.value != "open"
    }

    pub fn in_words(&self, lexicon: &Lexicon) -> Result<String> {
        let (words, _, takes) = self.action.grammar();
        lexicon.phrase(words, takes, &self.value)
    }

    pub fn given(&self, lexicon: &Lexicon) -> Result<GivenStep> {
        GivenStep::new(self.action, &lexicon.given(self.action.grammar().2, &self.value)?)
    }
}

impl GivenStep {
    pub fn new(action: Action, value: &str) -> Result<Self> {
        Ok(serde_json::from_value(serde_json::json!({"action": action, action.grammar().1: value}))?)
    }

    pub fn checked(&self, lexicon: &Lexicon, index: usize) -> Result<Step> {
        let ((_, own, takes), fields) = (self.action.grammar(), serde_json::json!(self));
        let mut others = fields
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| ![own, "action"].contains(&name.as_str()));
        if let Some((name, _)) = others.find(|(_, value)| filled(value.as_str()).is_some()) {
            let field = format!("steps[{index}].{name}");
            return Err(Error::invalid(
                &field,
                format!("`{field}` does not go with the action {}.", self.action),
            ));
        }
        let value = lexicon.stored(
            takes,
            &format!("steps[{index}].{own}"),
            fields[own].as_str().unwrap_or_default(),
        )?;
        Ok(Step { action: self.action, value })
    }
}
