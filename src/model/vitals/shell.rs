//! Tells what a shell command does from what it only says: its comments, and the labels that it prints.
//! It runs nothing, and takes what it does not understand as something done.

/// Commands that do nothing with their words but, at most, print them.
const IDLE: [&str; 4] = ["echo", "printf", "true", ":"];

#[derive(Debug, Default, PartialEq)]
pub struct Script<'a> {
    pub statements: Vec<&'a str>,
    pub labels: Vec<&'a str>,
}

impl<'a> Script<'a> {
    pub fn read(command: &'a str) -> Self {
        let (mut script, mut start, mut quote) = (Self::default(), 0, None);
        let (mut is_escaped, mut is_comment, mut is_plain, mut before) = (false, false, true, ' ');
        for (at, sign) in command.char_indices() {
            match (sign, quote) {
                ('\n', _) if is_comment => (is_comment, start) = (false, at),
                _ if is_comment => {}
                _ if is_escaped => is_escaped = false,
                (_, Some(open)) if sign == open => quote = None,
                (_, Some('\'')) => {}
                ('\\', _) => is_escaped = true,
                ('$' | '`', _) | ('>' | '|' | '*' | '(', None) => is_plain = false,
                ('\'' | '"', None) => quote = Some(sign),
                (';' | '\n' | '&' | '#', None) if sign != '#' || before.is_whitespace() => {
                    script.add(&command[start..at], is_plain);
                    (start, is_plain, is_comment) = (at + 1, true, sign == '#');
                }
                _ => {}
            }
            before = sign;
        }
        if !is_comment {
            script.add(&command[start..], is_plain);
        }
        // What a group prints may go to a file.
        if script.statements.iter().any(|statement| statement.starts_with(['}', ')'])) {
            return Self { statements: vec![command], labels: Vec::new() };
        }
        script
    }

    /// `is_plain` says that it expands nothing, and sends its output nowhere.
    fn add(&mut self, statement: &'a str, is_plain: bool) {
        let statement = statement.trim();
        match statement.split_once(' ').unwrap_or((statement, "")) {
            ("", _) => {}
            (name, label) if is_plain && IDLE.contains(&name) => self.labels.push(label),
            _ => self.statements.push(statement),
        }
    }
}
