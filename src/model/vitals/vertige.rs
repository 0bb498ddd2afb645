//! Vertige within a cycle: the same calls, with the same results, again and again.

/// The longest round of steps that is noticed.
const LONGEST_ROUND: usize = 4;

/// Follows the steps of a cycle. A step is a digest of some tool calls with their results.
#[derive(Debug, Default)]
pub struct Steps {
    /// Newest first.
    recent: Vec<String>,
    /// For each length of round, how many steps in a row have equalled the one a round earlier.
    echoes: [usize; LONGEST_ROUND],
}

impl Steps {
    /// Gives how many times the latest round of steps has now been taken.
    pub fn take(&mut self, step: String) -> usize {
        for (at, echoes) in self.echoes.iter_mut().enumerate() {
            *echoes = if self.recent.get(at) == Some(&step) { *echoes + 1 } else { 0 };
        }
        self.recent.insert(0, step);
        self.recent.truncate(LONGEST_ROUND);
        self.echoes.iter().enumerate().map(|(at, echoes)| 1 + echoes / (at + 1)).max().unwrap_or(1)
    }

    pub fn warning() -> String {
        "Vertige: you have made the same calls several times, and got the same results. If you go on, you will be \
         stopped. Try another way, ask the operatrice, or end the cycle with a report of what blocks you."
            .to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeats(steps: &str) -> usize {
        let mut seen = Steps::default();
        steps.chars().map(|step| seen.take(step.to_string())).last().unwrap()
    }

    #[test]
    fn a_repeat_or_an_alternation_counts_and_a_new_result_does_not() {
        assert_eq!(
            ["xaaaa", "xabababab", "abcabcabc", "abcdefgh", "aaaab", "abacadae"].map(repeats),
            [4, 4, 3, 1, 1, 1]
        );
    }
}
