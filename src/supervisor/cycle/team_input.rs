//! What the cycle of a goal or of a step is given beside its mission: our own words, and other bees' as data.
//! A confidential bee's words go to no bee that is not.

use anyhow::Result;

use crate::base::text;
use crate::model::horizon::Entry;
use crate::model::plan::{self, prompt};
use crate::model::teinte::Teinte;
use crate::protocol::{Bee, Delivery, LeftOut, Mission, MissionState, PlanState, StepPlace};
use crate::ruche::Ruche;
use crate::supervisor::plans;

const MOST_STEPS: usize = 2 * plan::MOST_STEPS;
/// The report of a mend tells only of that, so the earlier ones come too.
const MOST_CYCLES: usize = 5;
/// In characters, shared among the reports.
const ROOM: usize = 120_000;

#[derive(Default)]
pub struct TeamInput {
    pub paragraphs: Vec<String>,
    pub data: Vec<Entry>,
}

impl TeamInput {
    pub fn of(ruche: &Ruche, bee: &Bee, mission: &Mission) -> Result<Self> {
        match &mission.step {
            Some(place) => Self::of_step(ruche, bee, mission, place),
            None if mission.is_goal() => Self::of_goal(ruche, bee, mission),
            None => Ok(Self::default()),
        }
    }

    fn of_step(ruche: &Ruche, bee: &Bee, step: &Mission, place: &StepPlace) -> Result<Self> {
        let mut earlier = ruche.steps().of_plan(place.goal, place.plan)?;
        let mut needed = step.after().to_vec();
        for other in earlier.iter().rev() {
            if needed.contains(&other.id) {
                needed.extend(other.after());
            }
        }
        earlier.retain(|other| needed.contains(&other.id));
        let is_sent_back = ruche.clones().work(step.id)?.is_some_and(|work| work.is_sent_back);
        let paragraphs =
            [prompt::step(place)].into_iter().chain(is_sent_back.then(|| prompt::SENT_BACK.to_owned()));
        Ok(Self { paragraphs: paragraphs.collect(), data: reports(ruche, bee, &earlier)? })
    }

    fn of_goal(ruche: &Ruche, bee: &Bee, goal: &Mission) -> Result<Self> {
        let (team, steps) = (plans::team(ruche, goal), ruche.steps().latest(goal.id, MOST_STEPS)?);
        let example = team.first().map_or("w1", |bee| &bee.name);
        let mut input = Self {
            paragraphs: vec![prompt::team(&team), prompt::how_to_plan(example)],
            data: reports(ruche, bee, &steps)?,
        };
        match (goal.plan, ruche.plans().latest(goal.id)?) {
            (Some(PlanState::Rejected), Some(rejected)) => {
                input.paragraphs.push(prompt::rejected(rejected.reason.as_deref().unwrap_or_default()));
                // She may have rejected it because its seal is broken.
                if let Ok(steps) = ruche.plans().steps(&rejected) {
                    let text = serde_json::to_string_pretty(&serde_json::json!({"steps": steps}))?;
                    input.data.push(entry(
                        "The plan that was rejected".to_owned(),
                        &text,
                        ROOM,
                        rejected.teinte,
                    ));
                }
            }
            (Some(PlanState::Ended), _) => input.paragraphs.push(prompt::REVIEW.to_owned()),
            _ if steps.is_empty() => input.paragraphs.push(prompt::FIRST_PLAN.to_owned()),
            _ => {}
        }
        Ok(input)
    }
}

fn reports(ruche: &Ruche, reader: &Bee, steps: &[Mission]) -> Result<Vec<Entry>> {
    let report = |step: &Mission| {
        let Some(StepPlace { name, plan, .. }) = &step.step else {
            anyhow::bail!("mission {} is no step", step.id)
        };
        let outcome = match (step.state, step.delivery) {
            (MissionState::Done, Some(Delivery::Merged)) => "done, and merged".to_owned(),
            (MissionState::Done, _) => "done, with no change".to_owned(),
            (state, _) => format!("{state}, and not merged"),
        };
        let source = format!("Step {name} of plan {plan}, by {}: {outcome}", step.bee);
        let marks = ruche.clones().marks(step.id)?;
        if marks.confidential && !reader.settings.walls.confidential {
            return Ok(entry(source, "(Its report is confidential.)", ROOM, Teinte::NONE));
        }
        let cycles = ruche.cycles().latest_of(step.id, MOST_CYCLES)?.into_iter();
        let reports = cycles
            .filter_map(|cycle| ruche.cycles().report(cycle).transpose())
            .collect::<Result<Vec<_>>>()?;
        let report =
            if reports.is_empty() { "(no report)".to_owned() } else { reports.join("\n\nThen:\n\n") };
        let reason = step.reason.as_ref().map(|reason| format!("Reason: {reason}\n\n")).unwrap_or_default();
        let left_out = Some(LeftOut::in_short(&ruche.results().branches(step.id)?.left_out))
            .filter(|words| !words.is_empty());
        let reason = reason
            + &left_out.map(|words| format!("Left out of its branch: {words}\n\n")).unwrap_or_default();
        // A reason may quote a check's output.
        let checked = ruche.clones().work(step.id)?.and_then(|work| work.feedback);
        let teinte =
            Teinte::mix([&marks.teinte].into_iter().chain(checked.iter().map(|feedback| &feedback.teinte)));
        let teinte = teinte.then(&format!("{} read the report of mission {}", reader.name, step.id));
        Ok(entry(source, &(reason + &report), ROOM / steps.len(), teinte))
    };
    steps.iter().map(report).collect()
}

fn entry(source: String, text: &str, room: usize, teinte: Teinte) -> Entry {
    Entry { number: 0, source, text: text::shorten_middle(text, room), teinte }
}
