//! What a Gateway announces, reduced to what the keeper and the chat pane act on.
//! An event that it does not know is skipped, never an error.

use serde_json::Value;

use super::message::{string, text_of};
use super::{Approval, Questions, ToolCall};

/// OpenClaw gives no error code when a turn fails before the model is called.
const LOGIN_FAILURES: [&str; 8] = [
    "has auth issue",
    "has auth_permanent issue",
    "no api key found",
    "auth profile",
    "auth refresh",
    "no usable profiles",
    "token refresh failed",
    "401 unauthorized",
];
/// How it says that a credential is set aside for a while, which any failure can cause.
const SET_ASIDE: &str = "is temporarily unavailable";

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Turn { conversation: String, run: String, progress: Progress },
    ApprovalAsked(Approval),
    ApprovalSettled { id: String },
    QuestionsAsked(Questions),
    QuestionsSettled { id: String },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Working,
    /// All of the reply so far.
    Text(String),
    Tool(ToolCall),
    /// A failed turn can end more than once.
    Ended(Ending),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// The whole reply.
    Done(String),
    Aborted,
    Failed {
        reason: String,
        needs_login: bool,
    },
}

impl Event {
    pub(super) fn parse(frame: &Value) -> Option<Self> {
        let payload = &frame["payload"];
        let progress = match frame["event"].as_str()? {
            "chat" => chat(payload)?,
            "agent" | "session.tool" if payload["stream"] == "tool" => {
                Progress::Tool(tool(&payload["data"])?)
            }
            "exec.approval.requested" | "plugin.approval.requested" => {
                return Approval::parse(payload).map(Self::ApprovalAsked);
            }
            "exec.approval.resolved" | "plugin.approval.resolved" => {
                return Some(Self::ApprovalSettled { id: string(&payload["id"]) });
            }
            "question.requested" => return Questions::parse(payload).map(Self::QuestionsAsked),
            "question.resolved" => return Some(Self::QuestionsSettled { id: string(&payload["id"]) }),
            _ => return None,
        };
        Some(Self::Turn {
            conversation: string(&payload["sessionKey"]),
            run: string(&payload["runId"]),
            progress,
        })
    }
}

fn chat(payload: &Value) -> Option<Progress> {
    Some(match payload["state"].as_str()? {
        "status" => Progress::Working,
        "delta" => Progress::Text(text_of(&payload["message"])),
        "final" => Progress::Ended(Ending::Done(text_of(&payload["message"]))),
        "aborted" => Progress::Ended(Ending::Aborted),
        "error" => {
            // The pane has its own sign for a failure, and terminals disagree on the width of this one.
            let reason =
                string(&payload["errorMessage"]).trim_start_matches(['⚠', '\u{fe0f}', ' ']).to_owned();
            let needs_login = match &*string(&payload["errorDetail"]["failoverReason"]) {
                cause if cause.starts_with("auth") => true,
                "billing" | "rate_limit" => false,
                _ => {
                    !reason.contains(SET_ASIDE)
                        && LOGIN_FAILURES.iter().any(|sign| reason.to_lowercase().contains(sign))
                }
            };
            Progress::Ended(Ending::Failed { reason, needs_login })
        }
        _ => return None,
    })
}

fn tool(data: &Value) -> Option<ToolCall> {
    match data["phase"].as_str()? {
        // The `tool_call` that made it already shows as this tool.
        _ if data["parentToolCallId"].is_string() => None,
        "start" => Some(ToolCall::started(&data["toolCallId"], &data["name"], &data["args"])),
        "result" => Some(ToolCall::ended(&data["toolCallId"], &data["result"], &data["isError"])),
        _ => None,
    }
}
