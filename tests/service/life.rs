//! A company's first months on one host.

use std::process::Stdio;

use crate::rig::Machine;
use crate::support::{Outcome, WAIT, assert_has, wait};

#[test]
fn a_host_is_watched_capped_upgraded_taken_back_and_rebooted() {
    let mut machine = Machine::new();
    machine.ops(r#"opencomb config set alerts.command 'echo "$OPENCOMB_ALERT_EVENT $OPENCOMB_ALERT_MESSAGE" >> ~/pages'"#).ok();
    machine.add_cell("support", "--memory 256 --cpus 0.5");
    machine.add_cell("sales", "--no-start");
    assert_eq!(machine.root("systemd-analyze verify /etc/systemd/system/opencomb*.service 2>&1").ok(), "");
    machine.ops("sudo opencomb cell start --all").ok();

    the_kernel_enforces_a_cap(&machine);
    the_port_rules_stay_or_are_missed(&machine);
    a_crash_is_paged_and_nothing_fights_the_service(&machine);
    on_call_needs_no_shell(&machine);
    doctor_sees_what_the_service_does(&machine);
    an_upgrade_waits_for_the_cycle_and_is_taken_back(&machine);

    machine.ops("sudo opencomb cell disable sales").ok();
    machine.reboot();
    machine.until("opencomb cell list --json", r#""pid": "#);
    assert_has(&machine.root("nft list ruleset").ok(), "20000-20119");
    let at_boot = machine.root("cd /etc/systemd/system/multi-user.target.wants; echo opencomb*").ok();
    assert_eq!(at_boot, "opencomb-boot.service opencomb-cell-support.service opencomb.service\n");
    // The checks at boot cannot pass with a stand-in for OpenClaw, and say why.
    machine.until("opencomb cell show support --json", "this stand-in is only a Gateway");
    assert_eq!(machine.ops("cat pages").ok().matches("new The last supervisor").count(), 1);
}

fn the_kernel_enforces_a_cap(machine: &Machine) {
    let caps = || {
        machine.root("systemctl show opencomb-cell-support -p MemoryMax -p CPUQuotaPerSecUSec --value").ok()
    };
    assert_eq!(caps(), "500ms\n268435456\n");
    machine
        .user("support", r#"echo 'python3 -c "b\"x\" * 400_000_000"; echo ended $? > /tmp/ended' > work"#)
        .ok();
    machine.ops("sudo opencomb cell restart --all").ok();
    machine.until("sudo cat /tmp/ended", "ended 137");
    machine.ops("sudo opencomb cell set support --memory '' --cpus 2").ok();
    assert_eq!(caps(), "2s\ninfinity\n");
    machine.until("sudo cat /tmp/ended", "ended 0");
    machine.user("support", "rm work").ok();
}

fn the_port_rules_stay_or_are_missed(machine: &Machine) {
    let is_open = || machine.user("sales", "curl -s http://127.0.0.1:20000").ended().status.success();
    machine.ops("sudo opencomb cell start support").ok();
    for verb in ["restart", "reload", "stop", "start"] {
        machine.root(&format!("systemctl {verb} nftables")).ok();
        assert!(!is_open(), "after {verb}");
    }
    machine.root("nft flush ruleset").ok();
    assert!(is_open());
    assert_has(&machine.json("cell show support").to_string(), "the port rules have gone");
    machine.until("cat pages", "new Its Gateway's port is open to other users.");
    machine.ops("sudo opencomb cell start support").ok();
    assert!(!is_open());
    machine.until("cat pages", "resolved Resolved: Its Gateway's port");
}

fn a_crash_is_paged_and_nothing_fights_the_service(machine: &Machine) {
    assert_has(&machine.ops("opencomb serve --detach").refused(), "service already runs the supervisor");
    machine.root(&format!("kill -KILL {}", machine.json("status")["pid"])).ok();
    machine.until("cat pages", "did not stop in order");

    machine.ops("opencomb stop --drain").ok();
    assert_has(&machine.ops("opencomb serve --detach").refused(), "sudo systemctl start opencomb");
    machine.ops("mv .local/share/opencomb aside").ok();
    for line in ["opencomb serve", "sudo opencomb setup"] {
        assert_has(&machine.ops(line).refused(), "this host's ruche is no longer at");
    }
    machine.ops("mv aside .local/share/opencomb; sudo systemctl start opencomb").ok();
    machine.until("opencomb status", "running");
}

fn on_call_needs_no_shell(machine: &Machine) {
    machine.ops(&format!("sudo opencomb role grant night on-call {}", machine.key("night"))).ok();
    let ssh = |line| machine.ssh("night", line);
    assert_has(&ssh("status").ok(), "running since");
    assert_has(&ssh("opencomb metrics").ok(), "opencomb_cells{state=\"not_ready\"} 2");
    ssh("alert ack 3 --note 'On it; $(id).'").ok();
    assert_has(&ssh("alert list --json").ok(), "On it; $(id).");
    machine.until("opencomb cell list | grep sales", "starting");
    assert_has(&ssh("cell restart sales").ok(), "has the order to restart");
    for line in ["sh", "serve", "stop", "backup /tmp/x", "--ruche /tmp status", "status; id"] {
        assert_has(&ssh(line).refused(), "runs no command but");
    }
    assert_has(&ssh("status --ruche /tmp").refused(), "takes no `--ruche`");
}

fn doctor_sees_what_the_service_does(machine: &Machine) {
    let with_claude = "PATH=$PATH:/mnt/tools/claude-2.1.358/node_modules/.bin";
    machine.root("ln -s /mnt/tools/claude-2.1.358/node_modules/.bin/claude /usr/local/bin").ok();
    machine
        .ops("echo sk-ant-made-up | opencomb coffre set anthropic; opencomb bee add coder --brain claude")
        .ok();
    let brain = || machine.until(&format!("{with_claude} opencomb doctor | grep 'brain of coder'"), "coder");
    assert_has(&brain(), "ran `--version`");
    machine.root("rm /usr/local/bin/claude").ok();
    assert_has(&brain(), "NOT_READY  `claude` is not on the supervisor's PATH");
}

fn an_upgrade_waits_for_the_cycle_and_is_taken_back(machine: &Machine) {
    machine.ops(&format!("opencomb bee add scribe --brain command -- sh -c 'echo begun; {WAIT}'")).ok();
    machine.root("cp /mnt/opencomb /srv/newer; echo newer >> /srv/newer").ok();
    for (line, program) in
        [("/srv/newer setup", "/srv/newer"), ("opencomb setup --rollback", "/mnt/opencomb")]
    {
        let mission = machine
            .ops("id=$(echo Go. | opencomb mission new scribe -); opencomb mission approve $id >&2; echo $id")
            .ok();
        machine.until(&format!("opencomb mission logs {mission}"), "begun");
        let mut setup = machine.root(line).stdout(Stdio::null()).spawn().unwrap();
        machine.until("opencomb status", "draining");
        machine
            .ops("sudo opencomb cell set support --sftp; touch .local/share/opencomb/workspaces/scribe/go")
            .ok();
        assert!(wait::exit_of("setup", &mut setup).success());
        machine.ops(&format!("opencomb mission wait {mission}")).ok();
        machine
            .root(&format!(
                "cmp {program} /proc/{}/exe; [ ! -L /opt/opencomb/current/bin/claude ]",
                machine.json("status")["pid"]
            ))
            .ok();
    }
}
