//! The French of every message that is worded in English, from the files in `french/`.
//! It is read when French is first spoken, and never otherwise. `docs/architecture.md` describes an entry.

use std::cmp::Reverse;
use std::sync::LazyLock;

use super::pattern::Pattern;

const LOG_ERRORS_FILE: &str = include_str!("french/log_errors.txt");

pub const FILES: &[&str] = &[
    include_str!("french/alerts.txt"),
    include_str!("french/basics.txt"),
    include_str!("french/bees.txt"),
    include_str!("french/cells.txt"),
    include_str!("french/composed.txt"),
    include_str!("french/cycles.txt"),
    include_str!("french/egress.txt"),
    include_str!("french/git.txt"),
    include_str!("french/hosts.txt"),
    include_str!("french/journal.txt"),
    include_str!("french/missions.txt"),
    include_str!("french/pods.txt"),
    include_str!("french/projects.txt"),
    include_str!("french/retired.txt"),
    include_str!("french/ruche.txt"),
    include_str!("french/system.txt"),
    include_str!("french/walls.txt"),
    include_str!("french/workflows.txt"),
    LOG_ERRORS_FILE,
];

pub static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| most_precise_first(FILES));
/// How the supervisor's own errors begin in a log.
pub static LOG_ERRORS: LazyLock<Vec<Pattern>> = LazyLock::new(|| most_precise_first(&[LOG_ERRORS_FILE]));

/// Each English line, with the line under it.
pub fn entries(file: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut lines = file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    std::iter::from_fn(move || Some((lines.next()?, lines.next()?.trim_start())))
}

fn most_precise_first(files: &[&'static str]) -> Vec<Pattern> {
    let entries = files.iter().flat_map(|file| entries(file));
    let mut patterns: Vec<_> = entries.map(|(english, french)| Pattern::new(english, french)).collect();
    patterns
        .sort_by_key(|pattern| Reverse((pattern.letters, pattern.start.len(), pattern.placeholders.len())));
    patterns
}
