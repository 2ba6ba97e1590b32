//! Agent tokens and connected apps, which only people can make, see and revoke.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::credentials::{self, Credential, CredentialKind, Grant, Holder, TOKEN_PREFIX};
use crate::access::permissions::{Role, Scope, Scopes, Tier};
use crate::access::{Actor, members};
use crate::desk::authors;
use crate::operation::permission::require_role;
use crate::operation::{Class, Nothing, Operation};
use crate::platform::clock::{Time, days};
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{CredentialId, MemberId};
use crate::platform::secret::Secret;
use crate::platform::store::Tx;
use crate::platform::text::{nearest, one_line};

pub fn list_agent_tokens() -> Operation {
    Operation::new("list_agent_tokens", Class::Read, |tx, actor, _: Nothing| {
        list(tx, actor, CredentialKind::Token)
    })
    .for_people(Role::Viewer)
    .describe("Lists your agent tokens, or everyone's if you are an owner. Never shows a token itself.")
}

pub fn list_connected_apps() -> Operation {
    Operation::new("list_connected_apps", Class::Read, |tx, actor, _: Nothing| {
        list(tx, actor, CredentialKind::App)
    })
    .for_people(Role::Viewer)
    .describe("Lists the apps that you connected through OAuth, or everyone's if you are an owner.")
}

pub fn create_agent_token() -> Operation {
    Operation::new("create_agent_token", Class::Sensitive, create)
        .for_people(Role::Viewer)
        .never_replaying(&["token"])
        .describe("Creates an agent token, and shows it this once.")
}

pub fn revoke_credential() -> Operation {
    Operation::new("revoke_credential", Class::Sensitive, revoke)
        .for_people(Role::Viewer)
        .describe("Ends one of your credentials, or anyone's if you are an owner. Its next call is refused, and what it set up is paused.")
}

pub fn pause_credential() -> Operation {
    let pause = |tx: &Tx, actor: &Actor, input: Pause| {
        credentials::set_paused(tx, actor, &credentials::find(tx, actor, input.credential_id)?, input.paused)
            .map(|()| input)
    };
    Operation::new("pause_credential", Class::Write, pause)
        .for_people(Role::Viewer)
        .idempotent()
        .describe("Has every call of a credential refused until it is resumed. It stays connected.")
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Pause {
    credential_id: CredentialId,
    paused: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CredentialSummary {
    id: CredentialId,
    kind: CredentialKind,
    label: String,
    tier: Tier,
    scopes: Vec<Scope>,
    member_id: MemberId,
    member_name: String,
    created_at: Time,
    expires_at: Option<Time>,
    last_used_at: Option<Time>,
    paused: bool,
}

impl From<Credential> for CredentialSummary {
    fn from(credential: Credential) -> Self {
        Self {
            id: credential.id,
            kind: credential.kind,
            label: credential.label,
            tier: credential.tier,
            scopes: credential.scopes.iter().collect(),
            member_id: credential.member,
            member_name: credential.member_name,
            created_at: credential.created_at,
            expires_at: credential.expires_at,
            last_used_at: credential.last_used_at,
            paused: credential.is_paused,
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Credentials {
    credentials: Vec<CredentialSummary>,
}

fn list(tx: &Tx, actor: &Actor, kind: CredentialKind) -> Result<Credentials> {
    Ok(Credentials { credentials: credentials::list(tx, actor, kind)?.into_iter().map(Into::into).collect() })
}

#[derive(Deserialize, JsonSchema)]
struct CreateToken {
    /// Shown beside everything that the token does.
    label: String,
    tier: Tier,
    /// Scope names, or `all`. By default: conversations, contacts, knowledge, metrics and settings.
    #[schemars(length(max = 100))]
    scopes: Option<Vec<String>>,
    /// Who the token acts for: an id, email or name. Only an owner can name someone else.
    member: Option<String>,
    #[schemars(range(min = 1, max = 3650))]
    expires_in_days: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
struct CreatedToken {
    credential: CredentialSummary,
    #[schemars(with = "Option<String>")]
    token: Secret,
}

fn create(tx: &Tx, actor: &Actor, input: CreateToken) -> Result<CreatedToken> {
    let member = members::find(tx, actor, input.member.as_deref().unwrap_or("me"))?;
    if actor.role() != Role::Owner && actor.member_id() != Some(member.id) {
        let message = "Only an owner can create a token for someone else.";
        return Err(Error::new(Code::Forbidden, message, "Create one for yourself, or ask an owner."));
    }
    let scopes = match input.scopes.as_deref() {
        None | Some([]) => Scopes::everyday(member.role, input.tier),
        Some(names) => named_scopes(names, member.role)?,
    };
    let expires_at = input.expires_in_days.map(|count| tx.now + days(count));
    let grant = Grant { member: &member, label: &input.label, tier: input.tier, scopes, expires_at };
    let token = Secret::generate(TOKEN_PREFIX);
    let credential = credentials::create(tx, actor, &grant, Holder::Token(&token))?;
    Ok(CreatedToken { credential: credential.into(), token })
}

pub fn named_scopes(names: &[String], role: Role) -> Result<Scopes> {
    let mut scopes = Vec::new();
    for name in names.iter().flat_map(|list| list.split(',')).map(str::trim) {
        match name.parse() {
            Ok(scope) => scopes.push(scope),
            Err(_) if name == "all" => scopes.extend(Scopes::allowed_for(role).iter()),
            Err(_) => {
                let meant = nearest(name, Scope::ALL.iter().map(|scope| scope.as_str())).unwrap_or_default();
                let unknown =
                    Error::invalid("scopes", format!("There is no scope named `{}`.", one_line(name, 64)));
                return Err(unknown.with_next_step(format!("Did you mean `{meant}`?")));
            }
        }
    }
    Ok(scopes.into_iter().collect())
}

#[derive(Deserialize, JsonSchema)]
struct Revoke {
    credential_id: CredentialId,
    /// Makes what it set up your own, instead of pausing it. For owners.
    keep_running: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Revoked {
    credential_id: CredentialId,
    paused: Vec<String>,
}

fn revoke(tx: &Tx, actor: &Actor, input: Revoke) -> Result<Revoked> {
    let credential_id = credentials::find(tx, actor, input.credential_id)?.id;
    if input.keep_running == Some(true) {
        require_role(actor, Role::Owner)?;
        authors::bequeath(tx, credential_id, actor.member()?.id)?;
    }
    credentials::revoke(tx, actor, credential_id)?;
    Ok(Revoked { credential_id, paused: authors::works_of(tx, credential_id)? })
}
