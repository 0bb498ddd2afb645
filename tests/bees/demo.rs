//! The demo, followed through the command line while its console is open.

use std::fs;

use crate::results::shell;
use crate::support::{Outcome, Ruche, Terminal, assert_has, eventually};

/// Makes `ruche` stand for the demo's own, which is under its folder `t`.
fn open(ruche: &mut Ruche) -> Terminal {
    let temporary = ruche.path("t");
    fs::create_dir(&temporary).unwrap();
    let mut demo = ruche.run("demo");
    demo.env("TMPDIR", &temporary);
    let mut console = Terminal::open(demo, 120, 36);
    console.sees("scribe");
    let mut folders = fs::read_dir(&temporary).unwrap().map(|entry| entry.unwrap().path());
    ruche.root =
        folders.find(|folder| folder.to_str().unwrap().contains("opencomb-demo-")).unwrap().join("ruche");
    console
}

#[test]
fn without_git_it_says_so_and_shows_the_rest() {
    let mut ruche = Ruche::new();
    shell(&ruche, "mkdir bin; ln -s /usr/bin/* bin; rm bin/git");
    ruche.variables.push(("PATH", ruche.path("bin").display().to_string()));
    let mut console = open(&mut ruche);
    console.sees("Git is missing; install the package git");
    ruche.logs_with(2, "Wrote the entry for");
    assert_eq!(console.press("q").exit_code(), Some(0));
}

#[test]
fn one_approval_shows_the_whole_product_and_quitting_leaves_nothing() {
    let mut ruche = Ruche::new();
    let mut console = open(&mut ruche);
    let repository = ruche.root.with_file_name("slug");
    let git = |args: &str| shell(&ruche, &format!("git -C '{}' {args}", repository.display()));

    let logs = ruche.logs_with(4, "merged: the branch is at");
    assert_has(&logs, "check failed on");
    assert_has(&logs, "    FAILED: 'Top 10' gives 'top-'");
    assert_has(&logs, "    Say so in the README too.");
    assert_eq!(
        git("log --format=%s"),
        "Say that punctuation is dropped\nKeep digits\nDrop punctuation\nStart\n"
    );

    let logs = ruche.logs_with(2, "Wrote INDEX.md: 3 notes.");
    assert_has(&logs, "    Wrote the entry for notes/backups.md.");
    assert_has(&logs, "★ Never change the notes");
    let compaction = &ruche.json("horizon show scribe")["compactions"][0];
    assert!(compaction["entries"].as_u64().unwrap() > 0 && compaction["cut_because"].is_null());
    assert_has(&ruche.read("scribe", "INDEX.md"), "A backup counts only once it has been restored.");
    assert_eq!(ruche.json("question list")[0]["state"], "open");
    let status = ruche.json("status");
    assert!(status["to_approve"] == 1 && status["alerts"] == 0, "{status}");
    assert!(status["today"]["cost_usd"].as_f64().unwrap() > 0.01, "{status}");

    ruche.run("mission approve 1").ok();
    assert_has(&ruche.ends(1, "done"), "2 of 3 links need a look");
    assert_has(&ruche.json("egress requests").to_string(), "files.example:443");
    assert_has(&ruche.run("mission approve 5").refused(), "bee:veille proposed it to payroll");
    assert_has(&ruche.ends(3, "failed"), "Vertige: it made the same calls 8 times");
    assert_eq!(ruche.json("bee show builder")["rest"]["vital"], "vertige");
    let alerts = ruche.json("alert list");
    assert_eq!(
        [&alerts[0]["severity"], &alerts[1]["severity"], &alerts[2]].map(|it| it.as_str()),
        [Some("warning"), Some("critical"), None]
    );

    ruche.until("mission list", |missions| missions[0]["plan"] == "proposed");
    ruche.run("plan approve 7").ok();
    assert_has(&ruche.ends(7, "done"), "    Wrote LIMITS.md.");
    ruche.run("mission merge 7").ok();
    assert_has(&git("show main:README.md"), "See [EXAMPLES.md](EXAMPLES.md).\nSee [LIMITS.md]");

    assert_has(&ruche.run("mission diff 6").ok(), "test.sh (the check uses it)");
    ruche.run("mission rework 6 Faster.").ok();
    ruche.ends(6, "done");
    ruche.run("mission merge 6").ok();
    assert_eq!(git("show main:TODO.md"), "- Faster.\n");

    ruche.run("question answer 1 Nobody.").ok();
    assert_has(&ruche.ends(2, "done"), "Nobody.");
    ruche.run("sceau verify").ok();
    assert_eq!(console.press("q").exit_code(), Some(0));
    eventually("an empty folder", || fs::read_dir(ruche.path("t")).unwrap().next().is_none().then_some(()));
}
