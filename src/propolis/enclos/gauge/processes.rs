//! Lets whoever launched an enclos list its processes, with the work that each has done.
//! It reads nothing until it is asked.

use std::sync::Arc;

use crate::model::vitals::{Census, ProcessWork};

/// The default is that of a wall that cannot see inside, and lists none.
#[derive(Clone, Default)]
pub struct Processes(Option<Arc<dyn Fn() -> Vec<ProcessWork> + Send + Sync>>);

impl Processes {
    pub fn new(list: impl Fn() -> Vec<ProcessWork> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(list)))
    }

    /// It may block.
    pub fn census(&self) -> Census {
        Census(self.0.as_ref().map(|list| list()).unwrap_or_default())
    }
}
