//! A cycle's folders, and all that reaches a bee while it flies.

use std::fs;

use crate::ruche::Pods;
use crate::support::anthropic::{self, bash, say};
use crate::support::{KEY, Outcome, Terminal, assert_has, eventually};

#[test]
fn folders_and_files_go_in_and_only_what_changed_comes_back() {
    let pods = Pods::new();
    pods.bee("scribe", "");
    let first = "echo 1 | tee kept gone edited > ~/session; mkdir closed; echo 2 > closed/é; chmod 0 closed/é closed; ln -s /etc/passwd link";
    assert_has(&pods.ends(pods.start("scribe", first), "done"), "it runs in the pod opencomb-");
    assert_eq!(pods.files("scribe"), "closed/é edited gone kept session");

    pods.write("brief.txt", "attached\n");
    pods.write(
        "second.md",
        "# Second\n$ cat ~/session closed/é $OPENCOMB_FILES/brief.txt >> edited; rm gone\n",
    );
    pods.run("mission new scribe second.md --file brief.txt").ok();
    pods.run("mission approve 2").ok();
    pods.ends(2, "done");
    assert_eq!(pods.read("scribe", "edited"), "1\n1\n2\nattached\n");
    assert_eq!(pods.files("scribe"), "closed/é edited kept session");
    assert_eq!(fs::read_link(pods.workspace("scribe").join("link")).unwrap().to_str(), Some("/etc/passwd"));
    let made = pods.json("mission show 2")["made"].take();
    assert_eq!(Vec::from_iter(made.as_array().unwrap().iter().map(|file| &file["path"])), ["edited"]);
    pods.are_all_removed();
}

#[test]
fn a_phare_a_diff_and_a_shell_all_reach_a_bee_in_flight() {
    let pods = Pods::new();
    pods.bee("scribe", "");
    let script = "echo draft > notes; echo hold''ing; until grep -q 'Be brie[f]' $OPENCOMB_INSTRUCTIONS; do sleep 0.05; done; cat hers";
    let mission = pods.start("scribe", script);
    pods.held(mission);
    assert_has(&pods.run("bee diff scribe").ok(), "+draft");
    assert_eq!(pods.files("scribe"), "");
    let mut shell = Terminal::open(pods.run("bee shell scribe"), 100, 30);
    shell.sees("scribe /workspace $").press("echo from-her > hers; cat notes\r").sees("\ndraft");
    assert_eq!(pods.all().len(), 1);
    pods.run("phare add scribe 'Be brief.'").ok();
    assert_has(&pods.ends(mission, "done"), "from-her");
    shell.sees("it shared the pod of a cycle, which has ended");
}

#[test]
fn what_a_shell_changed_is_kept_when_its_terminal_is_lost_and_undoes_no_cycle() {
    let pods = Pods::new();
    pods.bee("scribe", "");
    let mut shell = Terminal::open(pods.run("bee shell scribe"), 100, 30);
    shell.sees("scribe /workspace $").press("echo $((6 * 7)) | tee hers both\r").sees("\n42");
    pods.ends(pods.start("scribe", "echo bee | tee its both"), "done");
    drop(shell);
    eventually("both files", || (pods.files("scribe") == "both both.from-shell hers its").then_some(()));
    assert_eq!(["both", "both.from-shell"].map(|file| pods.read("scribe", file)), ["bee\n", "42\n"]);
    pods.are_all_removed();
}

#[test]
fn the_real_claude_code_keeps_its_session_from_one_pod_to_the_next() {
    let pods = Pods::new();
    let provider = anthropic::model(false, |_, number| match number {
        0 => bash("env > seen; echo $((6 * 7)) notes"),
        _ => say(format!("Report {number}.")),
    });
    pods.set_secret("provider", KEY);
    pods.run(&format!(
        "bee add scribe --brain claude --enclos pod --key provider --base-url {}",
        provider.url()
    ))
    .ok();
    let logs = pods.fly("scribe", "+++\ncycles = 2\n+++\nSort the notes.");
    assert_has(&logs, "42 notes");
    assert_has(&provider.requests().last().unwrap().messages(), "42 notes");
    assert!(provider.requests().iter().all(|request| request.header("x-api-key") == KEY));
    assert!(!pods.read("scribe", "seen").contains(KEY));
    assert_eq!(pods.json("cycle show 1")["output_tokens"], 2 * anthropic::OUTPUT_TOKENS);
}

#[test]
fn what_a_pod_cannot_have_is_refused_with_the_reason() {
    let pods = Pods::new();
    pods.bee("scribe", "--node-selector pool=bees");
    pods.write("data", "");
    for (line, reason) in [
        ("bee set scribe --tool /usr/lib", "put that in its image"),
        ("bee set scribe --mount data", "put that in its image"),
        ("bee set scribe --soft-wall", "only the bac"),
        ("bee set scribe --limits memory=1Gi", "--memory MIB"),
        ("bee set scribe --requests 'cpu: 2'", "NAME=VALUE"),
        ("bee set scribe --enclos bac --runtime-class gvisor", "pass --enclos pod"),
        ("config set kubernetes.wall iptables", "`network-policy` or `nftables`"),
        ("config set kubernetes.namespace ../other", "lower-case letters"),
        ("config set kubernetes.kubeconfig absent", "cannot find the kubeconfig"),
    ] {
        assert_has(&pods.run(line).refused(), reason);
    }
    assert_has(&pods.run("bee show scribe").ok(), "--node-selector pool=bees");
    pods.run("bee set scribe --enclos bac").ok();
    assert_has(&pods.run("bee set scribe --mount kubeconfig").refused(), "kubeconfig");
}
