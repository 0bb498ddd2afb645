//! The Gateways tab: each Cell's Gateway, over its operational log.
//! Its figures are the keeper's word, and are never shown as a check.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::employees::{self, EMPTY, current, gateway, name_width};
use super::spec::TabSpec;
use crate::base::language::{Words, t, tr};
use crate::base::text;
use crate::protocol::{GatewayReport, LogId};
use crate::ui::console::commands::general;
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::Listing;
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pane::{Focus, Page, Pane, PaneId, Tab};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::log;
use crate::ui::console::widgets::parts::plain;
use crate::ui::kit::Key;

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Gateways", "Gateways"),
    command: "gateways",
    keys: &[Key::Char('3')],
    help: Words("Gateways", "Gateways"),
    commands: &[
        general::OPEN_LOG,
        employees::RESTART_GATEWAY,
        employees::START_GATEWAY,
        employees::STOP_GATEWAY,
        general::DESCRIBE,
    ],
    pages: &[],
    new: || Box::new(Gateways),
};

struct Gateways;

impl Pane for Gateways {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        Focus { log: current(cx).map(|cell| LogId::Gateway(cell.name.clone())), ..Focus::default() }
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        FullLog::of(self.focus(cx))
    }

    fn details(&self, cx: &Context) -> Option<Box<dyn Page>> {
        employees::checks_page(cx)
    }
}

impl Tab for Gateways {
    fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(&cx.live.cells, current(cx))
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows) = (&cx.theme, &cx.live.cells);
        let [top, bottom] = list::over_detail(cx, area, rows.len(), current(cx).is_some());
        let name = name_width(cx).max(8);
        let columns = [
            (tr("ACCOUNT", "COMPTE"), name),
            (tr("STATE", "ÉTAT"), 14),
            (tr("UP", "DEPUIS"), 7),
            (tr("MEMORY", "MÉMOIRE"), 9),
            (tr("TURNS", "TOURS"), 6),
            (tr("FAILED", "ÉCHECS"), 7),
            ("PORT", 6),
            ("VERSION", 0),
        ];
        List {
            title: tr("Gateways, as their keepers report", "Gateways, selon leurs gardiens"),
            rows,
            picked: current(cx),
            columns,
            empty: EMPTY.get(),
        }
        .draw(cx, frame, top, |cell| {
            let figure = |read: &dyn Fn(&GatewayReport) -> Option<String>| {
                plain(cell.gateway.as_ref().and_then(read).unwrap_or("–".to_owned()))
            };
            [
                plain(&cell.name),
                gateway(theme, cell),
                figure(&|report| Some(text::duration(cx.now.as_second() - report.up_since?.as_second()))),
                figure(&|report| {
                    report.pid.map(|_| t!("{} MB", "{} Mo", text::grouped(report.memory_bytes / 1_000_000)))
                }),
                figure(&|report| Some(report.turns.to_string())),
                figure(&|report| Some(report.failed_turns.to_string())),
                plain(cell.port),
                figure(&|report| report.version.clone()),
            ]
        });
        if !rows.is_empty() {
            log::draw(cx, &self.focus(cx), frame, bottom, false);
        }
    }
}
