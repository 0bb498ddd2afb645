//! What a brain's output comes to: events while it runs, and a conclusion once it has exited.
//! Nothing that a brain prints is believed beyond that brain's own log and report.

use jiff::Timestamp;
use serde_json::Value;

use crate::model::records::LineKind;
use crate::propolis::proxy::Tokens;

/// What a line of a brain's output means.
#[derive(Debug, PartialEq)]
pub enum StreamEvent<'a> {
    Line(LineKind, &'a str),
    Session(&'a str),
    /// Its own helpers are up. A `Session` says so too.
    Started,
    /// The brain's own word on its model calls, like the next. It counts only where the door does not see them.
    Spent(Tokens),
    /// A status, and when the provider says to try again.
    Answered(u16, Option<Timestamp>),
    /// A tool call in full, for a bee whose door does not see it. `within` is the call that started its subagent.
    Called {
        id: &'a Value,
        tool: &'a Value,
        arguments: &'a Value,
        within: &'a Value,
    },
    Returned {
        id: &'a Value,
        content: &'a Value,
    },
    /// The brain has given its result, and should now exit.
    Result,
    /// For the standard input of a brain that has a `Dialogue`.
    Send(&'a str),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conclusion {
    /// Why the cycle failed, if it did.
    pub failure: Option<String>,
    pub report: String,
    /// The report is only a part of what the brain said.
    pub shortened: bool,
    /// For the whole session so far, not for this cycle.
    pub session_cost: Option<f64>,
    /// The tokens that `session_cost` is for. Calls that the bee makes by itself are not among them.
    pub session_tokens: Option<u64>,
    /// The session to resume was not there, and nothing was done.
    pub session_lost: bool,
    /// Of the model call on which the brain gave up.
    pub status: Option<u16>,
}

pub trait Reader: Send {
    /// In bytes; a longer line arrives in pieces.
    fn longest_line(&self) -> usize;
    fn read(&mut self, line: &str, whole: bool, emit: &mut dyn FnMut(StreamEvent));
    /// A line of its standard error, which is logged as it is.
    fn read_error(&mut self, _line: &str) {}
    fn conclude(&mut self, exit_code: i32) -> Conclusion;

    /// Without one, the brain gets its input as one text.
    fn dialogue(&mut self) -> Option<&mut dyn Dialogue> {
        None
    }
}

/// A brain that is answered while it runs. Its standard input stays open until its `Result`.
pub trait Dialogue {
    /// The first message.
    fn begin(&mut self, instructions: &str, input: &str) -> String;
    /// The message that asks it to end its work, if it is at work.
    fn interrupt(&mut self) -> Option<String>;
    /// Says whether the first message is still unanswered, which is then the launch's failure.
    fn give_up_if_silent(&mut self) -> bool;
    /// Its output has ended.
    fn finish(&mut self, emit: &mut dyn FnMut(StreamEvent));
}
