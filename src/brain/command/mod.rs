//! The `command` brain: any program.
//! Each line is a log line, and the end of its output is its report.

use crate::brain::context::{INSTRUCTIONS, Invocation, LaunchContext, Task};
use crate::brain::interface::{Api, Brain, Cli};
use crate::brain::login::LoginFile;
use crate::brain::reader::{Conclusion, Reader, StreamEvent};
use crate::model::mission::Cleared;
use crate::model::records::LineKind;

pub struct Command;

impl Brain for Command {
    fn name(&self) -> &'static str {
        "command"
    }

    fn cli(&self) -> Option<Cli> {
        None
    }

    fn api(&self) -> Api {
        Api { default_key: None, ..Api::ANTHROPIC }
    }

    fn login(&self) -> Result<LoginFile, &'static str> {
        Err("a command brain has no login to mount")
    }

    fn reader(&self, longest_report: usize) -> Box<dyn Reader> {
        Box::new(Output::new(longest_report))
    }

    fn keeps_sessions(&self) -> bool {
        false
    }

    /// Its mission is in its instructions.
    fn opening(&self, _mission: &Cleared) -> String {
        String::new()
    }

    fn invocation(&self, context: &LaunchContext) -> Invocation {
        let mut variables = context.model_variables();
        variables.push(("OPENCOMB_INSTRUCTIONS".to_owned(), context.path(INSTRUCTIONS)));
        if context.task != Task::Cycle {
            variables.push(("OPENCOMB_TASK".to_owned(), "summarise".to_owned()));
        }
        Invocation {
            args: Vec::new(),
            variables,
            cli_home: None,
            reader: self.reader(context.longest_report()),
        }
    }
}

struct Output {
    longest_report: usize,
    end: String,
    shortened: bool,
}

impl Output {
    pub fn new(longest_report: usize) -> Self {
        Self { longest_report, end: String::new(), shortened: false }
    }
}

impl Reader for Output {
    /// Enough bytes for a report in any script.
    fn longest_line(&self) -> usize {
        4 * self.longest_report + 4
    }

    fn read(&mut self, line: &str, _whole: bool, emit: &mut dyn FnMut(StreamEvent)) {
        emit(StreamEvent::Line(LineKind::Output, line));
        self.end.extend([line, "\n"]);
        let kept = self.longest_line();
        if self.end.len() > 4 * kept {
            self.end.drain(..self.end.floor_char_boundary(self.end.len() - kept));
            self.shortened = true;
        }
    }

    fn conclude(&mut self, exit_code: i32) -> Conclusion {
        let output = self.end.trim_end();
        let report = match output.char_indices().rev().nth(self.longest_report - 1) {
            Some((start @ 1.., _)) => {
                output[start..].split_once('\n').map_or(&output[start..], |(_, rest)| rest)
            }
            _ => output,
        };
        Conclusion {
            failure: (exit_code != 0).then(|| format!("its program exited with code {exit_code}")),
            shortened: self.shortened || report.len() < output.len(),
            report: report.to_owned(),
            ..Conclusion::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::brain::context::LONGEST_REPORT;

    #[test]
    fn the_report_is_the_last_whole_lines() {
        let mut output = Output::new(LONGEST_REPORT);
        (0..50_000).for_each(|number| output.read(&format!("é {number}"), true, &mut |_| {}));
        let Conclusion { report, failure, .. } = output.conclude(3);
        assert!(report.starts_with("é 49") && report.ends_with("\né 49999"));
        assert!((LONGEST_REPORT - 10..=LONGEST_REPORT).contains(&report.chars().count()));
        assert_eq!(failure.unwrap(), "its program exited with code 3");
    }
}
