//! What only the cluster of `rig` can show: its own images, a NetworkPolicy that nothing enforces, and broken parts.

use std::process::Command;
use std::{env, fs};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::ruche::{HOLD, Pods, kubectl};
use crate::support::http::Server;
use crate::support::{Outcome, assert_has, eventually, wait};

#[test]
fn an_image_of_another_version_is_refused_by_name() {
    let pods = Pods::new();
    pods.bee("scribe", "--image localhost/older:1");
    pods.start("scribe", "true");
    let both =
        format!("has `opencomb 0.0.9`, and this supervisor is `opencomb {}`", env!("CARGO_PKG_VERSION"));
    assert_has(&pods.cycle_ends(1, "deferred"), &both);
}

/// In a namespace that allows only what the `restricted` level does.
fn behind_a_policy(pods: Pods) -> Pods {
    pods.configure("kubernetes.wall network-policy");
    pods.kubectl(&format!(
        "label namespace {} pod-security.kubernetes.io/enforce=restricted",
        pods.namespace
    ))
    .ok();
    pods
}

#[test]
fn nothing_flies_behind_a_policy_that_the_cluster_accepts_and_ignores() {
    let pods = behind_a_policy(Pods::new());
    pods.bee("scribe", "");
    let mission = pods.start("scribe", "echo flo''wn");
    let reason = pods.cycle_ends(1, "deferred");
    for part in [
        "its node (10.77.0.1",
        "the API server (10.96.0.1:443)",
        "a neighbouring pod (10.88.",
        "wall nftables",
    ] {
        assert_has(&reason, part);
    }
    assert_has(&pods.kubectl("get networkpolicy").ok(), "opencomb-bees");
    assert!(!pods.logs(mission).contains("flown"));
    pods.are_all_removed();
}

/// Stands in for a network plug-in, until it is dropped: each node drops the packets that match, from all of its pods.
struct Enforcer;

impl Enforcer {
    fn of(matching: &str) -> Self {
        let chain =
            format!("type filter hook prerouting priority -300; ip saddr 10.88.0.0/16 {matching} drop;");
        Self::nft(&format!("table bridge enforcer {{ chain early {{ {chain} }}; }}"));
        Self
    }

    fn nft(rules: &str) {
        for node in ["node1", "node2"] {
            Command::new("nsenter").arg(format!("--net=/run/netns/{node}")).args(["nft", rules]).ok();
        }
    }
}

impl Drop for Enforcer {
    fn drop(&mut self) {
        wait::clean_up(|| Self::nft("delete table bridge enforcer"));
    }
}

#[test]
fn an_enforced_policy_holds_every_claim_but_tints_and_is_refused_to_a_confidential_bee() {
    let (pods, site) = (behind_a_policy(Pods::alone()), Server::page("through the door"));
    pods.bee("scribe", &format!("--allow {}", site.address()));
    let _enforcer = Enforcer::of("");
    pods.ends(pods.start("scribe", "echo $NODE_USE_ENV_PROXY > proxied"), "done");
    assert_eq!(pods.json("cycle show 1")["teinte"], "public");
    assert_eq!(
        pods.inside("scribe", &format!("cat proxied; curl -s {}", site.url())).ok(),
        "1\nthrough the door"
    );
    assert_has(&pods.run("doctor --enclos pod").ok(), "16 probes hold");
    let dns = json!({"podSelector": {}, "policyTypes": ["Egress"], "egress": [{"ports": [{"port": 53}]}]});
    pods.apply(&json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "dns"}, "spec": dns}));
    assert_has(&pods.inside("scribe", "true").refused(), "the NetworkPolicy dns lets its pod out");
    pods.bee("payroll", "--confidential");
    assert_has(
        &pods.inside("payroll", "true").refused(),
        "a confidential bee cannot have the network-policy wall",
    );
}

#[test]
fn a_policy_that_leaves_the_node_within_reach_does_not_pass() {
    let pods = behind_a_policy(Pods::alone());
    pods.bee("scribe", "");
    let _enforcer = Enforcer::of("ip daddr != 10.77.0.10/31 ip daddr != 10.77.0.12");
    let refusal = pods.inside("scribe", "true").refused();
    assert!(refusal.contains("it reached its node") && !refusal.contains("neighbouring"), "{refusal}");
}

#[test]
fn a_restart_of_the_api_server_ends_the_cycle_and_its_work_is_collected_afterwards() {
    let pods = Pods::alone();
    pods.bee("scribe", "");
    pods.held(pods.start("scribe", &format!("echo work > made; {HOLD}")));
    let pid = fs::read_to_string(env::var("OPENCOMB_TEST_CLUSTER").unwrap() + "/apiserver.pid").unwrap();
    kill(Pid::from_raw(pid.trim().parse().unwrap()), Signal::SIGKILL).unwrap();
    assert_has(&pods.cycle_ends(1, "failed"), "as when the API server restarts; its work so far is kept");
    assert_eq!(pods.files("scribe"), "made");
    eventually("the API server", || kubectl("get --raw /readyz").ended().status.success().then_some(()));
    pods.are_all_removed();
}

#[test]
fn a_cut_node_costs_one_cycle_and_leaves_the_ruche_as_it_was() {
    let pods = Pods::alone();
    pods.configure("kubernetes.silence_seconds 6");
    pods.bee("scribe", "--node-selector kubernetes.io/hostname=node2");
    let script = format!("+++\ncycles = 2\n+++\n$ [ -n \"$AGAIN\" ] && exit; echo work > made; {HOLD}\n");
    let mission = pods.launch("scribe", &script);
    pods.held(mission);
    pods.run("bee set scribe --env AGAIN=1 --node-selector kubernetes.io/hostname=node1").ok();
    let link = |state| Command::new("ip").args(["link", "set", "node2", state]).ok();
    link("down");
    let cycle = pods.until("cycle show 1", |cycle| cycle["state"] != "running");
    link("up");
    let reason = cycle["reason"].as_str().unwrap();
    assert!(
        reason.starts_with("its pod is lost") && reason.contains("cannot be reached on node2"),
        "{reason}"
    );
    pods.ends(mission, "done");
    assert_eq!(pods.files("scribe"), "");
    pods.are_all_removed();
    kubectl("wait --for condition=Ready --timeout 200s node/node2").ok();
}
