//! The pages behind the links under a mail. Scanners follow every link, so only a pressed button records anything.

use askama::Template;
use axum::extract::Path;
use serde::Deserialize;

use super::State;
use super::gate::Stranger;
use super::page::{Notice, Page};
use crate::desk::campaigns::answers;
use crate::desk::deliveries::footer::{self, Footer};
use crate::desk::first_answers;
use crate::desk::ratings::{self, Rating};
use crate::platform::error::Failure;
use crate::platform::store::Tx;
use crate::web::page::{Form, Query, render};

#[derive(Template)]
#[template(path = "portal/rate.html")]
struct RatingPage {
    team: String,
    score: Option<usize>,
}

#[derive(Template)]
#[template(path = "portal/solved.html")]
struct SolvedPage {
    team: String,
}

#[derive(Template)]
#[template(path = "portal/unsubscribe.html")]
struct UnsubscribePage {
    team: String,
    token: String,
    is_done: bool,
}

#[derive(Deserialize)]
pub struct Chosen {
    score: Option<usize>,
}

pub async fn ask_for_rating(
    portal: State,
    _: Stranger,
    Path(token): Path<String>,
    chosen: Result<Query<Chosen>, Failure>,
) -> Page {
    let (desk, _) = portal.platform.store.read(|tx| footer::behind_link(tx, Footer::Rating, &token)).await?;
    Ok(render(&RatingPage {
        team: desk.workspace.name,
        score: chosen.ok().and_then(|chosen| chosen.0.score),
    })?)
}

pub async fn rate(
    portal: State,
    _: Stranger,
    Path(token): Path<String>,
    rating: Result<Form<Rating>, Failure>,
) -> Page {
    let Form(rating) = rating?;
    let record = |tx: &Tx| {
        let (desk, conversation) = footer::behind_link(tx, Footer::Rating, &token)?;
        ratings::record(tx, &desk, &conversation, rating).map(|()| desk.workspace.name)
    };
    let team = &portal.platform.store.write(record).await?;
    Ok(render(&Notice { team, heading: "Thank you", text: "Your rating has reached the team." })?)
}

pub async fn ask_if_solved(portal: State, _: Stranger, Path(token): Path<String>) -> Page {
    let (desk, _) =
        portal.platform.store.read(|tx| footer::behind_link(tx, Footer::FirstAnswer, &token)).await?;
    Ok(render(&SolvedPage { team: desk.workspace.name })?)
}

pub async fn confirm(portal: State, _: Stranger, Path(token): Path<String>) -> Page {
    let record = |tx: &Tx| {
        let (desk, conversation) = footer::behind_link(tx, Footer::FirstAnswer, &token)?;
        first_answers::confirm(tx, &desk, &conversation).map(|()| desk.workspace.name)
    };
    let team = &portal.platform.store.write(record).await?;
    Ok(render(&Notice {
        team,
        heading: "Glad it helped",
        text: "If you need anything else, answer our email and a person will reply.",
    })?)
}

pub async fn ask_to_unsubscribe(portal: State, _: Stranger, Path(token): Path<String>) -> Page {
    let (desk, _) = portal.platform.store.read(|tx| answers::behind_link(tx, &token)).await?;
    Ok(render(&UnsubscribePage { team: desk.workspace.name, token, is_done: false })?)
}

/// A mail program posts here by itself, in one click.
pub async fn unsubscribe(portal: State, _: Stranger, Path(token): Path<String>) -> Page {
    let team = portal.platform.store.write(|tx| answers::choose(tx, &token, false)).await?;
    Ok(render(&UnsubscribePage { team, token, is_done: true })?)
}

pub async fn subscribe_again(portal: State, _: Stranger, Path(token): Path<String>) -> Page {
    let team = &portal.platform.store.write(|tx| answers::choose(tx, &token, true)).await?;
    Ok(render(&Notice {
        team,
        heading: "You are subscribed again",
        text: "Each mailing has a link to unsubscribe.",
    })?)
}
