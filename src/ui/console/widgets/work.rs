//! The cells that say how long a mission took, what it cost and how large its work is.
//! A mission that has not run shows nothing, and not a zero.

use ratatui::text::Span;

use super::parts::plain;
use crate::base::text;
use crate::protocol::{Bee, Cycle, Mission, MissionState, WorkSize};
use crate::ui::console::context::Context;

/// With its cycles in flight and, for a goal, those of its steps.
pub fn seconds(cx: &Context, mission: &Mission) -> u64 {
    if mission.state != MissionState::Running {
        return mission.totals.seconds;
    }
    let is_its = |cycle: &&Cycle| {
        cycle.mission == mission.id
            || mission.is_goal() && cx.mission(cycle.mission).and_then(Mission::goal) == Some(mission.id)
    };
    let flying = cx.live.bees.iter().filter_map(Bee::running_cycle).filter(is_its);
    let so_far = flying.map(|cycle| (cx.now.as_second() - cycle.started.as_second()).max(0) as u64);
    mission.totals.seconds + so_far.sum::<u64>()
}

pub fn time(cx: &Context, mission: &Mission) -> Span<'static> {
    if has_run(mission) { plain(text::duration(seconds(cx, mission) as i64)) } else { Span::default() }
}

pub fn cost(mission: &Mission) -> Span<'static> {
    if has_run(mission) { plain(mission.totals.spending.cost()) } else { Span::default() }
}

pub fn size(mission: &Mission, is_short: bool) -> Span<'static> {
    plain(
        mission
            .totals
            .size
            .map(if is_short { WorkSize::in_short } else { WorkSize::words })
            .unwrap_or_default(),
    )
}

fn has_run(mission: &Mission) -> bool {
    mission.runs > 0 || mission.totals.seconds > 0 || mission.totals.spending.tokens() > 0
}
