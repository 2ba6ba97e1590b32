//! Signing in to Google or Microsoft for a mailbox. The state is signed for one session, so nothing is stored meanwhile.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::json;

use super::channels::PATH;
use crate::channels::mail::mailbox::Mailbox;
use crate::channels::mail::mailbox::sign_in::OAuth;
use crate::channels::settings::update_channel;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::ChannelId;
use crate::platform::text::one_line;
use crate::web::page::{Page, Query};
use crate::web::session::SignedIn;
use crate::web::{Site, State};

const STATE: &str = "mailbox sign-in state";
const VERIFIER: &str = "mailbox sign-in verifier";
const LIFETIME_SECONDS: i64 = 30 * 60;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    state: String,
    code: Option<String>,
    error: String,
    error_description: String,
}

pub async fn begin(site: State, session: SignedIn, Path(id): Path<ChannelId>) -> Page {
    let ((mailbox, oauth), vault) = (find(&site, &session, id).await?, &site.platform.vault);
    let claim = format!("{id}.{}", site.platform.clock.now().as_second() + LIFETIME_SECONDS);
    let state = format!("{claim}.{}", vault.sign(STATE, &bound(&claim, &session)));
    Ok(Redirect::to(oauth.consent_url(mailbox.address(), &state, &vault.sign(VERIFIER, &state)).as_str())
        .into_response())
}

pub async fn finish(site: State, session: SignedIn, Query(answer): Query<Answer>) -> Page {
    let refusal = |message: String| {
        Error::new(Code::Validation, message, "Go to Settings, Channels, and sign in again.")
    };
    let id = channel_in(&site, &session, &answer.state)
        .ok_or_else(|| refusal("This sign-in has expired, or began elsewhere.".into()))?;
    let (_, oauth) = find(&site, &session, id).await?;
    let why = one_line(&format!("{} {}", answer.error, answer.error_description), 300);
    let code = answer.code.ok_or_else(|| refusal(format!("The mail provider gave no access: {why}")))?;
    let redeemed =
        oauth.redeem(&site.platform, &code, &site.platform.vault.sign(VERIFIER, &answer.state)).await;
    let token = redeemed
        .map_err(|fault| refusal(format!("{} {}", fault.reason, fault.detail.unwrap_or_default())))?;
    site.call(&session.actor, "update_channel", json!({"channel_id": id, "refresh_token": token})).await?;
    Ok(Redirect::to(&format!("{PATH}/{id}/test")).into_response())
}

fn channel_in(site: &Site, session: &SignedIn, state: &str) -> Option<ChannelId> {
    let (claim, signature) = state.rsplit_once('.')?;
    let (id, end) = claim.split_once('.')?;
    let is_current = site.platform.clock.now().as_second() < end.parse().ok()?;
    ChannelId::parse(id)
        .filter(|_| is_current && site.platform.vault.verify(STATE, &bound(claim, session), signature))
}

fn bound(claim: &str, session: &SignedIn) -> String {
    format!("{claim} {}", session.token.expose())
}

async fn find<'a>(site: &'a Site, session: &SignedIn, id: ChannelId) -> Result<(Mailbox, OAuth<'a>)> {
    update_channel().permit(&session.actor)?;
    let platform = &*site.platform;
    let mailbox = platform.store.read(|tx| Mailbox::find(tx, &platform.vault, &session.actor, id)).await?;
    let provider = mailbox
        .settings
        .provider
        .ok_or_else(|| Error::not_found("Provider", "This mailbox signs in with a password."))?;
    Ok((mailbox, OAuth::of(&platform.config, provider)?))
}
