//! What a bee can and cannot do inside Bubblewrap.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use nix::sys::signal::Signal;

use crate::support::http::Server;
use crate::support::{Outcome, Ruche, WAIT, assert_has, eventually, processes};

const ORPHANS: &str = r#"
    for i in $(seq 200); do (true &) ; done
    others() { ps -e -o comm=,stat= | grep -c '^sh  *Z\|^true'; }
    for i in $(seq 3000); do [ "$(others)" = 0 ] && break; sleep 0.02; done
    echo "zombies=$(ps -e -o stat= | grep -c Z) init=$(cat /proc/1/comm)"
"#;

fn inside(ruche: &Ruche, script: &str) -> String {
    ruche.run("enclos run scribe -- sh -c").arg(script).ok()
}

/// A supervisor whose PATH holds only these programs.
fn with_only(programs: &[&str]) -> Ruche {
    let mut ruche = Ruche::new();
    fs::create_dir(ruche.path("bin")).unwrap();
    for program in programs {
        symlink(format!("/usr/bin/{program}"), ruche.path("bin").join(program)).unwrap();
    }
    ruche.variables.push(("PATH", ruche.path("bin").display().to_string()));
    ruche.serve();
    ruche
}

#[test]
fn a_direct_connection_fails_even_to_an_allowed_host() {
    let (ruche, site) = (Ruche::served(), Server::page("reached"));
    ruche.script_bee("scribe", &format!("--allow {}", site.address()), "");
    let url = site.url();
    assert_eq!(inside(&ruche, &format!("curl -s --noproxy '*' {url}; echo $?")), "7\n");
    assert!(site.requests().is_empty());
    assert_eq!(inside(&ruche, &format!("curl -s {url}")), "reached");
}

#[test]
fn two_hundred_orphans_leave_no_zombie_with_or_without_tini() {
    for (programs, init) in [(&["bwrap", "tini"][..], "tini"), (&["bwrap"], "bwrap")] {
        let ruche = with_only(programs);
        ruche.script_bee("scribe", "", ORPHANS);
        assert_has(&ruche.fly("scribe", "Fork."), &format!("zombies=0 init={init}"));
    }
}

#[test]
fn the_environment_is_clean_and_the_ruche_is_out_of_view() {
    let mut ruche = Ruche::new();
    ruche.variables.push(("ANTHROPIC_API_KEY", "made-up-host-key".into()));
    ruche.serve();
    ruche.script_bee("scribe", "", "");
    ruche.script_bee("veille", "", "echo secret > ~/mine; echo secret > mine");
    ruche.fly("veille", "Write.");

    let environment = ruche.run("enclos run scribe -- env").ok();
    let mut names: Vec<_> =
        environment.lines().map(|line| line.split('=').next().unwrap().to_uppercase()).collect();
    names.sort();
    names.dedup();
    assert_eq!(
        names.join(" "),
        "GEM_HOME GIT_CONFIG_SYSTEM HOME HTTPS_PROXY HTTP_PROXY LANG LOGNAME NO_PROXY PATH PWD TERM USER"
    );
    assert_has(&environment, "PATH=/usr/bin:/bin:/usr/local/bin\n");
    assert_has(&environment, "TERM=dumb\n");
    let search = "find / -path /proc -prune -o -path /usr -prune -o \
                  \\( -name mine -o -name 'ruche.db*' -o -name '*.sceau' -o -name control.sock -o -name 'coffre-*' \\) -print";
    assert_eq!(inside(&ruche, search), "");
    assert_eq!(inside(&ruche, "touch /usr/x /x 2>&1 | grep -c Read-only; id -u"), "2\n1000\n");
}

#[test]
fn a_home_and_a_workspace_last_and_tmp_does_not() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "");
    inside(&ruche, "echo 1 > ~/a; echo 2 > b; echo 3 > /tmp/c");
    assert_eq!(inside(&ruche, "cat ~/a b; ls /tmp"), "1\n2\n");
    assert_eq!(ruche.run("enclos run scribe -- sh -c 'exit 42'").ended().status.code(), Some(42));
}

#[test]
fn no_command_line_holds_the_token() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("echo \"$https_proxy\" | tee proxy; {WAIT}"));
    let mission = ruche.launch("scribe", "Wait.");
    let logs = ruche.logs_with(mission, "http://bee:");
    let proxy = eventually("a file", || {
        fs::read_to_string(ruche.workspace("scribe").join("proxy")).ok().filter(|text| text.ends_with('\n'))
    });
    let token = proxy.split([':', '@']).nth(2).unwrap();
    assert!(token.len() >= 32 && !processes().contains(token) && !logs.contains(token));
}

#[test]
fn a_killed_supervisor_leaves_no_process_and_runs_nothing_twice() {
    let mut ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo run >> runs; setsid sleep 70001 & echo started; sleep 70001");
    let mission = ruche.launch("scribe", "+++\ncycles = 3\n+++\nSleep.");
    eventually("both sleepers", || (processes().matches("sleep 70001").count() == 2).then_some(()));
    let run_folder = ruche.socket().parent().unwrap().to_owned();
    ruche.signal(Signal::SIGKILL);
    eventually("no sleeper", || (!processes().contains("sleep 70001")).then_some(()));

    ruche.serve();
    assert_has(&ruche.ends(mission, "failed"), "cycle 1 interrupted");
    assert_eq!(ruche.json("cycle list")[0]["state"], "interrupted");
    assert_has(&ruche.alerts(), "was interrupted");
    assert_eq!(fs::read_to_string(ruche.workspace("scribe").join("runs")).unwrap(), "run\n");
    assert!(!run_folder.exists());
    ruche.run("sceau verify").ok();
}

#[test]
fn without_bubblewrap_nothing_flies_and_the_fix_is_named() {
    let ruche = with_only(&[]);
    ruche.script_bee("scribe", "", "touch ran");
    let mission = ruche.propose("scribe", "Go.");
    assert_has(&ruche.run(&format!("mission approve {mission}")).refused(), "apt-get install bubblewrap");
    assert_eq!(ruche.json("mission show 1")["state"], "proposed");

    let denied = ruche
        .write("bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2\nexit 1");
    fs::set_permissions(denied, fs::Permissions::from_mode(0o755)).unwrap();
    ruche.run(&format!("mission approve {mission}")).ok();
    assert_has(&ruche.ends(mission, "failed"), "allow unprivileged user namespaces");
    assert!(!ruche.workspace("scribe").join("ran").exists());
}
