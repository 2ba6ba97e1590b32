//! Authorization codes. One works once, and its replay revokes what it issued.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::SignedDuration;

use super::authorization::Authorization;
use super::clients::Client;
use super::connections::Connection;
use super::offer::Approval;
use super::refusal::Refusal;
use crate::access::{Actor, credentials};
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::id::{CredentialId, MemberId};
use crate::platform::secret::{Secret, sha256};
use crate::platform::store::Tx;

const USABLE_FOR: SignedDuration = SignedDuration::from_mins(5);
const REMEMBERED_FOR: SignedDuration = days(1);

pub struct Redemption<'a> {
    pub code: &'a Secret,
    pub verifier: &'a Secret,
    pub redirect_uri: Option<&'a str>,
}

struct Issued {
    redirect_uri: String,
    challenge: String,
    member: MemberId,
    approval: Approval,
    spent_on: Option<CredentialId>,
    created_at: Time,
}

pub fn issue(
    tx: &Tx,
    authorization: &Authorization,
    challenge: &str,
    member: MemberId,
    approval: Approval,
) -> Result<Secret> {
    let Authorization { client, redirect_uri, .. } = authorization;
    let code = Secret::generate("");
    client.keep_for_good(tx)?;
    tx.execute(
        "INSERT INTO oauth_codes (code_hash, client_id, redirect_uri, challenge, member_id, tier, scopes, created_at, expires_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (code.hash(), &client.id, redirect_uri, challenge, member, approval.tier, approval.scopes, tx.now, tx.now + REMEMBERED_FOR),
    )?;
    Ok(code)
}

/// A refusal is no error of the transaction, because the revocation that comes with one must commit.
pub fn redeem(tx: &Tx, client: &Client, redemption: &Redemption) -> Result<Result<Connection, Refusal>> {
    let refuse = |description| Ok(Err(Refusal::grant(description)));
    let Some(issued) = find(tx, client, redemption.code)? else { return refuse("The code is unknown.") };
    if redemption.redirect_uri.is_some_and(|uri| uri != issued.redirect_uri) {
        return refuse("The redirect_uri is not the one that the code was sent to.");
    }
    // Checked before the replay, so that a code seen in a browser's history is not enough to end a connection.
    if !proves(redemption.verifier, &issued.challenge) {
        return refuse("The code_verifier does not match the code_challenge.");
    }
    // A member who was removed and added again has joined anew.
    let is_the_same_member =
        |person: &Actor| person.member().is_ok_and(|member| member.joined_at <= issued.created_at);
    let Some(person) = Actor::person(tx, issued.member)?.filter(is_the_same_member) else {
        return refuse("The member has left the workspace.");
    };
    if let Some(credential) = issued.spent_on {
        credentials::revoke(tx, &Actor::system(person.workspace), credential)?;
        return refuse("The code was already used, so what it issued is now revoked.");
    }
    if tx.now.since(issued.created_at) >= USABLE_FOR {
        return refuse("The code has expired.");
    }
    let connection = Connection::open(tx, person, client, issued.approval)?;
    let sql = "UPDATE oauth_codes SET credential_id = ? WHERE code_hash = ?";
    tx.execute(sql, (connection.credential, redemption.code.hash()))?;
    Ok(Ok(connection))
}

/// RFC 7636 sections 4.1 and 4.6.
fn proves(verifier: &Secret, challenge: &str) -> bool {
    (43..=128).contains(&verifier.expose().len())
        && BASE64_URL_SAFE_NO_PAD.encode(sha256(verifier.expose().as_bytes())) == challenge
}

fn find(tx: &Tx, client: &Client, code: &Secret) -> Result<Option<Issued>> {
    tx.first(
        "SELECT redirect_uri, challenge, member_id, tier, scopes, credential_id, created_at
         FROM oauth_codes WHERE code_hash = ? AND client_id = ?",
        (code.hash(), &client.id),
        |row| {
            let (redirect_uri, challenge, member, tier, scopes, spent_on, created_at) = row.try_into()?;
            Ok(Issued {
                redirect_uri,
                challenge,
                member,
                approval: Approval { tier, scopes },
                spent_on,
                created_at,
            })
        },
    )
}
