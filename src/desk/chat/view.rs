//! All that a visitor is told. Nothing here can hold a note, an address of the team's or what became of a mail.

use serde::Serialize;

use super::Visitor;
use crate::desk::attachments::{self, Preview};
use crate::desk::conversations::Conversation;
use crate::desk::conversations::status::Status;
use crate::desk::deliveries::outgoing::Public;
use crate::desk::first_answers;
use crate::desk::first_answers::answering::Answer;
use crate::desk::widgets::settings::Look;
use crate::desk::{messages, ratings};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::MessageId;
use crate::platform::jobs::Job;
use crate::platform::store::Tx;
use crate::platform::{Platform, markdown};

const MAX_LINES: i64 = 200;

#[derive(Serialize)]
pub struct View {
    pub state: State,
    pub lines: Vec<Line>,
}

#[derive(Serialize)]
pub struct State {
    look: Look,
    team: String,
    /// They have written before or are signed in, and so skip the pre-chat form.
    is_known: bool,
    read_until: i64,
    #[serde(flatten)]
    conversation: Option<Ongoing>,
}

#[derive(Serialize)]
struct Ongoing {
    is_resolved: bool,
    is_typing: bool,
    /// An automatic answer is the last word, and they can confirm it.
    may_confirm: bool,
    offers_person: bool,
    /// The address that they gave, if any, and whether they may give one now.
    email: Option<String>,
    may_give_email: bool,
    may_rate: bool,
    /// Given since it was last resolved.
    rating: Option<u8>,
}

#[derive(Serialize)]
pub struct Line {
    pub position: i64,
    at: Time,
    #[serde(flatten)]
    words: Words,
    files: Vec<File>,
}

#[derive(Serialize)]
#[serde(tag = "from", rename_all = "snake_case")]
enum Words {
    Visitor { text: String, nonce: Option<String> },
    Team { html: String, name: Option<String> },
    Automatic { html: String },
}

#[derive(Serialize)]
struct File {
    name: String,
    url: String,
    is_image: bool,
}

impl Visitor {
    /// With the lines after a position.
    pub fn view(&self, tx: &Tx, platform: &Platform, after: i64) -> Result<View> {
        let rows = tx.all(
            "SELECT position, message_id, nonce FROM chat_lines WHERE visitor_id = ? AND position > ? ORDER BY position DESC LIMIT ?",
            (self.known.map(|known| known.id), after, MAX_LINES),
            |row| row.try_into(),
        )?;
        let lines = rows
            .into_iter()
            .rev()
            .filter_map(|row| self.line(tx, platform, row).transpose())
            .collect::<Result<_>>()?;
        let state = State {
            look: self.widget.settings.look.clone(),
            team: self.desk.workspace.name.clone(),
            is_known: self.known.is_some() || self.user.is_some(),
            read_until: self.known.map_or(0, |known| known.read_until),
            conversation: self.conversation(tx)?.map(|it| self.ongoing(tx, platform, it)).transpose()?,
        };
        Ok(View { state, lines })
    }

    fn ongoing(&self, tx: &Tx, platform: &Platform, conversation: Conversation) -> Result<Ongoing> {
        let is_resolved = conversation.status == Status::Resolved;
        let is_listening = !is_resolved && first_answers::is_listening(tx, &self.desk, &conversation)?;
        let is_unanswered = is_listening && first_answers::unanswered(tx, conversation.id)?.is_some();
        // A message from before first answers applied is left to people.
        let is_answering = is_unanswered && Answer(conversation.id).is_scheduled(tx)?;
        let offers_person = is_answering || (is_listening && !is_unanswered);
        let sql = "SELECT iif(rated_at >= resolved_at, rating, NULL) FROM conversations WHERE id = ?";
        Ok(Ongoing {
            is_resolved,
            is_typing: is_answering || platform.presence.is_being_answered(conversation.id, tx.now),
            may_confirm: offers_person && !is_answering && first_answers::is_confirmable(&conversation),
            offers_person,
            may_give_email: !is_resolved && !offers_person && self.may_give_email(tx, &conversation)?,
            may_rate: ratings::is_asked_in_chat(tx, &self.desk, &conversation)?,
            rating: tx.value(sql, [conversation.id])?,
            email: conversation.text.unconfirmed_email.clone(),
        })
    }

    fn line(
        &self,
        tx: &Tx,
        platform: &Platform,
        (position, id, nonce): (i64, MessageId, Option<String>),
    ) -> Result<Option<Line>> {
        let Some(message) = Public::of(messages::find(tx, &self.desk, id, None)?) else { return Ok(None) };
        let html = || markdown::to_html(&message.content);
        let first_name = message
            .name
            .as_deref()
            .and_then(|name| name.split(' ').next())
            .filter(|name| !name.contains('@'));
        let words = match message {
            Public { is_customers: true, .. } => Words::Visitor { text: message.content.clone(), nonce },
            Public { automatic: Some(_), .. } => Words::Automatic { html: html() },
            _ => Words::Team { html: html(), name: first_name.map(str::to_owned) },
        };
        let files = message.attachments.iter().map(|it| File {
            name: it.text.filename.clone(),
            url: attachments::get::link(platform, self.desk.workspace.id, it.id).0,
            is_image: it.preview() == Some(Preview::Image),
        });
        Ok(Some(Line { position, at: message.written_at, words, files: files.collect() }))
    }
}
