//! A goal's plan, with each step's whole text: the page on which it is approved.
//! Only our own headings start at the margin, so no text can pass for another step.

use std::mem;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::review;
use crate::base::language::{t, tr};
use crate::model::ids::MissionId;
use crate::protocol::{Plan, PlanShow, PlanState, PlanStep};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::pane::{Body, Focus, Page, Pane, PaneId};
use crate::ui::console::widgets::{layout, parts};
use crate::ui::kit::Theme;

pub const ID: PaneId = PaneId::new("Plan", "Plan");

pub struct PlanPage {
    pub goal: MissionId,
    /// The step that an edit is about, by its place.
    picked: usize,
    must_reveal: bool,
    /// The digest of the plan that was last shown.
    shown: Option<String>,
    /// The digest whose plan has been on screen to its end.
    read: Option<String>,
}

impl PlanPage {
    pub fn open(goal: MissionId) -> Box<dyn Page> {
        Box::new(Self { goal, picked: 0, must_reveal: false, shown: None, read: None })
    }

    pub fn pick_next(&mut self) {
        (self.picked, self.must_reveal) = (self.picked + 1, true);
    }

    pub fn picked<'a>(&self, plan: &'a Plan) -> Option<&'a PlanStep> {
        plan.steps.get(self.picked % plan.steps.len().max(1))
    }

    /// With the row of the picked step's heading.
    fn lines(&self, theme: &Theme, plan: &Plan, width: u16) -> (Vec<Line<'static>>, usize) {
        let (mut lines, mut picked_row) = (parts::facts(theme, plan.facts(), width), 0);
        let picked = self.picked(plan).filter(|_| plan.state == PlanState::Proposed);
        for step in &plan.steps {
            lines.push(Line::default());
            let is_picked = picked == Some(step);
            picked_row = if is_picked { lines.len() } else { picked_row };
            let sign = Span::styled(if is_picked { "▶ " } else { "▷ " }, theme.accent);
            lines.extend(parts::hanging(sign, &step.heading(), width, theme.accent));
            for line in step.text.lines() {
                lines.extend(parts::hanging(Span::raw("    "), line, width, Style::new()));
            }
        }
        (lines, picked_row)
    }
}

impl Pane for PlanPage {
    fn id(&self) -> PaneId {
        ID
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        review::focus(cx, self.goal)
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        vec![Query::new(PlanShow { goal: self.goal }, cx.now.as_second())]
    }

    fn has_been_read(&self, cx: &Context) -> bool {
        plan(cx, self.goal).is_some_and(|plan| self.read.as_ref() == Some(&plan.digest))
    }
}

impl Page for PlanPage {
    fn title(&self, _: &Context) -> String {
        t!("Plan of mission {}", "Plan de la mission {}", self.goal)
    }

    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        let outcome = cx.fetched.outcome(PlanShow { goal: self.goal });
        Body::Lines(parts::answered(&cx.theme, outcome, width, |plan| self.lines(&cx.theme, plan, width).0))
    }

    /// An approval is for a plan that has been shown, so this notes when the reader reaches its end.
    fn update(&mut self, cx: &mut Context, scroll: &mut usize, covered: bool) {
        let Some(plan) = plan(cx, self.goal) else { return };
        let (area, digest) = (layout::page_area(cx.size), plan.digest.clone());
        let (lines, picked_row) = self.lines(&cx.theme, plan, area.width);
        let last_scroll = Body::Lines(lines).last_scroll(area);
        if mem::take(&mut self.must_reveal) {
            *scroll = picked_row.min(last_scroll);
        }
        if self.shown.replace(digest.clone()).is_some_and(|shown| shown != digest) {
            *scroll = 0;
            cx.complain(tr(
                "This plan has a new revision. Read it again.",
                "Ce plan a une nouvelle révision. Relisez-le.",
            ));
        }
        if !covered && !area.is_empty() && *scroll >= last_scroll {
            self.read = Some(digest);
        }
    }
}

pub fn plan(cx: &Context, goal: MissionId) -> Option<&Plan> {
    cx.fetched.get(PlanShow { goal })
}
