//! Makes a pod, and waits until it can be used.
//! Each failure is a `WallFault`, since nothing of the bee's has run.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::collection::BETWEEN_TRIES;
use super::lease::Lease;
use super::link::{Incoming, Link};
use super::manifest::Template;
use super::status::{self, Status};
use super::wire::NEIGHBOUR_PORT;
use crate::propolis::enclos::exit::{FaultKind, WallFault};

/// A pod is asked about often at first, and less as it takes longer.
const BETWEEN_LOOKS: [Duration; 2] = [Duration::from_millis(50), Duration::from_secs(2)];

/// With the name of its node.
pub async fn bee(lease: &Lease, template: &Template, manifest: &Value) -> Result<(Link, Incoming, String)> {
    let silence = Duration::from_secs(template.cluster.silence_seconds.into());
    let (start, mut failing_since) = (Start::create(lease, template, manifest).await?, None);
    loop {
        let status = start.look().await?;
        if status.may_be_running() {
            match lease.connect(silence).await {
                Ok((link, incoming)) => return Ok((link, incoming, status.node().unwrap_or_default())),
                Err(error) if FaultKind::of(&error) == Some(FaultKind::Broken) => return Err(error),
                // Its container may only now have ended, and its status will say why.
                Err(error)
                    if status.is_running()
                        && failing_since.get_or_insert_with(Instant::now).elapsed() > silence =>
                {
                    bail!(WallFault::busy(format!("the cluster gives no stream to its pod ({error:#})")))
                }
                Err(_) => {}
            }
        }
    }
}

pub async fn neighbour(lease: &Lease, template: &Template, manifest: &Value) -> Result<SocketAddr> {
    let start = Start::create(lease, template, manifest).await?;
    loop {
        let status = start.look().await?;
        if let Some(address) = status.address().filter(|_| status.is_running()) {
            return Ok((address, NEIGHBOUR_PORT).into());
        }
    }
}

struct Start<'a> {
    lease: &'a Lease,
    template: &'a Template,
    began: Instant,
}

impl<'a> Start<'a> {
    async fn create(lease: &'a Lease, template: &'a Template, manifest: &Value) -> Result<Self> {
        let start = Self { lease, template, began: Instant::now() };
        // First, so that no crash leaves a pod that nobody knows of.
        lease.save(false).await?;
        loop {
            match lease.api.create(manifest).await {
                Err(error)
                    if FaultKind::of(&error) == Some(FaultKind::Busy) && !start.has_waited_for_room() =>
                {
                    sleep(BETWEEN_TRIES).await
                }
                created => return created.map(|()| start),
            }
        }
    }

    /// Fails once the pod is known not to start.
    async fn look(&self) -> Result<Status> {
        let (settings, began) = (&self.template.cluster, Instant::now());
        let may_pass = || began.elapsed().as_secs() < settings.room_seconds.into();
        loop {
            sleep((self.began.elapsed() / 30).clamp(BETWEEN_LOOKS[0], BETWEEN_LOOKS[1])).await;
            let status = match self.lease.api.status(&self.lease.record.name).await {
                Ok(Some(status)) => status,
                Ok(None) => {
                    bail!(WallFault::busy(format!("the cluster did not start it: {}", status::deleted())))
                }
                Err(_) if may_pass() => continue,
                Err(error) => return Err(error),
            };
            match status.obstacle(&self.template.image) {
                // A registry has its own outages and limits, and the node tries again.
                Some(_) if status.cannot_pull() && may_pass() => continue,
                Some(obstacle) => bail!(obstacle),
                None => {}
            }
            let allowed = settings.room_seconds + settings.start_seconds;
            match status.node() {
                None if self.has_waited_for_room() => bail!(WallFault::busy(format!(
                    "the cluster has no node with room for its pod ({})",
                    status.why_it_has_no_node()
                ))),
                Some(node) if self.began.elapsed().as_secs() > allowed.into() => bail!(WallFault::busy(
                    format!("the cluster did not start its pod on {node} within kubernetes.start_seconds")
                )),
                _ => return Ok(status),
            }
        }
    }

    fn has_waited_for_room(&self) -> bool {
        self.began.elapsed().as_secs() >= self.template.cluster.room_seconds.into()
    }
}
