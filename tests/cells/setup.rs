//! `opencomb setup`: a fresh host, an upgrade, and going back. `service` has the same under systemd.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::host::{BUILT, Host, INSTALLED, OPENCLAW, OWNER, as_user};
use crate::support::http::{Server, respond};
use crate::support::{Outcome, assert_has};

fn supervisor_pid() -> Value {
    let status = as_user(OWNER, "opencomb", &["status", "--json"]).ok();
    serde_json::from_str::<Value>(&status).unwrap()["pid"].take()
}

#[test]
fn an_upgrade_restarts_what_runs_and_can_be_taken_back() {
    let Some(host) = Host::enter() else { return };
    assert_eq!(host.sh(&format!("stat -c '%a %U' {INSTALLED}")), "755 root\n");
    assert_has(&host.opencomb(&["setup", "--rollback"]).refused(), "no earlier release");
    let cell = host.add("support", &[]);
    cell.before_node("exec sleep 86000");
    let _keeper = cell.keep();
    let running = |build: &str| {
        let gateway = host.report(&cell, "a Gateway", |report| report["pid"].is_number())["pid"].take();
        let supervisor = supervisor_pid();
        host.sh(&format!(
            "cmp {build} {INSTALLED}; cmp {build} /proc/{supervisor}/exe; cmp {build} /proc/$(ps -o ppid:1= {gateway})/exe"
        ));
        [supervisor, gateway]
    };
    let first = running(BUILT);
    host.set_up().ok();
    assert_eq!(running(BUILT), first);

    host.sh(&format!("cp {BUILT} /mnt/newer; echo newer >> /mnt/newer; /mnt/newer setup --no-agent-clis"));
    running("/mnt/newer");
    host.opencomb(&["setup", "--rollback"]).ok();
    running(BUILT);
}

#[test]
fn a_host_that_cannot_be_made_safe_is_refused_with_the_fix() {
    let Some(host) = Host::enter_fresh() else { return };
    let built = |user, arguments: &[&str]| as_user(user, BUILT, arguments);
    assert_has(&built(OWNER, &["setup"]).refused(), "run `sudo opencomb setup`");
    assert_has(&built("root", &["setup"]).refused(), "--owner USER");
    assert_has(&built("root", &["setup", "--owner", "root"]).refused(), "must not run as root");
    let add = ["cell", "add", "support", "--full-name=S", "--email=s@example.com"];
    assert_has(&built("root", &add).refused(), "this host is not set up");

    host.sh("install -o operatrice /mnt/node /mnt/theirs; printf '#!/bin/sh\necho v20.1.0' | install /dev/stdin /mnt/old");
    let set = |user, key, value| built(user, &["config", "set", key, value]);
    assert_has(&set(OWNER, "openclaw.node", "/mnt/node").refused(), "this needs root");
    assert_has(&set("root", "openclaw.node", "/mnt/theirs").refused(), "a user other than root can change");
    assert_has(&set("root", "openclaw.node", "node").refused(), "the full path of a file");
    assert_has(&set("root", "openclaw.nod", "/mnt/node").refused(), "there is no setting");
    set("root", "openclaw.node", "/mnt/old").ok();
    assert_has(&host.set_up().refused(), "is Node v20.1.0");

    host.choose_openclaw();
    host.sh("cp /etc/ssh/sshd_config /mnt; sed -i /Include/d /etc/ssh/sshd_config");
    assert_has(&host.set_up().refused(), "put `Include /etc/ssh/sshd_config.d/*.conf` first");
    host.sh("cp /mnt/sshd_config /etc/ssh");
    host.sh("install -d -o operatrice /usr/local/share/fish");
    host.set_up().ok();
    assert_has(&as_user(OWNER, "man", &["opencomb"]).ok(), "opencomb mission approve");
    host.sh("opencomb completions zsh | cmp - /usr/local/share/zsh/site-functions/_opencomb");
    assert_eq!(host.sh("ls /usr/local/share/fish"), "");
    assert_eq!(
        host.sh("readlink /opt/opencomb/current/openclaw").trim(),
        OPENCLAW.trim_end_matches("/openclaw.mjs")
    );
}

/// Node's download folder, with the tests' own Node behind a link.
const MIRROR: &str = r#"
    name=node-v24.16.0-$(/mnt/node -p 'process.platform + "-" + process.arch')
    mkdir -p /mnt/mirror/v24.16.0/$name/bin; cd /mnt/mirror/v24.16.0
    ln -s /mnt/tools/node-24/bin/node /mnt/tools/node-24/bin/npm $name/bin
    tar -czf $name.tar.gz $name
    sha256sum $name.tar.gz > /mnt/sums
    echo "0000  $name.tar.gz" > SHASUMS256.txt
"#;

/// An npm registry whose packages are laid out like the real ones, and hold one script each.
fn registry(host: &Host) -> String {
    let platform = host.sh("/mnt/node -p 'process.platform + `-` + process.arch'");
    let claude = format!("@anthropic-ai/claude-code-{}", platform.trim());
    let mut packages = HashMap::new();
    for (name, version, script, mut manifest) in [
        ("openclaw", "2026.9.6", "openclaw.mjs", json!({})),
        ("@openclaw/codex", "2026.9.5", "index.js", json!({})),
        (
            "@anthropic-ai/claude-code",
            "2.1.358",
            "stub",
            json!({"optionalDependencies": {&claude: "2.1.358"}}),
        ),
        (&claude, "2.1.358", "claude", json!({})),
        ("@openai/codex", "0.177.3", "codex.js", json!({"bin": {"codex": "codex.js"}})),
        ("@google/gemini-cli", "0.72.0", "gemini.js", json!({"bin": {"gemini": "gemini.js"}})),
    ] {
        let folder = format!("/mnt/registry/{name}");
        (manifest["name"], manifest["version"]) = (json!(name), json!(version));
        manifest["scripts"] = json!({"install": "touch /mnt/install-script-ran"});
        host.sh(&format!(
            r#"mkdir -p {folder}/package/scripts {folder}/package/dist/extensions; cd {folder}/package
               echo '{manifest}' > package.json; touch scripts/postinstall-bundled-plugins.mjs dist/extensions/.keep
               printf '#!/usr/bin/env node\nconsole.log("{script}")' | install /dev/stdin {script}
               tar -czf ../all.tgz -C .. package"#
        ));
        manifest["dist"] = json!({"tarball": format!("file:{folder}/all.tgz")});
        packages
            .insert(format!("GET /{name} HTTP/1.1"), json!({"name": name, "versions": {version: manifest}}));
    }
    let server = Server::start(false, move |request, out| {
        respond(out, "200 OK", "", &packages[&request.line.replace("%2f", "/")].to_string())
    });
    server.url()
}

#[test]
fn a_fresh_host_gets_the_pinned_programs_for_every_user_to_run() {
    let Some(host) = Host::enter_fresh() else { return };
    host.sh(MIRROR);
    // The real host may have a Node or an agent CLI of its own.
    host.sh("mkdir /mnt/bin; ln -s $(command -v curl) /mnt/bin");
    let registry = registry(&host);
    let set_up = || -> Command {
        // This umask would hide the programs from employees.
        let script =
            format!("umask 077; exec {BUILT} setup --owner {OWNER} --node-mirror file:///mnt/mirror");
        let mut command = as_user("root", "/bin/sh", &["-c", &script]);
        command.env("npm_config_registry", &registry).env("PATH", "/mnt/bin");
        command
    };
    assert_has(&set_up().refused(), "does not match its published SHA-256");
    assert!(!fs::exists(INSTALLED).unwrap());

    host.sh("cp /mnt/sums /mnt/mirror/v24.16.0/SHASUMS256.txt");
    set_up().ok();
    let all = "cd /opt/opencomb/current; PATH=$PWD/bin; node --version; claude; codex; gemini
               node openclaw/openclaw.mjs; node openclaw/dist/extensions/codex/index.js";
    let said = as_user("nobody", "sh", &["-euc", all]).ok();
    assert_eq!(said, host.sh("/mnt/node -v") + "claude\ncodex.js\ngemini.js\nopenclaw.mjs\nindex.js\n");
    assert!(!fs::exists("/mnt/install-script-ran").unwrap());
}
