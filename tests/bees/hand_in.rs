//! Hand-in never drops work: whatever a bee does, and however its cycle ends. `src/git/tests.rs` has many more of Git's states.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::results::{shell, with_repository_and};
use crate::support::{Outcome, Ruche, WAIT, assert_has, eventually, processes};

const WORK: &str = "echo committed > first; git add first; git commit -qm First; echo loose > second";

fn with_repository(script: &str) -> Ruche {
    with_repository_and("", "", script, 1)
}

/// Takes mission 1, and gives what its branch changes, as `A new, M page`.
#[track_caller]
fn taken(ruche: &Ruche) -> String {
    ruche.run("mission take 1").ok();
    let changes = "cd site; git merge-base --is-ancestor main opencomb/mission-1; git diff --name-status main opencomb/mission-1";
    shell(ruche, changes).trim().replace('\t', " ").replace('\n', ", ")
}

/// As `path reason`.
fn left_out(ruche: &Ruche, mission: i64) -> String {
    let detail = ruche.json(&format!("mission show {mission}"));
    let entries = detail["left_out"].as_array().unwrap();
    assert_eq!(detail["left_out_count"], entries.len());
    let words = entries
        .iter()
        .map(|entry| format!("{} {}", entry["path"].as_str().unwrap(), entry["reason"].as_str().unwrap()));
    words.collect::<Vec<_>>().join(", ")
}

fn retry(ruche: &Ruche) {
    ruche.run("mission retry 1").ok();
    ruche.run("mission approve 1").ok();
}

/// A second cycle's script: it says what it found, and commits one more file.
fn then_go_on(first: &str) -> String {
    format!(
        "if [ -e ~/been ]; then git status -sb -uno; echo x > zz; git add zz; git commit -qm Later; exit; fi; touch ~/been\n{first}"
    )
}

#[test]
fn the_work_comes_back_whatever_state_the_clone_is_left_in_and_a_retry_goes_on() {
    for (script, changes) in [
        ("echo x > result.txt; : > .git/index.lock", "A result.txt"),
        ("git checkout -qb side; echo x > new; git add new; git commit -qm New; git checkout -q -", "A new"),
        ("mkdir app; cd app; git init -q; echo x > main.js", "A app/main.js"),
        ("echo new > page; git commit -qa --amend -m Amended", "M page"),
        ("echo x > new; rm -rf .git", "A new"),
        ("echo x > new; chmod 0 .git .", "A new"),
    ] {
        let ruche = with_repository(&then_go_on(script));
        ruche.ends(1, "done");
        assert_eq!((&*taken(&ruche), &*left_out(&ruche, 1)), (changes, ""), "{script}");
        retry(&ruche);
        ruche.ends(1, "done");
        assert_eq!(ruche.json("mission show 1")["report"], "## opencomb/mission-1", "{script}");
        assert_eq!(taken(&ruche), format!("{changes}, A zz"), "{script}");
    }
}

#[test]
fn a_bee_that_touched_nothing_hands_in_nothing() {
    let source = r"printf 'a\r\n' > dos; touch kept.log; git add dos kept.log
        echo '* text' > .gitattributes; echo '*.log' > .gitignore; git add .git?*; git commit -qm More";
    let ruche = with_repository_and(source, "", "git checkout -q --detach", 1);
    ruche.ends(1, "done");
    let detail = ruche.json("mission show 1");
    assert_eq!(
        (&detail["branch"], &detail["made"], &detail["left_out"]),
        (&json!(null), &json!([]), &json!([]))
    );
}

#[test]
fn what_is_left_out_is_named_in_the_log_the_lists_the_export_and_the_console() {
    let source =
        "git update-index --add --cacheinfo \"160000,$(git rev-parse HEAD),lib\"; git commit -qm Submodule";
    let script =
        "git checkout -qb idea; echo x > sketch; git add sketch; git commit -qm Sketch; git checkout -q -
        mkdir -p .venv/lib src/target; touch .venv/pyvenv.cfg; seq 766 | (cd .venv/lib; xargs touch)
        echo x > src/target/mod.rs; echo x > lib/patch.c; echo notes > .gitignore; echo x > notes
        echo x > locked; mkdir shut; echo x > shut/in; chmod 0 locked shut";
    let ruche = with_repository_and(source, "", script, 1);
    let logs = ruche.ends(1, "done");
    let all = "idea side_branch, locked unreadable, shut/ unreadable, lib/patch.c submodule, notes ignored, .venv/ environment";
    assert_eq!(left_out(&ruche, 1), all);
    let shown = ruche.run("mission show 1").ok();
    for named in [
        ".venv/ (an environment)",
        "lib/patch.c (it is in a submodule)",
        "idea (a side branch",
        "clones/1/work",
    ] {
        assert_has(&logs, named);
        assert_has(&shown, named);
    }
    assert_has(&ruche.run("mission list").ok(), "done (6 left out)");
    let export = ruche.run("mission export 1 result").ended();
    assert_has(&String::from_utf8(export.stderr).unwrap(), "Left out: .venv/ (an environment)");
    assert!(ruche.path("result/lib/patch.c").exists() && ruche.path("result/notes").exists());
    ruche.console().sees("scribe").press("6").sees("done*").sees("idea (a side branch");

    assert_has(&ruche.run("mission diff 1 --branch idea").ok(), "+++ b/sketch");
    assert_has(&ruche.run("mission take 1 --branch other").refused(), "has no side branch `other`");
    let branches = "cd site; git for-each-ref --format='%(refname:short) %(subject)' refs/heads/opencomb";
    ruche.run("mission take 1 --branch idea").ok();
    assert_eq!(shell(&ruche, branches), "opencomb/mission-1-idea Sketch\n");
    shell(&ruche, "cd site; git branch -qD opencomb/mission-1-idea");
    assert_eq!(taken(&ruche), "A .gitignore, A src/target/mod.rs");
    assert_has(&shell(&ruche, branches), "opencomb/mission-1-idea Sketch\n");
}

#[test]
fn the_work_is_handed_in_after_a_failure_and_after_a_limit() {
    for (flags, ending, reason) in [
        ("", "exit 3", "3"),
        ("--memory 32", "head -c 60M /dev/zero > /tmp/held; sleep 9999", "went over its 32 MiB of memory"),
        ("--processes 16", "for i in $(seq 20); do sleep 9999 & done; wait", "went over its 16 processes"),
    ] {
        let ruche = with_repository_and("", flags, &format!("{WORK}; {ending}"), 1);
        ruche.ends(1, "failed");
        assert_has(ruche.json("mission show 1")["reason"].as_str().unwrap(), reason);
        assert_eq!(taken(&ruche), "A first, A second");
        ruche.script_bee("plain", flags, &format!("echo x > made; {ending}"));
        ruche.ends(ruche.launch("plain", "Make a file."), "failed");
        assert_eq!(ruche.run("mission export 2 result").ok(), "result/made\n");
    }
}

#[test]
fn after_a_stop_the_work_is_handed_in_and_none_of_the_bees_code_runs() {
    let tools = tempfile::tempdir().unwrap();
    let tools = tools.path().display();
    let script = format!(
        r#"{WORK}; printf '#!/bin/sh\ntouch /workspace/ran {tools}/ran; cat\n' > .git/spy; chmod +x .git/spy; mkdir .git/hooks
           for hook in pre-commit post-commit post-index-change reference-transaction; do cp .git/spy .git/hooks/$hook; done
           for key in core.fsmonitor filter.spy.clean; do git config $key .git/spy; git config -f {tools}/config $key .git/spy; done
           echo '* filter=spy' > .gitattributes; cp .git/spy {tools}/git; cp .git/spy {tools}/sh; echo ready; sleep 9999"#
    );
    let flags = format!(
        "--mount-writable {tools} --env GIT_CONFIG_GLOBAL={tools}/config --env GIT_EXEC_PATH={tools}"
    );
    let ruche = with_repository_and("", &flags, &script, 1);
    ruche.logs_with(1, "  ready");
    ruche.run("mission stop 1").ok();
    ruche.ends(1, "stopped");
    assert_eq!(taken(&ruche), "A .gitattributes, A first, A second");
    assert_eq!(shell(&ruche, &format!("find ruche/clones {tools} -name ran")), "");
}

#[test]
fn a_crash_in_mid_cycle_loses_neither_commits_nor_files() {
    let mut ruche =
        with_repository(&then_go_on(&format!("{WORK}; : > .git/index.lock; echo ready; sleep 9999")));
    ruche.script_bee("plain", "", "[ -e old ] || exec touch old; echo x > made; echo ready; sleep 9999");
    ruche.fly("plain", "Leave an old file.");
    ruche.logs_with(ruche.launch("plain", "Make a file."), "  ready");
    ruche.logs_with(1, "  ready");
    ruche.signal(Signal::SIGKILL);
    ruche.serve();
    assert_has(&ruche.ends(1, "failed"), "interrupted");
    assert_eq!(taken(&ruche), "A first, A second");
    assert_eq!(ruche.run("mission export 1 one").ok(), "one/first\none/second\n");
    ruche.ends(3, "failed");
    assert_eq!(ruche.run("mission export 3 three").ok(), "three/made\n");
    retry(&ruche);
    ruche.ends(1, "done");
    assert_eq!(taken(&ruche), "A first, A second, A zz");
}

/// Lets mission 1 end, and holds its hand-in at the lock that each Git job takes on the mission's clones.
fn hold_hand_in(ruche: &Ruche) -> fs::File {
    ruche.logs_with(1, "  ready");
    let lock = fs::File::open(ruche.root.join("clones/1")).unwrap();
    lock.lock().unwrap();
    fs::write(ruche.root.join("clones/1/work/go"), "").unwrap();
    eventually("the hand-in to start", || ruche.root.join("clones/1/transit").exists().then_some(()));
    lock
}

#[test]
fn a_crash_in_mid_hand_in_is_followed_by_another_hand_in() {
    let mut ruche = with_repository(&format!("{WORK}; echo ready; {WAIT}"));
    let lock = hold_hand_in(&ruche);
    // As a Git that is killed at work leaves them.
    shell(
        &ruche,
        "cd ruche/clones/1/mirror; mkdir -p refs/heads/opencomb; touch index.lock refs/heads/opencomb/mission-1.lock",
    );
    for _ in 0..2 {
        ruche.signal(Signal::SIGKILL);
        ruche.serve();
        assert_eq!(ruche.json("cycle show 1")["state"], "running");
    }
    drop(lock);
    ruche.ends(1, "failed");
    assert_eq!(taken(&ruche), "A first, A second");
}

#[test]
fn a_stop_does_not_cancel_a_hand_in_whose_door_is_closed() {
    let ruche = with_repository_and("", "", &format!("{WORK}; echo ready; {WAIT}"), 2);
    ruche.logs_with(1, "  ready");
    let doors = format!("find {} -name door.sock", ruche.socket().parent().unwrap().display());
    assert_eq!(shell(&ruche, &doors).lines().count(), 1);
    let lock = hold_hand_in(&ruche);
    eventually("Git's job", || processes().contains("enclos-git").then_some(()));
    assert_eq!(shell(&ruche, &doors), "");
    ruche.run("mission stop 1").ok();
    drop(lock);
    ruche.ends(1, "stopped");
    assert_eq!(taken(&ruche), "A first, A second");
}

#[test]
fn a_hand_in_that_fails_fails_the_mission_and_a_retry_brings_the_files() {
    let script = format!("if [ -e first ]; then touch zz; exit; fi; {WORK}; mkfifo .gitignore");
    let ruche = with_repository_and("", "", &script, 2);
    assert_has(&ruche.ends(1, "failed"), ".gitignore is a pipe");
    let detail = ruche.json("mission show 1");
    assert_has(detail["reason"].as_str().unwrap(), "clones/1/work");
    assert_eq!(detail["cycle_ids"], json!([1]));
    fs::remove_file(ruche.root.join("clones/1/work/.gitignore")).unwrap();
    retry(&ruche);
    ruche.ends(1, "done");
    assert_eq!(taken(&ruche), "A first, A second, A zz");
}

#[test]
fn source_files_are_exported_whatever_lies_beside_them_and_the_rest_is_named() {
    let ruche = Ruche::served();
    let script = r#"mkdir -p src/app/api/v1 venv data shut; echo code > src/app/api/v1/handler.py
        touch venv/pyvenv.cfg; seq 1500 | (cd venv; xargs touch); seq 1500 | (cd data; xargs touch)
        truncate -s 300M model.bin; touch "$(printf 'caf\351')"; ln -s src link"#;
    ruche.script_bee("scribe", "", script);
    let old = ruche.workspace("scribe").join("target");
    for folder in (0..205).map(|number| old.join(number.to_string())) {
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("0"), "").unwrap();
        (1..1000)
            .for_each(|number| fs::hard_link(folder.join("0"), folder.join(number.to_string())).unwrap());
    }
    let logs = ruche.fly("scribe", "Write the handler.");
    let all = "model.bin too_large, data/ too_many, caf\\xe9 bad_name, link link, venv/ environment";
    assert_eq!(left_out(&ruche, 1), all);
    let export = ruche.run("mission export 1 result").ended();
    let named = String::from_utf8(export.stderr).unwrap();
    for part in ["model.bin (too large", "500 under data/", "caf\\xe9", "venv/", "workspaces/scribe"] {
        assert_has(&named, part);
        assert_has(&logs, part);
    }
    assert_eq!(shell(&ruche, "cat result/src/app/api/v1/handler.py; ls result"), "code\ndata\nsrc\n");
}

#[test]
fn a_folder_inside_a_repository_is_refused_and_nothing_is_written_there() {
    let ruche =
        with_repository_and("mkdir sub; touch sub/file; git add sub; git commit -qm Sub", "", "true", 1);
    let refusal = ruche.run("mission new scribe m.md --repo site/sub").refused();
    assert_has(&refusal, &format!("pass `--repo {}`", ruche.path("site").display()));
    assert_eq!(shell(&ruche, "cd site; git status -s"), "?? draft\n");
}

#[test]
fn a_backup_of_the_records_alone_keeps_every_branch_and_a_retry_goes_on_from_them() {
    let script = "if [ -e first ]; then echo x > zz; exit; fi
        git checkout -qb idea; echo x > sketch; git add sketch; git commit -qm Sketch; git checkout -q -; echo x > first";
    let mut ruche = with_repository(script);
    ruche.ends(1, "done");
    ruche.run("backup --records-only backup.tar.gz").ok();
    ruche.signal(Signal::SIGTERM);
    fs::remove_dir_all(&ruche.root).unwrap();
    ruche.run("restore backup.tar.gz").ok();
    ruche.serve();
    assert_has(&ruche.run("mission diff 1 --branch idea").ok(), "+++ b/sketch");
    assert_eq!(taken(&ruche), "A first");
    ruche.run("bee resume scribe").ok();
    retry(&ruche);
    ruche.ends(1, "done");
    assert_eq!((&*taken(&ruche), &*left_out(&ruche, 1)), ("A first, A zz", "idea side_branch"));
}
