//! How a task reaches the thread that owns the ruche.

use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::oneshot;

use super::events::{Event, Fact, Reply};
use crate::ruche::{Ruche, lacks_room};

pub const NO_ROOM: &str = "the ruche's disk is full; make room on it, then try again";

#[derive(Clone)]
pub struct Mailbox(Arc<dyn Fn(Event) + Send + Sync>);

impl Mailbox {
    pub fn new(deliver: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(deliver))
    }

    pub fn send(&self, event: Event) {
        (self.0)(event);
    }

    pub fn record(&self, fact: Fact) {
        self.send(Event::Fact(fact));
    }

    pub async fn ask<T>(&self, event: impl FnOnce(Reply<T>) -> Event) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.send(event(reply));
        self.receive(answer).await
    }

    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Ruche) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.ask(|reply| Event::Read(Box::new(move |ruche| drop(reply.send(read(ruche)))))).await
    }

    pub async fn receive<T>(&self, answer: oneshot::Receiver<Result<T>>) -> Result<T> {
        match answer
            .await
            .ok()
            .context("the supervisor is stopping, or failed; see supervisor.log in the ruche")?
        {
            Err(error) if lacks_room(&error) => {
                self.send(Event::DiskRefused);
                Err(error.context(NO_ROOM))
            }
            outcome => outcome,
        }
    }
}
