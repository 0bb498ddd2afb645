//! What the employee's AI asks them with its `ask_user` tool, and waits for.
//! Its text is the model's: it is never safe to print as it is.

use jiff::Timestamp;
use serde_json::Value;

use super::message::{items, string};

/// One to three questions, which are answered together.
#[derive(Clone, Debug, PartialEq)]
pub struct Questions {
    pub id: String,
    pub conversation: String,
    /// Never empty.
    pub list: Vec<Question>,
    pub expires: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub id: String,
    pub text: String,
    /// A page to visit, and where a secret would go.
    pub context: Vec<String>,
    pub choices: Vec<Choice>,
    pub takes_several: bool,
    pub takes_text: bool,
    pub is_secret: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub label: String,
    pub description: String,
}

impl Questions {
    pub(super) fn parse(record: &Value) -> Option<Self> {
        let list: Vec<_> = items(&record["questions"]).map(Question::parse).collect();
        (record["status"] == "pending" && !list.is_empty()).then(|| Self {
            id: string(&record["id"]),
            conversation: string(&record["sessionKey"]),
            list,
            expires: record["expiresAtMs"].as_i64().and_then(|at| Timestamp::from_millisecond(at).ok()),
        })
    }
}

impl Question {
    fn parse(question: &Value) -> Self {
        let choice = |option: &Value| Choice {
            label: string(&option["label"]),
            description: string(&option["description"]),
        };
        let choices: Vec<_> = items(&question["options"]).map(choice).collect();
        let store = &question["secretStore"];
        let context = [&question["url"], &store["name"], &store["reason"]];
        let context = context.into_iter().chain(items(&store["allowedHosts"]));
        Self {
            id: string(&question["questionId"]),
            text: string(&question["question"]),
            context: context.filter_map(Value::as_str).map(str::to_owned).collect(),
            takes_several: question["multiSelect"] == true,
            takes_text: question["isOther"] == true || choices.is_empty(),
            is_secret: question["isSecret"] == true,
            choices,
        }
    }
}
