//! The confirmation of one decision on several missions. It lists each with its digest or commit and, for an
//! approval, its whole text. It never changes while it is open, so the decision covers only what it shows.

use super::reading::shows_its_end;
use crate::base::language::{t, term, tr};
use crate::base::text;
use crate::model::ids::MissionId;
use crate::model::mission::Draft;
use crate::protocol::{
    CheckResult, CheckState, Delivery, Facts, Mission, MissionApprove, MissionDetail, MissionDiscard,
    MissionMerge, MissionReject, MissionState, PlanApprove, PlanReject, PullState, Request, Stage,
};
use crate::ui::console::batch::Shown;
use crate::ui::console::context::Context;
use crate::ui::console::document::{Document, Tone};
use crate::ui::console::pages::diff::loose_ends;
use crate::ui::console::pane::{Body, Page, Pane, PaneId};
use crate::ui::console::widgets::layout;
use crate::ui::console::widgets::parts::fact_in_language;

pub const ID: PaneId = PaneId::new("Batch", "Lot");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Approve,
    Reject,
    Merge,
    Discard,
}

/// One mission, as it was shown.
#[derive(Clone)]
pub struct Held {
    pub id: MissionId,
    is_plan: bool,
    digest: String,
    tip: Option<String>,
}

pub struct BatchPage {
    pub verb: Verb,
    pub held: Vec<Held>,
    document: Document,
    is_read: bool,
}

impl Verb {
    /// Such as `Approve 3 missions`.
    pub fn title(self, count: usize) -> String {
        let verb = match self {
            Self::Approve => tr("Approve", "Approuver"),
            Self::Reject => tr("Reject", "Rejeter"),
            Self::Merge => tr("Merge", "Fusionner"),
            Self::Discard => tr("Discard", "Écarter"),
        };
        format!("{verb} {}", text::count(count as u64, "mission"))
    }

    pub fn is_on_proposals(self) -> bool {
        matches!(self, Self::Approve | Self::Reject)
    }

    /// Why its row shows that this cannot be done to it.
    pub fn obstacle(self, mission: &Mission) -> Option<&'static str> {
        let is_red = mission.check.as_ref().is_some_and(|check| check.state == CheckState::Failed);
        Some(match self {
            Self::Approve | Self::Reject if mission.state == MissionState::Proposed => return None,
            Self::Approve | Self::Reject if mission.has_plan_to_approve() => return None,
            Self::Approve | Self::Reject => {
                tr("it waits for no approval", "elle n'attend aucune approbation")
            }
            _ if mission.step.is_some() => {
                tr("it is a step; decide on its goal", "c'est une étape ; décidez de son but")
            }
            _ if !mission.state.has_ended() => tr("it has not ended", "elle n'est pas finie"),
            _ if matches!(mission.stage, Some(Stage::Merging | Stage::OpeningPullRequest)) => {
                tr("it is being merged or pushed", "elle est en cours de fusion ou d'envoi")
            }
            Self::Merge if mission.project.is_none() => tr("it has no project", "elle n'a pas de projet"),
            Self::Merge if is_red => tr("its check failed", "sa vérification a échoué"),
            Self::Merge if mission.state != MissionState::Done => {
                tr("it did not end well", "elle n'a pas réussi")
            }
            Self::Merge if mission.delivery == Some(Delivery::Taken) => return None,
            _ if matches!(mission.delivery, Some(Delivery::Waiting | Delivery::PullRequest)) => return None,
            _ => tr("it waits for no decision", "elle n'attend aucune décision"),
        })
    }

    fn obstacle_of_shown(self, Shown { detail, plan }: &Shown) -> Option<&'static str> {
        let is_broken =
            detail.seal_error.is_some() || plan.as_ref().is_some_and(|plan| plan.seal_error.is_some());
        self.obstacle(&detail.mission).or(match self {
            Self::Approve if is_broken => Some(tr("its seal is broken", "son sceau est brisé")),
            Self::Merge if detail.branch.is_none() => {
                Some(tr("it has changed nothing", "elle n'a rien changé"))
            }
            _ => None,
        })
    }
}

impl Held {
    /// Only a rejection uses `reason`.
    pub fn request(self, verb: Verb, reason: &str) -> Request {
        let (Self { id, is_plan, digest, tip }, reason) = (self, reason.to_owned());
        match verb {
            Verb::Approve if is_plan => PlanApprove { goal: id, digest, adopt: false }.into(),
            Verb::Approve => MissionApprove { id, digest }.into(),
            Verb::Reject if is_plan => PlanReject { goal: id, reason, digest: Some(digest) }.into(),
            Verb::Reject => MissionReject { id, reason, digest: Some(digest) }.into(),
            Verb::Merge => MissionMerge { id, tip }.into(),
            Verb::Discard => MissionDiscard { id, tip }.into(),
        }
    }
}

impl BatchPage {
    /// The error says why it applies to none of them.
    pub fn new(cx: &Context, verb: Verb, all: &[Shown]) -> Result<Self, String> {
        let (mut taken, mut left_out) = (Vec::new(), Vec::new());
        for shown in all {
            let Mission { id, title, .. } = &shown.detail.mission;
            match verb.obstacle_of_shown(shown) {
                Some(why) => left_out.push(t!("#{id} {title}: {why}.", "#{id} {title} : {why}.")),
                None => taken.push(shown),
            }
        }
        if taken.is_empty() {
            return Err(left_out.join(" "));
        }
        let mut writer =
            Writer { document: Document::default(), width: layout::page_area(cx.size).width.into() };
        taken.iter().for_each(|shown| writer.entry(cx, verb, shown));
        if !left_out.is_empty() {
            writer.heading(tr("Marked, and left as they are", "Marquées, et laissées telles quelles"));
            left_out.iter().for_each(|line| writer.indented(Tone::Quiet, "  ", &text::one_line(line)));
        }
        taken.iter().filter(|_| verb == Verb::Approve).for_each(|shown| writer.terms(cx, shown));
        Ok(Self {
            verb,
            held: taken.into_iter().map(held).collect(),
            document: writer.document,
            is_read: false,
        })
    }
}

impl Pane for BatchPage {
    fn id(&self) -> PaneId {
        ID
    }

    fn has_been_read(&self, _: &Context) -> bool {
        self.is_read
    }
}

impl Page for BatchPage {
    fn title(&self, _: &Context) -> String {
        t!("{}?", "{} ?", self.verb.title(self.held.len()))
    }

    fn body(&self, _: &Context, _: u16) -> Body<'_> {
        Body::Document(&self.document)
    }

    fn update(&mut self, cx: &mut Context, scroll: &mut usize, covered: bool) {
        self.is_read |= shows_its_end(self, cx, *scroll, covered);
    }
}

fn held(Shown { detail, plan }: &Shown) -> Held {
    Held {
        id: detail.mission.id,
        is_plan: plan.is_some(),
        digest: plan.as_ref().map_or(&detail.digest, |plan| &plan.digest).clone(),
        tip: detail.branch.as_ref().map(|branch| branch.tip.clone()),
    }
}

/// Only our own headings start at the margin, so no text can pass for another mission.
struct Writer {
    document: Document,
    width: usize,
}

impl Writer {
    fn heading(&mut self, title: &str) {
        if !self.document.lines.is_empty() {
            self.document.add(Tone::Plain, "");
        }
        self.document.add(Tone::Heading, &text::one_line(title));
    }

    fn indented(&mut self, tone: Tone, margin: &str, content: &str) {
        for row in text::wrap(content, self.width.saturating_sub(margin.chars().count()).max(20)) {
            self.document.lines.push((tone, format!("{margin}{row}")));
        }
    }

    fn entry(&mut self, cx: &Context, verb: Verb, shown @ Shown { detail, plan }: &Shown) {
        let (mission, Held { id, digest, tip, .. }) = (&detail.mission, held(shown));
        self.heading(&format!("#{id} {}", mission.title));
        let (about, holds) = match plan {
            Some(plan) => {
                (t!("its plan: {}", "son plan : {}", plan.in_short()), format!("{} {digest}", term("digest")))
            }
            None if verb.is_on_proposals() => (
                t!("for {}: {}", "pour {} : {}", mission.bee, mission.limits_in_words()),
                format!("{} {digest}", term("digest")),
            ),
            None => {
                (result_in_short(verb, mission), tip.map(|tip| format!("commit {tip}")).unwrap_or_default())
            }
        };
        self.indented(Tone::Plain, "  ", &about);
        if !holds.is_empty() {
            self.indented(Tone::Quiet, "  ", &holds);
        }
        let merged = detail.branch.iter().filter(|_| verb == Verb::Merge);
        for warning in
            warnings(verb, shown).into_iter().chain(merged.flat_map(|branch| loose_ends(cx, mission, branch)))
        {
            self.indented(Tone::Warning, "  ", &format!("! {}", text::one_line(&warning)));
        }
    }

    /// All that the page of one approval shows.
    fn terms(&mut self, cx: &Context, Shown { detail, plan }: &Shown) {
        let Mission { id, title, .. } = &detail.mission;
        self.heading(&t!("#{id} {title} · in full", "#{id} {title} · en entier"));
        let mut facts = plan.as_ref().map_or_else(|| terms_of(cx, detail), |plan| plan.facts());
        facts.retain(|(label, value)| !value.is_empty() && !matches!(*label, "state" | "seal" | "digest"));
        for (label, value) in &facts {
            self.indented(
                Tone::Quiet,
                "  ",
                &format!("{:11} {}", term(label), text::one_line(&fact_in_language(label, value))),
            );
        }
        match plan {
            Some(plan) => plan.steps.iter().for_each(|step| {
                self.indented(Tone::Heading, "  ", &step.heading());
                self.indented(Tone::Plain, "  │ ", step.text.trim_end_matches('\n'));
            }),
            None => self.indented(
                Tone::Plain,
                "  │ ",
                detail.text.as_deref().unwrap_or_default().trim_end_matches('\n'),
            ),
        }
    }
}

fn terms_of(cx: &Context, detail: &MissionDetail) -> Facts {
    let walls = cx.bee_called(&detail.mission.bee).map(|bee| ("walls", bee.walls()));
    let lacks = detail.lacks.iter().map(|lack| ("lacks", lack.clone()));
    let notices = detail.text.iter().flat_map(|text| Draft::notices(text)).map(|notice| ("notice", notice));
    detail.facts().into_iter().chain(walls).chain(lacks).chain(notices).collect()
}

/// Such as `w1 · into main of app · check passed on 3fa91c2 · +84 −12 in 3 files`.
fn result_in_short(verb: Verb, mission: &Mission) -> String {
    let project = mission.cargo.project.as_ref().map(|terms| match verb {
        Verb::Merge => t!("into {} of {}", "dans {} de {}", terms.branch, terms.name),
        _ => terms.name.to_string(),
    });
    let check = mission
        .check
        .as_ref()
        .map(CheckResult::words)
        .map(|check| t!("check {check}", "vérification {check}"));
    let check = check.or(project.as_ref().map(|_| mission.check_in_words().to_owned()));
    let parts = [Some(mission.bee.to_string()), project, check, mission.totals.size.map(|size| size.words())];
    Vec::from_iter(parts.into_iter().flatten()).join(" · ")
}

fn warnings(verb: Verb, Shown { detail, plan }: &Shown) -> Vec<String> {
    let mission = &detail.mission;
    let teinte = plan.as_ref().map_or(&mission.teinte, |plan| &plan.teinte);
    let flagged = detail.flagged().join(", ");
    let open_pull = mission.pull_request.as_ref().filter(|pull| pull.state == PullState::Open);
    Vec::from_iter(match verb {
        Verb::Approve if teinte.is_public() => Some(format!("Teinte {}", teinte.trace())),
        Verb::Merge if !flagged.is_empty() => {
            Some(t!("Read with care: {flagged}", "À lire avec soin : {flagged}"))
        }
        Verb::Discard => open_pull.map(|pull| {
            t!("Its pull request stays open: {}", "Sa pull request reste ouverte : {}", pull.url)
        }),
        _ => None,
    })
}
