//! The journal, and the commands that page people.

use std::fs;

use serde_json::Value;

use crate::support::{Outcome, Ruche, WAIT, assert_has, eventually};

/// A ruche in which each kind of thing has happened.
fn eventful() -> Ruche {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "curl -s http://files.example; false");
    ruche.run("phare add scribe 'Be brief.'").ok();
    ruche.ends(ruche.launch("scribe", "Fetch."), "failed");
    let mut console = ruche.console();
    console
        .sees("scribe: files.example:80")
        .press("7")
        .sees("Requests")
        .press("d")
        .sees("Deny files.example:80")
        .press("y");
    console.sees("No host is waiting").press("J").sees("decided `deny` on files.example:80 for scribe");
    for line in ["role grant nobody on-call", "role revoke nobody", "alert ack 1 --note Seen."] {
        ruche.run(line).ok();
    }
    ruche
}

#[test]
fn the_journal_says_who_did_what_and_any_tampering_shows() {
    let ruche = eventful();
    assert_has(&ruche.run("role revoke nobody").refused(), "nobody");
    let export = ruche.run("journal export").ok();
    let entries: Vec<Value> = export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<_> = entries.iter().map(|entry| entry["kind"].as_str().unwrap()).collect();
    assert_eq!(
        kinds,
        ["bee", "phare", "proposal", "approval", "alert", "host", "role", "role", "acknowledgement"]
    );
    assert_eq!([&entries[3]["who"], &entries[4]["who"]], ["operatrice:root", "ruche"]);
    assert_has(
        &ruche.run("journal verify").arg(ruche.write("export", export.replace('\n', "\r\n"))).ok(),
        "up to entry 9",
    );
    assert_has(
        &ruche.run("journal verify").arg(ruche.write("edited", export.replace("brief", "rude"))).refused(),
        "entry 2 was edited",
    );

    let database = rusqlite::Connection::open(ruche.root.join("ruche.db")).unwrap();
    database.execute_batch("CREATE TEMP TABLE kept AS SELECT * FROM journal").unwrap();
    for (tampering, finding) in [
        ("UPDATE journal SET entry = replace(entry, 'on-call', 'operatrice')", "entry 7 was edited"),
        ("DELETE FROM journal WHERE id = 2", "entry 2 is missing"),
        ("UPDATE journal SET id = 99 WHERE id = 3", "entry 3 is missing or out of order"),
        ("DELETE FROM journal WHERE id > 5", "the entries after 5 are missing"),
    ] {
        ruche.run("journal verify").ok();
        database.execute_batch(tampering).unwrap();
        assert_has(&ruche.run("journal verify").refused(), finding);
        database.execute_batch("DELETE FROM journal; INSERT INTO journal SELECT * FROM kept").unwrap();
    }
    let rewind = "DELETE FROM journal WHERE id = 9; UPDATE ruche SET journal_id = 8, journal_hash = (SELECT entry ->> 'hash' FROM journal WHERE id = 8)";
    database.execute_batch(rewind).unwrap();
    assert_has(&ruche.run("journal verify export").refused(), "which the ruche no longer has");
}

#[test]
fn a_new_alert_pages_once_as_data_and_a_broken_pager_is_itself_an_alert() {
    let ruche = Ruche::served();
    assert_has(&ruche.run("alert test").refused(), "config set alerts.command");
    let pages = ruche.path("pages");
    let page =
        format!("(echo \"$OPENCOMB_ALERT_SEVERITY $OPENCOMB_ALERT_MESSAGE\"; cat) >> {}", pages.display());
    ruche.run("config set alerts.command").arg(page).ok();
    ruche.run("alert test").ok();
    assert_has(&fs::read_to_string(&pages).unwrap(), "critical This is a test");

    let file =
        ruche.write("bad.py", "def run(input, ruche):\n    raise ValueError('$(touch owned); `id`')\n");
    ruche.run("swarmlet add bad --schedule '* * * * * *'").arg(file).ok();
    ruche.until("alert list", |alerts| alerts[0]["count"].as_u64() > Some(1));
    let paged =
        eventually("a page", || fs::read_to_string(&pages).ok().filter(|text| text.lines().count() >= 4));
    assert_has(&paged, "warning Its scheduled run failed: ValueError: $(touch owned); `id`\n{\"id\":1,");
    assert_eq!(paged.lines().count(), 4);

    ruche.configure("alerts.endings false, alerts.command 'echo no route >&2; exit 3'");
    assert_has(&ruche.run("alert test").refused(), "no route");
    ruche.run("alert ack 1").ok();
    eventually("an alert about the pager", || ruche.alerts().contains("Alert 2 was not paged").then_some(()));
}

#[test]
fn the_heartbeat_repeats_and_its_failure_is_an_alert() {
    let ruche = Ruche::served();
    let beats = ruche.path("beats");
    ruche.configure(&format!("alerts.heartbeat_seconds 1, alerts.heartbeat 'echo >> {}'", beats.display()));
    eventually("three beats", || fs::read(&beats).ok().filter(|beats| beats.len() >= 3));
    ruche.configure("alerts.heartbeat false");
    eventually("an alert", || ruche.alerts().contains("The heartbeat failed").then_some(()));
}

#[test]
fn an_alert_is_raised_without_the_coffres_key_and_reads_as_unsigned() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}"));
    let [flying, waiting] = ["One.", "Two."].map(|text| ruche.launch("scribe", text));
    ruche.logs_with(flying, "begun");
    let (keys, aside) = (ruche.home.join(".config"), ruche.path("aside"));
    fs::rename(&keys, &aside).unwrap();
    ruche.release("scribe");
    ruche.ends(flying, "done");
    assert_has(&ruche.alerts(), "cannot read the Coffre's key");
    assert_eq!(ruche.json(&format!("mission show {waiting}"))["state"], "approved");
    fs::rename(&aside, &keys).unwrap();
    assert_has(&ruche.run("journal verify").refused(), "from 6 on are not signed");
    ruche.run("alert ack 1").ok();
    ruche.run("journal verify").ok();
}

#[test]
fn every_change_has_an_entry_with_its_new_values() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    ruche.set_secret("other", "made-up");
    fs::create_dir(ruche.path("out")).unwrap();
    ruche.write("note", "A note.");
    let last = || ruche.json("journal list")[0].clone();
    for (line, parts) in [
        (
            "bee set scribe --base-url http://127.0.0.1:9 --key other",
            &["http://127.0.0.1:9", "key \"other\""][..],
        ),
        ("bee set scribe --mount-writable out", &["/out", "\"writable\":true"]),
        ("bee set scribe --program /bin/true", &["program", "/bin/true"]),
        ("bee set scribe --daily-dollars 2.5 --allow a.example:443", &["2.5", "allowed a.example:443"]),
        ("bee pause scribe", &["paused scribe"]),
        ("bee feed scribe note", &["fed scribe"]),
        ("mission new scribe note", &["proposed mission 1, revision 1"]),
        ("mission stop 1", &["stopped mission 1"]),
        ("mission retry 1", &["proposed mission 1, revision 2"]),
        ("bee resume scribe", &["resumed scribe"]),
        ("enclos run scribe -- true a-secret", &["ran true in the enclos of scribe"]),
        ("config set nectar.bee_dollars 7", &["nectar.bee_dollars 7"]),
        ("config set alerts.command 'true a-secret'", &["alerts.command (sha256 "]),
        ("bee remove scribe", &["removed scribe"]),
    ] {
        let before = last()["id"].as_i64().unwrap();
        ruche.run(line).ok();
        let entry = last();
        assert_eq!(entry["id"], before + 1, "{line}: {entry}");
        parts.iter().for_each(|part| assert_has(entry["what"].as_str().unwrap(), part));
    }
    assert!(!ruche.run("journal export").ok().contains("a-secret"));
    ruche.run("journal verify").ok();
}

#[test]
fn a_stop_needs_no_coffre_and_its_entry_follows_once_the_key_is_back() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}"));
    let mission = ruche.launch("scribe", "Go.");
    ruche.logs_with(mission, "begun");
    let (keys, aside) = (ruche.home.join(".config"), ruche.path("aside"));
    fs::rename(&keys, &aside).unwrap();
    assert_has(&ruche.run("bee set scribe --about Unrecorded").refused(), "the Coffre's key");
    ruche.run("mission stop 1").ok();
    ruche.ends(mission, "stopped");
    fs::rename(&aside, &keys).unwrap();
    ruche.until("journal list", |entries| entries.to_string().contains("stopped mission 1"));
    assert_eq!(ruche.json("bee show scribe")["about"], "");
    ruche.run("journal verify").ok();
}
