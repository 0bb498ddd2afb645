//! `doctor` and the supervisor believe the probes, and the probes notice a wall that is gone.

use std::process::Command;

use serde_json::Value;

use crate::host::{Host, OPERATRICE, Wall};
use crate::support::{Outcome, assert_has};

in_both_walls!(every_claim_is_probed_and_fails_with_no_wall);

fn checks(doctor: &mut Command) -> Vec<Value> {
    serde_json::from_slice(&doctor.arg("--json").ended().stdout).unwrap()
}

fn every_claim_is_probed_and_fails_with_no_wall(wall: Wall) {
    let host = Host::owned_by(OPERATRICE);
    let checks = checks(&mut host.own(&format!("doctor --enclos {wall} --probes")));
    let [summary, claimed @ .., rest] = &checks[..] else { panic!("{checks:?}") };
    assert_eq!((&summary["state"], claimed.len()), (&"READY".into(), 16), "{summary}");
    for check in claimed {
        assert_has(check["evidence"].as_str().unwrap(), "stopped, whereas with no wall");
    }
    assert_eq!([&rest["state"], &rest["evidence"]], ["NOT_READY", "not enforced"]);
}

fn weakened(weakness: &str) -> Host {
    let host = Host::owned_by(OPERATRICE);
    host.program("bin/bwrap", include_str!("weakened.py"));
    host.write("bin/weakness", weakness);
    host
}

#[test]
fn a_bac_that_lacks_one_wall_fails_exactly_its_probes() {
    let cases: [(_, &[_]); 8] = [
        ("nothing", &[]),
        ("files", &["files", "other-homes", "control-socket", "identity"]),
        ("environment", &["environment"]),
        ("seccomp", &["syscalls"]),
        ("root", &["privileges"]),
        ("hostname", &["identity"]),
        ("init", &["zombies"]),
        ("pids", &["other-processes", "daemons"]),
    ];
    for (weakness, expected) in cases {
        let checks = checks(&mut weakened(weakness).own("doctor --enclos bac --probes"));
        let failed = checks[1..]
            .iter()
            .filter(|check| check["state"] != "READY" && check["evidence"] != "not enforced");
        // With no pid namespace the gauge measures the other tests too, and either limit may end a hog first.
        let is_its_own = |name: &&str| weakness != "pids" || !name.ends_with("-limit");
        let failed = failed.map(|check| check["name"].as_str().unwrap().trim_start_matches("bac: "));
        let failed: Vec<_> = failed.filter(is_its_own).collect();
        assert_eq!(failed, expected, "{weakness}: {}", checks[0]);
        assert_eq!(checks[0]["state"] == "READY", expected.is_empty(), "{weakness}: {}", checks[0]);
    }
}

#[test]
fn a_bee_never_flies_behind_a_wall_that_fails_its_claims() {
    let host = weakened("seccomp").serve(Wall::Bac);
    let logs = host.ends(host.start("scribe", "touch ran"), "failed");
    assert_has(&logs, "the wall does not hold (syscalls");
    assert_has(&host.inside("touch ran").refused(), "opencomb doctor");
    assert!(!host.workspace("scribe").join("ran").exists());
    assert_has(&host.own("doctor --enclos bac").refused(), "not ready");

    host.write("bin/weakness", "nothing");
    host.inside("true").ok();
}

#[test]
fn a_missing_podman_matters_only_once_a_bee_needs_it() {
    let host = Host::new(Wall::Bac);
    std::os::unix::fs::symlink("/usr/bin/bwrap", host.path("bin/bwrap")).unwrap();
    let doctor = || {
        let mut doctor = host.own("doctor");
        doctor.env("PATH", host.path("bin"));
        doctor
    };
    let report = doctor().ok();
    assert_has(&report, "NOT_READY  no bee uses it: Podman is not on");
    assert_has(&report, "are free for the ruche");
    host.set("--enclos conteneur").ok();
    doctor().refused();
    assert_has(checks(&mut doctor())[1]["next_step"].as_str().unwrap(), "apt-get install podman");
}

#[test]
fn a_full_disk_is_not_ready() {
    let host = Host::owned_by(OPERATRICE);
    let small = host.path("run");
    Command::new("mount").args(["-t", "tmpfs", "-o", "size=8m", "tmpfs"]).arg(&small).ok();
    let checks = checks(host.own("doctor --ruche").arg(small.join("ruche")).env("PATH", "/nonexistent"));
    Command::new("umount").arg(&small).ok();
    let disk = checks.iter().find(|check| check["name"] == "disk").unwrap();
    assert_eq!(disk["state"], "NOT_READY");
    assert_has(disk["evidence"].as_str().unwrap(), "only 8 MiB are free");
}

#[test]
fn doctor_runs_the_usual_tools_and_each_brain_inside_the_wall() {
    let ruche = crate::support::Ruche::served();
    ruche.script_bee("fine", "", "exec sleep 1000");
    ruche.script_bee("broken", "", "");
    ruche.write("broken.sh", "#!/opt/absent/python\n");
    ruche.claude_bee("claude", "http://127.0.0.1:9");
    let codex = crate::support::tool("codex-0.177.3/node_modules/.bin/codex");
    ruche.run("bee add codex --brain codex --base-url http://127.0.0.1:9 --program").arg(codex).ok();
    let output = ruche.run("doctor --json").ended();
    let rows: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
    let row = |name: &str| rows.iter().find(|row| row["name"] == name).unwrap();
    for name in
        ["sh in bac", "git in bac", "python3 in bac", "brain of fine", "brain of claude", "brain of codex"]
    {
        assert_eq!(row(name)["state"], "READY", "{}", row(name));
    }
    assert_eq!((&row("brain of broken")["state"], output.status.code()), (&"NOT_READY".into(), Some(1)));
}
