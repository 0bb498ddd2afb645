//! The paths that a stored diff changes, from its headings.
//! A file's own lines start with a sign or a space, so none can pass for a heading.

use std::collections::BTreeSet;
use std::io::BufRead;

use crate::model::patch::{FILE_HEADING, NOT_SHOWN};

/// A renamed file counts under both names. A diff that an older release cut lacks its last headings, so its summary
/// serves too, in which Git shortens a long path to its end.
pub fn of_diff(diff: impl BufRead, is_cut: bool) -> Vec<String> {
    let (mut paths, mut summarised, mut is_in_summary) = (BTreeSet::new(), BTreeSet::new(), true);
    for line in diff.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let path = if let Some(sides) = line.strip_prefix(FILE_HEADING) {
            is_in_summary = false;
            same_on_both_sides(sides)
        } else if is_in_summary {
            line.strip_prefix(' ')
                .filter(|_| is_cut)
                .and_then(|row| row.rsplit_once(" | "))
                .map(|row| row.0.trim_end())
        } else {
            ["rename from ", "rename to ", "copy to "].iter().find_map(|start| line.strip_prefix(start))
        };
        // Git quotes only a path with a quote, a backslash or a control character, and those stay escaped.
        if line.starts_with(NOT_SHOWN) {
            summarised.clear();
        }
        let found = if is_in_summary { &mut summarised } else { &mut paths };
        found.extend(path.map(|path| path.trim_matches('"').to_owned()));
    }
    paths.append(&mut summarised);
    paths.into_iter().collect()
}

/// Of `a/PATH b/PATH`, where the path may hold spaces.
fn same_on_both_sides(sides: &str) -> Option<&str> {
    let (old, new) = sides.split_at_checked(sides.len() / 2)?;
    let old = old.trim_start_matches('"').strip_prefix("a/")?;
    (new.trim_start_matches([' ', '"']).strip_prefix("b/")? == old).then_some(old)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DIFF: &str = "1234567 diff --git a/subject b/subject\n\n a b/é.txt | 1 +\n .../late.rs  | 2 ++\n\n\
        diff --git a/a b/é.txt b/a b/é.txt\n@@ -0,0 +1 @@\n+diff --git a/forged b/forged\n context | line\n\
        diff --git a/old.rs b/new.rs\nrename from old.rs\nrename to new.rs\n\
        diff --git \"a/t\\tab\" \"b/t\\tab\"\n";

    #[test]
    fn only_gits_own_headings_name_a_file() {
        assert_eq!(of_diff(DIFF.as_bytes(), false), ["a b/é.txt", "new.rs", "old.rs", "t\\tab"]);
        assert_eq!(
            of_diff(DIFF.as_bytes(), true),
            [".../late.rs", "a b/é.txt", "new.rs", "old.rs", "t\\tab"]
        );
    }
}
