//! A supervisor behind the company's proxy, on a host that cannot resolve outside names.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::ops::Deref;
use std::process::{Child, Stdio};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::door::{Cycle, assert_closes, assert_echoes, echo, read_until};
use crate::host::{Host, OPERATRICE, Wall};
use crate::names::PUBLIC;
use crate::support::anthropic::{self, say};
use crate::support::http::{Request, Server, respond};
use crate::support::tinyproxy::{PASSWORD, Tinyproxy};
use crate::support::{KEY, Outcome, assert_has, await_start, shut_down};

in_both_walls!(a_bee_reaches_its_model_and_its_hosts_and_never_sees_the_login);

const SITE: &str = "site.outside.example";

/// A host with the bee `scribe`, whose supervisor alone has some variables.
struct Behind {
    host: Host,
    supervisor: Option<Child>,
}

impl Behind {
    fn new(variables: &[(&str, &str)], flags: &str) -> Self {
        Self::on(Host::owned_by(OPERATRICE), variables, flags)
    }

    fn on(host: Host, variables: &[(&str, &str)], flags: &str) -> Self {
        let mut supervisor =
            host.own("serve").envs(variables.to_vec()).stderr(Stdio::piped()).spawn().unwrap();
        await_start(&mut supervisor);
        host.add("scribe", flags);
        Self { host, supervisor: Some(supervisor) }
    }
}

impl Deref for Behind {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

impl Drop for Behind {
    fn drop(&mut self) {
        shut_down(self.host.run("stop"), self.supervisor.take());
    }
}

#[track_caller]
fn assert_no_login(text: &str) {
    let token = BASE64_STANDARD.encode(format!("ana:{PASSWORD}"));
    assert!(!text.contains(PASSWORD) && !text.contains(token.trim_end_matches('=')), "{text}");
}

/// The head and the first line of a 502.
#[track_caller]
fn failure(cycle: &Cycle, line: &str) -> String {
    let (head, mut stream) = cycle.request(line, "");
    assert!(head.starts_with("HTTP/1.1 502"), "{head}");
    head + &read_until(&mut stream, "\n")
}

fn a_bee_reaches_its_model_and_its_hosts_and_never_sees_the_login(wall: Wall) {
    let (proxy, site) = (Tinyproxy::start(), Server::page("A page."));
    let (provider, host) = (anthropic::model(true, |_, _| say("An answer.")), Host::owned_by(OPERATRICE));
    let roots = host.write("roots.pem", provider.certificate.as_ref().unwrap());
    let (model, page) = (format!("model.outside.example:{}", provider.port), format!("{SITE}:{}", site.port));
    let variables = [("HTTPS_PROXY", &*proxy.url()), ("SSL_CERT_FILE", roots.to_str().unwrap())];
    let host =
        Behind::on(host, &variables, &format!("--enclos {wall} --base-url https://{model} --allow {page}"));
    host.set_secret("provider", KEY);
    host.set("--key provider").ok();
    let script = format!(
        r#"curl -s -H "x-api-key: $ANTHROPIC_API_KEY" -d {{}} "$ANTHROPIC_BASE_URL/v1/messages"
           curl -s http://{page}/ > proxied; env -i curl -s http://{page}/ > transparent
           cat /proc/*/environ /proc/*/cmdline > seen 2> /dev/null; true"#
    );
    let logs = host.ends(host.start("scribe", &script), "done");
    assert_has(&logs, "An answer.");
    assert_eq!(["proxied", "transparent"].map(|file| host.read("scribe", file)), ["A page."; 2]);
    assert_eq!(proxy.requests(), [&model, &page, &page].map(|target| format!("CONNECT {target}")));
    assert_eq!(provider.requests()[0].header("x-api-key"), KEY);
    let (status, reached) =
        (host.run("status").ok(), format!("{:?}", [site.requests(), provider.requests()]));
    assert_has(&status, &format!("HTTPS_PROXY is 127.0.0.1:{} with a login", proxy.port));
    [logs, status, reached, host.read("scribe", "seen")].iter().for_each(|text| assert_no_login(text));
}

#[test]
fn a_name_that_only_the_proxy_resolves_passes_only_while_a_rule_names_it_exactly() {
    let (proxy, port) = (Tinyproxy::start(), echo());
    let host =
        Behind::new(&[("https_proxy", &proxy.url())], &format!("--allow '*:{port}' --allow '*.example:*'"));
    let (cycle, site) = (Cycle::start(&host, "scribe"), format!("{SITE}:{port}"));
    assert_has(&cycle.refused(&site), "only for a host that a rule names exactly");
    assert_has(&cycle.request(&format!("GET http://{site}/"), "").0, "403");
    assert_eq!(proxy.requests(), [""; 0]);

    host.set(&format!("--allow {site}")).ok();
    let mut tunnel = cycle.tunnel(&site);
    assert_echoes(&mut tunnel);
    host.set(&format!("--disallow {site}")).ok();
    assert_closes(tunnel);
}

#[test]
fn a_name_that_resolves_is_still_checked_and_a_wildcard_sends_the_proxy_the_checked_address() {
    let (proxy, port) = (Tinyproxy::start(), echo());
    let flags = format!("--allow '*:{port}' --allow other.example:{port} --allow inner.example:{port}");
    let host = Behind::new(&[("HTTPS_PROXY", &proxy.url())], &flags);
    let cycle = Cycle::start(&host, "scribe");
    for name in ["files.example", "other.example"] {
        assert_echoes(&mut cycle.tunnel(&format!("{name}:{port}")));
    }
    assert_has(&cycle.refused(&format!("inner.example:{port}")), "private address");
    host.set(&format!("--deny '{PUBLIC}:*'")).ok();
    assert_has(&cycle.refused(&format!("other.example:{port}")), "denies");
    assert_eq!(proxy.requests(), [PUBLIC, "other.example"].map(|host| format!("CONNECT {host}:{port}")));
}

#[test]
fn loopback_and_the_hosts_of_no_proxy_are_reached_directly() {
    let (proxy, [port, other_port]) = (Tinyproxy::start(), [echo(), echo()]);
    let direct = format!(".files.example, other.example:{port} {PUBLIC}:1");
    let host = Behind::new(
        &[("HTTPS_PROXY", &proxy.url()), ("NO_PROXY", &direct)],
        &format!("--allow '*:*' --allow 'other.example:*' --allow 127.0.0.1:{port}"),
    );
    let cycle = Cycle::start(&host, "scribe");
    for name in ["127.0.0.1", "inner.example", "a.files.example", "other.example"] {
        assert_echoes(&mut cycle.tunnel(&format!("{name}:{port}")));
    }
    assert_echoes(&mut cycle.tunnel(&format!("other.example:{other_port}")));
    assert_eq!(proxy.requests(), [format!("CONNECT other.example:{other_port}")]);
}

#[test]
fn plain_http_goes_whole_to_http_proxy_for_a_bee_and_for_a_swarmlet() {
    let (proxy, site) = (Tinyproxy::start(), Server::page("A page."));
    let page = format!("{SITE}:{}", site.port);
    let host = Behind::new(&[("http_proxy", &proxy.url())], &format!("--allow {page}"));
    assert_eq!(host.inside(&format!("curl -s 'http://{page}/a?b'")).ok(), "A page.");
    let program = format!("def run(input, ruche):\n    return ruche.http('http://{page}/c').text\n");
    host.run(&format!("swarmlet add reader --allow {page}")).arg(host.write("reader.py", program)).ok();
    let input = fs::File::open(host.write("input", "null")).unwrap();
    assert_has(&host.run("swarmlet run reader").stdin(input).ok(), "A page.");
    assert_eq!(proxy.requests(), ["a?b", "c"].map(|path| format!("GET http://{page}/{path}")));
    assert_no_login(&format!("{:?}", site.requests()));
}

#[test]
fn a_proxy_that_wants_a_login_or_is_down_is_named_and_its_challenge_is_not_relayed() {
    let (proxy, site) = (Tinyproxy::start(), format!("{SITE}:{}", echo()));
    let address = format!("127.0.0.1:{}", proxy.port);
    let host =
        Behind::new(&[("HTTPS_PROXY", &address), ("HTTP_PROXY", &address)], &format!("--allow {site}"));
    let (cycle, lines) =
        (Cycle::start(&host, "scribe"), [format!("CONNECT {site}"), format!("GET http://{site}/")]);
    for line in &lines {
        let answer = failure(&cycle, line);
        assert_has(&answer, &format!("the upstream proxy {address} wants a login"));
        assert!(!answer.to_lowercase().contains("proxy-authenticate"), "{answer}");
    }
    drop(proxy);
    assert_has(&failure(&cycle, &lines[0]), &format!("the upstream proxy {address} cannot be reached"));
}

#[test]
fn a_proxy_that_quotes_the_request_in_its_errors_gives_no_login_away() {
    let proxy = Server::start(false, |request, out| {
        let quoted = format!("{:?}", request.headers);
        respond(out, &format!("503 {quoted}"), "", &quoted)
    });
    let url = format!("ana:{PASSWORD}@{}", proxy.address());
    let host = Behind::new(&[("HTTPS_PROXY", &url), ("HTTP_PROXY", &url)], &format!("--allow '{SITE}:*'"));
    let cycle = Cycle::start(&host, "scribe");
    for line in
        [format!("CONNECT {SITE}:443"), format!("GET http://{SITE}/"), format!("TRACE http://{SITE}/")]
    {
        assert_no_login(&failure(&cycle, &line));
    }
    assert_eq!(proxy.requests().len(), 2);
    assert_no_login(&(host.logs(cycle.mission) + &host.run("egress list").ok()));
}

#[test]
fn a_greeting_that_comes_with_the_proxys_answer_is_kept() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        let mut stream = listener.incoming().next().unwrap()?;
        Request::read(&stream).and_then(|_| stream.write_all(b"HTTP/1.0 200 OK\r\n\r\nSSH-2.0-made-up\r\n"))
    });
    let host = Behind::new(&[("HTTPS_PROXY", &address)], &format!("--allow {SITE}:22"));
    let mut tunnel = Cycle::start(&host, "scribe").tunnel(&format!("{SITE}:22"));
    assert_eq!(read_until(&mut tunnel, "\n"), "SSH-2.0-made-up\r\n");
}

#[test]
fn a_malformed_proxy_stops_the_start_and_is_named_without_its_password() {
    let host = Host::owned_by(OPERATRICE);
    for line in ["serve", "serve --detach"] {
        let refusal =
            host.own(line).env("https_proxy", format!("http://ana:{PASSWORD}@proxy:port")).refused();
        assert_has(&refusal, "https_proxy cannot be used: its host or its port is malformed");
        assert_no_login(&refusal);
    }
}

#[test]
fn a_service_takes_its_proxy_from_the_ruche_and_doctor_says_how_it_stands() {
    let (proxy, mut host) = (Tinyproxy::start(), Host::new(Wall::Bac));
    let row = |host: &Host, variable: &str| {
        let ended = host.own("doctor --json").env("HTTPS_PROXY", variable).ended();
        let rows: Vec<Value> = serde_json::from_slice(&ended.stdout).unwrap();
        rows.into_iter().find(|row| row["name"] == "upstream proxy").unwrap_or_default()
    };
    let shell_only = row(&host, &proxy.url());
    assert_eq!(shell_only["state"], "NOT_READY");
    assert_has(shell_only["next_step"].as_str().unwrap(), "proxy.env");

    fs::write(host.root.join("proxy.env"), format!("export HTTPS_PROXY=\"{}\"\r\n", proxy.url())).unwrap();
    host.kill_supervisor();
    host.restart();
    let ready = row(&host, "");
    assert_eq!(ready["state"], json!("READY"), "{ready}");
    assert_no_login(&format!("{shell_only} {ready}"));
    let site = format!("{SITE}:{}", echo());
    host.set(&format!("--allow {site}")).ok();
    assert_echoes(&mut Cycle::start(&host, "scribe").tunnel(&site));
}
