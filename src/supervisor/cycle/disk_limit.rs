//! Says when a bee's folders take more room than it may. It stops nothing itself.

use std::path::PathBuf;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use crate::base::name::Name;
use crate::base::{disk, text};
use crate::model::ids::MissionId;
use crate::model::vitals::Trouble;
use crate::protocol::Bee;
use crate::ruche::Layout;
use crate::supervisor::stop_reason::StopReason;

pub struct DiskLimit {
    bee: Name,
    mib: u64,
    folders: Vec<PathBuf>,
}

impl DiskLimit {
    pub fn new(layout: &Layout, bee: &Bee, mission: MissionId) -> Self {
        let (mib, folders) =
            (bee.settings.walls.disk_mib.into(), layout.bees_folders(&bee.name, Some(mission)));
        Self { bee: bee.name.clone(), mib, folders }
    }

    pub async fn exceeded(&self) -> StopReason {
        let mut took = Duration::ZERO;
        loop {
            sleep(disk::pause_after_usage(took)).await;
            let began = Instant::now();
            if let Some(reason) = self.excess().await {
                return reason;
            }
            took = began.elapsed();
        }
    }

    /// The bee sleeps, since only a person can say what may go.
    pub async fn excess(&self) -> Option<StopReason> {
        let folders = self.folders.clone();
        let used = spawn_blocking(move || disk::usage(&folders, None)).await.ok()?;
        (used > self.mib << 20).then(|| {
            let (bee, [used, mib]) = (&self.bee, [used.div_ceil(1 << 20), self.mib].map(text::grouped));
            let reason = format!(
                "its files take {used} MiB, and its disk limit is {mib}; remove some with \
                 `opencomb enclos run {bee} -- rm FILE` or in `opencomb bee shell {bee}`, or raise it with `opencomb bee set {bee} --disk MIB`"
            );
            StopReason::vital(Trouble::Host, reason)
        })
    }
}
