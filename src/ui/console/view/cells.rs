//! The Employees and Gateways tabs. A Cell's state comes from root's probes; its Gateway's is its keeper's word.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::list::{self, List};
use super::log;
use super::parts::{self, badge, hanging, plain};
use crate::base::language::{Words, t, tr};
use crate::base::text;
use crate::protocol::{Cell, GatewayReport, GatewayState, Readiness};
use crate::ui::console::state::State;
use crate::ui::kit::{Theme, widgets};

const EMPTY: Words = Words(
    "No employees yet. Each gets a Cell: their own account and their own AI.\n\
     The host must first have had `sudo opencomb setup`.",
    "Aucun employé encore. Chacun reçoit une Cell : son propre compte et sa propre IA.\n\
     L'hôte doit d'abord avoir reçu `sudo opencomb setup`.",
);
const WIDTH_FOR_BOTH_STATES: u16 = 31;

pub fn summary(state: &State, frame: &mut Frame, area: Rect) {
    let narrow = area.width < name_width(state) + WIDTH_FOR_BOTH_STATES;
    let (theme, columns) =
        (&state.theme, [("", name_width(state)), ("", if narrow { 1 } else { 11 }), ("", 0)]);
    let list = List {
        title: tr("Employees", "Employés"),
        rows: &state.live.cells,
        picked: None,
        columns,
        empty: EMPTY.get(),
    };
    list.draw(state, frame, area, |cell| {
        [plain(&cell.name), parts::sign_if(narrow, readiness(theme, cell.state)), gateway(theme, cell)]
    });
}

pub fn employees(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.cells);
    let [top, bottom] = list::over_detail(state, area, rows.len());
    let columns = [
        (tr("ACCOUNT", "COMPTE"), name_width(state).max(8)),
        (tr("CHECKS", "CONTRÔLES"), 12),
        ("GATEWAY", 14),
        (tr("EMPLOYEE", "EMPLOYÉ"), 0),
    ];
    List { title: tr("Employees", "Employés"), rows, picked: state.cell(), columns, empty: EMPTY.get() }
        .draw(state, frame, top, |cell| {
            [
                plain(&cell.name),
                readiness(theme, cell.state),
                gateway(theme, cell),
                plain(format!("{} <{}>", cell.full_name, cell.email)),
            ]
        });
    if let Some(cell) = state.cell() {
        parts::panel(
            theme,
            frame,
            bottom,
            &t!("What the probes saw of {}", "Ce que les sondes ont vu de {}", cell.name),
            |width| checks(theme, cell, width),
        );
    }
}

pub fn gateways(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.cells);
    let [top, bottom] = list::over_detail(state, area, rows.len());
    let name = name_width(state).max(8);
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
        picked: state.cell(),
        columns,
        empty: EMPTY.get(),
    }
    .draw(state, frame, top, |cell| {
        let figure = |read: &dyn Fn(&GatewayReport) -> Option<String>| {
            plain(cell.gateway.as_ref().and_then(read).unwrap_or("–".to_owned()))
        };
        [
            plain(&cell.name),
            gateway(theme, cell),
            figure(&|report| Some(text::duration(state.now.as_second() - report.up_since?.as_second()))),
            figure(&|report| {
                report.pid.map(|_| format!("{} MB", text::grouped(report.memory_bytes / 1_000_000)))
            }),
            figure(&|report| Some(report.turns.to_string())),
            figure(&|report| Some(report.failed_turns.to_string())),
            plain(cell.port),
            figure(&|report| report.version.clone()),
        ]
    });
    if !rows.is_empty() {
        log::draw(state, frame, bottom, false);
    }
}

fn name_width(state: &State) -> u16 {
    list::name_width(state.live.cells.iter().map(|cell| &*cell.name))
}

fn readiness(theme: &Theme, state: Readiness) -> Span<'static> {
    match state {
        Readiness::Ready => badge("●", state, theme.good),
        Readiness::NotReady => badge("○", state, theme.warn),
        Readiness::Failed => badge("✗", state, theme.bad),
    }
}

fn gateway(theme: &Theme, cell: &Cell) -> Span<'static> {
    let report = cell.gateway.as_ref().filter(|_| cell.enabled);
    let (sign, style) = match report.map(|report| (report.state, report.needs_login)) {
        Some((GatewayState::Up, true) | (GatewayState::BackOff, _)) => ("!", theme.warn),
        Some((GatewayState::Up, false)) => ("▶", theme.good),
        Some((GatewayState::Starting | GatewayState::Stopping, _)) => ("◐", theme.info),
        Some((GatewayState::Down, _)) => ("✗", theme.bad),
        Some((GatewayState::Stopped, _)) | None => ("■", theme.muted),
    };
    badge(sign, cell.standing(), style)
}

pub fn checks(theme: &Theme, cell: &Cell, width: u16) -> Vec<Line<'static>> {
    let detail = cell.gateway.as_ref().and_then(|report| report.detail.as_ref());
    let mut lines = detail
        .map(|detail| {
            widgets::paragraph(
                &t!("Its keeper says: {detail}", "Son gardien dit : {detail}"),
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
        let next_step = check.next_step.as_ref().map(|step| format!(" → {step}")).unwrap_or_default();
        lines.extend(hanging(
            lead,
            &format!("{}: {}{next_step}", check.name, check.evidence),
            width,
            Style::new(),
        ));
    }
    lines
}
