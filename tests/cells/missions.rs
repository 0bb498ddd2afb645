//! Proposing and following missions from the chat pane, with the real supervisor and a real bee.
//! No Gateway runs here: missions never need one.

use crate::host::Host;
use crate::support::{Outcome, eventually};

/// The inode of the one connection that the supervisor holds, once those of commands have closed.
fn only_connection() -> String {
    eventually("one connection to the supervisor", || {
        let sockets = std::fs::read_to_string("/proc/net/unix").unwrap();
        let connected =
            sockets.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [.., "03", inode, "/var/lib/opencomb/run/control.sock"] => Some(inode.to_owned()),
                _ => None,
            });
        <[String; 1]>::try_from(connected.collect::<Vec<_>>()).ok().map(|[inode]| inode)
    })
}

#[test]
fn an_employee_proposes_a_mission_and_reads_its_result_or_its_rejection() {
    let Some(host) = Host::enter() else { return };
    let cell = host.add("support", &[]);
    host.opencomb(&["stop"]).ok();
    let mut pane = cell.chat();
    pane.sees("○ offline").press("\x10").sees("the supervisor does not answer");

    host.set_up().ok();
    pane.sees("No bee is open to you");
    let connection = only_connection();
    let add = |name: &str, open_to: &[&str]| {
        let mut add = host.opencomb(&["bee", "add", name, "--brain", "command"]);
        add.args(open_to).args(["--", "/bin/echo", "Found **three** themes."]).ok();
    };
    add("closed", &[]);
    add("scribe", &["--open-to", "support"]);
    pane.sees("Press n").press("n").sees("For scribe");
    assert!(!pane.screen().contains("next bee"));

    pane.paste("+++\ncycles = 0\n+++\nSum up the tickets")
        .press("\x13")
        .sees("Not proposed")
        .sees("Sum up the tickets");
    pane.press("\x1b[A\x1b[A\x05\x7f1\x13").sees("waits for the operatrice");
    host.opencomb(&["mission", "approve", "1"]).ok();
    pane.sees("the bee has finished").sees("Found three themes.");

    pane.press("\x03").sees("Your missions").press("n").sees("For scribe");
    pane.paste("Delete the archive").press("\x13").sees("waits for the operatrice");
    pane.press("\x03\x03").sees("1 open mission").sees("Message");
    host.opencomb(&["mission", "reject", "2", "--reason", "We still need it."]).ok();
    pane.sees("Mission 2: rejected")
        .press("\x10")
        .sees("Delete the archive")
        .press("\r")
        .sees("We still need it.");
    assert_eq!(only_connection(), connection);

    host.opencomb(&["stop"]).ok();
    pane.sees("Missions are out of reach");
    host.set_up().ok();
    pane.until("missions to be in reach", |screen| !screen.contains("out of reach"));
    assert_ne!(only_connection(), connection);
}

#[test]
fn an_employee_attaches_files_and_is_told_of_an_end_that_came_while_they_were_away() {
    let Some(host) = Host::enter() else { return };
    let cell = host.add("support", &[]);
    let add = ["bee", "add", "scribe", "--brain", "command", "--open-to", "support", "--", "/bin/sh", "-c"];
    host.opencomb(&add).arg(r#"cd "$OPENCOMB_FILES"; grep -r . | sort | tr '\n' ' '"#).ok();
    cell.write("workspace/notes/été.md", "one");
    cell.write("brief.txt", "two");
    cell.write("workspace/private.txt", "three");
    let mut pane = cell.chat();
    pane.sees("Message").press("\x10").sees("Press n").press("n").sees("For scribe").paste("Read them");
    pane.press("\x06").sees("Attach a file").press("note\r").sees("Not attached: cannot find");
    pane.press("s\r").sees("Attached (1): notes");
    pane.press("\x06").sees("Attach a file").press("~/brief.txt\r").sees("Attached (2): brief.txt, notes");
    pane.press("\x06").sees("Attach a file").press("private.txt\r").sees("Attached (3)");
    assert_eq!(pane.press("\x11").exit_code(), Some(0));
    let mut pane = cell.chat();
    pane.sees("Message").press("\x10").sees("Press n").press("n").sees("Attached (3)").sees("Read them");
    pane.press("\x18")
        .sees("Attached (2)")
        .press("\x13")
        .sees("waits for the operatrice")
        .sees("notes/été.md");
    assert_eq!(pane.press("\x11").exit_code(), Some(0));

    host.opencomb(&["mission", "approve", "1"]).ok();
    host.opencomb(&["mission", "wait", "1"]).ok();
    let mut pane = cell.chat();
    pane.sees("Mission 1: done").press("typing").sees("typing").sees("Mission 1: done");
    pane.press("\x10").sees("Your missions").press("\r").sees("brief.txt:two notes/été.md:one");
    assert!(!pane.screen().contains("three"));
    pane.press("\x03\x03").sees("typing");
    assert!(!pane.screen().contains("Mission 1: done"));
}
