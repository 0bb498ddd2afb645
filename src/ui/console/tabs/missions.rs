//! The Missions tab: every mission, over the text and report of the picked one.
//! It never approves: that is done on the review, where the whole text shows.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::spec::TabSpec;
use crate::base::language::{Words, tr};
use crate::model::ids::MissionId;
use crate::protocol::{Mission, MissionList, Request, Snapshot};
use crate::ui::console::commands::{decisions, general, keys, memory, missions, plans};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::lists::{
    BY_BEE, BY_STATE, ListId, Listed, Listing, Sort, SortKey, filter_words,
};
use crate::ui::console::history::{History, Paged};
use crate::ui::console::pages::review::{self, Review};
use crate::ui::console::pane::{Focus, Page, Pane, PaneId, Tab, TabEvent};
use crate::ui::console::widgets::list::{self, HIDDEN, List};
use crate::ui::console::widgets::parts::{self, check_badge, delivery_badge, mission_badge, plain};
use crate::ui::kit::Key;

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Missions", "Missions"),
    command: "missions",
    keys: &[Key::Char('6')],
    help: Words("Missions", "Missions"),
    commands: &[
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

const LEAST_TITLE_WIDTH: u16 = 22;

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
        (Words("project", "projet"), |mission| SortKey::name(project(mission))),
        (Words("delivery", "livraison"), |mission| SortKey::name(mission.delivery_in_words())),
    ];

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn words(&self) -> String {
        filter_words(&[
            &self.id,
            &self.state,
            &self.bee,
            &self.teinte,
            &self.author,
            &self.title_in_lists(),
            &project(self),
            &self.check_in_words(),
            &self.delivery_in_words(),
        ])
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
        self.history.update(cx, event)
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows) = (&cx.theme, self.history.rows(cx));
        let picked = self.history.current(cx);
        let [top, bottom] = list::over_detail(cx, area, rows.len(), picked.is_some());
        List {
            title: "Missions",
            rows,
            picked,
            columns: columns(cx, rows, area.width),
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
                plain(project(mission)),
                check_badge(theme, mission),
                delivery_badge(theme, mission),
                plain(mission.title_in_lists()),
            ]
        });
        if let Some(mission) = picked {
            parts::panel(theme, frame, bottom, &format!("Mission {}", mission.id), |width| {
                review::preview(cx, mission.id, width)
            });
        }
    }
}

fn project(mission: &Mission) -> &str {
    mission.project.as_deref().unwrap_or_default()
}

/// Those about projects are there only once a mission has one. Others then give way to the title, on a narrow screen.
fn columns(cx: &Context, rows: &[Mission], screen_width: u16) -> [(&'static str, u16); 10] {
    let has_projects = rows.iter().any(|mission| mission.project.is_some());
    let of_projects = |heading: &'static str, cell: &dyn Fn(&Mission) -> Span<'static>| {
        let widest = || rows.iter().map(|row| cell(row).width()).fold(heading.chars().count(), usize::max);
        (heading, if has_projects { widest().min(20) as u16 + 1 } else { HIDDEN })
    };
    let mut columns = [
        ("ID", 5),
        (tr("STATE", "ÉTAT"), 12),
        (tr("BEE", "ABEILLE"), list::name_width(rows.iter().map(|mission| &*mission.bee))),
        (tr("RUNS", "CYCLES"), 6),
        (tr("SENT", "ENVOI"), 6),
        ("TEINTE", 7),
        of_projects(tr("PROJECT", "PROJET"), &|mission| plain(project(mission))),
        of_projects(tr("CHECK", "VÉRIF."), &|mission| check_badge(&cx.theme, mission)),
        of_projects(tr("DELIVERY", "LIVRAISON"), &|mission| delivery_badge(&cx.theme, mission)),
        (tr("TITLE", "TITRE"), 0),
    ];
    let (bee, runs, sent, teinte, project) = (2, 3, 4, 5, 6);
    for spared in [runs, sent, teinte, bee, project].into_iter().filter(|_| has_projects) {
        let taken: u16 =
            columns.iter().filter(|(_, width)| *width != HIDDEN).map(|(_, width)| width + 1).sum();
        if screen_width.saturating_sub(taken + 3) < LEAST_TITLE_WIDTH {
            columns[spared].1 = HIDDEN;
        }
    }
    columns
}
