//! The Overview tab, which answers "what happened, and what needs me?"
//! Until a bee is picked it follows the newest cycle, and opening that cycle's log never picks one.

mod activity;
mod headlines;
mod tiles;
mod zones;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use self::tiles::Tiles;
use super::spec::TabSpec;
use super::{bees, inbox};
use crate::base::language::{Words, masculine_term, t, tr, translate};
use crate::base::text;
use crate::protocol::{Bee, CycleState, LogId, Right};
use crate::ui::console::commands::{cycles, diffs, general, keys, memory, missions, proposals, questions};
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::lists::Listing;
use crate::ui::console::context::{Context, Zoom};
use crate::ui::console::pages::horizon;
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pane::{Focus, Page, Pane, PaneId, Tab};
use crate::ui::console::widgets::layout;
use crate::ui::console::widgets::parts::{hanging, plain};
use crate::ui::console::widgets::table::HIDDEN;
use crate::ui::kit::{Key, widgets};

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Overview", "Accueil"),
    command: "overview",
    keys: &[Key::Char('1')],
    help: Words("Overview", "Accueil"),
    commands: &[
        proposals::REVIEW_NEXT,
        questions::READ_NEXT,
        general::OPEN_LOG,
        missions::NEW,
        memory::NEW_PHARE,
        cycles::STOP,
        diffs::SO_FAR,
        bees::ADD,
        memory::SHOW_HORIZON,
        bees::PAUSE,
        bees::PAUSE_ALL,
        keys::SET,
        general::DESCRIBE,
    ],
    pages: &[],
    new: || Box::new(Overview),
};

/// On a narrower screen, the list of bees has only their names and states.
const WIDTH_FOR_DOINGS: u16 = 110;
/// Of that list.
const WIDTH_FOR_SPARKLINES: u16 = 52;
const STATE_WIDTH: u16 = 11;

struct Overview;

/// What a zoom leaves out is empty.
#[derive(Default)]
struct Areas {
    headlines: Rect,
    waiting: Rect,
    bees: Rect,
    logs: Rect,
}

impl Pane for Overview {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        bees::focus(cx)
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        let tiles = tiles(cx).shown;
        let others = tiles.iter().filter(|tile| !tile.is_picked).map(|tile| tile.bee);
        let horizons = bees::current(cx).into_iter().chain(others).map(|bee| horizon::query(cx, bee));
        horizons.chain([headlines::query(cx), activity::query(cx)]).collect()
    }

    fn other_logs(&self, cx: &Context) -> Vec<LogId> {
        tiles(cx).shown.iter().filter(|tile| !tile.is_picked).map(|tile| tile.log()).collect()
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        FullLog::of(self.focus(cx))
    }

    fn details(&self, cx: &Context) -> Option<Box<dyn Page>> {
        bees::details(cx)
    }
}

impl Tab for Overview {
    fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(&cx.live.bees, bees::current(cx))
    }

    fn pins(&self) -> bool {
        false
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let areas = areas(cx, area);
        headlines::draw(cx, frame, areas.headlines);
        inbox::summary(cx, frame, areas.waiting);
        bee_list(cx, frame, areas.bees);
        match Tiles::new(cx, areas.logs) {
            tiles if tiles.shown.is_empty() => what_next(cx, frame, areas.logs),
            tiles => tiles.draw(cx, frame),
        }
    }
}

fn areas(cx: &Context, area: Rect) -> Areas {
    match cx.zoom {
        Zoom::None => {}
        Zoom::List => return Areas { bees: area, ..Areas::default() },
        Zoom::Detail => return Areas { logs: area, ..Areas::default() },
    }
    let rows = cx.live.bees.len().max(cx.waiting.len()).clamp(2, usize::from(area.height / 4).max(2)) as u16;
    let [headlines, top, logs] =
        area.layout(&Layout::vertical([Length(headlines::HEIGHT), Length(rows + 2), Fill(1)]));
    let width = match area.width {
        ..WIDTH_FOR_DOINGS => bees::name_width(cx) + STATE_WIDTH + 5,
        width => width / 5 * 2,
    };
    let [waiting, bees] = top.layout(&Layout::horizontal([Fill(1), Length(width)]));
    Areas { headlines, waiting, bees, logs }
}

/// Those that the next frame will show.
fn tiles(cx: &Context) -> Tiles<'_> {
    let [_, _, body, _] = layout::regions(Rect::from((Position::ORIGIN, cx.size)));
    Tiles::new(cx, areas(cx, body).logs)
}

fn bee_list(cx: &Context, frame: &mut Frame, area: Rect) {
    let name = bees::name_width(cx);
    let pulse = if area.width >= WIDTH_FOR_SPARKLINES { 8 } else { HIDDEN };
    let doings = if area.width > name + STATE_WIDTH + 5 { 0 } else { HIDDEN };
    bees::list(cx, [("", name), ("", STATE_WIDTH), ("", pulse), ("", doings)]).draw(cx, frame, area, |bee| {
        [plain(&bee.name), bees::status(&cx.theme, bee), activity::of_bee(cx, &bee.name), doing(cx, bee)]
    });
}

fn doing(cx: &Context, bee: &Bee) -> Span<'static> {
    if let Some(rest) = &bee.rest {
        let left = rest.until.map(|until| text::duration(until.as_second() - cx.now.as_second()) + "  ");
        return plain(t!(
            "{}{}: {}",
            "{}{} : {}",
            left.unwrap_or_default(),
            rest.vital,
            translate(&rest.reason)
        ));
    }
    match &bee.last_cycle {
        Some(cycle) if cycle.state == CycleState::Running => {
            let tokens = Some(cycle.spending.tokens())
                .filter(|tokens| *tokens > 0)
                .map(|tokens| text::count(tokens, "token") + "  ");
            plain(format!("{}  {}{}", cycle.elapsed(cx.now), tokens.unwrap_or_default(), cycle.title))
        }
        Some(cycle) if bee.settings.about.is_empty() => {
            plain(format!("cycle {} {} · {}", cycle.id, masculine_term(cycle.state.into()), cycle.title))
                .style(cx.theme.muted)
        }
        _ => plain(&bee.settings.about).style(cx.theme.muted),
    }
}

fn what_next(cx: &Context, frame: &mut Frame, area: Rect) {
    let gauges = bees::current(cx).map(|bee| zones::gauges(cx, bee, area.width)).unwrap_or_default();
    let block = widgets::panel(&cx.theme, tr("What next", "Et ensuite"), false).title_bottom(gauges);
    frame.render_widget(Paragraph::new(next_steps(cx, block.inner(area).width)).block(block), area);
}

/// Until a cycle has run, the log's place says how to get one.
fn next_steps(cx: &Context, width: u16) -> Vec<Line<'static>> {
    let theme = &cx.theme;
    if !cx.may(Right::Operate) {
        return widgets::paragraph(
            tr(
                "The log of the newest cycle shows here, once there is one.",
                "Le log du dernier cycle viendra ici, dès qu'il y en aura un.",
            ),
            width,
            theme.muted,
        );
    }
    let bee = bees::current(cx).map(|bee| &bee.name);
    let open_missions =
        || cx.live.missions.iter().filter(|mission| Some(&mission.bee) == bee && !mission.state.has_ended());
    let steps = [
        (
            bees::ADD.name,
            bee.is_some(),
            tr(
                "Add a bee: an agent that works unattended, in a sandbox. Its API key stays outside.",
                "Ajoutez une abeille : un agent qui travaille seul, dans un enclos. Sa clé d'API reste dehors.",
            ),
        ),
        (
            missions::NEW.name,
            open_missions().next().is_some(),
            tr(
                "Write it a mission. The text is sealed, so nobody can change it unseen.",
                "Écrivez-lui une mission. Le texte est scellé : nul ne peut le changer en secret.",
            ),
        ),
        (
            proposals::REVIEW_NEXT.name,
            open_missions().any(|mission| mission.decided_by.is_some()),
            tr(
                "Read and approve the mission. Its log then shows here, live.",
                "Lisez et approuvez la mission. Son log s'affiche alors ici, en direct.",
            ),
        ),
    ];
    let step = |(command, done, words): (&str, bool, &str)| {
        let (lead, style) = if done {
            (Span::styled("✓  ", theme.good), theme.muted)
        } else {
            (Span::styled(format!("{}  ", cx.keys.of(command)), theme.accent), Style::new())
        };
        [Line::default()].into_iter().chain(hanging(lead, words, width, style))
    };
    steps.into_iter().flat_map(step).collect()
}
