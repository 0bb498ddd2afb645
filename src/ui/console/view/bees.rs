//! The bees: in brief on the overview, and in full in their tab.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Span;

use super::list::{self, List};
use super::parts::{self, badge, cycle_badge, plain};
use super::{activity, horizon};
use crate::base::language::{Words, term, tr};
use crate::base::text;
use crate::protocol::{Bee, BeeState, CycleState};
use crate::ui::console::state::State;

const EMPTY: Words = Words("No bees yet.", "Aucune abeille encore.");
const WIDTH_FOR_SPARKLINES: u16 = 64;

pub fn summary(state: &State, frame: &mut Frame, area: Rect) {
    let columns = [
        ("", name_width(state)),
        ("", 11),
        ("", if area.width >= WIDTH_FOR_SPARKLINES { 8 } else { 1 }),
        ("", 0),
    ];
    let pulse = |bee: &Bee| {
        if area.width >= WIDTH_FOR_SPARKLINES { activity::of_bee(state, &bee.name) } else { Span::default() }
    };
    let list = List {
        title: tr("Bees", "Abeilles"),
        rows: &state.live.bees,
        picked: state.bee(),
        columns,
        empty: EMPTY.get(),
    };
    list.draw(state, frame, area, |bee| {
        [plain(&bee.name), status(state, bee), pulse(bee), doing(state, bee)]
    });
}

pub fn draw(state: &State, frame: &mut Frame, area: Rect) {
    let theme = &state.theme;
    let [top, bottom] = list::over_detail(state, area, state.live.bees.len());
    let columns = [
        (tr("NAME", "NOM"), name_width(state)),
        (tr("STATE", "ÉTAT"), 12),
        (tr("BRAIN", "CERVEAU"), 8),
        ("TEINTE", 7),
        (tr("LAST CYCLE", "DERNIER CYCLE"), 19),
        (tr("ABOUT", "OBJET"), 0),
    ];
    List {
        title: tr("Bees", "Abeilles"),
        rows: &state.live.bees,
        picked: state.bee(),
        columns,
        empty: EMPTY.get(),
    }
    .draw(state, frame, top, |bee| {
        let last =
            bee.last_cycle.as_ref().map(|cycle| format!("#{} {}", cycle.id, cycle_badge(theme, cycle.state)));
        [
            plain(&bee.name),
            status(state, bee),
            plain(&bee.settings.brain),
            parts::teinte(theme, &bee.teinte),
            plain(last.unwrap_or_default()),
            plain(&bee.settings.about),
        ]
    });
    let Some(bee) = state.bee() else { return };
    let [settings, memory] = bottom.layout(&Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]));
    parts::panel(theme, frame, settings, &bee.name, |width| parts::facts(theme, bee.facts(state.now), width));
    horizon::summary(state, frame, memory);
}

fn name_width(state: &State) -> u16 {
    list::name_width(state.live.bees.iter().map(|bee| &*bee.name))
}

fn status(state: &State, bee: &Bee) -> Span<'static> {
    match bee.state {
        BeeState::Flying => cycle_badge(&state.theme, CycleState::Running),
        BeeState::Idle => badge("○", bee.state, state.theme.muted),
        BeeState::Folding => badge("≡", bee.state, state.theme.info),
        BeeState::Resting => badge("◐", bee.state, state.theme.warn),
        BeeState::Asleep => badge("●", bee.state, state.theme.bad),
        BeeState::Paused => badge("‖", bee.state, state.theme.warn),
    }
}

fn doing(state: &State, bee: &Bee) -> Span<'static> {
    if let Some(rest) = &bee.rest {
        let left = rest.until.map(|until| text::duration(until.as_second() - state.now.as_second()) + "  ");
        return plain(format!("{}{}: {}", left.unwrap_or_default(), rest.vital, rest.reason));
    }
    match &bee.last_cycle {
        Some(cycle) if cycle.state == CycleState::Running => {
            let tokens = Some(cycle.spending.tokens())
                .filter(|tokens| *tokens > 0)
                .map(|tokens| text::count(tokens, "token") + "  ");
            plain(format!("{}  {}{}", cycle.elapsed(state.now), tokens.unwrap_or_default(), cycle.title))
        }
        Some(cycle) if bee.settings.about.is_empty() => {
            plain(format!("cycle {} {} · {}", cycle.id, term(cycle.state.into()), cycle.title))
                .style(state.theme.muted)
        }
        _ => plain(&bee.settings.about).style(state.theme.muted),
    }
}
