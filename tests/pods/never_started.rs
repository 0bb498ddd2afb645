//! Pods that cannot start. None costs its mission a cycle.

use serde_json::json;

use crate::ruche::Pods;
use crate::support::{Outcome, assert_has, eventually};

#[test]
fn an_image_that_cannot_be_pulled_puts_the_bee_to_sleep_and_its_mission_waits() {
    let pods = Pods::new();
    pods.configure("kubernetes.room_seconds 5");
    pods.bee("scribe", "--image localhost:1/absent:1");
    let mission = pods.start("scribe", "echo flown");
    assert_has(&pods.cycle_ends(1, "deferred"), "the image localhost:1/absent:1 cannot be pulled");
    assert_has(&pods.alerts(), "cannot be pulled");
    pods.are_all_removed();
    pods.run("bee set scribe --image ''").ok();
    pods.run("bee resume scribe").ok();
    assert_has(&pods.ends(mission, "done"), "cycle 2 starts: mission 1, run 1 of 1");
}

#[test]
fn a_full_quota_and_no_node_with_room_are_waited_out() {
    let pods = Pods::new();
    pods.configure("kubernetes.room_seconds 3,rest.seconds 1,rest.times 0");
    pods.apply(&json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "full"}, "spec": {"hard": {"pods": "0"}}}));
    eventually("the quota's count", || {
        Some(pods.kubectl("get quota full -o jsonpath={.status.hard}").ok()).filter(|hard| !hard.is_empty())
    });
    pods.bee("scribe", "--requests cpu=9000");
    let mission = pods.start("scribe", "echo flown");
    assert_has(&pods.cycle_ends(1, "deferred"), "the cluster's quota is full");
    assert_has(&pods.alerts(), "Waiting for its cluster");
    pods.kubectl("delete quota full").ok();
    assert_has(&pods.logs_with(mission, "Insufficient cpu"), "the cluster has no node with room");
    pods.run("bee set scribe --requests ''").ok();
    assert_has(&pods.ends(mission, "done"), "flown");
    pods.are_all_removed();
}

#[test]
fn a_namespace_that_refuses_the_pod_and_an_account_with_no_right_are_named() {
    let pods = Pods::new();
    pods.kubectl(&format!(
        "label namespace {} pod-security.kubernetes.io/enforce=restricted",
        pods.namespace
    ))
    .ok();
    pods.bee("scribe", "");
    assert_has(&pods.inside("scribe", "true").refused(), "set kubernetes.wall to network-policy");
    pods.configure("kubernetes.namespace default");
    assert_has(&pods.inside("scribe", "true").refused(), "has OpenComb's Role");
    pods.configure("kubernetes.kubeconfig ''");
    assert_has(&pods.inside("scribe", "true").refused(), "config set kubernetes.kubeconfig");
}
