//! The one rule for who may call what.

use serde_json::json;

use super::{Audience, Operation};
use crate::access::Actor;
use crate::access::credentials::CredentialKind;
use crate::access::permissions::{Role, Scope, Tier};
use crate::platform::error::{Code, Error, Result};
use crate::platform::text::one_line;

impl Operation {
    pub fn permit(&self, actor: &Actor) -> Result<()> {
        let name = self.name;
        require_in_profile(actor, name)?;
        match self.audience {
            Audience::People(_) if actor.credential.is_some() => {
                let message = format!("{name} is for people only.");
                Err(Error::new(Code::Forbidden, message, "Ask a member to do it in the web inbox."))
            }
            Audience::People(role) => require_role(actor, role),
            Audience::Tool { scope, tier } => {
                require_tier(actor, tier, name)?;
                scope.map_or(Ok(()), |scope| require_scope(actor, scope))?;
                match &actor.credential {
                    _ if !self.is_for_owners => Ok(()),
                    Some(credential) if credential.kind == CredentialKind::Run => Err(Error::new(
                        Code::Forbidden,
                        format!("A routine may not call {name}."),
                        "Ask an owner to do it.",
                    )),
                    _ => require_role(actor, Role::Owner),
                }
            }
        }
    }
}

/// It still lists its tools, since clients keep that list for long.
pub fn require_not_paused(actor: &Actor) -> Result<()> {
    if actor.credential.as_ref().is_none_or(|credential| !credential.is_paused) {
        return Ok(());
    }
    let next_step = "Stop, and tell the user. Its member or an owner can resume it under Activity.";
    Err(Error::new(Code::Forbidden, "This credential is paused.", next_step))
}

/// A profile is a closed list, which answers alike for every name outside it.
pub fn require_in_profile(actor: &Actor, name: &str) -> Result<()> {
    if actor.profile().is_none_or(|profile| profile.tools.contains(&name)) {
        return Ok(());
    }
    let message = format!("The tool \"{}\" is not available to this connection.", one_line(name, 64));
    Err(Error::new(Code::Forbidden, message, "Use one from tools/list."))
}

/// `what` is the tool, workflow or routine that needs it.
pub fn require_tier(actor: &Actor, tier: Tier, what: &str) -> Result<()> {
    if actor.tier() >= tier {
        return Ok(());
    }
    let message = format!("{what} needs the {tier} tier, and this credential has {}.", actor.tier());
    let instead = match actor.tier() == Tier::Draft && (what.contains("reply") || what.contains("send_")) {
        true => "Use draft_reply, and a person will approve it. ",
        false => "",
    };
    let next_step = format!("{instead}An owner can create a token with the {tier} tier under Settings.");
    Err(Error::new(Code::InsufficientTier, message, next_step).with_details(json!({"required_tier": tier})))
}

pub fn require_scope(actor: &Actor, scope: Scope) -> Result<()> {
    if actor.was_granted(scope) {
        return require_role(actor, scope.lowest_role());
    }
    let message = format!("Insufficient permissions. Required scope: {scope}.");
    let next_step = "An owner can grant it, with a new token under Settings or by connecting the app again.";
    Err(Error::new(Code::InsufficientScope, message, next_step)
        .with_details(json!({"required_scope": scope})))
}

pub fn require_role(actor: &Actor, role: Role) -> Result<()> {
    if actor.role() >= role {
        return Ok(());
    }
    let message = format!("This needs the {role} role, and yours is {}.", actor.role());
    Err(Error::new(Code::Forbidden, message, "Ask an owner to do it, or to change your role."))
}
