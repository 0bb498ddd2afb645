//! Answers what an agent asks of its client.
//! That client is the supervisor, outside the enclos, so it carries out nothing.

use serde_json::{Value, json};

use crate::base::text;
use crate::brain::events::{Emit, text_of};
use crate::brain::reader::StreamEvent;
use crate::model::records::LineKind;

const METHOD_NOT_FOUND: i64 = -32601;
/// For what an answer repeats of its request, since answers wait in memory until the agent reads them.
const LONGEST_ID: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Rights {
    pub has_tools: bool,
    pub cancelled: bool,
}

/// Nothing, if the request cannot be answered.
pub(super) fn answer(id: &Value, method: &str, params: &Value, rights: Rights, emit: Emit) -> Option<Value> {
    if id.to_string().len() > LONGEST_ID {
        return None;
    }
    if method == "session/request_permission" {
        return Some(json!({"id": id, "result": {"outcome": permission(&params["options"], rights)}}));
    }
    let shown = text::one_line(&text::shorten(method, 60));
    emit(StreamEvent::Line(
        LineKind::Error,
        &format!("the agent asked the supervisor for `{shown}`, and is refused"),
    ));
    let message = "Method not found: this client offers no files and no terminals; use your own tools";
    Some(json!({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": message}}))
}

/// The enclos is the boundary, so a cycle is allowed all that it asks. A summariser is allowed nothing.
fn permission(options: &Value, rights: Rights) -> Value {
    let kinds =
        if rights.has_tools { ["allow_once", "allow_always"] } else { ["reject_once", "reject_always"] };
    let options = options.as_array().map_or(&[][..], Vec::as_slice);
    let chosen = kinds.iter().find_map(|kind| options.iter().find(|option| option["kind"] == *kind));
    match chosen.map(|option| text_of(&option["optionId"])) {
        Some(id) if !rights.cancelled && id.len() <= LONGEST_ID => {
            json!({"outcome": "selected", "optionId": id})
        }
        _ => json!({"outcome": "cancelled"}),
    }
}
