//! The answers that the screen shows and the live state does not hold. A pane says what it needs with a `Query`.
//! It sends nothing itself, and never gives one request's answer for another's.

use std::any::Any;
use std::mem::discriminant;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::protocol::{Call, Request};

/// How often a row that the supervisor does not push is read again, while it is on screen.
pub const REREAD_SECONDS: i64 = 2;

type Decoded = Result<Box<dyn Any>, String>;

pub struct Query {
    request: Request,
    /// The request is sent again whenever this differs from what it was.
    version: Box<dyn Version>,
    pause_seconds: i64,
    kept: bool,
    decode: fn(Value) -> Decoded,
}

trait Version: Any {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: PartialEq + Any> Version for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

impl Query {
    pub fn new<C: Call<Reply: Any> + Into<Request>>(call: C, version: impl PartialEq + Any) -> Self {
        Self {
            request: call.into(),
            version: Box::new(version),
            pause_seconds: 0,
            kept: false,
            decode: |value| Ok(Box::new(decode::<C::Reply>(value)?)),
        }
    }

    /// Follows one row of a history. Once the row is too old for the live state, only the clock can prompt a new look.
    pub fn of_row<C: Call<Reply: Any> + Into<Request>, T: Clone + PartialEq + Any>(
        call: C,
        live_row: Option<&T>,
        now: Timestamp,
    ) -> Self {
        match live_row {
            Some(row) => Self::new(call, row.clone()),
            None => Self::by_the_clock(call, now),
        }
    }

    pub fn by_the_clock<C: Call<Reply: Any> + Into<Request>>(call: C, now: Timestamp) -> Self {
        Self::new(call, now.as_second() / REREAD_SECONDS)
    }

    /// Its answer stays while it is off screen, until another request of its kind takes its place.
    pub fn kept(self) -> Self {
        Self { kept: true, ..self }
    }

    pub fn at_most_every(self, pause_seconds: i64) -> Self {
        Self { pause_seconds, ..self }
    }
}

#[derive(Default)]
pub struct Fetched(Vec<Entry>);

struct Entry {
    query: Query,
    /// Nothing, once it must be asked again whatever its version.
    asked: Option<Timestamp>,
    answer: Option<Decoded>,
}

impl Fetched {
    /// Takes all that the screen needs now, and gives the requests to send.
    pub fn require(&mut self, wanted: Vec<Query>, now: Timestamp) -> Vec<Request> {
        self.0.retain(|Entry { query: held, .. }| {
            let same_kind = |query: &Query| discriminant(&query.request) == discriminant(&held.request);
            wanted.iter().any(|query| query.request == held.request)
                || held.kept && !wanted.iter().any(same_kind)
        });
        let mut requests = Vec::new();
        for query in wanted {
            let request = query.request.clone();
            match self.0.iter_mut().find(|entry| entry.query.request == request) {
                Some(entry) if entry.serves(&query, now) => continue,
                Some(entry) => (entry.query, entry.asked) = (query, Some(now)),
                None => self.0.push(Entry { query, asked: Some(now), answer: None }),
            }
            requests.push(request);
        }
        requests
    }

    pub fn receive(&mut self, request: &Request, outcome: Result<Value, String>) {
        if let Some(entry) = self.0.iter_mut().find(|entry| entry.query.request == *request) {
            entry.answer = Some(outcome.and_then(entry.query.decode));
        }
    }

    /// After a lost connection.
    pub fn ask_again(&mut self) {
        self.0.iter_mut().for_each(|entry| entry.asked = None);
    }

    /// The reply, or why there is none. Nothing until it comes.
    pub fn outcome<C: Call<Reply: Any> + Into<Request>>(&self, call: C) -> Option<Result<&C::Reply, &str>> {
        let request = call.into();
        match self.0.iter().find(|entry| entry.query.request == request)?.answer.as_ref()? {
            Ok(reply) => reply.downcast_ref().map(Ok),
            Err(problem) => Some(Err(problem)),
        }
    }

    pub fn get<C: Call<Reply: Any> + Into<Request>>(&self, call: C) -> Option<&C::Reply> {
        self.outcome(call)?.ok()
    }
}

impl Entry {
    fn serves(&self, query: &Query, now: Timestamp) -> bool {
        self.asked.is_some_and(|asked| {
            self.query.version.equals(&*query.version)
                || (now.as_second() - asked.as_second()).abs() < query.pause_seconds
        })
    }
}

pub fn decode<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_json::from_value(value)
        .map_err(|error| format!("the supervisor's answer is not understood: {error}"))
}
