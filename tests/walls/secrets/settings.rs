//! Which secrets a bee may be given, and which of its launches get them.

use serde_json::json;

use super::rig::{Rig, VALUE, bearer};
use crate::host::Wall;
use crate::support::{Outcome, assert_has};

const REPOSITORY: &str = "git init -q -b main app && git -C app commit -q --allow-empty -m First";

#[test]
fn rules_are_shown_journalled_replaced_and_dropped() {
    let rig = Rig::new(Wall::Bac, "");
    let secrets = || rig.json("bee show scribe")["secrets"].clone();
    rig.set("--secret api-token@A.example:443 --secret api-token@b.example:443").ok();
    rig.set(&format!("--drop-secret api-token@{}", rig.place)).ok();
    rig.set("--secret api-token@a.example:443/x/=get --secret api-token@a.example:443/y").ok();
    let rules = ["api-token@a.example:443/x=GET", "api-token@a.example:443/y", "api-token@b.example:443"];
    assert_eq!(secrets(), json!(rules));
    assert_has(&rig.run("bee show scribe").ok(), "a.example:443/x=GET with the secret api-token");
    assert_has(&rig.run("journal list").ok(), "added the secrets api-token@a.example:443/x=GET");
    let listed = &rig.json("coffre list")[0];
    assert_eq!((&listed["state"], &listed["used_by"]), (&json!("used"), &json!(["bee scribe"])));

    let removed = rig.run("coffre remove api-token").ended();
    assert_has(&String::from_utf8_lossy(&removed.stderr), "is still named by bee scribe");
    assert_has(&rig.inside("true").refused(), "add it with `opencomb coffre set api-token`");
    let mission = rig.propose("scribe", "Go.");
    assert_has(
        &rig.run(&format!("mission approve {mission}")).refused(),
        "the Coffre has no secret `api-token`",
    );
    rig.set("--drop-secret api-token@a.example:443/y").ok();
    assert_eq!(secrets(), json!([rules[0], rules[2]]));
    rig.set("--drop-secret api-token").ok();
    assert_eq!(secrets(), json!([]));
    assert_has(&rig.set("--drop-secret api-token").refused(), "is not among this bee's secrets");
}

#[test]
fn a_rule_that_cannot_work_is_refused_with_its_cause() {
    let rig = Rig::new(Wall::Bac, "");
    for (flags, cause) in [
        ("--secret api-token", "NAME@HOST:PORT"),
        ("--secret api-token@https://a.example", "no `https://`"),
        ("--secret ghp_madeup@a.example:443", "names no secret of the Coffre"),
        ("--secret sk-madeup@a.example:443", "not a key"),
        ("--secret path@a.example:443", "PATH, which OpenComb sets"),
        ("--secret ssl-cert-file@a.example:443", "SSL_CERT_FILE, which OpenComb sets"),
        ("--secret opencomb-door@a.example:443", "OPENCOMB_DOOR, which OpenComb sets"),
        ("--secret 1password@a.example:443", "starts with a digit"),
        ("--secret api_token@a.example:443", "would both be in API_TOKEN"),
        ("--env API_TOKEN=x", "cannot hold both"),
    ] {
        let refusal = rig.set(flags).refused();
        assert!(refusal.contains(cause) && !refusal.contains("madeup"), "{flags}: {refusal}");
    }
}

#[test]
fn a_model_s_key_or_a_forge_token_is_refused_by_name_and_by_value_in_any_order() {
    let rig = Rig::new(Wall::Bac, "");
    rig.bare("sh").args(["-ec", REPOSITORY]).ok();
    let (key, token) = ("made-up-key-0123456789", "made-up-token-0123456789");
    let copy = format!("Bearer {key}");
    for (name, value) in [("model", key), ("copy", &copy), ("forge", token), ("twin", token), ("same", VALUE)]
    {
        rig.set_secret(name, value);
    }
    let add_project =
        |key: &str| rig.run(&format!("project add app {} --key {key}", rig.path("app").display()));
    for name in ["api-token", "same"] {
        assert_has(&add_project(name).refused(), "would bypass the merge queue");
        assert_has(
            &rig.run(&format!("bee add veille --brain command --key {name} -- true")).refused(),
            "bypass the budget",
        );
    }
    rig.add("veille", "--key model");
    add_project("forge").ok();
    assert_has(&rig.run("project set app --key same").refused(), "holds the same value as `same`");
    for (name, cause) in [
        ("model", "is the model's key of veille"),
        ("copy", "holds the same value as `model`"),
        ("openai", "is a model's key"),
        ("anthropic-api-key", "ANTHROPIC_API_KEY, as a model's key"),
        ("forge", "is the forge token of the project app"),
        ("twin", "holds the same value as `forge`"),
    ] {
        assert_has(&rig.set(&format!("--secret {name}@a.example:443")).refused(), cause);
    }
    for provider in ["api.anthropic.com", "ChatGPT.com", "cloudcode-pa.googleapis.com"] {
        assert_has(&rig.set(&format!("--secret api-token@{provider}:443")).refused(), "a model's provider");
    }
    for (name, value) in [("api-token", key), ("api-token", token), ("model", VALUE), ("anthropic", VALUE)] {
        let answer = rig.ask(&json!({"op": "coffre_set", "name": name, "value": value})).to_string();
        assert!(answer.contains("holds the same value") && !answer.contains(value), "{answer}");
    }
    rig.curl("$SITE");
    assert_eq!(rig.logins(), [bearer()], "a refused value is not stored");

    let database = rusqlite::Connection::open(rig.root.join("ruche.db")).unwrap();
    database.execute("UPDATE bees SET key = 'same' WHERE name = 'veille'", []).unwrap();
    assert_has(&rig.inside("true").refused(), "holds the same value as `same`");
}

#[test]
fn a_cycle_s_set_up_has_the_secret_and_a_check_has_neither_it_nor_its_host() {
    let rig = Rig::new(Wall::Bac, "");
    rig.bare("sh").args(["-ec", REPOSITORY]).ok();
    let fetch = r#"curl -s -H "Authorization: Bearer $API_TOKEN" $SITE || echo unreached"#;
    let mut add = rig.run(&format!("project add app {}", rig.path("app").display()));
    add.args([
        "--setup",
        fetch,
        "--check",
        &format!(r#"test -z "$API_TOKEN" && ({fetch}) | grep unreached"#),
    ])
    .ok();
    rig.set("-- sh -c 'echo work > file'").ok();
    rig.run("mission new scribe --project app").arg(rig.write("mission.md", "Go.")).ok();
    rig.run("mission approve 1").ok();
    rig.run("mission wait 1").ok();
    assert_eq!(rig.json("mission show 1")["check"]["state"], "passed");
    assert_eq!(rig.logins(), [bearer()]);
    assert_eq!(rig.run("enclos run scribe --throwaway -- sh -c 'printf %s \"$API_TOKEN\"'").ok(), "");
}
