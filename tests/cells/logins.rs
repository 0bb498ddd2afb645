//! What a login through the real sshd can and cannot do, for employees and on-call admins.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;

use crate::host::{Host, OWNER, as_user, fed};
use crate::sshd::{self, client, turned_away};
use crate::support::{Outcome, Terminal, assert_has};

/// No command, forwarding or file transfer, even with the account's own files arranged for it.
fn assert_confined(name: &str) {
    let arrange = format!(
        "cd; mkdir -p .ssh; cp {} .ssh/authorized_keys; echo 'touch ~/ran' | tee .ssh/rc .profile .shrc .bashrc",
        sshd::public_key("stranger")
    );
    as_user(name, "sh", &["-euc", &arrange]).ok();
    let login = &format!("{name}@comb");
    let ssh = |arguments: &[&str]| turned_away(client("ssh", name, arguments));
    for command in ["touch ran", "sh", "scp -t .", "opencomb-whoami; touch ran"] {
        assert_has(&ssh(&[login, command]), "runs no command");
    }
    assert_has(&ssh(&["-T", login]), "terminal");
    assert_has(&turned_away(client("ssh", "stranger", &[login])), "Permission denied (publickey)");
    assert!(!fed(client("sftp", name, &["-b-", login]), "ls\n").status.success());

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    assert_has(&ssh(&["-W", &address, login]), "administratively prohibited");
    for remote in ["4444", "/tmp/forwarded"] {
        let forward = ["-oExitOnForwardFailure=yes", "-N", "-R", &format!("{remote}:{address}"), login];
        assert_has(&ssh(&forward), "remote port forwarding failed");
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(!fs::exists(format!("/home/{name}/ran")).unwrap());
}

#[test]
fn an_employee_gets_the_chat_and_nothing_else_until_sftp_is_allowed() {
    let Some(host) = Host::enter() else { return };
    sshd::start();
    let cell = host.add("support", &[]);
    host.add("ios-dev", &[]);
    assert_confined("support");
    assert_has(&turned_away(client("ssh", "ios-dev", &["support@comb"])), "Permission denied");
    assert_eq!(sshd::log_in("support").sees("Your Gateway is stopped").press("\x11").exit_code(), Some(0));

    let mut imitation = cell.command("opencomb", &["chat"]);
    imitation.envs([("USER", "ios-dev"), ("LOGNAME", "ios-dev"), ("HOME", "/home/ios-dev")]);
    assert!(!Terminal::open(imitation, 80, 24).sees("OpenComb  support").screen().contains("ios-dev"));

    host.opencomb(&["cell", "set", "support", "--sftp"]).ok();
    let sftp = |script: &str| fed(client("sftp", "support", &["-b-", "support@comb"]), script);
    fs::write("/mnt/brief.txt", "A brief").unwrap();
    let moved = sftp("put /mnt/brief.txt\nget brief.txt /mnt/back.txt\n");
    assert!(moved.status.success(), "{moved:?}");
    for copy in [cell.home.join("workspace/brief.txt"), "/mnt/back.txt".into()] {
        assert_eq!(fs::read_to_string(copy).unwrap(), "A brief");
    }
    assert!(!sftp("get /home/ios-dev/.gitconfig /mnt/other\n").status.success());
    assert_has(&turned_away(client("ssh", "support", &["support@comb", "sh"])), "runs no command");

    // The operatrice's own login is as it was.
    let admit = format!("mkdir ~/.ssh; cp {} ~/.ssh/authorized_keys", sshd::public_key(OWNER));
    as_user(OWNER, "sh", &["-euc", &admit]).ok();
    assert_has(&client("ssh", OWNER, &["operatrice@comb", "opencomb cell list"]).ok(), "Employee support");
}

#[test]
fn a_leaver_is_shut_out_keeps_their_data_and_can_come_back() {
    let Some(host) = Host::enter() else { return };
    sshd::start();
    let cell = host.add("support", &[]);
    cell.before_node("exec sleep 86000");
    cell.write("workspace/notes", "kept");
    let _keeper = cell.keep();
    let mut pane = sshd::log_in("support");
    pane.sees("Your Gateway is starting");

    host.opencomb(&["cell", "disable", "support"]).ok();
    pane.sees("Connection to comb closed");
    assert_eq!(cell.processes(), [""; 0]);
    assert_has(&turned_away(client("ssh", "support", &["support@comb"])), "Permission denied");
    cell.command("opencomb", &["mission", "list"]).refused();
    assert_has(&host.opencomb(&["cell", "start", "support"]).refused(), "is disabled");
    assert_has(&host.adding("support", &[]).refused(), "is disabled");

    host.opencomb(&["cell", "enable", "support"]).ok();
    host.report(&cell, "starting", |report| report["state"] == "starting");
    sshd::log_in("support").sees("Your Gateway is starting");
    assert_eq!(host.sh("cat ~support/workspace/notes"), "kept\n");
}

#[test]
fn an_on_call_admin_lands_in_the_console_until_the_role_is_revoked() {
    let Some(host) = Host::enter() else { return };
    sshd::start();
    host.add("support", &[]);
    let key = sshd::public_key("night");
    let grant = |user| ["role", "grant", user, "on-call", "--ssh-key", &key];
    assert_has(&as_user(OWNER, "opencomb", &grant("night")).refused(), "this needs root");
    assert_has(&host.opencomb(&["--read-only"]).args(grant("night")).refused(), "--read-only");
    for taken in [OWNER, "support"] {
        assert_has(&host.opencomb(&grant(taken)).refused(), "exists");
    }
    host.sh("! id night");

    assert_has(&host.opencomb(&grant("night")).ok(), "ssh night@comb");
    assert_confined("night");
    let mut console = sshd::log_in("night");
    console.sees("on-call @ comb").press("2").sees("Employee support").press("D").sees("operatrice");

    let revoke = ["role", "revoke", "night"];
    assert_has(&as_user(OWNER, "opencomb", &revoke).refused(), "run `sudo opencomb role revoke night`");
    console.sees("SUPERVISOR LOST");
    host.opencomb(&revoke).ok();
    console.sees("Connection to comb closed");
    assert_has(&turned_away(client("ssh", "night", &["night@comb"])), "Permission denied");

    host.opencomb(&grant("night")).ok();
    sshd::log_in("night").sees("on-call @ comb");
}
