//! Admits connections to the control socket: by the peer's uid, and within that uid's share.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use super::connection::converse;
use super::share::Share;
use crate::base::process::host_name;
use crate::protocol::{Code, Hello, VERSION, Welcome};
use crate::supervisor::people::{Directory, Person};
use crate::supervisor::requests::{Conversation, Services};
use crate::supervisor::wire::{self, Incoming, refusal};

const GREETING_PATIENCE: Duration = Duration::from_secs(10);

/// Each listener takes the place of the one before.
pub async fn serve(
    mut listeners: mpsc::UnboundedReceiver<UnixListener>,
    directory: watch::Receiver<Directory>,
    services: Services,
) {
    let mut shares: HashMap<u32, Arc<Share>> = HashMap::new();
    let Some(mut listener) = listeners.recv().await else { return };
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            Some(next) = listeners.recv() => {
                listener = next;
                continue;
            }
        };
        let Ok((stream, _)) = accepted else {
            // Out of descriptors, most likely: give others time to close theirs.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        if let Ok(peer) = stream.peer_cred() {
            let admission = admit(peer.uid(), &directory.borrow(), &mut shares);
            tokio::spawn(attend(stream, peer.uid(), admission, directory.clone(), services.clone()));
        }
    }
}

fn admit(
    uid: u32,
    directory: &Directory,
    shares: &mut HashMap<u32, Arc<Share>>,
) -> Result<(Person, Arc<Share>)> {
    let Some(person) = directory.get(&uid) else {
        let message =
            format!("uid {uid} has no role here; an operatrice can give one with `opencomb role grant`");
        return Err(refusal(Code::Forbidden, message));
    };
    Ok((person.clone(), shares.entry(uid).or_insert_with(Share::new).take_place(person)?))
}

async fn attend(
    stream: UnixStream,
    uid: u32,
    admission: Result<(Person, Arc<Share>)>,
    mut directory: watch::Receiver<Directory>,
    services: Services,
) -> Result<()> {
    let (mut incoming, mut outgoing) = wire::split(stream);
    let greeted = async {
        let (person, share) = admission?;
        Ok((greet(&mut incoming, &person).await?, person, share))
    };
    let (welcome, person, share) = match greeted.await {
        Ok(greeted) => greeted,
        Err(error) => return outgoing.send(Err::<(), _>(error)).await,
    };
    outgoing.send(Ok(&welcome)).await?;
    let start = |incoming, outgoing, share| {
        converse(
            Conversation::new(incoming, outgoing, person.clone(), services.clone()),
            share,
            welcome.read_only,
        )
    };
    let served = async {
        if !welcome.multiplex {
            return start(incoming, outgoing, share).await;
        }
        let open = |incoming, outgoing| Ok(start(incoming, outgoing, share.take_place(&person)?));
        wire::serve_channels(incoming, outgoing, open).await
    };
    tokio::select! {
        outcome = served => outcome,
        // A role that is taken away ends what it had open.
        _ = directory.wait_for(|directory| directory.get(&uid) != Some(&person)) => Ok(()),
    }
}

async fn greet(incoming: &mut Incoming, person: &Person) -> Result<Welcome> {
    let first = timeout(GREETING_PATIENCE, incoming.next()).await.ok();
    let first = first.with_context(|| format!("no greeting came in {GREETING_PATIENCE:?}; send it first"))?;
    let hello: Hello = first?.context("no greeting")??;
    if hello.protocol != VERSION {
        let message = format!(
            "this supervisor speaks protocol {VERSION}, not {}; restart it after an upgrade",
            hello.protocol
        );
        return Err(refusal(Code::BadRequest, message));
    }
    Ok(Welcome {
        protocol: VERSION,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        host: host_name()?,
        user: person.user.clone(),
        role: person.role,
        read_only: hello.read_only,
        multiplex: hello.multiplex,
    })
}
