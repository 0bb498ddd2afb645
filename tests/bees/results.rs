//! Files and branches, into a mission and out of it.

use std::fs;
use std::process::Command;

use crate::support::{Outcome, Ruche, WAIT, assert_has};

pub fn shell(ruche: &Ruche, script: &str) -> String {
    Command::new("sh").args(["-ec", script]).current_dir(ruche.path("")).env("HOME", &ruche.home).ok()
}

fn with_repository(script: &str, cycles: u32) -> Ruche {
    with_repository_and("", "", script, cycles)
}

/// The operatrice's repository, after `history` and with work that is not committed, and mission 1 on it.
pub fn with_repository_and(history: &str, flags: &str, script: &str, cycles: u32) -> Ruche {
    let ruche = Ruche::served();
    shell(
        &ruche,
        "git config --global user.name Ops; git config --global user.email ops@corp.example
         git init -q -b main site; cd site; echo old > page; git add page; git commit -qm Start
         git remote add origin https://token@git.example/site; echo private > draft",
    );
    shell(&ruche, &format!("cd site; {history}"));
    ruche.script_bee("scribe", flags, script);
    ruche
        .run(&format!("mission new scribe --repo site --cycles {cycles}"))
        .arg(ruche.write("m.md", "Fix the page."))
        .ok();
    ruche.run("mission approve 1").ok();
    ruche
}

#[test]
fn a_mission_carries_files_and_exports_only_the_plain_files_that_it_made() {
    let ruche = Ruche::served();
    shell(&ruche, "mkdir -p in/été; seq 200000 > in/été/big; echo one > note; echo secret > outside");
    let script = format!(
        r#"if [ ! -e earlier ]; then echo > earlier; exit; fi
           if [ -e scrap ]; then rm scrap; exit; fi
           mkdir out; cat "$OPENCOMB_FILES/note" "$OPENCOMB_FILES/in/été/big" > out/joined; : > scrap
           ln -s {0}/outside link; ln -s {0} folder; mkfifo pipe; mkdir .git; echo > .git/config"#,
        ruche.path("").display()
    );
    ruche.script_bee("scribe", "", &script);
    ruche.fly("scribe", "Begin.");
    ruche.run("mission new scribe --cycles 2 --file note --file in").arg(ruche.write("m.md", "Join.")).ok();
    assert_has(&ruche.run("mission show 2").ok(), "in/été/big (1 288 895 bytes)");
    ruche.run("mission approve 2").ok();
    ruche.ends(2, "done");

    fs::write(ruche.workspace("scribe").join("out/joined"), "changed later").unwrap();
    assert_eq!(ruche.run("mission export 2 result").ok(), "result/out/joined\n");
    assert_eq!(
        shell(&ruche, "cat note in/été/big | cmp - result/out/joined; find result ! -type d"),
        "result/out/joined\n"
    );
    assert_has(&ruche.run("mission export 2 result").refused(), "is there already");
}

#[test]
fn a_file_that_changed_after_its_approval_never_reaches_the_bee() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "touch ran");
    ruche.run("mission new scribe --file m.md").arg(ruche.write("m.md", "Read.")).ok();
    shell(
        &ruche,
        "for file in ruche/missions/1/files/*; do echo forged > $file; done; mkdir in; ln -s ../m.md in/link",
    );
    ruche.run("mission approve 1").ok();
    assert_has(&ruche.ends(1, "failed"), "was changed after it was stored");
    assert!(!ruche.workspace("scribe").join("ran").exists());
    assert_has(&ruche.run("mission new scribe m.md --file in").refused(), "is a link");
    assert_has(&ruche.run("mission new scribe m.md --file m.md --file ./m.md").refused(), "two of the files");
    assert_has(&ruche.run("mission new scribe m.md --repo in").refused(), "must be a Git working tree");
}

#[test]
fn the_operatrice_reads_the_diff_and_takes_the_branch_with_one_key() {
    let script = "ls -A >&2; git remote -v >&2
                  if grep -q new page; then echo later > loose; else echo new > page; git commit -qam 'Fix the page'; fi";
    let ruche = with_repository(script, 2);
    let logs = ruche.ends(1, "done");
    assert!(!logs.contains("draft") && !logs.contains("git.example"), "{logs}");

    let mut console = ruche.console();
    console.sees("scribe").press("6").sees("2 commits, 2 files changed").press("c");
    console
        .sees("Fix the page")
        .sees("-old")
        .sees("+new")
        .sees("+later")
        .press("t")
        .sees("opencomb/mission-1 is in");
    let state = shell(&ruche, "cd site; git log --format=%an opencomb/mission-1; git status -sb; cat page");
    assert_eq!(state, "scribe (bee)\nscribe (bee)\nOps\n## main\n?? draft\nold\n");
    assert_has(&ruche.run("mission take 1 --tip 0000").refused(), "has moved");
}

#[test]
fn nothing_that_the_bee_wrote_runs_outside_or_hides_from_the_diff() {
    let outside = tempfile::tempdir().unwrap();
    let script = format!(
        r#"printf '#!/bin/sh\ntouch {0}/ran 2>/dev/null\ntrue\n' > .git/evil; chmod +x .git/evil; mkdir .git/hooks
           for hook in pre-commit post-commit reference-transaction post-checkout; do cp .git/evil .git/hooks/$hook; done
           for key in core.fsmonitor diff.external core.pager uploadpack.packObjectsHook; do git config $key .git/evil; done
           echo '* -diff' > .gitattributes; echo hidden > page; ln -s /etc/passwd link; git tag v1"#,
        outside.path().display()
    );
    let ruche = with_repository(&script, 1);
    ruche.ends(1, "done");
    let diff = ruche.run("mission diff 1").ok();
    assert!(diff.contains("+hidden") && diff.contains("120000 link") && !diff.contains("root:"), "{diff}");
    ruche.run("mission take 1").ok();
    assert_eq!(
        shell(&ruche, "cd site; git for-each-ref --format='%(refname)'"),
        "refs/heads/main\nrefs/heads/opencomb/mission-1\n"
    );
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn a_commit_that_would_write_into_dot_git_is_not_offered() {
    let script = r#"blob=$(echo evil | git hash-object -w --stdin)
        tree=$(printf '040000 tree %s\t.GIT\n' "$(printf '100644 blob %s\tconfig\n' "$blob" | git mktree)" | git mktree)
        git update-ref HEAD "$(git commit-tree -p HEAD -m Tidy "$tree")""#;
    let ruche = with_repository(script, 1);
    assert_has(&ruche.ends(1, "failed"), "hasDotgit");
    assert_has(&ruche.run("mission take 1").refused(), "has handed in a change");
}

#[test]
fn the_branch_follows_the_bee_through_a_stray_repository_a_look_back_and_a_withdrawal() {
    let script = format!(
        "if [ -e ~/done ]; then echo waiting; {WAIT}; git reset -q --hard refs/base; exit; fi
         touch ~/done; echo new > page; git commit -qam Fix; git checkout -q refs/base"
    );
    let ruche = with_repository(&script, 2);
    ruche.logs_with(1, "waiting");
    assert_has(&ruche.run("mission diff 1").ok(), "+new");
    shell(&ruche, "cd ruche/clones/1/work; git init -q scratch; touch go");
    ruche.ends(1, "done");
    assert_has(&ruche.run("mission diff 1").refused(), "has handed in a change");
}

#[test]
fn what_a_crashed_cycle_made_is_exported_after_its_retry() {
    let mut ruche = Ruche::served();
    ruche.script_bee(
        "scribe",
        "",
        "[ ! -e tool ] || exit 0; echo true > tool; chmod +x tool; echo made; sleep 9999",
    );
    ruche.logs_with(ruche.launch("scribe", "Make a tool."), "  made");
    ruche.signal(nix::sys::signal::Signal::SIGKILL);
    ruche.serve();
    ruche.run("mission retry 1").ok();
    ruche.run("mission approve 1").ok();
    ruche.ends(1, "done");
    ruche.run("mission export 1 result").ok();
    assert_eq!(shell(&ruche, "find result -type f -perm -u+x"), "result/tool\n");
}
