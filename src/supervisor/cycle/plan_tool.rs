//! The coordinator's own tool. What it hands in is sealed and committed before the tool answers.

use anyhow::{Context, Result, ensure};

use super::call_gate::CallGate;
use crate::base::text;
use crate::model::author::Author;
use crate::model::plan;
use crate::protocol::{LineKind, Mission, PlanState};
use crate::ruche::Ruche;
use crate::supervisor::plans;

const MOST_REVISIONS: u32 = 100;

pub fn hand_in(ruche: &Ruche, gate: &CallGate, goal: &Mission, source: &str) -> Result<String> {
    ensure!(goal.is_goal(), "this mission has no team, so it takes no plan; do the work yourself");
    let cycle = gate.account.cycle.context("only a cycle can hand in a plan")?;
    if let Some(last) = ruche.plans().latest(goal.id)? {
        ensure!(
            last.revision < MOST_REVISIONS,
            "this goal has had {MOST_REVISIONS} plans; finish it with a report"
        );
        ensure!(
            last.state != PlanState::Rejected || last.cycle != cycle,
            "the operatrice has rejected your plan; end your turn, and your next cycle has her reason"
        );
        // So that what she has read is what she approves.
        let is_hers = gate.seen.lock().is_plan_shown || last.author.is_operatrice();
        ensure!(
            last.state != PlanState::Approved && !(last.state == PlanState::Proposed && is_hers),
            "the operatrice has your plan already, so it can no longer be replaced; end your turn"
        );
    }
    let steps = plans::arranged(ruche, goal, plan::read(source)?)?;
    let (_, open) = plans::workers(ruche, &steps);
    if !open.is_empty() {
        gate.require_may_speak()?;
    }
    let (author, teinte) = (Author::bee(&goal.bee), gate.teinte());
    let teinte = teinte.then(&format!("{author} planned mission {}", goal.id));
    let objection = plans::objection(ruche, &teinte, &steps);
    let revision = ruche.db.atomically(|| {
        let revision = ruche.plans().propose(goal, &steps, cycle, &teinte, &author)?.revision;
        objection.iter().try_for_each(|objection| plans::blocked_alert(goal.id, objection).raise(ruche))?;
        ruche.journal().record(
            &author,
            "proposal",
            &format!("proposed {}", plans::describe(goal, revision)),
        )?;
        Ok(revision)
    })?;
    gate.seen.lock().is_plan_shown = false;
    let count = text::count(steps.len() as u64, "step");
    gate.log.line(LineKind::Note, &format!("it hands in plan {revision}, of {count}"));
    let blocked = if objection.is_some() {
        " You have read outside text, so the Guard keeps it from a confidential bee unless she adopts it."
    } else {
        ""
    };
    Ok(format!(
        "Your plan of {count} is sealed, and waits for the operatrice's approval.{blocked} End your turn now: you get \
         another cycle once its steps have ended."
    ))
}
