//! The console's Employees and Gateways views, live, with a real keeper and the real sudo.
//! `acceptance` sees them with real Gateways; here a Gateway is a program that never answers.

use crate::cell::Cell;
use crate::host::{Host, OWNER, as_user};
use crate::sshd;
use crate::support::{Outcome, Terminal};

const BACK: &str = "Press Enter to go back";

#[test]
fn the_operatrice_adds_stops_restarts_verifies_and_disables_a_cell() {
    let Some(host) = Host::enter() else { return };
    host.sh(r"printf '#!/bin/sh\nexec sleep 86000' > /mnt/node");
    let mut console = Terminal::open(as_user(OWNER, "opencomb", &[]), 100, 30);
    console.sees("Overview").press("2").sees("No employees yet").press("a").sees("New employee");
    for field in ["support", "Support Desk", "support@example.com"] {
        console.paste(field).press("\t");
    }
    console.paste(&sshd::public_key("support")).press("\r").sees("ssh support@comb").sees(BACK).press("\r");
    console.sees("Support Desk <support@example.com>").sees("◐ starting").sees("not verified yet");

    let cell = Cell::named("support");
    console.press("3").sees("gateway starting").press("x").sees("support stop?").press("y").sees("■ stopped");
    assert_eq!(cell.processes(), [""; 0]);
    console.press("s").sees("support start?").press("y").sees("◐ starting");
    console.press("R").sees("support restart?").press("y");
    host.report(&cell, "a restart", |report| report["restarts"] == 2);

    host.opencomb(&["cell", "stop", "support"]).ok();
    console.sees("■ no keeper").press("s").sees("support start?").press("y").sees("sudo opencomb cell start");

    cell.command("git", &["config", "--global", "user.name", "Another"]).ok();
    console.press("2").sees("EMPLOYEE").press("v").sees(BACK).press("\r");
    console.sees("✗ FAILED    ownership: Git's author").sees("1 alert");

    console.press("D").sees("Shut support out?").press("y").sees("is shut out").sees(BACK).press("\r");
    console.sees("■ disabled");
}
