//! The greeting, and the envelope of every answer.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::model::records::Role;

pub const VERSION: u32 = 1;
/// The longest line that the supervisor reads, in bytes.
pub const LARGEST_REQUEST: usize = 1 << 20;
/// The most levels of arrays and objects that serde_json reads.
const DEEPEST: usize = 127;

/// A client's first line.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    /// Gives up every right but watching, for this connection.
    #[serde(default)]
    pub read_only: bool,
    /// Asks for channels. A supervisor that has none ignores it.
    #[serde(default)]
    pub multiplex: bool,
}

/// The answer to `Hello`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Welcome {
    pub protocol: u32,
    pub version: String,
    pub host: String,
    pub user: String,
    pub role: Role,
    pub read_only: bool,
    /// Every line from here on is a `Frame`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub multiplex: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer<T> {
    Ok(T),
    Error(Refusal),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The line was not a request of this protocol version.
    BadRequest,
    /// The peer's role does not allow it.
    Forbidden,
    /// It was understood and allowed, and could not be done.
    #[serde(other)]
    Refused,
}

/// A client's line.
pub fn decode<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, Refusal> {
    serde_json::from_slice(line).map_err(|error| {
        let message = match error.to_string() {
            cause if cause.starts_with("recursion limit") => {
                format!("the line is nested over {DEEPEST} levels deep; flatten it")
            }
            cause => format!("the line is not understood: {}", text::shorten(&cause, 300)),
        };
        Refusal { code: Code::BadRequest, message }
    })
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}
