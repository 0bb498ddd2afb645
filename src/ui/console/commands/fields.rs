//! The lists that the pickers of several forms offer.
//! Each is as it was when its form opened.

use crate::protocol::{Bee, Cell, Mission};
use crate::ui::console::context::Context;
use crate::ui::console::picker::Source;

pub fn bees(cx: &Context) -> Source {
    let row = |bee: &Bee| (bee.name.to_string(), bee.settings.about.clone());
    Source::Names(cx.live.bees.iter().map(row).collect())
}

pub fn cells(cx: &Context) -> Source {
    let row = |cell: &Cell| (cell.name.to_string(), cell.full_name.clone());
    Source::Names(cx.live.cells.iter().map(row).collect())
}

pub fn missions(cx: &Context, keep: impl Fn(&Mission) -> bool) -> Source {
    let row = |mission: &Mission| (mission.id.to_string(), mission.title.clone());
    Source::Names(cx.live.missions.iter().filter(|mission| keep(mission)).map(row).collect())
}
