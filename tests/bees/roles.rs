//! Every request against every role, as real users on the socket. The manual's table is the expectation.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::libc;
use serde_json::{Value, json};

use crate::support::{OPENCOMB, Outcome, assert_has, shut_down, wait};

const OWNER: u32 = 2001;
const ON_CALL: u32 = 2002;
const EMPLOYEE: u32 = 2003;
const COLLEAGUE: u32 = 2004;
const STRANGER: u32 = 2005;

const SET_UP: &str = r#"
    mount --make-rprivate /
    exec 3< "$1"
    mount -t tmpfs -o mode=755 tmpfs /mnt
    cd /mnt
    mkdir etc work
    install -m 755 /proc/self/fd/3 opencomb
    install -d -o 2001 home run
    mount -t overlay -o lowerdir=/etc,upperdir=etc,workdir=work overlay /etc
    rm -rf /etc/opencomb
    mkdir -p /etc/opencomb/cells
    printf '%s\n' 'format = 1' 'owner_uid = 2001' 'ruche = "/mnt/home/ruche"' 'run_dir = "/mnt/run"' \
        'services = "none"' 'evidence_key = ""' > /etc/opencomb/host.toml
    for user in ops:2001 night:2002 support:2003 sales:2004; do
        echo "${user%:*}:x:${user#*:}:${user#*:}::/mnt/home:/bin/sh" >> /etc/passwd
    done
"#;

/// A shared host in a mount namespace of this thread's own, with a supervisor that is not root.
struct Host;

impl Host {
    fn new() -> Self {
        // SAFETY: unshare takes no pointer, and moves only this thread and what it starts.
        assert_eq!(unsafe { libc::unshare(libc::CLONE_NEWNS) }, 0);
        Command::new("sh").args(["-euc", SET_UP, "sh", OPENCOMB]).ok();
        for (name, uid, port) in [("support", EMPLOYEE, 20000), ("sales", COLLEAGUE, 20120)] {
            let record = json!({
                "format": 1, "name": name, "uid": uid, "gid": uid, "home": "/mnt/x", "workspace": "/mnt/x/w",
                "port": port, "full_name": name, "email": "cell@corp.example", "gui": false, "enabled": true,
                "sftp": false, "commands": "ask", "path": "/usr/bin", "adopted": false, "complete": true,
            });
            fs::write(format!("/etc/opencomb/cells/{name}.toml"), toml::to_string(&record).unwrap()).unwrap();
        }
        for line in ["init", "config set proxy.port 0", "serve --detach", "role grant night on-call"] {
            run(OWNER, line).ok();
        }
        run(OWNER, "bee add scribe --brain command --open-to support --open-to sales -- id -u").ok();
        run(OWNER, "bee add private --brain command -- true").ok();
        Self
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        shut_down(run(OWNER, "stop"), None);
    }
}

fn run(uid: u32, line: &str) -> Command {
    let mut command = Command::new("/mnt/opencomb");
    command
        .args(line.split(' '))
        .uid(uid)
        .gid(uid)
        .env("HOME", "/mnt/home")
        .env_remove("TMPDIR")
        .current_dir("/");
    command
}

fn connect(uid: u32) -> wait::Timed<UnixStream> {
    let connect = move || {
        // SAFETY: it takes no pointer. Unlike libc's wrapper, the bare call changes only this thread.
        assert_eq!(unsafe { libc::syscall(libc::SYS_setresuid, -1, uid, -1) }, 0);
        wait::connect("/mnt/run/control.sock")
    };
    wait::within("a connection as another user", connect)
}

/// The first answer to a request, or the refusal of the greeting.
fn ask(uid: u32, read_only: bool, request: &Value) -> Value {
    let mut socket = connect(uid);
    let _ = writeln!(socket, "{}\n{request}", json!({"protocol": 1, "read_only": read_only}));
    if request["op"] == "keeper_wait" {
        let _ = socket.shutdown(Shutdown::Write);
    }
    let last = BufReader::new(socket).lines().map_while(Result::ok).take(2).last();
    serde_json::from_str(&last.unwrap()).unwrap()
}

/// Each example request of the manual, with the words of its `Who` column.
fn table() -> Vec<(Value, &'static str)> {
    let rows =
        include_str!("../../docs/protocol.md").lines().filter_map(|line| line.strip_prefix("| `{\"op\""));
    let row = |line: &'static str| {
        let (request, rest) = line.split_once("` | ").unwrap();
        (serde_json::from_str(&format!("{{\"op\"{request}")).unwrap(), rest.split(" |").next().unwrap())
    };
    rows.map(row).collect()
}

#[test]
fn the_manual_has_an_example_of_every_request() {
    let source = include_str!("../../src/protocol/requests/mod.rs");
    let list = source.split("$then! {").nth(1).unwrap().split('}').next().unwrap();
    let documented: Vec<_> =
        table().iter().map(|(request, _)| request["op"].as_str().unwrap().replace('_', "")).collect();
    for entry in list.trim().trim_end_matches(',').split(',') {
        // A request whose `op` is not its name gives it in quotes.
        let name = entry.split('"').nth(1).unwrap_or(entry.trim());
        assert!(documented.contains(&name.to_lowercase()), "docs/protocol.md lacks {name}");
    }
}

#[test]
fn each_role_gets_exactly_its_requests() {
    let _host = Host::new();
    let mut table = table();
    table.sort_by_key(|(request, _)| request["op"] == "stop");
    for (request, who) in table {
        let roles = [
            (STRANGER, false, false),
            (EMPLOYEE, false, matches!(who, "all" | "employees")),
            (ON_CALL, false, matches!(who, "all" | "watchers" | "on-call")),
            (OWNER, true, matches!(who, "all" | "watchers")),
            (OWNER, false, true),
        ];
        for (uid, read_only, allowed) in roles {
            let answer = ask(uid, read_only, &request);
            let code = &answer["error"]["code"];
            assert!(
                code != "bad_request" && (code != "forbidden") == allowed,
                "{request} as {uid}: {answer}"
            );
        }
    }
}

#[test]
fn only_an_operatrice_finds_confidential_work_by_its_files() {
    let _host = Host::new();
    let repository =
        "git init -q app; git -C app -c user.name=o -c user.email=o@x commit -qm First --allow-empty";
    Command::new("sh")
        .args(["-ec", repository])
        .uid(OWNER)
        .gid(OWNER)
        .env("HOME", "/mnt/home")
        .current_dir("/mnt/home")
        .ok();
    run(OWNER, "project add app /mnt/home/app").ok();
    run(OWNER, "bee add payroll --brain command --confidential -- touch salaries.csv").ok();
    ask(OWNER, false, &json!({"op": "mission_new", "bee": "payroll", "text": "Pay.", "project": "app"}));
    run(OWNER, "mission approve 1").ok();
    run(OWNER, "mission wait 1").ok();
    let finds = |uid, words: &str| run(uid, &format!("mission list --search {words}")).ok().contains("Pay.");
    assert_eq!(
        [finds(OWNER, "salaries"), finds(ON_CALL, "salaries"), finds(ON_CALL, "pay.")],
        [true, false, true]
    );
}

#[test]
fn an_employee_follows_only_their_own_missions_to_bees_that_are_open_to_them() {
    let _host = Host::new();
    let propose =
        |bee: &str| ask(EMPLOYEE, false, &json!({"op": "mission_new", "bee": bee, "text": "Who am I?"}));
    assert_has(&propose("private").to_string(), "no bee `private` is open to you");
    let mission = &propose("scribe")["ok"];
    assert_eq!([&mission["author"], &mission["teinte"]], ["employee:support", "public"]);
    assert_has(&run(COLLEAGUE, "mission show 1").refused(), "there is no mission 1");
    assert_eq!(run(COLLEAGUE, "mission list --json").ok(), "[]\n");
    assert_eq!(run(COLLEAGUE, "mission list --search who --json").ok(), "[]\n");
    assert_has(&run(EMPLOYEE, "mission list --search who").ok(), "Who am I?");

    run(OWNER, "mission approve 1").ok();
    run(EMPLOYEE, "mission wait 1").ok();
    assert_has(&run(EMPLOYEE, "mission show 1").ok(), "Report:\n  1000");
    (1..=20).for_each(|_| assert!(propose("scribe")["error"].is_null()));
    assert_has(&propose("scribe").to_string(), "already wait for approval");
}

#[test]
fn a_closed_project_and_a_colleagues_mission_are_refused_to_an_employee_as_if_they_did_not_exist() {
    let _host = Host::new();
    let propose = |uid, after: &[u32]| {
        let request =
            json!({"op": "mission_new", "bee": "scribe", "text": "Look.", "project": "app", "after": after});
        ask(uid, false, &request)
    };
    let no_project = propose(EMPLOYEE, &[]);
    assert_has(&no_project.to_string(), "there is no project `app`");
    let script = "git init -q app; git -C app -c user.name=Ops -c user.email=ops@corp.example commit -qm 1 --allow-empty";
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).uid(OWNER).gid(OWNER).env("HOME", "/mnt/home").current_dir("/mnt/home").ok();
    run(OWNER, "project add app /mnt/home/app --open-to sales").ok();
    assert_eq!(propose(EMPLOYEE, &[]), no_project);

    run(OWNER, "project set app --open-to sales --open-to support").ok();
    let no_mission = propose(EMPLOYEE, &[1]);
    assert_has(&no_mission.to_string(), "there is no mission 1");
    assert_eq!(propose(COLLEAGUE, &[])["ok"]["id"], 1);
    assert_eq!(propose(EMPLOYEE, &[1]), no_mission);

    assert_eq!(propose(COLLEAGUE, &[1])["ok"]["project"], "app");
    for line in ["mission approve 1", "mission approve 2"] {
        run(OWNER, line).ok();
    }
    run(COLLEAGUE, "mission wait 2").ok();
    assert!(!run(COLLEAGUE, "mission show 2 --json").ok().contains("/mnt/home/app"));

    run(OWNER, "bee add payroll --brain command --confidential -- touch salaries").ok();
    ask(OWNER, false, &json!({"op": "mission_new", "bee": "payroll", "text": "Pay.", "project": "app"}));
    for line in ["mission approve 3", "mission wait 3", "mission diff 3"] {
        run(OWNER, line).ok();
    }
    assert_has(&run(ON_CALL, "mission diff 3").refused(), "only an operatrice can read or take it");
}

#[test]
fn an_employee_has_300_lines_in_ten_seconds_understood_or_not_and_32_connections() {
    let _host = Host::new();
    let greeted = |uid| {
        let socket = connect(uid);
        let _ = writeln!(&socket, "{}", json!({"protocol": 1}));
        let mut lines = BufReader::new(socket.try_clone().unwrap()).lines().map(Result::unwrap);
        (lines.next().unwrap(), socket, lines)
    };
    let (_, mut socket, answers) = greeted(EMPLOYEE);
    socket.write_all(("?\n".repeat(299) + &"{\"op\": \"bee_offered\"}\n".repeat(2)).as_bytes()).unwrap();
    let last: Vec<_> = answers.skip(299).take(2).collect();
    assert_has(&last[0], "scribe");
    assert_has(&last[1], "over 300 requests in 10s");

    let held: Vec<_> = (0..32).map(|_| greeted(COLLEAGUE)).collect();
    assert_has(&held[31].0, "employee");
    assert_has(&greeted(COLLEAGUE).0, "already has 32 connections");
    run(OWNER, "status").ok();
}

#[test]
fn on_call_undoes_only_its_own_pauses_and_is_cut_off_when_revoked() {
    let _host = Host::new();
    run(OWNER, "bee pause private").ok();
    run(ON_CALL, "bee pause --all").ok();
    run(ON_CALL, "bee resume scribe").ok();
    assert_has(&run(ON_CALL, "bee resume private").refused(), "only an operatrice");

    let mut watching = connect(ON_CALL);
    writeln!(watching, "{}\n{}", json!({"protocol": 1}), json!({"op": "watch"})).unwrap();
    let mut lines = BufReader::new(watching).lines();
    assert_has(&lines.nth(1).unwrap().unwrap(), "scribe");
    run(OWNER, "role revoke night").ok();
    lines.for_each(drop);
    assert_has(&run(ON_CALL, "status").refused(), "has no role here");
}
