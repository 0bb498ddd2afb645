//! What waits, as the rows of a table: for the inbox, and without headings for the overview.
//! However narrow it is, finished work keeps its check, size, time and cost.

use std::path::Path;

use ratatui::text::Span;

use crate::base::language::{t, tr};
use crate::protocol::{Mission, MissionState};
use crate::ui::console::context::Context;
use crate::ui::console::context::waiting::{Item, Waiting};
use crate::ui::console::widgets::parts::{self, badge, plain};
use crate::ui::console::widgets::table::{self, Column, HIDDEN};
use crate::ui::console::widgets::work;

const COLUMNS: usize = 10;
const HOST: usize = 0;
const KIND: usize = 1;
const SINCE: usize = 2;
const FROM: usize = 3;
const WHAT: usize = 4;
const SOURCE: usize = 5;
const CHECK: usize = 6;
const SIZE: usize = 7;
const TIME: usize = 8;

const WIDEST_SUBJECT: u16 = 64;

/// What gives way to leave room for the subject, in this order, and how much room it is worth.
const SPARED: [(Spared, u16); 6] = [
    (Spared::Shortened(SIZE), 44),
    (Spared::Hidden(SINCE), 30),
    (Spared::Hidden(SOURCE), 28),
    (Spared::Hidden(FROM), 24),
    (Spared::Shortened(KIND), 22),
    (Spared::Shortened(CHECK), 22),
];

#[derive(Clone, Copy)]
enum Spared {
    Hidden(usize),
    Shortened(usize),
}

pub struct Rows<'a> {
    cx: &'a Context,
    pub columns: [Column; COLUMNS],
    is_short: [bool; COLUMNS],
}

impl<'a> Rows<'a> {
    pub fn new(cx: &'a Context, rows: &[&Waiting], width: u16, is_headed: bool) -> Self {
        let headings = [
            tr("HOST", "HÔTE"),
            tr("KIND", "GENRE"),
            tr("SINCE", "DEPUIS"),
            tr("FROM", "DE"),
            tr("WHAT", "QUOI"),
            tr("PROJECT", "PROJET"),
            tr("CHECK", "VÉRIF."),
            tr("SIZE", "TAILLE"),
            tr("TIME", "DURÉE"),
            tr("COST", "COÛT"),
        ];
        let has_work = rows.iter().any(|row| matches!(row.own_item(), Some(Item::Decision(_))));
        let mut shape = Self { cx, columns: [("", 0); COLUMNS], is_short: [false; COLUMNS] };
        let fit = |shape: &Self, at: usize| {
            let heading = if is_headed && (at <= WHAT || has_work) { headings[at] } else { "" };
            match at {
                WHAT => (heading, 0),
                HOST if !cx.hosts.are_several() => (heading, HIDDEN),
                SINCE | FROM if !is_headed => (heading, HIDDEN),
                _ => table::fitted(heading, rows.iter().map(|row| shape.cell(row, at))),
            }
        };
        shape.columns = std::array::from_fn(|at| fit(&shape, at));
        for (spared, least) in SPARED {
            match spared {
                _ if table::left_over(&shape.columns, width) >= least => {}
                Spared::Hidden(at) => shape.columns[at].1 = HIDDEN,
                Spared::Shortened(at) => {
                    shape.is_short[at] = true;
                    shape.columns[at] = fit(&shape, at);
                }
            }
        }
        table::air(&mut shape.columns, width, 30);
        if shape.columns[COLUMNS - 1].1 != HIDDEN {
            // On a wide screen, the figures stay near their subject.
            shape.columns[COLUMNS - 1].1 +=
                table::left_over(&shape.columns, width).saturating_sub(WIDEST_SUBJECT);
        }
        shape
    }

    pub fn cells(&self, row: &Waiting) -> [Span<'static>; COLUMNS] {
        std::array::from_fn(|at| self.cell(row, at))
    }

    fn cell(&self, row: &Waiting, at: usize) -> Span<'static> {
        let cx = self.cx;
        let work = if let Some(Item::Decision(id)) = row.own_item() { cx.mission(id) } else { None };
        match (at, work) {
            (HOST, _) => match cx.hosts.all.get(row.host.unwrap_or(cx.hosts.own)) {
                Some(host) if host.reach.is_trouble() => plain(&host.name).style(cx.theme.bad),
                host => plain(host.map_or("", |host| &host.name)),
            },
            (KIND, _) => parts::sign_if(self.is_short[KIND], self.kind(row, work)),
            (SINCE, _) => plain(parts::when(cx, row.since)),
            (FROM, _) => plain(&row.from),
            (WHAT, _) => plain(match row.item.mission() {
                Some(id) => format!("#{id} {}", row.text),
                None if self.columns[FROM].1 == HIDDEN => t!("{}: {}", "{} : {}", row.from, row.text),
                None => row.text.clone(),
            }),
            (_, None) => Span::default(),
            (SOURCE, Some(mission)) => self.source(mission),
            (CHECK, Some(mission)) if mission.check.is_some() => {
                parts::sign_if(self.is_short[CHECK], parts::check_badge(&cx.theme, mission))
            }
            (CHECK, Some(_)) => Span::styled(
                if self.is_short[CHECK] { "–" } else { tr("– none", "– aucune") },
                cx.theme.muted,
            ),
            (SIZE, Some(mission)) => work::size(mission, self.is_short[SIZE]),
            (TIME, Some(mission)) => work::time(cx, mission),
            (_, Some(mission)) => work::cost(mission),
        }
    }

    fn kind(&self, row: &Waiting, work: Option<&Mission>) -> Span<'static> {
        let theme = &self.cx.theme;
        let went_wrong =
            work.is_some_and(|mission| mission.state != MissionState::Done || mission.obstacle.is_some());
        let (sign, style) = match (row.severity, row.item) {
            (Some(severity), _) => parts::severity(theme, severity),
            (None, Item::Question(_)) => ("?", theme.accent),
            (None, Item::Host(_)) => ("↗", theme.accent),
            (None, Item::Decision(_)) if went_wrong => ("✗", theme.bad),
            (None, Item::Decision(_)) => ("●", theme.accent),
            (None, _) => ("◆", theme.accent),
        };
        badge(sign, row.item.word(), style)
    }

    /// Its project; or else the folder of its repository, or that it made plain files.
    fn source(&self, mission: &Mission) -> Span<'static> {
        let folder =
            mission.cargo.repo.as_ref().map(|repo| Path::new(&repo.path).file_name().unwrap_or_default());
        match (&mission.project, folder) {
            (Some(project), _) => plain(project),
            (None, Some(folder)) => plain(format!("{}/", folder.display())).style(self.cx.theme.muted),
            (None, None) => plain(tr("(files)", "(fichiers)")).style(self.cx.theme.muted),
        }
    }
}
