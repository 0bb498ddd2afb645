//! Shares the proxy's connections out. One that has shown a token counts against its own door;
//! until then it waits in its listener's lobby, where a newcomer pushes out the oldest.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hyper::StatusCode;
use hyper::header::{CONNECTION, HeaderValue};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::policy::MOST_CONNECTIONS;
use super::upstream::{Reply, plain};
use super::{Event, Holder};

#[derive(Clone, Default)]
pub(super) struct Lobby(Arc<Mutex<Waiting>>);

#[derive(Default)]
struct Waiting {
    arrivals: u64,
    seats: BTreeMap<u64, CancellationToken>,
}

/// One connection's right to stay open.
pub(super) struct Seat {
    lobby: Lobby,
    number: u64,
    place: OnceLock<OwnedSemaphorePermit>,
}

impl Lobby {
    /// `leave` is cancelled if the connection is pushed out.
    pub fn enter(&self, leave: CancellationToken) -> Arc<Seat> {
        let mut waiting = self.lock();
        if waiting.seats.len() >= MOST_CONNECTIONS
            && let Some((_, oldest)) = waiting.seats.pop_first()
        {
            oldest.cancel();
        }
        waiting.arrivals += 1;
        let number = waiting.arrivals;
        waiting.seats.insert(number, leave);
        Arc::new(Seat { lobby: self.clone(), number, place: OnceLock::new() })
    }

    fn lock(&self) -> MutexGuard<'_, Waiting> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seat {
    /// Moves the connection from the lobby to its door, or gives the refusal if that door is full.
    pub fn claim(&self, holder: &Holder) -> Option<Reply> {
        if self.place.get().is_some() {
            return None;
        }
        let Ok(place) = holder.pass.policy.places.clone().try_acquire_owned() else {
            let reason = format!("this cycle already has {MOST_CONNECTIONS} open; close some");
            let mut reply =
                plain(StatusCode::TOO_MANY_REQUESTS, &format!("a connection is refused: {reason}"));
            reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            (holder.pass.report)(Event::Refused { target: "a connection".to_owned(), reason });
            return Some(reply);
        };
        let _ = self.place.set(place);
        self.lobby.lock().seats.remove(&self.number);
        None
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.lobby.lock().seats.remove(&self.number);
    }
}
