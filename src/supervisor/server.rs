//! Admits connections to the control socket: by the peer's uid, and within that uid's share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::net::{UnixListener, UnixStream};
use tokio::time::timeout;

use super::access::Person;
use super::connection::Connection;
use super::core::Handle;
use super::wire::{self, Incoming, refusal};
use crate::protocol::{Code, Hello, Role, VERSION, Welcome};

const GREETING_PATIENCE: Duration = Duration::from_secs(10);
const CONSOLE_CONNECTIONS: usize = 256;
const EMPLOYEE_CONNECTIONS: usize = 32;
const EMPLOYEE_REQUESTS: u32 = 300;
const WINDOW: Duration = Duration::from_secs(10);

/// One uid's use of the socket. Each of its connections holds a reference.
pub struct Share {
    requests: Mutex<(Instant, u32)>,
}

impl Share {
    /// An employee's AI can reach the socket too, and must not be able to keep the supervisor busy.
    pub fn spend(&self, role: Role) -> Result<()> {
        let mut requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        if requests.0.elapsed() > WINDOW {
            *requests = (Instant::now(), 0);
        }
        requests.1 = requests.1.saturating_add(1);
        ensure!(
            role != Role::Employee || requests.1 <= EMPLOYEE_REQUESTS,
            "that is over {EMPLOYEE_REQUESTS} requests in {WINDOW:?}; wait, then try again"
        );
        Ok(())
    }
}

pub async fn serve(listener: UnixListener, core: Handle) {
    let mut shares: HashMap<u32, Arc<Share>> = HashMap::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, most likely: give others time to close theirs.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        if let Ok(peer) = stream.peer_cred() {
            let admission = admit(peer.uid(), &core, &mut shares);
            tokio::spawn(attend(stream, peer.uid(), admission, core.clone()));
        }
    }
}

fn admit(uid: u32, core: &Handle, shares: &mut HashMap<u32, Arc<Share>>) -> Result<(Person, Arc<Share>)> {
    let person = core.people.borrow().get(&uid).cloned().ok_or_else(|| {
        refusal(
            Code::Forbidden,
            format!("uid {uid} has no role here; an operatrice can give one with `opencomb role grant`"),
        )
    })?;
    let share =
        shares.entry(uid).or_insert_with(|| Arc::new(Share { requests: Mutex::new((Instant::now(), 0)) }));
    let most = if person.role == Role::Employee { EMPLOYEE_CONNECTIONS } else { CONSOLE_CONNECTIONS };
    ensure!(
        Arc::strong_count(share) <= 2 * most - 1,
        "{} already has {most} connections; close some",
        person.user
    );
    Ok((person, share.clone()))
}

async fn attend(
    stream: UnixStream,
    uid: u32,
    admission: Result<(Person, Arc<Share>)>,
    core: Handle,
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
    let mut people = core.people.subscribe();
    let connection = |incoming, outgoing| {
        Connection::new(incoming, outgoing, person.clone(), welcome.read_only, share.clone(), core.clone())
    };
    let served = async {
        match welcome.multiplex {
            true => {
                wire::serve_channels(incoming, outgoing, |incoming, outgoing| {
                    Ok(connection(incoming, outgoing).serve())
                })
                .await
            }
            false => connection(incoming, outgoing).serve().await,
        }
    };
    tokio::select! {
        outcome = served => outcome,
        // A role that is taken away ends what it had open.
        _ = people.wait_for(|people| people.get(&uid) != Some(&person)) => Ok(()),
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
        host: nix::unistd::gethostname()?.to_string_lossy().into_owned(),
        user: person.user.clone(),
        role: person.role,
        read_only: hello.read_only,
        multiplex: hello.multiplex,
    })
}
