//! Waits until a supervisor has nothing in flight.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use super::{Channel, Client};
use crate::base::text;
use crate::protocol::{Code, Drain, Refusal, StatusShow};

/// Nothing new starts for as long as the channel is kept.
pub fn drain(client: &Client, progress: &dyn Fn(&str)) -> Result<Channel> {
    let in_flight = || client.call(StatusShow).map_or(0, |status| status.in_flight);
    if let cycles @ 1.. = in_flight() {
        progress(&format!(
            "Waiting for {} in flight. Ctrl-C lets the supervisor go on.",
            text::count(cycles, "cycle")
        ));
    }
    let channel = client.channel()?;
    match channel.call(Drain) {
        // One of an earlier release cannot hold work back, so this waits for a lull.
        Err(error)
            if error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.code == Code::BadRequest) =>
        {
            while in_flight() > 0 {
                sleep(Duration::from_millis(100));
            }
        }
        drained => drained?,
    }
    Ok(channel)
}
