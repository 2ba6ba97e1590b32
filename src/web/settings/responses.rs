//! Saved responses and their groups.

use askama::Template;
use serde::Deserialize;
use serde_json::Value;

use crate::desk::paging::{PageNumber, Paging};
use crate::desk::responses::groups::{self, Group};
use crate::desk::responses::{MAX_CHARS, Response, list};
use crate::platform::error::Result;
use crate::platform::id::ResponseGroupId;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, Query, render_refusing};
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/responses.html")]
struct ResponsesPage {
    frame: Frame,
    responses: Vec<(Response, Vec<ResponseGroupId>)>,
    groups: Vec<Group>,
    paging: Paging,
    q: String,
    form: Posted,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Focus {
    q: String,
    page: PageNumber,
}

impl ResponsesPage {
    const PATH: &str = "/settings/responses";

    /// The names of what would lose the response or group that is about to be deleted.
    fn losers(&self) -> Vec<&str> {
        let preview = &self.form.result["preview"];
        let lists = [&preview["workflows"], &preview["campaigns"], &preview["group"]["campaigns"]];
        lists.into_iter().filter_map(Value::as_array).flatten().filter_map(|it| it["name"].as_str()).collect()
    }

    fn is_refused(&self, response: &Response) -> bool {
        self.form.error.is_some() && self.form.chosen("response_id") == Some(&response.id.to_string())
    }
}

pub async fn show(
    site: State,
    Query(Focus { q, page }): Query<Focus>,
    Acting { actor, form, .. }: Acting,
) -> Page {
    let read = |tx: &Tx| {
        let (responses, paging) = page.of(list::offered(tx, &actor, None, true, &q)?);
        let filed = |it: Response| {
            groups::of(tx, it.id).map(|groups| (it, groups.into_iter().map(|group| group.id).collect()))
        };
        let responses = responses.into_iter().map(filed).collect::<Result<_>>()?;
        Ok(ResponsesPage {
            frame: Frame::read(tx, &actor, SETTINGS)?,
            responses,
            groups: groups::all(tx, &actor)?,
            paging,
            q,
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}
