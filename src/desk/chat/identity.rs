//! Who a visitor is. Their pass is a random token that their browser made, or a JWT that the website signed.

use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;
use serde_json::Value;

use crate::access::Actor;
use crate::desk::contacts::identities::{self, IdentityKind};
use crate::desk::contacts::profile::{Details, Profile};
use crate::desk::contacts::{self, edit};
use crate::desk::widgets::Widget;
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::ContactId;
use crate::platform::secret::{Hash, Secret, sha256};
use crate::platform::store::Tx;
use crate::platform::text::{filled, is_email, one_line};
use crate::platform::vault::Vault;

const TOKEN_DIGITS: usize = 48;
const MAX_PASS_BYTES: usize = 4096;
const MAX_CLAIM_CHARS: usize = 254;

pub(super) struct Pass {
    /// The same for a signed user on every device.
    pub hash: Hash,
    pub user: Option<User>,
}

pub(super) struct User {
    identifier: Option<String>,
    email: Option<String>,
    pub name: Option<String>,
}

#[derive(Deserialize)]
struct Claims {
    /// Many sites' ids are numbers.
    sub: Option<Value>,
    email: Option<String>,
    name: Option<String>,
    exp: Option<f64>,
}

impl Pass {
    pub fn check(widget: &Widget, vault: &Vault, now: Time, pass: &Secret) -> Result<Self> {
        let pass = pass.expose();
        let hash = |kind: &str, name: &str| sha256(format!("{}\0{kind}\0{name}", widget.key).as_bytes());
        if pass.len() == TOKEN_DIGITS && pass.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Ok(Self { hash: hash("token", pass), user: None });
        }
        let user = User::signed(pass, &widget.secret(vault), now)?;
        let hash = match (&user.identifier, &user.email) {
            (Some(identifier), _) => hash("user", identifier),
            (None, Some(email)) => hash("email", email),
            (None, None) => return Err(refusal("it has neither sub nor email")),
        };
        Ok(Self { hash, user: Some(user) })
    }
}

impl User {
    fn signed(token: &str, secret: &Secret, now: Time) -> Result<Self> {
        let mut rules = Validation::new(Algorithm::HS256);
        // The library would read the system's clock instead of ours.
        (rules.validate_exp, rules.validate_aud) = (false, false);
        rules.required_spec_claims.clear();
        let key = DecodingKey::from_secret(secret.expose().as_bytes()).map_err(Error::internal)?;
        let decoded =
            (token.len() <= MAX_PASS_BYTES).then(|| jsonwebtoken::decode::<Claims>(token, &key, &rules).ok());
        let claims = decoded
            .flatten()
            .ok_or_else(|| refusal("it is not an HS256 JWT signed with this widget's secret"))?
            .claims;
        if claims.exp.ok_or_else(|| refusal("it has no exp"))? <= now.as_second() as f64 {
            return Err(refusal("it has expired"));
        }
        let identifier = match claims.sub {
            Some(Value::Number(number)) => Some(number.to_string()),
            Some(Value::String(text)) if text.len() <= MAX_CLAIM_CHARS => {
                filled(Some(&text)).map(str::to_owned)
            }
            None => None,
            Some(_) => return Err(refusal("its sub is not a short text or a number")),
        };
        let email = filled(claims.email.as_deref()).map(str::to_lowercase);
        if email.as_deref().is_some_and(|email| !is_email(email)) {
            return Err(refusal("its email is not an address"));
        }
        Ok(Self {
            identifier,
            email,
            name: filled(claims.name.as_deref()).map(|name| one_line(name, MAX_CLAIM_CHARS)),
        })
    }

    /// The contact with their id, or else with their address, or else a new one.
    pub fn contact(&self, tx: &Tx, desk: &Actor) -> Result<ContactId> {
        if let Some(id) = holder(tx, desk, IdentityKind::Identifier, &self.identifier)? {
            return Ok(id);
        }
        let by_email = holder(tx, desk, IdentityKind::Email, &self.email)?
            .map(|id| Profile::find(tx, desk, id))
            .transpose()?;
        // An address can pass from one of the site's users to another.
        match by_email.filter(|it| self.identifier.is_none() || it.details.identifier.is_none()) {
            Some(profile) => Ok(profile.id),
            None => contacts::add(tx, desk, self.free_details(tx, desk)?),
        }
    }

    pub fn fill_gaps(&self, tx: &Tx, desk: &Actor, contact: ContactId) -> Result<()> {
        let (mut profile, Details { name, identifier, email, .. }) =
            (Profile::find(tx, desk, contact)?, self.free_details(tx, desk)?);
        let details = &mut *profile.details;
        for (field, signed) in
            [(&mut details.name, name), (&mut details.identifier, identifier), (&mut details.email, email)]
        {
            *field = field.take().or(signed);
        }
        edit::save(tx, desk, profile).map(drop)
    }

    /// What is signed, less any address that a contact has already.
    fn free_details(&self, tx: &Tx, desk: &Actor) -> Result<Details> {
        let free = |kind, address: &Option<String>| {
            holder(tx, desk, kind, address).map(|held| address.clone().filter(|_| held.is_none()))
        };
        let (identifier, email) =
            (free(IdentityKind::Identifier, &self.identifier)?, free(IdentityKind::Email, &self.email)?);
        Ok(Details { name: self.name.clone(), identifier, email, ..Details::default() })
    }
}

fn holder(tx: &Tx, desk: &Actor, kind: IdentityKind, address: &Option<String>) -> Result<Option<ContactId>> {
    address.as_ref().map_or(Ok(None), |address| identities::holder(tx, desk, kind, address))
}

fn refusal(cause: &str) -> Error {
    Error::new(Code::Unauthorized, "The chat does not know who you are.", "Please reload the page.")
        .with_details(serde_json::json!({"cause": format!("The identity is refused because {cause}.")}))
}
