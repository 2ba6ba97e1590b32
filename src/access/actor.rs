//! Whoever is acting. An actor is read from the database for each request, so a revocation counts at once.

use jiff::tz::TimeZone;

use super::credentials::Credential;
use super::members::{self, Member};
use super::permissions::{Role, Scope, Scopes, Tier};
use super::profiles::Profile;
use super::workspaces::{self, Workspace};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::Cause;
use crate::platform::id::{ChannelId, CredentialId, MemberId};
use crate::platform::store::Tx;

/// A person (a member alone), an agent (a member and a credential), or the desk itself (neither).
#[derive(Clone, Debug)]
pub struct Actor {
    pub workspace: Workspace,
    member: Option<Member>,
    pub credential: Option<Credential>,
    /// The name of the workflow whose steps it is taking.
    pub workflow: Option<String>,
    /// A credential below the send tier whose change set that workflow off.
    lowered_by: Option<CredentialId>,
}

impl Actor {
    /// The desk acting by itself: taking in mail, running a timer, or obeying its operator's command.
    pub fn system(workspace: Workspace) -> Self {
        Self { workspace, member: None, credential: None, workflow: None, lowered_by: None }
    }

    /// `None` once the member has been removed.
    pub fn person(tx: &Tx, member: MemberId) -> Result<Option<Self>> {
        members::active(tx, member)?.map(|member| Self::of_member(tx, member)).transpose()
    }

    pub fn of_member(tx: &Tx, member: Member) -> Result<Self> {
        let desk = Self::system(workspaces::get(tx, member.workspace)?);
        Ok(Self { member: Some(member), ..desk })
    }

    /// Who commands act as.
    pub fn first_owner(tx: &Tx, workspace: Workspace) -> Result<Self> {
        let owner = members::list(tx, workspace.id)?
            .into_iter()
            .find(|member| member.role == Role::Owner && member.is_invited);
        let owner = owner.ok_or_else(|| Error::not_found("Owner", "Add one with `helpdesk member add`."))?;
        Ok(Self { member: Some(owner), ..Self::system(workspace) })
    }

    pub fn through(self, credential: Credential) -> Self {
        Self { credential: Some(credential), ..self }
    }

    pub fn in_workflow(self, name: &str, lowered_by: Option<CredentialId>) -> Self {
        Self { workflow: Some(name.to_owned()), lowered_by, ..self }
    }

    pub fn member(&self) -> Result<&Member> {
        let nobody = || Error::new(Code::Forbidden, "Only a member can do this.", "Sign in as a member.");
        self.member.as_ref().ok_or_else(nobody)
    }

    pub fn member_id(&self) -> Option<MemberId> {
        self.member.as_ref().map(|member| member.id)
    }

    pub fn credential_id(&self) -> Option<CredentialId> {
        self.credential.as_ref().map(|credential| credential.id)
    }

    /// The only channels that it sees, if it is limited.
    pub fn channels(&self) -> Option<&[ChannelId]> {
        self.member.as_ref()?.channels.as_deref()
    }

    /// A person's own time zone, if they have one. A credential's results are in the workspace's.
    pub fn zone(&self) -> TimeZone {
        let own = self
            .member
            .as_ref()
            .filter(|_| self.credential.is_none())
            .and_then(|member| member.timezone.as_ref());
        own.and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| self.workspace.zone())
    }

    /// "Sam" for a person, "Sam via Triage agent" for a credential, and nothing for the desk.
    pub fn attribution(&self) -> Option<String> {
        let label = self.credential.as_ref().map(|credential| &*credential.label);
        attribution(self.member.as_ref().map(|member| &*member.name), label, self.workflow.as_deref())
    }

    pub fn role(&self) -> Role {
        self.member.as_ref().map_or(Role::Owner, |member| member.role)
    }

    pub fn tier(&self) -> Tier {
        let own = self.credential.as_ref().map_or(Tier::Send, |credential| credential.tier);
        if self.lowered_by.is_some() { own.min(Tier::Draft) } else { own }
    }

    /// Whether the credential, if there is one, was granted `scope`. The role is a check of its own.
    pub fn was_granted(&self, scope: Scope) -> bool {
        self.credential.as_ref().is_none_or(|credential| credential.scopes.contains(scope))
    }

    pub fn may(&self, scope: Scope) -> bool {
        self.was_granted(scope) && self.role() >= scope.lowest_role()
    }

    /// What the credential was granted and the role still allows.
    pub fn scopes(&self) -> Scopes {
        Scopes::allowed_for(self.role()).only(|scope| self.was_granted(scope))
    }

    pub fn profile(&self) -> Option<&'static Profile> {
        self.credential.as_ref()?.profile
    }

    /// Whose idempotency keys and confirm tokens these are.
    pub fn caller(&self) -> String {
        match (&self.credential, &self.member) {
            (Some(credential), _) => credential.id.to_string(),
            (None, Some(member)) => member.id.to_string(),
            (None, None) => self.workspace.id.to_string(),
        }
    }
}

/// From the names of a member, a credential and a workflow.
pub fn attribution(member: Option<&str>, credential: Option<&str>, workflow: Option<&str>) -> Option<String> {
    let person =
        member.map(|name| credential.map_or_else(|| name.to_owned(), |label| format!("{name} via {label}")));
    match (person, workflow) {
        (Some(person), Some(workflow)) => Some(format!("{person} with the workflow {workflow}")),
        (None, Some(workflow)) => Some(format!("the workflow {workflow}")),
        (person, None) => person,
    }
}

impl From<&Actor> for Cause {
    fn from(actor: &Actor) -> Self {
        Self {
            workspace: actor.workspace.id,
            member: actor.member_id(),
            credential: actor.credential_id().or(actor.lowered_by),
            workflow: actor.workflow.clone(),
        }
    }
}
