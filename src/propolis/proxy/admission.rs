//! Shares the proxy's connections out. One that has shown a token counts against its own door;
//! until then it counts against its listener, where a new one pushes out the oldest.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use hyper::StatusCode;
use hyper::header::{CONNECTION, HeaderValue};
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::event::Event;
use super::open_door::OpenDoor;
use super::policy::MOST_CONNECTIONS;
use super::reply::{Reply, plain};

/// The connections of one listener that have shown no token yet.
#[derive(Clone, Default)]
pub(super) struct Unauthenticated(Arc<Mutex<Waiting>>);

#[derive(Default)]
struct Waiting {
    arrivals: u64,
    slots: BTreeMap<u64, CancellationToken>,
}

/// One connection's right to stay open.
pub(super) struct Slot {
    unauthenticated: Unauthenticated,
    number: u64,
    place: OnceLock<OwnedSemaphorePermit>,
}

impl Unauthenticated {
    /// `leave` is cancelled if the connection is pushed out.
    pub fn enter(&self, leave: CancellationToken) -> Arc<Slot> {
        let mut waiting = self.0.lock();
        if waiting.slots.len() >= MOST_CONNECTIONS
            && let Some((_, oldest)) = waiting.slots.pop_first()
        {
            oldest.cancel();
        }
        waiting.arrivals += 1;
        let number = waiting.arrivals;
        waiting.slots.insert(number, leave);
        Arc::new(Slot { unauthenticated: self.clone(), number, place: OnceLock::new() })
    }
}

impl Slot {
    /// Moves the connection to the count of its door, or gives the refusal if that door is full.
    pub fn claim(&self, door: &OpenDoor) -> Option<Reply> {
        if self.place.get().is_some() {
            return None;
        }
        let place = match take_place(door) {
            Ok(place) => place,
            Err(reason) => {
                let mut reply =
                    plain(StatusCode::TOO_MANY_REQUESTS, &format!("a connection is refused: {reason}"));
                reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                return Some(reply);
            }
        };
        let _ = self.place.set(place);
        self.unauthenticated.0.lock().slots.remove(&self.number);
        None
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.unauthenticated.0.lock().slots.remove(&self.number);
    }
}

/// One of the door's places, or the reason for a refusal, which it has reported.
pub(super) fn take_place(door: &OpenDoor) -> Result<OwnedSemaphorePermit, String> {
    door.permissions.policy.places.clone().try_acquire_owned().map_err(|_| {
        let reason = format!("this cycle already has {MOST_CONNECTIONS} open; close some");
        door.report(Event::Refused { target: "a connection".to_owned(), reason: reason.clone() });
        reason
    })
}
