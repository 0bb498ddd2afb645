//! Many streams over the one that joins the supervisor to a pod, each with its own flow control.
//! It never reconnects: a link that is cut stays cut.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufStream};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_util::compat::{Compat, FuturesAsyncReadCompatExt, TokioAsyncReadCompatExt};
use tokio_util::sync::CancellationToken;
use yamux::{Config, Connection, DEFAULT_CREDIT, Mode};

use super::wire;

/// Above what the agent lets a program open, which is above what the door does.
const MOST_STREAMS: usize = 2048;
/// Shared by the streams that are fast enough to need more than their own window.
const SPARE_WINDOW: usize = 16 << 20;
const BUFFER: usize = 32 << 10;
const BEATS_IN_A_SILENCE: u32 = 6;

pub type Stream = Compat<yamux::Stream>;
/// The streams that the other end opens.
pub type Incoming = mpsc::UnboundedReceiver<Stream>;

/// It closes when it is cut, or when its last clone is dropped.
#[derive(Clone)]
pub struct Link {
    wanted: mpsc::UnboundedSender<oneshot::Sender<Stream>>,
    pub closed: CancellationToken,
}

impl Link {
    pub fn over(pipe: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, mode: Mode) -> (Self, Incoming) {
        let mut config = Config::default();
        config
            .set_max_num_streams(MOST_STREAMS)
            .set_max_connection_receive_window(Some(MOST_STREAMS * DEFAULT_CREDIT as usize + SPARE_WINDOW));
        let mut connection =
            Connection::new(BufStream::with_capacity(BUFFER, BUFFER, pipe).compat(), config, mode);
        let ((wanted, mut requests), (opened, incoming)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let mut waiting = VecDeque::<oneshot::Sender<Stream>>::new();
        let drive = poll_fn(move |context| {
            while let Poll::Ready(request) = requests.poll_recv(context) {
                let Some(request) = request else { return Poll::Ready(()) };
                waiting.push_back(request);
            }
            while !waiting.is_empty()
                && let Poll::Ready(stream) = connection.poll_new_outbound(context)
            {
                let (Ok(stream), Some(request)) = (stream, waiting.pop_front()) else {
                    return Poll::Ready(());
                };
                let _ = request.send(stream.compat());
            }
            while let Poll::Ready(stream) = connection.poll_next_inbound(context) {
                let Some(Ok(stream)) = stream else { return Poll::Ready(()) };
                let _ = opened.send(stream.compat());
            }
            Poll::Pending
        });
        let closed = CancellationToken::new();
        let ending = closed.clone();
        tokio::spawn(async move {
            let mut drive = std::pin::pin!(drive);
            ending.run_until_cancelled(&mut drive).await;
            // Before its streams end, so that whoever reads one can tell why.
            ending.cancel();
        });
        (Self { wanted, closed }, incoming)
    }

    pub async fn open(&self, purpose: &impl Serialize) -> Result<Stream> {
        let (request, stream) = oneshot::channel();
        let _ = self.wanted.send(request);
        let mut stream = stream.await.context("the stream to its pod is closed")?;
        wire::send(&mut stream, purpose).await.map(|()| stream)
    }

    pub async fn ask<T: DeserializeOwned>(&self, question: &impl Serialize) -> Result<T> {
        wire::answered(&mut self.open(question).await?).await
    }

    pub fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }
}

/// Returns once the other end has gone, and says whether it fell silent. A cut cable closes nothing.
pub async fn exchange_heartbeats(stream: Stream, silence: Duration) -> bool {
    let (mut theirs, mut ours) = tokio::io::split(stream);
    let beat = async {
        while ours.write_u8(0).await.is_ok() {
            sleep(silence / BEATS_IN_A_SILENCE).await;
        }
        false
    };
    let listen = async {
        loop {
            match timeout(silence, theirs.read_u8()).await {
                Ok(Ok(_)) => {}
                outcome => return outcome.is_err(),
            }
        }
    };
    tokio::select! {
        is_silent = beat => is_silent,
        is_silent = listen => is_silent,
    }
}
