//! Which changed files a review points out: those that decide what the check does, and what the forge runs.

use crate::model::records::{FileRole, Flagged};

const CI_FOLDERS: [&str; 11] = [
    ".buildkite",
    ".ci",
    ".circleci",
    ".forgejo/actions",
    ".forgejo/workflows",
    ".gitea/actions",
    ".gitea/workflows",
    ".github/actions",
    ".github/workflows",
    ".gitlab/ci",
    ".woodpecker",
];
/// By the start of their name, in any folder.
const CI_FILES: [&str; 11] = [
    ".appveyor.",
    ".cirrus.",
    ".drone.",
    ".gitlab-ci.",
    ".travis.",
    ".woodpecker.",
    "appveyor.y",
    "azure-pipelines.",
    "bitbucket-pipelines.",
    "cloudbuild.",
    "jenkinsfile",
];
/// A program, and the files that tell it what to run although no command names them.
const IMPLIED: [(&str, &[&str]); 12] = [
    ("make", &["Makefile", "makefile", "GNUmakefile"]),
    ("just", &["justfile", "Justfile"]),
    ("npm", &["package.json"]),
    ("pnpm", &["package.json"]),
    ("yarn", &["package.json"]),
    ("bun", &["package.json"]),
    ("cargo", &["Cargo.toml", ".cargo"]),
    ("pytest", &["conftest.py", "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"]),
    ("tox", &["tox.ini", "pyproject.toml"]),
    ("mvn", &["pom.xml"]),
    ("gradle", &["build.gradle", "build.gradle.kts"]),
    ("rake", &["Rakefile"]),
];

pub fn flag<'a>(
    changed: impl Iterator<Item = &'a str>,
    check: Option<&str>,
    setup: Option<&str>,
) -> Vec<Flagged> {
    let (check, setup) = (named(check), named(setup));
    let role = |path: &str| {
        let is_named = |names: &[String]| names.iter().any(|name| covers(name, path));
        [
            (is_ci(path), FileRole::Ci),
            (is_named(&check), FileRole::Check),
            (is_named(&setup), FileRole::Setup),
        ]
        .into_iter()
        .find_map(|(is, role)| is.then_some(role))
    };
    let mut flagged: Vec<_> =
        changed.filter_map(|path| Some(Flagged { role: role(path)?, path: path.to_owned() })).collect();
    flagged.sort();
    flagged
}

fn is_ci(path: &str) -> bool {
    let path = path.to_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    // A link in the place of `.github` changes every workflow under it.
    CI_FOLDERS.iter().any(|folder| covers(folder, &path) || covers(&path, folder))
        || CI_FILES.iter().any(|start| name.starts_with(start))
        || name.ends_with(".gitlab-ci.yml")
}

/// Each word of a command that could be a path, from the top and from each folder that it enters.
fn named(command: Option<&str>) -> Vec<String> {
    let command = command.unwrap_or_default();
    let is_separator = |letter: char| letter.is_whitespace() || ";&|<>()=`'\"".contains(letter);
    let mut words: Vec<&str> = command.split(is_separator).filter(|word| !word.is_empty()).collect();
    let entered: Vec<_> =
        words.windows(2).filter(|pair| matches!(pair[0], "cd" | "-C")).map(|pair| pair[1]).collect();
    words.retain(|word| !entered.contains(word));
    let implied = IMPLIED.iter().filter(|(program, _)| words.contains(program)).flat_map(|(_, files)| *files);
    let quoted = shlex::split(command).unwrap_or_default();
    let with_spaces = quoted.iter().map(String::as_str).filter(|word| word.contains(' '));
    let plain = |word: &str| word.trim_start_matches("./").trim_end_matches('/').to_owned();
    let paths: Vec<_> = words.iter().chain(implied).copied().chain(with_spaces).map(plain).collect();
    let inside =
        entered.iter().flat_map(|folder| paths.iter().map(|path| format!("{}/{path}", plain(folder))));
    inside.chain(paths.iter().cloned()).collect()
}

/// `name` is the path, a folder above it, or a pattern with one `*` that matches it.
fn covers(name: &str, path: &str) -> bool {
    match name.split_once('*') {
        Some((start, end)) => path.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flagged(check: &str, setup: &str, changed: &str) -> String {
        let flagged = flag(changed.split(','), Some(check), Some(setup));
        flagged.iter().map(|file| format!("{} {}", file.role, file.path)).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn what_a_command_names_or_implies_is_flagged() {
        assert_eq!(
            flagged("./check.sh&&true", "sh 'set up.sh'", "a.c,check.sh,check.shx,set up.sh"),
            "check check.sh, setup set up.sh"
        );
        assert_eq!(
            flagged("pytest tests/", "", "tests/a.py,conftest.py,src/a.py"),
            "check conftest.py, check tests/a.py"
        );
        assert_eq!(flagged("cd web && npm test", "", "web/package.json,web/a.js"), "check web/package.json");
        assert_eq!(flagged("bats t/*.bats", "", "t/a.bats,t/data"), "check t/a.bats");
    }

    #[test]
    fn ci_files_are_flagged_in_any_letter_case() {
        for path in [
            ".github/workflows/a.yml",
            ".GitHub/Workflows/a.yml",
            ".github",
            ".gitlab-ci.yml",
            "x/Jenkinsfile",
        ] {
            assert_eq!(flagged("", "", path), format!("ci {path}"));
        }
        assert_eq!(flagged("", "", ".github/ISSUE_TEMPLATE/bug.md,.gitignore,.cignore"), "");
    }
}
