//! The Employees tab: each Cell, over its checks. The Gateways tab shares its list.
//! A Cell's state comes from root's probes, never from its keeper's word.

mod control;
mod rows;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

pub use self::control::{RESTART_GATEWAY, START_GATEWAY, STOP_GATEWAY};
pub use self::rows::{EMPTY, current, gateway, name_width, readiness};

use super::spec::TabSpec;
use crate::base::language::{Words, t, term, tr, translate};
use crate::base::text;
use crate::protocol::{Cell, DayOfSpending};
use crate::ui::console::commands::general;
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::{Listed, Listing};
use crate::ui::console::pages::details::Details;
use crate::ui::console::pane::{NamedRow, Page, Pane, PaneId, Tab};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts::{self, hanging, plain};
use crate::ui::kit::{Key, Theme, widgets};

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Employees", "Employés"),
    command: "employees",
    keys: &[Key::Char('2')],
    help: Words("Employees", "Employés"),
    commands: &[
        general::OPEN,
        control::ADD,
        control::VERIFY,
        control::DISABLE,
        RESTART_GATEWAY,
        START_GATEWAY,
        STOP_GATEWAY,
    ],
    pages: &[],
    new: || Box::new(Employees),
};

struct Employees;

impl Pane for Employees {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        checks_page(cx)
    }
}

impl Tab for Employees {
    fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(&cx.live.cells, current(cx))
    }

    fn named_rows(&self, cx: &Context) -> Vec<NamedRow> {
        let row = |cell: &Cell| NamedRow { noun: "employee", id: cell.id(), about: cell.full_name.clone() };
        cx.live.cells.iter().map(row).collect()
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows) = (&cx.theme, &cx.live.cells);
        let [top, bottom] = list::over_detail(cx, area, rows.len(), current(cx).is_some());
        let columns = [
            (tr("ACCOUNT", "COMPTE"), name_width(cx).max(8)),
            (tr("CHECKS", "CONTRÔLES"), 12),
            ("GATEWAY", 14),
            (tr("EMPLOYEE", "EMPLOYÉ"), 0),
        ];
        List { title: tr("Employees", "Employés"), rows, picked: current(cx), columns, empty: EMPTY.get() }
            .draw(cx, frame, top, |cell| {
                [
                    plain(&cell.name),
                    readiness(theme, cell.state),
                    gateway(theme, cell),
                    plain(format!("{} <{}>", cell.full_name, cell.email)),
                ]
            });
        if let Some(cell) = current(cx) {
            parts::panel(
                theme,
                frame,
                bottom,
                &t!("What the probes saw of {}", "Ce que les sondes ont vu de {}", cell.name),
                |width| checks(theme, cell, width),
            );
        }
    }
}

pub fn checks_page(cx: &Context) -> Option<Box<dyn Page>> {
    Some(Box::new(Details::of(current(cx)?, |cx, name, width| {
        Some(checks(&cx.theme, cx.live.cells.iter().find(|cell| *cell.name == *name)?, width))
    })))
}

fn checks(theme: &Theme, cell: &Cell, width: u16) -> Vec<Line<'static>> {
    let detail = cell.gateway.as_ref().and_then(|report| report.detail.as_ref());
    let mut lines = detail
        .map(|detail| {
            widgets::paragraph(
                &t!("Its keeper says: {}", "Son gardien dit : {}", translate(detail)),
                width,
                theme.warn,
            )
        })
        .unwrap_or_default();
    // What needs attention comes first, in case the rest does not fit.
    let mut checks: Vec<_> = cell.checks.iter().collect();
    checks.sort_by_key(|check| std::cmp::Reverse(check.state));
    for check in checks {
        let state = readiness(theme, check.state);
        let lead = Span::styled(format!("{:12}", state.content), state.style);
        let next_step =
            check.next_step.as_ref().map(|step| format!(" → {}", translate(step))).unwrap_or_default();
        lines.extend(hanging(
            lead,
            &t!(
                "{}: {}{next_step}",
                "{} : {}{next_step}",
                term(&check.name.to_string()),
                translate(&check.evidence)
            ),
            width,
            Style::new(),
        ));
    }
    if let Some(DayOfSpending { day, spending }) =
        cell.gateway.as_ref().and_then(|report| report.spending.first())
    {
        let (tokens, cost) = (text::count(spending.tokens(), "token"), spending.cost());
        let spent = t!("Used on {day}: {tokens}, cost {cost}", "Utilisé le {day} : {tokens}, coût {cost}");
        lines.extend(widgets::paragraph(&spent, width, theme.muted));
    }
    if let Some(terms) = cell.terms.words() {
        lines.extend(widgets::paragraph(&t!("Terms: {terms}", "Conditions : {terms}"), width, theme.muted));
    }
    lines
}
