//! A visitor's message, and the contact and conversation that their first one begins.

use jiff::SignedDuration;
use serde_json::{Map, Value};

use super::{Visitor, lines};
use crate::desk::contacts::profile::{Details, Profile};
use crate::desk::conversations::receive::{self, Incoming};
use crate::desk::conversations::start::{self, NewConversation};
use crate::desk::conversations::status::Status;
use crate::desk::conversations::{self, Conversation};
use crate::desk::first_answers::small_talk::SmallTalk;
use crate::desk::messages::Origin;
use crate::desk::strangers::{self, Sent};
use crate::desk::{contacts, first_answers};
use crate::platform::clock::days;
use crate::platform::error::Result;
use crate::platform::id::{ContactId, ConversationId, VisitorId};
use crate::platform::store::Tx;
use crate::platform::text::{filled, one_line};

/// Later than this, a message is taken for a new matter.
const REOPENS_FOR: SignedDuration = days(3);
const MAX_ANSWER_CHARS: usize = 200;
const MAX_NONCE_CHARS: usize = 64;

impl Visitor {
    /// `answers` are to the pre-chat form's questions, in their order. The same `nonce` again does nothing.
    pub fn write(&self, tx: &Tx, sent: &Sent, answers: &[String], nonce: Option<&str>) -> Result<()> {
        let (desk, text, nonce) =
            (&self.desk, sent.text()?, filled(nonce).map(|it| one_line(it, MAX_NONCE_CHARS)));
        let sql = "SELECT EXISTS (SELECT 1 FROM chat_lines WHERE visitor_id = ? AND nonce = ?)";
        if tx.value(sql, (self.known.map(|known| known.id), &nonce))? {
            return Ok(());
        }
        let (id, contact) =
            self.known.map_or_else(|| self.introduce(tx, sent, answers), |it| Ok((it.id, it.contact)))?;
        self.user.as_ref().map_or(Ok(()), |user| user.fill_gaps(tx, desk, contact))?;
        let (profile, last) = (Profile::find(tx, desk, contact)?, self.conversation(tx)?);
        let earlier_email = last.as_ref().and_then(|it| it.text.unconfirmed_email.clone());
        let email = earlier_email.or(sent.email()?).filter(|_| self.user.is_none());
        let is_blocked =
            profile.blocked || email.as_ref().map_or(Ok(false), |it| contacts::is_blocked(tx, desk, it))?;
        let goes_on = |it: &Conversation| match it.status {
            Status::Spam => is_blocked || tx.now.since(it.last_activity_at) < REOPENS_FOR,
            Status::Resolved => !is_blocked && tx.now.since(it.last_activity_at) < REOPENS_FOR,
            _ => !is_blocked,
        };
        let ongoing = last.filter(goes_on).map(|it| it.id);
        sent.admit(tx, desk, &hex::encode(self.pass_hash), ongoing.is_none())?;
        let conversation = ongoing.map_or_else(|| self.begin(tx, (id, contact), email, is_blocked), Ok)?;
        let conversation = conversations::find(tx, desk, conversation)?;

        let from_name =
            self.user.as_ref().and_then(|user| user.name.as_deref()).or(profile.details.name.as_deref());
        let incoming = Incoming {
            is_private: false,
            origin: Origin { from_name, ..Origin::default() },
            reopens: conversation.status != Status::Resolved
                || !sent.attachments.is_empty()
                || SmallTalk::of(&text) != Some(SmallTalk::Thanks),
            content: &text,
            automatic: None,
            attachments: sent.attachments,
        };
        let message = receive::add(tx, desk, &conversation, &incoming)?;
        lines::add(tx, id, conversation.id, message, nonce.as_deref())?;
        if !incoming.reopens {
            return Ok(());
        }
        let is_for_people = !first_answers::hear(tx, desk, conversation.id, true)?;
        // An assignee has been told of the message itself.
        if is_for_people
            && conversation.waiting_since.is_none()
            && conversation.assignee_id.is_none()
            && conversation.status != Status::Spam
        {
            super::call_the_team(tx, desk, &conversation)?;
        }
        Ok(())
    }

    /// What an anonymous visitor types goes into a contact of their own, and never into anyone else's.
    fn introduce(&self, tx: &Tx, sent: &Sent, answers: &[String]) -> Result<(VisitorId, ContactId)> {
        let contact = match &self.user {
            Some(user) => user.contact(tx, &self.desk)?,
            None => contacts::add(tx, &self.desk, self.typed_details(sent, answers)?)?,
        };
        let sql = "INSERT INTO visitors (pass_hash, is_signed, contact_id) VALUES (?, ?, ?)";
        Ok((VisitorId(tx.insert(sql, (self.pass_hash, self.user.is_some(), contact))?), contact))
    }

    fn typed_details(&self, sent: &Sent, answers: &[String]) -> Result<Details> {
        let (look, name) = (&self.widget.settings.look, sent.name());
        let form = &look.pre_chat_form_options;
        let required = [
            ("name", form.require_name && name.is_none()),
            ("email", form.require_email && sent.email()?.is_none()),
        ];
        if let Some((field, _)) =
            required.into_iter().find(|(_, is_missing)| look.pre_chat_form_enabled && *is_missing)
        {
            return Err(strangers::missing(field));
        }
        let answered = form.questions.iter().zip(answers).filter(|(_, answer)| !answer.trim().is_empty());
        let custom_attributes: Map<_, _> = answered
            .map(|(question, answer)| (question.clone(), Value::from(one_line(answer, MAX_ANSWER_CHARS))))
            .collect();
        Ok(Details { name, custom_attributes, ..Details::default() })
    }

    fn begin(
        &self,
        tx: &Tx,
        (visitor, contact): (VisitorId, ContactId),
        email: Option<String>,
        is_spam: bool,
    ) -> Result<ConversationId> {
        let new = NewConversation {
            status: if is_spam { Status::Spam } else { Status::Open },
            visitor: Some(visitor),
            unconfirmed_email: email.as_deref(),
            ..NewConversation::now(tx, self.widget.channel(), Some(contact), None)
        };
        start::open(tx, &self.desk, &new)
    }
}
