use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Mailbox;
use crate::access::Actor;
use crate::channels::mail::{imap, smtp};
use crate::desk::channels::health::{self, Direction, Fault};
use crate::operation::Operation;
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::ChannelId;

pub fn test_channel() -> Operation {
    Operation::waiting("test_channel", |platform, actor, input| Box::pin(test(platform, actor, input)))
        .describe(
            "Connects and signs in to a mailbox's servers, and names the step that fails. It sends nothing.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct Test {
    channel_id: ChannelId,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tested {
    /// One for each server that the mailbox has.
    pub checks: Vec<Check>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub direction: Direction,
    works: bool,
    #[serde(flatten)]
    pub fault: Option<Fault>,
}

async fn test(platform: &Arc<Platform>, actor: &Actor, input: Test) -> Result<Tested> {
    let mailbox =
        &platform.store.read(|tx| Mailbox::find(tx, &platform.vault, actor, input.channel_id)).await?;
    let receiving = async {
        mailbox.settings.imap.as_ref()?;
        let opened = async { imap::Connection::open(platform, mailbox).await?.select(imap::INBOX).await };
        Some((Direction::Receiving, opened.await.err()))
    };
    let sending = async {
        mailbox.settings.smtp.as_ref()?;
        Some((Direction::Sending, smtp::check(platform, mailbox).await.err()))
    };
    let mut checks = Vec::new();
    for (direction, fault) in <[_; 2]>::from(tokio::join!(receiving, sending)).into_iter().flatten() {
        // Fetching reports on itself all the time, but sending only when there is something to send.
        if direction == Direction::Sending {
            platform
                .store
                .write(|tx| health::report(tx, input.channel_id, direction, fault.as_ref()))
                .await?;
        }
        checks.push(Check { direction, works: fault.is_none(), fault });
    }
    Ok(Tested { checks })
}
