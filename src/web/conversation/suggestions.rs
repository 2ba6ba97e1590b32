//! Texts that the composer offers: saved responses after a slash, and what an assist has written.

use askama::Template;
use serde::Deserialize;

use super::Place;
use crate::desk::assists::{self, Assist, AssistRun};
use crate::desk::conversations;
use crate::desk::responses::{Response, list};
use crate::desk::variables::Variables;
use crate::platform::error::Error;
use crate::platform::store::Tx;
use crate::web::acting::Fields;
use crate::web::page::{Form, Page, Query, render};

const MAX_OFFERED: usize = 8;
const WAIT_SECONDS: u32 = 600;

#[derive(Template)]
#[template(path = "conversation/responses.html")]
struct Offered {
    /// With their variables filled in.
    responses: Vec<Response>,
    is_searched: bool,
}

#[derive(Template)]
#[template(path = "conversation/assisted.html")]
struct Assisted {
    run: AssistRun,
    /// It is for the member to read, and not to send.
    is_for_reading: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Typed {
    q: String,
}

pub async fn responses(Place { site, actor, id, .. }: Place, Query(Typed { q }): Query<Typed>) -> Page {
    let read = |tx: &Tx| {
        let conversation = conversations::find(tx, &actor, id)?;
        let (variables, all) = (
            Variables::of(tx, &actor, &conversation)?,
            list::offered(tx, &actor, Some(&conversation), true, &q)?,
        );
        let filled = |it: Response| Response { content: variables.fill_what_is_known(&it.content), ..it };
        Ok(Offered {
            responses: all.into_iter().take(MAX_OFFERED).map(filled).collect(),
            is_searched: !q.is_empty(),
        })
    };
    render(&site.platform.store.read(read).await?)
}

pub async fn assist(Place { site, actor, id, .. }: Place, Form(mut fields): Form<Fields>) -> Page {
    fields.add("conversation_id", id);
    fields.add("wait_seconds", WAIT_SECONDS);
    let id =
        serde_json::from_value(fields.submit_to(&site, &actor, "run_assist").await?["run"]["id"].take())?;
    let run = site.platform.store.read(|tx| assists::find(tx, &actor, id)).await?;
    if let Some(setback) = run.outcome.error {
        return Err(Error::new(setback.code, setback.message, setback.next_step).into());
    }
    let is_for_reading =
        run.assist == Assist::Summarize || (run.assist == Assist::Translate && fields.get("text").is_none());
    render(&Assisted { run, is_for_reading })
}
