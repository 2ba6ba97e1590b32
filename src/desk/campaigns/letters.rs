//! What one contact would be sent, or why nothing. The preview and the sending both ask here.

use rusqlite::Row;

use super::Campaign;
use super::recipients::Fate;
use crate::access::Actor;
use crate::desk::channels::{ChannelKind, addresses};
use crate::desk::consent;
use crate::desk::contacts::Contact;
use crate::desk::contacts::identities::international;
use crate::desk::texts::clearance;
use crate::desk::texts::templates::{self, Filled};
use crate::desk::variables::Variables;
use crate::platform::error::{Error, Result};
use crate::platform::markdown;
use crate::platform::store::Tx;
use crate::platform::text::one_line;

const TEMPLATES_IN_ERROR: usize = 5;

/// A campaign's message before it is made personal.
pub struct Pattern<'a> {
    campaign: &'a Campaign,
    template: Option<Filled>,
}

pub struct Addressee {
    pub contact: Option<Contact>,
    phone_number: Option<String>,
    is_blocked: bool,
}

pub struct Letter {
    pub address: String,
    pub subject: Option<String>,
    /// Markdown for a mail.
    pub text: String,
    pub template: Option<Filled>,
    pub variables: Variables,
}

impl Addressee {
    /// For a table of contacts with the alias `p`.
    pub fn columns() -> String {
        format!("p.phone_number, p.is_blocked IS TRUE, {}", Contact::COLUMNS)
    }

    pub fn from_columns(row: &Row, first: usize) -> rusqlite::Result<Self> {
        Ok(Self {
            phone_number: row.get(first)?,
            is_blocked: row.get(first + 1)?,
            contact: Contact::from_columns(row, first + 2)?,
        })
    }
}

impl<'a> Pattern<'a> {
    /// Refuses a message that its channel would not take.
    pub fn of(tx: &Tx, campaign: &'a Campaign) -> Result<Self> {
        let template = match campaign.channel {
            ChannelKind::WhatsApp => Some(
                templates::matching(tx, campaign.channel_id, &campaign.content)?
                    .map_or_else(|| Err(no_template(tx, campaign)?), Ok::<_, Error>)?,
            ),
            ChannelKind::Sms
                if let Some(excess) = clearance::excess_on(ChannelKind::Sms, &campaign.content) =>
            {
                return Err(Error::invalid("content", excess));
            }
            _ => None,
        };
        Ok(Self { campaign, template })
    }

    pub fn write_to(
        &self,
        tx: &Tx,
        desk: &Actor,
        addressee: &Addressee,
    ) -> Result<Result<Letter, (Fate, String)>> {
        let skip = |reason: &str| Ok(Err((Fate::Skipped, reason.to_owned())));
        let Some(contact) = &addressee.contact else { return skip("The contact was deleted.") };
        let address = match (self.campaign.channel, &contact.text.email, &addressee.phone_number) {
            _ if addressee.is_blocked => return skip("The contact is blocked."),
            (ChannelKind::Email, None, _) => return skip("The contact has no email address."),
            (ChannelKind::Email, Some(email), _) if addresses::own(tx, desk, email)?.is_some() => {
                return skip("The address is the desk's own.");
            }
            (ChannelKind::Email, Some(email), _) => email.clone(),
            (_, _, None) => return skip("The contact has no phone number."),
            (_, _, Some(number)) if let Some(number) = international(number) => number,
            _ => return skip("The phone number has no country code."),
        };
        if consent::refuses_campaigns(tx, desk, consent::hash(&address))? {
            return Ok(Err((Fate::OptedOut, consent::UNSUBSCRIBED.to_owned())));
        }
        Ok(self
            .fill(address, Variables::new(desk, Some(contact), None))
            .map_err(|gap| (Fate::Skipped, gap.message)))
    }

    fn fill(&self, address: String, variables: Variables) -> Result<Letter> {
        let (text, mut template) = (variables.fill(&self.campaign.content)?, self.template.clone());
        for (_, value) in template.iter_mut().flat_map(|it| &mut it.values) {
            *value = variables.fill(value)?;
        }
        let subject = self
            .campaign
            .subject
            .as_ref()
            .map(|it| variables.fill(it).map(|it| one_line(&it, usize::MAX)))
            .transpose()?;
        let text = if self.campaign.channel == ChannelKind::Sms { markdown::to_plain(&text) } else { text };
        Ok(Letter { address, subject, text, template, variables })
    }
}

fn no_template(tx: &Tx, campaign: &Campaign) -> Result<Error> {
    let approved: Vec<_> = templates::of(tx, campaign.channel_id)?
        .into_iter()
        .take(TEMPLATES_IN_ERROR)
        .map(|it| format!("“{}”", it.text))
        .collect();
    let next_step = match approved.is_empty() {
        true => "This channel has none. Have one approved, then test the channel under Settings.".to_owned(),
        false => format!("The first are: {}", approved.join(", ")),
    };
    Ok(Error::invalid("content", "A campaign by WhatsApp must be an approved template with its gaps filled.")
        .with_next_step(next_step))
}
