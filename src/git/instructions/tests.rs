//! Real commits, made by a shell script, in and what an agent would get out.

use std::fs;

use super::*;
use crate::git::command::Git;

const PRELUDE: &str = r#"put() { mkdir -p "$(dirname "$1")"; printf -- "$2" > "$1"; }
    link() { mkdir -p "$(dirname "$1")"; ln -s "$2" "$1"; }"#;

/// The folder beside the repository has `secret.md` and a skill.
fn found(script: &str) -> RepositoryInstructions {
    let scratch = tempfile::tempdir().unwrap();
    let at = |path: &str| scratch.path().join(path);
    let git = Git::on(&at("app/.git")).as_user("Ops", "ops@corp.example");
    let script = format!(
        "{PRELUDE}\nput secret.md SECRET; put skill/SKILL.md SECRET; mkdir app transit; cd app\n{script}"
    );
    let mut shell = std::process::Command::new("sh");
    let status = shell.args(["-ec", &script]).current_dir(scratch.path()).status().unwrap();
    assert!(status.success());
    git.init(&"0".repeat(40)).unwrap();
    git.in_work_tree(&at("app")).text(&["add", "-A"]).unwrap();
    let commit = git.commit(&git.text(&["write-tree"]).unwrap(), &[], "First").unwrap();
    let groups = |groups: &[&[&str]]| {
        groups.iter().map(|group| group.iter().map(|name| name.to_string()).collect()).collect()
    };
    let conventions = Conventions {
        files: groups(&[&["OWN.md", ".own/OWN.md"], &["AGENTS.md"]]),
        rules: Some(".own/rules".into()),
        skills: groups(&[&[".own/skills"], &[".agents/skills"]]),
    };
    let found = read(&git, &commit, &conventions, &at("transit")).unwrap();
    for index in 0..found.files.len() {
        assert_ne!(fs::read(at("transit").join(CopiedFile::transit_name(index))).unwrap(), b"SECRET");
    }
    found
}

fn documents(found: &RepositoryInstructions) -> Vec<String> {
    let line = |Document { path, scope, text }: &Document| {
        format!(
            "{path} [{}] {}",
            scope.as_deref().unwrap_or_default(),
            text.as_deref().unwrap_or("(to read)")
        )
    };
    found.documents.iter().map(line).collect()
}

#[test]
fn own_files_come_first_with_their_imports_rules_and_nested_files() {
    let found = found(
        r"put OWN.md '\357\273\277See @docs/a.md, and @ops.\r\n'; put AGENTS.md unread; put .own/OWN.md also
        put docs/a.md '@../OWN.md @b.md'; put docs/b.md 'caf\351'; put docs/agents.md manual
        put .own/rules/all.md rule; put .own/rules/x/some.md '---\npaths: [src/*]\n---\nsome'
        put api/AGENTS.md nested; put node_modules/p/AGENTS.md foreign; put .own/settings.json '{}'",
    );
    assert_eq!(
        documents(&found),
        [
            "OWN.md [] See @docs/a.md, and @ops.",
            "docs/a.md [] @../OWN.md @b.md",
            "docs/b.md [] caf\u{fffd}",
            ".own/OWN.md [] also",
            ".own/rules/all.md [] rule",
            ".own/rules/x/some.md [src/*] ---\npaths: [src/*]\n---\nsome",
            "api/AGENTS.md [api/**] nested",
        ]
    );
    assert_eq!((found.files.len(), found.left_out), (7, Vec::new()));
}

#[test]
fn another_agents_file_and_skills_stand_in_for_absent_ones() {
    let found = found(
        r"put agents.md theirs; put .agents/skills/a/SKILL.md '# Deploys\n'; put .agents/skills/a/x/SKILL.md example
        put .agents/skills/group/b/SKILL.md '---\nname: bee\ndescription: Use: now\ndisable-model-invocation: true\n---\n'
        put .agents/skills/a/run.sh true; chmod +x .agents/skills/a/run.sh",
    );
    assert_eq!(documents(&found), ["agents.md [] theirs"]);
    let skills: Vec<_> =
        found.skills.iter().map(|skill| (&*skill.name, &*skill.description, skill.on_request)).collect();
    assert_eq!(skills, [("a", "# Deploys", false), ("bee", "Use: now", true)]);
    let executable: Vec<_> =
        found.files.iter().filter(|file| file.executable).map(|file| &*file.path).collect();
    assert_eq!((executable, found.files.len()), (vec![".agents/skills/a/run.sh"], 5));
}

#[test]
fn a_link_is_followed_only_inside_the_commit() {
    let found = found(
        r#"link OWN.md ../secret.md; link AGENTS.md docs/real.md; link .own/OWN.md "$PWD/../secret.md"
        put docs/real.md "@../../secret.md @$PWD/../secret.md @out.md @round.md @gone.md"
        link docs/out.md ../../secret.md; link docs/round.md round.md
        link .own/skills ../shared; put shared/a/SKILL.md a; link shared/a/data ../../../secret.md
        link shared/a/up ..; link shared/b ../../skill; link shared/c ../more; put more/SKILL.md c"#,
    );
    let paths: Vec<_> = found.files.iter().map(|file| &*file.path).collect();
    assert_eq!(paths, [".own/skills/a/SKILL.md", ".own/skills/c/SKILL.md", "AGENTS.md"]);
    let notes = found.left_out.join("\n");
    for note in [
        "OWN.md leads outside",
        ".own/OWN.md leads outside",
        "@../../secret.md in AGENTS.md leads outside",
        "@out.md in AGENTS.md leads outside",
        "@round.md in AGENTS.md is a loop",
        "@gone.md in AGENTS.md is not in the commit",
        ".own/skills/a/data leads outside",
        ".own/skills/a/up is a loop",
        ".own/skills/b leads outside",
    ] {
        assert!(notes.contains(note), "{note}: {notes}");
    }
}

#[test]
fn what_is_past_a_limit_is_named() {
    let found = found(
        r"put OWN.md '@long.md @huge.md @wide.md @1.md'; yes word | head -c 140000 > long.md; yes | head -c 9000000 > huge.md
        put wide.md '\377\376a\000'; for n in 1 2 3 4 5 6; do put $n.md @$((n + 1)).md; done
        for n in $(seq 100 200); do mkdir -p .own/skills/$n; echo $n > .own/skills/$n/SKILL.md; done",
    );
    assert_eq!(documents(&found)[1], "long.md [] (to read)");
    assert_eq!((found.documents.len(), found.skills.len()), (7, 100));
    assert_eq!(
        found.left_out,
        [
            "huge.md is over 8 MiB, or past 64 MiB in all",
            "wide.md is not UTF-8 text",
            "6.md is over 5 imports deep",
            ".own/skills/200/SKILL.md is past the limit of 100 skills",
        ]
    );
}
