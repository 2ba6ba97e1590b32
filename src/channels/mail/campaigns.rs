//! A campaign's mails, and recognising what comes back for them.

use askama::Template;
use mail_builder::MessageBuilder;
use mail_builder::headers::raw::Raw;

use super::compose::{Body, domain_of, on_the_wire};
use super::mailbox::Mailbox;
use super::parse::{Mail, tokens_in};
use super::{TOKEN_HEADER, smtp};
use crate::access::Actor;
use crate::desk::campaigns::rounds::{Parcel, Round};
use crate::desk::campaigns::{answers, recipients};
use crate::desk::channels::health::Fault;
use crate::desk::conversations::Conversation;
use crate::desk::conversations::status::{self, Status};
use crate::desk::deliveries::setback::Setback;
use crate::desk::deliveries::{CAME_BACK, DeliveryStatus};
use crate::desk::messages::Recipients;
use crate::platform::Platform;
use crate::platform::error::{Error, Result};
use crate::platform::store::Tx;

pub async fn send(platform: &Platform, round: &Round, parcel: &Parcel) -> Result<(), Setback> {
    let read = |tx: &Tx| Mailbox::of(tx, &platform.vault, round.channel.clone());
    let mailbox = platform.store.read(read).await.map_err(Fault::from)?.ok_or_else(smtp::no_server)?;
    let recipients = Recipients { to: vec![parcel.letter.address.clone()], ..Recipients::default() };
    let mail = compose(platform, &round.desk, &mailbox, parcel).map_err(Fault::from)?;
    smtp::send(platform, &mailbox, &recipients, &mail).await.map(drop)
}

fn compose(
    platform: &Platform,
    desk: &Actor,
    mailbox: &Mailbox,
    Parcel { token, letter, .. }: &Parcel,
) -> Result<Vec<u8>> {
    let link = format!("{}/unsubscribe/{token}", platform.config.public_url());
    let body = Body {
        content: &letter.text,
        signature: mailbox.settings.signature.as_deref(),
        footer: Some(("Would you rather not get these?", vec![("Unsubscribe", link.clone())])),
        reference: format!("Reference: {token}"),
        earlier: None,
        is_forward: false,
    };
    let mail = MessageBuilder::new()
        .from((
            mailbox.channel.name.clone().unwrap_or(desk.workspace.name.clone()),
            on_the_wire(mailbox.address()),
        ))
        .to(on_the_wire(&letter.address))
        .subject(letter.subject.as_deref().unwrap_or_default())
        .date(platform.clock.now().as_second())
        .message_id(format!("{token}@{}", domain_of(mailbox.address())))
        .header(TOKEN_HEADER, Raw::new(token))
        // RFC 8058.
        .header("List-Unsubscribe", Raw::new(format!("<{link}>")))
        .header("List-Unsubscribe-Post", Raw::new("List-Unsubscribe=One-Click"))
        .header("Precedence", Raw::new("bulk"))
        .header("X-Auto-Response-Suppress", Raw::new("OOF, AutoReply"))
        .text_body(body.as_text())
        .html_body(body.render().map_err(Error::internal)?);
    Ok(mail.write_to_vec()?)
}

/// For a mail that begins a conversation. Bounces and absence notes are resolved at once, or a campaign would fill the inbox with them.
pub fn hear(tx: &Tx, desk: &Actor, conversation: &Conversation, mail: &Mail, raw: &[u8]) -> Result<()> {
    let found = mail
        .places(raw)
        .flat_map(tokens_in)
        .find_map(|token| answers::with_token(tx, &token).transpose())
        .transpose()?;
    let Some(sent) = found.filter(|sent| sent.channel == conversation.channel_id) else { return Ok(()) };
    if mail.automatic.is_none() {
        return sent.answer_in(tx, desk, conversation);
    }
    if mail.bounce.as_ref().is_some_and(|report| report.is_failure) {
        recipients::advance(tx, sent.recipient, DeliveryStatus::Bounced, Some(Fault::new(CAME_BACK)))?;
    }
    sent.show_in(tx, desk, conversation)?;
    status::set(tx, desk, conversation, Status::Resolved, None).map(drop)
}
