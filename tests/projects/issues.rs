//! Work that comes from the issues of a real Gitea.

use serde_json::{Value, json};

use crate::hosted::{GITEA, Hosted, READ_ONLY};
use crate::support::{Outcome, assert_has, eventually};

fn label(hosted: &Hosted, name: &str) -> Value {
    hosted.api("POST", "/labels", json!({"name": name, "color": "#ffcc00"}))["id"].take()
}

fn file(hosted: &Hosted, title: &str, body: &str, labels: &[&Value]) -> Value {
    hosted.api("POST", "/issues", json!({"title": title, "body": body, "labels": labels}))
}

fn set_state(hosted: &Hosted, number: u64, state: &str) {
    hosted.api("PATCH", &format!("/issues/{number}"), json!({"state": state}));
}

/// Such as `1 w1 proposed`, by the issue's number and oldest first.
fn missions(hosted: &Hosted) -> Vec<String> {
    let listed = hosted.json("mission list");
    let words = |mission: &Value| {
        format!("{} {} {}", mission["issue"]["number"], mission["bee"], mission["state"]).replace('"', "")
    };
    listed.as_array().unwrap().iter().rev().map(words).collect()
}

#[test]
fn an_issue_becomes_one_tinted_mission_whose_pull_request_closes_it() {
    let hosted = Hosted::new("--issues 'à faire=w1'");
    let (wanted, other) = (label(&hosted, "À faire"), label(&hosted, "question"));
    let body = "+++\r\ndollars = 900\r\nschedule = '* * * * *'\r\n+++\r\ncycles = 50\r\n$ echo fixed > a.txt\r\nCloses #2";
    let issue = file(&hosted, "--- Fix it", body, &[&wanted, &other]);
    file(&hosted, "Not for a bee", "", &[&other]);
    for _ in 0..2 {
        assert_has(&hosted.run("project sync app").ok(), "1 mission to approve");
    }
    let mission = hosted.show(1);
    assert_eq!(missions(&hosted), ["1 w1 proposed"]);
    assert_eq!(
        [
            &mission["teinte"],
            &mission["dollars"],
            &mission["schedule"],
            &mission["cycles"],
            &mission["issue"]["url"]
        ],
        [&json!("public"), &Value::Null, &Value::Null, &json!(1), &issue["html_url"]]
    );

    hosted.api("PATCH", "/issues/1", json!({"body": "$ echo edited > a.txt"}));
    hosted.run("project sync app").ok();
    hosted.run(&format!("mission approve 1 --digest {}", mission["digest"])).ok();
    hosted.ends(1, "done");
    assert_has(&hosted.run("mission diff 1").ok(), "+fixed");
    hosted.run("mission pr 1").ok();
    assert_has(hosted.get("/pulls/3")["body"].as_str().unwrap(), "\nCloses #1\n");
    hosted.api("POST", "/issues/3/labels", json!({"labels": [wanted]}));
    hosted.run("project sync app").ok();
    GITEA.merge(&hosted.name, 3, "merge");
    eventually("the issue's end", || (hosted.get("/issues/1")["state"] == "closed").then_some(()));
    hosted.run("project sync app").ok();
    assert_eq!(
        (missions(&hosted), &hosted.get("/issues/2")["state"]),
        (vec!["1 w1 done".to_owned()], &json!("open"))
    );
    hosted.run("journal verify").ok();
    hosted.run("sceau verify").ok();
}

#[test]
fn closing_an_issue_withdraws_only_a_mission_that_still_waits_and_none_comes_twice() {
    let hosted = Hosted::new("");
    hosted.bee("w2", "--confidential");
    hosted.run("project set app --issues bee=w1 --issues secret=w2 --issues unmade=w1").ok();
    let (bee, secret) = (label(&hosted, "bee"), label(&hosted, "secret"));
    for labels in [&[&bee, &secret][..], &[&bee], &[&bee], &[&bee], &[&bee], &[&secret], &[]] {
        file(&hosted, "Work", "$ touch b.txt", labels);
    }
    hosted.run("project sync app").ok();
    assert_has(&hosted.run("mission approve 6").refused(), "the Guard");
    hosted.run("mission approve 1").ok();
    hosted.ends(1, "done");
    hosted.run("bee pause w1").ok();
    hosted.run("mission approve 2").ok();
    (1..=3).for_each(|number| set_state(&hosted, number, "closed"));
    hosted.api("DELETE", "/issues/4", Value::Null);
    hosted.api("DELETE", "/issues/5/labels", Value::Null);
    hosted.run("project sync app").ok();
    let expected =
        ["1 w1 done", "2 w1 stopped", "3 w1 stopped", "4 w1 stopped", "5 w1 proposed", "6 w2 proposed"];
    assert_eq!(missions(&hosted), expected);
    assert_eq!(hosted.show(3)["reason"], "its issue was closed");

    set_state(&hosted, 3, "open");
    hosted.run("project remove app").ok();
    hosted.add("--issues bee=w1");
    hosted.run("project sync app").ok();
    assert_eq!(missions(&hosted)[4..], ["null w1 stopped", "null w2 stopped"]);
    hosted.run("project set app --issues bee=w1 --issues secret=w1").ok();
    hosted.run("project sync app").ok();
    assert_eq!(missions(&hosted)[6..], ["6 w1 proposed"]);
}

#[test]
fn the_timer_reads_every_page() {
    let hosted = Hosted::new("--issues bee=w1");
    let bee = label(&hosted, "bee");
    for number in 1..=210 {
        file(&hosted, &format!("Issue {number}"), "$ touch b.txt", &[&bee]);
    }
    hosted.configure("projects.sync_seconds 1");
    hosted.run("project sync app").ok();
    file(&hosted, "The last", "", &[&bee]);
    hosted.until("project show app", |project| project["from_issues"] == 211);
    let mut listed = missions(&hosted);
    listed.sort_by_key(|words| words.split(' ').next().unwrap().parse::<u32>().unwrap());
    assert_eq!(listed, Vec::from_iter((1..=211).map(|number| format!("{number} w1 proposed"))));

    hosted.run("mission approve 1").ok();
    hosted.ends(1, "done");
    let live = hosted.ask(&json!({"op": "watch"})).to_string();
    assert_has(&live, r#""delivery":"waiting""#);
}

#[test]
fn what_keeps_the_issues_from_being_read_is_named() {
    let hosted = Hosted::new("");
    assert_has(&hosted.run("project set app --issues bee").refused(), "LABEL=BEE");
    assert_has(&hosted.run("project set app --issues bee=nobody").refused(), "names no bee");
    assert_has(&hosted.run("project add local origin.git --issues bee=w1").refused(), "--forge and --key");
    hosted.run("project set app --issues bee=w1").ok();
    file(&hosted, "Work", "", &[&label(&hosted, "bee")]);
    hosted.set_secret("reader", &READ_ONLY);
    hosted.run("project set app --key reader").ok();
    assert_has(&hosted.run("project sync app").refused(), "`read:issue`");
    hosted.run("project set app --key forge").ok();
    hosted.run("bee remove w1").ok();
    assert_has(&hosted.run("project sync app").refused(), "bee=w1 names no bee");
    hosted.run("project set app --issues ''").ok();
    hosted.run("project sync app").ok();
    assert_eq!(missions(&hosted), [""; 0]);
}
