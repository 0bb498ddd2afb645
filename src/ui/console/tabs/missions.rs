//! The Missions tab: every mission, over the text and report of the picked one.
//! It never approves: that is done on the review, where the whole text shows.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::spec::TabSpec;
use crate::base::language::{Words, tr};
use crate::model::ids::MissionId;
use crate::protocol::{Mission, MissionList, Request, Snapshot};
use crate::ui::console::commands::{general, keys, memory, missions};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::lists::{
    BY_BEE, BY_STATE, ListId, Listed, Listing, Sort, SortKey, filter_words,
};
use crate::ui::console::history::{History, Paged};
use crate::ui::console::pages::review::{self, Review};
use crate::ui::console::pane::{Focus, Page, Pane, PaneId, Tab, TabEvent};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts::{self, mission_badge, plain};
use crate::ui::kit::Key;

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Missions", "Missions"),
    command: "missions",
    keys: &[Key::Char('6')],
    help: Words("Missions", "Missions"),
    commands: &[
        missions::SHOW_DIFF,
        general::OPEN,
        missions::NEW,
        memory::NEW_PHARE,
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
}

impl Listed for Mission {
    const LIST: ListId = "missions";
    const PAGED: bool = true;
    const SORTS: &[Sort<Self>] = &[
        (BY_STATE, |mission| SortKey::name(mission.state)),
        (BY_BEE, |mission| SortKey::name(&mission.bee)),
        (Words("title", "titre"), |mission| SortKey::name(&mission.title)),
    ];

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn words(&self) -> String {
        filter_words(&[&self.id, &self.state, &self.bee, &self.teinte, &self.author, &self.title])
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
        Focus::on_mission(self.history.current(cx))
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        Vec::from_iter(self.history.current(cx).map(|mission| review::query(cx, mission.id)))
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
        self.history.update(cx, event)
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows) = (&cx.theme, self.history.rows(cx));
        let picked = self.history.current(cx);
        let [top, bottom] = list::over_detail(cx, area, rows.len(), picked.is_some());
        let bee = list::name_width(rows.iter().map(|mission| &*mission.bee));
        let columns = [
            ("ID", 5),
            (tr("STATE", "ÉTAT"), 12),
            (tr("BEE", "ABEILLE"), bee),
            (tr("RUNS", "CYCLES"), 6),
            (tr("SENT", "ENVOI"), 6),
            ("TEINTE", 7),
            (tr("TITLE", "TITRE"), 0),
        ];
        List {
            title: "Missions",
            rows,
            picked,
            columns,
            empty: tr("No missions yet.", "Aucune mission encore."),
        }
        .draw(cx, frame, top, |mission| {
            [
                plain(mission.id),
                mission_badge(theme, mission),
                plain(&mission.bee),
                plain(format!("{}/{}", mission.runs, mission.limits.cycles)),
                plain(parts::when(cx, mission.created)),
                parts::teinte(theme, &mission.teinte),
                plain(&mission.title),
            ]
        });
        if let Some(mission) = picked {
            parts::panel(theme, frame, bottom, &format!("Mission {}", mission.id), |width| {
                review::preview(cx, mission.id, width)
            });
        }
    }
}
