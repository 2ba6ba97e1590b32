//! The list of workflows, and the page of one with its editor, rehearsal and runs.

mod editor;

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use self::editor::{Editor, Sketch};
use crate::access::Actor;
use crate::access::permissions::Scope;
use crate::desk::metrics::period::NamedPeriod;
use crate::desk::workflows::lexicon::Lexicon;
use crate::desk::workflows::rehearsal::Rehearsal;
use crate::desk::workflows::runs::{self, Run};
use crate::desk::workflows::shown::Outline;
use crate::desk::workflows::triggers::When;
use crate::desk::workflows::{self, change};
use crate::platform::error::Result;
use crate::platform::id::WorkflowId;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Fields, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Form, Page, Query, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{Site, State, display};

const PATH: &str = "/settings/workflows";
const LATEST_RUNS: i64 = 50;

#[derive(Template)]
#[template(path = "settings/workflows.html")]
struct ListPage {
    frame: Frame,
    workflows: Vec<Outline>,
    form: Posted,
}

#[derive(Template)]
#[template(path = "settings/workflow.html")]
struct WorkflowPage {
    frame: Frame,
    /// As it is saved.
    workflow: Option<Outline>,
    /// For those who may change it.
    editor: Option<Editor>,
    period: Option<NamedPeriod>,
    rehearsal: Option<Rehearsal>,
    runs: Vec<(i64, Run)>,
    form: Posted,
}

#[derive(Deserialize)]
pub struct Focus {
    period: Option<NamedPeriod>,
}

impl ListPage {
    const PATH: &str = PATH;
}

impl WorkflowPage {
    const PATH: &str = PATH;
}

pub async fn list(site: State, Acting { actor, form, .. }: Acting) -> Page {
    let read = |tx: &Tx| {
        let workflows = workflows::all(tx, &actor)?
            .iter()
            .map(|it| it.outline(&Lexicon::new(tx, &actor)))
            .collect::<Result<_>>()?;
        Ok(ListPage { frame: Frame::read(tx, &actor, SETTINGS)?, workflows, form })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

pub async fn new(site: State, SignedIn { actor, .. }: SignedIn) -> Page {
    change::create_workflow().permit(&actor)?;
    render(&site, &actor, None, Some(Sketch::blank()), None, Posted::default()).await
}

pub async fn show(
    site: State,
    Path(id): Path<WorkflowId>,
    Query(focus): Query<Focus>,
    Acting { actor, form, .. }: Acting,
) -> Page {
    render(&site, &actor, Some(id), None, focus.period, form).await
}

/// Any button of the editor. Only Save changes the workflow.
pub async fn edit(site: State, SignedIn { actor, .. }: SignedIn, Form(fields): Form<Fields>) -> Page {
    change::create_workflow().permit(&actor)?;
    let (id, sketch) = (fields.get("workflow_id").and_then(WorkflowId::parse), Sketch::posted(&fields));
    if fields.get("edit").is_some() {
        return render(&site, &actor, id, Some(sketch), None, Posted::default()).await;
    }
    let mut input = sketch.as_input()?;
    // One that is new to running by itself waits for its rehearsal.
    if sketch.event != When::Manual && fields.get("was_automated").is_none() {
        input["active"] = false.into();
    }
    id.into_iter().for_each(|id| input["workflow_id"] = id.to_string().into());
    match site.call(&actor, id.map_or("create_workflow", |_| "update_workflow"), input).await {
        Ok(saved) => {
            Ok(Redirect::to(&format!("{PATH}/{}#saved", display::attribute(&saved["workflow"]["id"])))
                .into_response())
        }
        Err(failure) => {
            render(
                &site,
                &actor,
                id,
                Some(sketch),
                None,
                Posted::refused(editor::in_its_words(failure.error)),
            )
            .await
        }
    }
}

async fn render(
    site: &Site,
    actor: &Actor,
    id: Option<WorkflowId>,
    sketch: Option<Sketch>,
    period: Option<NamedPeriod>,
    form: Posted,
) -> Page {
    let read = |tx: &Tx| {
        let (workflow, lexicon) =
            (id.map(|id| workflows::find(tx, actor, id)).transpose()?, Lexicon::new(tx, actor));
        let saved = workflow.as_ref().map(|it| Sketch::of(it, &lexicon)).transpose()?;
        let sketch = sketch.or(saved).filter(|_| actor.may(Scope::WorkflowsWrite));
        Ok(WorkflowPage {
            frame: Frame::read(tx, actor, SETTINGS)?,
            editor: sketch.map(|sketch| Editor::new(tx, actor, sketch)).transpose()?,
            rehearsal: workflow
                .as_ref()
                .zip(period)
                .map(|(it, period)| it.rehearse(tx, actor, period))
                .transpose()?,
            runs: id.map_or(Ok(Vec::new()), |id| runs::latest(tx, actor, id, LATEST_RUNS))?,
            workflow: workflow.map(|it| it.outline(&lexicon)).transpose()?,
            period,
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}
