//! Writing the mail for a reply, an acknowledgement or a forward: its headers, its text and its HTML.

use askama::Template;
use mail_builder::MessageBuilder;
use mail_builder::headers::address::Address;
use mail_builder::headers::raw::Raw;

use super::TOKEN_HEADER;
use super::mailbox::Mailbox;
use super::parse::subject::{self, Prefix};
use crate::desk::attachments::Attachment;
use crate::desk::deliveries::outgoing::{Outgoing, Public};
use crate::platform::config::Origin;
use crate::platform::error::{Error, Result};
use crate::platform::markdown;

/// History stops here, so that a long thread does not grow with each turn.
const MAX_QUOTED_BYTES: usize = 20_000;

pub struct Letter<'a> {
    pub outgoing: &'a Outgoing,
    pub mailbox: &'a Mailbox,
    pub site: Origin,
    /// The ids that it answers, oldest first.
    pub lineage: Vec<String>,
    pub files: Vec<(&'a Attachment, Vec<u8>)>,
}

#[derive(Template)]
#[template(path = "mail/letter.html")]
pub(super) struct Body<'a> {
    pub content: &'a str,
    pub signature: Option<&'a str>,
    /// A question, and the links that answer it.
    pub footer: Option<(&'static str, Vec<(&'static str, String)>)>,
    /// Threads an answer whose headers were lost on the way.
    pub reference: String,
    /// The line or lines that introduce it, and its text.
    pub earlier: Option<(String, String)>,
    pub is_forward: bool,
}

impl Letter<'_> {
    pub fn write(&self) -> Result<Vec<u8>> {
        let Outgoing { desk, token, recipients, message, .. } = self.outgoing;
        let (id, body) = (format!("{token}@{}", domain_of(self.mailbox.address())), self.body());
        let team = self.mailbox.channel.name.as_deref().unwrap_or(&desk.workspace.name);
        let name = message.name.as_ref().map_or(team.to_owned(), |name| format!("{name} ({team})"));
        let list = |addresses: &[String]| {
            Address::new_list(addresses.iter().map(|it| on_the_wire(it).into()).collect())
        };
        let mut mail = MessageBuilder::new()
            .from((name, on_the_wire(self.mailbox.address())))
            .to(list(&recipients.to))
            .subject(self.subject())
            .header("Date", Raw::new(message.written_at.rfc2822(&desk.workspace.zone())))
            .message_id(&*id)
            // With our own id, which then comes back even if a relay replaces the Message-ID.
            .references(self.references(&id))
            .header(TOKEN_HEADER, Raw::new(token))
            .text_body(body.as_text())
            .html_body(body.render().map_err(Error::internal)?);
        if let Some(parent) = self.lineage.last() {
            mail = mail.in_reply_to(&**parent);
        }
        if !recipients.cc.is_empty() {
            mail = mail.cc(list(&recipients.cc));
        }
        if message.automatic.is_some() {
            mail = mail
                .header("Auto-Submitted", Raw::new("auto-replied"))
                .header("X-Auto-Response-Suppress", Raw::new("All"));
        }
        for (attachment, content) in &self.files {
            // These types may not be encoded (RFC 2046 section 5), and unencoded they might not pass.
            let is_composite =
                ["message/", "multipart/"].iter().any(|kind| attachment.content_type.starts_with(kind));
            let content_type =
                if is_composite { "application/octet-stream" } else { &attachment.content_type };
            mail = mail.attachment(content_type, &*attachment.text.filename, &**content);
        }
        Ok(mail.write_to_vec()?)
    }

    /// The last one is the parent, which is what clients thread by.
    fn references(&self, own: &str) -> Vec<String> {
        let mut ids = self.lineage.clone();
        ids.insert(ids.len().saturating_sub(1).max(usize::from(ids.len() > 1)), own.to_owned());
        ids
    }

    fn subject(&self) -> String {
        if self.outgoing.answers_website {
            return format!("Re: Your message to {}", self.outgoing.desk.workspace.name);
        }
        let Some(subject) = &self.outgoing.subject else {
            return if self.lineage.is_empty() {
                self.outgoing.desk.workspace.name.clone()
            } else {
                "Re:".to_owned()
            };
        };
        match (self.outgoing.is_forward, self.lineage.is_empty() && self.outgoing.quoted.is_none()) {
            (true, _) => format!("Fwd: {}", subject::without(Prefix::Forward, subject)),
            (false, true) => subject.clone(),
            (false, false) => format!("Re: {}", subject::without(Prefix::Reply, subject)),
        }
    }

    fn body(&self) -> Body<'_> {
        let Outgoing { message, quoted, token, is_forward, .. } = self.outgoing;
        Body {
            content: &message.content,
            signature: self.mailbox.settings.signature.as_deref(),
            footer: self.outgoing.footer.map(|footer| (footer.question(), footer.links(&self.site, token))),
            reference: format!("Reference: {token}"),
            earlier: quoted.as_ref().map(|quoted| self.earlier(quoted)),
            is_forward: *is_forward,
        }
    }

    fn earlier(&self, quoted: &Public) -> (String, String) {
        let address = quoted.address.as_deref().unwrap_or(self.mailbox.address());
        let author =
            quoted.name.as_ref().map_or(format!("<{address}>"), |name| format!("{name} <{address}>"));
        let date = quoted
            .written_at
            .in_zone(&self.outgoing.desk.workspace.zone())
            .strftime("%a, %-d %b %Y at %H:%M")
            .to_string();
        let mut text = [&quoted.content]
            .into_iter()
            .chain(&quoted.quoted_text)
            .cloned()
            .collect::<Vec<_>>()
            .join("\n\n");
        if self.outgoing.is_forward {
            let subject = self.outgoing.subject.as_deref().unwrap_or_default();
            return (
                format!(
                    "---------- Forwarded message ----------\nFrom: {author}\nDate: {date}\nSubject: {subject}"
                ),
                text,
            );
        }
        if text.len() > MAX_QUOTED_BYTES {
            text.replace_range(text.floor_char_boundary(MAX_QUOTED_BYTES).., "…");
        }
        (format!("On {date}, {author} wrote:"), text)
    }
}

impl Body<'_> {
    pub(super) fn as_text(&self) -> String {
        let signature = self.signature.map(|signature| format!("-- \n{signature}"));
        let earlier = self.earlier.as_ref().map(|(introduction, text)| match self.is_forward {
            true => format!("{introduction}\n\n{text}"),
            false => text
                .lines()
                .fold(introduction.clone(), |quote, line| quote + "\n" + format!("> {line}").trim_end()),
        });
        let footer = self.footer.as_ref().map(|(question, links)| {
            links.iter().fold(question.to_string(), |text, (label, url)| format!("{text}\n{label}: {url}"))
        });
        let parts = [Some(self.content.to_owned()), signature, footer, Some(self.reference.clone()), earlier];
        parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
    }
}

pub fn domain_of(address: &str) -> String {
    on_the_wire(address).rsplit('@').next().unwrap_or_default().to_owned()
}

/// With its domain in ASCII, which every server takes.
pub fn on_the_wire(address: &str) -> String {
    let converted = address
        .rsplit_once('@')
        .and_then(|(local, domain)| Some(format!("{local}@{}", url::Host::parse(domain).ok()?)));
    converted.unwrap_or_else(|| address.to_owned())
}
