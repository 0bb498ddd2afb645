//! The ways to ask for a search that are no tool. Routers take them in any dialect.

use serde_json::{Value, json};

use super::json::items;

/// With which one provider or another searches the web, or a store of documents.
const SEARCH_FIELDS: [&str; 6] = [
    "web_search_options",
    "search_parameters",
    "search_settings",
    "enable_search",
    "plugins",
    "data_sources",
];
/// In the names of the models that search unasked.
const SEARCH_WORDS: [&str; 5] = ["search", "research", "online", "sonar", "compound"];

pub(super) fn is_asked_for(body: &Value) -> bool {
    let is_set = |field: &&str| ![Value::Null, json!(false), json!([])].contains(&body[field]);
    let searches = |model: &str| {
        // The publisher's name says nothing of what the model does.
        let name = model.rsplit('/').next().unwrap_or_default().to_lowercase();
        name.split(|c: char| !c.is_alphanumeric()).any(|word| SEARCH_WORDS.contains(&word))
    };
    let models = items(&body["models"]).iter().chain([&body["model"]]);
    SEARCH_FIELDS.iter().any(is_set) || models.filter_map(Value::as_str).any(searches)
}
