//! The script for a Mac's first run, through its branches for Linux.

use std::fs::File;

use crate::rig::{Machine, USE_STAND_IN};
use crate::support::{Outcome, assert_has};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/try-mac");
const TRACES: &str = "ls -d /etc/opencomb /opt/opencomb /var/lib/opencomb /home/try-* /tmp/opencomb-try.* \
    /etc/systemd/system/opencomb* /home/ops/.config/opencomb/* 2> /dev/null; getent passwd try-opencomb-1; nft list tables";

#[test]
fn the_trial_reports_each_step_and_leaves_nothing_even_when_some_fail() {
    let machine = Machine::bare();
    machine.root("install /dev/stdin /srv/try-mac").stdin(File::open(SCRIPT).unwrap()).ok();
    // There is no internet here, so `setup` must have nothing to install.
    let offline = format!(
        r#"#!/bin/sh
        case "$*" in *" setup "*) {USE_STAND_IN} set -- "$@" --no-agent-clis;; esac
        exec /mnt/opencomb "$@""#
    );
    machine.root(r#"printf %s "$0" | install /dev/stdin /srv/opencomb"#).arg(offline).ok();
    let traces = || machine.root(&format!("set +e; {TRACES}")).ok();
    let before = traces();

    assert_eq!(machine.ops("/srv/try-mac /srv/opencomb report").ended().status.code(), Some(1));
    let report = machine.ops("cat report").ok();
    for line in [
        "ok      a bee does a mission",
        "FAILED  the proxy lets one host through",
        "ok      the service comes back after a crash",
        "ok      a Gateway's port is closed to others",
        "FAILED  the Cells pass their checks",
        "ok      a Cell is removed and restored",
        "ok      all of it is removed again",
    ] {
        assert_has(&report, line);
    }
    assert_eq!(traces(), before);
}
