//! The Overview tab, which answers "does anything need me?"
//! Until a bee is picked it follows the newest cycle, and opening that cycle's log never picks one.

mod activity;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::spec::TabSpec;
use super::{bees, employees, inbox};
use crate::base::language::{Words, term, tr};
use crate::base::text;
use crate::protocol::{Bee, CycleState, Right};
use crate::ui::console::commands::{cycles, general, keys, memory, missions, proposals, questions};
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::lists::Listing;
use crate::ui::console::context::{Context, Zoom};
use crate::ui::console::pages::horizon;
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pane::{Focus, Page, Pane, PaneId, Tab};
use crate::ui::console::widgets::log;
use crate::ui::console::widgets::parts::{self, hanging, plain};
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

const WIDTH_FOR_SPARKLINES: u16 = 64;

struct Overview;

impl Pane for Overview {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        bees::focus(cx)
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        bees::current(cx)
            .map(|bee| horizon::query(cx, bee))
            .into_iter()
            .chain([activity::query(cx)])
            .collect()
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
        match cx.zoom {
            Zoom::None => {}
            Zoom::List => return bee_list(cx, frame, area),
            Zoom::Detail => return main_pane(cx, frame, area),
        }
        let live = &cx.live;
        let columns = Layout::horizontal([Fill(1), Length((area.width * 2 / 5).min(64))]);
        let rows = live.bees.len().max(cx.waiting.len()).clamp(3, usize::from(area.height / 4).max(3)) as u16;
        let [top, bottom] = area.layout(&Layout::vertical([Length(rows + 2), Fill(1)]));
        let [list, waiting] = top.layout(&columns);
        bee_list(cx, frame, list);
        inbox::summary(cx, frame, waiting);

        let [main, aside] = bottom.layout(&columns);
        let employees =
            if live.cells.is_empty() { 0 } else { (live.cells.len() as u16 + 2).min(aside.height / 3) };
        let [employees, memory, pulse] =
            aside.layout(&Layout::vertical([Length(employees), Fill(1), Length(activity::HEIGHT)]));
        employees::summary(cx, frame, employees);
        horizon::summary(cx, bees::current(cx), frame, memory);
        activity::summary(cx, frame, pulse);
        main_pane(cx, frame, main);
    }
}

fn bee_list(cx: &Context, frame: &mut Frame, area: Rect) {
    let wide = area.width >= WIDTH_FOR_SPARKLINES;
    let columns = [("", bees::name_width(cx)), ("", 11), ("", if wide { 8 } else { 1 }), ("", 0)];
    bees::list(cx, columns).draw(cx, frame, area, |bee| {
        let pulse = if wide { activity::of_bee(cx, &bee.name) } else { Span::default() };
        [plain(&bee.name), bees::status(&cx.theme, bee), pulse, doing(cx, bee)]
    });
}

fn doing(cx: &Context, bee: &Bee) -> Span<'static> {
    if let Some(rest) = &bee.rest {
        let left = rest.until.map(|until| text::duration(until.as_second() - cx.now.as_second()) + "  ");
        return plain(format!("{}{}: {}", left.unwrap_or_default(), rest.vital, rest.reason));
    }
    match &bee.last_cycle {
        Some(cycle) if cycle.state == CycleState::Running => {
            let tokens = Some(cycle.spending.tokens())
                .filter(|tokens| *tokens > 0)
                .map(|tokens| text::count(tokens, "token") + "  ");
            plain(format!("{}  {}{}", cycle.elapsed(cx.now), tokens.unwrap_or_default(), cycle.title))
        }
        Some(cycle) if bee.settings.about.is_empty() => {
            plain(format!("cycle {} {} · {}", cycle.id, term(cycle.state.into()), cycle.title))
                .style(cx.theme.muted)
        }
        _ => plain(&bee.settings.about).style(cx.theme.muted),
    }
}

fn main_pane(cx: &Context, frame: &mut Frame, area: Rect) {
    let focus = bees::focus(cx);
    match focus.cycle {
        Some(_) => log::draw(cx, &focus, frame, area, false),
        None => {
            parts::panel(&cx.theme, frame, area, tr("What next", "Et ensuite"), |width| next_steps(cx, width))
        }
    }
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
