//! The demo's number. It has no provider behind it, so nothing leaves.

use crate::access::Actor;
use crate::desk::channels::{self, Channel, ChannelKind};
use crate::desk::contacts::identities::{Identity, IdentityKind};
use crate::desk::messages;
use crate::desk::texts::receive::{self, Text};
use crate::platform::error::Result;
use crate::platform::id::ConversationId;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;

const NUMBER: &str = "+15555550100";

pub fn receive(tx: &Tx, desk: &Actor, from: &str, content: &str) -> Result<Option<ConversationId>> {
    let channel = Channel {
        address: Some(NUMBER.to_owned()),
        ..channels::find(tx, desk, channels::default(tx, desk, ChannelKind::Sms)?)?
    };
    channels::save(tx, &channel)?;
    let sender = vec![Identity { kind: IdentityKind::Phone, address: from.to_owned() }];
    let text =
        Text { provider_id: random_hex::<8>(), sender, content: content.to_owned(), ..Text::default() };
    receive::file(tx, desk, &channel, &text)?
        .map(|filed| Ok(messages::find(tx, desk, filed.message, None)?.conversation))
        .transpose()
}
