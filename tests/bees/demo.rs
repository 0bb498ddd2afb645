//! The demo, followed through the command line while its console is open.

use std::fs;

use crate::support::{Outcome, Ruche, Terminal, assert_has, eventually};

#[test]
fn one_approval_shows_the_whole_product_and_quitting_leaves_nothing() {
    let mut ruche = Ruche::new();
    let temporary = ruche.path("t");
    fs::create_dir(&temporary).unwrap();
    let mut demo = ruche.run("demo");
    demo.env("TMPDIR", &temporary);
    let mut console = Terminal::open(demo, 120, 36);
    console.sees("scribe");
    let folders = || fs::read_dir(&temporary).unwrap().map(|entry| entry.unwrap().path());
    ruche.root =
        folders().find(|folder| folder.to_str().unwrap().contains("opencomb-demo-")).unwrap().join("ruche");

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
    assert_has(&ruche.run("mission approve 4").refused(), "bee:veille proposed it to payroll");
    assert_has(&ruche.ends(3, "failed"), "Vertige: it made the same calls 8 times");
    assert_eq!(ruche.json("bee show builder")["rest"]["vital"], "vertige");
    let alerts = ruche.json("alert list");
    assert_eq!(
        [&alerts[0]["severity"], &alerts[1]["severity"], &alerts[2]].map(|it| it.as_str()),
        [Some("warning"), Some("critical"), None]
    );

    ruche.run("question answer 1 Nobody.").ok();
    assert_has(&ruche.ends(2, "done"), "Nobody.");
    ruche.run("sceau verify").ok();
    assert_eq!(console.press("q").exit_code(), Some(0));
    eventually("an empty folder", || folders().next().is_none().then_some(()));
}
