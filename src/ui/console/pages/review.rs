//! A mission's facts, report and text: in brief for a tab, and whole as the page on which it is approved.
//! The text is shown as its source, never as rendered Markdown, which would hide comments and links.

use ratatui::style::Style;
use ratatui::text::Line;

use super::log::FullLog;
use crate::base::language::{t, tr};
use crate::base::text;
use crate::model::ids::MissionId;
use crate::model::mission::Draft;
use crate::protocol::{Facts, LogId, Mission, MissionDetail, MissionShow, MissionState};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::pane::{Body, Focus, Page, Pane, PaneId};
use crate::ui::console::widgets::layout;
use crate::ui::console::widgets::parts::{self, heading};
use crate::ui::console::widgets::tree::tree;
use crate::ui::kit::widgets;

pub const ID: PaneId = PaneId::new("Review", "Relecture");

pub struct Review {
    mission: MissionId,
    /// The digest of the text that was last shown.
    shown: Option<String>,
    /// The digest whose text has been on screen to its end.
    read: Option<String>,
}

impl Review {
    pub fn open(mission: MissionId) -> Box<dyn Page> {
        Box::new(Self { mission, shown: None, read: None })
    }
}

impl Pane for Review {
    fn id(&self) -> PaneId {
        ID
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        focus(cx, self.mission)
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        queries(cx, self.mission)
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        Some(FullLog::open(LogId::Cycle(*detail(cx, self.mission)?.cycle_ids.last()?)))
    }

    fn has_been_read(&self, cx: &Context) -> bool {
        detail(cx, self.mission).is_some_and(|detail| self.read.as_ref() == Some(&detail.digest))
    }
}

impl Page for Review {
    fn title(&self, _: &Context) -> String {
        format!("Mission {}", self.mission)
    }

    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        Body::Lines(with_facts(cx, self.mission, width, |detail| {
            let walls = cx.bee_called(&detail.mission.bee).map(|bee| bee.walls()).unwrap_or_default();
            let mut facts = facts(cx, detail);
            parts::insert_after(&mut facts, "bee", [("walls", walls)]);
            if !detail.check_logs.is_empty() {
                let key = cx.keys.of("check-log");
                for (_, check) in
                    facts.iter_mut().filter(|(label, check)| *label == "check" && !check.is_empty())
                {
                    *check += &t!(" · {key} shows the latest log", " · {key} montre le dernier log");
                }
            }
            facts
        }))
    }

    /// An approval is for text that has been shown, so this notes when the reader reaches its end.
    fn update(&mut self, cx: &mut Context, scroll: &mut usize, covered: bool) {
        let Some(MissionDetail { digest, mission, .. }) = detail(cx, self.mission) else { return };
        // A rework makes a revision too, but one that needs no approval.
        let (digest, is_proposed) = (digest.clone(), mission.state == MissionState::Proposed);
        if self.shown.replace(digest.clone()).is_some_and(|shown| shown != digest) && is_proposed {
            *scroll = 0;
            cx.complain(tr(
                "This mission has a new revision. Read it again.",
                "Cette mission a une nouvelle révision. Relisez-la.",
            ));
        }
        let area = layout::page_area(cx.size);
        if !covered && !area.is_empty() && *scroll >= self.body(cx, area.width).last_scroll(area) {
            self.read = Some(digest);
        }
    }
}

/// A step is shown with its goal's tree.
pub fn queries(cx: &Context, id: MissionId) -> Vec<Query> {
    [id].into_iter().chain(focus(cx, id).mission.and_then(Mission::goal)).map(|id| query(cx, id)).collect()
}

/// Its answer is not kept off screen, so the seal is checked again at each look.
pub fn query(cx: &Context, id: MissionId) -> Query {
    match live_row(cx, id) {
        // With no change to the row, a goal's steps move on, its plan can be edited, and a check can get a log.
        Some(row) if row.has_open_plan() || row.stage.is_some() => {
            Query::new(MissionShow { id }, (row.clone(), cx.now.as_second()))
        }
        row => Query::of_row(MissionShow { id }, row, cx.now),
    }
}

/// Of a page about this mission.
pub fn focus(cx: &Context, id: MissionId) -> Focus<'_> {
    let fetched = || detail(cx, id).map(|detail| &detail.mission);
    Focus { mission_id: Some(id), ..Focus::on_mission(live_row(cx, id).or_else(fetched)) }
}

pub fn detail(cx: &Context, id: MissionId) -> Option<&MissionDetail> {
    cx.fetched.get(MissionShow { id })
}

/// Only the facts that need attention.
pub fn preview(cx: &Context, id: MissionId, width: u16) -> Vec<Line<'static>> {
    with_facts(cx, id, width, |detail| {
        let notable = |(label, _): &(&str, String)| {
            matches!(
                *label,
                "reason" | "waits for" | "Teinte" | "results" | "next round" | "branch" | "made" | "left out"
            ) || matches!(
                *label,
                "check" | "refused" | "pull request" | "flagged" | "project" | "issue" | "lacks" | "notice"
            ) || (*label == "seal" && detail.seal_error.is_some())
        };
        facts(cx, detail).into_iter().filter(notable).collect()
    })
}

/// With the warnings that bear on its approval, and on the decision.
fn facts(cx: &Context, detail: &MissionDetail) -> Facts {
    let mut facts = detail.facts();
    let proposed = detail.text.as_deref().filter(|_| detail.mission.state == MissionState::Proposed);
    let notices = proposed.into_iter().flat_map(Draft::notices).map(|notice| ("notice", notice));
    if detail.mission.has_plan_to_approve() {
        let key = cx.keys.of("plan");
        for (_, what) in facts.iter_mut().filter(|(label, what)| *label == "waits for" && !what.is_empty()) {
            *what += &t!(" · {key} shows it", " · {key} le montre");
        }
    }
    let lacks = detail.lacks.iter().map(|lack| ("lacks", lack.clone()));
    parts::insert_after(&mut facts, "project", lacks.chain(notices));
    parts::insert_after(
        &mut facts,
        "pull request",
        [("flagged", text::one_line(&detail.flagged().join(", ")))],
    );
    facts
}

fn live_row(cx: &Context, id: MissionId) -> Option<&Mission> {
    cx.live.missions.iter().find(|mission| mission.id == id)
}

fn with_facts(
    cx: &Context,
    id: MissionId,
    width: u16,
    facts: impl Fn(&MissionDetail) -> Facts,
) -> Vec<Line<'static>> {
    let theme = &cx.theme;
    parts::answered(theme, cx.fetched.outcome(MissionShow { id }), width, |detail| {
        let mut lines = parts::facts(theme, facts(detail), width);
        let goal = detail.mission.goal().map_or(Some(detail), |goal| self::detail(cx, goal));
        let steps = goal.map(|goal| tree(theme, goal, Some(id), width)).unwrap_or_default();
        lines.extend((!lines.is_empty() && !steps.is_empty()).then(Line::default));
        lines.extend(steps);
        // A cycle that hands in a plan is not counted.
        let report =
            detail.report.as_ref().filter(|_| detail.mission.runs > 0 || detail.mission.plan.is_some());
        for (title, text) in
            [(tr("Report", "Rapport"), report), (tr("Sealed text", "Texte scellé"), detail.text.as_ref())]
        {
            let Some(text) = text else { continue };
            lines.extend((!lines.is_empty()).then(Line::default));
            lines.push(heading(theme, title, width));
            lines.extend(widgets::paragraph(text.trim_end_matches('\n'), width, Style::new()));
        }
        lines
    })
}
