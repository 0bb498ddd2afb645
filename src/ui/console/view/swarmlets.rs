//! The Swarmlets tab: each one's terms, and the log of its last run.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use super::list::{self, List};
use super::log;
use super::parts::{self, cycle_badge, plain};
use crate::base::language::tr;
use crate::ui::console::state::State;

pub fn draw(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.swarmlets);
    let [top, bottom] = list::over_detail(state, area, rows.len());
    let columns = [
        (tr("NAME", "NOM"), list::name_width(rows.iter().map(|swarmlet| &*swarmlet.name))),
        (tr("LAST RUN", "DERNIÈRE"), 14),
        ("TEINTE", 7),
        (tr("ABOUT", "OBJET"), 0),
    ];
    let empty = tr(
        "No Swarmlets yet. One is a Python file that runs in a sandbox; see `opencomb swarmlet add --help`.",
        "Aucun Swarmlet encore. C'est un fichier Python exécuté dans un enclos ; voir `opencomb swarmlet add --help`.",
    );
    List { title: "Swarmlets", rows, picked: state.swarmlet(), columns, empty }.draw(
        state,
        frame,
        top,
        |swarmlet| {
            let run = swarmlet.last_run.as_ref();
            [
                plain(&swarmlet.name),
                run.map(|run| cycle_badge(theme, run.state)).unwrap_or_default(),
                run.map(|run| parts::teinte(theme, &run.teinte)).unwrap_or_default(),
                plain(&swarmlet.terms.about),
            ]
        },
    );
    let Some(swarmlet) = state.swarmlet() else { return };
    let [printed, terms] = bottom.layout(&Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]));
    log::draw(state, frame, printed, false);
    parts::panel(theme, frame, terms, &swarmlet.name, |width| parts::facts(theme, swarmlet.facts(), width));
}
