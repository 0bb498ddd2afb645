//! Work that a command asks of the supervisor, with what to do once it is answered.
//! It is only a description: nothing here sends a request.

use std::any::Any;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::{Context, fetched};
use super::handover::Handover;
use super::pane::Page;
use super::task::Task;
use crate::protocol::Request;

pub struct Job {
    pub work: Work,
    pub then: Then,
}

pub enum Work {
    Requests(Vec<Request>),
    Task(Task),
    /// Arguments for `sudo opencomb`. No answer comes.
    AsRoot(Vec<String>),
    Lend(Handover),
}

/// An error shows in the form that sent the job, or else as a notice.
pub type Then = Box<dyn FnOnce(&mut Context, Result<Value, String>) -> Result<Next, String>>;

/// What an answer does to the screen. It happens only if the user is still where the job began.
pub enum Next {
    Stay,
    Open(Box<dyn Page>),
    /// What the page shows waits no more.
    ClosePage,
    /// Changes the page that the job began on, even if it has been covered since.
    Change(PageChange),
}

pub type PageChange = Box<dyn FnOnce(&mut dyn Any, &mut Context)>;

impl Job {
    pub fn new(work: Work) -> Self {
        Self { work, then: Box::new(|_, outcome| outcome.map(|_| Next::Stay)) }
    }

    pub fn call(request: impl Into<Request>) -> Self {
        Self::new(Work::Requests(vec![request.into()]))
    }

    pub fn task(task: Task) -> Self {
        Self::new(Work::Task(task))
    }

    pub fn lend(handover: Handover) -> Self {
        Self::new(Work::Lend(handover))
    }

    pub fn then<T: DeserializeOwned>(self, then: impl FnOnce(&mut Context, T) -> Next + 'static) -> Self {
        Self { then: Box::new(|cx, outcome| Ok(then(cx, fetched::decode(outcome?)?))), ..self }
    }

    pub fn saying(self, notice: String) -> Self {
        self.then(|cx, _: Value| {
            cx.say(notice);
            Next::Stay
        })
    }

    /// As `saying`, and closes the page that the job began on.
    pub fn settling(self, notice: String) -> Self {
        self.then(|cx, _: Value| {
            cx.say(notice);
            Next::ClosePage
        })
    }
}
