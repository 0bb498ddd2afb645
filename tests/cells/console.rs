//! The console's Employees and Gateways views, live, with a real keeper and the real sudo.
//! `acceptance` sees them with real Gateways; here a Gateway is a program that never answers.

use crate::cell::Cell;
use crate::host::{Host, OWNER, as_user};
use crate::sshd;
use crate::support::{Outcome, Terminal, assert_has};

/// Waits for a command that runs through sudo to say `text` and end, then goes back to the console.
fn after_sudo<'a>(console: &'a mut Terminal, text: &str) -> &'a mut Terminal {
    let has_ended =
        |screen: &str| screen.split_once(text).is_some_and(|(_, rest)| rest.contains("Press Enter"));
    console.until(text, has_ended).press("\r")
}

#[test]
fn the_operatrice_adds_stops_restarts_verifies_and_disables_a_cell() {
    let Some(host) = Host::enter() else { return };
    host.sh(r"printf '#!/bin/sh\n[ $2 = gateway ] && exec sleep 86000' > /mnt/node");
    let mut console = Terminal::open(as_user(OWNER, "opencomb", &[]), 100, 30);
    console.sees("Overview").press("2").sees("No employees yet").press("a").sees("New employee");
    for field in ["support", "Support Desk", "support@example.com"] {
        console.paste(field).press("\t");
    }
    after_sudo(console.paste(&sshd::public_key("support")).press("\r"), "ssh support@comb");
    console.sees("Support Desk <support@example.com>").sees("◐ starting").sees("not verified yet");

    let cell = Cell::named("support");
    console
        .press("3")
        .sees("gateway starting")
        .press("x")
        .sees("Stop the Gateway of support")
        .press("y")
        .sees("■ stopped");
    assert_eq!(cell.processes(), [""; 0]);
    console.press("s").sees("Start the Gateway of support").press("y").sees("◐ starting");
    console.press("R").sees("Restart the Gateway of support").press("y");
    host.report(&cell, "a restart", |report| report["restarts"] == 2);

    host.opencomb(&["cell", "stop", "support"]).ok();
    console
        .sees("■ no keeper")
        .press("s")
        .sees("Start the Gateway of support")
        .press("y")
        .sees("sudo opencomb cell start");

    cell.command("git", &["config", "--global", "user.name", "Another"]).ok();
    after_sudo(console.press("2").sees("EMPLOYEE").press("v"), "FAILED: support");
    console.sees("✗ FAILED    ownership: Git's author").sees("1 alert");
    let keeper = cell.keep();
    console.sees("✗ down").sees("Its keeper says: support failed the check `ownership`");
    assert_eq!(keeper.stop(), Some(0));
    host.sh("opencomb cell set support --email support@example.com --full-name Support; nft flush ruleset");
    after_sudo(console.press("v"), "nothing fails now").sees("◐ starting");
    assert_has(&host.sh("nft list ruleset"), "20000-20119");

    after_sudo(console.press("D").sees("Shut support out?").press("y"), "is shut out");
    console.sees("■ disabled");
}
