//! Everything recorded about a contact, and how it is stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::identities::{self, Identity};
use crate::access::Actor;
use crate::operation::Untrusted;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::ContactId;
use crate::platform::search::words::fold;
use crate::platform::store::Tx;
use crate::platform::words::words;

const ATTRIBUTE: &str = "attribute ";

words! {
    pub enum ContactType {
        /// Has given no way to reach them.
        Visitor = "visitor",
        Lead = "lead",
        Customer = "customer",
    }
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Profile {
    pub id: ContactId,
    #[serde(rename = "type")]
    pub kind: ContactType,
    pub blocked: bool,
    pub created_at: Time,
    pub updated_at: Time,
    /// When they last wrote.
    pub last_activity_at: Option<Time>,
    #[serde(flatten)]
    pub details: Untrusted<Details>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Details {
    pub name: Option<String>,
    pub email: Option<String>,
    pub phone_number: Option<String>,
    pub identifier: Option<String>,
    pub organization: Option<String>,
    #[serde(skip_deserializing)]
    pub custom_attributes: Map<String, Value>,
    /// What a channel has told us, as opposed to what the team has set.
    #[serde(skip_deserializing)]
    pub additional_attributes: Map<String, Value>,
    /// Further addresses by which they are known.
    pub identities: Vec<Identity>,
}

impl Details {
    pub fn is_reachable(&self) -> bool {
        self.email.is_some() || self.phone_number.is_some()
    }
}

impl Profile {
    /// Not yet stored.
    pub fn new(created_at: Time, details: Details) -> Self {
        let kind = if details.is_reachable() { ContactType::Lead } else { ContactType::Visitor };
        Self {
            id: ContactId(0),
            kind,
            blocked: false,
            created_at,
            updated_at: created_at,
            last_activity_at: None,
            details: details.into(),
        }
    }

    pub fn find(tx: &Tx, actor: &Actor, id: ContactId) -> Result<Self> {
        actor.channels().map(|_| super::find(tx, actor, id)).transpose()?;
        let found = tx.first(
            "SELECT kind, is_blocked, created_at, updated_at, last_activity_at, name, email, phone_number, identifier,
               organization, custom_attributes
             FROM contacts WHERE id = ? AND workspace_id = ?",
            (id, actor.workspace.id),
            |row| {
                let (kind, blocked, created_at, updated_at, last_activity_at, name, email, phone_number, identifier, organization) = row.try_into()?;
                let custom_attributes = serde_json::from_value(row.get(10)?).unwrap_or_default();
                let details = Details { name, email, phone_number, identifier, organization, custom_attributes, ..Details::default() };
                Ok(Self { id, kind, blocked, created_at, updated_at, last_activity_at, details: details.into() })
            },
        )?;
        let mut profile = found.ok_or_else(super::not_found)?;
        profile.details.identities = identities::further(tx, &profile)?;
        Ok(profile)
    }

    /// All that can be edited, with each attribute as a field of its own.
    pub fn fields(&self) -> Map<String, Value> {
        let Details {
            name,
            email,
            phone_number,
            identifier,
            organization,
            custom_attributes,
            identities,
            ..
        } = &*self.details;
        let own = [
            ("type", json!(self.kind)),
            ("blocked", json!(self.blocked)),
            ("name", json!(name)),
            ("email", json!(email)),
            ("phone_number", json!(phone_number)),
            ("identifier", json!(identifier)),
            ("organization", json!(organization)),
            ("identities", json!(identities)),
        ];
        let attributes =
            custom_attributes.iter().map(|(name, value)| (format!("{ATTRIBUTE}{name}"), value.clone()));
        own.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(attributes).collect()
    }

    /// Takes some of `fields`. A null takes an attribute away.
    pub fn with_fields(self, changes: impl IntoIterator<Item = (String, Value)>) -> Result<Self> {
        let mut fields = self.fields();
        fields.extend(changes);
        let attributes = fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .filter_map(|(name, value)| Some((name.strip_prefix(ATTRIBUTE)?.to_owned(), value.clone())));
        let (custom_attributes, fields) = (attributes.collect(), Value::Object(fields));
        let details = Details { custom_attributes, ..Details::deserialize(&fields)? };
        Ok(Self {
            kind: ContactType::deserialize(&fields["type"])?,
            blocked: fields["blocked"] == true,
            details: details.into(),
            ..self
        })
    }

    /// Inserts a new profile, which then has its id, or updates a stored one.
    pub fn store(&mut self, tx: &Tx, actor: &Actor) -> Result<()> {
        let Details { name, email, phone_number, identifier, organization, custom_attributes, .. } =
            &*self.details;
        let (attributes, day) =
            (Value::Object(custom_attributes.clone()), self.created_at.day(&actor.workspace.zone()));
        self.id = tx.value(
            "INSERT INTO contacts (id, workspace_id, kind, is_blocked, created_at, updated_at, day, name, email, phone_number,
               identifier, organization, custom_attributes, search_text)
             VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)
             ON CONFLICT (id) DO UPDATE SET kind = ?3, is_blocked = ?4, updated_at = ?6, name = ?8, email = ?9,
               phone_number = ?10, identifier = ?11, organization = ?12, custom_attributes = ?13, search_text = ?14
             RETURNING id",
            (self.id, actor.workspace.id, self.kind, self.blocked, self.created_at, self.updated_at, day, name, email, phone_number, identifier, organization, attributes, self.search_text()),
        )?;
        identities::claim(tx, actor, self)
    }

    fn search_text(&self) -> String {
        let Details { name, email, phone_number, organization, identities, .. } = &*self.details;
        let dialled = phone_number.as_deref().map(identities::dialled);
        let known = [name, email, &dialled, organization]
            .into_iter()
            .flatten()
            .chain(identities.iter().map(|identity| &identity.address));
        known.map(|text| fold(text)).collect::<Vec<_>>().join("\n")
    }
}
