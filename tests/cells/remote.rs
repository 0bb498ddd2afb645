//! `--host`, through the real sshd. `laptop` is an account with no role, whose files no supervisor can read.
//! `mini` is the host's shared ruche, and `paris` the ruche of another account, with a talkative login.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::host::{Host, OWNER, as_user, fed};
use crate::link::Link;
use crate::sshd;
use crate::support::{Outcome, Terminal, assert_has};

const ACCOUNTS: &str = r#"
    for name in laptop paris; do useradd --create-home --password '*' --shell /bin/sh $name; chmod 700 /home/$name; done
    printf '#!/bin/sh\necho Welcome.; echo {}\nOPENCOMB_RUCHE=~/ruche exec sh -c "$SSH_ORIGINAL_COMMAND"\n' > /mnt/login
    chmod 755 /mnt/login
    mkdir /home/laptop/.ssh /home/paris/.ssh /home/operatrice/.ssh
    cp /mnt/keys/laptop.pub /home/operatrice/.ssh/authorized_keys
    echo "command=\"/mnt/login\" $(cat /mnt/keys/laptop.pub)" > /home/paris/.ssh/authorized_keys
    cp /mnt/keys/laptop /home/laptop/.ssh/id_ed25519
    chown -R laptop /home/laptop"#;
/// Runs each line of its mission that starts with `$`.
const BRAIN: &str = r#"eval "$(sed -n 's/^[$] //p' "$OPENCOMB_INSTRUCTIONS")""#;

const REFUSED: &str = "nothing to act on";

/// `paris` is reached over the link that this gives.
fn furnish(host: &Host) -> Link {
    sshd::public_key("laptop");
    host.sh(ACCOUNTS);
    let link = Link::open();
    let config = format!(
        "Host mini\nUser {OWNER}\nLocalForward 127.0.0.1:4999 127.0.0.1:22\nRequestTTY force\n\
         Host paris\nUser paris\nPort {}\nHost *\nHostName comb\nHostKeyAlias comb\nConnectionAttempts 20\n",
        link.port
    );
    fs::write("/home/laptop/.ssh/config", config).unwrap();
    sshd::start();
    link
}

fn shell(script: &str) -> Command {
    let mut shell = as_user("laptop", "sh", &["-ec", script]);
    shell.current_dir("/home/laptop").env("BRAIN", BRAIN).env("OPENCOMB_RUCHE", "/home/laptop/own");
    shell
}

fn json(line: &str) -> Value {
    serde_json::from_str(&shell(&format!("opencomb {line} --json")).ok()).unwrap()
}

#[test]
fn any_command_runs_on_another_host_and_files_stay_here() {
    let Some(host) = Host::enter() else { return };
    let _link = furnish(&host);
    assert_has(&shell("opencomb --host paris status").refused(), "on paris: no supervisor answers");
    let work = r#"
        oc() { opencomb --host paris "$@"; }
        oc init; oc config set proxy.port 0; oc serve --detach
        oc bee add scribe --brain command -- sh -c "$BRAIN"
        git init -q app; cd app; git -c user.name=n -c user.email=n@e commit -q --allow-empty -m First; git clone -q . ../other
        echo attached > ../brief; echo '$ cp $OPENCOMB_FILES/brief made' > ../mission.md
        oc mission new scribe ../mission.md --repo . --file ../brief; oc mission new scribe ../mission.md --file ../brief
        oc mission approve 1 2; oc mission wait 1; oc mission wait 2
        cd ../other; oc mission take 1; cd ..; oc mission export 2 out
        echo piped | oc enclos run scribe -- tr a-z A-Z"#;
    assert!(shell(work).ok().ends_with("PIPED\n"));
    // The reply names `app`, where it was proposed. Only the folder that she is in may be written.
    let found =
        shell("git -C other show opencomb/mission-1:made; cat out/made; git -C app branch | wc -l").ok();
    assert_eq!(found, "attached\nattached\n1\n");
    assert_eq!(json("--host paris journal list")[0]["who"], "operatrice:paris");
    assert_eq!(json("--host paris config show")["proxy"]["port"], 0);
    assert_eq!(json("--host paris doctor --enclos bac")[0]["state"], "READY");

    let checks = "oc() { opencomb --host paris \"$@\"; }; oc journal export > journal; oc journal verify journal; oc sceau verify; oc backup saved.tar.gz";
    assert_has(&shell(checks).ok(), "Backed up to saved.tar.gz");
    assert_has(&shell("opencomb --host paris backup saved.tar.gz").refused(), "is there already");
    assert_has(
        &shell("opencomb --host paris --ruche /home/paris/again restore saved.tar.gz").ok(),
        "journal are whole",
    );
    for (line, reason) in [
        ("--host mini setup", "needs root on mini"),
        ("--host mini cell add sales --full-name S --email s@example.com", "needs root on mini"),
        ("--host mini role grant day on-call --ssh-key brief", "needs root on mini"),
        ("--host mini backup --whole-host all", "needs root on mini"),
        ("--host paris bee set scribe --mount brief", "would be opened on paris"),
        ("--host paris project add app app", "cannot read app here"),
        ("--host paris --read-only bee pause scribe", "read-only"),
        ("--host paris --read-only config set proxy.port 1", "--read-only"),
        ("--host nobody@mini status", "Permission denied"),
        ("--host paris bee show nobody", "see `opencomb --host paris bee list`"),
        ("--host paris sceau verify brief", "would be opened on paris"),
        ("--host mini demo", "leave out --host"),
    ] {
        assert_has(&shell(&format!("opencomb {line}")).refused(), reason);
    }
    assert_eq!(shell("opencomb --host=-oProxyCommand=id status").ended().status.code(), Some(2));
    assert_has(&shell("opencomb --host paris stop").ok(), "has stopped");

    for (login, reason) in [
        ("echo \"error: unrecognized subcommand 'stdio'\" >&2", "too old for --host"),
        ("PATH=/bin sh -c \"$SSH_ORIGINAL_COMMAND\"", "not on the PATH that ssh gets on paris"),
    ] {
        fs::write("/mnt/login", format!("#!/bin/sh\n{login}\n")).unwrap();
        assert_has(&shell("opencomb --host paris status").refused(), reason);
    }
    let newer = fed(as_user(OWNER, "opencomb", &["stdio"]), "{\"protocol\": 2}\n");
    assert_has(&String::from_utf8_lossy(&newer.stdout), "speaks protocol 1, not 2");
}

#[test]
fn an_account_with_no_shell_has_its_role_and_a_cell_only_its_chat() {
    let Some(host) = Host::enter() else { return };
    let _link = furnish(&host);
    let key = sshd::public_key("laptop");
    host.opencomb(&["role", "grant", "night", "on-call", "--ssh-key", &key]).ok();
    host.opencomb(&[
        "cell",
        "add",
        "support",
        "--ssh-key",
        &key,
        "--full-name=S",
        "--email=s@example.com",
        "--no-start",
    ])
    .ok();
    shell("opencomb --host mini bee add scribe --brain command -- true; opencomb --host night@mini bee pause scribe").ok();
    assert_eq!(json("--host night@mini cell list")[0]["name"], "support");
    for (line, reason) in [
        ("--host night@mini bee remove scribe", "role may not do this"),
        ("--host night@mini config set alerts.command id", "an account with no shell"),
        ("--host night@mini --ruche /tmp status", "runs no command but"),
        ("--host support@mini status", "opens the chat and runs no command"),
    ] {
        assert_has(&shell(&format!("opencomb {line}")).refused(), reason);
    }
    Terminal::open(shell("exec opencomb --host support@mini chat"), 100, 30).sees("Your Gateway is stopped");
    let mut console = Terminal::open(shell("exec opencomb --host night@mini"), 100, 30);
    console.sees("on-call @ night@mini").sees("scribe");
    assert!(!host.sh("ss -ltn").contains(":4999"));
    let mut console = Terminal::open(shell("exec opencomb --host mini"), 100, 30);
    console.sees("scribe").press("2").sees("support").press("v").sees("That needs root on mini");
}

#[test]
fn one_console_has_one_inbox_for_all_hosts_and_outlasts_a_frozen_one() {
    let Some(host) = Host::enter() else { return };
    let link = furnish(&host);
    let fill = r#"
        opencomb --host paris init; opencomb --host paris config set proxy.port 0; opencomb --host paris serve --detach
        for host in mini paris; do
            opencomb --host $host bee add scribe --brain command -- sh -c "$BRAIN"
            printf '# Work for %s\n$ seq -f "line %%g." 300; sleep 800\n' $host | opencomb --host $host mission new scribe -
        done
        mkdir -p .config/opencomb
        printf '\357\273\277hosts = ["mini", "paris", "nobody@mini"]\r\n' > .config/opencomb/console.toml"#;
    shell(fill).ok();
    let mut console = Terminal::open(shell("exec opencomb"), 100, 30);
    console.sees("✗ lost: cannot reach OpenComb on nobody@mini").sees("Work for mini").sees("Work for paris");
    assert!(!fs::exists("/home/laptop/own").unwrap());
    if console.screen().contains("@ paris") {
        console.press("O");
    }
    // Both are mission 1, and no key may act on the other host's from here.
    console.sees("@ mini").press("ij").sees("It waits on paris").press("a").sees(REFUSED);
    console.press("\r").sees("@ paris").sees("· on paris").sees("seq -f").press("a");
    console.sees("Confirm · on paris").press("y");
    console.until("one mission less", |screen| !screen.contains("seq -f") && !screen.contains("Confirm"));
    assert_eq!(json("--host mini mission show 1")["state"], "proposed");
    console.press("5").sees("line 300.").press("x").sees("Confirm · on paris").press("\x1b");
    console.until("no dialog", |screen| !screen.contains("Confirm")).press("\r").sees("Esc back");

    // With nothing getting through, whatever happens has waited for no round trip.
    link.freeze(true);
    console.press("\x1b[5~\x1b[5~").sees("line 240.").press("q4").sees("BRAIN");
    console
        .sees("▲ slow")
        .press("O")
        .sees("@ mini")
        .press("i")
        .sees("Work for mini")
        .sees("paris        ✗ lost");
    link.freeze(false);
    console.until("paris again", |screen| {
        screen.lines().any(|line| line.contains("paris") && line.contains("● up"))
    });
    console.press("O").sees("@ paris").press("5").sees("line 300.");
}
