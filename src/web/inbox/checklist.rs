//! The first steps, shown to an owner until all are taken.

use crate::access::credentials::{self, CredentialKind};
use crate::access::{Actor, members};
use crate::platform::error::Result;
use crate::platform::store::Tx;
use crate::web::frame::Frame;

pub struct Step {
    pub name: &'static str,
    pub hint: &'static str,
    pub address: &'static str,
    pub is_done: bool,
}

pub fn read(tx: &Tx, actor: &Actor, frame: &Frame) -> Result<Vec<Step>> {
    if !frame.is_owner() {
        return Ok(Vec::new());
    }
    let has = |kind| credentials::list(tx, actor, kind).map(|all| !all.is_empty());
    let steps = [
        (
            "Connect a mailbox",
            "Its mail appears here, and your replies go out from it.",
            "/settings/channels",
            frame.has_mailbox(),
        ),
        (
            "Put the chat on your website",
            "One script tag. This step is done when the first message comes.",
            "/settings/widgets",
            frame
                .channels
                .iter()
                .any(|channel| channel.kind.is_on_a_website() && channel.last_received_at.is_some()),
        ),
        (
            "Connect an agent",
            "It can sort and summarize, with no more rights than you give it.",
            "/settings/tokens",
            has(CredentialKind::Token)? || has(CredentialKind::App)?,
        ),
        (
            "Invite a colleague",
            "Share the inbox without stepping on each other.",
            "/settings/members",
            members::list(tx, actor.workspace.id)?.len() > 1,
        ),
    ];
    let is_all_done = steps.iter().all(|(.., is_done)| *is_done);
    Ok(steps
        .into_iter()
        .filter(|_| !is_all_done)
        .map(|(name, hint, address, is_done)| Step { name, hint, address, is_done })
        .collect())
}
