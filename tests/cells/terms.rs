//! What the company sets for an employee, and what it learns of them: rules, budgets, caps, the journal, and leaving.

use serde_json::{Value, json};

use crate::cell::say;
use crate::host::{Host, OWNER, as_user, fed};
use crate::provider::Provider;
use crate::support::{Outcome, assert_has, eventually};

#[test]
fn a_real_gateway_keeps_the_rules_counts_its_spending_and_outlives_a_spent_quota() {
    let Some(host) = Host::enter() else { return };
    let provider = Provider::start();
    let terms = ["--context", "64000", "--price", "10/100", "--daily-dollars", "0.45"];
    let cell = host.add("support", &[&provider.options()[..], &terms].concat());
    host.sh(r"printf '\357\273\277Never name the kumquat.\r\n' > /mnt/rules; opencomb cell rules /mnt/rules");
    let _keeper = cell.keep();
    host.report(&cell, "a Gateway with no login", |report| report["needs_login"] == true);
    assert_eq!(host.ask(json!({"op": "alert_list"})), json!([]));
    assert!(cell.log_in("made-up-key").status.success());
    let mut pane = cell.chat();
    pane.sees("● ready");
    let system_prompt = || provider.requests().last().unwrap().body["messages"][0].to_string();

    say(&mut pane, "SAY: one");
    host.report(&cell, "its spending", |report| report["spending"][0]["input_tokens"] == 12_000);
    assert_has(&system_prompt(), "Never name the kumquat.");
    pane.press("/usage\r").sees("64 000").press("\x03").sees("Ask something");

    provider.set_out_of_credit(true);
    for tries in 1..=2 {
        let asked = provider.requests().len();
        say(&mut pane, "SAY: refused");
        let report = host.report(&cell, "a failed turn", |report| report["failed_turns"] == tries);
        assert!(provider.requests().len() > asked && report["needs_login"] == false, "{report}");
    }
    assert!(!pane.sees("● ready").screen().contains("needs your login"));
    provider.set_out_of_credit(false);

    say(&mut pane, "SAY: paid up");
    host.report(&cell, "its spending", |report| report["spending"][0]["input_tokens"] == 24_000);

    host.sh("echo 'Never name the quince.' > /mnt/rules; opencomb cell rules /mnt/rules");
    let before = provider.requests().len();
    pane.press("/compact\r").sees("finished");
    for turn in 3..=4 {
        say(&mut pane, &format!("SAY: turn {turn}"));
        host.report(&cell, "its spending", |report| report["spending"][0]["input_tokens"] == turn * 12_000);
        assert!(system_prompt().contains("quince") && !system_prompt().contains("kumquat"));
    }
    let asked = provider.requests().len();
    assert!(asked >= before + 3);
    say(&mut pane, "SAY: over").sees("Today's budget of $0.45 is used up");
    assert_eq!(provider.requests().len(), asked);
    let usage = as_user(OWNER, "opencomb", &["cell", "usage"]).ok();
    assert!(usage.contains("48 200") && usage.contains("$0.50"), "{usage}");
    assert_eq!(host.ask(json!({"op": "alert_list"})), json!([]));

    // Its real state, saved while it runs, holds the login; and a second Cell with that login is noticed.
    host.sh("opencomb backup --whole-host /mnt/host.backup");
    let twin = host.add("sales", &provider.options());
    assert!(twin.log_in("made-up-key").status.success());
    host.sh(r"sed -i '1a [ $2 != models ] || { echo no throwaway today >&2; exit 9; }' /mnt/node");
    let verified = host.verify(&["support", "--no-restart"]);
    assert_has(
        verified.evidence("support", "ownership", "NOT_READY"),
        "support and sales hold the same credential",
    );
    assert_has(verified.evidence("support", "authentication", "NOT_READY"), "no throwaway today");
    assert!(!host.sh("cat /etc/opencomb/evidence/* /etc/opencomb/history/*").contains("made-up-key"));
}

#[test]
fn with_no_systemd_the_keeper_enforces_the_caps() {
    let Some(host) = Host::enter() else { return };
    let cell = host.add("support", &["--memory", "256", "--cpus", "0.1"]);
    cell.before_node(
        "python3 -c 'import time; held = b\"x\" * 300_000_000; time.sleep(86000)'; echo $? > ~/ended
         while :; do :; done",
    );
    let keeper = cell.keep();
    host.log_with(&cell, "over its 256 MiB of memory, so its largest command was killed");
    eventually("its end", || {
        (std::fs::read_to_string(cell.home.join("ended")).ok()? == "137\n").then_some(())
    });
    let pid = host.report(&cell, "a Gateway", |report| report["pid"].is_number())["pid"].take();
    for state in ["T", "R", "T"] {
        eventually(state, || host.sh(&format!("ps -o stat= {pid}")).starts_with(state).then_some(()));
    }
    assert_eq!(keeper.stop(), Some(0));
    assert_eq!(cell.processes(), [""; 0]);
}

#[test]
fn roots_changes_are_journalled_and_a_leavers_orders_end_even_with_no_supervisor() {
    let Some(host) = Host::enter() else { return };
    let ops = |line: &str| as_user(OWNER, "sh", &["-euc", line]).ok();
    let [leaver, stayer] = ["support", "sales"].map(|name| host.add(name, &[]));
    ops(
        "opencomb bee add scribe --brain command --open-to support --open-to sales -- true; opencomb bee pause scribe",
    );
    for (cell, text) in [
        (&leaver, "Wait."),
        (&leaver, "Go."),
        (&leaver, "+++\nschedule = '0 0 29 2 *'\n+++\nLater."),
        (&stayer, "Stay."),
    ] {
        assert!(fed(cell.command("opencomb", &["mission", "new", "scribe", "-"]), text).status.success());
    }
    ops(
        "opencomb mission approve 2; opencomb mission approve 3; sudo opencomb cell set support --sftp --memory 2048",
    );
    ops("sudo opencomb cell verify sales --no-restart || true");

    ops("opencomb stop; sudo opencomb cell disable support");
    leaver.before_node("exec sleep 86000");
    ops("sudo opencomb cell enable support; opencomb serve --detach");
    let missions: Vec<Value> = serde_json::from_str(&ops("opencomb mission list --json")).unwrap();
    assert_eq!(
        Vec::from_iter(missions.iter().map(|mission| &mission["state"])),
        ["proposed", "stopped", "stopped", "stopped"]
    );
    let journal = ops("opencomb journal verify; opencomb journal export");
    for entry in [
        "added the Cell support: Employee support <support@example.com>",
        r#"changed the Cell support: memory \"2048\"; sftp true"#,
        "verified the Cell sales: identity",
        "disabled the Cell support",
        "enabled the Cell support",
        "root:operatrice",
    ] {
        assert_has(&journal, entry);
    }
    assert_eq!(journal.matches("disabled the Cell").count(), 1);
}
