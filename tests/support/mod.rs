//! What every end-to-end suite shares.

#![allow(dead_code, unused_imports, reason = "each suite uses a part of it")]

pub mod anthropic;
mod dice;
pub mod gemini;
pub mod http;
pub mod openai;
mod ruche;
mod terminal;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

pub use dice::Dice;
pub use ruche::{KEY, Ruche, WAIT, claude, processes};
pub use terminal::Terminal;

pub const OPENCOMB: &str = env!("CARGO_BIN_EXE_opencomb");
/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(240);

/// A file under the folder where `scripts/test` installs third-party programs.
pub fn tool(path: &str) -> PathBuf {
    let tools = std::env::var_os("OPENCOMB_TEST_TOOLS").expect("run the tests with scripts/test");
    PathBuf::from(tools).join(path)
}

/// Waits for a state that nothing announces, such as the end of a process.
#[track_caller]
pub fn eventually<T>(what: &str, mut observe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = observe() {
            return value;
        }
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub trait Outcome {
    /// Standard output, from a command that must succeed.
    fn ok(&mut self) -> String;
    /// Standard error, from a command that must exit 1.
    fn refused(&mut self) -> String;
}

impl Outcome for Command {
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
    let output = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_eq!(output.status.code(), Some(code), "{:?}\n{stdout}\n{stderr}", command.get_args());
    output
}

/// Fails, showing `text`, unless it holds `part`.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
