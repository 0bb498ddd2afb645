//! One conversation with the supervisor. Its requests are answered in order.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ssh::Ssh;
use super::transport::{self, Transport};
use crate::protocol::{Call, Request};

/// One thread may send while another receives, and a third closes it.
pub struct Channel {
    transport: Box<dyn Transport>,
    _ssh: Option<Arc<Ssh>>,
}

impl Channel {
    pub(super) fn over(transport: Box<dyn Transport>, _ssh: Option<Arc<Ssh>>) -> Self {
        Self { transport, _ssh }
    }

    pub fn call<C: Call + Into<Request>>(&self, request: C) -> Result<C::Reply> {
        self.send(&request.into())?;
        self.receive()
    }

    /// A request, or the input of one that streams.
    pub fn send(&self, message: &impl Serialize) -> Result<()> {
        self.transport.send(&transport::encode(message)?)
    }

    pub fn receive<T: DeserializeOwned>(&self) -> Result<T> {
        transport::decode(&self.transport.receive()?)
    }

    /// Cancels the request that waits, if one does.
    pub fn close(&self) {
        self.transport.close();
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.close();
    }
}
