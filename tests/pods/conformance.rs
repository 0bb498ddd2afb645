//! The claims of every wall, and what a pod is and is not given.

use std::fs;

use crate::ruche::{HOLD, Pods};
use crate::site::Site;
use crate::support::http::Server;
use crate::support::{KEY, Outcome, assert_has};

#[test]
fn doctor_tries_every_claim_and_leaves_no_pod() {
    let pods = Pods::unserved();
    let report = pods.run("doctor --enclos pod --probes").ok();
    assert_has(&report, "16 probes hold; not enforced: host-paths; nftables in the pod");
    assert_has(&report, "stopped, whereas with no wall it connected to a listener");
    pods.are_all_removed();
}

#[test]
fn a_pod_holds_no_credential_and_its_bee_can_change_nothing_of_ours() {
    let pods = Pods::new();
    pods.set_secret("provider", KEY);
    pods.bee(
        "scribe",
        "--key provider --base-url https://files.example --env GREETING=bonjour --limits cpu=2",
    );
    let look = "id -un; hostname; echo $GREETING; cat /proc/1/environ /proc/1/fd/0 2>&1 | grep -c denied; \
                touch /x /etc/x /run/opencomb/x /opt/opencomb/x 2>&1 | grep -c Read-only; ls /pod /run/secrets 2>&1 | wc -l";
    let mission = pods.start("scribe", &format!("({look}) > seen; tail -n 1 $OPENCOMB_DOOR > token; {HOLD}"));
    let pod = pods.held(mission);
    let spec = pods.all()[0].to_string();
    pods.kubectl(&format!("wait --for condition=Ready --timeout 200s pod/{pod}")).ok();
    let node_log = pods.kubectl(&format!("logs --all-containers {pod}")).ok();
    pods.release(&pod);
    pods.ends(mission, "done");
    assert_eq!(pods.read("scribe", "seen"), "bee\nenclos\nbonjour\n2\n4\n2\n");
    for word in
        [pods.read("scribe", "token").trim(), KEY, "bonjour", "hostPath", "serviceAccountToken\"", "A test"]
    {
        assert!(!spec.contains(word), "{word} is in {spec}");
    }
    assert_has(&spec, r#""limits":{"cpu":"2","memory":"5Gi"}"#);
    assert_eq!(node_log, "");
    pods.are_all_removed();
}

#[test]
fn bytes_and_exit_codes_cross_unchanged_and_orphans_are_reaped() {
    let pods = Pods::new();
    pods.bee("scribe", "");
    let bytes: Vec<u8> = (0..=255).cycle().take(3 << 20).collect();
    let input = fs::File::open(pods.write("input", &bytes)).unwrap();
    let script = "cat; (true & echo $! > /tmp/orphan); while [ -e /proc/$(cat /tmp/orphan) ]; do sleep 0.01; done; echo aside >&2; exit 42";
    let output = pods.inside("scribe", script).stdin(input).ended();
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(42), "aside\n"));
    assert!(output.stdout == bytes, "{} bytes came back", output.stdout.len());
}

#[test]
fn a_stop_is_graceful_then_forced_and_the_work_comes_back() {
    let pods = Pods::new();
    pods.bee("scribe", "");
    let script = "trap 'echo asked > last-word' TERM; (trap '' TERM; echo hold''ing; exec sleep 800) & while :; do wait; done";
    let mission = pods.start("scribe", script);
    pods.held(mission);
    pods.run("cycle stop 1").ok();
    pods.ends(mission, "stopped");
    assert_eq!(pods.read("scribe", "last-word"), "asked\n");
    pods.are_all_removed();
}

#[test]
fn egress_rules_secrets_and_the_teinte_hold_for_programs_with_and_without_the_proxy() {
    let mut pods = Pods::unserved();
    let (plain, site) = (Server::page("plain "), Site::start(pods.path("site")));
    let authority = pods.write("site.pem", &site.authority);
    pods.variables.push(("SSL_CERT_FILE", authority.display().to_string()));
    pods.serve();
    pods.set_secret("token", "made-up-value");
    let place = format!("files.example:{}", site.port);
    pods.bee("scribe", &format!("--allow {} --secret token@{place}", plain.address()));
    let script = format!(
        r#"curl -s {}; curl -s http://other.example:1/ | head -n 1
        curl -so /dev/null -H "Authorization: Bearer $TOKEN" https://{place}/
        env -i /usr/bin/curl -so /dev/null -H "Authorization: Bearer $TOKEN" https://{place}/
        env -i /usr/bin/curl -s http://other.example:2/ || echo reset; env | grep -c made-up-value || true"#,
        plain.url()
    );
    let seen = pods.inside("scribe", &script).ended();
    let [stdout, stderr] = [&seen.stdout, &seen.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        stdout.starts_with("plain ") && stdout.contains("is refused") && stdout.ends_with("reset\n0\n"),
        "{stdout}{stderr}"
    );
    assert_has(&stderr, "egress refused  other.example:2");
    let logins = Vec::from_iter(site.take().iter().map(|request| request.header("authorization").to_owned()));
    assert_eq!(logins, ["Bearer made-up-value"; 2]);
    assert_eq!(pods.json("bee show scribe")["teinte"], "public");
}

#[test]
fn each_limit_ends_a_cycle_by_name_and_its_work_comes_back() {
    let pods = Pods::new();
    // The second fills its memory faster than the gauge looks, so the kernel may be first.
    let cases = [
        ("--processes 20", "for i in $(seq 40); do sleep 800 & done; wait", "over its 20 processes"),
        ("--memory 32", "dd if=/dev/zero of=/dev/null bs=2000M; sleep 800", "over its 32 MiB of memory"),
        ("--disk 1", "head -c 3000000 /dev/urandom > large; sleep 800", "over its 1 MiB of disk"),
    ];
    let missions = cases.map(|(flags, script, _)| {
        let bee = flags[2..].split(' ').next().unwrap();
        pods.bee(bee, flags);
        (bee, pods.start(bee, &format!("echo begun > begun; {script}")))
    });
    for ((bee, mission), (.., reason)) in missions.into_iter().zip(cases) {
        assert_has(&pods.ends(mission, "failed"), reason);
        assert_eq!(pods.read(bee, "begun"), "begun\n");
    }
    pods.inside("disk", "rm large").ok();
    assert_eq!(pods.files("disk"), "begun");
}
