//! A supervisor that dies, and a pod that is taken away.

use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::ruche::{HOLD, Pods};
use crate::support::{Outcome, assert_has, eventually};

const WORK: &str = "echo work > made; echo told > ~/session; setsid sleep 800 &";

/// Waits until the node says that this container of the only pod has ended.
fn ends(pods: &Pods, container: &str) {
    eventually("the container's end", || {
        let statuses = pods.all().remove(0)["status"]["containerStatuses"].take();
        statuses.as_array()?.iter().find(|status| status["name"] == container)?["state"]
            .get("terminated")
            .map(drop)
    });
}

#[test]
fn its_processes_end_with_the_supervisor_and_only_its_own_successor_collects_it() {
    let mut pods = Pods::new();
    // So that only the end of the stream can be what ends them.
    pods.configure("kubernetes.silence_seconds 3600");
    pods.bee("scribe", "");
    let mission = pods.start("scribe", &format!("{WORK} {HOLD}"));
    pods.held(mission);
    pods.signal(Signal::SIGKILL);
    ends(&pods, "bee");
    assert_eq!(pods.files("scribe"), "");

    Command::new("cp").arg("-a").arg(&pods.root).arg(pods.path("copy")).ok();
    pods.run("--ruche copy serve --detach").ok();
    pods.until("--ruche copy cycle show 1", |cycle| cycle["state"] == "interrupted");
    pods.run("--ruche copy stop").ok();
    assert!(pods.all().len() == 1 && !pods.path("copy/workspaces/scribe/made").exists());

    pods.serve();
    pods.cycle_ends(1, "interrupted");
    assert_eq!(pods.files("scribe"), "made session");
    assert_eq!(pods.json("mission show 1")["made"][0]["path"], "made");
    pods.are_all_removed();
}

#[test]
fn a_pod_that_nobody_collects_ends_by_itself_and_is_said_to_be_lost() {
    let mut pods = Pods::new();
    pods.configure("kubernetes.wait_seconds 1");
    pods.bee("scribe", "");
    pods.held(pods.start("scribe", &format!("{WORK} {HOLD}")));
    pods.signal(Signal::SIGKILL);
    ends(&pods, "agent");
    pods.serve();
    assert_has(&pods.cycle_ends(1, "failed"), "its pod is lost");
    assert_eq!(pods.files("scribe"), "");
    pods.are_all_removed();
}

#[test]
fn a_supervisor_that_is_stopped_keeps_the_work_of_its_pods() {
    let mut pods = Pods::new();
    pods.bee("scribe", "");
    pods.held(pods.start("scribe", &format!("{WORK} {HOLD}")));
    pods.signal(Signal::SIGTERM);
    pods.are_all_removed();
    pods.serve();
    pods.cycle_ends(1, "interrupted");
    assert_eq!(pods.files("scribe"), "made session");
}

#[test]
fn an_evicted_pod_sends_its_work_back_and_the_mission_goes_on() {
    let pods = Pods::new();
    pods.bee("scribe", "");
    let mission =
        pods.launch("scribe", &format!("+++\ncycles = 2\n+++\n$ cat made && exit; {WORK} {HOLD}\n"));
    let pod = pods.held(mission);
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    let address = format!("/api/v1/namespaces/{}/pods/{pod}/eviction", pods.namespace);
    pods.kubectl(&format!("create --raw {address} -f"))
        .arg(pods.write("eviction", eviction.to_string()))
        .ok();
    let reason = pods.cycle_ends(1, "failed");
    assert!(
        reason.starts_with("its pod was evicted (") && reason.ends_with("its work so far is kept"),
        "{reason}"
    );
    pods.ends(mission, "done");
    assert_eq!(pods.json("cycle show 2")["report"], "work");
    pods.are_all_removed();
}

#[test]
fn what_comes_back_far_over_the_disk_limit_is_refused_and_the_ruche_stays_as_it_was() {
    let pods = Pods::new();
    pods.bee("scribe", "--disk 1");
    pods.start("scribe", "echo work > a; truncate -s 900G endless");
    assert_has(&pods.cycle_ends(1, "failed"), "its files take over 257 MiB");
    assert_eq!(pods.root.join("workspaces").read_dir().unwrap().count(), 1);
    assert_eq!(pods.files("scribe"), "");
}
