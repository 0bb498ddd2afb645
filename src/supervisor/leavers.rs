//! Takes root's changes to Cells into the journal, and ends what a leaver had ordered.
//! A mission that is already under way runs to its end, unless it has a schedule.

use anyhow::Result;
use jiff::Timestamp;

use super::cycle::Flights;
use super::delivery::Stages;
use super::proposals::describe;
use super::stopping::stop_mission;
use crate::base::name::Name;
use crate::host::history::{Action, Event};
use crate::model::author::Author;
use crate::protocol::{Cell, Role};
use crate::ruche::Ruche;

pub struct Leavers<'a> {
    pub ruche: &'a Ruche,
    pub flights: &'a Flights,
    pub stages: &'a Stages,
}

impl Leavers<'_> {
    /// Root may have made them while no supervisor ran.
    pub fn take_events(&self, events: &[(String, Event)]) -> Result<()> {
        let (ruche, records) = (self.ruche, self.ruche.cell_records());
        for (id, event @ Event { cell, action, by, time, .. }) in events {
            ruche.db.atomically(|| {
                if !records.add_event(id)? {
                    return Ok(());
                }
                ruche.journal().record(&Author::person("root", by), "cell", &event.words(ruche.db.now()))?;
                match action {
                    Action::Add => records.set_new(cell, true),
                    Action::Disable | Action::Remove => self.end_orders(cell, *time),
                    Action::Change | Action::Enable | Action::Verify | Action::Restore | Action::Rules => {
                        Ok(())
                    }
                }
            })?;
        }
        Ok(())
    }

    /// Also for those that an earlier release disabled, and what was proposed in their last moment.
    pub fn end_orders_of_disabled(&self, cells: &[Cell]) -> Result<()> {
        cells
            .iter()
            .filter(|cell| !cell.enabled)
            .try_for_each(|cell| self.end_orders(&cell.name, Timestamp::MAX))
    }

    fn end_orders(&self, cell: &Name, left: Timestamp) -> Result<()> {
        let (ruche, reason) = (self.ruche, format!("stopped, because the Cell {cell} was disabled"));
        for mission in ruche.cell_records().standing_orders(&Author::person(Role::Employee, cell))? {
            // A running cycle has a reason only once somebody has stopped it.
            let is_stopping =
                ruche.cycles().running_of(mission.id)?.is_some_and(|cycle| cycle.reason.is_some());
            if mission.created <= left && !is_stopping {
                ruche.db.atomically(|| {
                    stop_mission(ruche, self.flights, self.stages, &mission, &reason)?;
                    let what =
                        format!("stopped {}, because the Cell {cell} was disabled", describe(&mission));
                    ruche.journal().record(&Author::RUCHE, "stop", &what)
                })?;
            }
        }
        Ok(())
    }
}
