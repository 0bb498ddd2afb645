//! The keeper's two connections to the supervisor: one carries reports, the other waits for orders.
//! Both run on threads of their own, so a slow or absent supervisor never holds up the Gateway.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde::de::IgnoredAny;

use super::board::Board;
use crate::client::Client;
use crate::host::Host;
use crate::protocol::{Order, Refusal, Request};

const HEARTBEAT: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(1);

/// A Cell belongs to the host's shared supervisor, whatever `--ruche` says.
pub fn supervisor() -> Result<Client> {
    let host = Host::require()?;
    Client::connect(&host.socket(), host.owner_uid, false)
}

pub(super) fn start(board: Arc<Board>, obey: impl Fn(Order) + Send + 'static) {
    stay_connected(move |client| report(client, &board));
    stay_connected(move |client| client.call(&Request::KeeperWait).map(&obey));
}

fn stay_connected(exchange: impl Fn(&mut Client) -> Result<()> + Send + 'static) {
    thread::spawn(move || {
        loop {
            if let Ok(mut client) = supervisor() {
                while exchange(&mut client).is_ok() {}
            }
            thread::sleep(RETRY);
        }
    });
}

fn report(client: &mut Client, board: &Board) -> Result<()> {
    let (report, log) = board.take(HEARTBEAT);
    let sent = client.call::<IgnoredAny>(&Request::KeeperReport { report, log: log.clone() });
    if let Err(error) = &sent {
        // Lines that were refused would be refused again, and would block every later report.
        board.put_back(if error.is::<Refusal>() { Vec::new() } else { log });
    }
    sent.map(drop)
}
