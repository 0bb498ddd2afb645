//! The fuzz target of brains' output.
//! Every reader gets the same bytes, since a bee can print what it likes.

use super::kind::BrainKind;
use super::reader::StreamEvent;
use crate::base::lines::Lines;

/// Small, so that short inputs pass it.
const LONGEST_REPORT: usize = 16;

/// A report and a failure stay short, a CLI's session is safe on a command line, and a cost is a sum that can be added up.
pub fn streams(output: &[u8]) {
    for brain in BrainKind::all() {
        let mut reader = brain.reader(LONGEST_REPORT);
        reader.dialogue().map(|dialogue| dialogue.begin("", ""));
        let mut lines = Lines::new(reader.longest_line());
        let mut read = |line: &str, whole| {
            reader.read(line, whole, &mut |event| {
                if let (StreamEvent::Session(id), Some(_)) = (event, brain.cli()) {
                    assert!(!id.starts_with('-') && id.chars().all(|c| c == '-' || c.is_ascii_hexdigit()));
                }
            })
        };
        output.chunks(61).for_each(|chunk| lines.push(chunk, &mut read));
        lines.finish(&mut read);
        let conclusion = reader.conclude(output.len() as i32 % 2);
        assert!(conclusion.report.chars().count() <= LONGEST_REPORT);
        assert!(conclusion.failure.is_none_or(|failure| failure.chars().count() <= 300));
        assert!(conclusion.session_cost.is_none_or(|cost| cost >= 0.0 && (cost * 1e9).is_finite()));
    }
}
