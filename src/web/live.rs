//! Telling open pages that something has changed. Each then fetches itself again, with its own rights.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Sse};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::frame::Frame;
use super::page::{Form, Page, Query, render};
use super::session::SignedIn;
use super::{Site, State, display};
use crate::access::sessions;
use crate::desk::conversations;
use crate::desk::notifications::{self, Which};
use crate::platform::error::{Error, Result};
use crate::platform::events::Cursor;
use crate::platform::id::ConversationId;
use crate::platform::presence::Doing;
use crate::platform::secret::Secret;
use crate::platform::store::Tx;

/// Looking, instead of being woken, costs a busy desk nothing per change and also sees what commands write.
const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(Template)]
#[template(path = "frame/navigation.html")]
struct Navigation {
    frame: Frame,
}

#[derive(Deserialize)]
pub struct At {
    at: String,
}

#[derive(Deserialize)]
pub struct Present {
    doing: Option<Doing>,
}

/// What one browser has been told.
struct Watch {
    site: Arc<Site>,
    token: Secret,
    cursor: Cursor,
    newest_notification: i64,
    /// Presence and the unread count, which change a page without being in the event log.
    personal: Option<(u64, i64)>,
}

pub async fn stream(site: State, SignedIn { token, .. }: SignedIn) -> Page {
    let place = site.live_places.clone().try_acquire_owned().map_err(|_| Error::busy())?;
    let (cursor, newest_notification) =
        site.platform.store.read(|tx| Ok((Cursor::at_end(tx)?, notifications::newest_id(tx)?))).await?;
    let (sender, mut news) = mpsc::channel(1);
    tokio::spawn(
        Watch { site: site.0.clone(), token, cursor, newest_notification, personal: None }.run(sender, place),
    );
    let events = futures_util::stream::poll_fn(move |context| news.poll_recv(context));
    // Without this header, nginx holds the events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

impl Watch {
    /// Until the browser leaves, its session ends or the server stops.
    async fn run(
        mut self,
        sender: mpsc::Sender<Result<Event, Infallible>>,
        _place: OwnedSemaphorePermit,
    ) -> Option<()> {
        let site = self.site.clone();
        while !sender.is_closed() {
            if let Some(news) = site.platform.store.read(|tx| self.look(tx)).await.ok()? {
                let event = Event::default().retry(Duration::from_secs(1)).data(news.to_string());
                site.stop.run_until_cancelled(sender.send(Ok(event))).await?.ok()?;
            }
            site.stop.run_until_cancelled(tokio::time::sleep(LOOK_EVERY)).await?;
        }
        None
    }

    fn look(&mut self, tx: &Tx) -> Result<Option<Value>> {
        let actor = sessions::authenticate(tx, &self.token)?
            .ok_or_else(|| Error::not_found("Session", "Sign in."))?;
        let (presence, workspace) = (&self.site.platform.presence, actor.workspace.id);
        presence.drop_lapsed(tx.now);
        let sql = "SELECT EXISTS (SELECT 1 FROM events WHERE id > ? AND +workspace_id = ?)";
        let has_changed: bool = tx.value(sql, (self.cursor, workspace))?;
        let (presence, unread) =
            (presence.version(workspace, &actor.caller()), notifications::unread_count(tx, &actor)?);
        let before = self.personal.replace((presence, unread));
        self.cursor = Cursor::at_end(tx)?;
        if !has_changed && before == self.personal {
            return Ok(None);
        }
        let fresh = notifications::list(tx, &actor, Which::InBrowser(self.newest_notification))?;
        self.newest_notification = notifications::newest_id(tx)?;
        let alerts = fresh.iter().map(|it| {
            json!({"tag": it.id.to_string(), "title": it.headline(), "body": display::subject(&it.subject), "url": format!("/conversations/{}", it.conversation)})
        });
        // States and not changes, so that a page can tell whether it missed one while it loaded.
        Ok(Some(
            json!({"cursor": self.cursor, "presence": presence.to_string(), "unread": unread, "alerts": alerts.collect::<Vec<_>>()}),
        ))
    }
}

/// For the pages of which only the counts change.
pub async fn navigation(site: State, session: SignedIn, Query(At { at }): Query<At>) -> Page {
    render(&Navigation { frame: site.platform.store.read(|tx| Frame::read(tx, &session.actor, &at)).await? })
}

pub async fn note_presence(
    site: State,
    SignedIn { actor, .. }: SignedIn,
    Path(id): Path<ConversationId>,
    Form(present): Form<Present>,
) -> Page {
    let conversation = site.platform.store.read(|tx| conversations::find(tx, &actor, id)).await?;
    let key = (conversation.id, actor.caller());
    site.platform.presence.note(
        actor.workspace.id,
        key,
        &actor.member()?.name,
        present.doing,
        site.platform.clock.now(),
    );
    Ok(StatusCode::NO_CONTENT.into_response())
}
