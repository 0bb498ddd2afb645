//! The keeper's connection to the supervisor: one channel carries reports, and another waits for orders.
//! Both run on threads of their own, so a slow or absent supervisor never holds up the Gateway.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::outbox::Outbox;
use crate::client::{Channel, Client};
use crate::host::Host;
use crate::protocol::{KeeperReport, KeeperWait, Order, Refusal};

const HEARTBEAT: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(1);

/// A Cell belongs to the host's shared supervisor, whatever `--ruche` says.
pub fn supervisor() -> Result<Client> {
    let host = Host::require()?;
    Client::connect(&host.socket(), host.owner_uid, false)
}

/// The connection that all of this keeper's threads share. It is made again once it is lost.
pub(super) fn channel() -> Result<Channel> {
    static CONNECTION: Mutex<Option<Client>> = Mutex::new(None);
    let mut connection = CONNECTION.lock();
    let client = connection.take().filter(Client::is_open).map_or_else(supervisor, Ok)?;
    connection.insert(client).channel()
}

pub(super) fn start(outbox: Arc<Outbox>, obey: impl Fn(Order) + Send + 'static) {
    stay_connected(move |channel| report(channel, &outbox));
    stay_connected(move |channel| channel.call(KeeperWait).map(&obey));
}

fn stay_connected(exchange: impl Fn(&Channel) -> Result<()> + Send + 'static) {
    thread::spawn(move || {
        loop {
            if let Ok(channel) = channel() {
                while exchange(&channel).is_ok() {}
            }
            thread::sleep(RETRY);
        }
    });
}

fn report(channel: &Channel, outbox: &Outbox) -> Result<()> {
    let (report, log) = outbox.take(HEARTBEAT);
    let sent = channel.call(KeeperReport { report, log: log.clone() });
    if let Err(error) = &sent {
        // Lines that were refused would be refused again, and would block every later report.
        outbox.put_back(if error.is::<Refusal>() { Vec::new() } else { log });
    }
    sent
}
