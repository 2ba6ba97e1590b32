//! First answers, their rehearsal, and ratings.

use askama::Template;
use serde_json::Value;

use crate::desk::first_answers::handover::Reason;
use crate::desk::first_answers::{self, Mode};
use crate::desk::{knowledge, ratings};
use crate::platform::markdown;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, render_refusing};
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/answers.html")]
struct AnswersPage {
    frame: Frame,
    has_knowledge: bool,
    has_model: bool,
    asks_for_ratings: bool,
    form: Posted,
}

struct Scene<'a> {
    id: &'a str,
    number: &'a Value,
    handover: Option<Reason>,
    question: &'a str,
    answer: &'a str,
    team_replied: &'a str,
}

impl AnswersPage {
    const PATH: &str = "/settings/answers";

    fn scenes(&self) -> Option<Vec<Scene<'_>>> {
        let scenes = self.form.result["conversations"].as_array()?.iter().map(|scene| {
            let text = |name| scene["untrusted_customer_content"][name].as_str().unwrap_or_default();
            Scene {
                id: scene["conversation_id"].as_str().unwrap_or_default(),
                number: &scene["number"],
                handover: scene["handover"].as_str().and_then(|reason| reason.parse().ok()),
                question: text("question"),
                answer: text("answer"),
                team_replied: text("team_replied"),
            }
        });
        Some(scenes.collect())
    }
}

pub async fn show(site: State, Acting { actor, form, .. }: Acting) -> Page {
    first_answers::set_first_answers().permit(&actor)?;
    let read = |tx: &Tx| {
        Ok(AnswersPage {
            frame: Frame::read(tx, &actor, SETTINGS)?,
            has_knowledge: knowledge::list::has_any_for_customers(tx, &actor)?,
            has_model: site.platform.language_model.is_some(),
            asks_for_ratings: ratings::are_on(tx, &actor)?,
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}
