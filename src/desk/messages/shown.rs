//! A message as results show it: marked by who wrote it, and cut to the room there is.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{AgentToken, Author, Automatic, Caution, Message, MessageKind, Recipients};
use crate::desk::attachments::Attachment;
use crate::desk::deliveries::Delivery;
use crate::desk::drafts::ApprovedDraft;
use crate::operation::Untrusted;
use crate::platform::clock::Time;
use crate::platform::id::MessageId;
use crate::platform::text::{json_len, json_prefix};
use crate::platform::words::words;

/// Upper bounds on the JSON around the free text.
const MESSAGE_FRAME_BYTES: usize = 355;
const ATTACHMENT_FRAME_BYTES: usize = 120;
const ADDRESSING_FRAME_BYTES: usize = 70;
const CUT_NOTICE_BYTES: usize = 180;

words! {
    pub enum SenderType {
        Contact = "contact",
        Member = "member",
        /// An automatic first answer.
        Ai = "ai",
        /// The desk itself, or someone outside who answers a forward.
        System = "system",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ShownMessage {
    pub id: MessageId,
    sender_type: SenderType,
    is_private: bool,
    pub created_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<Author>,
    /// A model wrote this, not the member it acts for.
    #[serde(skip_serializing_if = "Option::is_none")]
    written_by_agent_token: Option<AgentToken>,
    #[serde(skip_serializing_if = "Option::is_none")]
    written_by_workflow: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approved_draft: Option<ApprovedDraft>,
    #[serde(skip_serializing_if = "Option::is_none")]
    automatic: Option<Automatic>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cautions: Vec<Caution>,
    #[serde(flatten)]
    body: Body,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delivery: Option<Delivery>,
    /// `include_quoted` would add to this message.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_quoted_text: bool,
    /// Present when something was left out, with how to read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Body {
    Team {
        #[serde(flatten)]
        text: Text,
        #[serde(flatten)]
        recipients: Option<Untrusted<Recipients>>,
    },
    Outside(Untrusted<Text>),
}

#[derive(Serialize, JsonSchema)]
struct Text {
    #[serde(skip_serializing_if = "Option::is_none")]
    from_email: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from_name: Option<String>,
    #[serde(flatten)]
    recipients: Recipients,
    content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    quoted_text: Option<String>,
}

/// The part of a message that is yet to be shown. Its text runs through `content`, then `quoted_text`.
pub struct Excerpt {
    message: Message,
    chars_skipped: usize,
    attachments_skipped: usize,
    is_cut: bool,
    omits_quoted: bool,
}

impl Excerpt {
    pub fn new(mut message: Message, include_quoted: bool) -> Self {
        let omits_quoted = message.quoted_text.take_if(|_| !include_quoted).is_some();
        Self { message, chars_skipped: 0, attachments_skipped: 0, is_cut: false, omits_quoted }
    }

    pub fn skip(mut self, chars: usize, attachments: usize) -> Self {
        let mut left = chars;
        for text in self.texts() {
            let skipped = text.chars().take(left).count();
            *text = text.chars().skip(skipped).collect();
            left -= skipped;
        }
        self.message.attachments.drain(..attachments.min(self.message.attachments.len()));
        Self { chars_skipped: chars, attachments_skipped: attachments, ..self }
    }

    /// An upper bound on its size as JSON.
    pub fn bytes(&self) -> usize {
        let Message {
            author,
            agent_token,
            delivery,
            cautions,
            recipients,
            from_email,
            from_name,
            content,
            quoted_text,
            ..
        } = &self.message;
        let texts = [
            author.as_ref().map(|author| &author.name),
            agent_token.as_ref().map(|token| &token.label),
            self.message.workflow.as_ref(),
            from_email.as_ref(),
            from_name.as_ref(),
            quoted_text.as_ref(),
            Some(content),
        ];
        let is_plain = delivery.is_none() && cautions.is_empty() && recipients.all().next().is_none();
        MESSAGE_FRAME_BYTES
            + if is_plain {
                0
            } else {
                ADDRESSING_FRAME_BYTES
                    + json!([delivery, cautions, recipients, self.message.draft]).to_string().len()
            }
            + if self.is_cut { CUT_NOTICE_BYTES } else { 0 }
            + texts.into_iter().flatten().map(|text| json_len(text)).sum::<usize>()
            + self.message.attachments.iter().map(attachment_bytes).sum::<usize>()
    }

    pub fn cut_text(mut self, max_bytes: usize) -> Self {
        let (mut room, mut is_cut) = (max_bytes, false);
        for text in self.texts() {
            let kept = json_prefix(text, room).len();
            is_cut |= kept < text.len();
            text.truncate(kept);
            room = if is_cut { 0 } else { room - json_len(text) };
        }
        Self { is_cut: self.is_cut || is_cut, ..self }
    }

    /// Attachments may take up to half of the room, and the text gets the rest.
    pub fn cut_to_fit(mut self, max_bytes: usize) -> Self {
        let mut used = 0;
        let over = self.message.attachments.iter().map(attachment_bytes).position(|bytes| {
            used += bytes;
            used > max_bytes / 2
        });
        self.message.attachments.truncate(over.unwrap_or(usize::MAX));
        self.is_cut = true;
        let text_bytes: usize = self.texts().map(|text| json_len(text)).sum();
        let room = max_bytes.saturating_sub(self.bytes() - text_bytes);
        self.cut_text(room)
    }

    pub fn show(mut self) -> ShownMessage {
        let truncated = self.is_cut.then(|| {
            let offset = self.chars_skipped + self.texts().map(|text| text.chars().count()).sum::<usize>();
            let attachment_offset = self.attachments_skipped + self.message.attachments.len();
            format!(
                "For the rest, repeat this call with detail full, message_id {}, offset {offset} and \
                 attachment_offset {attachment_offset}.",
                self.message.id
            )
        });
        let message = self.message;
        let (from_email, from_name) = (message.from_email, message.from_name);
        let (content, quoted_text, recipients) = (message.content, message.quoted_text, message.recipients);
        let text = Text { from_email, from_name, content, quoted_text, recipients: Recipients::default() };
        let (sender_type, body) = match (&message.author, message.kind) {
            (Some(_), _) => {
                let recipients = (!recipients.to.is_empty()).then(|| recipients.into());
                (SenderType::Member, Body::Team { text, recipients })
            }
            (None, kind) => {
                let sender_type = match kind {
                    MessageKind::Incoming => SenderType::Contact,
                    _ if message.automatic == Some(Automatic::FirstAnswer) => SenderType::Ai,
                    _ if message.automatic.is_some()
                        || text.from_email.is_some()
                        || message.workflow.is_some() =>
                    {
                        SenderType::System
                    }
                    _ => SenderType::Member,
                };
                (sender_type, Body::Outside(Text { recipients, ..text }.into()))
            }
        };
        ShownMessage {
            id: message.id,
            sender_type,
            is_private: message.kind.is_private(),
            created_at: message.created_at,
            cautions: message.cautions,
            body,
            author: message.author,
            written_by_agent_token: message.agent_token,
            written_by_workflow: message.workflow,
            approved_draft: message.draft,
            automatic: message.automatic,
            attachments: message.attachments,
            delivery: message.delivery,
            has_quoted_text: self.omits_quoted,
            truncated,
        }
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.message.content].into_iter().chain(&mut self.message.quoted_text)
    }
}

fn attachment_bytes(attachment: &Attachment) -> usize {
    ATTACHMENT_FRAME_BYTES + attachment.content_type.len() + json_len(&attachment.text.filename)
}
