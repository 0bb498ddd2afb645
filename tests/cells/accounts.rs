//! `cell add`, `set`, `disable` and `enable`, and what they leave on the host. No Gateway runs here.

use std::fs;

use serde_json::json;

use crate::cell::{Cell, Running};
use crate::host::{Host, NODE, OWNER, as_user};
use crate::sshd;
use crate::support::{Outcome, assert_has};

/// The content and the rights of all that a Cell adds to a host.
fn picture(host: &Host) -> String {
    host.sh(
        "find /etc/opencomb /etc/ssh /home -path /home/operatrice -prune -o -type f -printf '%p %m %u:%g ' \
                 -exec cksum {} ';' | sort
             ls /home; cat /etc/passwd /etc/group; nft list ruleset",
    )
}

#[test]
fn a_dry_run_changes_nothing_and_neither_does_a_second_run() {
    let Some(host) = Host::enter() else { return };
    let before = picture(&host);
    let steps = host.adding("support", &["--dry-run"]).ok();
    assert_has(&steps, "would run useradd --uid 3000");
    assert_has(&steps, "would close ports 20000-20119");
    assert_eq!(picture(&host), before);

    let cell = host.add("support", &[]);
    assert_eq!(host.sh("id -Gn support"), "support\n");
    assert_eq!(host.sh("stat -c '%a %U' ~support ~support/workspace"), "700 support\n".repeat(2));
    assert_eq!(host.sh("stat -c '%a %U:%G' /etc/opencomb/gateways/*"), "640 root:support\n".repeat(2));
    let made = picture(&host);
    host.add("support", &[]);
    assert_has(&host.adding("support", &["--sftp"]).refused(), "exists with other settings");
    assert_has(&host.opencomb(&["cell", "add", "support", "--undo"]).refused(), "is a finished Cell");
    assert_eq!(picture(&host), made);

    let full_name = "Équipe d'été \"$(x)\"";
    host.opencomb(&["cell", "set", "support", "--full-name", full_name, "--commands", "deny"]).ok();
    assert_has(&cell.command("git", &["config", "user.name"]).ok(), full_name);
    assert_has(&fs::read_to_string(cell.config_file()).unwrap(), "group:runtime");
}

#[test]
fn a_half_made_cell_is_closed_and_is_undone_or_finished() {
    let Some(host) = Host::enter() else { return };
    sshd::start();
    let before = picture(&host);
    let fail_half_way = || {
        host.sh("mount --bind /bin/false /usr/bin/git");
        assert_has(&host.adding("support", &[]).refused(), "support is half made");
        host.sh("umount /usr/bin/git; id support");
    };
    fail_half_way();
    assert_has(host.listed().evidence("support", "identity", "NOT_READY"), "half made");
    assert_has(&host.opencomb(&["cell", "start", "support"]).refused(), "half made");
    assert_has(&sshd::turned_away(sshd::client("ssh", "support", &["support@comb"])), "Permission denied");
    host.opencomb(&["cell", "add", "support", "--undo"]).ok();
    assert_eq!(picture(&host), before);

    fail_half_way();
    assert_has(&host.opencomb(&["cell", "add", "support", "--no-start"]).ok(), "Welcome, Employee support");
    sshd::log_in("support").sees("Your Gateway is stopped");
}

#[test]
fn an_existing_account_is_taken_only_when_asked_and_keeps_its_files() {
    let Some(host) = Host::enter() else { return };
    host.sh("useradd -m design; echo mine > ~design/notes; useradd -m -G sudo admin2; mkdir /home/former");
    let before = picture(&host);
    for (name, options, refusal) in [
        ("design", &[][..], "pass --adopt"),
        ("former", &[], "may hold someone's files"),
        ("admin2", &["--adopt"], "is in the group sudo"),
        ("daemon", &["--adopt"], "is a system account"),
        (OWNER, &["--adopt"], "owns the ruche"),
    ] {
        assert_has(&host.adding(name, options).refused(), refusal);
    }
    assert_eq!(picture(&host), before);
    host.add("design", &["--adopt"]);
    assert_eq!(host.sh("stat -c %a ~design; cat ~design/notes"), "700\nmine\n");
}

#[test]
fn a_key_file_is_read_as_people_save_it_or_refused_with_the_cause() {
    let Some(host) = Host::enter() else { return };
    host.add("ios-dev", &[]);
    let key = fs::read_to_string(sshd::public_key("support")).unwrap();
    let add = |content: &[u8]| {
        fs::write("/mnt/keys/support.pub", content).unwrap();
        host.adding("support", &["--no-start"])
    };
    let before = picture(&host);
    for (content, refusal) in [
        (fs::read("/mnt/keys/support").unwrap(), "it is a private key"),
        (fs::read("/mnt/keys/ios-dev.pub").unwrap(), "already opens the Cell ios-dev"),
        (format!("command=\"sh\" {key}").into(), "must start with a key type"),
        (key[..40].into(), "damaged or cut short"),
        (b"\xff\xfes\0s\0h\0".into(), "save it as UTF-8"),
        (b"\n".into(), "it is empty"),
    ] {
        assert_has(&add(&content).refused(), refusal);
    }
    let unprivileged = ["cell", "add", "support", "--full-name=S", "--email=s@example.com"];
    assert_has(&as_user(OWNER, "opencomb", &unprivileged).refused(), "this needs root");
    assert_eq!(picture(&host), before);

    add(format!("\u{feff}# laptop\r\n\r\n{}\r\n\r\n", key.trim()).as_bytes()).ok();
    assert!(key.starts_with(host.sh("cat /etc/opencomb/ssh/support").trim_end_matches('\n')));
}

#[test]
fn a_damaged_record_hides_no_other_cell_and_opens_nothing() {
    let Some(host) = Host::enter() else { return };
    for name in ["ios-dev", "support"] {
        host.add(name, &[]);
    }
    host.sh(r"cd /etc/opencomb/cells; sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' ios-dev.toml; echo 'sfpt = 1' >> support.toml");
    host.listed().cell("ios-dev", "NOT_READY");
    host.alert_with("support.toml");
    assert_has(&host.adding("design", &[]).refused(), "sfpt");
    assert_has(&host.sh("nft list ruleset"), "20120-20239");

    host.sh("cd /etc/opencomb/cells; sed -i /sfpt/d support.toml; chown support support.toml");
    assert_has(&Cell::named("support").keeper().refused(), "a user other than root can change");
}

#[test]
fn what_a_gui_cell_needs_is_absent_on_linux_and_a_keepers_word_proves_nothing() {
    let Some(host) = Host::enter() else { return };
    let cell = host.add("ios-dev", &["--gui"]);
    host.add("support", &[]);
    let claim = json!({"op": "keeper_report", "report": {
        "state": "up", "detail": "READY", "needs_login": false, "version": "2026.9.6",
        "memory_bytes": 1, "restarts": 0, "turns": 1, "failed_turns": 0,
    }});
    let pretend =
        "require('net').connect('/var/lib/opencomb/run/control.sock').resume().write(process.argv[1])";
    let lines = format!("{}\n{claim}\n", json!({"protocol": 1}));
    let _keeper = Running(cell.command(NODE, &["-e", pretend, &lines]).spawn().unwrap());
    host.report(&cell, "up", |report| report["state"] == "up");
    host.listed().cell("ios-dev", "NOT_READY");

    host.sh("echo 'exit 1' > /mnt/node");
    let verified = host.verify(&["ios-dev"]);
    for question in ["keychain", "open-app", "xcodebuild", "simulator"] {
        assert_has(verified.evidence("ios-dev", question, "NOT_READY"), "absent");
    }
    for question in ["identity", "ownership", "recovery"] {
        assert_has(verified.evidence("ios-dev", question, "NOT_READY"), "its Gateway is not up");
    }
    assert_has(verified.evidence("ios-dev", "authentication", "NOT_READY"), "could not run");
    assert_has(verified.evidence("ios-dev", "isolation", "NOT_READY"), "a denial shows nothing");
    assert_eq!(verified.exit_code, Some(0));
}
