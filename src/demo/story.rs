//! The shape of `story.toml`.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Story {
    pub conversations: Vec<Thread>,
}

#[derive(Deserialize)]
pub struct Thread {
    pub minutes_ago: i64,
    from: String,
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
    pub attachment: Option<(String, String)>,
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
    Update(Value),
    /// A change to the conversation's contact.
    Contact(Value),
    Note(String),
    Reply(String),
}

impl Thread {
    /// The raw mail of step `position` in conversation `number`.
    pub fn mail(
        &self,
        number: usize,
        position: usize,
        text: &str,
        attachment: Option<&(String, String)>,
    ) -> String {
        let Self { from, subject, .. } = self;
        let file = attachment
            .map(|(name, content)| {
                format!("--part\nContent-Disposition: attachment; filename={name}\n\n{content}\n")
            })
            .unwrap_or_default();
        format!(
            "From: {from}\nTo: support@fernhill.example\nSubject: {subject}\n\
             Message-ID: <{number}.{position}@demo.example>\nReferences: <{number}.0@demo.example>\n\
             Content-Type: multipart/mixed; boundary=part\n\n\
             --part\nContent-Type: text/plain; charset=utf-8\n\n{text}\n{file}--part--\n"
        )
    }
}
