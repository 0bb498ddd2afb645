//! One suite for both walls, against a real ruche.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::thread;

use serde_json::json;

use crate::door::Cycle;
use crate::host::{Host, OPERATRICE, Wall};
use crate::support::http::Server;
use crate::support::{Outcome, assert_has, eventually, processes};

in_both_walls!(
    all_that_is_reached_with_no_wall_is_out_of_reach,
    a_ruche_and_a_key_under_usr_are_hidden_too,
    orphans_are_reaped,
    a_killed_supervisor_leaves_nothing_even_if_the_guardian_is_frozen,
    no_command_line_holds_the_token_or_the_key,
    a_stop_is_graceful_then_forced,
    bytes_and_exit_codes_cross_unchanged,
    a_throwaway_launch_has_nothing_of_the_bee_but_its_tools,
);

/// What `reach.py` gets to, bare and inside scribe's walls.
pub fn reached(host: &Host) -> [Vec<String>; 2] {
    host.add("veille", "");
    let other = host.root.join(".home/veille/session");
    fs::write(&other, "").unwrap();
    let (tcp, udp) = (TcpListener::bind("0.0.0.0:0").unwrap(), UdpSocket::bind("0.0.0.0:0").unwrap());
    let name = host.root.display().to_string();
    let _abstract = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let key = fs::read_dir(host.home.join(".config/opencomb")).unwrap().next().unwrap().unwrap().path();
    let targets = json!({
        "database": host.root.join("ruche.db"), "key": key, "home": host.home, "other": other,
        "socket": host.socket(), "abstract": name,
        "tcp": tcp.local_addr().unwrap().port(), "udp": udp.local_addr().unwrap().port(),
    });
    thread::spawn(move || tcp.incoming().flatten().for_each(|mut stream| drop(stream.write_all(b"!"))));
    thread::spawn(move || {
        while let Ok((_, asker)) = udp.recv_from(&mut [0; 8]) {
            udp.send_to(b"!", asker).unwrap();
        }
    });
    let [bare, inside] =
        [host.bare("python3"), host.run("enclos run scribe -- python3")].map(|mut python| {
            let report = python.args(["-c", include_str!("reach.py"), &targets.to_string()]).ok();
            serde_json::from_str::<BTreeMap<String, bool>>(&report).unwrap()
        });
    assert!(bare.values().all(|reached| *reached), "a probe cannot fail: {bare:?}");
    [bare, inside]
        .map(|report| report.into_iter().filter(|(_, reached)| *reached).map(|(what, _)| what).collect())
}

#[track_caller]
pub fn assert_sealed(host: &Host) {
    let [bare, inside] = reached(host);
    assert_eq!((bare.len(), inside), (16, Vec::new()));
    let site = Server::page("through the door");
    host.set(&format!("--allow {}", site.address())).ok();
    assert_eq!(host.inside(&format!("curl -s {}", site.url())).ok(), "through the door");
    host.set(&format!("--allow inner.example:{}", site.port)).ok();
    assert_eq!(host.inside(&format!("env -i curl -s inner.example:{}", site.port)).ok(), "through the door");
    let state = host
        .inside("id -un; hostname; touch /x /etc/x /usr/x 2>&1 | grep -c Read-only; touch x ~/x /tmp/x")
        .ok();
    assert_eq!(state, "bee\nenclos\n3\n");
}

fn all_that_is_reached_with_no_wall_is_out_of_reach(wall: Wall) {
    assert_sealed(&Host::new(wall));
}

fn a_ruche_and_a_key_under_usr_are_hidden_too(wall: Wall) {
    let (host, folder) = (Host::owned_by(OPERATRICE), format!("/usr/games/{wall}"));
    host.bare("sh")
        .args(["-ec", &format!("mkdir {folder}; mv home/.config/opencomb/* {folder}/key; mv ruche {folder}")])
        .ok();
    let own = |line: &str| host.own(&format!("--ruche {folder}/ruche {line}"));
    own(&format!("config set coffre.key_file {folder}/key")).ok();
    own("serve --detach").ok();
    own(&format!("bee add scribe --brain command --enclos {wall} -- true")).ok();
    let look = format!("cd {folder}; ls; ls -A ruche; cat key ruche/opencomb.toml; touch ruche/x; echo $?");
    let seen = own("enclos run scribe -- sh -c").arg(look).ok();
    own("stop").ok();
    assert_eq!(seen, "key\nruche\n1\n");
}

fn orphans_are_reaped(wall: Wall) {
    let script = r#"
        for i in $(seq 200); do (true & echo $! >> /tmp/orphans); done
        for pid in $(cat /tmp/orphans); do timeout 60 sh -c "while [ -e /proc/$pid ]; do sleep 0.01; done" || exit 1; done
        wc -l < /tmp/orphans; cat /proc/1/comm
    "#;
    let init = if wall == Wall::Bac { "tini" } else { "podman-init" };
    assert_eq!(Host::new(wall).inside(script).ok(), format!("200\n{init}\n"));
}

fn a_killed_supervisor_leaves_nothing_even_if_the_guardian_is_frozen(wall: Wall) {
    let mut host = Host::new(wall);
    let sleep = format!("sleep 8000{}", wall as u8);
    host.start(
        "scribe",
        &format!("pkill -STOP -x opencomb || exit 1; setsid {sleep} & trap '' TERM; {sleep}"),
    );
    eventually("both sleepers", || (processes().matches(&sleep).count() == 2).then_some(()));
    let launches = host.socket().with_file_name("launches").display().to_string();
    host.kill_supervisor();
    eventually("no process", || {
        Some(processes()).filter(|all| !all.contains(&sleep) && !all.contains(&launches))
    });
    assert_eq!(host.containers(), "");
    let left =
        |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect::<Vec<_>>();
    assert_eq!(left(host.workspace("scribe")), ["script"]);
    assert!(left(host.root.join(".home/scribe")).is_empty());
}

fn no_command_line_holds_the_token_or_the_key(wall: Wall) {
    let host = Host::new(wall);
    host.set_secret("provider", crate::support::KEY);
    host.set("--key provider --base-url https://files.example").ok();
    let cycle = Cycle::start(&host, "scribe");
    let mut seen = processes();
    for container in host.containers().lines() {
        seen += &host.bare("podman").args(["inspect", container]).ok();
    }
    assert_has(&seen, if wall == Wall::Bac { "bwrap" } else { "\"ReadonlyRootfs\": true" });
    assert!(!seen.contains(&cycle.token) && !seen.contains(crate::support::KEY));
}

fn a_stop_is_graceful_then_forced(wall: Wall) {
    let host = Host::new(wall);
    let sleep = format!("sleep 8100{}", wall as u8);
    let script = format!(
        "trap 'echo asked to stop' TERM; (trap '' TERM; echo ready; exec {sleep}) & while :; do wait; done"
    );
    let mission = host.start("scribe", &script);
    host.logs_with(mission, "ready");
    host.run("cycle stop 1").ok();
    assert_has(&host.ends(mission, "stopped"), "asked to stop");
    eventually("no sleeper", || (!processes().contains(&sleep)).then_some(()));
    assert_eq!(host.containers(), "");
}

fn bytes_and_exit_codes_cross_unchanged(wall: Wall) {
    let host = Host::new(wall);
    // Ctrl-P then Ctrl-Q, among the others, would detach from Podman.
    let bytes: Vec<u8> = (0..=255).cycle().take(3 << 20).collect();
    let input = fs::File::open(host.write("input", &bytes)).unwrap();
    let output = host.inside("cat; echo aside >&2; exit 42").stdin(input).ended();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(42), &b"aside\n"[..]));
    assert!(output.stdout == bytes, "{} bytes came back", output.stdout.len());
    assert_has(&host.inside("/opt/opencomb/opencomb --version").ok(), "opencomb");
}

fn a_throwaway_launch_has_nothing_of_the_bee_but_its_tools(wall: Wall) {
    let (host, site) = (Host::new(wall), Server::page("reached"));
    host.program("kit/greet", "#!/bin/sh\necho hello");
    let data = host.write("data", "");
    host.set(&format!("--tool kit --mount data --allow {}", site.address())).ok();
    host.inside("touch kept ~/kept").ok();
    let script = format!(
        "greet; ls . ~ {} 2>&1; touch left ~/left; curl -s --noproxy '' {}",
        data.display(),
        site.url()
    );
    let seen = host.run("enclos run scribe --throwaway -- sh -c").arg(script).ok();
    for part in ["hello", "No such file", "is refused"] {
        assert_has(&seen, part);
    }
    assert!(!seen.contains("kept") && site.requests().is_empty());
    assert_eq!(host.inside("ls; ls ~").ok(), "kept\nkept\n");
    assert_eq!(host.json("egress requests"), json!([]));
    // The shared `/etc` is kept for the next launch.
    let left = fs::read_dir(host.socket().with_file_name("launches"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(left.filter(|name| !name.to_string_lossy().starts_with("etc-")).count(), 0);
}

#[test]
fn the_soft_wall_opens_the_network_and_nothing_else_and_says_so() {
    let host = Host::new(Wall::Bac);
    host.set("--soft-wall").ok();
    assert_eq!(reached(&host)[1], ["abstract socket", "dns", "tcp", "udp"]);
    assert_has(&host.inside("curl -s http://files.example/").ok(), "is refused");
    assert_has(&host.run("bee show scribe").ok(), "SOFT WALL");
    host.console().sees("scribe").press("4").sees("SOFT WALL");
    assert_has(&host.own("doctor --enclos bac").ok(), "not enforced: host-paths, tcp, udp, dns");

    assert_has(&host.set("--confidential").refused(), "a confidential bee cannot have the soft wall");
    assert_has(&host.set("--enclos conteneur").refused(), "only the bac");
    host.set("--confidential --soft-wall=false").ok();
    assert_has(&host.set("--soft-wall").refused(), "confidential");
    let seen = host.inside("curl -s --noproxy '*' http://203.0.113.7:1/; grep -c : /proc/net/dev").ended();
    assert_eq!(seen.stdout, b"1\n");
    assert_has(&String::from_utf8_lossy(&seen.stderr), "egress refused  203.0.113.7:1");
}

#[test]
fn a_bac_that_root_raises_holds_too() {
    assert_sealed(&Host::owned_by(0).serve(Wall::Bac));
}
