//! A log, full screen.
//! It holds no line: the window in the `Context` does, so the page opens on what its tab showed.

use crate::protocol::{Cycle, CycleState, LogId};
use crate::ui::console::context::Context;
use crate::ui::console::pane::{Body, Focus, Page, Pane, PaneId};

pub const ID: PaneId = PaneId::new("Log", "Log");

pub struct FullLog {
    log: LogId,
    /// Its cycle, if that had ended when the page opened. The live state may not hold one so old.
    ended: Option<Cycle>,
}

impl FullLog {
    pub fn open(log: LogId) -> Box<dyn Page> {
        Box::new(Self { log, ended: None })
    }

    /// The log that a pane shows.
    pub fn of(focus: Focus) -> Option<Box<dyn Page>> {
        let ended = focus.cycle.filter(|cycle| cycle.state != CycleState::Running).cloned();
        Some(Box::new(Self { log: focus.log?, ended }))
    }
}

impl Pane for FullLog {
    fn id(&self) -> PaneId {
        ID
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        let last_cycles = cx.live.bees.iter().filter_map(|bee| bee.last_cycle.as_ref());
        let mut known = cx.live.cycles.iter().chain(last_cycles).chain(&self.ended);
        let cycle = known.find(|cycle| LogId::Cycle(cycle.id) == self.log);
        Focus { log: Some(self.log.clone()), ..Focus::on_cycle(cycle) }
    }
}

impl Page for FullLog {
    fn body(&self, _: &Context, _: u16) -> Body<'_> {
        Body::Log
    }
}
