//! Two employees, two real Gateways and the five questions, first kept and then broken one by one.
//! Each step goes on from the last, because they share the Gateways.

use std::fs;

use serde_json::{Value, json};

use crate::cell::{Cell, say};
use crate::host::{Host, OWNER, as_user, fed};
use crate::provider::Provider;
use crate::sshd;
use crate::support::{Outcome, Terminal, assert_has, eventually};

const SEARCH: &str = r#"CALL: tool_call {"id": "memory_search", "args": {"query": "launch colour"}}"#;

#[test]
fn two_cells_are_proven_apart_and_each_broken_property_turns_red() {
    let Some(host) = Host::enter() else { return };
    let provider = Provider::start();
    sshd::start();
    let [ios, support] = ["ios-dev", "support"].map(|name| {
        let welcome = host.adding(name, &provider.options()).args(["--commands", "allow"]).ok();
        assert_has(&welcome, &format!("ssh {name}@comb"));
        Cell::named(name)
    });
    assert_has(host.listed().evidence("support", "identity", "NOT_READY"), "not verified yet");

    let login = fed(host.opencomb(&["cell", "login", "ios-dev"]), "made-up-key-of-ios-dev\r\n");
    assert!(login.status.success(), "{login:?}");
    let mut panes = [&ios, &support].map(|cell| sshd::log_in(cell.name));
    panes[1].sees("● needs login").press("\x0c").sees("API key").paste("made-up-key-of-support").press("\r");
    each_commits_under_their_own_name([&ios, &support], &mut panes);
    say(&mut panes[0], r#"CALL: write {"path": "MEMORY.md", "content": "The launch colour is saffron."}"#);
    panes[0].sees("result: Successfully");

    all_five_checks_are_ready(&host, &ios);
    a_memory_has_survived_the_restart_in_its_own_cell(&mut panes, &provider);
    each_gateway_presented_only_its_own_key(&provider);
    drop(panes);
    evidence_holds_only_for_its_own_circumstances(&host);

    an_open_port_or_home_breaks_isolation(&host, &support);
    a_login_that_is_not_the_employees_breaks_identity(&host);
    another_users_things_break_ownership(&host, &support);
    a_fall_back_breaks_authentication(&host, &support);
    a_reboot_is_observed_and_lost_state_breaks_recovery(&host, &ios);
}

fn each_commits_under_their_own_name(cells: [&Cell; 2], panes: &mut [Terminal; 2]) {
    for pane in panes.iter_mut() {
        let commit =
            "RUN: git init -q work && git -C work commit -q --allow-empty -m First && echo by-$(id -un)";
        say(pane.sees("● ready"), commit);
    }
    for (cell, pane) in cells.into_iter().zip(panes) {
        let name = cell.name;
        pane.sees(&format!("result: by-{name}"));
        let mut log = cell.command("git", &["log", "--format=%an <%ae>, %cn"]);
        let author = log.current_dir(cell.home.join("workspace/work")).ok();
        assert_eq!(author, format!("Employee {name} <{name}@example.com>, Employee {name}\n"));
    }
}

fn all_five_checks_are_ready(host: &Host, ios: &Cell) {
    let before = host.report(ios, "up", |report| report["state"] == "up");
    let verified = host.verify(&[]);
    for name in ["ios-dev", "support"] {
        assert_eq!(verified.cell(name, "READY")["checks"].as_array().unwrap().len(), 5);
        assert_has(verified.evidence(name, "isolation", "READY"), "Keychains are absent");
        assert_has(verified.evidence(name, "recovery", "READY"), "a restart: observed");
        assert_has(verified.evidence(name, "recovery", "READY"), "a reboot: not observed");
        host.listed().cell(name, "READY");
    }
    assert_eq!(verified.exit_code, Some(0));
    host.report(ios, "another Gateway", |report| report["state"] == "up" && report["pid"] != before["pid"]);

    let evidence: Value = serde_json::from_str(&host.sh("cat /etc/opencomb/evidence/ios-dev.json")).unwrap();
    let hash = &evidence["inputs"][ios.config_file().to_str().unwrap()];
    assert_has(&host.sh("sha256sum /etc/opencomb/gateways/ios-dev.json"), hash.as_str().unwrap());
    let runs = evidence["runs"].as_array().unwrap();
    assert!(runs.iter().any(|run| run["probe"] == "ssh-login" && run["observed"] == "3000"));
    assert!(!evidence.to_string().contains(&ios.token()));

    let mut console = Terminal::open(as_user(OWNER, "opencomb", &[]), 100, 30);
    console.sees("Overview").press("2").sees("● READY     ownership: OpenClaw 2026.9.6 accepted");
    console.press("3").sees("▶ up").sees(" MB").sees("2026.9.6").sees("gateway up");
}

fn a_memory_has_survived_the_restart_in_its_own_cell(panes: &mut [Terminal; 2], provider: &Provider) {
    for pane in panes.iter_mut() {
        say(pane.sees("● ready").press("\x0e").sees("Hello"), SEARCH);
    }
    let [ios, support] = ["made-up-key-of-ios-dev", "made-up-key-of-support"].map(|key| {
        eventually("the result of the search", || {
            let request = provider.requests().into_iter().rfind(|request| request.key == key)?;
            let messages = request.body["messages"].as_array()?;
            let result = messages.iter().rfind(|message| message["role"] == "tool")?;
            request.body.to_string().contains("launch colour\\\"").then(|| result.to_string())
        })
    });
    assert_has(&ios, "is saffron");
    assert_has(&support, "results");
    assert!(!support.contains("saffron"), "{support}");
}

/// The system prompt names the workspace, and so the Gateway that sent it.
fn each_gateway_presented_only_its_own_key(provider: &Provider) {
    for request in provider.requests() {
        let body = request.body.to_string();
        let senders: Vec<_> = ["ios-dev", "support"]
            .into_iter()
            .filter(|name| body.contains(&format!("/home/{name}")))
            .map(|name| format!("made-up-key-of-{name}"))
            .collect();
        assert_eq!(senders, [request.key.as_str()], "{}", request.line);
        assert!(request.key.ends_with("ios-dev") || !body.contains("saffron"));
    }
}

fn evidence_holds_only_for_its_own_circumstances(host: &Host) {
    let save = "cd /etc/opencomb; cp -a evidence cells /mnt";
    let restore = "cp -a /mnt/evidence /mnt/cells /etc/opencomb";
    host.sh(save);
    for (change, undo, reason) in [
        ("hostname other", "hostname comb", "it is from the host comb"),
        ("echo 1 > /mnt/boot; mount --bind /mnt/boot $BOOT", "umount $BOOT", "the host has restarted"),
        ("sed -i 's/^uid = .*/uid = 4000/' cells/support.toml", restore, "it is about uid"),
        ("opencomb cell set support --sftp true", restore, "support.toml has changed"),
        ("sed -i 's/a login through/A login through/' evidence/support.json", restore, "is refused"),
        (
            "for e in json json.sceau; do cp evidence/ios-dev.$e evidence/support.$e; done",
            restore,
            "is refused",
        ),
        ("rm evidence/support.json.sceau", restore, "is refused"),
    ] {
        let run =
            |script| host.sh(&format!("cd /etc/opencomb; BOOT=/proc/sys/kernel/random/boot_id; {script}"));
        run(change);
        assert_has(host.listed().evidence("support", "isolation", "NOT_READY"), reason);
        run(undo);
        host.listed().cell("support", "READY");
    }
}

/// Breaks something, and gives the evidence of the one question that then fails for `support`.
#[track_caller]
fn broken(host: &Host, question: &str, script: &str, mend: &str) -> String {
    host.sh(script);
    let verified = host.verify(&["support"]);
    let evidence = verified.evidence("support", question, "FAILED").to_owned();
    let checks = verified.cell("support", "FAILED")["checks"].to_string();
    assert_eq!((checks.matches(r#""FAILED""#).count(), verified.exit_code), (1, Some(1)), "{checks}");
    host.sh(mend);
    evidence
}

fn an_open_port_or_home_breaks_isolation(host: &Host, support: &Cell) {
    let evidence = broken(host, "isolation", "nft flush ruleset", "nft -f /etc/opencomb/ports.rules");
    assert_has(&evidence, "support reached the port 20000 on 127.0.0.1 of ios-dev");
    host.alert_with("Its isolation check FAILED");
    assert_eq!(support.processes(), [""; 0]);
    assert_has(&host.opencomb(&["cell", "start", "support"]).refused(), "failed the check `isolation`");

    let evidence = broken(host, "isolation", "chmod 711 /home/support", "chmod 700 /home/support");
    assert_has(&evidence, "ios-dev reached the home of support");
    let evidence = broken(host, "isolation", "usermod -aG ios-dev support", "usermod -G '' support");
    assert_has(&evidence, "support reached the token of ios-dev");
}

fn a_login_that_is_not_the_employees_breaks_identity(host: &Host) {
    let shared = "cp /etc/opencomb/ssh/ios-dev /etc/opencomb/ssh/support";
    let evidence =
        broken(host, "identity", shared, "opencomb cell set support --ssh-key /mnt/keys/support.pub");
    assert_has(&evidence, "one SSH key opens both support and ios-dev");

    let shell = r"printf 'Match User support\nForceCommand none\n' > /etc/ssh/sshd_config.d/000.conf";
    assert_has(&broken(host, "identity", shell, "rm /etc/ssh/sshd_config.d/000.conf"), "ForceCommand none");

    let impostor = std::net::TcpListener::bind("127.0.0.1:20120").unwrap();
    assert_has(&broken(host, "identity", "", ""), "port 20120 is held by uid 0");
    drop(impostor);
}

fn another_users_things_break_ownership(host: &Host, support: &Cell) {
    let email = |address| support.command("git", &["config", "--global", "user.email", address]).ok();
    email("ios-dev@example.com");
    assert_has(&broken(host, "ownership", "", ""), "<ios-dev@example.com>");
    email("support@example.com");

    let link = "cd /home/support; mv workspace own; ln -s own workspace";
    let evidence = broken(host, "ownership", link, "cd /home/support; rm workspace; mv own workspace");
    assert_has(&evidence, "workspace is a symbolic link");
}

fn a_fall_back_breaks_authentication(host: &Host, support: &Cell) {
    let mut config: Value = serde_json::from_slice(&fs::read(support.config_file()).unwrap()).unwrap();
    config["auth"] = json!({});
    fs::write(support.config_file(), config.to_string()).unwrap();
    assert_has(&broken(host, "authentication", "", ""), "presented another credential");
    assert_eq!(support.processes(), [""; 0]);
}

fn a_reboot_is_observed_and_lost_state_breaks_recovery(host: &Host, ios: &Cell) {
    host.sh("opencomb cell disable support; opencomb cell stop ios-dev; opencomb stop; nft flush ruleset
             mount --bind /mnt/boot /proc/sys/kernel/random/boot_id
             opencomb cell boot");
    assert_has(host.listed().evidence("ios-dev", "recovery", "READY"), "a reboot: observed");
    host.listed().cell("ios-dev", "READY");

    host.sh("opencomb cell stop ios-dev; rm -r /home/ios-dev/.openclaw; opencomb cell start ios-dev");
    assert_has(
        host.verify(&["ios-dev"]).evidence("ios-dev", "recovery", "FAILED"),
        "no longer has the state",
    );
    host.alert_with("Its recovery check FAILED");
    assert_eq!(ios.processes(), [""; 0]);
}
