//! A connected app, and the rotation of its refresh token.
//!
//! A refresh token is its connection's id and generation, signed with the key file. No token is stored, yet a repeat
//! gets the very same new one, even after a restart, and a token of any age is recognised as this connection's.

use jiff::SignedDuration;

use super::clients::Client;
use super::offer::Approval;
use super::refusal::Refusal;
use crate::access::Actor;
use crate::access::credentials::{self, Grant, Holder};
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::id::CredentialId;
use crate::platform::secret::{Secret, random_hex};
use crate::platform::store::Tx;
use crate::platform::vault::Vault;

const REFRESH_LIFETIME: SignedDuration = days(30);
const PREFIX: &str = "hdr_";
const PURPOSE: &str = "refresh token";

pub struct Connection {
    pub actor: Actor,
    pub credential: CredentialId,
    pub client_id: String,
    /// Random, so that the key file alone makes no token, and neither does an id reused after a restore.
    pub salt: String,
    pub generation: i64,
    /// When this generation's tokens were made.
    pub issued_at: Time,
}

/// A genuine refresh token of a live connection, though perhaps not its newest.
pub struct Presented {
    pub connection: Connection,
    generation: i64,
}

impl Connection {
    pub fn open(tx: &Tx, person: Actor, client: &Client, approval: Approval) -> Result<Self> {
        let member = person.member()?;
        let grant = Grant {
            member,
            label: &client.name,
            tier: approval.tier,
            scopes: approval.scopes.within(member.role),
            expires_at: Some(tx.now + REFRESH_LIFETIME),
        };
        let credential = credentials::create(tx, &person, &grant, Holder::App(client.profile()))?;
        let (id, salt) = (credential.id, random_hex::<16>());
        tx.execute("INSERT INTO oauth_connections VALUES (?, ?, ?, 0, ?)", (id, &client.id, &salt, tx.now))?;
        let actor = person.through(credential);
        Ok(Self {
            actor,
            credential: id,
            client_id: client.id.clone(),
            salt,
            generation: 0,
            issued_at: tx.now,
        })
    }

    /// `None` once it is revoked or expired, or its member has left.
    pub fn live(tx: &Tx, credential: CredentialId) -> Result<Option<Self>> {
        let Some(actor) = credentials::actor(tx, credential)? else { return Ok(None) };
        let sql =
            "SELECT client_id, salt, generation, issued_at FROM oauth_connections WHERE credential_id = ?";
        tx.first(sql, [credential], |row| {
            let (client_id, salt, generation, issued_at) = row.try_into()?;
            Ok(Self { actor, credential, client_id, salt, generation, issued_at })
        })
    }

    pub fn refresh_token(&self, vault: &Vault) -> Secret {
        let signature = vault.sign(PURPOSE, &self.signed_text(self.generation));
        format!("{PREFIX}{}.{}.{signature}", self.credential, self.generation).into()
    }

    pub fn revoke(&self, tx: &Tx) -> Result<()> {
        credentials::revoke(tx, &self.actor, self.credential)
    }

    fn signed_text(&self, generation: i64) -> String {
        format!("{} {generation}", self.salt)
    }
}

impl Presented {
    pub fn read(tx: &Tx, vault: &Vault, token: &Secret) -> Result<Option<Self>> {
        let Some((credential, generation, signature)) = parts(token.expose()) else { return Ok(None) };
        let is_genuine =
            |connection: &Connection| vault.verify(PURPOSE, &connection.signed_text(generation), signature);
        Ok(Connection::live(tx, credential)?
            .filter(is_genuine)
            .map(|connection| Self { connection, generation }))
    }

    /// A refusal is no error of the transaction, because the revocation that comes with one must commit.
    pub fn refresh(self, tx: &Tx, grace: SignedDuration) -> Result<Result<Connection, Refusal>> {
        let Self { connection, generation } = self;
        match connection.generation - generation {
            0 => {
                let sql =
                    "UPDATE oauth_connections SET generation = ?, issued_at = ? WHERE credential_id = ?";
                tx.execute(sql, (generation + 1, tx.now, connection.credential))?;
                credentials::extend(tx, connection.credential, tx.now + REFRESH_LIFETIME)?;
                Ok(Ok(Connection { generation: generation + 1, issued_at: tx.now, ..connection }))
            }
            1 if tx.now.since(connection.issued_at) < grace => Ok(Ok(connection)),
            1 => Ok(Err(Refusal::grant("The refresh token has been replaced. Use the newer one."))),
            _ => {
                tracing::warn!(credential = %connection.credential, "an old refresh token came back; revoking its connection");
                connection.revoke(tx)?;
                Ok(Err(Refusal::grant(
                    "The refresh token is long replaced and may be stolen, so the connection is revoked.",
                )))
            }
        }
    }
}

fn parts(token: &str) -> Option<(CredentialId, i64, &str)> {
    let (credential, rest) = token.strip_prefix(PREFIX)?.split_once('.')?;
    let (generation, signature) = rest.split_once('.')?;
    Some((CredentialId::parse(credential)?, generation.parse().ok()?, signature))
}
