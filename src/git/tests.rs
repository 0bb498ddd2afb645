//! Hand-in on real Git: each test is what a bee does in its clone, and what must come back.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::*;

const BRANCH: &str = "opencomb/mission-1";
const SOURCE: &str = "echo one > old; echo first > page; git add -A; git commit -qm First
    mkdir src; echo second > page; echo lib > src/lib; echo kept > kept.log; echo '*.log' > .gitignore
    git add -Af; git commit -qm Second";

/// The operatrice's repository in `source`, and a mission's folder in `mission`.
struct Mission {
    scratch: TempDir,
    base: String,
}

impl Mission {
    fn new() -> Self {
        Self::on(SOURCE)
    }

    fn on(source: &str) -> Self {
        let mut mission = Self { scratch: tempfile::tempdir().unwrap(), base: String::new() };
        mission.base = mission.shell(
            ".",
            &format!(
                "git config --global user.name Ops; git config --global user.email ops@corp.example
                 mkdir -p mission/transit; git init -q -b main source; cd source; {source}
                 git bundle create -q ../mission/transit/base HEAD; git rev-parse HEAD"
            ),
        );
        mission.run(Step::Prepare);
        mission
    }

    #[track_caller]
    fn shell(&self, folder: &str, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.scratch.path().join(folder));
        let output = shell.env("HOME", self.scratch.path()).env("GIT_EDITOR", "true").output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    #[track_caller]
    fn bee(&self, script: &str) -> String {
        self.shell("mission/work", script)
    }

    fn try_run(&self, step: Step) -> Result<Report> {
        let job = Job {
            step,
            base: self.base.clone(),
            branch: BRANCH.into(),
            bee: "scribe".into(),
            lent: None,
            project: None,
            reviewed: None,
        };
        run(&job, &self.scratch.path().join("mission"))
    }

    #[track_caller]
    fn run(&self, step: Step) -> Report {
        self.try_run(step).unwrap()
    }

    /// Hands in twice, which must give the same, and takes every branch without force.
    #[track_caller]
    fn hand_in(&self) -> Report {
        let first = format!("{:?}", self.run(Step::HandIn));
        fs::remove_dir_all(self.scratch.path().join("mission/transit")).unwrap();
        let report = self.run(Step::HandIn);
        assert_eq!(format!("{report:?}"), first);
        for branch in report.branch.iter().chain(report.sides.iter().map(|(_, side)| side)) {
            let Packed { name, tip, .. } = branch;
            let take = format!(
                "git fetch -q ../mission/transit/{} {name}:{name}; git rev-parse {name}",
                branch.bundle_file()
            );
            assert_eq!(self.shell("source", &take), *tip);
        }
        report
    }

    /// What a branch changes, as `A new, M page`.
    #[track_caller]
    fn changes(&self, branch: Option<&Packed>) -> String {
        let Some(Packed { tip, .. }) = branch else { return String::new() };
        let script = format!(
            "git merge-base --is-ancestor main {tip}; git diff --no-renames --name-status main {tip}"
        );
        self.shell("source", &script).replace('\t', " ").replace('\n', ", ")
    }

    /// Starts another cycle, which must find a clean clone on the mission's branch.
    #[track_caller]
    fn next_cycle(&self) {
        self.run(Step::Prepare);
        let state = "git branch --show-current; git diff --cached --name-only; git diff --ignore-cr-at-eol";
        assert_eq!(self.bee(state), BRANCH);
    }
}

fn named(report: &Report) -> String {
    let sides = report.sides.iter().map(|(label, _)| format!("{} side", label.split('-').next().unwrap()));
    let others = report.left_out.iter().map(|entry| format!("{} {}", entry.path, entry.reason));
    sides.chain(others).collect::<Vec<_>>().join(", ")
}

/// After `script`, the branch has `changes` and the rest is `left_out`. A later cycle then adds to it.
#[track_caller]
fn check_on(source: &str, script: &str, changes: &str, left_out: &str) {
    let mission = Mission::on(source);
    mission.bee(&format!("commit() {{ echo $1 > $1; git add $1; git commit -qm $1; }}\n{script}"));
    let report = mission.hand_in();
    assert_eq!(
        (&*mission.changes(report.branch.as_ref()), &*named(&report)),
        (changes, left_out),
        "{script}"
    );

    mission.next_cycle();
    mission.bee("echo later > zz; git add -f --sparse zz; git -c core.hooksPath=/dev/null commit -qm Later");
    let later = mission.hand_in();
    let expected = format!("{changes}, A zz");
    assert_eq!(mission.changes(later.branch.as_ref()), expected.trim_start_matches(", "), "after {script}");
    assert!(later.sides.len() >= report.sides.len(), "{} after {script}", named(&later));
}

#[track_caller]
fn check(script: &str, changes: &str, left_out: &str) {
    check_on(SOURCE, script, changes, left_out);
}

#[test]
fn a_bee_that_changed_nothing_hands_in_nothing() {
    for script in [
        "true",
        "touch page kept.log; git checkout -q --detach HEAD~1",
        "git commit -q --amend -m Reworded; git branch spare",
        "git sparse-checkout set --no-cone /page",
        "rm -rf .git",
        "rm -rf .git; git init -q; git add -A; git commit -qm Mine",
        "git read-tree --empty",
        "git reset -q HEAD~1",
    ] {
        check(script, "", "");
    }
}

#[test]
fn line_ends_and_modes_are_not_changes() {
    let source = r"printf 'a\r\nb\r\n' > dos; printf 'a\r\nb\n' > mixed; echo run > tool; chmod +x tool; ln -s tool link
        git add -A; git commit -qm First; printf 'dos text\nmixed eol=crlf\n' > .gitattributes
        git add .gitattributes; git commit -qm Second";
    check_on(source, "touch dos mixed tool", "", "");
    check_on(source, r"touch mixed; printf 'c\r\n' >> dos; chmod -x tool", "M dos, M tool", "");
}

#[test]
fn uncommitted_work_comes_back_whatever_is_left_in_dot_git() {
    for damage in [
        ": > .git/index.lock; : > .git/HEAD.lock; : > .git/refs/heads/opencomb/mission-1.lock",
        "echo garbage > .git/index",
        "echo garbage > .git/HEAD",
        "echo '[garbage' > .git/config",
        r"printf '[core]\nbare = true\nworktree = /nowhere\n' >> .git/config",
        "rm .git/index; mkdir .git/index",
        "rm -rf .git",
        "rm -rf .git/objects/pack",
        "rm -rf .git; ln -s ../mirror .git; exit",
        "mkdir -p .git/info; echo '*' > .git/info/exclude; git config core.excludesFile .git/info/exclude",
        "git update-index --assume-unchanged page; git update-index --skip-worktree old",
        "git checkout -q --orphan fresh",
    ] {
        let left_out = if damage.contains("ln -s") { ".git/ unreadable" } else { "" };
        check(
            &format!("echo x > new; echo x > page; echo x > old; rm src/lib; {damage}"),
            "A new, M old, M page, D src/lib",
            left_out,
        );
    }
}

#[test]
fn rewritten_history_comes_back_on_top_of_the_base() {
    check(
        "echo x > new; git add new; git rm -q src/lib; git commit -q --amend -m Amended",
        "A new, D src/lib",
        "",
    );
    check("git reset -q --soft HEAD~1; commit new", "A new", "");
    check("git checkout -q --orphan fresh; git rm -qf old; commit new", "A new, D old", "");
    check("git checkout -qb other; echo x > new; git add new; git commit -q --amend -m Amended", "A new", "");
    check("git checkout -q HEAD~1; echo x > new", "A new", "");
    check("rm -rf .git; git init -q; commit new", "A new", "");
    check(
        "commit new; git commit -q --amend -m Better; git checkout -q refs/base; echo x > loose",
        "A loose, A new",
        "",
    );
}

#[test]
fn the_bees_own_commits_are_kept() {
    let mission = Mission::new();
    mission
        .bee("git checkout -qb feature; echo x > new; git add new; git commit -qm 'Add new'; echo x > loose");
    assert_eq!(mission.hand_in().branch.unwrap().commits, 2);
    let log = mission.shell("source", &format!("git log --format='%an: %s' main..{BRANCH}"));
    assert_eq!(log, "scribe (bee): Keep what scribe left uncommitted\nscribe (bee): Add new");
}

#[test]
fn the_only_work_is_handed_in_wherever_it_is() {
    check("git checkout -qb side; commit new; git checkout -q -", "A new", "");
    check("git checkout -q --detach; commit new; git checkout -q -", "A new", "");
    check("echo x > new; echo x > page; git stash -qu", "A new, M page", "");
    check("git worktree add -q .trees/a -b a; cd .trees/a; commit new; echo x > loose", "A loose, A new", "");
}

#[test]
fn other_lines_of_work_are_side_branches() {
    check("git checkout -qb side; commit other; git checkout -q -; commit new", "A new", "side side");
    check("echo x > page; git stash -q; commit new", "A new", "stash side");
    check(
        "git checkout -qb a; commit a; git checkout -qb b refs/base; commit b; git checkout -q refs/base",
        "",
        "a side, b side",
    );
    check("git checkout -qb side; commit new; git checkout -q -; git merge -q --squash side", "A new", "");
    check("git switch -q --orphan pages; commit index; git switch -q opencomb/mission-1", "", "pages side");
    check("commit new; git checkout -qb again refs/base; commit other", "A new", "again side");

    let mission = Mission::new();
    mission.bee("git checkout -qb 'fix/é'; echo x > other; git add other; git commit -qm Other; git checkout -q -; : > new");
    let (label, side) = mission.hand_in().sides.remove(0);
    assert_eq!((&*label, &*side.name), ("fix/é", "opencomb/mission-1-fix--"));
    assert_eq!(mission.changes(Some(&side)), "A other");
}

#[test]
fn a_rebase_or_a_merge_that_is_half_done_loses_nothing() {
    let conflict = "git checkout -qb side; echo theirs > page; git commit -qam Theirs; git checkout -q -
        echo ours > page; git commit -qam Ours; commit new";
    check(&format!("{conflict}; ! git rebase side"), "A new, M page", "detached side");
    check(&format!("{conflict}; ! git merge side"), "A new, M page", "side side");
    check(
        &format!("{conflict}; echo x > old; ! git merge --autostash side"),
        "A new, M page",
        "side side, stash side",
    );
}

#[test]
fn a_second_take_needs_no_force_after_the_bee_rewrites_what_it_handed_in() {
    let mission = Mission::new();
    mission.bee("echo x > first");
    mission.hand_in();
    mission.next_cycle();
    mission.bee("git mv first second; git commit -q --amend -m Better");
    assert_eq!(mission.changes(mission.hand_in().branch.as_ref()), "A second");
    mission.next_cycle();
    mission.bee("git reset -q --hard refs/base");
    let withdrawn = mission.hand_in();
    assert_eq!((&*mission.changes(withdrawn.branch.as_ref()), &*named(&withdrawn)), ("", "withdrawn side"));
    mission.next_cycle();
    assert_eq!(mission.changes(mission.hand_in().branch.as_ref()), "");
    mission.bee("echo x > third");
    assert_eq!(mission.changes(mission.hand_in().branch.as_ref()), "A third");
}

#[test]
fn a_nested_repository_is_handed_in_as_files() {
    check("mkdir app; cd app; git init -q; echo x > main.js", "A app/main.js", "");
    let committed = "mkdir app; cd app; git init -q; commit main.js; cd ..; git add -A 2>/dev/null";
    check(committed, "A app/main.js", "app/.git/ git_folder");
    check(&format!("{committed}; git commit -qm App"), "A app/main.js", "app/.git/ git_folder");
}

#[test]
fn a_submodule_stays_one_and_what_is_under_it_is_named() {
    let source = format!(
        "{SOURCE}; git update-index --add --cacheinfo \"160000,$(git rev-parse HEAD),vendor/sub\"; git commit -qm Sub"
    );
    check_on(&source, "true", "", "");
    check_on(
        &source,
        "echo x > vendor/sub/patch.c; echo x > vendor/new",
        "A vendor/new",
        "vendor/sub/patch.c submodule",
    );
    let add = "git -c protocol.file.allow=always submodule -q add \"$HOME/source\" lib";
    check(add, "A .gitmodules, A lib", "lib/ submodule");
}

#[test]
fn environments_and_caches_are_named_unless_they_are_committed() {
    let make = "mkdir -p py/lib out node_modules/a src/target src/__pycache__
        touch py/pyvenv.cfg py/lib/x out/CACHEDIR.TAG node_modules/a/x src/target/mod.rs src/__pycache__/x";
    let left_out = "node_modules/ environment, py/ environment, out/ cache, src/__pycache__/ cache";
    check(make, "A src/target/mod.rs", left_out);
    check(&format!("{make}; git add -A"), "A src/target/mod.rs", left_out);
    check(
        "mkdir node_modules; commit node_modules/a; echo x > node_modules/b",
        "A node_modules/a, A node_modules/b",
        "",
    );
}

#[test]
fn what_a_gitignore_hides_is_named_unless_it_is_tracked_or_added() {
    check(
        "echo x > kept.log; echo x > run.log; echo x > forced.log; git add -f forced.log",
        "A forced.log, M kept.log",
        "run.log ignored",
    );
    check(
        "printf 'secret\ndist/\n' >> .gitignore; mkdir dist; touch secret dist/a",
        "M .gitignore",
        "dist/ ignored, secret ignored",
    );
    check("git rm -q --cached kept.log", "D kept.log", "kept.log ignored");
}

#[test]
fn odd_files_are_handed_in_or_named() {
    check(
        "touch ':(top)a' ./-b '*'; ln -s /etc/passwd link; mkfifo pipe",
        "A *, A -b, A :(top)a, A link",
        "pipe special_file",
    );
    check(
        "rm -r src page; echo x > src; mkdir page; echo x > page/a",
        "D page, A page/a, A src, D src/lib",
        "",
    );
    check("rm -r src; ln -s /etc src", "A src, D src/lib", "");
    check("mkdir git~1; touch git~1/config new", "A new", "git~1/config bad_name");
    check(
        "echo 'new working-tree-encoding=UTF-16' > .gitattributes; echo xy > new",
        "A .gitattributes, A new",
        "",
    );
}

#[test]
fn damaged_commits_are_named_and_their_files_come_back() {
    let damage = "commit new; object=.git/objects/$(git rev-parse HEAD:new | sed 's|..|&/|'); rm -f $object; echo y > new";
    check(damage, "A new", ".git/ unreadable");
}

#[test]
fn an_unsafe_list_of_submodules_fails_the_hand_in() {
    let mission = Mission::new();
    mission.bee(r#"printf '[submodule "a"]\npath = a\nurl = --upload-pack=x\n' > .gitmodules"#);
    let error = mission.try_run(Step::HandIn).unwrap_err().to_string();
    assert!(error.contains("gitmodulesUrl"), "{error}");
}

#[test]
fn no_hook_filter_or_setting_of_the_bees_runs() {
    let mission = Mission::new();
    mission.bee(
        r#"echo x > first; git add first; git commit -qm First; git checkout -qb side; echo x > new
           printf '#!/bin/sh\ntouch %s/ran\ncat\n' "$HOME" > .git/spy; chmod +x .git/spy; mkdir .git/hooks
           for hook in post-commit post-checkout post-index-change reference-transaction; do cp .git/spy .git/hooks/$hook; done
           echo '* filter=spy diff=spy merge=spy' > .gitattributes
           for key in core.fsmonitor filter.spy.clean filter.spy.smudge diff.spy.textconv diff.external; do
               git config -f .git/included $key "$PWD/.git/spy"
           done
           git config include.path included"#,
    );
    assert_eq!(mission.changes(mission.hand_in().branch.as_ref()), "A .gitattributes, A first, A new");
    mission.run(Step::Prepare);
    assert!(!mission.scratch.path().join("ran").exists());
    mission.bee("git status > /dev/null < /dev/null; test -e ~/ran");
}

#[test]
fn a_clone_that_is_lost_comes_back_from_the_bundles() {
    let mission = Mission::new();
    mission.bee("git checkout -qb side; echo x > other; git add other; git commit -qm Other; git checkout -q -; : > new");
    let before = format!("{:?}", mission.hand_in());
    mission.shell(
        "source",
        "rm -rf ../mission/work ../mission/mirror; git bundle create -q ../mission/transit/base HEAD",
    );
    mission.next_cycle();
    assert_eq!(format!("{:?}", mission.hand_in()), before);
}
