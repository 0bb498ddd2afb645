//! Rules, requests and the stream of connections, while cycles run.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::door::{Cycle, assert_closes, assert_echoes, echo};
use crate::host::{Host, Wall};
use crate::names::{PUBLIC, lookups};
use crate::support::http::{Server, respond};
use crate::support::{KEY, Outcome, assert_has, wait};

fn flying(flags: &str) -> (Host, Cycle) {
    let host = Host::new(Wall::Bac);
    host.set(flags).ok();
    let cycle = Cycle::start(&host, "scribe");
    (host, cycle)
}

fn request_for(host: &Host, target: &str) -> Value {
    let find = |requests: &Value| {
        requests.as_array().unwrap().iter().find(|found| found["target"] == target).cloned()
    };
    find(&host.until("egress requests", |requests| find(requests).is_some())).unwrap()
}

#[test]
fn a_deny_wins_over_a_wildcard_in_any_spelling_and_a_port_is_part_of_a_rule() {
    let (port, other_port) = (echo(), echo());
    let (host, cycle) = flying(&format!("--allow '*.files.example:{port}' --deny 'Secret.files.example.:*'"));
    for name in ["a.files.example", "A.Files.Example."] {
        assert_echoes(&mut cycle.tunnel(&format!("{name}:{port}")));
    }
    for name in ["secret.files.example", "SECRET.files.example."] {
        assert_has(&cycle.refused(&format!("{name}:{port}")), "the rule secret.files.example:* denies it");
    }
    cycle.refused(&format!("a.files.example:{other_port}"));
    cycle.refused(&format!("files.example:{port}"));
    request_for(&host, &format!("files.example:{port}"));
    assert_eq!(host.json("egress requests").as_array().unwrap().len(), 2, "a denied host is no request");
}

#[test]
fn rules_change_mid_cycle_for_that_bee_alone_and_close_what_they_forbid() {
    let (port, (host, cycle)) = (echo(), flying(""));
    let (files, other) = (format!("files.example:{port}"), format!("other.example:{port}"));
    host.add("veille", "");
    let neighbour = Cycle::start(&host, "veille");
    cycle.refused(&files);
    host.set(&format!("--allow {files} --allow {other}")).ok();
    let (doomed, mut spared) = (cycle.tunnel(&files), cycle.tunnel(&other));
    neighbour.refused(&files);

    host.set(&format!("--deny {files}")).ok();
    assert_closes(doomed);
    assert_echoes(&mut spared);
    host.logs_with(cycle.mission, "closed, since the rule");
    host.set(&format!("--undeny {files} --disallow {other}")).ok();
    assert_closes(spared);
    assert_echoes(&mut cycle.tunnel(&files));
}

#[test]
fn a_preset_allows_its_hosts_and_no_other() {
    let (host, cycle) = flying("--preset pip");
    let presets = host.json("egress presets");
    let first_host = |name| {
        let preset = presets.as_array().unwrap().iter().find(|preset| preset["name"] == name).unwrap();
        preset["allow"][0].as_str().unwrap().to_owned()
    };
    // The made-up name server answers every name with this host's own address.
    let _listener = std::net::TcpListener::bind((PUBLIC, 443)).unwrap();
    cycle.tunnel(&first_host("pip"));
    cycle.refused(&first_host("npm"));
    host.set("--drop-preset pip").ok();
    cycle.refused(&first_host("pip"));
    assert_has(&host.set("--preset pypi").refused(), "the presets are anthropic");
}

#[test]
fn a_name_is_resolved_once_and_only_if_it_is_allowed() {
    let port = echo();
    let (_host, cycle) = flying(&format!("--allow once.shifting.example:{port}"));
    cycle.refused(&format!("leak.example:{port}"));
    assert_echoes(&mut cycle.tunnel(&format!("once.shifting.example:{port}")));
    assert_eq!((lookups("once.shifting.example"), lookups("leak.example")), (1, 0));
    assert_has(
        &cycle.refused(&format!("once.shifting.example:{port}")),
        "resolves to the private address 127.0.0.1",
    );
}

#[test]
fn a_private_address_needs_a_rule_that_names_it() {
    let (port, (host, cycle)) = (echo(), flying("--allow '*:*'"));
    assert_echoes(&mut cycle.tunnel(&format!("{PUBLIC}:{port}")));
    for name in ["inner.example", "localhost", "127.0.0.1", "[::ffff:127.0.0.1]", "2130706433", "0.0.0.0"] {
        cycle.refused(&format!("{name}:{port}"));
    }
    assert_eq!(request_for(&host, &format!("127.0.0.1:{port}"))["private"], true);
    host.set(&format!("--allow 127.0.0.1:{port} --deny '{PUBLIC}:*'")).ok();
    assert_echoes(&mut cycle.tunnel(&format!("inner.example:{port}")));
    assert_has(&cycle.refused(&format!("files.example:{port}")), "denies");
}

#[test]
fn an_unknown_host_is_allowed_for_this_cycle_or_always_or_denied() {
    let (port, (host, cycle)) = (echo(), flying(""));
    let targets =
        ["files.example", "other.example", "secret.files.example"].map(|name| format!("{name}:{port}"));
    let [once, always, never] = &targets;
    let ids = targets.each_ref().map(|target| {
        let refusals = [cycle.refused(target), cycle.refused(target)];
        assert_has(refusals[1].lines().next().unwrap(), "The operatrice has been asked");
        let request = request_for(&host, target);
        assert_eq!(
            [&request["state"], &request["bee"], &request["cycle"]],
            [&json!("live"), &json!("scribe"), &json!(1)]
        );
        request["id"].clone()
    });
    assert_has(&host.run(&format!("--read-only egress allow {}", ids[0])).refused(), "read-only");
    for line in
        [format!("allow {}", ids[0]), format!("allow {} --always", ids[1]), format!("deny {}", ids[2])]
    {
        host.run(&format!("egress {line}")).ok();
        assert_has(&host.run(&format!("egress {line}")).refused(), "there is no request");
    }
    assert_echoes(&mut cycle.tunnel(once));
    assert_echoes(&mut cycle.tunnel(always));
    assert_has(&cycle.refused(never), "denies it");
    let bee = host.json("bee show scribe");
    assert_eq!([&bee["allow"], &bee["deny"]], [&json!([always]), &json!([never])]);

    host.release("scribe");
    host.ends(cycle.mission, "done");
    let next = Cycle::start(&host, "scribe");
    assert_echoes(&mut next.tunnel(always));
    assert_has(&next.refused(once), "has been asked");
}

#[test]
fn a_request_outlasts_its_cycle_and_the_supervisor_but_not_its_bee() {
    let mut host = Host::new(Wall::Bac);
    host.ends(host.start("scribe", "curl -s http://files.example/"), "done");
    let id = request_for(&host, "files.example:80")["id"].clone();
    host.kill_supervisor();
    host.restart();
    assert_eq!(request_for(&host, "files.example:80")["state"], "ended");
    let _other = Cycle::start(&host, "scribe");
    assert_has(&host.run(&format!("egress allow {id}")).refused(), "has ended; allow it always");
    host.release("scribe");
    host.ends(2, "done");
    host.run("bee remove scribe").ok();
    assert_eq!(host.json("egress requests"), json!([]));
}

#[test]
fn a_cycle_cannot_flood_the_operatrice_with_requests() {
    let (host, cycle) = flying("");
    let refusals: Vec<_> =
        (0..300).map(|number| cycle.refused(&format!("host-{number}.example:443"))).collect();
    assert_eq!(refusals.iter().filter(|refusal| refusal.contains("has been asked")).count(), 32);
    request_for(&host, "host-31.example:443");
    assert_eq!(host.json("egress requests").as_array().unwrap().len(), 32);
    assert_eq!(host.json("egress list").as_array().unwrap().len(), 200);
}

#[test]
fn each_connection_streams_with_its_bee_host_verdict_and_bytes() {
    let target = format!("files.example:{}", echo());
    let (host, cycle) = flying(&format!("--allow {target} --allow files.example:1"));
    let mut follower = host.run("egress follow").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(wait::Timed::new("`egress follow`", follower.stdout.take().unwrap()))
        .lines()
        .map(Result::unwrap);
    let mut sees = |part: &str| assert!(lines.any(|line| line.contains(part)), "{part}");

    let mut tunnel = cycle.tunnel(&target);
    sees(&format!("scribe  {target}  allowed  open  0 B  0 B"));
    assert_echoes(&mut tunnel);
    let open = host.until("egress list", |passages| passages[0]["received"] == 5);
    assert_eq!(
        [&open[0]["state"], &open[0]["cycle"], &open[0]["sent"]],
        [&json!("open"), &json!(1), &json!(5)]
    );
    drop(tunnel);
    sees("allowed  closed  5 B  5 B");
    cycle.refused("other.example:443");
    sees("other.example:443  asked");
    assert_has(&cycle.request("CONNECT files.example:1", "").0, "502");
    sees("files.example:1  failed  closed  Connection refused");
    wait::kill(&mut follower);
}

#[test]
fn a_key_goes_to_its_own_upstream_and_not_after_a_redirect() {
    let elsewhere = Server::page("elsewhere");
    let location = format!("location: {}/v1/messages\r\n", elsewhere.url());
    let provider = Server::start(false, move |_, out| respond(out, "307 Temporary Redirect", &location, ""));
    let host = Host::new(Wall::Bac);
    host.set_secret("provider", KEY);
    let allow = format!("--allow {} --allow {}", elsewhere.address(), provider.address());
    host.set(&format!("--key provider --base-url {} {allow}", provider.url())).ok();
    let call =
        |url: &str| format!("curl -sL -H \"x-api-key: $ANTHROPIC_API_KEY\" -d '{{}}' {url}/v1/messages");
    host.ends(
        host.start("scribe", &format!("{}; {}", call("$ANTHROPIC_BASE_URL"), call(&provider.url()))),
        "done",
    );

    let keyed = |server: &Server| {
        server.requests().iter().map(|request| format!("{request:?}").contains(KEY)).collect::<Vec<_>>()
    };
    assert_eq!((keyed(&provider), keyed(&elsewhere)), (vec![true, false], vec![false, false]));
    assert_eq!(host.json("egress list")[3]["verdict"], "model");
}
