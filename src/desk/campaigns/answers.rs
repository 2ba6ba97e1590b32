//! What recipients do with a campaign's message: answer it, or unsubscribe.

use jiff::SignedDuration;
use rusqlite::Row;

use crate::access::Actor;
use crate::desk::channels;
use crate::desk::consent;
use crate::desk::conversations::Conversation;
use crate::desk::conversations::summary::Said;
use crate::desk::messages::{self, Automatic, MessageKind, Origin};
use crate::desk::variables::Variables;
use crate::platform::clock::{Time, days};
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{CampaignId, ChannelId, RecipientId};
use crate::platform::secret::Hash;
use crate::platform::store::{AsJson, Tx};

/// A text names nothing that it answers, so the time must tell.
const ANSWERED_WITHIN: SignedDuration = days(14);
const SELECT: &str = "SELECT r.id, campaign_id, channel_id, address_hash, sent_at, variables, has_answered FROM campaign_recipients r JOIN campaigns c ON c.id = campaign_id";

/// A campaign's message to one recipient.
pub struct Sent {
    pub recipient: RecipientId,
    campaign: CampaignId,
    pub channel: ChannelId,
    address: Hash,
    at: Time,
    variables: Option<AsJson<Variables>>,
    has_answered: bool,
}

/// The latest to an address, if they have not answered it yet.
pub fn lately_sent(tx: &Tx, channel: ChannelId, address: &str) -> Result<Option<Sent>> {
    let sql = format!(
        "{SELECT} WHERE address_hash = ? AND channel_id = ? AND sent_at > ? AND fate NOT IN ('failed', 'opted_out') ORDER BY sent_at DESC"
    );
    Ok(tx
        .first(&sql, (consent::hash(address), channel, tx.now - ANSWERED_WITHIN), from_row)?
        .filter(|sent| !sent.has_answered))
}

pub fn with_token(tx: &Tx, token: &str) -> Result<Option<Sent>> {
    tx.first(&format!("{SELECT} WHERE token = ?"), [token], from_row)
}

/// An unsubscribe link does not expire.
pub fn behind_link(tx: &Tx, token: &str) -> Result<(Actor, Sent)> {
    let sent = with_token(tx, token)?.ok_or_else(|| {
        Error::new(Code::NotFound, "This link is not whole.", "Copy all of it from our email, and try again.")
    })?;
    Ok((channels::system_actor(tx, sent.channel)?, sent))
}

/// Records the choice made through such a link, and returns the team's name.
pub fn choose(tx: &Tx, token: &str, wants_campaigns: bool) -> Result<String> {
    let (desk, sent) = behind_link(tx, token)?;
    consent::choose(tx, sent.channel, sent.address, wants_campaigns).map(|()| desk.workspace.name)
}

impl Sent {
    /// Ties a conversation to the campaign, and puts into it what was sent.
    pub fn answer_in(&self, tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<()> {
        tx.execute("UPDATE campaign_recipients SET has_answered = TRUE WHERE id = ?", [self.recipient])?;
        self.show_in(tx, desk, conversation)
    }

    /// The same for a machine's answer, which is not counted.
    pub fn show_in(&self, tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<()> {
        tx.execute(
            "UPDATE conversations SET campaign_id = ? WHERE id = ?",
            (self.campaign, conversation.id),
        )?;
        let content = super::find(tx, desk, self.campaign)?.content;
        let content = &self
            .variables
            .as_ref()
            .map(|AsJson(variables)| variables.fill_what_is_known(&content))
            .unwrap_or(content);
        let said =
            Said { kind: MessageKind::Reply, automatic: Some(Automatic::Campaign), at: self.at, content };
        messages::insert(tx, desk, conversation.id, &said, &Origin::default()).map(drop)
    }
}

fn from_row(row: &Row) -> rusqlite::Result<Sent> {
    let (recipient, campaign, channel, address, at, variables, has_answered) = row.try_into()?;
    Ok(Sent { recipient, campaign, channel, address, at, variables, has_answered })
}
