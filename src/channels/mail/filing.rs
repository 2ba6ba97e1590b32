//! Putting one readable mail into a conversation: which one, as whose, and what follows from it.

use super::intake::Arrival;
use super::parse::Mail;
use super::parse::addresses::Mailbox;
use super::parse::quotes;
use super::parse::subject::{self, Prefix};
use super::parse::verdicts::Verdict;
use super::threading::{self, Thread};
use super::{acknowledgement, bounces, campaigns, receipts};
use crate::access::{Actor, members};
use crate::desk::attachments::NewAttachment;
use crate::desk::channels::addresses;
use crate::desk::conversations::audience::{Audience, Heard, MAX_RECIPIENTS};
use crate::desk::conversations::receive::{self, Incoming};
use crate::desk::conversations::start::{self, NewConversation};
use crate::desk::conversations::status::{self, Status};
use crate::desk::conversations::{self, Conversation};
use crate::desk::messages::{Caution, Origin, Recipients};
use crate::desk::{chat, contacts, first_answers};
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, FileId, MessageId};
use crate::platform::store::Tx;
use crate::platform::text::is_email;

pub struct Filing<'a> {
    pub tx: &'a Tx<'a>,
    pub arrival: &'a Arrival,
    pub channel: ChannelId,
    pub mail: &'a Mail,
    pub raw: &'a [u8],
    pub original: FileId,
    pub attachments: &'a [NewAttachment<'a>],
}

/// A conversation, and what the mail is within it.
struct Destination {
    conversation: Conversation,
    is_new: bool,
    is_private: bool,
    is_members_forward: bool,
}

impl Filing<'_> {
    /// Returns the message, and why it is spam if it is.
    pub fn file(&self) -> Result<(MessageId, Option<&'static str>)> {
        let (tx, desk, mail) = (self.tx, self.desk(), self.mail);
        let bounced = bounces::match_and_mark(tx, desk, mail, self.raw)?;
        let thread = bounced
            .map_or_else(|| threading::find(tx, desk, self.channel, mail), |thread| Ok(Some(thread)))?;
        let joined = thread.map(|thread| self.join(thread)).transpose()?;
        let spam_reason = if bounced.is_some() { None } else { self.spam_reason(joined.as_ref())? };
        // Spam must not get into, or reopen, a conversation that people are working on.
        let joined =
            joined.filter(|joined| spam_reason.is_none() || joined.conversation.status == Status::Spam);
        let mut destination = joined.map_or_else(|| self.begin(spam_reason.is_some()), Ok)?;
        let is_a_persons = mail.automatic.is_none() && !destination.is_private;
        if is_a_persons && destination.conversation.channel.is_on_a_website() {
            destination.conversation = chat::moving::to_mail(
                tx,
                desk,
                destination.conversation,
                (!self.may_be_forged()).then(|| self.sender()),
            )?;
        }
        if destination.is_new && spam_reason.is_none() {
            campaigns::hear(tx, desk, &destination.conversation, mail, self.raw)?;
        }
        let message = self.add_to(&destination)?;
        let Destination { conversation, is_private, .. } = &destination;
        // Nor may it draw later answers into Spam.
        if spam_reason.is_none() {
            threading::remember(
                tx,
                self.channel,
                Thread { conversation: conversation.id, is_private: *is_private },
                mail,
            )?;
        }
        threading::keep_lineage(tx, message, mail)?;
        if conversation.status == Status::Spam {
            return Ok((message, spam_reason.or(Some("It answers a conversation in Spam."))));
        }
        if self.arrival.old.is_some_and(|old| old.is_answered) && conversation.last_activity_at <= tx.now {
            status::set(tx, desk, &conversations::find(tx, desk, conversation.id)?, Status::Resolved, None)?;
        }
        let may_be_answered = destination.is_new && !destination.is_members_forward && self.may_be_answered();
        if may_be_answered {
            acknowledgement::send(tx, desk, conversation)?;
        }
        if is_a_persons {
            first_answers::hear(tx, desk, conversation.id, may_be_answered)?;
        }
        Ok((message, None))
    }

    fn desk(&self) -> &Actor {
        &self.arrival.desk
    }

    fn sender(&self) -> String {
        self.mail.customer.as_ref().map(Mailbox::key).unwrap_or_default()
    }

    fn may_be_forged(&self) -> bool {
        self.arrival.authentication.or(self.mail.authentication).is_some_and(|it| it.dmarc == Verdict::Fail)
    }

    fn may_be_answered(&self) -> bool {
        let (arrival, mail) = (self.arrival, self.mail);
        mail.automatic.is_none()
            && !mail.is_unattended
            && !arrival.is_unanswerable
            && arrival.old.is_none()
            && !self.may_be_forged()
    }

    fn join(&self, thread: Thread) -> Result<Destination> {
        let (tx, desk) = (self.tx, self.desk());
        let conversation = conversations::find(tx, desk, thread.conversation)?;
        let is_private = thread.is_private
            && !Audience::by_mail(tx, desk, &conversation)?.is_contact(tx, desk, &self.sender())?;
        Ok(Destination { conversation, is_new: false, is_private, is_members_forward: false })
    }

    fn spam_reason(&self, joined: Option<&Destination>) -> Result<Option<&'static str>> {
        let (tx, desk, mail) = (self.tx, self.desk(), self.mail);
        for sender in mail.customer.iter().chain(&mail.from) {
            if contacts::is_blocked(tx, desk, &sender.address)? {
                return Ok(Some("The sender is blocked."));
            }
        }
        if !mail.is_marked_spam && !self.arrival.is_in_junk_folder {
            return Ok(None);
        }
        let takes_part = |joined: &Destination| -> Result<bool> {
            Ok(joined.is_private
                || !Audience::by_mail(tx, desk, &joined.conversation)?.is_stranger(
                    tx,
                    desk,
                    &self.sender(),
                )?)
        };
        let is_known = contacts::standing(tx, desk, &self.sender())?.is_rescued
            || joined.map_or(Ok(false), takes_part)?;
        Ok((!is_known || self.may_be_forged()).then_some(receipts::PROVIDERS_SPAM))
    }

    fn begin(&self, is_spam: bool) -> Result<Destination> {
        let (tx, desk, mail) = (self.tx, self.desk(), self.mail);
        let forwarded = self.forwarded_by_member()?;
        let customer = forwarded.as_ref().or(mail.customer.as_ref());
        let contact =
            customer.map(|it| contacts::with_email(tx, desk, &it.address, it.name.as_deref())).transpose()?;
        let subject = mail.subject.as_deref();
        let subject = if forwarded.is_some() {
            subject.map(|it| subject::without(Prefix::Forward, it))
        } else {
            subject
        };
        let status = if is_spam { Status::Spam } else { Status::Open };
        let id = start::open(
            tx,
            desk,
            &NewConversation { status, ..NewConversation::now(tx, self.channel, contact, subject) },
        )?;
        let conversation = conversations::find(tx, desk, id)?;
        Ok(Destination {
            conversation,
            is_new: true,
            is_private: false,
            is_members_forward: forwarded.is_some(),
        })
    }

    /// The customer whose mail a member has passed on to the desk.
    fn forwarded_by_member(&self) -> Result<Option<Mailbox>> {
        let team = members::list(self.tx, self.desk().workspace.id)?;
        let is_member =
            |mailbox: &Mailbox| team.iter().any(|member| member.is_invited && member.email == mailbox.key());
        if self.may_be_forged() || !self.mail.from.as_ref().is_some_and(is_member) {
            return Ok(None);
        }
        let Some(first) = quotes::forwarded_sender(&self.mail.body.content) else { return Ok(None) };
        Ok((!is_member(&first) && !self.is_ours(&first)?).then_some(first))
    }

    fn add_to(&self, destination: &Destination) -> Result<MessageId> {
        let (tx, desk, mail) = (self.tx, self.desk(), self.mail);
        let Destination { conversation, is_private, is_members_forward, .. } = destination;
        let mut audience = Audience::by_mail(tx, desk, conversation)?;
        let is_a_voice =
            mail.automatic.is_none() && !is_private && !is_members_forward && mail.customer.is_some();
        let cautions = [
            (Caution::DmarcFailed, self.may_be_forged()),
            (Caution::HiddenText, mail.body.hidden_text.is_some()),
            (Caution::NewSender, is_a_voice && audience.is_stranger(tx, desk, &self.sender())?),
            (Caution::ForwardedByMember, *is_members_forward),
        ];
        let listed = |field: &[Mailbox]| field.iter().take(MAX_RECIPIENTS).map(Mailbox::key).collect();
        let origin = Origin {
            member: None,
            from_email: mail.from.as_ref().map(|from| &*from.address),
            from_name: mail.from.as_ref().and_then(|from| from.name.as_deref()),
            quoted_text: mail.body.quoted_text.as_deref(),
            hidden_text: mail.body.hidden_text.as_deref(),
            original: Some(self.original),
            has_html: mail.body.html.is_some(),
            is_unanswerable: *is_members_forward
                || !self.may_be_answered()
                || cautions.contains(&(Caution::NewSender, true)),
            cautions: &cautions
                .into_iter()
                .filter_map(|(caution, applies)| applies.then_some(caution))
                .collect::<Vec<_>>(),
            recipients: Some(&Recipients {
                to: listed(&mail.to),
                cc: listed(&mail.cc),
                ..Recipients::default()
            }),
        };
        let incoming = Incoming {
            is_private: *is_private,
            origin,
            reopens: mail.automatic.is_none()
                && (self.arrival.old.is_none() || conversation.last_activity_at <= tx.now),
            content: &mail.body.content,
            automatic: mail.automatic,
            attachments: self.attachments,
        };
        let message = receive::add(tx, desk, conversation, &incoming)?;
        // A forger must not steer where the replies go.
        if is_a_voice && !self.may_be_forged() {
            if audience.is_contact(tx, desk, &self.sender())? {
                chat::moving::show_own_mail(tx, conversation, message)?;
            }
            audience.hear(tx, desk, message, self.heard()?)?;
            audience.save(tx)?;
        }
        Ok(message)
    }

    fn heard(&self) -> Result<Heard> {
        let mail = self.mail;
        let (mut others, mut names_us) = (Vec::new(), false);
        for recipient in mail.recipients().filter(|_| !mail.is_bulk) {
            let is_ours = self.is_ours(recipient)?;
            names_us |= is_ours;
            others.extend((!is_ours && is_email(&recipient.address)).then_some(recipient));
        }
        // A mail that does not name us came through an alias that we do not know, or in Bcc.
        others.retain(|other| names_us || !mail.to.iter().any(|to| to.is(other)));
        let reply_to = match &mail.reply_to {
            Some(reply_to) if is_email(&reply_to.address) && !self.is_ours(reply_to)? => Some(reply_to.key()),
            _ => None,
        };
        Ok(Heard { sender: self.sender(), reply_to, others: others.into_iter().map(Mailbox::key).collect() })
    }

    fn is_ours(&self, mailbox: &Mailbox) -> Result<bool> {
        Ok(self.mail.delivered_to.iter().any(|ours| ours.is(mailbox))
            || addresses::own(self.tx, self.desk(), &mailbox.address)?.is_some())
    }
}
