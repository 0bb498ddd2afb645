//! One uid's use of the socket. An employee's AI can reach it too, and must not be able to keep the supervisor busy.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::sleep;

use crate::protocol::Role;
use crate::supervisor::people::Person;

const CONSOLE_CONNECTIONS: usize = 256;
const EMPLOYEE_CONNECTIONS: usize = 32;
const EMPLOYEE_REQUESTS: u32 = 300;
/// Pieces of a mission's files, of which its results may have thousands.
const EMPLOYEE_READS: u32 = 5000;
/// Each holds open files until its mission is proposed.
const EMPLOYEE_UPLOADS: usize = 2;
const PERIOD: Duration = Duration::from_secs(10);

/// Each of the uid's connections and channels holds a reference.
pub struct Share {
    requests: Mutex<Rate>,
    reads: Mutex<Rate>,
    uploads: Arc<Semaphore>,
}

struct Rate {
    period_began: Instant,
    count: u32,
}

impl Rate {
    fn new() -> Mutex<Self> {
        Mutex::new(Self { period_began: Instant::now(), count: 0 })
    }

    /// Counts one more. Gives what is left of the period, if that makes over `most`.
    fn excess(&mut self, most: u32) -> Option<Duration> {
        if self.period_began.elapsed() > PERIOD {
            (self.period_began, self.count) = (Instant::now(), 0);
        }
        self.count = self.count.saturating_add(1);
        (self.count > most).then(|| PERIOD.saturating_sub(self.period_began.elapsed()))
    }
}

impl Share {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            requests: Rate::new(),
            reads: Rate::new(),
            uploads: Arc::new(Semaphore::new(EMPLOYEE_UPLOADS)),
        })
    }

    /// A reference for one more connection or channel.
    pub fn take_place(self: &Arc<Self>, person: &Person) -> Result<Arc<Self>> {
        let most = if person.role == Role::Employee { EMPLOYEE_CONNECTIONS } else { CONSOLE_CONNECTIONS };
        ensure!(
            Arc::strong_count(self) <= most,
            "{} already has {most} connections; close some",
            person.user
        );
        Ok(self.clone())
    }

    pub fn count_request(&self, role: Role) -> Result<()> {
        ensure!(
            role != Role::Employee || self.requests.lock().excess(EMPLOYEE_REQUESTS).is_none(),
            "that is over {EMPLOYEE_REQUESTS} requests in {PERIOD:?}; wait, then try again"
        );
        Ok(())
    }

    /// It waits, since a refusal would end the whole transfer.
    pub async fn count_read(&self, role: Role) {
        let excess = self.reads.lock().excess(EMPLOYEE_READS).filter(|_| role == Role::Employee);
        if let Some(rest) = excess {
            sleep(rest).await;
        }
    }

    /// For an employee, until what they send has become a mission.
    pub fn begin_upload(&self) -> Result<OwnedSemaphorePermit> {
        let permit = self.uploads.clone().try_acquire_owned().ok();
        permit.with_context(|| {
            format!("files are on their way for {EMPLOYEE_UPLOADS} of your missions; wait, then try again")
        })
    }
}
