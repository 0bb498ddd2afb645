//! A request for a name that leads to a private address.

use serde_json::{Value, json};

use crate::door::{Cycle, assert_echoes, echo};
use crate::host::{Host, Wall};
use crate::support::{Outcome, assert_has};

/// Waits until `target` is the only request.
fn request_for(host: &Host, target: &str) -> Value {
    host.until("egress requests", |requests| requests[0]["target"] == target && requests[1].is_null())[0]
        .take()
}

#[test]
fn allowing_it_for_this_cycle_asks_for_its_address_at_once() {
    let (port, host) = (echo(), Host::new(Wall::Bac));
    let (cycle, name) = (Cycle::start(&host, "scribe"), format!("inner.example:{port}"));
    cycle.refused(&name);
    let said = host.run(&format!("egress allow {}", request_for(&host, &name)["id"])).ok();
    let address = request_for(&host, &format!("127.0.0.1:{port}"));
    assert_eq!([&address["address_of"], &address["state"]], [&json!("inner.example"), &json!("live")]);
    let next = format!("egress allow {}", address["id"]);
    assert_has(&said, &format!("which must be allowed too: `opencomb {next}`"));
    assert_has(&cycle.refused(&name), "The operatrice has been asked");
    assert_eq!(host.run(&next).ok(), "");
    assert_echoes(&mut cycle.tunnel(&name));
    assert_eq!([&host.json("bee show scribe")["allow"], &host.json("egress requests")], [&json!([]); 2]);
}

#[test]
fn allowing_it_always_in_the_console_asks_for_its_address_though_its_cycle_has_ended() {
    let (port, host) = (echo(), Host::new(Wall::Bac));
    let name = format!("inner.example:{port}");
    host.ends(host.start("scribe", &format!("curl -s http://{name}/")), "done");
    request_for(&host, &name);
    let mut console = host.console();
    console.sees("OpenComb");
    console.press("7");
    for place in [name.clone(), format!("127.0.0.1:{port} (private address of inner.example)")] {
        console.sees(&place);
        console.press("a");
        console.sees("from now on?");
        console.press("y");
    }
    host.until("bee show scribe", |bee| bee["allow"][1].is_string());
    assert_echoes(&mut Cycle::start(&host, "scribe").tunnel(&name));
}

#[test]
fn a_rule_for_the_name_alone_asks_for_the_address_until_it_is_denied() {
    let (port, host) = (echo(), Host::new(Wall::Bac));
    let name = format!("localhost:{port}");
    host.set(&format!("--allow {name}")).ok();
    let cycle = Cycle::start(&host, "scribe");
    assert_has(&cycle.refused(&name), "The operatrice has been asked");
    host.run(&format!("egress deny {}", request_for(&host, &format!("127.0.0.1:{port}"))["id"])).ok();
    assert_has(&cycle.refused(&name), "denies");
    assert_eq!(host.json("egress requests"), json!([]));
}

#[test]
fn a_public_name_or_an_address_needs_one_decision() {
    let (port, host) = (echo(), Host::new(Wall::Bac));
    let cycle = Cycle::start(&host, "scribe");
    for target in ["files.example", "127.0.0.1", "inner.example"].map(|name| format!("{name}:{port}")) {
        cycle.refused(&target);
        assert_eq!(host.run(&format!("egress allow {}", request_for(&host, &target)["id"])).ok(), "");
        assert_echoes(&mut cycle.tunnel(&target));
    }
}
