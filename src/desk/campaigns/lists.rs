//! A contact list is a fixed set of contacts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use crate::access::permissions::{Scope, Tier};
use crate::access::{Actor, checked_timezone, require_room, unique_name};
use crate::desk::contacts::identities::{self, IdentityKind};
use crate::desk::contacts::profile::{ContactType, Details};
use crate::desk::quiet_hours::ZONE_ATTRIBUTE;
use crate::desk::{contacts, tags};
use crate::operation::{Class, Nothing, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ContactId, ContactListId};
use crate::platform::search::words::fold;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::{filled, one_line};

pub const MAX_CONTACTS: usize = 100_000;
/// Few enough not to keep other changes waiting.
pub const MAX_ADDED_AT_ONCE: usize = 500;
const MAX_PER_WORKSPACE: usize = 100;

pub fn list_contact_lists() -> Operation {
    Operation::new("list_contact_lists", Class::Read, |tx, actor, _: Nothing| {
        Ok(Lists { lists: all(tx, actor)? })
    })
    .tool(Scope::CampaignsRead, Tier::Read)
    .get("/contact-lists")
    .describe(
        "Lists the contact lists that a campaign can go to, with their sizes. People make them in the inbox.",
    )
}

pub fn create_contact_list() -> Operation {
    Operation::new("create_contact_list", Class::Write, create).describe(
        "Makes a list of the contacts who now pass every filter given. With none, that is everyone.",
    )
}

pub fn add_to_contact_list() -> Operation {
    Operation::new("add_to_contact_list", Class::Write, add).idempotent().describe("Adds people to a list. Those who are new become contacts, and the others have only their gaps filled.")
}

pub fn delete_contact_list() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input: OneList| {
        let list = find(tx, actor, input.list_id)?;
        tx.execute("DELETE FROM contact_lists WHERE id = ?", [list.id])?;
        Event::new(EventKind::ListDeleted)
            .before(json!({"id": list.id, "name": list.name}))
            .record(tx, actor)?;
        Ok(Saved { list })
    };
    Operation::new("delete_contact_list", Class::Sensitive, delete)
        .describe("Deletes a list. Its contacts stay, and campaigns that have started go on.")
}

#[derive(Serialize, JsonSchema)]
pub struct List {
    pub id: ContactListId,
    pub name: String,
    pub contact_count: i64,
    pub created_at: Time,
}

#[derive(Serialize, JsonSchema)]
struct Lists {
    lists: Vec<List>,
}

#[derive(Serialize, JsonSchema)]
struct Saved {
    list: List,
}

#[derive(Deserialize, JsonSchema)]
struct OneList {
    list_id: ContactListId,
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    name: String,
    #[schemars(length(max = MAX_CONTACTS))]
    contact_ids: Option<Vec<ContactId>>,
    /// Any part of a name, email, phone number or organization.
    #[schemars(length(max = 300))]
    search: Option<String>,
    #[serde(rename = "type")]
    kind: Option<ContactType>,
    /// Those with a conversation that has it.
    tag: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Add {
    list_id: ContactListId,
    #[schemars(length(min = 1, max = MAX_ADDED_AT_ONCE))]
    people: Vec<Person>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Person {
    #[schemars(length(max = 200))]
    pub name: Option<String>,
    pub email: Option<String>,
    pub phone_number: Option<String>,
    #[schemars(length(max = 200))]
    pub organization: Option<String>,
    pub timezone: Option<String>,
}

pub fn all(tx: &Tx, actor: &Actor) -> Result<Vec<List>> {
    let sql = "SELECT id, name, size, created_at FROM contact_lists WHERE workspace_id = ? ORDER BY id DESC";
    tx.all(sql, [actor.workspace.id], |row| {
        row.try_into().map(|(id, name, contact_count, created_at)| List {
            id,
            name,
            contact_count,
            created_at,
        })
    })
}

pub fn find(tx: &Tx, actor: &Actor, id: ContactListId) -> Result<List> {
    all(tx, actor)?
        .into_iter()
        .find(|list| list.id == id)
        .ok_or_else(|| Error::not_found("Contact list", "Use an id from list_contact_lists."))
}

fn create(tx: &Tx, actor: &Actor, input: Create) -> Result<Saved> {
    let others = all(tx, actor)?;
    require_room("contact lists", others.len(), MAX_PER_WORKSPACE)?;
    let name = unique_name("list", &input.name, others.iter().map(|it| &*it.name))?;
    let sql = "INSERT INTO contact_lists (workspace_id, name, created_at) VALUES (?, ?, ?)";
    let id = ContactListId(tx.insert(sql, (actor.workspace.id, name, tx.now))?);
    input.contact_ids.iter().flatten().try_for_each(|id| contacts::find(tx, actor, *id).map(drop))?;
    let tag =
        filled(input.tag.as_deref()).map(|tag| tags::find(tx, actor, tag).map(|tag| tag.id)).transpose()?;
    let search = filled(input.search.as_deref()).map(|part| fold(part).into_owned());
    let among = if input.contact_ids.is_some() {
        "id IN (SELECT value FROM json_each(?3))"
    } else {
        "?3 IS NULL AND kind <> 'visitor'"
    };
    let sql = format!(
        "INSERT INTO listed_contacts SELECT ?1, id FROM contacts WHERE workspace_id = ?2 AND {among} AND kind = coalesce(?4, kind) AND instr(search_text, coalesce(?5, ''))
         AND (?6 IS NULL OR id IN (SELECT contact_id FROM conversation_tags JOIN conversations ON id = conversation_id WHERE tag_id = ?6)) LIMIT ?7"
    );
    tx.execute(
        &sql,
        (
            id,
            actor.workspace.id,
            input.contact_ids.map(AsJson),
            input.kind,
            search,
            tag,
            MAX_CONTACTS as i64 + 1,
        ),
    )?;
    finish(tx, actor, id)
}

fn add(tx: &Tx, actor: &Actor, input: Add) -> Result<Saved> {
    let list = find(tx, actor, input.list_id)?;
    for person in input.people {
        let contact = contacts::recognize(tx, actor, without_shared_number(tx, actor, person.details()?)?)?;
        tx.execute("INSERT OR IGNORE INTO listed_contacts VALUES (?, ?)", (list.id, contact.id))?;
    }
    finish(tx, actor, list.id)
}

/// Colleagues and families share a number, so two email addresses are two people. The first keeps the number.
fn without_shared_number(tx: &Tx, actor: &Actor, mut person: Details) -> Result<Details> {
    if let (Some(email), Some(number)) = (&person.email, &person.phone_number)
        && let Some(holder) = identities::holder(tx, actor, IdentityKind::Phone, number)?
        && contacts::holding_email(tx, actor, email)? != Some(holder)
        && contacts::find(tx, actor, holder)?.text.email.is_some()
    {
        person.phone_number = None;
    }
    Ok(person)
}

fn finish(tx: &Tx, actor: &Actor, id: ContactListId) -> Result<Saved> {
    let list = find(tx, actor, id)?;
    if list.contact_count > MAX_CONTACTS as i64 {
        return Err(Error::new(
            Code::TooLarge,
            "A list can have 100,000 contacts.",
            "Narrow it, or make several.",
        ));
    }
    Event::new(EventKind::ListSaved).after(json!({"id": id, "name": list.name})).record(tx, actor)?;
    Ok(Saved { list })
}

impl Person {
    pub fn details(&self) -> Result<Details> {
        let address = |kind: IdentityKind, field, given: &Option<String>| {
            filled(given.as_deref()).map(|it| kind.normalize(field, it)).transpose()
        };
        let tidy = |text: &Option<String>| filled(text.as_deref()).map(|text| one_line(text, 200));
        let zone = filled(self.timezone.as_deref()).map(checked_timezone).transpose()?;
        let details = Details {
            name: tidy(&self.name),
            email: address(IdentityKind::Email, "email", &self.email)?,
            phone_number: address(IdentityKind::Phone, "phone_number", &self.phone_number)?,
            organization: tidy(&self.organization),
            custom_attributes: Map::from_iter(zone.map(|zone| (ZONE_ATTRIBUTE.to_owned(), zone.into()))),
            ..Details::default()
        };
        match details.is_reachable() {
            true => Ok(details),
            false => Err(Error::invalid("email", "Each person needs an email address or a phone number.")),
        }
    }
}
