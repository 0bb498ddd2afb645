//! The live record of one connection or model call: its verdict, and the bytes that have crossed.
//! It never holds their content.

use std::io;
use std::ops::Deref;
use std::pin::Pin;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::base::text;

#[derive(Clone, Debug)]
pub enum Outcome {
    Allowed,
    Model,
    Asked,
    Refused(String),
    Failed(String),
}

pub struct Trace {
    pub target: String,
    first: Outcome,
    last: OnceLock<Outcome>,
    sent: AtomicU64,
    received: AtomicU64,
    open: AtomicBool,
}

impl Trace {
    pub fn outcome(&self) -> Outcome {
        self.last.get().unwrap_or(&self.first).clone()
    }

    /// Sent, then received.
    pub fn bytes(&self) -> (u64, u64) {
        (self.sent.load(Relaxed), self.received.load(Relaxed))
    }

    pub fn is_open(&self) -> bool {
        self.open.load(Acquire)
    }

    pub(super) fn add_sent(&self, bytes: usize) {
        self.sent.fetch_add(bytes as u64, Relaxed);
    }

    pub(super) fn add_received(&self, bytes: usize) {
        self.received.fetch_add(bytes as u64, Relaxed);
    }

    pub(super) fn end_as(&self, outcome: Outcome) {
        let _ = self.last.set(outcome);
    }
}

/// Keeps a trace open.
pub(super) struct OpenTrace(Arc<Trace>);

impl OpenTrace {
    pub fn new(target: &str, first: Outcome) -> Self {
        Self(Arc::new(Trace {
            target: text::shorten(target, 260),
            first,
            last: OnceLock::new(),
            sent: AtomicU64::new(0),
            received: AtomicU64::new(0),
            open: AtomicBool::new(true),
        }))
    }

    pub fn shared(&self) -> Arc<Trace> {
        self.0.clone()
    }
}

impl Deref for OpenTrace {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        &self.0
    }
}

impl Drop for OpenTrace {
    fn drop(&mut self) {
        self.open.store(false, Release);
    }
}

/// The far end of a connection, counted.
pub(super) struct Traced<S> {
    pub stream: S,
    pub trace: OpenTrace,
}

impl<S: AsyncRead + Unpin> AsyncRead for Traced<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let polled = Pin::new(&mut self.stream).poll_read(context, buffer);
        self.trace.add_received(buffer.filled().len() - before);
        polled
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Traced<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let polled = Pin::new(&mut self.stream).poll_write(context, bytes);
        if let Poll::Ready(Ok(length)) = polled {
            self.trace.add_sent(length);
        }
        polled
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
