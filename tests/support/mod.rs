//! What every end-to-end suite shares.

#![allow(dead_code, unused_imports, reason = "each suite uses a part of it")]

pub mod anthropic;
pub mod chat;
mod dice;
pub mod gemini;
pub mod gitea;
pub mod http;
pub mod openai;
pub mod prefix;
mod ruche;
mod terminal;
pub mod tinyproxy;
pub mod wait;

use std::path::PathBuf;
use std::process::{Command, Output};

pub use dice::Dice;
pub use ruche::{KEY, Ruche, WAIT, await_start, claude, processes, shut_down};
pub use terminal::Terminal;
pub use wait::{PATIENCE, eventually};

pub const OPENCOMB: &str = env!("CARGO_BIN_EXE_opencomb");

/// A file under the folder where `scripts/test` installs third-party programs.
pub fn tool(path: &str) -> PathBuf {
    let tools = std::env::var_os("OPENCOMB_TEST_TOOLS").expect("run the tests with scripts/test");
    PathBuf::from(tools).join(path)
}

pub trait Outcome {
    /// The status and both outputs, however the command ends.
    fn ended(&mut self) -> Output;
    /// Standard output, from a command that must succeed.
    fn ok(&mut self) -> String;
    /// Standard error, from a command that must exit 1.
    fn refused(&mut self) -> String;
}

impl Outcome for Command {
    #[track_caller]
    fn ended(&mut self) -> Output {
        wait::output(self)
    }

    #[track_caller]
    fn ok(&mut self) -> String {
        String::from_utf8(exits(self, 0).stdout).unwrap()
    }

    #[track_caller]
    fn refused(&mut self) -> String {
        String::from_utf8(exits(self, 1).stderr).unwrap()
    }
}

#[track_caller]
fn exits(command: &mut Command, code: i32) -> Output {
    let output = command.ended();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_eq!(output.status.code(), Some(code), "{:?}\n{stdout}\n{stderr}", command.get_args());
    output
}

/// Fails, showing `text`, unless it holds `part`.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
