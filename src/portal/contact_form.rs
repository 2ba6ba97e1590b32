//! The hosted contact form. A plain form on any website can post to the same address.

use askama::Template;
use axum::extract::{OriginalUri, Path, Request};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect};
use url::Url;

use super::gate::Stranger;
use super::page::{Notice, Page};
use super::posted::Posted;
use super::{Portal, State};
use crate::access::{Actor, workspaces};
use crate::desk::{contact_form, strangers};
use crate::platform::error::{Error, Failure, Result};
use crate::platform::store::Tx;
use crate::platform::text::{filled, one_line};
use crate::web::acting::Fields;
use crate::web::page::{render, render_refusing};

/// People do not see this field, and programs that fill in every field do.
const TRAP: &str = "leave_empty";
const OWN_FIELDS: [&str; 7] = ["name", "email", "subject", "message", "files", "next", TRAP];
const MAX_LABEL_CHARS: usize = 80;

#[derive(Template)]
#[template(path = "portal/contact.html")]
struct FormPage<'a> {
    team: &'a str,
    fields: &'a Fields,
    error: Option<&'a Error>,
}

pub async fn show(
    portal: State,
    _: Stranger,
    slug: Option<Path<String>>,
    OriginalUri(uri): OriginalUri,
) -> Page {
    let team = &desk(&portal, slug).await?.workspace.name;
    Ok(match uri.query() {
        Some("sent") => render(&Notice {
            team,
            heading: "Thank you",
            text: "Your message has arrived. We will answer by email.",
        })?,
        _ => render(&FormPage { team, fields: &Fields::default(), error: None })?,
    })
}

pub async fn submit(portal: State, stranger: Stranger, slug: Option<Path<String>>, request: Request) -> Page {
    let (desk, here, headers) =
        (desk(&portal, slug).await?, request.uri().path().to_owned(), request.headers().clone());
    let again = |fields: &Fields, error: &Error| {
        Ok(render_refusing(
            &FormPage { team: &desk.workspace.name, fields, error: Some(error) },
            Some(error),
        )?)
    };
    let posted = match Posted::read(&stranger, request).await {
        Ok(posted) => posted,
        // A new, empty form would hide that going back still has their text.
        Err(failure) => {
            return Err(Failure {
                error: failure.error.with_next_step("Please go back, and send less."),
                ..failure
            }
            .into());
        }
    };
    let fields = &posted.fields;
    let (subject, is_trapped) = (filled(fields.get("subject")), filled(fields.get(TRAP)).is_some());
    let stored = posted
        .store(&portal.platform, &stranger, &text(fields), |tx, sent| {
            contact_form::submit(tx, &desk, sent, subject, is_trapped)
        })
        .await;
    match stored.map_err(Failure::from) {
        Ok(()) => {
            Ok(Redirect::to(&way_back(fields, &headers).unwrap_or(format!("{here}?sent"))).into_response())
        }
        Err(failure) => again(fields, &failure.error),
    }
}

async fn desk(portal: &Portal, slug: Option<Path<String>>) -> Result<Actor> {
    let read = |tx: &Tx| {
        let desk = workspaces::with_slug(tx, slug.as_deref().map(String::as_str))?
            .map(Actor::system)
            .ok_or_else(contact_form::closed)?;
        contact_form::channel(tx, &desk)?.map(|_| desk).ok_or_else(contact_form::closed)
    };
    portal.platform.store.read(read).await
}

/// The message, and under it whatever else a website's own form has asked.
fn text(fields: &Fields) -> String {
    let others = fields.0.iter().filter(|(name, value)| {
        !OWN_FIELDS.contains(&&**name) && !name.starts_with('_') && !value.trim().is_empty()
    });
    let lines: String = others
        .map(|(name, value)| format!("\n{}: {}", one_line(name, MAX_LABEL_CHARS), value.trim()))
        .collect();
    format!("{}\n{lines}", fields.get("message").unwrap_or_default().trim_end())
}

/// Only a page of the site that the form stood on, so that a link to us cannot lead elsewhere.
fn way_back(fields: &Fields, headers: &HeaderMap) -> Option<String> {
    let site = Url::parse(headers.get(header::ORIGIN)?.to_str().ok()?).ok()?;
    site.join(filled(fields.get("next"))?)
        .ok()
        .filter(|next| next.origin() == site.origin())
        .map(String::from)
}
