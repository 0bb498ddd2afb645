//! Finds a bee's `--model` among those that an agent offers for a session.
//! It never falls back on another model.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use crate::base::text;
use crate::brain::events::text_of;

const MOST_LISTED: usize = 8;

/// The method and parameters that choose `wanted`. Nothing, if the agent offers no choice.
pub(super) fn request(session: &Value, wanted: &str) -> Result<Option<(&'static str, Value)>> {
    let is_model = |option: &&Value| option["category"] == "model" || option["id"] == "model";
    if let Some(option) = list(&session["configOptions"]).iter().find(is_model) {
        // The values may come in groups.
        let values = list(&option["options"])
            .iter()
            .flat_map(|entry| entry["options"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice));
        let value = choose(values.map(|entry| text_of(&entry["value"])).collect(), wanted)?;
        return Ok(Some(("session/set_config_option", json!({"configId": option["id"], "value": value}))));
    }
    // The form that came before configuration options.
    match list(&session["models"]["availableModels"]) {
        [] => Ok(None),
        models => {
            let model = choose(models.iter().map(|model| text_of(&model["modelId"])).collect(), wanted)?;
            Ok(Some(("session/set_model", json!({"modelId": model}))))
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// `PROVIDER/MODEL` may be named by its model alone, if only one provider has it.
fn choose<'a>(offered: Vec<&'a str>, wanted: &str) -> Result<&'a str> {
    if let Some(exact) = offered.iter().find(|model| **model == wanted) {
        return Ok(exact);
    }
    let suffix = format!("/{wanted}");
    let near: Vec<_> = offered.iter().copied().filter(|model| model.ends_with(&suffix)).collect();
    let choices = match near[..] {
        [only] => return Ok(only),
        [] => offered,
        _ => near,
    };
    let more = if choices.len() > MOST_LISTED { ", …" } else { "" };
    bail!(
        "the agent offers no model `{}`; set --model to one of {}{more}",
        text::shorten(wanted, 60),
        choices[..choices.len().min(MOST_LISTED)].join(", ")
    )
}
