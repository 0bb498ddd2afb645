//! A long past must not slow the present. Bytes read stand in for time: a query with no index reads its whole table.

use std::fs;

use nix::sys::signal::Signal;
use rusqlite::Connection;

use crate::support::{Outcome, Ruche};

/// Each table that only grows, and how the copies of its first row differ from it.
const HISTORY: &[(&str, &[(&str, &str)])] = &[
    ("missions", &[("id", "n")]),
    ("approvals", &[("mission", "n")]),
    ("cycles", &[("id", "n"), ("mission", "n"), ("started", "'2020-01-01T00:00:00Z'")]),
    ("made", &[("mission", "n")]),
    ("mission_pins", &[("mission", "n")]),
    ("spending", &[("mission", "n")]),
    ("questions", &[("id", "n")]),
    ("alerts", &[("id", "n")]),
    ("phares", &[("id", "n")]),
    ("deliveries", &[("phare", "n")]),
];

/// The rows that the first mission does not leave by itself.
const FIRST_ROWS: &str = r#"
    INSERT INTO spending VALUES ('2020-01-01', 'scribe', 1, 1, 10, 10, 0.1, 0, 0);
    INSERT INTO questions (bee, mission, text, teinte, round, asked, answer)
        VALUES ('scribe', 1, 'Why?', '{"teinte":"none"}', 1, '2020-01-01T00:00:00Z', 'Because.');
    INSERT INTO alerts (state, severity, paged, subject, message, next_step, raised)
        VALUES ('acknowledged', 'notice', 1, 'test', 'It happened.', 'Nothing.', '2020-01-01T00:00:00Z');"#;

fn with_past(rows: u32) -> Ruche {
    let mut ruche = Ruche::served();
    fs::create_dir_all(ruche.path("skills/review")).unwrap();
    ruche.write("skills/review/SKILL.md", "---\nname: review\ndescription: Reviews.\n---\nRead it.\n");
    for line in ["workflow admit skills --version 1", "workflow select 1", "phare add --all Hush."] {
        ruche.run(line).ok();
    }
    ruche.script_bee("scribe", "", "date +%N > made");
    ruche.fly("scribe", "Go.");
    ruche.run("phare remove 1").ok();
    ruche.signal(Signal::SIGTERM);

    let database = Connection::open(ruche.root.join("ruche.db")).unwrap();
    database.execute_batch(FIRST_ROWS).unwrap();
    for (table, changed) in HISTORY {
        let all = database.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let copy = |name| changed.iter().find(|(column, _)| *column == name).map_or(name, |(_, new)| *new);
        let columns: Vec<_> = all.column_names().map(copy).collect();
        let sql = format!(
            "WITH RECURSIVE numbers(n) AS (VALUES (2) UNION ALL SELECT n + 1 FROM numbers WHERE n < {rows})
             INSERT INTO {table} SELECT {} FROM numbers, {table}",
            columns.join(", ")
        );
        assert_eq!(database.execute(&sql, []).unwrap(), rows as usize - 1, "{table}");
    }
    ruche
}

/// What the supervisor reads to start, publish, and fly a new bee's mission and an old one's.
fn bytes_read(mut ruche: Ruche) -> u64 {
    ruche.serve();
    ruche.script_bee("novice", "", "true");
    ruche.fly("novice", "Go.");
    ruche.fly("scribe", "Go.");
    for noun in ["mission", "cycle", "alert", "question"] {
        ruche.json(&format!("{noun} list --limit 10"));
    }
    // tokio's threads read /proc for as long as a bee flies, and never the database.
    let threads = fs::read_dir(format!("/proc/{}/task", ruche.json("status")["pid"])).unwrap();
    let read = |thread: std::io::Result<fs::DirEntry>| {
        let file = |name| fs::read_to_string(thread.as_ref().ok()?.path().join(name)).ok();
        file("comm").filter(|name| !name.starts_with("tokio"))?;
        file("io")?.lines().next()?.strip_prefix("rchar: ")?.parse::<u64>().ok()
    };
    threads.filter_map(read).sum()
}

#[test]
fn a_past_fifty_times_longer_is_not_read() {
    let (short, long) = (bytes_read(with_past(1000)), bytes_read(with_past(50_000)));
    // Deeper trees cost a few pages. The narrowest table takes over 400 000 bytes.
    assert!(short > 0 && long < short + 250_000, "it read {short} bytes, then {long}");
}

#[test]
fn rows_on_an_older_page_of_the_console_follow_what_becomes_of_them() {
    let mut ruche = with_past(300);
    let reopen = "UPDATE alerts SET state = 'open', message = 'Old ' || id WHERE id IN (1, 2);
        UPDATE missions SET ended = NULL";
    Connection::open(ruche.root.join("ruche.db")).unwrap().execute_batch(reopen).unwrap();
    ruche.serve();
    let reads = |id: u32, state: &'static str| {
        move |screen: &str| {
            screen.lines().any(|row| row.starts_with(&format!("│ {id} ")) && row.contains(state))
        }
    };
    let mut console = ruche.console();
    console.sees("Inbox (2)").press("8G").sees("300 of 300").until("alert 1 open", reads(1, "notice"));
    console.press("a").sees("Acknowledge alert 1").press("\r").until("alert 1 seen", reads(1, "seen"));
    ruche.run("alert ack 2").ok();
    console
        .until("alert 2 seen", reads(2, "seen"))
        .until("an empty inbox", |screen| !screen.contains("Inbox ("));

    console.press("6G").sees("200 of 300").press("G").until("mission 1 done", reads(1, "done"));
    ruche.run("mission retry 1").ok();
    console.until("mission 1 proposed", reads(1, "proposed"));
    ruche.run("mission approve 1").ok();
    console.until("mission 1 done again", reads(1, "done"));
}

#[test]
fn the_inbox_holds_the_newest_undecided_work_and_takes_in_older_work_as_it_empties() {
    let mut ruche = with_past(300);
    ruche.serve();
    let mut console = ruche.console();
    console.sees("Inbox (200)").press("i").sees("#101 Go.");
    ruche.run("mission discard 300").ok();
    console.sees("#100 Go.").sees("Inbox (200)");
}

#[test]
fn a_mission_shows_its_latest_cycles_and_its_logs_have_them_all() {
    let mut ruche = with_past(1200);
    Connection::open(ruche.root.join("ruche.db"))
        .unwrap()
        .execute("UPDATE cycles SET mission = 1", [])
        .unwrap();
    ruche.serve();
    let shown = ruche.json("mission show 1");
    let ids = shown["cycle_ids"].as_array().unwrap();
    assert!(shown["earlier_cycles"] == true && ids[0] == 201 && ids.len() == 1000, "{shown}");
    let logs = ruche.logs(1);
    assert!(logs.contains("cycle 1 done") && logs.matches("this log was removed").count() == 1199);
}
