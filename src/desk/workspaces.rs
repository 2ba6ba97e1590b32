//! Starting a workspace with all that it needs to work at once.

pub mod change;
pub mod overview;

use super::channels::{self, ChannelKind};
use crate::access::members::{self, Member, NewMember};
use crate::access::passwords::PasswordHash;
use crate::access::permissions::Role;
use crate::access::{Actor, workspaces};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::store::Tx;

pub struct NewWorkspace<'a> {
    pub name: &'a str,
    pub timezone: &'a str,
    pub owner_email: &'a str,
    pub owner_name: &'a str,
    pub owner_password: &'a PasswordHash,
}

/// Returns the owner.
pub fn create(tx: &Tx, new: &NewWorkspace) -> Result<Member> {
    let actor = Actor::system(workspaces::create(tx, new.name, new.timezone)?);
    Event::new(EventKind::WorkspaceCreated).record(tx, &actor)?;
    channels::create(tx, &actor, ChannelKind::Email)?;
    super::widgets::create(tx, &actor)?;
    super::content::types::add_built_in(tx, &actor)?;
    let owner = NewMember {
        email: new.owner_email,
        name: new.owner_name,
        role: Role::Owner,
        password: new.owner_password,
    };
    members::add(tx, &actor, &owner)
}
