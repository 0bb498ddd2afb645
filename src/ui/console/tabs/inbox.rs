//! The Inbox tab: all that waits for a person, over the picked item. The overview shows it in brief.
//! It settles nothing: each item opens the page that does.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::spec::TabSpec;
use super::{alerts, egress};
use crate::base::language::{Words, t, tr};
use crate::base::text;
use crate::model::ids::{MissionId, QuestionId};
use crate::protocol::{Question, Right};
use crate::ui::console::commands::{general, plans};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::lists::{ListId, Listed, Listing, Sort, SortKey, filter_words};
use crate::ui::console::context::waiting::{Item, Waiting};
use crate::ui::console::pages::plan::PlanPage;
use crate::ui::console::pages::question::QuestionPage;
use crate::ui::console::pages::review::{self, Review};
use crate::ui::console::pane::{Focus, Page, Pane, PaneId, Tab};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts::{self, badge, plain};
use crate::ui::kit::{Key, Theme, widgets};

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Inbox", "À traiter"),
    command: "inbox",
    keys: &[Key::Char('i')],
    help: Words("Inbox: all that waits for a person", "À traiter : tout ce qui attend quelqu'un"),
    commands: &[general::OPEN, plans::SHOW],
    pages: &[],
    new: || Box::new(Inbox),
};

const WIDTH_FOR_WORDS: u16 = 40;

struct Inbox;

impl Listed for Waiting {
    const LIST: ListId = "inbox";
    const SORTS: &[Sort<Self>] = &[
        (Words("kind", "genre"), |row| SortKey::name(row.item.word())),
        (Words("origin", "origine"), |row| SortKey::name(&row.from)),
    ];

    fn id(&self) -> String {
        format!("{:?}", self.item)
    }

    fn words(&self) -> String {
        filter_words(&[&self.item.word(), &self.from, &self.text])
    }
}

fn current(cx: &Context) -> Option<&Waiting> {
    cx.lists.current(&cx.waiting)
}

fn current_mission(cx: &Context) -> Option<MissionId> {
    if let Item::Mission(id) | Item::Plan(id) | Item::Decision(id) = current(cx)?.item {
        Some(id)
    } else {
        None
    }
}

impl Pane for Inbox {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        let mission = current_mission(cx)
            .and_then(|id| review::focus(cx, id).mission)
            .filter(|mission| mission.is_goal());
        Focus { mission_id: current_mission(cx), mission, ..Focus::default() }
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        Vec::from_iter(current_mission(cx).map(|id| review::query(cx, id)))
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        Some(match current(cx)?.item {
            Item::Mission(id) | Item::Decision(id) => Review::open(id),
            Item::Plan(goal) => PlanPage::open(goal),
            Item::Alert(id) => alerts::page(alerts::live(cx, id)?),
            Item::Host(id) => egress::page(id),
            Item::Question(id) => Box::new(QuestionPage::new(question(cx, id)?)),
        })
    }
}

impl Tab for Inbox {
    fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(&cx.waiting, current(cx))
    }

    fn count(&self, cx: &Context) -> Option<usize> {
        Some(cx.waiting.len())
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows, picked) = (&cx.theme, &cx.waiting, current(cx));
        let [top, bottom] = list::over_detail(cx, area, rows.len(), picked.is_some());
        let from = list::name_width(rows.iter().map(|row| &*row.from));
        let columns = [
            (tr("KIND", "GENRE"), 11),
            (tr("SINCE", "DEPUIS"), 7),
            (tr("FROM", "DE"), from),
            (tr("WHAT", "QUOI"), 0),
        ];
        let empty = tr(
            "Nothing waits. Missions and plans to approve, work to decide on, questions, requests for a host and alerts show here.",
            "Rien n'attend. Les missions et les plans à approuver, le travail à décider, les questions, les demandes d'hôte et les alertes viennent ici.",
        );
        let list = List { title: TAB.id.name(), rows, picked, columns, empty };
        list.draw(cx, frame, top, |row| {
            [kind(theme, row), plain(parts::when(cx, row.since)), plain(&row.from), plain(&row.text)]
        });
        if let Some(Waiting { item, .. }) = picked {
            let title = format!(
                "{} {}",
                if let Item::Plan(_) | Item::Decision(_) = item { "mission" } else { item.word() },
                item.number()
            );
            parts::panel(theme, frame, bottom, &title, |width| preview(cx, *item, width).unwrap_or_default());
        }
    }
}

pub fn summary(cx: &Context, frame: &mut Frame, area: Rect) {
    let (theme, all) = (&cx.theme, &cx.waiting);
    let title =
        if cx.may(Right::Operate) { tr("Needs you", "Vous attend") } else { tr("Waiting", "En attente") };
    let room = usize::from(area.height.saturating_sub(2));
    let shown = if all.len() > room { room.saturating_sub(1) } else { room };
    parts::panel(theme, frame, area, title, |width| {
        let line = |row: &Waiting| {
            let kind = parts::sign_if(width < WIDTH_FOR_WORDS, kind(theme, row));
            let words = if matches!(row.item, Item::Mission(_) | Item::Plan(_) | Item::Decision(_)) {
                format!(" {}", row.text)
            } else {
                format!(" {}: {}", row.from, row.text)
            };
            let words =
                plain(text::fit(&text::one_line(&words), usize::from(width).saturating_sub(kind.width())));
            Line::from(vec![kind, words])
        };
        let key = cx.keys.of(TAB.command);
        let rest = match all.len().saturating_sub(shown) {
            _ if all.is_empty() => t!("✓ Nothing.", "✓ Rien."),
            0 => String::new(),
            more => t!("and {more} more: {key}", "et {more} de plus : {key}"),
        };
        all.iter().take(shown).map(line).chain([Line::styled(rest, theme.muted)]).collect()
    });
}

fn question(cx: &Context, id: QuestionId) -> Option<&Question> {
    cx.live.questions.iter().find(|question| question.id == id)
}

fn preview(cx: &Context, item: Item, width: u16) -> Option<Vec<Line<'static>>> {
    let theme = &cx.theme;
    Some(match item {
        Item::Mission(id) | Item::Plan(id) | Item::Decision(id) => review::preview(cx, id, width),
        Item::Alert(id) => alerts::describe(theme, alerts::live(cx, id)?, width),
        Item::Host(id) => egress::describe(theme, egress::request(cx, id)?, width),
        Item::Question(id) => {
            let question = question(cx, id)?;
            let facts = vec![("mission", question.mission.to_string()), ("Teinte", question.teinte.trace())];
            let mut lines = parts::facts(theme, facts, width);
            lines.push(Line::default());
            lines.extend(widgets::paragraph(&question.text, width, Style::new()));
            lines
        }
    })
}

fn kind(theme: &Theme, row: &Waiting) -> Span<'static> {
    let (sign, style) = match (row.severity, row.item) {
        (Some(severity), _) => parts::severity(theme, severity),
        (None, Item::Question(_)) => ("?", theme.accent),
        (None, Item::Host(_)) => ("↗", theme.accent),
        (None, Item::Decision(_)) => ("●", theme.accent),
        (None, _) => ("◆", theme.accent),
    };
    badge(sign, row.item.word(), style)
}
