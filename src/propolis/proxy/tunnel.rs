//! Carries a tunnel's bytes both ways.
//! It holds a buffer only while it has bytes to pass on.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;

use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_util::io::poll_read_buf;

use super::trace::Traced;
use crate::propolis::door_access::Duplex;

const CHUNK: usize = 120 * 1024;

enum Broken {
    Read(io::Error),
    Write,
}

/// The program's end of a stream.
pub(super) enum Near {
    /// With the bytes that were read from it already.
    Tcp(TcpStream, Vec<u8>),
    Other(Box<dyn Duplex>),
}

impl From<Upgraded> for Near {
    fn from(upgraded: Upgraded) -> Self {
        match upgraded.downcast::<TokioIo<TcpStream>>() {
            // Copied, so that the request's much larger buffer can go.
            Ok(parts) => Self::Tcp(parts.io.into_inner(), parts.read_buf.to_vec()),
            Err(other) => Self::Other(Box::new(TokioIo::new(other))),
        }
    }
}

/// Fails only if the far end was cut. A client that leaves is no failure.
pub(super) async fn carry(near: Near, far: &mut Traced<TcpStream>) -> io::Result<()> {
    let (mut near, early) = match near {
        Near::Tcp(stream, early) => (Unfinished { stream, finished: false }, io::Cursor::new(early)),
        Near::Other(other) => return both_ways(tokio::io::split(other), far).await,
    };
    let (from, to) = near.stream.split();
    let carried = both_ways((early.chain(from), to), far).await;
    near.finished = carried.is_ok();
    carried
}

/// Resets a connection that was cut or withdrawn, since the client would take a plain close for the end of the stream.
struct Unfinished {
    stream: TcpStream,
    finished: bool,
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if !self.finished {
            let _ = self.stream.set_zero_linger();
        }
    }
}

async fn both_ways(
    (from_near, to_near): (impl AsyncRead + Unpin, impl AsyncWrite + Unpin),
    far: &mut Traced<TcpStream>,
) -> io::Result<()> {
    let (from_far, to_far) = tokio::io::split(far);
    let out = async {
        match pump(from_near, to_far).await {
            Err(Broken::Read(_)) => Err(None),
            // A server that has stopped listening may still have an answer on its way.
            Ok(()) | Err(Broken::Write) => Ok(()),
        }
    };
    let back = async {
        pump(from_far, to_near).await.map_err(|broken| match broken {
            Broken::Read(error) => Some(error),
            Broken::Write => None,
        })
    };
    tokio::try_join!(out, back).err().flatten().map_or(Ok(()), Err)
}

async fn pump(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> Result<(), Broken> {
    loop {
        let read = poll_fn(|context| {
            let mut chunk = Vec::with_capacity(CHUNK);
            poll_read_buf(Pin::new(&mut from), context, &mut chunk).map_ok(|_| chunk)
        });
        let chunk = read.await.map_err(Broken::Read)?;
        if chunk.is_empty() {
            return to.shutdown().await.map_err(|_| Broken::Write);
        }
        to.write_all(&chunk).await.map_err(|_| Broken::Write)?;
    }
}
