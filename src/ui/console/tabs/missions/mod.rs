//! The Missions tab: every mission, over the text and report of the picked one.
//! A proposal is never approved here, but on a page that shows its whole text.

mod columns;
mod search;

use ratatui::Frame;
use ratatui::layout::Rect;

use self::columns::Columns;
use self::search::Search;
use super::spec::TabSpec;
use crate::base::language::{Words, tr};
use crate::model::ids::MissionId;
use crate::protocol::{Mission, MissionList, Request, Snapshot};
use crate::ui::console::commands::{batch, decisions, general, keys, memory, missions, plans, results};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::lists::{BY_BEE, BY_STATE, ListId, Listed, Listing, Sort, SortKey};
use crate::ui::console::history::{History, Paged};
use crate::ui::console::pages::review::{self, Review};
use crate::ui::console::pane::{Focus, Page, Pane, PaneId, Tab, TabEvent};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts;
use crate::ui::kit::Key;

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Missions", "Missions"),
    command: "missions",
    keys: &[Key::Char('6')],
    help: Words("Missions", "Missions"),
    commands: &[
        batch::APPROVE,
        batch::REJECT,
        batch::MARK,
        batch::MARK_ALL,
        results::TAKE,
        plans::SHOW,
        missions::SHOW_DIFF,
        decisions::REWORK,
        decisions::MERGE,
        decisions::PULL_REQUEST,
        decisions::DISCARD,
        general::OPEN,
        decisions::CHECK_LOG,
        decisions::CHECK_AGAIN,
        missions::NEW,
        memory::NEW_PHARE,
        memory::STEER,
        missions::STOP,
        missions::RETRY,
        keys::SET,
    ],
    pages: &[],
    new: || Box::new(Missions::default()),
};

#[derive(Default)]
struct Missions {
    history: History<Mission>,
    search: Search,
}

impl Listed for Mission {
    const LIST: ListId = "missions";
    const PAGED: bool = true;
    const SORTS: &[Sort<Self>] = &[
        (BY_STATE, |mission| SortKey::name(mission.state)),
        (BY_BEE, |mission| SortKey::name(&mission.bee)),
        (Words("title", "titre"), |mission| SortKey::name(&mission.title)),
        (Words("project", "projet"), |mission| SortKey::name(mission.project.as_deref().unwrap_or_default())),
        (Words("delivery", "livraison"), |mission| SortKey::name(mission.delivery_in_words())),
        (Words("check", "vérification"), |mission| SortKey::name(mission.check_in_words())),
        (Words("time", "durée"), |mission| SortKey::amount(mission.totals.seconds)),
        (Words("cost", "coût"), |mission| {
            SortKey::amount((mission.totals.spending.cost_usd.unwrap_or(0.0) * 1e6) as u64)
        }),
    ];

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn words(&self) -> String {
        self.row_words()
    }

    fn mark(&self) -> Option<MissionId> {
        Some(self.id)
    }
}

impl Paged for Mission {
    fn number(&self) -> i64 {
        self.id.0
    }

    fn live(snapshot: &Snapshot) -> &[Self] {
        &snapshot.missions
    }

    fn page_before(number: i64) -> Request {
        MissionList { before: Some(MissionId(number)) }.into()
    }
}

impl Pane for Missions {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        Focus {
            marked: Some(&cx.lists.of(Mission::LIST).marked),
            ..Focus::on_mission(self.history.current(cx))
        }
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        self.history.current(cx).map(|mission| review::queries(cx, mission.id)).unwrap_or_default()
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        Some(Review::open(self.history.current(cx)?.id))
    }
}

impl Tab for Missions {
    fn listing(&self, cx: &Context) -> Listing {
        self.history.listing(cx)
    }

    fn update(&mut self, cx: &mut Context, event: TabEvent) -> Vec<Request> {
        if matches!(event, TabEvent::Left) {
            *self = Self::default();
            cx.lists.change(Mission::LIST).found = None;
            return Vec::new();
        }
        let mut requests = match self.search.take(cx, &mut self.history, event) {
            Some(event) => self.history.update(cx, event),
            None => Vec::new(),
        };
        requests.extend(self.search.next_request(cx, &mut self.history));
        requests
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows) = (&cx.theme, self.history.rows(cx));
        let picked = self.history.current(cx);
        let [top, bottom] = list::over_preview(cx, area, rows.len(), picked.is_some());
        let shape = Columns::new(cx, &list::around_pick(cx, rows, picked), area.width.saturating_sub(4));
        let empty = tr("No missions yet.", "Aucune mission encore.");
        let list = List { title: "Missions", rows, picked, columns: shape.columns, empty };
        list.draw(cx, frame, top, |mission| shape.cells(mission, self.search.matched_file(mission.id)));
        if let Some(mission) = picked {
            parts::panel(theme, frame, bottom, &format!("Mission {}", mission.id), |width| {
                review::preview(cx, mission.id, width)
            });
        }
    }
}
