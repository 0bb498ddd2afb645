//! Vertige within a cycle: steps that bring nothing new, again and again.
//! It only counts. Whether the bee is waiting for something is for its caller to see.

use std::collections::VecDeque;

use super::likeness::Likeness;

/// A longer round of steps is not noticed.
const REMEMBERED: usize = 256;
/// Steps that differ in a bare number may be progress, so they get this many times the repeats.
const LOOSE_FACTOR: usize = 5;

/// One of a brain's conversations, named by when it began.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conversation(u64);

/// Follows the steps of a cycle, through all its conversations.
#[derive(Debug, Default)]
pub struct Steps {
    /// Counts steps and new conversations, to put them in order.
    clock: u64,
    close: Echoes,
    loose: Echoes,
}

/// How many times a step has been taken since the last new one, by each of its likenesses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repeats {
    close: usize,
    loose: usize,
    /// Nothing even loosely like it came before.
    pub is_new: bool,
}

impl Steps {
    pub fn begin_conversation(&mut self) -> Conversation {
        self.clock += 1;
        Conversation(self.clock)
    }

    pub fn take(&mut self, step: Likeness, conversation: Conversation) -> Repeats {
        self.clock += 1;
        let is_new = !self.loose.known.contains(&step.loose);
        let close = self.close.take(step.close, conversation, self.clock);
        Repeats { close, loose: self.loose.take(step.loose, conversation, self.clock), is_new }
    }

    /// The steps so far were a wait, so the count starts again.
    pub fn excuse(&mut self) {
        self.close.run.clear();
        self.loose.run.clear();
    }

    pub fn warning() -> String {
        "Vertige: you have made the same calls several times, and got the same results, but for labels, counters or \
         times. No job of yours is seen to work. If you go on, you will be stopped. Try another way, ask the \
         operatrice, or end the cycle with a report of what blocks you."
            .to_owned()
    }
}

impl Repeats {
    /// Whether it is at most `steps` short of `limit`.
    pub fn is_within(self, steps: usize, limit: usize) -> bool {
        self.close + steps >= limit || self.loose + steps >= limit * LOOSE_FACTOR
    }

    /// Why the bee is stopped, once it has reached `limit`.
    pub fn reason(self, limit: usize) -> Option<String> {
        let Self { close, loose, .. } = self;
        if close >= limit {
            return Some(format!("it made the same calls {close} times, with the same results"));
        }
        self.is_within(0, limit)
            .then(|| format!("it made the same calls {loose} times, and only numbers changed"))
    }
}

#[derive(Debug, Default)]
struct Echoes {
    /// The digests of recent steps, newest first.
    known: VecDeque<u64>,
    /// The steps since the last new one, newest first.
    run: VecDeque<Echo>,
}

#[derive(Debug)]
struct Echo {
    digest: u64,
    conversation: Conversation,
    at: u64,
    times: usize,
}

impl Echoes {
    fn take(&mut self, digest: u64, conversation: Conversation, at: u64) -> usize {
        match self.known.iter().position(|known| *known == digest) {
            Some(place) => drop(self.known.remove(place)),
            None => self.run.clear(),
        }
        // A conversation that began later, as after a compaction, repeats an earlier one. Two side by side do not.
        let is_repeated = |echo: &&Echo| {
            echo.digest == digest && (echo.conversation == conversation || echo.at < conversation.0)
        };
        let times = 1 + self.run.iter().filter(is_repeated).map(|echo| echo.times).max().unwrap_or(0);
        self.known.push_front(digest);
        self.known.truncate(REMEMBERED);
        self.run.push_front(Echo { digest, conversation, at, times });
        self.run.truncate(REMEMBERED);
        times
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(close: u64, loose: u64) -> Likeness {
        Likeness { close, loose, sleeps: false }
    }

    /// Each letter is a step, `|` is a compaction, and `~` a wait that is excused.
    fn repeats(letters: &str) -> usize {
        let (mut steps, mut conversation, mut last) = (Steps::default(), Conversation::default(), 0);
        for letter in letters.chars() {
            match letter {
                '|' => conversation = steps.begin_conversation(),
                '~' => steps.excuse(),
                _ => last = steps.take(step(letter.into(), letter.into()), conversation).close,
            }
        }
        last
    }

    #[test]
    fn steps_in_any_order_count_until_one_is_new() {
        for (letters, expected) in [
            ("xaaaa", 4),
            ("xabababab", 4),
            ("abcabcabc", 3),
            ("abcdefgabcdefgabcdefg", 3),
            ("abcbacbbac", 3),
            ("a|a|a|a", 4),
            ("abcdef|abcdef|abcdef", 3),
            ("abcdefgh", 1),
            ("aaaab", 1),
            ("abacadaea", 1),
            ("abc|abcd|abce|abc", 1),
            ("aaa~aa", 2),
        ] {
            assert_eq!(repeats(letters), expected, "{letters}");
        }
    }

    #[test]
    fn conversations_side_by_side_each_have_their_own_count() {
        let mut steps = Steps::default();
        let subagents: Vec<_> = (0..10).map(|_| steps.begin_conversation()).collect();
        for round in 1..=3 {
            assert!(subagents.iter().all(|subagent| steps.take(step(0, 0), *subagent).close == round));
        }
    }

    #[test]
    fn a_number_that_only_counts_up_is_stopped_later() {
        let mut steps = Steps::default();
        let stopped = (1..).find_map(|number| steps.take(step(number, 0), Conversation::default()).reason(8));
        assert_eq!(stopped.unwrap(), "it made the same calls 40 times, and only numbers changed");
    }
}
