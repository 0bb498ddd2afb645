//! One uid's use of the socket. An employee's AI can reach it too, and must not be able to keep the supervisor busy.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use crate::protocol::Role;
use crate::supervisor::people::Person;

const CONSOLE_CONNECTIONS: usize = 256;
const EMPLOYEE_CONNECTIONS: usize = 32;
const EMPLOYEE_REQUESTS: u32 = 300;
const PERIOD: Duration = Duration::from_secs(10);

/// Each of the uid's connections and channels holds a reference.
pub struct Share {
    /// When the period began, and the requests since.
    requests: Mutex<(Instant, u32)>,
}

impl Share {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { requests: Mutex::new((Instant::now(), 0)) })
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
        let mut requests = self.requests.lock();
        if requests.0.elapsed() > PERIOD {
            *requests = (Instant::now(), 0);
        }
        requests.1 = requests.1.saturating_add(1);
        ensure!(
            role != Role::Employee || requests.1 <= EMPLOYEE_REQUESTS,
            "that is over {EMPLOYEE_REQUESTS} requests in {PERIOD:?}; wait, then try again"
        );
        Ok(())
    }
}
