//! The shape of `story.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::desk::chat::acts::Act;

#[derive(Deserialize)]
pub struct Story {
    pub conversations: Vec<Thread>,
    /// Inputs of `add_knowledge_text`.
    pub knowledge: Vec<Value>,
    pub unanswered: Vec<String>,
    /// An input of `create_campaign_draft`, less its list and channel.
    pub campaign: Value,
    /// Each operation with its inputs. They are called before the history is made.
    pub settings: BTreeMap<String, Vec<Value>>,
}

#[derive(Deserialize)]
pub struct Thread {
    pub minutes_ago: i64,
    /// A mail's sender, a visitor's name, or a phone number.
    pub from: String,
    #[serde(default)]
    subject: String,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
pub struct Step {
    /// Minutes since the conversation began.
    #[serde(default)]
    pub after: i64,
    #[serde(default)]
    pub by: Who,
    #[serde(flatten)]
    pub action: Action,
    /// A name and its text.
    attachment: Option<(String, String)>,
    /// A mail's further headers, each ending in a line break, and its HTML version.
    #[serde(default)]
    headers: String,
    html: Option<String>,
    /// What the customer's server said when it returned a reply.
    pub bounce: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Who {
    #[default]
    Sam,
    Noor,
    Agent,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Mail(String),
    Chat(String),
    /// An SMS.
    Text(String),
    Visitor(Act),
    Update(Value),
    /// A change to the conversation's contact.
    Contact(Value),
    /// By its name.
    Workflow(String),
    Note(String),
    Reply(String),
    Draft {
        content: String,
        source: String,
    },
}

impl Thread {
    /// The raw mail of step `position` in conversation `number`.
    pub fn mail(&self, number: usize, position: usize, text: &str) -> String {
        let (Self { from, subject, .. }, Step { attachment, headers, html, .. }) =
            (self, &self.steps[position]);
        let file = attachment
            .as_ref()
            .map(|(name, content)| format!("Content-Disposition: attachment; filename={name}\n\n{content}"));
        let html = html.as_ref().map(|html| format!("Content-Type: text/html; charset=utf-8\n\n{html}"));
        let kind = if html.is_some() { "alternative" } else { "mixed" };
        let more: String =
            [html, file].into_iter().flatten().map(|part| format!("--part\n{part}\n")).collect();
        format!(
            "From: {from}\nTo: {}\nSubject: {subject}\n{headers}\
             Message-ID: <{number}.{position}@demo.example>\nReferences: <{number}.0@demo.example>\n\
             Content-Type: multipart/{kind}; boundary=part\n\n\
             --part\nContent-Type: text/plain; charset=utf-8\n\n{text}\n{more}--part--\n",
            super::MAILBOX
        )
    }
}
