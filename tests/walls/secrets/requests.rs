//! What the door sends on a secret's connection, and what it refuses to.

use std::fs;

use super::rig::{Rig, VALUE, basic, bearer};
use super::site::Site;
use crate::host::Wall;
use crate::support::http::Server;
use crate::support::processes;
use crate::support::{Outcome, WAIT, assert_has};

/// A command that runs `connection.py`.
fn raw(rig: &Rig, server_name: &str, requests: &[&str]) -> String {
    fs::write(rig.workspace("scribe").join("connection.py"), include_str!("connection.py")).unwrap();
    format!("python3 connection.py {server_name} {}", shlex::try_join(requests.iter().copied()).unwrap())
}

#[test]
fn only_headers_are_swapped_and_each_secret_only_at_its_own_hosts() {
    let rig = Rig::new(Wall::Bac, "");
    let other = format!("other.example:{}", rig.site.port);
    rig.set_secret("second", "deuxième valeur");
    rig.set(&format!("--secret second@{} --secret second@{other}", rig.place)).ok();
    let request = r#"-H "X-Both: $SECOND;$API_TOKEN" -e "https://a.example/$API_TOKEN" -d "$API_TOKEN""#;
    rig.curl(&format!("{request} $SITE/$API_TOKEN?$API_TOKEN https://{other}"));
    let (placeholder, seen) = (rig.inside("printf %s $API_TOKEN").ok(), rig.site.take());
    assert_has(&seen[0].head, &format!("\r\nX-Both: deuxième valeur;{VALUE}\r\n"));
    assert_eq!(seen[0].header("authorization"), bearer());
    assert_eq!(seen[0].target(), format!("/{placeholder}?{placeholder}"));
    assert_eq!(seen[0].header("referer"), format!("https://a.example/{placeholder}"));
    assert_eq!(seen[0].body, placeholder.as_bytes());
    assert_eq!(seen[1].header("x-both"), format!("deuxième valeur;{placeholder}"));
    assert!(!seen[1].head.contains(VALUE));
    assert_has(
        &rig.curl(r#"-H "X-Many: $(yes $API_TOKEN | head -16 | xargs)" $SITE"#),
        "at most 16 placeholders",
    );
}

#[test]
fn a_secret_goes_neither_in_the_clear_nor_to_a_server_that_cannot_prove_its_name() {
    let rig = Rig::new(Wall::Bac, "");
    let (plain, impostor, port) = (Server::page("plain"), Site::start(rig.path("site")), rig.site.port);
    let places =
        [plain.address(), format!("files.example:{}", impostor.port), format!("a.files.example:{port}")];
    rig.set(&places.each_ref().map(|place| format!("--secret api-token@{place}")).join(" ")).ok();
    assert_has(&rig.curl(&plain.url()), "carries only HTTPS");
    assert_has(&rig.curl(&format!("--proxytunnel {}", plain.url())), "curl: (");
    assert!(plain.requests().is_empty());
    rig.set(&format!("--allow {}", plain.address())).ok();
    assert_eq!(rig.curl(&plain.url()), "plain");
    assert_has(plain.requests()[0].header("authorization"), "Bearer opencomb_secret_");

    assert_has(&rig.curl(&format!("https://{}", places[1])), "UnknownIssuer, so nothing was sent");
    assert_has(&rig.curl(&format!("https://{}", places[2])), "not valid for name");
    assert!(impostor.take().is_empty() && rig.site.take().is_empty());
}

#[test]
fn the_dialled_name_the_sni_and_the_host_header_must_agree() {
    let rig = Rig::new(Wall::Bac, "");
    rig.set("--allow '*.example:*'").ok();
    let get =
        |target: &str, headers: &str| format!("GET {target} HTTP/1.1|{headers}Authorization: Bearer TOKEN||");
    let own = "Host: files.example|";
    for (request, reason) in [
        (get("/", "Host: other.example|"), "its Host header names another site"),
        (get("/", "Host: files.example:1|"), "its Host header names another site"),
        (get("/", "Host: other.example@files.example|"), "its Host header names another site"),
        (get("/", "Host: files.example|Host: other.example|"), "exactly one Host header"),
        (get("/", ""), "exactly one Host header"),
        (get("https://other.example/", own), "its address names another site"),
        (get("/", "Host: files.example|X-Forwarded-Host: other.example|"), "its x-forwarded-host header"),
        (get("/", own).replace("GET", "TRACE"), "TRACE is never sent"),
    ] {
        assert_has(&rig.inside(&raw(&rig, "files.example", &[&request])).ok(), reason);
    }
    let output = rig.inside(&raw(&rig, "other.example", &[&get("/", own)])).ended();
    assert_eq!(output.stdout, b"closed\n");
    assert_has(&rig.run("egress list").ok(), "(SNI) names another site");
    assert!(rig.site.take().is_empty());

    // Each request of a connection is judged, and not only the first.
    let requests = [
        get("https://files.example/mirror", "Host: FILES.example.|Connection: host|"),
        get("/", "Host: other.example|"),
    ];
    let answers = rig.inside(&raw(&rig, "FILES.example", &[&requests[0], &requests[1]])).ok();
    assert!(answers.starts_with("HTTP/1.1 200 OK\nHTTP/1.1 403"), "{answers}");
    let [seen] = &rig.site.take()[..] else { panic!("one request must pass") };
    assert_eq!((seen.target(), seen.header("host")), ("/mirror", "FILES.example."));
}

#[test]
fn a_narrowed_secret_goes_only_with_its_methods_and_under_its_path() {
    let rig = Rig::new(Wall::Bac, "/repos/acme=GET,PUT");
    let outside = [
        "/repos/acme-fork",
        "/repos/acme/../b",
        "/repos/acme/%2e%2E/b",
        "/repos/acme/..%2fb",
        "/repos/acme/..\\;/b",
    ];
    let refusals =
        rig.curl(&format!("--path-as-is {}", outside.map(|path| format!("$SITE{path}")).join(" ")));
    assert_eq!(
        refusals.matches("its method or path is outside api-token@").count(),
        outside.len(),
        "{refusals}"
    );
    assert_has(&rig.curl("-X DELETE $SITE/repos/acme"), "No secret was sent");
    assert_has(&rig.curl("-H 'X-HTTP-Method-Override: DELETE' $SITE/repos/acme"), "No secret was sent");
    assert_has(&rig.inside("curl -sS $SITE/public").ok(), "is outside api-token@");
    assert!(rig.site.take().is_empty());
    assert_eq!(rig.curl("-X PUT $SITE/repos/acme $SITE/repos/acme/a%2Fb?up=../.."), "ok\nok\n");
    let seen = rig.site.take();
    assert_eq!(
        (seen[1].target(), seen[1].header("authorization")),
        ("/repos/acme/a%2Fb?up=../..", &*bearer())
    );

    // An allow rule keeps the rest of the site open, without the secret.
    rig.set(&format!("--allow {}", rig.place)).ok();
    assert_eq!(rig.inside("curl -sS $SITE/public").ok(), "ok\n");
    assert_has(&rig.curl("$SITE/public"), "No secret was sent");
    assert_eq!(rig.logins(), [""]);
}

#[test]
fn connections_are_kept_and_bodies_pass_whole_in_every_framing() {
    let rig = Rig::new(Wall::Bac, "");
    assert_eq!(rig.curl("$SITE $SITE $SITE/last $SITE/hang-up $SITE/old $SITE"), "ok\n".repeat(6));
    let seen = rig.site.take();
    assert!(seen.iter().all(|request| request.header("authorization") == bearer()));
    assert_eq!(
        seen.iter().map(|request| request.connection == seen[0].connection).filter(|same| *same).count(),
        3
    );
    assert_has(&rig.curl("$SITE/cut"), "curl: (");

    rig.inside("head -c 8000000 /dev/urandom > large").ok();
    for upload in ["-H 'Expect: 100-continue' --expect100-timeout 900 -T large", "-T - < large"] {
        assert_eq!(rig.curl(&format!("{upload} $SITE/mirror | cmp - large")), "");
        assert_eq!(rig.site.take().pop().unwrap().body.len(), 8_000_000);
    }
    assert_eq!(rig.curl("--http1.0 $SITE"), "ok\n");
    rig.curl("-H 'Connection: Upgrade' -H 'Upgrade: h2c' $SITE");
    assert_eq!(rig.site.take().pop().unwrap().header("upgrade"), "");
}

#[test]
fn the_value_is_in_no_answer_s_head_no_log_and_no_process() {
    let rig = Rig::new(Wall::Bac, "");
    let script = r#"env; curl -si -H "Authorization: Bearer $API_TOKEN" $SITE/echo; curl -si -u "bee:$API_TOKEN" $SITE/echo"#;
    let mission = rig.start("scribe", &format!("{script}; echo waiting; {WAIT}"));
    rig.logs_with(mission, "waiting");
    let running = processes();
    rig.release("scribe");
    let logs = rig.ends(mission, "done");
    assert_eq!(rig.logins(), [bearer(), basic("bee", VALUE)]);
    assert_has(&logs, "x-echo: Bearer opencomb_secret_");
    assert!(
        ![&logs, &running].iter().any(|text| text.contains(VALUE) || text.contains(&basic("bee", VALUE)))
    );
    assert_eq!(rig.bare("grep").args(["-rlsF", "-D", "skip", VALUE, "ruche", "run"]).ended().stdout, b"");
}

#[test]
fn a_change_reaches_an_open_door_and_closes_its_streams_and_websockets() {
    let rig = Rig::new(Wall::Bac, "");
    let upgrade = "GET /socket HTTP/1.1|Host: files.example|Connection: keep-alive, Upgrade|Upgrade: websocket|Authorization: Bearer TOKEN||";
    let socket = raw(&rig, "files.example", &[upgrade, "ping|"]);
    let curl = r#"curl -sSN -H "Authorization: Bearer $API_TOKEN""#;
    let steps = [
        format!("{socket} & {curl} $SITE/stream; wait; echo both ended"),
        format!("{WAIT}; {curl} $SITE/narrow/1 $SITE/wide; echo narrowed"),
        format!("{WAIT}; {curl} $SITE/narrow/2; echo removed"),
        format!("{WAIT}; {curl} $SITE/narrow/3; echo renewed"),
        format!("{WAIT}; {curl} $SITE/narrow/4; true"),
    ];
    let mission = rig.start("scribe", &steps.join("\n"));
    for line in ["101 Switching Protocols", "ping", "first"] {
        rig.logs_with(mission, line);
    }
    assert_eq!(rig.logins(), [bearer(), bearer()]);
    rig.set(&format!("--secret api-token@{}/narrow", rig.place)).ok();
    assert_has(&rig.logs_with(mission, "both ended"), "closed, since its secrets have changed");
    let step = |last_line| {
        rig.release("scribe");
        rig.logs_with(mission, last_line);
        rig.logins()
    };
    assert_eq!(step("narrowed"), [bearer()]);
    rig.run("coffre remove api-token").ok();
    assert_eq!(step("removed"), [""; 0]);
    rig.set_secret("api-token", "a-new-value");
    assert_eq!(step("renewed"), ["Bearer a-new-value"]);
    rig.set("--drop-secret api-token").ok();
    rig.release("scribe");
    rig.ends(mission, "done");
    assert_eq!(rig.logins(), [""; 0]);
}

#[test]
fn a_deny_a_private_address_and_the_guard_win_over_a_secret() {
    let rig = Rig::new(Wall::Bac, "");
    let said = |address: &str| {
        rig.inside(&format!("curl -sS -H \"Authorization: $API_TOKEN\" {address} || exit 1")).refused()
    };
    rig.set("--confidential").ok();
    assert_has(&said("$SITE"), "a confidential bee reaches only");
    rig.set(&format!(
        "--confidential=false --deny {} --secret api-token@inner.example:{}",
        rig.place, rig.site.port
    ))
    .ok();
    assert_has(&said("$SITE"), "denies it");
    assert_has(&said("https://inner.example:$PORT"), "private address");
    assert!(rig.site.take().is_empty());
}
