//! Reads the JSON that a coordinator hands in, and writes the document that is sealed.
//! Each refusal names the step and the fix, since a bee must act on it alone.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::name::Name;
use crate::base::{json, text};
use crate::model::records::PlanStep;

/// In bytes.
pub const LARGEST: usize = 256 * 1024;
pub const MOST_STEPS: usize = 50;
const LONGEST_TEXT: usize = 32 * 1024;
const MOST_CYCLES: u32 = 100;
const FORMAT: u32 = 1;
const SHAPE: &str = r#"{"steps": [{"name": "api", "bee": "w1", "text": "…", "after": []}]}"#;
const KEYS: [&str; 5] = ["name", "bee", "text", "after", "cycles"];

/// What is sealed. A stored format.
#[derive(Serialize, Deserialize)]
struct Document {
    format: u32,
    steps: Vec<PlanStep>,
}

pub fn read(source: &str) -> Result<Vec<PlanStep>> {
    ensure!(source.len() <= LARGEST, "the plan is over {} KiB; shorten its texts", LARGEST / 1024);
    let plan = json::read(&text::normalise(source))
        .with_context(|| format!("the plan must be JSON, such as {SHAPE}"))?;
    let steps = plan["steps"].as_array();
    let steps = steps.with_context(|| format!("the plan needs a list of `steps`, such as {SHAPE}"))?;
    if let Some(key) = plan.as_object().into_iter().flat_map(|plan| plan.keys()).find(|key| *key != "steps") {
        bail!("the plan has a key `{}`; keep only `steps`", quoted(key));
    }
    require_count(steps.len())?;
    let numbered = steps.iter().zip(1..);
    numbered
        .map(|(step, number)| read_step(step).with_context(|| format!("step {number} is wrong")))
        .collect()
}

pub fn document(steps: &[PlanStep]) -> Result<String> {
    Ok(serde_json::to_string_pretty(&Document { format: FORMAT, steps: steps.to_vec() })? + "\n")
}

pub fn from_document(text: &str) -> Result<Vec<PlanStep>> {
    let Document { format, steps } = serde_json::from_str(text).context("the plan is not understood")?;
    ensure!(format == FORMAT, "the plan has format {format}; upgrade OpenComb to read it");
    Ok(steps)
}

pub(super) fn require_count(steps: usize) -> Result<()> {
    ensure!(steps > 0, "the plan has no step; give it at least one");
    ensure!(
        steps <= MOST_STEPS,
        "the plan has {steps} steps, and the most is {MOST_STEPS}; join some, or leave them for a further plan"
    );
    Ok(())
}

pub(super) fn step_text(source: &str) -> Result<String> {
    let text = text::normalise(source).replace('\r', "\n").trim().to_owned();
    ensure!(!text.is_empty(), "its `text` is empty; write what its bee should do");
    ensure!(text.len() <= LONGEST_TEXT, "its `text` is over {} KiB; shorten it", LONGEST_TEXT / 1024);
    ensure!(!text.contains('\0'), "its `text` holds NUL bytes; give it as UTF-8 text");
    Ok(text)
}

fn read_step(step: &Value) -> Result<PlanStep> {
    let fields = step.as_object().context("it must be an object, with `name`, `bee` and `text`")?;
    if let Some(key) = fields.keys().find(|key| !KEYS.contains(&key.as_str())) {
        bail!("it has a key `{}`; a step has only {}", quoted(key), KEYS.join(", "));
    }
    let words = |key: &str| step[key].as_str().with_context(|| format!("it needs a `{key}`, as a string"));
    let after = match &step["after"] {
        Value::Null => Some(Vec::new()),
        after => after.as_array().and_then(|names| names.iter().map(Value::as_str).collect()),
    };
    let after = after.context("its `after` must be a list of the names of steps")?;
    let cycles = match &step["cycles"] {
        Value::Null => Some(1),
        cycles => cycles.as_u64().and_then(|cycles| cycles.try_into().ok()),
    };
    Ok(PlanStep {
        name: name(words("name")?)?,
        bee: name(words("bee")?)?,
        text: step_text(words("text")?)?,
        after: after.into_iter().map(name).collect::<Result<_>>()?,
        cycles: cycles
            .filter(|cycles| (1..=MOST_CYCLES).contains(cycles))
            .with_context(|| format!("its `cycles` must be from 1 to {MOST_CYCLES}"))?,
    })
}

fn name(written: &str) -> Result<Name> {
    written.trim().to_ascii_lowercase().parse()
}

fn quoted(key: &str) -> String {
    text::one_line(&text::shorten(key, 40))
}
