//! The permissions that the consent page offers, in plain words, and what a person's answer comes to.

use super::authorization::Authorization;
use crate::access::permissions::{Role, Scope, Scopes, Tier};

#[derive(Clone, Copy)]
pub struct Offer(Scopes);

#[derive(Clone, Copy)]
pub struct Approval {
    pub tier: Tier,
    pub scopes: Scopes,
}

impl Offer {
    /// What the app asked for, or every area if it named none, within its profile and the role.
    pub fn new(authorization: &Authorization, role: Role) -> Self {
        let (requested, profile) = (authorization.requested_scopes(), authorization.client.profile());
        let possible =
            profile.map_or(Scope::ALL, |profile| profile.scopes).iter().copied().collect::<Scopes>();
        let wanted = possible.only(|scope| requested.contains(scope));
        Self(if wanted.is_empty() { possible } else { wanted }.within(role))
    }

    pub fn reads(self) -> Vec<Scope> {
        self.0.iter().filter(|scope| scope.is_read()).collect()
    }

    pub fn changes(self) -> Vec<Scope> {
        self.0.iter().filter(|scope| !scope.is_read()).collect()
    }

    /// Deleting, launching and routines have to be chosen.
    pub fn ticked_at_first(self) -> Scopes {
        self.0.only(|scope| !scope.is_drastic() && scope.area() != "routines")
    }

    /// Whatever was ticked but never offered is left out. `None` if that leaves nothing.
    pub fn approve(self, ticked: Scopes, tier: Tier) -> Option<Approval> {
        let scopes = ticked.only(|scope| self.0.contains(scope));
        let tier = if scopes.iter().all(Scope::is_read) { Tier::Read } else { tier };
        (!scopes.is_empty()).then_some(Approval { tier, scopes })
    }
}
