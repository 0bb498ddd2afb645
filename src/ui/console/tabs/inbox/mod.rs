//! The Inbox tab: all that waits for a person, over the picked item. The overview shows it in brief.
//! A proposal is never approved here, but on a page that shows its whole text.

mod rows;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use self::rows::Rows;
use super::spec::TabSpec;
use super::{alerts, egress};
use crate::base::language::{Words, t, tr};
use crate::model::ids::{MissionId, QuestionId};
use crate::protocol::{Question, Right};
use crate::ui::console::commands::{batch, decisions, general, missions, plans, results};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::lists::{ListId, Listed, Listing, Sort, SortKey, filter_words};
use crate::ui::console::context::waiting::{Item, Waiting};
use crate::ui::console::pages::plan::PlanPage;
use crate::ui::console::pages::question::QuestionPage;
use crate::ui::console::pages::review::{self, Review};
use crate::ui::console::pane::{Focus, Page, Pane, PaneId, Tab};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts;
use crate::ui::console::widgets::table::Table;
use crate::ui::kit::{Key, widgets};

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Inbox", "À traiter"),
    command: "inbox",
    keys: &[Key::Char('i')],
    help: Words("Inbox: all that waits for a person", "À traiter : tout ce qui attend quelqu'un"),
    commands: &[
        batch::APPROVE,
        batch::REJECT,
        plans::SHOW,
        missions::SHOW_DIFF,
        decisions::REWORK,
        decisions::MERGE,
        decisions::PULL_REQUEST,
        results::TAKE,
        decisions::DISCARD,
        general::OPEN,
        batch::MARK,
        decisions::CHECK_LOG,
        decisions::CHECK_AGAIN,
        batch::MARK_ALL,
    ],
    pages: &[],
    new: || Box::new(Inbox),
};

struct Inbox;

impl Listed for Waiting {
    const LIST: ListId = "inbox";
    const SORTS: &[Sort<Self>] = &[
        (Words("kind", "genre"), |row| SortKey::name(row.item.word())),
        (Words("origin", "origine"), |row| SortKey::name(&row.from)),
    ];

    fn id(&self) -> String {
        row_id(self.host, self.item)
    }

    fn words(&self) -> String {
        let id = self.item.mission().map(|id| format!("#{id}")).unwrap_or_default();
        filter_words(&[&self.item.word(), &self.from, &id, &self.text, &self.about])
    }

    fn mark(&self) -> Option<MissionId> {
        self.own_item()?.mission()
    }
}

pub fn row_id(host: Option<usize>, item: Item) -> String {
    host.map_or_else(|| format!("{item:?}"), |host| format!("{host} {item:?}"))
}

fn current(cx: &Context) -> Option<&Waiting> {
    cx.lists.current(&cx.waiting)
}

fn current_mission(cx: &Context) -> Option<MissionId> {
    current(cx)?.own_item()?.mission()
}

impl Pane for Inbox {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        let focus = current_mission(cx).map(|id| review::focus(cx, id)).unwrap_or_default();
        Focus { marked: Some(&cx.lists.of(Waiting::LIST).marked), ..focus }
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        Vec::from_iter(current_mission(cx).map(|id| review::query(cx, id)))
    }

    fn elsewhere(&self, cx: &Context) -> Option<(usize, Item)> {
        current(cx).and_then(|row| Some((row.host?, row.item)))
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        Some(match current(cx)?.own_item()? {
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
        let [top, bottom] = list::over_preview(cx, area, rows.len(), picked.is_some());
        let shape = Rows::new(cx, &list::around_pick(cx, rows, picked), top.width.saturating_sub(4), true);
        let empty = tr(
            "Nothing waits. Missions and plans to approve, work to decide on, questions, requests for a host and alerts show here.",
            "Rien n'attend. Les missions et les plans à approuver, le travail à décider, les questions, les demandes d'hôte et les alertes viennent ici.",
        );
        let list = List { title: TAB.id.name(), rows, picked, columns: shape.columns, empty };
        list.draw(cx, frame, top, |row| shape.cells(row));
        if let Some(row @ Waiting { item, .. }) = picked {
            let title = format!(
                "{} {}",
                if let Item::Plan(_) | Item::Decision(_) = item { "mission" } else { item.word() },
                item.number()
            );
            parts::panel(theme, frame, bottom, &title, |width| match row.host {
                Some(host) => preview_of_elsewhere(cx, row, host, width),
                None => preview(cx, *item, width).unwrap_or_default(),
            });
        }
    }
}

/// The first rows, whatever the tab's own filter is.
pub fn summary(cx: &Context, frame: &mut Frame, area: Rect) {
    let (theme, all, key) = (&cx.theme, &cx.waiting, cx.keys.of(TAB.command));
    let title =
        if cx.may(Right::Operate) { tr("Needs you", "Vous attend") } else { tr("Waiting", "En attente") };
    let mut block = widgets::panel(theme, title, false);
    let inner = block.inner(area);
    let (shown, hidden) = all.split_at(all.len().min(inner.height.into()));
    let way_in = match hidden.len() {
        0 => t!(" {key} opens the inbox ", " {key} pour traiter "),
        more => t!(" {more} more: {key} opens the inbox ", " {more} de plus : {key} pour traiter "),
    };
    if !all.is_empty() {
        block = block.title_bottom(Line::styled(way_in, theme.muted).right_aligned());
    }
    frame.render_widget(block, area);
    if all.is_empty() {
        return frame.render_widget(Line::styled(tr("✓ Nothing.", "✓ Rien."), theme.muted), inner);
    }
    let shape = Rows::new(cx, &Vec::from_iter(shown), inner.width, false);
    let table = Table::new(&shape.columns, inner);
    shown.iter().zip(inner.rows()).for_each(|(row, place)| table.draw_row(frame, place, shape.cells(row)));
}

fn question(cx: &Context, id: QuestionId) -> Option<&Question> {
    cx.live.questions.iter().find(|question| question.id == id)
}

fn preview_of_elsewhere(cx: &Context, row: &Waiting, host: usize, width: u16) -> Vec<Line<'static>> {
    let (host, key) = (&cx.hosts.all[host].name, cx.keys.of(general::OPEN.name));
    let way = t!("It waits on {host}. {key} opens it there.", "Cela attend sur {host}. {key} l'y ouvre.");
    let mut lines = widgets::paragraph(&way, width, cx.theme.accent);
    lines.push(Line::default());
    lines.extend(widgets::paragraph(&t!("{}: {}", "{} : {}", row.from, row.text), width, Style::new()));
    lines
}

fn preview(cx: &Context, item: Item, width: u16) -> Option<Vec<Line<'static>>> {
    let theme = &cx.theme;
    Some(match item {
        Item::Mission(id) | Item::Plan(id) | Item::Decision(id) => review::preview(cx, id, width),
        Item::Alert(id) => alerts::preview(cx, alerts::live(cx, id)?, width),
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
