//! The order of a plan's steps, and who may take each.

use anyhow::{Result, bail, ensure};

use super::reading::require_count;
use crate::base::name::Name;
use crate::model::records::{PlanStep, listed};

/// Checks the steps against the team, and gives them as they are to be sealed: each after those that it needs.
///
/// Confidential work on the goal's branch closes it to every other bee, so confidential steps come last.
pub fn arranged(
    steps: Vec<PlanStep>,
    team: &[Name],
    is_confidential: impl Fn(&Name) -> bool,
) -> Result<Vec<PlanStep>> {
    require_count(steps.len())?;
    let names: Vec<_> = steps.iter().map(|step| step.name.clone()).collect();
    for (at, PlanStep { name, bee, after, .. }) in steps.iter().enumerate() {
        ensure!(!names[..at].contains(name), "two steps are called `{name}`; rename one");
        ensure!(
            team.contains(bee),
            "step `{name}` is for `{bee}`, who is not in the team; choose among {}",
            listed(team)
        );
        if let Some(unknown) = after.iter().find(|earlier| !names.contains(earlier)) {
            bail!(
                "step `{name}` comes after `{unknown}`, which is an unknown step; the steps are {}",
                listed(&names)
            );
        }
    }
    let mut steps = in_order(steps)?;
    let (closed, open): (Vec<_>, Vec<_>) = steps.iter().cloned().partition(|step| is_confidential(&step.bee));
    for step in &open {
        if let Some(earlier) = closed.iter().find(|earlier| step.after.contains(&earlier.name)) {
            bail!(
                "step `{}` comes after `{}`, whose work is confidential, and {} is not; give it to a confidential bee, \
                 or put it first",
                step.name,
                earlier.name,
                step.bee
            );
        }
    }
    for step in steps.iter_mut().filter(|step| is_confidential(&step.bee)) {
        step.after.extend(open.iter().map(|open| open.name.clone()));
    }
    in_order(steps)
}

/// Keeps the written order, wherever `after` allows it. Each `after` gets that order too, with no name twice.
fn in_order(mut waiting: Vec<PlanStep>) -> Result<Vec<PlanStep>> {
    let (mut ordered, mut placed) = (Vec::new(), Vec::new());
    while !waiting.is_empty() {
        let Some(next) = waiting.iter().position(|step| step.after.iter().all(|name| placed.contains(name)))
        else {
            bail!("the steps wait for each other in a circle: {}; remove one `after`", circle(&waiting));
        };
        let step = waiting.remove(next);
        let after = placed.iter().filter(|name| step.after.contains(name)).cloned().collect();
        placed.push(step.name.clone());
        ordered.push(PlanStep { after, ..step });
    }
    Ok(ordered)
}

/// Each of `stuck` waits for another of them, so following those leads round.
fn circle(stuck: &[PlanStep]) -> String {
    let mut path: Vec<&str> = Vec::new();
    let mut next = stuck.first();
    while let Some(step) = next {
        let seen = path.iter().position(|name| **name == *step.name);
        path.push(&step.name);
        if let Some(start) = seen {
            return path[start..].join(" after ");
        }
        next = stuck.iter().find(|other| step.after.contains(&other.name));
    }
    path.join(" after ")
}
