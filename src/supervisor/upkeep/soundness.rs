//! Watches for damage to the database, away from the thread that owns it.
//! It repairs nothing: the last backup is the one copy that is known to be whole.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::model::alert_subject::AlertSubject;
use crate::ruche::{Layout, Ruche};
use crate::supervisor::events::Event;
use crate::supervisor::mailbox::Mailbox;

const PERIOD: Duration = Duration::from_secs(60);
/// A file that nobody has written can still rot.
const LONGEST_TRUST: Duration = Duration::from_secs(3600);
/// A check that takes longer is made again no sooner than `PAUSE` times what it took.
const QUICK: Duration = Duration::from_millis(200);
const PAUSE: u32 = 100;

#[derive(Clone)]
pub struct Soundness {
    layout: Layout,
    mailbox: Mailbox,
    /// That of the file which the supervisor has open.
    inode: Option<u64>,
    last: Arc<tokio::sync::Mutex<Option<Look>>>,
    /// As the event loop was last told.
    pub is_damaged: bool,
}

struct Look {
    stamp: Option<(u64, [i64; 2])>,
    at: Instant,
    took: Duration,
    damage: Option<String>,
}

impl Soundness {
    pub fn new(layout: &Layout, mailbox: Mailbox) -> Self {
        let inode = layout.database_stamp().map(|(inode, _)| inode);
        Self { layout: layout.clone(), mailbox, inode, last: Arc::default(), is_damaged: false }
    }

    /// Fails, with the fix, if the database is damaged.
    pub async fn require(&self) -> Result<()> {
        let (mut last, stamp) = (self.last.lock().await, self.layout.database_stamp());
        if !last.as_ref().is_some_and(|look| look.still_holds(stamp)) {
            let (at, layout, before) =
                (Instant::now(), self.layout.clone(), last.as_ref().and_then(|look| look.damage.clone()));
            let damage = match stamp.is_some_and(|(inode, _)| Some(inode) != self.inode) {
                true => Some("another file has taken its place".to_owned()),
                // A check that cannot run, as on a full disk, says nothing either way.
                false => spawn_blocking(move || layout.database_damage()).await?.unwrap_or(before.clone()),
            };
            if damage.is_some() != before.is_some() {
                self.mailbox.send(Event::DatabaseChecked(damage.clone()));
            }
            *last = Some(Look { stamp, at, took: at.elapsed(), damage });
        }
        last.as_ref().and_then(|look| look.damage.as_deref()).map_or(Ok(()), damage_report)
    }

    pub async fn keep_checking(self) {
        loop {
            sleep(PERIOD).await;
            let _ = self.require().await;
        }
    }

    pub fn take_verdict(&mut self, ruche: &Ruche, damage: Option<String>) -> Result<()> {
        self.is_damaged = damage.is_some();
        let Some(damage) = damage else {
            return ruche.alerts().mend(&AlertSubject::Database, |_| true);
        };
        ruche.alerts().raise_even_unsaved(
            &AlertSubject::Database,
            &format!("The ruche's database is damaged ({damage}). No new work starts, and the heartbeat has stopped."),
            "Stop the supervisor, move the ruche aside, and restore its last backup.",
        );
        Ok(())
    }
}

impl Look {
    fn still_holds(&self, stamp: Option<(u64, [i64; 2])>) -> bool {
        let age = self.at.elapsed();
        (self.stamp == stamp && age < LONGEST_TRUST) || (self.took > QUICK && age < self.took * PAUSE)
    }
}

/// Always an error.
pub fn damage_report<T>(damage: &str) -> Result<T> {
    bail!(
        "the ruche's database is damaged ({damage}); run `opencomb stop`, move the ruche aside, and `opencomb restore` its last backup"
    )
}
