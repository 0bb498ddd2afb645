//! The pane's one connection to the supervisor, which is made when it is first needed and again once it is lost.
//! It never repeats a request, so a mission cannot be proposed twice.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;

use crate::cell::keeper;
use crate::client::Client;

#[derive(Clone, Default)]
pub(super) struct Supervisor(Arc<Mutex<Option<Client>>>);

impl Supervisor {
    /// Blocks while it connects.
    pub(super) fn client(&self) -> Result<Client> {
        let mut held = self.0.lock();
        let client = held.take().filter(Client::is_open).map_or_else(connect, Ok)?;
        Ok(held.insert(client).clone())
    }
}

fn connect() -> Result<Client> {
    keeper::supervisor().map_err(|error| match error.is::<std::io::Error>() {
        true => anyhow!("the supervisor does not answer; tell the operatrice"),
        false => error,
    })
}
