//! Routines and their recipes, the form of one, and the transcript of a run.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use crate::access::Actor;
use crate::access::permissions::{Scope, Scopes, Tier};
use crate::desk::ai;
use crate::desk::workflows::triggers::When;
use crate::platform::error::{Error, Result};
use crate::platform::id::{RoutineId, RoutineRunId};
use crate::platform::markdown;
use crate::platform::store::Tx;
use crate::routines::change::MAX_PROMPT_CHARS;
use crate::routines::recipes::Recipe;
use crate::routines::runs::{self, Cause, Run, Turn};
use crate::routines::{self, Cue, Routine};
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, Query, refreshing, render_refusing};
use crate::web::{Site, State, display};

const PATH: &str = "/settings/routines";
const LATEST_RUNS: i64 = 50;

#[derive(Template)]
#[template(path = "settings/routines.html")]
struct ListPage {
    frame: Frame,
    routines: Vec<Routine>,
    /// Why none can run.
    obstacle: Option<Error>,
    form: Posted,
}

#[derive(Template)]
#[template(path = "settings/routine.html")]
struct RoutinePage {
    frame: Frame,
    routine: Option<Routine>,
    sketch: Sketch,
    runs: Vec<Run>,
    form: Posted,
}

#[derive(Template)]
#[template(path = "settings/routine/run.html")]
struct RunPage {
    frame: Frame,
    routine: Routine,
    run: Run,
    turns: Vec<Turn>,
    form: Posted,
}

/// What the form begins with.
struct Sketch {
    name: String,
    prompt: String,
    tier: Tier,
    scopes: Scopes,
    cron: String,
    zone: String,
    events: Vec<Cue>,
    recipe: Option<Recipe>,
}

#[derive(Deserialize)]
pub struct Start {
    recipe: Option<Recipe>,
}

impl ListPage {
    const PATH: &str = PATH;
}

impl RunPage {
    const PATH: &str = PATH;
}

impl RoutinePage {
    const PATH: &str = PATH;

    fn operation(&self) -> &'static str {
        self.routine.as_ref().map_or("create_routine", |_| "update_routine")
    }

    fn is_ticked(&self, field: &str, value: &impl ToString, at_first: bool) -> bool {
        let is_refused = self.form.error.is_some() && self.form.chosen("prompt").is_some();
        if is_refused { self.form.ticked(field, value) } else { at_first }
    }
}

pub async fn list(site: State, Acting { actor, form, .. }: Acting) -> Page {
    routines::list_routines().permit(&actor)?;
    let read = |tx: &Tx| {
        let obstacle = ai::require_ready(tx, &site.platform, &actor).err();
        Ok(ListPage {
            frame: Frame::read(tx, &actor, SETTINGS)?,
            routines: routines::all(tx, &actor)?,
            obstacle,
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

pub async fn new(
    site: State,
    Query(Start { recipe }): Query<Start>,
    Acting { actor, form, .. }: Acting,
) -> Page {
    let card = recipe.map(Recipe::card);
    let sketch = Sketch {
        name: card.as_ref().map_or("", |it| it.name).to_owned(),
        prompt: card.as_ref().map_or("", |it| it.prompt).to_owned(),
        tier: card.as_ref().map_or(Tier::Draft, |it| it.tier),
        scopes: card
            .as_ref()
            .map_or(&[Scope::ConversationsRead][..], |it| it.scopes)
            .iter()
            .copied()
            .collect(),
        cron: card.as_ref().and_then(|it| it.schedule_cron).unwrap_or_default().to_owned(),
        zone: actor.workspace.timezone.clone(),
        events: card.iter().flat_map(|it| it.events).copied().collect(),
        recipe,
    };
    render(&site, &actor, form, |_| Ok((None, sketch))).await
}

pub async fn show(site: State, Path(id): Path<RoutineId>, Acting { actor, form, .. }: Acting) -> Page {
    let read = |tx: &Tx| {
        let routine = routines::find(tx, &actor, id)?;
        let sketch = Sketch {
            name: routine.name.clone(),
            prompt: routine.prompt.clone(),
            tier: routine.tier,
            scopes: routine.scopes.iter().copied().collect(),
            cron: routine.schedule.cron.clone().unwrap_or_default(),
            zone: routine.schedule.zone.clone(),
            events: routine.events.clone(),
            recipe: None,
        };
        Ok((Some(routine), sketch))
    };
    render(&site, &actor, form, read).await
}

pub async fn run(site: State, Path(id): Path<RoutineRunId>, Acting { actor, form, .. }: Acting) -> Page {
    routines::list_routines().permit(&actor)?;
    let read = |tx: &Tx| {
        let run = runs::find(tx, &actor, id)?;
        let (routine, turns) = (routines::find(tx, &actor, run.routine_id)?, runs::transcript(tx, &run)?);
        Ok(RunPage { frame: Frame::read(tx, &actor, SETTINGS)?, routine, run, turns, form })
    };
    let page = site.platform.store.read(read).await?;
    let again = page.run.finished_at.is_none().then(|| format!("{PATH}/runs/{id}"));
    refreshing(render_refusing(&page, page.form.error.as_ref())?, 2, again)
}

/// A routine that was saved, or a run that was begun, is shown next.
async fn render(
    site: &Site,
    actor: &Actor,
    form: Posted,
    start: impl FnOnce(&Tx) -> Result<(Option<Routine>, Sketch)>,
) -> Page {
    routines::list_routines().permit(actor)?;
    let saved = form.shows("/routine/id").map(|id| format!("{PATH}/{id}#saved"));
    if let Some(next) = saved.or(form.shows("/run/id").map(|id| format!("{PATH}/runs/{id}"))) {
        return Ok(Redirect::to(&next).into_response());
    }
    let read = |tx: &Tx| {
        let (routine, sketch) = start(tx)?;
        let runs =
            routine.as_ref().map_or(Ok(Vec::new()), |it| runs::latest(tx, actor, it.id, LATEST_RUNS))?;
        Ok(RoutinePage { frame: Frame::read(tx, actor, SETTINGS)?, routine, sketch, runs, form })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

fn cue_in_words(cue: &Cue) -> &'static str {
    match cue {
        Cue::Published => "a document is published",
        Cue::Unpublished => "a document is unpublished",
        Cue::Deleted => "a document is deleted",
        _ => cue.as_str().parse().map_or(cue.as_str(), When::in_words),
    }
}

fn cause_in_words(cause: &Cause) -> String {
    match cause {
        Cause::Demand => "On demand".to_owned(),
        Cause::Schedule => "On schedule".to_owned(),
        Cause::Event { event, .. } | Cause::Document { event, .. } => format!("When {}", cue_in_words(event)),
    }
}
