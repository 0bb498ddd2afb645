//! The columns of the list of missions.
//! However narrow it is, a mission keeps its project, check, delivery, time and cost.

use ratatui::text::Span;

use crate::base::language::tr;
use crate::protocol::Mission;
use crate::ui::console::context::Context;
use crate::ui::console::widgets::parts::{self, plain};
use crate::ui::console::widgets::table::{self, Column, HIDDEN};
use crate::ui::console::widgets::work;

const COLUMNS: usize = 13;
const ID: usize = 0;
const STATE: usize = 1;
const BEE: usize = 2;
const RUNS: usize = 3;
const SENT: usize = 4;
const TEINTE: usize = 5;
const PROJECT: usize = 6;
const CHECK: usize = 7;
const DELIVERY: usize = 8;
const SIZE: usize = 9;
const TIME: usize = 10;
const COST: usize = 11;
const TITLE: usize = 12;

const ROOMY_TITLE: u16 = 36;
const LEAST_TITLE: u16 = 22;

pub struct Columns<'a> {
    cx: &'a Context,
    pub columns: [Column; COLUMNS],
    /// It shows the sign of each badge, without the word.
    is_short: [bool; COLUMNS],
}

impl<'a> Columns<'a> {
    pub fn new(cx: &'a Context, rows: &[&Mission], width: u16) -> Self {
        let headings = [
            "ID",
            tr("STATE", "ÉTAT"),
            tr("BEE", "ABEILLE"),
            tr("RUNS", "CYCLES"),
            tr("SENT", "ENVOI"),
            "TEINTE",
            tr("PROJECT", "PROJET"),
            tr("CHECK", "VÉRIF."),
            tr("DELIVERY", "LIVRAISON"),
            tr("SIZE", "TAILLE"),
            tr("TIME", "DURÉE"),
            tr("COST", "COÛT"),
            tr("TITLE", "TITRE"),
        ];
        let mut shape = Self { cx, columns: [("", 0); COLUMNS], is_short: [false; COLUMNS] };
        let fit = |shape: &Self, at: usize| match at {
            TITLE => (headings[at], 0),
            _ => table::fitted(headings[at], rows.iter().map(|row| shape.cell(row, at))),
        };
        shape.columns = std::array::from_fn(|at| fit(&shape, at));
        let is_unused = |at: &usize| rows.iter().all(|row| shape.cell(row, *at).content.is_empty());
        let unused = Vec::from_iter([SIZE, TEINTE, PROJECT, CHECK].into_iter().filter(is_unused));
        let spared = [RUNS, SENT].into_iter().chain(unused).chain([SIZE]).map(|at| (at, ROOMY_TITLE));
        for (at, least) in spared.chain([(TEINTE, LEAST_TITLE), (BEE, LEAST_TITLE)]) {
            if table::left_over(&shape.columns, width) < least {
                shape.columns[at].1 = HIDDEN;
            }
        }
        for at in [CHECK, STATE] {
            if table::left_over(&shape.columns, width) < LEAST_TITLE && shape.columns[at].1 != HIDDEN {
                shape.is_short[at] = true;
                shape.columns[at] = fit(&shape, at);
            }
        }
        table::air(&mut shape.columns, width, ROOMY_TITLE);
        shape
    }

    /// `file` is the changed file by which a search found it.
    pub fn cells(&self, mission: &Mission, file: Option<&str>) -> [Span<'static>; COLUMNS] {
        let mut cells = std::array::from_fn(|at| self.cell(mission, at));
        if let Some(file) = file {
            cells[TITLE] = plain(format!("{} · {file}", mission.title_in_lists()));
        }
        cells
    }

    fn cell(&self, mission: &Mission, at: usize) -> Span<'static> {
        let (cx, theme) = (self.cx, &self.cx.theme);
        match at {
            ID => plain(mission.id),
            STATE => parts::sign_if(self.is_short[at], parts::mission_badge(theme, mission)),
            BEE => plain(&mission.bee),
            RUNS => plain(format!("{}/{}", mission.runs, mission.limits.cycles)),
            SENT => plain(parts::when(cx, mission.created)),
            TEINTE => parts::teinte(theme, &mission.teinte),
            PROJECT => plain(mission.project.as_deref().unwrap_or_default()),
            CHECK => match parts::check_badge(theme, mission) {
                words if self.is_short[at] && words.content.starts_with(char::is_alphabetic) => {
                    words.content("–")
                }
                badge => parts::sign_if(self.is_short[at], badge),
            },
            DELIVERY => parts::delivery_badge(theme, mission),
            SIZE => work::size(mission, true),
            TIME => work::time(cx, mission),
            COST => work::cost(mission),
            _ => plain(mission.title_in_lists()),
        }
    }
}
