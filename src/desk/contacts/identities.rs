//! The addresses by which a contact is recognised. Each belongs to one contact in a workspace.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::profile::{Details, Profile};
use crate::access::Actor;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::ContactId;
use crate::platform::store::Tx;
use crate::platform::text::is_email;
use crate::platform::words::words;

/// Country codes after which a zero is only ever the prefix for calls at home. In Italy and some others it is part of the number.
static HOME_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^(2[07]|3[0-46]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|234|254|353|358|380|880|966|971|972)0")
        .expect("the pattern is valid")
});

words! {
    pub enum IdentityKind {
        Email = "email",
        Phone = "phone",
        /// Their id in another system.
        Identifier = "identifier",
        WhatsApp = "whatsapp",
        Messenger = "messenger",
        Instagram = "instagram",
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    pub kind: IdentityKind,
    #[schemars(length(min = 1, max = 254))]
    pub address: String,
}

impl IdentityKind {
    /// The spelling under which an address is looked up, or why it is none.
    pub fn normalize(self, field: &str, address: &str) -> Result<String> {
        let refuse = |shape| Err(Error::invalid(field, format!("`{field}` must be {shape}.")));
        let address = address.trim();
        match self {
            Self::Email if !is_email(address) => refuse("one email address, such as jo@example.com"),
            Self::Phone if !is_phone_number(address) => {
                refuse("a phone number of 3 to 20 digits, such as +1 555 0142")
            }
            _ => Ok(self.key(address)),
        }
    }

    fn key(self, address: &str) -> String {
        match self {
            Self::Email => address.to_lowercase(),
            Self::Phone => international(address).unwrap_or_else(|| dialled(address)),
            Self::Identifier | Self::WhatsApp | Self::Messenger | Self::Instagram => address.to_owned(),
        }
    }
}

pub(super) fn is_phone_number(text: &str) -> bool {
    let is_dialled_or_spacing = |c: char| c.is_ascii_digit() || c.is_whitespace() || "+-.()/–‑".contains(c);
    text.chars().all(is_dialled_or_spacing) && (3..=20).contains(&dialled(text).trim_start_matches('+').len())
}

/// The digits, after a plus sign if there is one.
pub(super) fn dialled(number: &str) -> String {
    let plus = number.trim_start_matches(['(', ' ']).starts_with('+').then_some('+');
    plus.into_iter().chain(number.chars().filter(char::is_ascii_digit)).collect()
}

/// As providers want it, if it has its country's code.
pub fn international(number: &str) -> Option<String> {
    // "+44 (0)20" is dialled without the zero.
    let digits = dialled(&number.replace("(0)", ""));
    let digits = HOME_PREFIX.replace(digits.strip_prefix('+').or(digits.strip_prefix("00"))?, "$1");
    (is_phone_number(number) && (7..=15).contains(&digits.len()) && !digits.starts_with('0'))
        .then(|| format!("+{digits}"))
}

/// Whether `known` is `number` without its country's code.
pub(super) fn is_local_form(known: &str, number: &str) -> bool {
    international(known).is_none()
        && number.starts_with('+')
        && number.ends_with(dialled(known).trim_start_matches('0'))
}

pub fn holder(tx: &Tx, actor: &Actor, kind: IdentityKind, address: &str) -> Result<Option<ContactId>> {
    let sql = "SELECT contact_id FROM contact_identities WHERE workspace_id = ? AND kind = ? AND address = ?";
    tx.first(sql, (actor.workspace.id, kind, address), |row| row.get(0))
}

/// Those besides the profile's own email, phone number and identifier.
pub(super) fn further(tx: &Tx, profile: &Profile) -> Result<Vec<Identity>> {
    let sql = "SELECT kind, address FROM contact_identities WHERE contact_id = ? ORDER BY kind, address";
    let (all, main) = (
        tx.all(sql, [profile.id], |row| Ok(Identity { kind: row.get(0)?, address: row.get(1)? }))?,
        main(profile),
    );
    Ok(all.into_iter().filter(|identity| !main.contains(identity)).collect())
}

/// Makes the profile's addresses its own, unless another contact has one of them.
pub(super) fn claim(tx: &Tx, actor: &Actor, profile: &Profile) -> Result<()> {
    tx.execute("DELETE FROM contact_identities WHERE contact_id = ?", [profile.id])?;
    for Identity { kind, address } in main(profile).iter().chain(&profile.details.identities) {
        if let Some(other) = holder(tx, actor, *kind, address)?.filter(|holder| *holder != profile.id) {
            let message = format!("Contact {} already has that {kind}.", other.0);
            return Err(Error::new(Code::Conflict, message, "Use or update that contact instead.")
                .with_details(json!({"contact_id": other})));
        }
        tx.execute(
            "INSERT OR IGNORE INTO contact_identities VALUES (?, ?, ?, ?)",
            (actor.workspace.id, kind, address, profile.id),
        )?;
    }
    Ok(())
}

pub(super) fn main(profile: &Profile) -> Vec<Identity> {
    main_of(&profile.details)
}

pub(super) fn main_of(details: &Details) -> Vec<Identity> {
    let given = [
        (IdentityKind::Email, &details.email),
        (IdentityKind::Phone, &details.phone_number),
        (IdentityKind::Identifier, &details.identifier),
    ];
    given
        .into_iter()
        .filter_map(|(kind, address)| Some(Identity { kind, address: kind.key(address.as_ref()?) }))
        .collect()
}
