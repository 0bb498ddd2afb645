//! The Cycles tab: every run, over the log of the picked one.
//! It holds older pages only while it is open.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::spec::TabSpec;
use crate::base::language::{Words, tr};
use crate::base::text;
use crate::model::ids::CycleId;
use crate::protocol::{Cycle, CycleList, CycleState, Request, Snapshot};
use crate::ui::console::commands::{cycles, diffs, general, memory, missions, proposals, questions};
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::{
    BY_BEE, BY_STATE, ListId, Listed, Listing, Sort, SortKey, filter_words,
};
use crate::ui::console::history::{History, Paged};
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pane::{Focus, Page, Pane, PaneId, Tab, TabEvent};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::log;
use crate::ui::console::widgets::parts::{self, cycle_badge, plain};
use crate::ui::kit::Key;

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Cycles", "Cycles"),
    command: "cycles",
    keys: &[Key::Char('5')],
    help: Words("Cycles", "Cycles"),
    commands: &[
        proposals::REVIEW_NEXT,
        questions::READ_NEXT,
        general::OPEN_LOG,
        missions::NEW,
        memory::NEW_PHARE,
        memory::STEER,
        cycles::STOP,
        diffs::SO_FAR,
        memory::SHOW_HORIZON,
    ],
    pages: &[],
    new: || Box::new(Cycles::default()),
};

#[derive(Default)]
struct Cycles {
    history: History<Cycle>,
}

impl Listed for Cycle {
    const LIST: ListId = "cycles";
    const PAGED: bool = true;
    const SORTS: &[Sort<Self>] =
        &[
            (BY_STATE, |cycle| SortKey::name(cycle.state)),
            (BY_BEE, |cycle| SortKey::name(&cycle.bee)),
            (Words("time", "durée"), |cycle| {
                SortKey::amount(cycle.ended.map_or(u64::MAX, |ended| {
                    ended.as_millisecond().abs_diff(cycle.started.as_millisecond())
                }))
            }),
            (Words("tokens", "jetons"), |cycle| SortKey::amount(cycle.spending.tokens())),
            (Words("cost", "coût"), |cycle| {
                SortKey::amount((cycle.spending.cost_usd.unwrap_or(0.0) * 1e6) as u64)
            }),
        ];

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn words(&self) -> String {
        let flying = if self.state == CycleState::Running { "in flight" } else { "" };
        filter_words(&[&self.id, &self.state, &flying, &self.bee, &self.title])
    }
}

impl Paged for Cycle {
    fn number(&self) -> i64 {
        self.id.0
    }

    fn live(snapshot: &Snapshot) -> &[Self] {
        &snapshot.cycles
    }

    fn page_before(number: i64) -> Request {
        CycleList { before: Some(CycleId(number)) }.into()
    }
}

impl Pane for Cycles {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        Focus::on_cycle(self.history.current(cx))
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        FullLog::of(self.focus(cx))
    }
}

impl Tab for Cycles {
    fn listing(&self, cx: &Context) -> Listing {
        self.history.listing(cx)
    }

    fn update(&mut self, cx: &mut Context, event: TabEvent) -> Vec<Request> {
        self.history.update(cx, event)
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows) = (&cx.theme, self.history.rows(cx));
        let picked = self.history.current(cx);
        let [top, bottom] = list::over_detail(cx, area, rows.len(), picked.is_some());
        let bee = list::name_width(rows.iter().map(|cycle| &*cycle.bee));
        let columns = [
            ("ID", 6),
            (tr("STATE", "ÉTAT"), 13),
            (tr("BEE", "ABEILLE"), bee),
            (tr("BEGAN", "DÉBUT"), 6),
            (tr("TIME", "DURÉE"), 6),
            (tr("TOKENS", "JETONS"), 9),
            (tr("COST", "COÛT"), 7),
            ("MISSION", 0),
        ];
        List {
            title: "Cycles",
            rows,
            picked,
            columns,
            empty: tr("No cycle has run yet.", "Aucun cycle encore."),
        }
        .draw(cx, frame, top, |cycle| {
            [
                plain(cycle.id),
                cycle_badge(theme, cycle.state),
                plain(&cycle.bee),
                plain(parts::when(cx, cycle.started)),
                plain(cycle.elapsed(cx.now)),
                plain(text::grouped(cycle.spending.tokens())),
                plain(cycle.spending.cost()),
                plain(&cycle.title),
            ]
        });
        if !rows.is_empty() {
            log::draw(cx, &Focus::on_cycle(picked), frame, bottom, false);
        }
    }
}
