//! The page on which a person lets an app in.

use askama::Template;
use axum::extract::RawQuery;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use super::authorization::{Authorization, Parameters, unusable};
use super::clients::Trust;
use super::offer::{Approval, Offer};
use super::refusal::Refusal;
use super::{codes, metadata_documents, redirects, signing_keys};
use crate::access::members::{self, Member};
use crate::access::permissions::{Role, Scope, Scopes, Tier};
use crate::platform::error::{Code, Error};
use crate::platform::id::MemberId;
use crate::platform::words::words;
use crate::web::page::{Form, Page, may_lead_elsewhere, render_refusing};
use crate::web::session::{SignedIn, Visitor};
use crate::web::{Site, State, display};

const FORM_PURPOSE: &str = "consent form";

words! {
    pub enum Access {
        Read = "read",
        Write = "write",
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// The app's request, as it came.
    request: String,
    /// Ties the form to this session and request. Some apps' browsers send `Origin: null`, so that cannot be relied on.
    csrf_token: String,
    decision: String,
    access: Option<Access>,
    scope: Vec<String>,
    hold_for_approval: Option<String>,
    member_id: Option<MemberId>,
}

#[derive(Template)]
#[template(path = "oauth/consent.html")]
struct ConsentPage<'a> {
    authorization: &'a Authorization,
    me: &'a Member,
    /// Each of the person's memberships, with its workspace's name.
    places: Vec<(Member, String)>,
    offer: Offer,
    answer: Answer,
    error: Option<&'a Error>,
}

pub async fn ask(site: State, visitor: Visitor, RawQuery(query): RawQuery) -> Page {
    let (platform, query) = (&site.platform, query.unwrap_or_default());
    let parameters = Parameters::parse(&query)?;
    let session = match visitor {
        Visitor::SignedIn(session) => session,
        // A stranger can make us neither fetch a document nor redirect anyone (RFC 9700 section 4.11.2).
        Visitor::Stranger(to_sign_in) => {
            if metadata_documents::address(platform, &parameters.client_id).is_none() {
                let authorization = Authorization::identify(platform, parameters).await?;
                let fault =
                    |refusal: Refusal| unusable(format!("{} ({})", refusal.description, refusal.error));
                authorization.challenge(&platform.config).map_err(fault)?;
            }
            return Ok(to_sign_in);
        }
    };
    let authorization = Authorization::identify(platform, parameters).await?;
    if let Err(refusal) = authorization.challenge(&platform.config) {
        return Ok(authorization.send_back(&platform.config, Err(refusal)));
    }
    signing_keys::prepare_in_background(platform);
    let me = session.actor.member()?;
    let offer = Offer::new(&authorization, me.role);
    if authorization.client.trust == Trust::ApprovedOnSignIn
        && authorization.client.profile().is_none()
        && let Some(approval) = offer.approve(offer.ticked_at_first(), Tier::Send)
    {
        return allow(&site, &authorization, me, approval).await;
    }
    let csrf_token = platform.vault.sign(FORM_PURPOSE, &signed_text(&session, &query));
    render(&site, &session, &authorization, Answer { request: query, csrf_token, ..Answer::default() }, None)
        .await
}

pub async fn decide(site: State, visitor: Visitor, Form(answer): Form<Answer>) -> Page {
    let Visitor::SignedIn(session) = visitor else {
        // The session ended while the page was open, so the request begins again.
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(url::form_urlencoded::parse(answer.request.as_bytes()))
            .finish();
        return Ok(Redirect::to(&format!("/oauth/authorize?{query}")).into_response());
    };
    let platform = &site.platform;
    if !platform.vault.verify(FORM_PURPOSE, &signed_text(&session, &answer.request), &answer.csrf_token) {
        return Err(Error::new(
            Code::Forbidden,
            "This form is not from your current session.",
            "Start again from the app.",
        )
        .into());
    }
    let authorization = Authorization::identify(platform, Parameters::parse(&answer.request)?).await?;
    if answer.decision != "allow" {
        let refusal = Refusal::new("access_denied", "The person did not allow access.");
        return Ok(authorization.send_back(&platform.config, Err(refusal)));
    }
    let me = session.actor.member()?;
    let member =
        platform.store.read(|tx| members::other_place(tx, me, answer.member_id.unwrap_or(me.id))).await?;
    match Offer::new(&authorization, member.role).approve(answer.ticked(), answer.tier()) {
        Some(approval) => allow(&site, &authorization, &member, approval).await,
        None => {
            let error = Error::new(
                Code::Validation,
                "That would allow nothing.",
                "Tick a permission that your role has, or deny access.",
            );
            render(&site, &session, &authorization, answer, Some(&error)).await
        }
    }
}

async fn allow(site: &Site, authorization: &Authorization, member: &Member, approval: Approval) -> Page {
    let config = &site.platform.config;
    let challenge = authorization.challenge(config).map_err(|refusal| unusable(refusal.description))?;
    let code = site
        .platform
        .store
        .write(|tx| codes::issue(tx, authorization, challenge, member.id, approval))
        .await?;
    Ok(authorization.send_back(config, Ok(code.expose())))
}

async fn render(
    site: &Site,
    session: &SignedIn,
    authorization: &Authorization,
    mut answer: Answer,
    error: Option<&Error>,
) -> Page {
    let me = session.actor.member()?;
    let places = site.platform.store.read(|tx| members::places(tx, me)).await?;
    // The choice of workspace then cuts this down to the role there.
    let offer =
        Offer::new(authorization, places.iter().map(|(member, _)| member.role).max().unwrap_or(Role::Viewer));
    if error.is_none() {
        answer.access = Some(Access::Write);
        answer.scope = offer.ticked_at_first().iter().map(|scope| scope.to_string()).collect();
    }
    render_refusing(&ConsentPage { authorization, me, places, offer, answer, error }, error)
        .map(may_lead_elsewhere)
}

fn signed_text(session: &SignedIn, request: &str) -> String {
    format!("{} {request}", session.token.expose())
}

impl Answer {
    fn ticked(&self) -> Scopes {
        // The boxes for changes are only hidden by Read only, and must not bring their areas' reading back.
        let counts = |scope: &Scope| scope.is_read() || self.tier() > Tier::Read;
        self.scope.iter().filter_map(|name| name.parse().ok()).filter(counts).collect()
    }

    fn tier(&self) -> Tier {
        match (self.access, &self.hold_for_approval) {
            (Some(Access::Write), None) => Tier::Send,
            (Some(Access::Write), Some(_)) => Tier::Draft,
            _ => Tier::Read,
        }
    }
}

impl ConsentPage<'_> {
    fn is_ticked(&self, scope: &Scope) -> bool {
        self.answer.scope.iter().any(|name| name == scope.as_str())
    }
}
