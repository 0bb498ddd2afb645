//! The review's page: its header, its list and its sheet on the screen, and what it asks for meanwhile.
//! It holds the commit that it shows, so a decision here never covers a later one.

use std::any::Any;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use serde::de::DeserializeOwned;

use super::preamble::{self, Preamble};
use super::sheet::{Bookmark, Sheet};
use super::work::Work;
use super::{file_list, files, header};
use crate::base::language::t;
use crate::base::text;
use crate::client::mission_transfer::Changes;
use crate::model::ids::MissionId;
use crate::protocol::{DiffScope, MissionDetail, MissionTrialMerge, TrialMerge};
use crate::ui::console::comments;
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::{self, Query};
use crate::ui::console::motion::Motion;
use crate::ui::console::pages::review;
use crate::ui::console::pane::{Body, Focus, Page, PageTask, Pane, PaneId, Viewer};
use crate::ui::console::task::Task;
use crate::ui::console::widgets::layout;
use crate::ui::kit::widgets;

pub const ID: PaneId = PaneId::new("Diff", "Diff");

/// Of the sheet. Each side then has about 64 columns of code.
const WIDTH_FOR_TWO_SIDES: u16 = 140;
const WIDTH_FOR_LIST: u16 = 60;

pub struct Diff {
    pub sheet: Sheet,
    /// Her own choice. Otherwise the width decides.
    side_by_side: Option<bool>,
    hides_list: bool,
    /// The project's tip for which a trial merge was last asked.
    tried_on: Option<String>,
    trial: Option<TrialMerge>,
    /// Where to go once a new sheet has its rows.
    resume_at: Option<Bookmark>,
    /// Counts the sheets, so that colours for an earlier one are dropped.
    sheets: u64,
}

impl Diff {
    pub fn new(cx: &Context, mission: MissionId, scope: DiffScope, changes: Changes) -> Self {
        let sheet = Sheet::new(Work::new(mission, scope, changes, cx.now));
        Self {
            sheet,
            side_by_side: None,
            hides_list: false,
            tried_on: None,
            trial: None,
            resume_at: None,
            sheets: 0,
        }
    }

    pub fn work(&self) -> &Work {
        &self.sheet.work
    }

    /// Shows another diff of the same mission, at the same place, with the folds that she has opened still open.
    pub fn replace(&mut self, cx: &Context, mut other: Self) {
        let old = &self.sheet;
        let opened = old.work.patch.files.iter().zip(&old.folded).filter(|(_, is_folded)| !**is_folded);
        let opened: Vec<_> = opened
            .map(|(file, _)| file)
            .filter(|file| files::reason_to_fold(&old.work, file).is_some())
            .collect();
        for (file, is_folded) in other.sheet.work.patch.files.iter().zip(&mut other.sheet.folded) {
            *is_folded = *is_folded && !opened.iter().any(|opened| opened.path == file.path);
        }
        if old.work.tip() != other.sheet.work.tip() {
            (self.tried_on, self.trial) = (None, None);
        }
        (self.resume_at, self.sheet, self.sheets) = (old.bookmark(cx), other.sheet, self.sheets + 1);
    }

    pub fn toggle_sides(&mut self, cx: &Context) {
        self.side_by_side = Some(!self.is_side_by_side(self.areas(cx)[2]));
    }

    pub fn toggle_list(&mut self) {
        self.hides_list ^= true;
    }

    /// The files that are still folded as they started.
    pub fn unopened(&self) -> impl Iterator<Item = &str> {
        let folded =
            self.work().patch.files.iter().zip(&self.sheet.folded).filter(|(_, is_folded)| **is_folded);
        folded
            .filter(|(file, _)| files::reason_to_fold(self.work(), file).is_some())
            .map(|(file, _)| &*file.path)
    }

    fn detail<'a>(&self, cx: &'a Context) -> Option<&'a MissionDetail> {
        review::detail(cx, self.work().mission)
    }

    fn header(&self, cx: &Context) -> Vec<Line<'static>> {
        header::lines(cx, self.work(), self.detail(cx), self.trial.as_ref(), cx.size.width)
    }

    /// The header, the list and the sheet.
    fn areas(&self, cx: &Context) -> [Rect; 3] {
        let area = layout::regions(Rect::from((Position::ORIGIN, cx.size)))[2];
        let [header, rest] = area.layout(&Layout::vertical([Length(self.header(cx).len() as u16), Fill(1)]));
        let width =
            if self.hides_list || area.width < WIDTH_FOR_LIST { 0 } else { (area.width / 4).clamp(24, 44) };
        let [list, sheet] = rest.layout(&Layout::horizontal([Length(width), Fill(1)]));
        [header, list, sheet]
    }

    fn is_side_by_side(&self, sheet: Rect) -> bool {
        self.side_by_side.unwrap_or(sheet.width >= WIDTH_FOR_TWO_SIDES)
    }

    /// Asked again each time that the project's branch moves.
    fn try_merge(&mut self, cx: &Context) -> Option<PageTask> {
        let mission = &self.detail(cx)?.mission;
        let project =
            cx.live.projects.iter().find(|project| Some(&project.name) == mission.project.as_ref())?;
        let (id, tip, onto) = (mission.id, self.work().tip()?.to_owned(), Some(project.tip.clone()));
        if !mission.is_undecided() || self.tried_on == onto {
            return None;
        }
        (self.tried_on, self.trial) = (onto.clone(), None);
        let request = MissionTrialMerge { id, tip: tip.clone() };
        Some(task(Task::Request(Box::new(request.into())), move |page, trial| {
            if page.work().tip() == Some(&tip) && page.tried_on == onto {
                page.trial = trial;
            }
        }))
    }

    fn colour(&mut self) -> Option<PageTask> {
        let (lines, sheets) = (self.sheet.lines_nearby(), self.sheets);
        let excerpts = self.sheet.colours.ask(&self.sheet.work.patch, lines.into_iter());
        let receive = move |page: &mut Self, tokens: Option<_>| {
            if page.sheets == sheets {
                page.sheet.colours.receive(tokens.unwrap_or_default());
            }
        };
        (!excerpts.is_empty()).then(|| task(Task::Colour(excerpts), receive))
    }
}

/// The page does without an answer that fails.
fn task<T: DeserializeOwned>(task: Task, receive: impl FnOnce(&mut Diff, Option<T>) + 'static) -> PageTask {
    let receive = |page: &mut dyn Any, outcome: Result<_, _>| {
        if let Some(page) = page.downcast_mut() {
            receive(page, outcome.and_then(fetched::decode).ok());
        }
    };
    PageTask { task, receive: Box::new(receive) }
}

fn text_area(sheet: Rect) -> Rect {
    sheet.inner(Margin::new(2, 1))
}

impl Pane for Diff {
    fn id(&self) -> PaneId {
        ID
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        review::focus(cx, self.work().mission)
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        let log = self.detail(cx).and_then(|detail| preamble::query(cx, self.work(), detail));
        [review::query(cx, self.work().mission)].into_iter().chain(log).collect()
    }
}

impl Page for Diff {
    fn body(&self, _: &Context, _: u16) -> Body<'_> {
        Body::Own(self)
    }

    fn viewer(&mut self) -> Option<&mut dyn Viewer> {
        Some(self)
    }

    fn update(&mut self, cx: &mut Context, _: &mut usize, _: bool) {
        let (cx, area) = (&*cx, self.areas(cx)[2]);
        let mission = review::focus(cx, self.work().mission).mission;
        let comments: Vec<_> =
            mission.into_iter().flat_map(|mission| comments::of(&cx.comments, mission)).cloned().collect();
        let size = text_area(area).as_size();
        let preamble = Preamble::of(cx, self.work(), self.detail(cx), &comments, size.width);
        self.sheet.fit(cx, size, self.is_side_by_side(area), preamble, comments);
        self.resume_at.take().into_iter().for_each(|bookmark| self.sheet.go_to_bookmark(cx, &bookmark));
    }
}

impl Viewer for Diff {
    fn draw(&self, cx: &Context, frame: &mut Frame) {
        let [header, list, area] = self.areas(cx).map(|area| area.intersection(frame.area()));
        let (theme, sheet, inner) = (&cx.theme, &self.sheet, text_area(area));
        frame.render_widget(Paragraph::new(self.header(cx)), header);
        file_list::draw(cx, sheet, frame, list);
        let title = match sheet.file() {
            Some(file) => files::fit_path(&self.work().patch.files[file].path, inner.width.into()),
            None => sheet.preamble.sections.get(sheet.entry()).map_or("", |section| section.title).to_owned(),
        };
        let mut block = widgets::panel(theme, &title, true);
        if let more @ 1.. = sheet.rows_below(cx) {
            let more = text::grouped(more as u64);
            block = block.title_bottom(
                Line::styled(t!(" ↓ {more} more ", " ↓ encore {more} "), theme.accent).right_aligned(),
            );
        }
        let (lines, cursor) = sheet.screen(cx);
        frame.render_widget(Paragraph::new(lines).block(block), area);
        if let Some(row) = inner.rows().nth(cursor).filter(|row| !row.is_empty()) {
            frame.render_widget(Span::styled("▶", theme.accent), Rect { x: row.x - 1, width: 1, ..row });
        }
    }

    fn text(&self) -> Vec<String> {
        vec![self.work().patch.whole_text().to_owned()]
    }

    fn scroll(&mut self, cx: &Context, motion: Motion) {
        self.sheet.scroll(cx, motion);
    }

    fn find(&mut self, cx: &Context, backwards: bool) -> Option<bool> {
        self.sheet.find(cx, &cx.search.words, backwards, cx.search.row.is_none())
    }

    fn pick(&mut self, cx: &Context, entry: usize) {
        self.sheet.go_to_entry(cx, entry);
    }

    fn tasks(&mut self, cx: &Context) -> Vec<PageTask> {
        self.try_merge(cx).into_iter().chain(self.colour()).collect()
    }
}
