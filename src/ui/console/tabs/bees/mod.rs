//! The Bees tab: each bee's settings and Horizon. The overview shares its list.
//! It never changes a bee but by the commands of `control` and `settings`.

mod change;
mod control;
mod fields;
mod settings;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Span;

pub use self::control::{PAUSE, PAUSE_ALL};
pub use self::settings::{ADD, EDIT};

use super::spec::TabSpec;
use crate::base::language::{Words, tr};
use crate::protocol::{Bee, BeeState, CycleState};
use crate::ui::console::commands::{cycles, diffs, general, keys, memory, missions, proposals, questions};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::lists::{
    self, BY_STATE, ListId, Listed, Listing, Sort, SortKey, filter_words,
};
use crate::ui::console::pages::details::Details;
use crate::ui::console::pages::horizon;
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pane::{Focus, NamedRow, Page, Pane, PaneId, Tab};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts::{self, badge, cycle_badge, plain};
use crate::ui::kit::{Key, Theme};

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Bees", "Abeilles"),
    command: "bees",
    keys: &[Key::Char('4')],
    help: Words("Bees", "Abeilles"),
    commands: &[
        proposals::REVIEW_NEXT,
        questions::READ_NEXT,
        general::OPEN_LOG,
        missions::NEW,
        memory::NEW_PHARE,
        cycles::STOP,
        diffs::SO_FAR,
        ADD,
        memory::SHOW_HORIZON,
        PAUSE,
        PAUSE_ALL,
        EDIT,
        control::RESET,
        control::REMOVE,
        keys::SET,
        general::DESCRIBE,
    ],
    pages: &[],
    new: || Box::new(Bees),
};

struct Bees;

impl Listed for Bee {
    const LIST: ListId = lists::BEES;
    const SORTS: &[Sort<Self>] = &[
        (BY_STATE, |bee| SortKey::name(bee.state)),
        (Words("last cycle", "dernier cycle"), |bee| {
            SortKey::amount(bee.last_cycle.as_ref().map_or(0, |cycle| cycle.id.0 as u64))
        }),
        (Words("brain", "cerveau"), |bee| SortKey::name(&bee.settings.brain)),
    ];

    fn id(&self) -> String {
        self.name.to_string()
    }

    fn words(&self) -> String {
        let flying = if self.state == BeeState::Flying { "in flight" } else { "" };
        filter_words(&[
            &self.name,
            &self.state,
            &flying,
            &self.settings.brain,
            &self.teinte,
            &self.settings.about,
        ])
    }
}

/// Until one is picked, the bee of the newest cycle in flight, or else of the newest.
pub fn current(cx: &Context) -> Option<&Bee> {
    let rows = cx.lists.arrange(&cx.live.bees);
    let flown = rows
        .iter()
        .filter_map(|bee| Some(((bee.running_cycle().is_some(), bee.last_cycle.as_ref()?.id), *bee)));
    let newest = flown.max_by_key(|(cycle, _)| *cycle).map(|(_, bee)| bee);
    cx.lists.picked(&rows).or(newest).or(rows.first().copied())
}

pub fn focus(cx: &Context) -> Focus<'_> {
    let bee = current(cx);
    Focus { bee: bee.map(|bee| &bee.name), ..Focus::on_cycle(bee.and_then(|bee| bee.last_cycle.as_ref())) }
}

pub fn details(cx: &Context) -> Option<Box<dyn Page>> {
    let bee = current(cx)?;
    let page = Details::of(bee, |cx, name, width| {
        Some(parts::facts(&cx.theme, cx.bee_called(&name.parse().ok()?)?.facts(cx.now), width))
    });
    Some(Box::new(Details { bee: Some(bee.name.clone()), ..page }))
}

impl Pane for Bees {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        focus(cx)
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        Vec::from_iter(current(cx).map(|bee| horizon::query(cx, bee)))
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        FullLog::of(self.focus(cx))
    }

    fn details(&self, cx: &Context) -> Option<Box<dyn Page>> {
        details(cx)
    }
}

impl Tab for Bees {
    fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(&cx.live.bees, current(cx))
    }

    fn named_rows(&self, cx: &Context) -> Vec<NamedRow> {
        let row = |bee: &Bee| NamedRow { noun: "bee", id: bee.id(), about: bee.settings.about.clone() };
        cx.live.bees.iter().map(row).collect()
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let theme = &cx.theme;
        let [top, bottom] = list::over_detail(cx, area, cx.live.bees.len(), current(cx).is_some());
        let columns = [
            (tr("NAME", "NOM"), name_width(cx)),
            (tr("STATE", "ÉTAT"), 12),
            (tr("BRAIN", "CERVEAU"), 8),
            ("TEINTE", 7),
            (tr("LAST CYCLE", "DERNIER CYCLE"), 19),
            (tr("ABOUT", "OBJET"), 0),
        ];
        list(cx, columns).draw(cx, frame, top, |bee| {
            let last = bee
                .last_cycle
                .as_ref()
                .map(|cycle| format!("#{} {}", cycle.id, cycle_badge(theme, cycle.state)));
            [
                plain(&bee.name),
                status(theme, bee),
                plain(&bee.settings.brain),
                parts::teinte(theme, &bee.teinte),
                plain(last.unwrap_or_default()),
                plain(&bee.settings.about),
            ]
        });
        let Some(bee) = current(cx) else { return };
        let [settings, memory] =
            bottom.layout(&Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]));
        parts::panel(theme, frame, settings, &bee.name, |width| {
            parts::facts(theme, bee.facts(cx.now), width)
        });
        horizon::summary(cx, Some(bee), frame, memory);
    }
}

pub fn list<'a, const N: usize>(cx: &'a Context, columns: [(&'static str, u16); N]) -> List<'a, Bee, N> {
    let empty = tr("No bees yet.", "Aucune abeille.");
    List { title: TAB.id.name(), rows: &cx.live.bees, picked: current(cx), columns, empty }
}

pub fn name_width(cx: &Context) -> u16 {
    list::name_width(cx.live.bees.iter().map(|bee| &*bee.name))
}

pub fn status(theme: &Theme, bee: &Bee) -> Span<'static> {
    match bee.state {
        BeeState::Flying => cycle_badge(theme, CycleState::Running),
        BeeState::Idle => badge("○", bee.state, theme.muted),
        BeeState::Folding => badge("≡", bee.state, theme.info),
        BeeState::Resting => badge("◐", bee.state, theme.warn),
        BeeState::Asleep => badge("●", bee.state, theme.bad),
        BeeState::Paused => badge("‖", bee.state, theme.warn),
    }
}
