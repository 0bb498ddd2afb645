//! One employee's OpenClaw Gateway: its configuration, its launch and its WebSocket protocol.
//! It never sends a token to a port that another user holds.

mod approval;
mod client;
mod config;
mod credential;
mod event;
mod identity;
mod launch;
mod message;
mod output;
pub mod plugin;
pub mod port;
mod question;
mod requests;
mod settings;
mod skills;
mod usage;

pub use approval::{Approval, Decision};
pub use client::{Client, Events, Refused};
pub use event::{Ending, Event, Progress};
pub use message::{Entry, ToolCall};
pub use output::LogLine;
pub use port::Stranger;
#[cfg(test)]
pub use question::Choice;
pub use question::{Question, Questions};
pub use requests::{Conversation, History, SkillCommand};
pub use settings::Gateway;
pub use skills::{ListedSkill, SkillSource};
pub use usage::{Allowance, Model, Usage};
