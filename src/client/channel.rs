//! One conversation with the supervisor. Its requests are answered in order.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::transport::{self, Transport};
use crate::protocol::{Call, Request};

/// One thread may send while another receives, and a third closes it.
pub struct Channel(Box<dyn Transport>);

impl Channel {
    pub(super) fn over(transport: Box<dyn Transport>) -> Self {
        Self(transport)
    }

    pub fn call<C: Call + Into<Request>>(&self, request: C) -> Result<C::Reply> {
        self.send(&request.into())?;
        self.receive()
    }

    /// A request, or the input of one that streams.
    pub fn send(&self, message: &impl Serialize) -> Result<()> {
        self.0.send(&transport::encode(message)?)
    }

    pub fn receive<T: DeserializeOwned>(&self) -> Result<T> {
        transport::decode(&self.0.receive()?)
    }

    /// Cancels the request that waits, if one does.
    pub fn close(&self) {
        self.0.close();
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.close();
    }
}
