//! The addresses that lead to a channel. Each leads to one in the whole installation.

use crate::access::Actor;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{ChannelId, WorkspaceId};
use crate::platform::store::Tx;

/// Replaces the channel's addresses.
pub fn claim<'a>(tx: &Tx, channel: ChannelId, addresses: impl IntoIterator<Item = &'a String>) -> Result<()> {
    tx.execute("DELETE FROM channel_addresses WHERE channel_id = ?", [channel])?;
    for address in addresses {
        let sql = "INSERT INTO channel_addresses VALUES (?, ?) ON CONFLICT DO UPDATE SET address = address RETURNING channel_id";
        if tx.value::<ChannelId>(sql, (address.to_lowercase(), channel))? != channel {
            let message = format!("{address} already belongs to a channel.");
            return Err(Error::new(Code::Conflict, message, "Change that channel, or use another address."));
        }
    }
    Ok(())
}

/// `support+anything@` leads where `support@` does, unless it is an address in its own right.
pub fn lead_to(tx: &Tx, address: &str) -> Result<Option<(WorkspaceId, ChannelId)>> {
    tx.first(
        "SELECT c.workspace_id, c.id FROM channel_addresses a JOIN channels c ON c.id = a.channel_id
         WHERE a.address IN (?1, ?2) ORDER BY a.address <> ?1",
        (address.to_lowercase(), untagged(address)),
        |row| row.try_into(),
    )
}

pub fn untagged(address: &str) -> String {
    let parts = address.rsplit_once('@').and_then(|(local, domain)| Some((local.split_once('+')?.0, domain)));
    parts.map_or(address.to_owned(), |(local, domain)| format!("{local}@{domain}")).to_lowercase()
}

/// The channel of the actor's workspace that an address leads to.
pub fn own(tx: &Tx, actor: &Actor, address: &str) -> Result<Option<ChannelId>> {
    let found = lead_to(tx, address)?.filter(|(workspace, _)| *workspace == actor.workspace.id);
    Ok(found.map(|(_, channel)| channel))
}

/// The first channel with an address in a domain.
pub fn first_in_domain(tx: &Tx, domain: Option<&str>) -> Result<Option<ChannelId>> {
    tx.value(
        "SELECT min(channel_id) FROM channel_addresses
         WHERE instr(address, '@') AND coalesce(substr(address, instr(address, '@') + 1) = ?, TRUE)",
        [domain.map(str::to_lowercase)],
    )
}
