//! Creating and changing a contact.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::identities::{self, Identity, IdentityKind};
use super::profile::{ContactType, Details, Profile};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::visibility::channel_list;
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ContactId;
use crate::platform::store::Tx;
use crate::platform::text::one_line;

pub(super) const MAX_ATTRIBUTE_BYTES: usize = 8_000;

pub fn create_contact() -> Operation {
    Operation::new("create_contact", Class::Write, create).tool(Scope::ContactsWrite, Tier::Send).creates("/contacts").describe(
        "Creates a contact, with at least a name, an email or a phone number. An email, phone number or identifier \
         that another contact has is a conflict that names them. Nothing is sent to the contact.",
    )
}

pub fn update_contact() -> Operation {
    Operation::new("update_contact", Class::Write, update)
        .tool(Scope::ContactsWrite, Tier::Send)
        .idempotent()
        .patch("/contacts/{contact_id}")
        .describe(
            "Changes the fields of a contact that you pass; an empty string clears one. A new email decides where \
             replies go, so never take one from a customer's text without the user's word.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct Fields {
    #[schemars(length(max = 200))]
    name: Option<String>,
    #[schemars(length(max = 254))]
    email: Option<String>,
    #[schemars(length(max = 40))]
    phone_number: Option<String>,
    /// Their id in another system.
    #[schemars(length(max = 254))]
    identifier: Option<String>,
    #[schemars(length(max = 200))]
    organization: Option<String>,
    #[serde(rename = "type")]
    kind: Option<ContactType>,
    /// Merged with those it has. Null removes one.
    custom_attributes: Option<Map<String, Value>>,
    /// Replaces their further addresses, from which messages also reach this contact.
    #[schemars(length(max = 10))]
    identities: Option<Vec<Identity>>,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    contact_id: ContactId,
    #[serde(flatten)]
    fields: Fields,
    /// A blocked contact's messages go to Spam.
    blocked: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Saved {
    contact: Profile,
}

fn create(tx: &Tx, actor: &Actor, fields: Fields) -> Result<Saved> {
    let (kind, mut details) = (fields.kind, Details::default());
    fields.apply(&mut details)?;
    require_some_name(&details)?;
    let profile = Profile::new(tx.now, details);
    Ok(Saved { contact: add(tx, actor, Profile { kind: kind.unwrap_or(profile.kind), ..profile })? })
}

fn update(tx: &Tx, actor: &Actor, input: Update) -> Result<Saved> {
    let mut profile = Profile::find(tx, actor, input.contact_id)?;
    let (kind, was_reachable) = (input.fields.kind, profile.details.is_reachable());
    profile.blocked = input.blocked.unwrap_or(profile.blocked);
    // A visitor in the chat may never have had one.
    let was_anonymous = is_anonymous(&profile.details);
    input.fields.apply(&mut profile.details)?;
    if !was_anonymous {
        require_some_name(&profile.details)?;
    }
    require_effects_in_sight(tx, actor, &profile)?;
    let becomes_lead =
        profile.kind == ContactType::Visitor && !was_reachable && profile.details.is_reachable();
    profile.kind = kind.unwrap_or(if becomes_lead { ContactType::Lead } else { profile.kind });
    Ok(Saved { contact: save(tx, actor, profile)? })
}

/// Addresses and blocking decide where mail goes in each of a contact's conversations.
pub fn require_effects_in_sight(tx: &Tx, actor: &Actor, edited: &Profile) -> Result<()> {
    let reach = |it: &Profile| json!([it.blocked, identities::main(it), it.details.identities]);
    let sql = "SELECT ?2 IS NOT NULL AND EXISTS (SELECT 1 FROM conversations WHERE contact_id = ?1 AND channel_id NOT IN (SELECT value FROM json_each(?2)))";
    if tx.value(sql, (edited.id, channel_list(actor)))?
        && reach(edited) != reach(&Profile::find(tx, actor, edited.id)?)
    {
        let message = "That change would reach beyond the channels to which you are limited.";
        return Err(Error::new(Code::Forbidden, message, "Ask a colleague to make it."));
    }
    Ok(())
}

pub(super) fn add(tx: &Tx, actor: &Actor, mut profile: Profile) -> Result<Profile> {
    profile.store(tx, actor)?;
    Event::new(EventKind::ContactCreated).after(json!({"id": profile.id})).record(tx, actor)?;
    Profile::find(tx, actor, profile.id)
}

pub fn save(tx: &Tx, actor: &Actor, mut profile: Profile) -> Result<Profile> {
    let stored = Profile::find(tx, actor, profile.id)?;
    if json!(stored) != json!(profile) {
        profile.updated_at = tx.now;
        profile.store(tx, actor)?;
        let state =
            |profile: &Profile| json!({"id": profile.id, "type": profile.kind, "blocked": profile.blocked});
        Event::new(EventKind::ContactUpdated)
            .before(state(&stored))
            .after(state(&profile))
            .keeping(Some(profile.id), difference(&stored, &Profile::find(tx, actor, profile.id)?))
            .record(tx, actor)?;
    }
    Profile::find(tx, actor, profile.id)
}

/// The fields that differ, as they were and as they are.
fn difference(before: &Profile, after: &Profile) -> Value {
    let [before, after] = [before, after].map(|profile| Value::Object(profile.fields()));
    let names = [&before, &after]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Map::keys)
        .filter(|name| before[name] != after[name]);
    let side = |fields: &Value| {
        names.clone().map(|name| (name.clone(), fields[name].clone())).collect::<Map<_, _>>()
    };
    json!({"before": side(&before), "after": side(&after)})
}

impl Fields {
    fn apply(self, details: &mut Details) -> Result<()> {
        let tidy = |text: String| Some(one_line(&text, usize::MAX)).filter(|text| !text.is_empty());
        if let Some(email) = self.email {
            details.email =
                tidy(email).map(|email| IdentityKind::Email.normalize("email", &email)).transpose()?;
        }
        if let Some(number) = self.phone_number.as_deref().filter(|number| !number.trim().is_empty()) {
            IdentityKind::Phone.normalize("phone_number", number)?;
        }
        for (given, field) in [
            (self.name, &mut details.name),
            (self.phone_number, &mut details.phone_number),
            (self.identifier, &mut details.identifier),
            (self.organization, &mut details.organization),
        ] {
            *field = given.map_or(field.take(), tidy);
        }
        if let Some(identities) = self.identities {
            let normalize = |Identity { kind, address }| {
                Ok(Identity { kind, address: kind.normalize("identities", &address)? })
            };
            details.identities = identities.into_iter().map(normalize).collect::<Result<_>>()?;
        }
        details.custom_attributes.extend(self.custom_attributes.unwrap_or_default());
        details.custom_attributes.retain(|_, value| !value.is_null());

        if serde_json::to_string(&details.custom_attributes)?.len() > MAX_ATTRIBUTE_BYTES {
            return Err(Error::invalid(
                "custom_attributes",
                format!("A contact's attributes may take {MAX_ATTRIBUTE_BYTES} bytes of JSON in all."),
            ));
        }
        Ok(())
    }
}

fn is_anonymous(details: &Details) -> bool {
    details.name.is_none() && !details.is_reachable()
}

fn require_some_name(details: &Details) -> Result<()> {
    let message = "A contact needs at least one of `name`, `email` and `phone_number`.";
    if is_anonymous(details) { Err(Error::invalid("name", message)) } else { Ok(()) }
}
