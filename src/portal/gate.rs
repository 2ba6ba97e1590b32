//! The limits on one network address that need no database: its rate of requests, and what it holds open.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::Response;

use super::Portal;
use crate::access::throttle;
use crate::desk::strangers;
use crate::platform::error::{Error, Result};
use crate::web::client_address::ClientAddress;

const REQUESTS_PER_MINUTE: u32 = 600;

/// How many may be open at once: from one address, and in all.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Capacity(usize, usize);

/// The total leaves connections for the team.
pub const STREAMS: Capacity = Capacity(100, 8_000);
/// Each is held in memory while it arrives.
pub const UPLOADS: Capacity = Capacity(3, 16);

#[derive(Default)]
pub struct Gate {
    /// A minute, and the requests in it.
    requests: Mutex<(i64, HashMap<String, u32>)>,
    /// Without an address, the total.
    open: Mutex<HashMap<(Capacity, Option<String>), usize>>,
}

/// A request that is within its address's rate. With rate limits off, it has no address.
pub struct Stranger {
    pub source: Option<String>,
    portal: Arc<Portal>,
}

/// Given back when it is dropped.
pub struct Place {
    portal: Arc<Portal>,
    counts: Vec<(Capacity, Option<String>)>,
}

impl FromRequestParts<Arc<Portal>> for Stranger {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, portal: &Arc<Portal>) -> Result<Self, Response> {
        let address =
            ClientAddress::from_request_parts(parts, &portal.site).await.map_err(crate::api::refusal)?.0;
        let source = portal.platform.config.rate_limits.enabled.then(|| throttle::source(address));
        if source
            .as_ref()
            .is_some_and(|source| !portal.gate.admit(source, portal.platform.clock.now().as_second() / 60))
        {
            let failure = strangers::too_many().into();
            let is_for_script =
                ["/chat/", "/delivery/"].iter().any(|start| parts.uri.path().starts_with(start));
            return Err(if is_for_script {
                crate::api::refusal(failure)
            } else {
                super::page::refusal(failure)
            });
        }
        Ok(Self { source, portal: portal.clone() })
    }
}

impl Gate {
    fn admit(&self, source: &str, minute: i64) -> bool {
        let mut requests = lock(&self.requests);
        if requests.0 != minute {
            *requests = (minute, HashMap::new());
        }
        let count = requests.1.entry(source.to_owned()).or_default();
        *count = count.saturating_add(1);
        *count <= REQUESTS_PER_MINUTE
    }
}

impl Stranger {
    pub fn take_place(&self, capacity: Capacity) -> Result<Place> {
        let (mut open, Capacity(of_one, in_all)) = (lock(&self.portal.gate.open), capacity);
        let counts: Vec<_> =
            [None].into_iter().chain(self.source.clone().map(Some)).map(|who| (capacity, who)).collect();
        for count in &counts {
            match (open.get(count).copied().unwrap_or(0), &count.1) {
                (taken, Some(_)) if taken >= of_one => return Err(strangers::too_many()),
                (taken, None) if taken >= in_all => return Err(Error::busy()),
                _ => {}
            }
        }
        counts.iter().for_each(|count| *open.entry(count.clone()).or_default() += 1);
        Ok(Place { portal: self.portal.clone(), counts })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut open = lock(&self.portal.gate.open);
        for count in self.counts.drain(..) {
            let others = open.remove(&count).map(|taken| taken - 1).filter(|others| *others > 0);
            open.extend(others.map(|others| (count, others)));
        }
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
