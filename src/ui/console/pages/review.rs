//! A mission's facts, report and text: in brief for a tab, and whole as the page on which it is approved.
//! The text is shown as its source, never as rendered Markdown, which would hide comments and links.

use ratatui::style::Style;
use ratatui::text::Line;

use super::log::FullLog;
use crate::base::language::tr;
use crate::model::ids::MissionId;
use crate::protocol::{Facts, LogId, Mission, MissionDetail, MissionShow};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::pane::{Body, Focus, Page, Pane, PaneId};
use crate::ui::console::widgets::layout;
use crate::ui::console::widgets::parts::{self, heading};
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
        let fetched = || detail(cx, self.mission).map(|detail| &detail.mission);
        Focus {
            mission_id: Some(self.mission),
            ..Focus::on_mission(live_row(cx, self.mission).or_else(fetched))
        }
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        vec![query(cx, self.mission)]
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
            let mut facts = detail.facts();
            facts.insert(4, ("walls", walls));
            facts
        }))
    }

    /// An approval is for text that has been shown, so this notes when the reader reaches its end.
    fn update(&mut self, cx: &mut Context, scroll: &mut usize, covered: bool) {
        let Some(digest) = detail(cx, self.mission).map(|detail| detail.digest.clone()) else { return };
        if self.shown.replace(digest.clone()).is_some_and(|shown| shown != digest) {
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

/// Its answer is not kept off screen, so the seal is checked again at each look.
pub fn query(cx: &Context, id: MissionId) -> Query {
    Query::of_row(MissionShow { id }, live_row(cx, id), cx.now)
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
            ) || (*label == "seal" && detail.seal_error.is_some())
        };
        detail.facts().into_iter().filter(notable).collect()
    })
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
        let report = detail.report.as_ref().filter(|_| detail.mission.runs > 0);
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
