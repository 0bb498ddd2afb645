//! The mounted login: a filtered copy of the operatrice's, with model calls that the door only tunnels.

use std::fs;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::rig::{Cli, PHARE, Rig, summarising};
use crate::support::anthropic::{Reply, say};
use crate::support::http::Request;
use crate::support::{Outcome, WAIT, assert_has};
use crate::vitals;

const ACCESS: &str = "made-up-access-token";
const REFRESH: &str = "made-up-refresh-token";

with_each!(claude: Claude, gemini: Gemini; [
    two_cycles_fly_on_a_copy_that_names_nobody_and_a_phare_comes_by_hook,
    an_expired_login_is_refused_up_front_and_its_refresh_token_stays_unspent,
    a_revoked_login_puts_the_bee_to_sleep,
    the_summariser_reaches_the_provider_with_no_tools,
    repeated_calls_are_stopped,
]);

/// Writes the operatrice's login, as the CLI would.
pub fn log_in(rig: &Rig, minutes: i64) -> PathBuf {
    let expiry = (Timestamp::now() + SignedDuration::from_mins(minutes)).as_millisecond();
    let owner = "marguerite@company.example";
    let (file, login) = match rig.cli {
        Cli::Gemini => (
            ".gemini/oauth_creds.json",
            json!({"access_token": ACCESS, "refresh_token": REFRESH, "expiry_date": expiry, "id_token": owner}),
        ),
        _ => (
            ".claude/.credentials.json",
            json!({"mcpOAuth": {"mail": owner}, "claudeAiOauth": {
                "accessToken": ACCESS, "refreshToken": REFRESH, "expiresAt": expiry, "email": owner,
                "scopes": ["user:inference", "user:profile"], "subscriptionType": "max",
            }}),
        ),
    };
    fs::write(rig.home.join(".claude.json"), json!({"oauthAccount": {"emailAddress": owner}}).to_string())
        .unwrap();
    let path = rig.home.join(file);
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, login.to_string())).unwrap();
    path
}

pub fn logged_in(cli: Cli, script: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static) -> Rig {
    let rig = Rig::bare(cli, script);
    log_in(&rig, 60);
    // Claude Code asks for that host even with a base URL.
    rig.adding("--login home --deny api.anthropic.com:443").ok();
    rig
}

fn two_cycles_fly_on_a_copy_that_names_nobody_and_a_phare_comes_by_hook(cli: Cli) {
    let look = "f=~/.claude/.credentials.json; { env; cat $f ~/.claude.json /run/opencomb/*.json; } > seen 2>&1; \
                cat $f; for own in $f ~/.gemini/settings.json; do [ -w $own ] && touch writable; done";
    let rig = logged_in(cli, move |_, number| match number {
        0 => cli.shell(&format!("{look}; {WAIT}")),
        _ => say(format!("Report {number}.")),
    });
    let hosts = log_in(&rig, 60);
    let before = fs::read(&hosts).unwrap();
    let mission = rig.launch("scribe", "+++\ncycles = 2\n+++\nSort the notes.");
    rig.logs_with(mission, "until rm go");
    rig.run("phare add scribe").arg(PHARE).ok();
    rig.release("scribe");
    let logs = rig.ends(mission, "done");
    assert_has(&logs, "Phare 1 is delivered");
    assert_eq!([rig.told(PHARE), rig.told("until rm go")], [".tt", ".tt"]);
    rig.assert_counted(1, 2);
    rig.assert_counted(2, 1);
    if cli == Cli::Claude {
        let [first, second] =
            [1, 2].map(|id| rig.json(&format!("cycle show {id}"))["cost_usd"].as_f64().unwrap());
        assert!((first / second - 2.0).abs() < 0.01, "{first} for two replies, {second} for one");
    }

    let seen = rig.read("scribe", "seen");
    assert!(
        !seen.contains(REFRESH) && !seen.contains("marguerite") && !logs.contains(ACCESS),
        "{seen}\n{logs}"
    );
    assert!(
        rig.provider
            .requests()
            .iter()
            .all(|request| request.header("authorization") == format!("Bearer {ACCESS}"))
    );
    assert!(!rig.workspace("scribe").join("writable").exists());
    assert_eq!(fs::read(hosts).unwrap(), before);
    assert_eq!(rig.json("egress requests"), json!([]), "{logs}");
}

fn an_expired_login_is_refused_up_front_and_its_refresh_token_stays_unspent(cli: Cli) {
    let rig = logged_in(cli, |_, _| say("Done."));
    rig.run("bee pause scribe").ok();
    let approved = rig.launch("scribe", "Go.");
    let hosts = log_in(&rig, -1);
    let before = fs::read(&hosts).unwrap();
    rig.run("bee resume scribe").ok();
    rig.until("bee show scribe", |bee| bee["state"] == "asleep");
    let waiting = rig.json(&format!("mission show {approved}"));
    assert_eq!(waiting["state"], "approved");
    let fix = format!("a bee never refreshes one; run `{cli}` once");
    assert_has(waiting["waits_for"].as_str().unwrap(), &fix);
    assert_has(&rig.run(&format!("mission approve {}", rig.propose("scribe", "Go."))).refused(), &fix);
    assert!(rig.provider.requests().is_empty() && rig.json("cycle list") == json!([]));
    assert_eq!(fs::read(hosts).unwrap(), before);

    log_in(&rig, 60);
    rig.run("bee resume scribe").ok();
    rig.ends(approved, "done");
    assert!(!format!("{:?}", rig.provider.requests()).contains(REFRESH));
}

fn a_revoked_login_puts_the_bee_to_sleep(cli: Cli) {
    vitals::assert_asleep_on_401(&logged_in(cli, |_, _| vitals::unauthorised()));
}

fn the_summariser_reaches_the_provider_with_no_tools(cli: Cli) {
    let rig =
        logged_in(cli, |request, _| say(if summarising(request) { "I sorted notes." } else { "Done." }));
    crate::cycles::assert_summarises(&rig);
    assert_eq!([rig.told("input_schema"), rig.told("parametersJsonSchema")], [".", "."]);
}

fn repeated_calls_are_stopped(cli: Cli) {
    let rig = logged_in(cli, move |_, _| cli.shell("echo same"));
    vitals::assert_vertige(&rig);
    assert_has(&rig.told("Vertige: "), "t");
}

#[test]
fn a_workspace_account_is_given_its_google_cloud_project() {
    let rig = logged_in(Cli::Gemini, |_, _| say("Done."));
    rig.set("--env GOOGLE_CLOUD_PROJECT=company-project").ok();
    rig.fly("scribe", "Go.");
    assert_eq!(rig.provider.requests()[0].body["cloudaicompanionProject"], "company-project");
}

#[test]
fn a_spent_subscription_defers_the_cycle_until_its_reset() {
    vitals::assert_deferred_for_an_hour(&logged_in(Cli::Claude, |_, _| {
        let (limit, reset) = ("anthropic-ratelimit-unified", Timestamp::now().as_second() + 3600);
        let headers = format!(
            "{limit}-status: rejected\r\n{limit}-reset: {reset}\r\n{limit}-representative-claim: five_hour\r\n"
        );
        Reply::Error("429 Too Many Requests", headers)
    }));
}

/// Flies a bee that calls for ever, on a budget of eight replies, while its first charges wait as on a slow disk.
fn overspend(first: fn() -> Reply) -> Rig {
    let rig = logged_in(Cli::Claude, move |_, number| match number {
        0 => first(),
        1 => Cli::Claude.shell(WAIT),
        _ => Cli::Claude.shell(&format!("touch file{number}")),
    });
    let mission = rig.launch("scribe", "+++\ntokens = 8000\n+++\nGo.");
    rig.logs_with(mission, "until rm go");
    let database = rusqlite::Connection::open(rig.root.join("ruche.db")).unwrap();
    database.busy_timeout(Duration::from_secs(60)).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    rig.release("scribe");
    // The delay is the fault itself: no outcome is waited for.
    thread::sleep(Duration::from_secs(1));
    drop(database);
    assert_has(&rig.ends(mission, "failed"), "the mission's budget of 8 000 tokens is spent");
    rig
}

#[test]
fn an_endless_loop_is_told_then_stopped_on_the_brains_own_counts() {
    let told = overspend(|| Cli::Claude.shell("true")).told("Nectar: ");
    assert!(told.ends_with('t') && told.len() <= 10, "{told}");
}

#[test]
fn a_subagents_loop_is_stopped_too_and_takes_no_news() {
    let told = overspend(|| Reply::Call("Task", json!({"description": "Sort", "prompt": "Sort the notes."})))
        .told("Nectar: ");
    assert!(!told.contains('t') && told.len() <= 10, "{told}");
}

#[test]
fn a_login_that_cannot_be_mounted_is_refused_with_the_fix() {
    let rig = Rig::bare(Cli::Claude, |_, _| say("Never asked."));
    assert_has(&rig.adding("--login home").refused(), "only in the Keychain");
    let file = log_in(&rig, 60);
    assert_has(
        &rig.adding("--login home --confidential").refused(),
        "a confidential bee cannot have a mounted login",
    );
    rig.adding("--login home").ok();
    for (flags, cause) in [
        ("--confidential", "a confidential bee cannot have a mounted login"),
        ("--key anthropic", "not both"),
        ("--brain codex", "names its owner"),
        ("--login ruche/.home/scribe", "inside the ruche"),
    ] {
        assert_has(&rig.set(flags).refused(), cause);
    }
    for (content, cause) in
        [("{", "is damaged"), ("{}", "there is no login"), (&" ".repeat(2 << 20), "over the limit")]
    {
        fs::write(&file, content).unwrap();
        assert_has(&rig.set("--login home").refused(), cause);
    }
    rig.set("--login '' --confidential").ok();
}
