//! What befalls a ruche over a year: copies, moves, cleaners of /tmp, a lost program, damage, and a clock that jumps.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::process::{Command, Stdio};

use jiff::Timestamp;
use nix::sys::signal::SIGTERM;

use crate::support::{OPENCOMB, Outcome, Ruche, WAIT, assert_has, await_start, eventually, wait};
use crate::{assert_whole, database, page_with, record_pages, rows};

#[test]
fn a_command_aimed_at_a_copy_never_reaches_the_original() {
    let ruche = Ruche::served();
    Command::new("cp").arg("-a").args([&ruche.root, &ruche.path("copy")]).ok();
    for line in ["status", "stop", "phare add --all Hello."] {
        assert_has(&ruche.run(&format!("--ruche copy {line}")).refused(), "no supervisor answers for");
    }
    ruche.run("--ruche copy config set logs.keep_days 5").ok();
    ruche.run("--ruche copy serve --detach").ok();
    assert_ne!(ruche.json("--ruche copy status")["pid"], ruche.json("status")["pid"]);
    assert!(rows(&ruche, "--ruche copy alert list").is_empty());
    ruche.run("--ruche copy stop").ok();

    std::os::unix::fs::symlink(&ruche.root, ruche.path("alias")).unwrap();
    assert_eq!(ruche.json("--ruche alias status")["state"], "running");
}

#[test]
fn a_supervisor_whose_ruche_is_moved_pages_and_stops_and_the_next_loses_nothing() {
    let mut ruche = Ruche::new();
    record_pages(&ruche);
    let mut supervisor = ruche.run("serve").stderr(Stdio::piped()).spawn().unwrap();
    await_start(&mut supervisor);
    ruche.script_bee("scribe", "", &format!("echo half > made; echo begun; {WAIT}"));
    let cut = ruche.launch("scribe", "Go.");
    ruche.logs_with(cut, "begun");

    let (old, new) = (ruche.root.clone(), ruche.path("moved"));
    fs::rename(&old, &new).unwrap();
    assert_eq!(wait::exit_of("the supervisor", &mut supervisor).code(), Some(1));
    page_with(&ruche, "new supervisor: the ruche was moved or removed");
    assert!(!old.exists());

    ruche.root = new;
    ruche.serve();
    ruche.ends(cut, "failed");
    assert_eq!(ruche.run("mission export 1 result").ok(), "result/made\n");
    page_with(&ruche, "resolved supervisor: Resolved: the ruche was moved or removed");
    assert_whole(&ruche);
}

#[test]
fn a_run_folder_that_is_cleaned_away_is_made_again() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "id -un");
    let pid = ruche.json("status")["pid"].clone();
    for script in [r#"rm -rf "$0""#, r#"rm -rf "$0"/*"#, r#"find "$0/launches" -type f -delete"#] {
        ruche.fly("scribe", "Before.");
        // It may find the folder filled again before it has ended.
        Command::new("sh").args(["-c", script]).arg(ruche.socket().parent().unwrap()).ended();
        assert_eq!(ruche.json("status")["pid"], pid);
    }
    assert_has(&ruche.fly("scribe", "After."), "bee");
    assert!(rows(&ruche, "alert list").is_empty());
}

#[test]
fn a_program_that_is_removed_is_named_as_the_cause() {
    let ruche = Ruche::new();
    let copy = ruche.path("opencomb");
    let put_back = || Command::new("cp").arg(OPENCOMB).arg(&copy).ok();
    put_back();
    Command::new(&copy).args(["serve", "--detach"]).env("OPENCOMB_RUCHE", &ruche.root).ok();
    ruche.script_bee("scribe", "", "echo Fine.");
    let mission = ruche.propose("scribe", "Go.");
    fs::remove_file(&copy).unwrap();
    for line in ["mission approve 1", "enclos run scribe -- true"] {
        assert_has(&ruche.run(line).refused(), "OpenComb's own program");
    }
    put_back();
    ruche.run("mission approve 1").ok();
    ruche.ends(mission, "done");
}

#[test]
fn a_damaged_database_fails_the_status_stops_the_heartbeat_and_pages() {
    for table in ["archive_config", "alerts", "sqlite_schema"] {
        let mut ruche = Ruche::new();
        record_pages(&ruche);
        let beats = ruche.path("beats");
        ruche.configure("alerts.heartbeat_seconds 1");
        ruche.run("config set alerts.heartbeat").arg(format!("echo >> {}", beats.display())).ok();
        ruche.serve();
        eventually("two beats", || fs::read(&beats).ok().filter(|beats| beats.len() >= 2));

        let sql = "SELECT IFNULL((SELECT rootpage FROM sqlite_schema WHERE name = ?), 1)";
        let page: u64 = database(&ruche).query_row(sql, [table], |row| row.get(0)).unwrap();
        database(&ruche).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        File::options()
            .write(true)
            .open(ruche.root.join("ruche.db"))
            .unwrap()
            .write_all_at(&[0xff; 4096], (page - 1) * 4096)
            .unwrap();

        assert_has(&ruche.run("status").refused(), "the ruche's database is damaged");
        page_with(&ruche, "new database: The ruche's database is damaged");
        // A beat that had begun may still land. The removed socket comes back at a tick, where the next was due.
        let after_a_tick = || {
            fs::remove_file(ruche.socket()).unwrap();
            ruche.run("status").refused();
            fs::read(&beats).unwrap()
        };
        let [_, second, _, fourth] = [(); 4].map(|()| after_a_tick());
        assert_eq!(second, fourth);
        assert_eq!(page_with(&ruche, "new database").lines().count(), 1, "{table}");
        ruche.run("stop").ok();
        assert_has(&String::from_utf8_lossy(&ruche.run("doctor").ended().stdout), "database is damaged");
    }
}

/// Its commands and its supervisor read the time as the file `clock` shifts it.
fn with_a_loose_clock() -> Ruche {
    let mut ruche = Ruche::new();
    let library = Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).ok();
    ruche.variables = vec![
        ("LD_PRELOAD", library.trim().to_owned()),
        ("FAKETIME_TIMESTAMP_FILE", ruche.write("clock", "+0").display().to_string()),
        ("FAKETIME_NO_CACHE", "1".to_owned()),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1".to_owned()),
        ("NO_FAKE_STAT", "1".to_owned()),
    ];
    ruche.serve();
    ruche
}

fn shift_clock(ruche: &Ruche, days: u32) {
    fs::rename(ruche.write("next", format!("+{days}d")), ruche.path("clock")).unwrap();
}

fn days_ahead(due: &serde_json::Value) -> i64 {
    Timestamp::now().duration_until(due.as_str().unwrap().parse().unwrap()).as_hours() / 24
}

#[test]
fn a_clock_that_jumps_a_year_and_back_costs_no_log_and_silences_no_schedule() {
    for is_off_meanwhile in [false, true] {
        let mut ruche = with_a_loose_clock();
        ruche.script_bee("scribe", "", "echo A report on the kumquats.");
        let early = ruche.launch("scribe", "Early.");
        ruche.ends(early, "done");
        let daily = ruche.launch("scribe", "+++\nschedule = '7 4 * * *'\n+++\nDaily.");
        ruche.write("tick.py", "def run(input, ruche):\n    return 1\n");
        ruche.run("swarmlet add tick tick.py --schedule '7 4 * * *'").ok();
        let dues = |ruche: &Ruche| {
            [
                ruche.json(&format!("mission show {daily}"))["due"].take(),
                ruche.json("swarmlet list")[0]["due"].take(),
            ]
        };
        let all_due = |ruche: &Ruche, days: std::ops::Range<i64>| {
            let holds = |due: &serde_json::Value| due.is_string() && days.contains(&days_ahead(due));
            eventually("the schedules", || dues(ruche).iter().all(holds).then_some(()));
        };
        let seen = "SELECT clock_seen IS NOT NULL FROM ruche";
        eventually("a look at the clock", || {
            database(&ruche).query_row(seen, [], |row| row.get(0)).unwrap_or(false).then_some(())
        });

        for (days, alert) in [(365, "The clock has moved ahead by 36"), (0, "The clock has gone back by 36")]
        {
            if is_off_meanwhile {
                ruche.signal(SIGTERM);
            }
            shift_clock(&ruche, days);
            if is_off_meanwhile {
                ruche.serve();
            }
            ruche.until("alert list", |alerts| alerts.to_string().contains(alert));
            all_due(&ruche, i64::from(days) - 1..i64::from(days) + 2);
            assert_has(&ruche.logs(early), "kumquats");
        }
        assert_eq!(ruche.json("alert list").as_array().unwrap().len(), 1 + usize::from(is_off_meanwhile));
        ruche.fly("scribe", "Late.");
        assert_has(&ruche.logs(early), "kumquats");
        assert_whole(&ruche);
    }
}

#[test]
fn a_leap_that_lasts_a_week_is_believed() {
    let ruche = with_a_loose_clock();
    ruche.script_bee("scribe", "", "echo Done.");
    ruche.fly("scribe", "Go.");
    let seen_at = |days: i64| {
        let seen = || {
            database(&ruche).query_row("SELECT clock_seen FROM ruche", [], |row| row.get::<_, String>(0)).ok()
        };
        eventually("a look at the clock", || {
            seen().filter(|seen| days_ahead(&seen.as_str().into()) >= days - 1)
        });
    };
    for days in [0, 365, 369] {
        shift_clock(&ruche, days);
        seen_at(days.into());
    }
    assert_has(&ruche.logs(1), "Done.");
    shift_clock(&ruche, 373);
    ruche.logs_with(1, "older than logs.keep_days");
}
