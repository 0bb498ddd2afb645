//! Codex loads the skill that a `$NAME` of its input names, from folders that the bee can write.
//! No setting turns that off, but a skill can be disabled by its name.

use std::collections::BTreeSet;

/// All that could name a skill.
pub(super) fn names(input: &str) -> BTreeSet<&str> {
    input.split('$').skip(1).map(name).filter(|name| !name.is_empty()).collect()
}

/// `[$NAME](PATH)` would load the skill at that path, under any name. Markdown's own escape undoes that link.
pub(super) fn unlinked(input: &str) -> String {
    let mut parts = input.split("[$");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for rest in parts {
        let after = rest[name(rest).len()..].strip_prefix(']');
        let is_link = after.is_some_and(|after| after.trim_start().starts_with('('));
        text.extend([if is_link { "[\\$" } else { "[$" }, rest]);
    }
    text
}

fn name(rest: &str) -> &str {
    rest.split(|c: char| !c.is_ascii_alphanumeric() && !"_-:".contains(c)).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_link_to_a_skill_is_rewritten() {
        let input = "Use $deploy, a[$i], $(date) and [$x](skills/y/SKILL.md) for $5.";
        assert_eq!(Vec::from_iter(names(input)), ["5", "deploy", "i", "x"]);
        assert_eq!(unlinked(input), input.replace("[$x", "[\\$x"));
    }
}
