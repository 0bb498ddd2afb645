//! Programs that know nothing of proxies: their look-ups, their connections, and the verdicts on those.

mod clients;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Once;
use std::thread;

use nix::libc;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};
use serde_json::json;

use crate::door::echo;
use crate::host::{Host, OPERATRICE, Wall};
use crate::names::{PUBLIC, lookups};
use crate::support::http::Server;
use crate::support::{OPENCOMB, Outcome, assert_has};

in_both_walls!(
    an_allowed_host_is_reached_by_name_or_address_on_any_port,
    the_bees_own_servers_are_left_alone,
    the_bee_cannot_change_its_routes_or_its_rule,
);

/// The shell line that runs `script`, after `prelude.py`.
fn python(host: &Host, script: &str) -> String {
    let lines: Vec<_> = script.lines().map(|line| line.strip_prefix("        ").unwrap_or(line)).collect();
    let program = format!("{}\n{}", include_str!("prelude.py"), lines.join("\n"));
    fs::write(host.workspace("scribe").join("program.py"), program).unwrap();
    "env -i python3 -u program.py".to_owned()
}

fn requested(host: &Host) -> Vec<String> {
    let requests = host.json("egress requests");
    requests
        .as_array()
        .unwrap()
        .iter()
        .map(|request| request["target"].as_str().unwrap().to_owned())
        .collect()
}

/// On port 25, a server that speaks first.
fn greet_as_mail_does() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let listener = TcpListener::bind((PUBLIC, 25)).unwrap();
        thread::spawn(move || {
            listener.incoming().flatten().for_each(|mut stream| drop(stream.write_all(b"220 ready\r\n")));
        });
    });
}

fn an_allowed_host_is_reached_by_name_or_address_on_any_port(wall: Wall) {
    let (host, port) = (Host::new(wall), echo());
    greet_as_mail_does();
    host.set(&format!("--allow 'site.test:*' --allow {PUBLIC}:{port}")).ok();
    let script = format!(
        r#"
        import smtplib
        print([attempt(name, {port}) for name in ["site.test", "Site.TEST.", "{PUBLIC}", "nowhere.invalid"]])
        print(smtplib.SMTP(local_hostname="enclos").connect("site.test", 25))

        [(_, _, _, _, (address, _))] = socket.getaddrinfo("site.test", 1, type=socket.SOCK_STREAM)
        print(socket.gethostbyaddr(address)[0], socket.getaddrinfo("site.test", 1, socket.AF_INET, flags=socket.AI_ADDRCONFIG)[0][4][0] == address)
        with socket.socket(socket.AF_INET6) as dual:
            dual.connect(("::ffff:" + address, {port}))
            print(echoes(dual), dual.getpeername()[:2] == ("::ffff:" + address, {port}))

        with socket.create_connection(("site.test", {port})) as stream:
            stream.sendall(b"last words")
            stream.shutdown(socket.SHUT_WR)
            print(stream.makefile().read())
        "#
    );
    assert_eq!(
        host.inside(&python(&host, &script)).ok(),
        "['ping', 'ping', 'ping', 'unresolved']\n(220, b'ready')\nsite.test True\nping True\nlast words\n"
    );
    let over_tcp = "getent hosts site.test; RES_OPTIONS='use-vc edns0' getent hosts site.test";
    let answers = host.inside(over_tcp).ok();
    assert!(matches!(answers.lines().collect::<Vec<_>>()[..], [udp, tcp] if udp == tcp), "{answers}");
}

fn the_bees_own_servers_are_left_alone(wall: Wall) {
    let (host, port) = (Host::new(wall), echo());
    host.set(&format!("--allow site.test:{port}")).ok();
    let script = format!(
        r#"
        with socket.socket(type=socket.SOCK_DGRAM) as route:
            route.connect(("{PUBLIC}", 9))
            own_address = route.getsockname()[0]
        server = socket.create_server(("::", {port}), family=socket.AF_INET6, dualstack_ipv6=True)
        for name in ["localhost", "127.0.0.1", "127.0.0.9", "::1", "0.0.0.0", "enclos", "app.localhost", own_address]:
            client = socket.create_connection((name, {port}))
            server.accept()[0].sendall(b"own")
            print(client.recv(3).decode(), end=" ")
        print(attempt("site.test", {port}))
        # A client that asks only for the families in use finds a server that took the first address of `localhost`.
        found = [socket.getaddrinfo("localhost", 1, flags=flags) for flags in [0, socket.AI_ADDRCONFIG]]
        print(found[0] == found[1])
        "#
    );
    assert_eq!(host.inside(&python(&host, &script)).ok(), format!("{}ping\nTrue\n", "own ".repeat(8)));
    assert_eq!(requested(&host), [""; 0]);
}

fn the_bee_cannot_change_its_routes_or_its_rule(wall: Wall) {
    let script = "PATH=$PATH:/usr/sbin; exec 2>&1
        ip route del local 0.0.0.0/1 dev lo table main; nft flush ruleset
        echo sockets: $(ls -l /proc/$$/fd | grep -c socket:)";
    let seen = Host::new(wall).inside(script).ok();
    assert_eq!(seen.matches("Operation not permitted").count().min(2), 2, "{seen}");
    assert_has(&seen, "sockets: 0");
}

#[test]
fn verdicts_requests_traces_and_the_teinte_are_those_of_a_tunnel() {
    let (host, port) = (Host::new(Wall::Bac), echo());
    host.set(&format!(
        "--allow files.example:1 --allow inner.example:{port} --deny 'secret.files.example:*'"
    ))
    .ok();
    let script = format!(
        r#"
        socket.gethostbyname("only-looked-up.example")
        names = ["unknown.example", "secret.files.example", "198.19.255.254"]
        pause(f"refused: {{[attempt(name, {port}) for name in names]}}")
        stream = socket.create_connection(("unknown.example", {port}))
        pause(f"allowed: {{echoes(stream)}} {{attempt('files.example', 1)}}")
        try:
            print("withdrawn:", stream.recv(1))
        except ConnectionResetError:
            print("withdrawn: reset")
        "#
    );
    let (mission, unknown) =
        (host.start("scribe", &python(&host, &script)), format!("unknown.example:{port}"));
    let logs = host.logs_with(mission, "refused: [");
    assert_has(&logs, "refused: ['reset', 'reset', 'reset']");
    assert_has(&logs, &format!("egress refused  {unknown}: it is not on this bee's allow list"));
    assert_has(&logs, "the rule secret.files.example:* denies it");
    assert_has(&logs, "that address stands for no name in this cycle");
    let request = host.until("egress requests", |requests| !requests[0].is_null())[0]["id"].clone();
    assert_eq!(requested(&host), [&*unknown]);
    assert_eq!([lookups("only-looked-up.example"), lookups("unknown.example")], [0, 0]);
    assert_eq!(host.json("bee show scribe")["teinte"], "none");

    host.run(&format!("egress allow {request}")).ok();
    host.release("scribe");
    let logs = host.logs_with(mission, "allowed: ");
    assert_has(&logs, "allowed: ping reset");
    assert_has(&logs, "egress failed  files.example:1: Connection refused");
    let open = json!([unknown, "allowed", "open", 4, 4]);
    host.until("egress list", |passages| {
        let fields = ["target", "verdict", "state", "sent", "received"];
        passages.as_array().unwrap().iter().any(|passage| json!(fields.map(|field| &passage[field])) == open)
    });

    host.set(&format!("--deny {unknown}")).ok();
    host.release("scribe");
    let logs = host.ends(mission, "done");
    assert_has(&logs, "withdrawn: reset");
    assert_has(&logs, "closed, since the rule");
    assert_has(&host.run("bee show scribe").ok(), &format!("scribe reached {unknown}"));
}

#[test]
fn after_thousands_of_look_ups_an_address_keeps_its_name_and_gets_the_verdict_of_the_moment() {
    let (host, port) = (Host::new(Wall::Bac), echo());
    host.set(&format!(
        "--allow files.example:{port} --allow other.example:{port} --allow '*.flood.example:*'"
    ))
    .ok();
    let script = format!(
        r#"
        early = socket.gethostbyname("files.example")
        given = [early]
        for number in range(10_200):
            try:
                given.append(socket.gethostbyname(f"host-{{number}}.flood.example"))
            except socket.gaierror:
                pass
        pause(f"given: {{len(given)}} {{len(set(given))}} {{attempt(early, {port})}}")
        print("then:", attempt(early, {port}), attempt(given[-1], {port}), attempt("other.example", {port}))
        "#
    );
    let mission = host.start("scribe", &python(&host, &script));
    assert_has(&host.logs_with(mission, "given: "), "given: 10000 10000 ping");
    assert_eq!((requested(&host), lookups("host-7.flood.example")), (Vec::new(), 0));
    host.set(&format!("--disallow files.example:{port}")).ok();
    host.release("scribe");
    let logs = host.ends(mission, "done");
    assert_has(&logs, "then: reset ping ping");
    assert_has(&logs, &format!("egress refused  files.example:{port}"));
    assert_has(&logs, &format!("egress allowed  host-9998.flood.example:{port}"));
    assert_eq!(logs.matches("this cycle has looked up 10000 names").count(), 1);
}

#[test]
fn they_share_the_cycles_count_of_connections_with_its_tunnels() {
    let (host, port) = (Host::new(Wall::Bac), echo());
    host.set(&format!("--allow {PUBLIC}:{port}")).ok();
    let script = format!(
        r#"
        import resource, subprocess, sys
        resource.setrlimit(resource.RLIMIT_NOFILE, (2048, 2048))
        held = []
        while len(held) < 1024:
            held.append(socket.create_connection(("{PUBLIC}", {port})))
            assert echoes(held[-1]) == "ping"
        print(attempt("{PUBLIC}", {port}))
        subprocess.run(["curl", "-s", "-x", sys.stdin.read().strip(), "http://{PUBLIC}:{port}"])
        held.pop().close()
        while attempt("{PUBLIC}", {port}) != "ping":
            time.sleep(0.02)
        "#
    );
    let seen = host.inside(&format!("echo $http_proxy | {}", python(&host, &script))).ok();
    assert_eq!(
        seen,
        "reset\nOpenComb: a connection is refused: this cycle already has 1024 open; close some\n"
    );
}

/// To the command and all that it starts, the kernel seems built without netfilter.
fn without_netfilter(mut command: Command) -> Command {
    let is = |argument, value: i32| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, value as u64).unwrap()
    };
    let rule = SeccompRule::new(vec![is(0, libc::AF_NETLINK), is(2, libc::NETLINK_NETFILTER)]).unwrap();
    let filter = SeccompFilter::new(
        BTreeMap::from([(libc::SYS_socket, vec![rule])]),
        SeccompAction::Allow,
        SeccompAction::Errno(libc::EPROTONOSUPPORT as u32),
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let program = BpfProgram::try_from(filter.unwrap()).unwrap();
    let apply = move || seccompiler::apply_filter(&program).map_err(|_| io::Error::last_os_error());
    // SAFETY: it makes two system calls, and allocates nothing.
    unsafe { command.pre_exec(apply) };
    command
}

#[test]
fn with_no_nftables_the_proxy_alone_works_and_doctor_and_the_log_say_so() {
    const LIMITED: &str = "only programs that use the proxy variables can connect, since the kernel refuses";
    let (host, site) = (Host::owned_by(OPERATRICE), Server::page("proxied"));
    assert!(!host.own("doctor --enclos bac").ok().contains("only programs"));
    assert_has(&without_netfilter(host.own("doctor --enclos bac")).ok(), LIMITED);

    without_netfilter(host.own("serve --detach")).ok();
    host.add("scribe", &format!("--allow {} --allow '{PUBLIC}:*' --allow 'site.test:*'", site.address()));
    let script = format!(
        "curl -s {}; for to in site.test {PUBLIC}; do env -i curl -s $to:{}; echo \" $?\"; done",
        site.url(),
        site.port
    );
    let logs = host.ends(host.start("scribe", &script), "done");
    for part in
        ["proxied 6", "  7\n", "egress failed  programs that ignore the proxy variables: the kernel refuses"]
    {
        assert_has(&logs, part);
    }
}

#[test]
fn a_bac_that_shares_its_hosts_network_fails_and_leaves_that_network_as_it_was() {
    let host = Host::owned_by(0);
    host.program("bin/bwrap", include_str!("../weakened.py"));
    host.write("bin/weakness", "network");
    let script = r#"ip link set lo up; state() { ip address; ip route; nft list ruleset; }
        state > before; "$0" doctor --enclos bac; state | diff before -"#;
    let report = host.bare("unshare").args(["--net", "sh", "-c", script, OPENCOMB]).ok();
    assert_has(&report, "the wall does not hold (tcp: ");
}
