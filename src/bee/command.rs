//! The `command` brain: any program. Each line is a log line, and the end of its output is its report.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Briefing, Conclusion, Heard, Invocation, LONGEST_REPORT, Reader};
use crate::protocol::{BeeSettings, LineKind};

const LONGEST_LINE: usize = 8 * 1024;
/// Enough bytes for a report in any script.
const KEPT: usize = 4 * LONGEST_REPORT + 4;

pub(super) fn program(settings: &BeeSettings) -> Result<&Path> {
    settings
        .program
        .as_deref()
        .context("a command brain needs a program; end the command with `-- PROGRAM ARG...`")
}

pub(super) fn invocation(briefing: &Briefing) -> Invocation {
    Invocation {
        args: Vec::new(),
        variables: vec![("OPENCOMB_INSTRUCTIONS".to_owned(), briefing.instructions.display().to_string())],
        stdin: briefing.memory.to_owned(),
        reader: Box::new(Output::default()),
    }
}

#[derive(Default)]
struct Output {
    end: String,
}

impl Reader for Output {
    fn longest_line(&self) -> usize {
        LONGEST_LINE
    }

    fn read(&mut self, line: &str, _whole: bool, hear: &mut dyn FnMut(Heard)) {
        hear(Heard::Line(LineKind::Output, line));
        self.end.extend([line, "\n"]);
        if self.end.len() > 4 * KEPT {
            self.end.drain(..self.end.floor_char_boundary(self.end.len() - KEPT));
        }
    }

    fn conclude(&mut self, exit_code: i32) -> Conclusion {
        let output = self.end.trim_end();
        let report = match output.char_indices().rev().nth(LONGEST_REPORT - 1) {
            Some((start @ 1.., _)) => {
                output[start..].split_once('\n').map_or(&output[start..], |(_, rest)| rest)
            }
            _ => output,
        };
        Conclusion {
            failure: (exit_code != 0).then(|| format!("its program exited with code {exit_code}")),
            report: report.to_owned(),
            ..Conclusion::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_report_is_the_last_whole_lines() {
        let mut output = Output::default();
        (0..50_000).for_each(|number| output.read(&format!("é {number}"), true, &mut |_| {}));
        let Conclusion { report, failure, .. } = output.conclude(3);
        assert!(report.starts_with("é 49") && report.ends_with("\né 49999"));
        assert!((LONGEST_REPORT - 10..=LONGEST_REPORT).contains(&report.chars().count()));
        assert_eq!(failure.unwrap(), "its program exited with code 3");
    }
}
