use askama::Template;

use crate::access::members::{self, Member};
use crate::desk::audit::{self, Filter, Log};
use crate::platform::store::Tx;
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, Query, render};
use crate::web::session::SignedIn;
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/audit.html")]
struct AuditPage {
    frame: Frame,
    members: Vec<Member>,
    filter: Filter,
    log: Log,
}

impl AuditPage {
    const PATH: &str = "/settings/audit";
}

pub async fn show(site: State, SignedIn { actor, .. }: SignedIn, Query(filter): Query<Filter>) -> Page {
    audit::list_audit_events().permit(&actor)?;
    let read = |tx: &Tx| {
        let (members, log) =
            (members::list(tx, actor.workspace.id)?, audit::list(tx, &actor, filter.clone())?);
        Ok(AuditPage { frame: Frame::read(tx, &actor, SETTINGS)?, members, filter, log })
    };
    render(&site.platform.store.read(read).await?)
}
