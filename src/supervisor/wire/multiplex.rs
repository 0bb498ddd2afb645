//! Splits one connection into channels, each of which is served as a connection of its own would be.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::lines::{Channel, Incoming, Outgoing, encode, refusal};
use crate::protocol::{Code, FRAME_OVERHEAD, Frame, LARGEST_REQUEST, WINDOW, WINDOW_STEP, decode};

/// Frames that wait for a slow client. Past that, its channels wait too.
const QUEUED_FRAMES: usize = 4;

/// Dropping it tells the channel's task that the client has left.
struct Route {
    lines: mpsc::Sender<Vec<u8>>,
    credits: Arc<Semaphore>,
    _closer: DropGuard,
}

struct Channels<Open> {
    open: Open,
    frames: mpsc::Sender<Vec<u8>>,
    routes: HashMap<u64, Route>,
    tasks: JoinSet<u64>,
    last_number: Option<u64>,
}

/// `open` admits or refuses each new channel. A frame that breaks the rules ends the connection, with the reason.
pub async fn serve_channels<Served>(
    mut incoming: Incoming,
    mut outgoing: Outgoing,
    open: impl FnMut(Incoming, Outgoing) -> Result<Served>,
) -> Result<()>
where
    Served: Future<Output = Result<()>> + Send + 'static,
{
    let (frames, mut queued) = mpsc::channel::<Vec<u8>>(QUEUED_FRAMES);
    let write = async {
        while let Some(frame) = queued.recv().await {
            outgoing.send_encoded(&frame).await?;
        }
        Ok(())
    };
    let read = async move {
        let mut channels =
            Channels { open, frames, routes: HashMap::new(), tasks: JoinSet::new(), last_number: None };
        if let Err(error) = channels.read(&mut incoming).await {
            channels.frames.send(encode(Err::<(), _>(error))?).await?;
        }
        anyhow::Ok(())
    };
    tokio::try_join!(read, write).map(drop)
}

impl<Open, Served> Channels<Open>
where
    Open: FnMut(Incoming, Outgoing) -> Result<Served>,
    Served: Future<Output = Result<()>> + Send + 'static,
{
    async fn read(&mut self, incoming: &mut Incoming) -> Result<()> {
        while let Some(line) = incoming.next_line(LARGEST_REQUEST + FRAME_OVERHEAD).await? {
            while let Some(ended) = self.tasks.try_join_next() {
                self.routes.remove(&ended?);
            }
            self.take(decode(&line)?).await?;
        }
        Ok(())
    }

    async fn take(&mut self, frame: Frame<'_>) -> Result<()> {
        let number = frame.channel;
        if frame.line.is_some() && Some(number) > self.last_number {
            self.last_number = Some(number);
            if let Err(refused) = self.start(number) {
                self.frames.send(Frame::line(number, &encode(Err::<(), _>(refused))?)).await?;
                self.frames.send(Frame::close(number)).await?;
            }
        }
        // A frame may cross the news that its channel has closed.
        let Some(route) = self.routes.get(&number) else { return Ok(()) };
        if let Some(line) = frame.line
            && let Err(TrySendError::Full(_)) = route.lines.try_send(line.get().into())
        {
            let message =
                format!("channel {number} has over {WINDOW} lines waiting; send more only after `more`");
            bail!(refusal(Code::BadRequest, message));
        }
        if frame.more && route.credits.available_permits() < WINDOW {
            route.credits.add_permits(WINDOW_STEP);
        }
        if frame.close {
            self.routes.remove(&number);
        }
        Ok(())
    }

    fn start(&mut self, number: u64) -> Result<()> {
        let (sender, lines) = mpsc::channel(WINDOW);
        let channel = Channel {
            number,
            frames: self.frames.clone(),
            credits: Arc::new(Semaphore::new(WINDOW)),
            closed: CancellationToken::new(),
        };
        let incoming = Incoming::Channel { channel: channel.clone(), lines, taken: 0 };
        let served = (self.open)(incoming, Outgoing::Channel(channel.clone()))?;
        let Channel { frames, credits, closed, .. } = channel;
        self.routes.insert(number, Route { lines: sender, credits, _closer: closed.clone().drop_guard() });
        self.tasks.spawn(async move {
            let _ = served.await;
            if !closed.is_cancelled() {
                let _ = frames.send(Frame::close(number)).await;
            }
            number
        });
        Ok(())
    }
}
