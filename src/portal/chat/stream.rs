//! A chat as server-sent events. The first holds all of it, so a browser that reconnects has missed nothing.

use std::convert::Infallible;

use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Sse};
use futures_util::{StreamExt, stream};

use super::{Answer, Caller};
use crate::platform::error::Result;
use crate::platform::secret::{Hash, sha256};
use crate::platform::store::Tx;
use crate::portal::gate::{Place, STREAMS};
use crate::portal::hub::Listener;

/// What one browser has been told.
struct Watch {
    caller: Caller,
    listener: Listener,
    position: i64,
    state: Hash,
    _place: Place,
}

pub async fn open(caller: Caller) -> Answer {
    let _place = caller.stranger.take_place(STREAMS)?;
    let pass_hash = caller.portal.platform.store.read(|tx| caller.visitor(tx)).await?.pass_hash;
    // Listening begins before the first look, so nothing can fall between them.
    let listener = caller.portal.hub.listen(pass_hash);
    let mut watch = Watch { caller, listener, position: 0, state: Hash::default(), _place };
    let first = watch.look().await?;
    let later = stream::unfold(watch, async |mut watch| watch.next().await.map(|event| (event, watch)));
    let events = stream::iter(first).chain(later).map(Ok::<_, Infallible>);
    // Without this header, nginx holds the events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

impl Watch {
    /// `None` once the server stops or the pass no longer holds.
    async fn next(&mut self) -> Option<Event> {
        loop {
            self.caller.portal.site.stop.run_until_cancelled(self.listener.news()).await?;
            if let Some(event) = self.look().await.ok()? {
                return Some(event);
            }
        }
    }

    /// Nothing unless their own view has changed, so that not even the moment of a note shows.
    async fn look(&mut self) -> Result<Option<Event>> {
        let platform = &self.caller.portal.platform;
        let view =
            platform.store.read(|tx: &Tx| self.caller.visitor(tx)?.view(tx, platform, self.position)).await?;
        let state = sha256(&serde_json::to_vec(&view.state)?);
        if view.lines.is_empty() && state == self.state {
            return Ok(None);
        }
        (self.state, self.position) = (state, view.lines.last().map_or(self.position, |line| line.position));
        Ok(Some(Event::default().data(serde_json::to_string(&view)?)))
    }
}
