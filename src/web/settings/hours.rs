//! Business hours and response targets.

use askama::Template;

use crate::desk::conversations::priority::Priority;
use crate::desk::targets::Target;
use crate::desk::targets::settings::{Policy, set_business_hours};
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, render_refusing};
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/hours.html")]
struct HoursPage {
    frame: Frame,
    timezone: String,
    /// As the operations take them.
    policy: serde_json::Value,
    form: Posted,
}

impl HoursPage {
    const PATH: &str = "/settings/hours";

    fn hours(&self, day: &str) -> &str {
        self.policy["business_hours"][day].as_str().unwrap_or_default()
    }

    fn holidays(&self) -> String {
        let days = self.policy["business_hours"]["holidays"].as_array().into_iter().flatten();
        days.filter_map(|day| day.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// The name of each field in a priority's row, and its value.
    fn targets(&self, priority: &Priority) -> impl Iterator<Item = (&Target, String, &str)> {
        let row = if *priority == Priority::None { "default" } else { priority.as_str() };
        Target::ALL.iter().map(move |target| {
            (
                target,
                format!("{row}.{target}"),
                self.policy["response_targets"][row][target.as_str()].as_str().unwrap_or_default(),
            )
        })
    }
}

pub async fn show(site: State, Acting { actor, form, .. }: Acting) -> Page {
    set_business_hours().permit(&actor)?;
    let read = |tx: &Tx| Ok((Frame::read(tx, &actor, SETTINGS)?, Policy::of(tx, actor.workspace.id)?));
    let (frame, policy) = site.platform.store.read(read).await?;
    let page =
        HoursPage { frame, timezone: actor.workspace.timezone, policy: serde_json::to_value(policy)?, form };
    render_refusing(&page, page.form.error.as_ref())
}
