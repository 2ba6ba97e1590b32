//! A channel is one way in for customers, and the way that replies to them go out.

use crate::access::Actor;
use crate::platform::error::Result;
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;
use crate::platform::words::words;

words! {
    pub enum ChannelKind {
        Email = "email",
        WebWidget = "web_widget",
    }
}

pub fn create(tx: &Tx, actor: &Actor, kind: ChannelKind) -> Result<ChannelId> {
    let sql = "INSERT INTO channels (workspace_id, kind, created_at) VALUES (?, ?, ?)";
    tx.insert(sql, (actor.workspace.id, kind, tx.now)).map(ChannelId)
}

/// The workspace's first channel of a kind.
pub fn default(tx: &Tx, actor: &Actor, kind: ChannelKind) -> Result<ChannelId> {
    tx.value("SELECT min(id) FROM channels WHERE workspace_id = ? AND kind = ?", (actor.workspace.id, kind))
}
