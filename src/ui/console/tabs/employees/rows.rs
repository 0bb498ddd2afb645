//! A Cell as a row of a list: its filter, its orders and its badges.
//! It never shows the Gateway of a disabled Cell as up.

use ratatui::text::Span;

use crate::base::language::Words;
use crate::protocol::{Cell, GatewayState, Readiness};
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::{BY_STATE, ListId, Listed, Sort, SortKey, filter_words};
use crate::ui::console::widgets::list;
use crate::ui::console::widgets::parts::badge;
use crate::ui::kit::Theme;

pub const EMPTY: Words = Words(
    "No employees yet. Each gets a Cell: their own account and their own AI.\n\
     The host must first have had `sudo opencomb setup`.",
    "Aucun employé encore. Chacun reçoit une Cell : son propre compte et sa propre IA.\n\
     L'hôte doit d'abord avoir reçu `sudo opencomb setup`.",
);

impl Listed for Cell {
    const LIST: ListId = "cells";
    const SORTS: &[Sort<Self>] = &[
        (BY_STATE, |cell| SortKey::amount(cell.state as u64)),
        (Words("memory", "mémoire"), |cell| {
            SortKey::amount(cell.gateway.as_ref().map_or(0, |report| report.memory_bytes))
        }),
        (Words("turns", "tours"), |cell| {
            SortKey::amount(cell.gateway.as_ref().map_or(0, |report| report.turns))
        }),
    ];

    fn id(&self) -> String {
        self.name.to_string()
    }

    fn words(&self) -> String {
        filter_words(&[&self.name, &self.state, &self.standing(), &self.full_name, &self.email])
    }
}

pub fn current(cx: &Context) -> Option<&Cell> {
    cx.lists.current(&cx.live.cells)
}

pub fn name_width(cx: &Context) -> u16 {
    list::name_width(cx.live.cells.iter().map(|cell| &*cell.name))
}

pub fn readiness(theme: &Theme, state: Readiness) -> Span<'static> {
    match state {
        Readiness::Ready => badge("●", state, theme.good),
        Readiness::NotReady => badge("○", state, theme.warn),
        Readiness::Failed => badge("✗", state, theme.bad),
    }
}

pub fn gateway(theme: &Theme, cell: &Cell) -> Span<'static> {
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
