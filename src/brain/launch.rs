//! One launch of a bee's brain: its command, and what it reads.
//! What all brains get is added here, so that none can leave it out.

use anyhow::Result;

use super::context::{FILES, Invocation, LaunchContext, Task};
use super::kind::of;
use crate::model::mission::Cleared;
use crate::model::records::{BeeSettings, DOOR_FILE};

/// All that a cycle's brain reads on its standard input.
pub fn input(settings: &BeeSettings, memory: String, mission: Option<&Cleared>) -> String {
    match (of(settings), mission) {
        (Ok(brain), Some(mission)) => memory + &brain.opening(mission),
        _ => memory,
    }
}

pub fn invocation(context: &LaunchContext) -> Result<Invocation> {
    let mut invocation = of(context.settings)?.invocation(context);
    invocation.args.extend(context.settings.args.iter().cloned());
    if context.task == Task::Cycle {
        let paths = [
            ("OPENCOMB", context.opencomb()),
            ("OPENCOMB_DOOR", context.path(DOOR_FILE)),
            ("OPENCOMB_FILES", context.path(FILES)),
        ];
        invocation.variables.extend(paths.map(|(name, path)| (name.to_owned(), path)));
    }
    Ok(invocation)
}
