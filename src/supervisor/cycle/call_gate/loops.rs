//! Judges the steps of one launch: whether they go round in circles.
//! It neither tells nor stops the bee: the gate does.

use std::mem;

use parking_lot::Mutex;

use crate::model::vitals::{Steps, Trouble, Vital};
use crate::propolis::proxy::Step;
use crate::ruche::Config;
use crate::supervisor::stop_reason::StopReason;

pub enum Verdict {
    Warn(String),
    Stop(StopReason),
}

pub struct Loops {
    limit: usize,
    /// The steps, the id of the last, and how often it has been repeated.
    taken: Mutex<(Steps, String, usize)>,
}

impl Loops {
    pub fn new(config: &Config) -> Self {
        Self { limit: config.vertige.repeats.get(), taken: Mutex::default() }
    }

    pub fn add(&self, step: Option<&Step>) {
        let (steps, last, repeats) = &mut *self.taken.lock();
        if let Some(step) = step.filter(|step| step.id != *last) {
            last.clone_from(&step.id);
            *repeats = steps.take(step.digest.clone()).max(*repeats);
        }
    }

    pub async fn judge(&self) -> Option<Verdict> {
        let repeats = mem::take(&mut self.taken.lock().2);
        if repeats >= 2 * self.limit {
            let reason = format!("it made the same calls {repeats} times, with the same results");
            return Some(Verdict::Stop(StopReason::vital(Trouble::Passing(Vital::Vertige), reason).gently()));
        }
        (repeats >= self.limit).then(|| Verdict::Warn(Steps::warning()))
    }
}
