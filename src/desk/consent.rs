//! Who has asked not to be written to.

use std::sync::LazyLock;

use regex::Regex;

use super::channels::health::Fault;
use super::channels::{Channel, ChannelKind};
use crate::access::Actor;
use crate::platform::error::Result;
use crate::platform::id::ChannelId;
use crate::platform::secret::{Hash, sha256};
use crate::platform::store::Tx;
use crate::platform::words::words;

pub const STOPPED: &str = "They have opted out with STOP, and get nothing until they send START.";
pub const UNSUBSCRIBED: &str = "They have opted out of campaigns.";

const STOP_WORDS: [&str; 5] = ["stop", "stopall", "stop all", "unsubscribe", "optout"];
/// In a chat these are more often about an order. By SMS the carrier takes them as an opt-out.
const SMS_STOP_WORDS: [&str; 4] = ["cancel", "end", "quit", "revoke"];

/// In Mexico, Argentina and Brazil a mobile number has a digit that WhatsApp adds or leaves out.
static OPTIONAL_DIGIT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(\+52)1|(\+54)9)(\d{10})$|^(\+55\d\d)9([6-9]\d{7})$").expect("the pattern is valid")
});

words! {
    pub enum Extent {
        /// All of the workspace's campaigns.
        Campaigns = "campaigns",
        /// Those, and replies on that channel too.
        Everything = "everything",
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    Stop,
    StopCampaigns,
    Start,
    Help,
}

impl Keyword {
    /// Only a message that is the word alone counts.
    pub fn of(text: &str, kind: ChannelKind, has_stopped: bool) -> Option<Self> {
        match &*text.trim().trim_end_matches(['.', '!']).to_lowercase() {
            word if STOP_WORDS.contains(&word)
                || (kind == ChannelKind::Sms && SMS_STOP_WORDS.contains(&word)) =>
            {
                Some(Self::Stop)
            }
            "stop promotions" => Some(Self::StopCampaigns),
            "start" | "unstop" => Some(Self::Start),
            "yes" if has_stopped => Some(Self::Start),
            "help" | "info" if kind == ChannelKind::Sms => Some(Self::Help),
            _ => None,
        }
    }
}

pub fn hash(address: &str) -> Hash {
    sha256(OPTIONAL_DIGIT.replace(address, "$1$2$3$4$5").to_lowercase().as_bytes())
}

pub fn withdraw(tx: &Tx, channel: ChannelId, address: Hash, extent: Extent) -> Result<()> {
    let sql = "INSERT INTO opt_outs VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET extent = ?3 WHERE ?3 = 'everything'";
    tx.execute(sql, (address, channel, extent, tx.now)).map(drop)
}

pub fn renew(tx: &Tx, channel: ChannelId, address: Hash) -> Result<()> {
    tx.execute("DELETE FROM opt_outs WHERE address_hash = ? AND channel_id = ?", (address, channel)).map(drop)
}

/// Wanting campaigns again does not lift a STOP.
pub fn choose(tx: &Tx, channel: ChannelId, address: Hash, wants_campaigns: bool) -> Result<()> {
    let sql = "DELETE FROM opt_outs WHERE address_hash = ? AND channel_id = ? AND extent = 'campaigns'";
    match wants_campaigns {
        true => tx.execute(sql, (address, channel)).map(drop),
        false => withdraw(tx, channel, address, Extent::Campaigns),
    }
}

/// A provider may know of an opt-out that never reached us.
pub fn learn_from(tx: &Tx, channel: ChannelId, address: Hash, fault: &Fault) -> Result<()> {
    match &*fault.reason {
        STOPPED => withdraw(tx, channel, address, Extent::Everything),
        UNSUBSCRIBED => withdraw(tx, channel, address, Extent::Campaigns),
        _ => Ok(()),
    }
}

pub fn has_stopped(tx: &Tx, channel: &Channel, address: &str) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM opt_outs WHERE address_hash = ? AND channel_id = ? AND extent = 'everything')";
    tx.value(sql, (hash(address), channel.id))
}

pub fn refuses_campaigns(tx: &Tx, actor: &Actor, address: Hash) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM opt_outs CROSS JOIN channels c ON c.id = opt_outs.channel_id WHERE address_hash = ? AND workspace_id = ?)";
    tx.value(sql, (address, actor.workspace.id))
}
