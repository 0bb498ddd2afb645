//! The operatrice's change to one step. What it gives is checked again like any plan.

use anyhow::{Context, Result, ensure};

use super::reading::step_text;
use crate::base::name::Name;
use crate::model::records::{PlanStep, StepChange, listed};

pub fn edited(mut steps: Vec<PlanStep>, name: &Name, change: &StepChange) -> Result<Vec<PlanStep>> {
    let names: Vec<_> = steps.iter().map(|step| step.name.clone()).collect();
    let at = names.iter().position(|known| known == name);
    let at =
        at.with_context(|| format!("the plan has no step `{name}`; its steps are {}", listed(&names)))?;
    let StepChange { text, bee, after, remove } = change.clone();
    if remove {
        ensure!(
            text.is_none() && bee.is_none() && after.is_none(),
            "a step that is removed takes no other change"
        );
        let removed = steps.remove(at);
        // What came after it keeps its place behind what it came after.
        for step in steps.iter_mut().filter(|step| step.after.contains(name)) {
            step.after.retain(|earlier| earlier != name);
            step.after.extend(removed.after.iter().cloned());
        }
        return Ok(steps);
    }
    ensure!(*change != StepChange::default(), "nothing to change; give a text, a bee or an order");
    let step = &mut steps[at];
    if let Some(text) = text {
        step.text = step_text(&text).with_context(|| format!("step `{name}` is wrong"))?;
    }
    step.bee = bee.unwrap_or_else(|| step.bee.clone());
    step.after = after.unwrap_or_else(|| step.after.clone());
    Ok(steps)
}
