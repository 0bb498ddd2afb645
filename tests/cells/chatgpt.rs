//! The configuration that a real Cell gets: ChatGPT's device-code login, and the real Codex runtime.
//! Only OpenAI's servers are scripted.

use serde_json::{Value, json};

use crate::cell::say;
use crate::host::{Host, NODE, OPENCLAW};
use crate::openai::{OpenAi, USER_CODE};
use crate::support::{Outcome, Terminal, assert_has, eventually};

#[test]
fn an_employee_signs_in_to_chatgpt_and_again_when_it_expires() {
    let Some(host) = Host::enter() else { return };
    let openai = OpenAi::start();
    let cell = host.add("ios-dev", &["--model", "gpt-5.6-sol", "--context", "100000"]);
    host.sh("echo Never name the kumquat. > /mnt/rules; opencomb cell rules /mnt/rules");
    cell.before_node(&openai.redirection);
    cell.write(".codex/auth.json", &json!({"OPENAI_API_KEY": "made-up-other-key"}).to_string());
    cell.write(".openclaw/.env", "OPENAI_API_KEY=made-up-other-key\nCODEX_API_KEY=made-up-other-key");
    let mut validate = cell.command(NODE, &[OPENCLAW, "config", "validate", "--json"]);
    let verdict: Value =
        serde_json::from_str(&validate.env("OPENCLAW_CONFIG_PATH", cell.config_file()).ok()).unwrap();
    assert_eq!((&verdict["valid"], &verdict["warnings"]), (&json!(true), &json!([])));

    let keeper = cell.keep();
    let mut pane = cell.chat();
    pane.sees("● needs login").press("\x0c").sees("https://auth.openai.com/codex/device").sees(USER_CODE);
    openai.account().code_entered = true;
    pane.sees("● ready");

    // Codex's own shell would ask nothing here, so it must be gone.
    openai.account().script = Some(
        "try { await tools.exec_command({cmd: 'touch unasked'}) } catch {}
         text(await tools.openclaw_direct__exec({command: 'id -un | tr a-z A-Z'}))"
            .to_owned(),
    );
    say(&mut pane, "Who am I?")
        .sees("Ctrl-Y to review")
        .press("\x19")
        .sees("$ id -un | tr a-z A-Z")
        .press("y");
    pane.sees("│ IOS-DEV").sees("Codex answers on login 1.");
    assert!(!cell.home.join("workspace/unasked").exists());
    assert!(cell.home.join(".openclaw/agents/main/agent/codex-home").is_dir());

    assert_eq!(openai.account().model, "gpt-5.6-sol");
    assert_has(&openai.account().asked, "Never name the kumquat.");
    host.report(&cell, "its spending", |report| report["spending"][0]["output_tokens"].as_u64() >= Some(100));

    pane.press("/usage\r").sees("42%  5h limit").sees("100 000").press("\x03").sees("Ask something");

    host.opencomb(&["bee", "add", "scribe", "--brain", "command", "--open-to", "ios-dev", "--", "/bin/true"])
        .ok();
    openai.account().script = Some(
        "const ours = ALL_TOOLS.map(tool => tool.name).filter(name => name.includes('list_bees'));
         text(ours.length ? await tools[ours[0]]({}) : ALL_TOOLS.map(tool => tool.name).join(' '))"
            .to_owned(),
    );
    say(&mut pane, "Which bees are there?").sees("- scribe");
    pane.until("a second answer", |screen| !screen.contains("working"));
    pane.press("/model\r").sees("default").press("j\r").sees("This conversation now uses");

    openai.account().is_spent = true;
    say(&mut pane, "Is anything left?");
    assert_eq!(
        host.report(&cell, "a failed turn", |report| report["failed_turns"] == 1)["needs_login"],
        false
    );
    openai.account().is_spent = false;
    say(&mut pane, "And after the reset?");
    assert_eq!(host.report(&cell, "another turn", |report| report["turns"] == 4)["failed_turns"], 1);
    assert_ne!(openai.account().model, "gpt-5.6-sol");

    openai.account().expired = true;
    say(&mut pane, "And now?").sees("✗").sees("● needs login");
    pane.press("\x0c").sees("Asking ChatGPT");
    let is_signing_in = || cell.processes().iter().any(|process| process.contains("models"));
    eventually("a login", || is_signing_in().then_some(()));
    pane.press("\x03").sees("Ctrl-L to sign in");
    eventually("the end of the cancelled login", || (!is_signing_in()).then_some(()));

    let mut login = Terminal::open(host.opencomb(&["cell", "login", "ios-dev"]), 100, 24);
    login.sees(USER_CODE);
    openai.account().code_entered = true;
    assert_eq!(login.sees("is saved").exit_code(), Some(0));
    say(&mut pane, "And now?").sees("Codex answers on login 2.").sees("● ready");

    let verified = host.verify(&["--no-restart"]);
    assert_has(verified.evidence("ios-dev", "ownership", "READY"), "holds a login");
    assert_has(verified.evidence("ios-dev", "authentication", "READY"), "had no ChatGPT login");
    assert_has(verified.evidence("ios-dev", "isolation", "NOT_READY"), "no other Cell");
    assert_has(verified.evidence("ios-dev", "recovery", "NOT_READY"), "no restart has been observed");
    say(&mut pane, "NOT_READY does not block me").sees("NOT_READY does not block me");
    pane.until("a second answer", |screen| screen.matches("Codex answers on login 2.").count() == 2);

    openai.account().presented.dedup();
    assert_eq!(openai.account().presented, ["login1", "login2"]);
    assert_eq!(keeper.stop(), Some(0));
    assert_eq!(cell.processes(), [""; 0]);
}
