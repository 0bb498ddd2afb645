//! What a step comes to once its labels, counters and times are set aside.
//! It holds digests, never a call or a result.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::shell::Script;
use super::words::{self, BLANK};

/// The arguments in which a model says why it makes a call.
const LABELS: [&str; 4] = ["description", "justification", "explanation", "instruction"];
/// The arguments that hold a shell command.
const COMMANDS: [&str; 2] = ["command", "cmd"];
/// So that the search for labels in a long output stays quick.
const MOST_LABELS: usize = 16;
const LONGEST_LABEL: usize = 64;
/// Words take many times the room of their text, so the rest of a longer output counts as it is spelled.
const LONGEST_READ: usize = 512 * 1024;
/// An answer to a numbered call is data, not a counter, if it has more numbers than this.
const MOST_COUNTERS: usize = 32;
/// How a short answer says that a guess at a name was wrong.
const MISSES: [&str; 3] = ["No such file", "not found", "does not exist"];
const LONGEST_MISS: usize = 400;

/// Of some tool calls with their results.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Likeness {
    /// The same if only labels, times, ids and named counters differ.
    pub close: u64,
    /// The same if bare numbers differ too, which may be progress.
    pub loose: u64,
    /// One of its tools or commands sleeps.
    pub sleeps: bool,
}

impl Likeness {
    /// `calls` are names with arguments, and `output` is the text of all their results.
    pub fn of<'a>(calls: impl Iterator<Item = (&'a Value, &'a Value)>, output: &str) -> Self {
        let mut asked = Asked::default();
        for (name, arguments) in calls {
            name.to_string().hash(&mut asked.content);
            asked.sleeps |= name == "sleep";
            asked.arguments(arguments);
        }
        let (output, rest) = output.split_at(output.floor_char_boundary(LONGEST_READ));
        rest.hash(&mut asked.content);
        let mut said = words::split(output);
        asked.labels.iter().take(MOST_LABELS).for_each(|label| remove_label(&mut said, label));
        let said = words::of_output(said);
        let done: Vec<_> =
            asked.statements.iter().flat_map(|statement| words::of_command(statement)).collect();
        let content = asked.content.finish();

        let is_miss = output.len() <= LONGEST_MISS && MISSES.iter().any(|miss| output.contains(miss));
        let numbers: Vec<_> =
            said.iter().filter(|word| words::has_digit(word)).take(MOST_COUNTERS + 1).collect();
        let is_counter = |word: &str| {
            words::is_number(word)
                || (words::has_digit(word)
                    && (is_miss || (!words::is_path(word) && numbers.contains(&&word))))
        };
        let is_data = numbers.len() > MOST_COUNTERS && done.iter().any(|word| is_counter(word));
        let loosely = (blank(&done, is_counter), blank(&said, |word| !is_data && words::has_digit(word)));
        Self {
            close: digest((content, &done, &said)),
            loose: digest((content, loosely)),
            sleeps: asked.sleeps || done.contains(&"sleep"),
        }
    }
}

/// What some calls ask for.
#[derive(Default)]
struct Asked {
    /// All that is no command, such as a file's name or its new text. Every character of it counts.
    content: DefaultHasher,
    statements: Vec<String>,
    labels: Vec<String>,
    sleeps: bool,
}

impl Asked {
    fn arguments(&mut self, arguments: &Value) {
        match arguments {
            Value::Object(fields) => {
                for (name, value) in fields {
                    let is_label = LABELS.contains(&&**name) && fields.len() > 1;
                    match value.as_str() {
                        Some(command) if COMMANDS.contains(&&**name) => self.command(command),
                        _ if is_label || (value.is_number() && words::is_counted(name)) => {}
                        _ => (name, value.to_string()).hash(&mut self.content),
                    }
                }
            }
            Value::String(text) => match serde_json::from_str(text) {
                Ok(inner @ Value::Object(_)) => self.arguments(&inner),
                _ => self.program(text),
            },
            other => other.to_string().hash(&mut self.content),
        }
    }

    fn command(&mut self, command: &str) {
        // A here-document is a file's content.
        if command.contains("<<") {
            return command.hash(&mut self.content);
        }
        let Script { statements, labels } = Script::read(command);
        self.statements.extend(statements.into_iter().map(str::to_owned));
        self.labels.extend(labels.into_iter().map(str::to_owned));
    }

    /// Some models call their tools from a program, in which each command is a string.
    fn program(&mut self, mut text: &str) {
        if text.contains("*** Begin Patch") {
            return text.hash(&mut self.content);
        }
        while let Some((before, after)) = text.split_once("cmd") {
            words::of_command(before).hash(&mut self.content);
            let value = after.trim_start_matches('"').trim_start().strip_prefix(':').unwrap_or_default();
            let mut strings = serde_json::Deserializer::from_str(value).into_iter::<String>();
            text = match strings.next() {
                Some(Ok(command)) => {
                    self.command(&command);
                    &value[strings.byte_offset()..]
                }
                _ => after,
            };
        }
        words::of_command(text).hash(&mut self.content);
    }
}

/// Takes out of an output the first place where a command printed `label`.
fn remove_label(said: &mut Vec<&str>, label: &str) {
    let label = label
        .trim_start_matches("-n ")
        .trim_start_matches("-e ")
        .replace("\\n", " ")
        .replace(['"', '\''], "");
    let label = words::split(&label);
    if (1..=LONGEST_LABEL).contains(&label.len())
        && let Some(at) = said.windows(label.len()).position(|words| words == label)
    {
        said.drain(at..at + label.len());
    }
}

fn blank<'a>(words: &[&'a str], is_noise: impl Fn(&str) -> bool) -> Vec<&'a str> {
    words.iter().map(|word| if is_noise(word) { BLANK } else { word }).collect()
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Alike {
        Closely,
        Loosely,
        Not,
    }
    use Alike::{Closely, Loosely, Not};

    fn likeness(arguments: &Value, output: &str) -> Likeness {
        Likeness::of([(&json!("tool"), arguments)].into_iter(), output)
    }

    /// `§` is a number that differs between two steps, and `¶` is a word that does.
    fn compare(arguments: &Value, output: &str) -> Alike {
        let [one, other] = [("17", "alpha"), ("28", "beta gamma")].map(|(number, word)| {
            let fill = |text: &str| text.replace('§', number).replace('¶', word);
            likeness(
                &serde_json::from_str(&fill(&arguments.to_string().replace("\"§\"", "§"))).unwrap(),
                &fill(output),
            )
        });
        match (one.close == other.close, one.loose == other.loose) {
            (true, true) => Closely,
            (_, true) => Loosely,
            _ => Not,
        }
    }

    #[test]
    fn labels_counters_and_times_change_nothing_and_work_does() {
        let page = format!("{} §", "1 2 3 4 ".repeat(10));
        for (command, output, expected) in [
            ("echo noop§", "noop§", Closely),
            ("echo §", "§", Closely),
            ("echo \"¶\" && ls", "¶\na.txt", Closely),
            ("printf 'step §\\n'; : ¶", "step §", Closely),
            ("# ¶\nmake # try §", "failed", Closely),
            ("sleep §; cat log", "", Closely),
            ("timeout § make --attempt=§", "Attempt § failed", Closely),
            ("date", "Wed Dec 30 05:50:§ UTC 2026", Closely),
            ("make", "[2026-12-30T05:§:40.1Z] 3 failed in 0.§s, real 0m§.2s, § ms", Closely),
            ("./serve", "pid § at 17986098§: request_id=ab§, object at 0x7f00aa§00", Closely),
            ("mktemp; uuidgen", "/tmp/tmp.aB§\n123e45§-e89b-12d3-a456-426614174000", Closely),
            ("make test", "§ failed", Loosely),
            ("echo $RANDOM", "§", Loosely),
            ("./render --frame §", "", Loosely),
            ("python -c \"print('noop§')\"", "noop§", Loosely),
            ("cat a/guess§.txt", "cat: a/guess§.txt: No such file or directory", Loosely),
            ("make", "src/main.rs:§:12: error", Loosely),
            ("make test", "FAILED ¶", Not),
            ("sed -n §p data", "¶", Not),
            ("head -n § data | tail -n 41", &page, Not),
            ("cat file§", "content §", Not),
            ("pytest test_§.py", "test_§.py . 1 passed", Not),
            ("touch file§", "", Not),
            ("echo § > out/§.txt", "", Not),
            ("echo ¶ >> notes", "", Not),
            ("echo '¶' | ./ask", "no", Not),
            ("{ echo ¶; echo end; } >> notes", "", Not),
            ("cat > notes <<END\n# ¶\nEND", "", Not),
            ("grep 'a # ¶' notes", "", Not),
        ] {
            assert_eq!(
                compare(&json!({"command": command, "description": "¶"}), output),
                expected,
                "{command}"
            );
            let arguments = json!({"cmd": command, "yield_time_ms": 250});
            assert_eq!(compare(&arguments.to_string().into(), output), expected, "{arguments}");
            let program = format!("text(await tools.exec_command({arguments}));");
            assert_eq!(compare(&json!(program), output), expected, "{program}");
        }
    }

    #[test]
    fn every_character_counts_in_what_is_no_command() {
        for (arguments, expected) in [
            (json!({"file_path": "a.md", "content": "# At 05:§"}), Not),
            (json!({"file_path": "a.md", "offset": "§"}), Not),
            (json!({"description": "¶"}), Not),
            (json!("*** Begin Patch\n+timeout = §"), Not),
            (json!({"session_id": 4, "yield_time_ms": "§"}), Closely),
        ] {
            assert_eq!(compare(&arguments, "Done."), expected, "{arguments}");
        }
    }

    #[test]
    fn the_end_of_a_very_long_output_counts_as_it_is_spelled() {
        let command = json!({"command": "make"});
        // The odd byte puts the limit inside a character.
        let long = format!("a{}", "é ".repeat(LONGEST_READ / 3 + 1));
        assert_eq!(compare(&command, &format!("{long} in § ms")), Not);
        assert_eq!(compare(&command, &format!("in § ms {long}")), Closely);
    }

    proptest! {
        #[test]
        fn any_text_has_a_likeness(text in r#"(echo |cmd|[ "':;#&\\\n$é日1s./{}])*"#) {
            for arguments in [json!({"command": text}), json!(text)] {
                prop_assert_eq!(likeness(&arguments, &text), likeness(&arguments, &text));
            }
        }
    }
}
