//! Putting a question to the knowledge base: one that is typed to try it, or that of a conversation.
//! Neither counts as a citation or a gap.

use askama::Template;
use axum::extract::Path;
use serde::Deserialize;

use super::PATH;
use crate::desk::conversations;
use crate::desk::knowledge::Audience;
use crate::desk::knowledge::answer::{self, Answer};
use crate::desk::knowledge::content::MAX_QUESTION_CHARS;
use crate::desk::knowledge::inquiry::{ANSWERS, Hit, Inquiry, MAY_HELP};
use crate::desk::knowledge::search::{self, Found, MAX_QUERY_CHARS, Search};
use crate::desk::messages;
use crate::platform::error::{Error, Failure};
use crate::platform::id::ConversationId;
use crate::platform::markdown;
use crate::platform::store::Tx;
use crate::platform::text::one_line;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::Frame;
use crate::web::page::{Page, Query, render, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{State, display};

const MAX_SUGGESTIONS: usize = 3;

#[derive(Template)]
#[template(path = "knowledge/trial.html")]
struct TrialPage {
    frame: Frame,
    trial: Trial,
    answer: Option<Result<Answer, Error>>,
    results: Vec<Found>,
    form: Posted,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Trial {
    q: String,
    audience: Option<Audience>,
}

#[derive(Template)]
#[template(path = "knowledge/suggestions.html")]
struct Suggestions {
    hits: Vec<Hit>,
}

pub async fn try_question(
    site: State,
    Query(mut trial): Query<Trial>,
    Acting { actor, form, .. }: Acting,
) -> Page {
    trial.q = one_line(&trial.q, MAX_QUERY_CHARS);
    let (platform, mut answer, mut results) = (&site.platform, None, Vec::new());
    if !trial.q.is_empty() {
        let inquiry =
            Inquiry::put(platform, &actor, &trial.q, trial.audience.unwrap_or(Audience::Team), None).await?;
        answer = Some(
            answer::answer(platform, &actor, &inquiry, &trial.q, &[])
                .await
                .map_err(|error| Failure::from(error).error),
        );
        results = search::search(
            platform,
            &actor,
            Search { query: trial.q.clone(), audience: trial.audience, ..Search::default() },
        )
        .await?
        .results;
        results.dedup_by_key(|found| found.source.id);
    }
    let page = TrialPage {
        frame: platform.store.read(|tx| Frame::read(tx, &actor, PATH)).await?,
        trial,
        answer,
        results,
        form,
    };
    render_refusing(&page, page.form.error.as_ref())
}

/// Fetched after the conversation's page, which thus never waits for it.
pub async fn suggest(site: State, SignedIn { actor, .. }: SignedIn, Path(id): Path<ConversationId>) -> Page {
    let read = |tx: &Tx| {
        let subject = conversations::find(tx, &actor, id)?.text.subject.clone().unwrap_or_default();
        Ok(one_line(&format!("{subject} {}", messages::latest_customer_words(tx, id)?), MAX_QUERY_CHARS))
    };
    let question = site.platform.store.read(read).await?;
    let inquiry = Inquiry::put(&site.platform, &actor, &question, Audience::Team, None).await?;
    render(&Suggestions {
        hits: site.platform.store.read(|tx| inquiry.best(tx, MAX_SUGGESTIONS, MAY_HELP)).await?,
    })
}

impl Suggestions {
    /// What a button puts into the reply. A team source has none.
    fn insertion(&self, hit: &Hit) -> Option<(&'static str, String)> {
        match &hit.source.url {
            _ if hit.source.audience == Audience::Team => None,
            Some(url) => Some(("link", format!("[{}](<{url}>)", hit.source.name.replace(['[', ']'], "")))),
            None => Some(("text", hit.quotation())),
        }
    }
}
