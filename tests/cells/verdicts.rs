//! The checks that `cell verify --json` and `cell list --json` print.

use std::process::Command;

use serde_json::Value;

use crate::support::Outcome;

pub struct Verdicts {
    cells: Vec<Value>,
    pub exit_code: Option<i32>,
}

impl Verdicts {
    pub fn of(command: &mut Command) -> Self {
        let output = command.ended();
        let cells = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        Self { cells, exit_code: output.status.code() }
    }

    #[track_caller]
    pub fn cell(&self, name: &str, state: &str) -> &Value {
        let cell = self.named(name);
        assert_eq!(cell["state"], state, "{cell:#}");
        cell
    }

    /// The evidence of a check that must be in this state.
    #[track_caller]
    pub fn evidence(&self, name: &str, question: &str, state: &str) -> &str {
        let cell = self.named(name);
        let check =
            cell["checks"].as_array().unwrap().iter().find(|check| check["name"] == question).unwrap();
        assert_eq!(check["state"], state, "{question} of {cell:#}");
        check["evidence"].as_str().unwrap()
    }

    fn named(&self, name: &str) -> &Value {
        self.cells.iter().find(|cell| cell["name"] == name).unwrap()
    }
}
