//! A mission's result, terms, text and seal, in that order: in brief for a tab, and whole as the page on which it is
//! approved.
//! The text is shown as its source, never as rendered Markdown, which would hide comments and links.

use ratatui::style::Style;
use ratatui::text::Line;

use super::log::FullLog;
use super::reading::shows_its_end;
use crate::base::language::{Words, t, tr};
use crate::base::text;
use crate::model::ids::MissionId;
use crate::model::mission::Draft;
use crate::protocol::{Facts, LogId, Mission, MissionDetail, MissionShow, MissionState};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::pane::{Body, Focus, Page, Pane, PaneId};
use crate::ui::console::widgets::parts::{self, heading};
use crate::ui::console::widgets::tree::tree;
use crate::ui::console::widgets::work;
use crate::ui::kit::widgets;

pub const ID: PaneId = PaneId::new("Review", "Relecture");

/// The facts that are its result, in this order. The others are its terms, but for `SEALS`.
const RESULT: [&str; 15] = [
    "state",
    "reason",
    "waits for",
    "refused",
    "check",
    "delivery",
    "pull request",
    "branch",
    "flagged",
    "made",
    "left out",
    "kept in",
    "results",
    "duration",
    "cost",
];
const SEALS: [&str; 2] = ["seal", "digest"];
const SEALED_TEXT: Words = Words("Sealed text", "Texte scellé");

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
    fn title(&self, cx: &Context) -> String {
        let title = self.focus(cx).mission.map(|mission| format!(" · {}", mission.title)).unwrap_or_default();
        format!("Mission {}{title}", self.mission)
    }

    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        let outcome = cx.fetched.outcome(MissionShow { id: self.mission });
        Body::Lines(parts::answered(&cx.theme, outcome, width, |detail| whole(cx, detail, width)))
    }

    /// An approval is for text that has been shown, so this notes when the reader reaches its end.
    fn update(&mut self, cx: &mut Context, scroll: &mut usize, covered: bool) {
        let Some(MissionDetail { digest, mission, .. }) = detail(cx, self.mission) else { return };
        // A rework makes a revision too, but one that needs no approval.
        let (digest, is_proposed) = (digest.clone(), mission.state == MissionState::Proposed);
        if self.shown.replace(digest.clone()).is_some_and(|shown| shown != digest) && is_proposed {
            *scroll = 0;
            cx.complain(tr(
                "This mission has a new revision, which needs a new approval. Read it again.",
                "Cette mission a une nouvelle révision, à approuver de nouveau. Relisez-la.",
            ));
        }
        if shows_its_end(self, cx, *scroll, covered) {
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
    match cx.mission(id) {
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
    Focus { mission_id: Some(id), ..Focus::on_mission(cx.mission(id).or_else(fetched)) }
}

pub fn detail(cx: &Context, id: MissionId) -> Option<&MissionDetail> {
    cx.fetched.get(MissionShow { id })
}

/// Only the facts that need attention.
pub fn preview(cx: &Context, id: MissionId, width: u16) -> Vec<Line<'static>> {
    parts::answered(&cx.theme, cx.fetched.outcome(MissionShow { id }), width, |detail| {
        let (mut result, mut terms, _) = divide(detail, facts(cx, detail));
        result.retain(|(label, _)| !matches!(*label, "state" | "delivery" | "kept in" | "duration" | "cost"));
        terms.retain(|(label, _)| {
            matches!(*label, "Teinte" | "next round" | "project" | "issue" | "lacks" | "notice")
        });
        let mut lines = with_outcome(cx, detail, [result, terms].concat(), width);
        section(cx, &mut lines, SEALED_TEXT.get(), source(detail.text.as_ref(), width), width);
        lines
    })
}

fn whole(cx: &Context, detail: &MissionDetail, width: u16) -> Vec<Line<'static>> {
    let walls = cx.bee_called(&detail.mission.bee).map(|bee| bee.walls()).unwrap_or_default();
    let mut facts = facts(cx, detail);
    parts::insert_after(&mut facts, "bee", [("walls", walls)]);
    for (label, value) in facts.iter_mut().filter(|(_, value)| !value.is_empty()) {
        match *label {
            "check" if !detail.check_logs.is_empty() => {
                *value +=
                    &t!(" · {} shows the latest log", " · {} montre le dernier log", cx.keys.of("check-log"))
            }
            "branch" => *value += &t!(" · {} shows the diff", " · {} montre le diff", cx.keys.of("changes")),
            _ => {}
        }
    }
    let (result, terms, seals) = divide(detail, facts);
    let mut lines = with_outcome(cx, detail, result, width);
    section(cx, &mut lines, tr("Terms", "Conditions"), parts::facts(&cx.theme, terms, width), width);
    section(cx, &mut lines, SEALED_TEXT.get(), source(detail.text.as_ref(), width), width);
    section(cx, &mut lines, tr("Seal", "Sceau"), parts::facts(&cx.theme, seals, width), width);
    lines
}

/// Into its result, its terms and its seal. A broken seal comes before all else.
fn divide(detail: &MissionDetail, facts: Facts) -> (Facts, Facts, Facts) {
    let place = |label: &str| RESULT.iter().position(|known| *known == label);
    let is_urgent = |label: &str| label == "seal" && detail.seal_error.is_some();
    let (mut result, rest): (Facts, Facts) =
        facts.into_iter().partition(|(label, _)| place(label).is_some() || is_urgent(label));
    result.sort_by_key(|(label, _)| place(label));
    let (seals, terms) = rest.into_iter().partition(|(label, _)| SEALS.contains(label));
    (result, terms, seals)
}

/// With the warnings that bear on its approval, and on the decision.
fn facts(cx: &Context, detail: &MissionDetail) -> Facts {
    let mut facts = detail.facts();
    let mission = &detail.mission;
    let tokens = Some(mission.totals.spending.tokens()).filter(|tokens| *tokens > 0);
    let cost = tokens.map(|tokens| format!("{} · {}", work::cost(mission), text::count(tokens, "token")));
    facts.retain(|(label, _)| *label != "cost");
    facts.extend([("duration", work::time(cx, mission).to_string()), ("cost", cost.unwrap_or_default())]);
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

/// These facts, then a goal's tree and the report.
fn with_outcome(cx: &Context, detail: &MissionDetail, facts: Facts, width: u16) -> Vec<Line<'static>> {
    let (theme, mission) = (&cx.theme, &detail.mission);
    let mut lines = parts::facts(theme, facts, width);
    let goal = mission.goal().map_or(Some(detail), |goal| self::detail(cx, goal));
    let steps = goal.map(|goal| tree(theme, goal, Some(mission.id), width)).unwrap_or_default();
    lines.extend((!lines.is_empty() && !steps.is_empty()).then(Line::default));
    lines.extend(steps);
    // A cycle that hands in a plan is not counted.
    let report = detail.report.as_ref().filter(|_| mission.runs > 0 || mission.plan.is_some());
    section(cx, &mut lines, tr("Report", "Rapport"), source(report, width), width);
    lines
}

fn source(text: Option<&String>, width: u16) -> Vec<Line<'static>> {
    text.map(|text| widgets::paragraph(text.trim_end_matches('\n'), width, Style::new())).unwrap_or_default()
}

fn section(cx: &Context, lines: &mut Vec<Line<'static>>, title: &str, body: Vec<Line<'static>>, width: u16) {
    if !body.is_empty() {
        lines.extend((!lines.is_empty()).then(Line::default));
        lines.push(heading(&cx.theme, title, width));
        lines.extend(body);
    }
}
