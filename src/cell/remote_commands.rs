//! The commands that an account with no shell may send over SSH: those of the on-call role.
//! None takes a path or starts another program, and a flag that is not listed here is refused.

use anyhow::{Context, Result, bail, ensure};

use crate::base::text;

const LONGEST: usize = 8192;
/// Each with its own flags.
const COMMANDS: &[(&str, &[&str])] = &[
    ("status", &[]),
    // For `--host`. The supervisor holds it to the account's role, as it does the console.
    ("stdio", &[]),
    ("metrics", &[]),
    ("recap", &["--since"]),
    ("alert list", &["--limit"]),
    ("alert ack", &["--note"]),
    ("bee list", &[]),
    ("bee show", &[]),
    ("bee pause", &["--all"]),
    ("bee resume", &["--all"]),
    ("cell list", &[]),
    ("cell show", &[]),
    ("cell usage", &[]),
    ("cell restart", &["--all"]),
    ("cycle list", &["--limit"]),
    ("cycle show", &[]),
    ("cycle logs", &["--all", "--follow", "-f"]),
    ("cycle stop", &[]),
    ("egress list", &[]),
    ("egress follow", &[]),
    ("egress requests", &[]),
    ("horizon show", &["--next"]),
    ("horizon search", &[]),
    ("horizon logs", &[]),
    ("journal list", &["--limit"]),
    ("key list", &[]),
    ("mission list", &["--search", "--limit"]),
    ("mission show", &[]),
    ("mission logs", &["--follow", "-f"]),
    ("mission stop", &[]),
    ("mission wait", &[]),
    ("nectar show", &[]),
    ("phare list", &[]),
    ("plan show", &[]),
    ("project list", &[]),
    ("project show", &[]),
    ("question list", &["--limit"]),
    ("role list", &[]),
    ("swarmlet list", &[]),
    ("swarmlet logs", &[]),
    ("swarmlet stop", &[]),
    ("teinte list", &[]),
    ("workflow list", &[]),
    ("workflow status", &[]),
];
const ON_ANY: [&str; 3] = ["--json", "--help", "-h"];

/// The arguments for `opencomb`. The line is split as a shell would, and nothing in it is expanded or run.
pub fn arguments(line: &str) -> Result<Vec<String>> {
    ensure!(line.len() <= LONGEST, "the command is over {LONGEST} bytes; shorten it");
    let mut words = shlex::split(line).context("a quote in the command is not closed")?;
    if words.first().is_some_and(|first| first == "opencomb") {
        words.remove(0);
    }
    let is_named = |name: &str| name.split(' ').eq(words.iter().take(name.split(' ').count()));
    let Some((name, flags)) = COMMANDS.iter().find(|(name, _)| is_named(name)) else {
        let names: Vec<_> = COMMANDS.iter().map(|(name, _)| *name).collect();
        bail!("this account opens the console, and runs no command but these: {}", names.join(", "));
    };
    for flag in words.iter().filter(|word| word.starts_with('-')).filter_map(|word| word.split('=').next()) {
        let allowed = [*flags, &ON_ANY].concat();
        ensure!(
            allowed.contains(&flag),
            "over SSH, `{name}` takes no `{}`; its flags are {}",
            text::shorten(flag, 40),
            allowed.join(", ")
        );
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_commands_and_flags_pass() {
        assert_eq!(
            arguments("opencomb alert ack 3 --note='a $(b); c'").unwrap(),
            ["alert", "ack", "3", "--note=a $(b); c"]
        );
        for bad in [
            "",
            "sh",
            "serve",
            "stop",
            "alert",
            "mission take 1",
            "backup /tmp/x",
            "status; id",
            "status 'open",
            "--ruche /tmp status",
            "status --ruche=/tmp",
            "status --ru /tmp",
            "status --host a",
            "cycle logs -fh",
            "status --",
            "stdio --ruche /tmp",
        ] {
            assert!(arguments(bad).is_err(), "{bad}");
        }
    }
}
