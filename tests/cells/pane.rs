//! The chat pane's commands, questions and long replies, over real SSH and with a real Gateway.
//! Each step goes on from the last, because they share the Gateway.

use std::fs;

use serde_json::json;

use crate::cell::{Cell, say};
use crate::host::Host;
use crate::provider::Provider;
use crate::sshd::{self, client};
use crate::support::{Outcome, Terminal};

#[test]
fn an_employee_picks_a_model_answers_questions_and_moves_files() {
    let Some(host) = Host::enter() else { return };
    sshd::start();
    let provider = Provider::start();
    let cell = host.add("support", &provider.options());
    host.opencomb(&["cell", "set", "support", "--model", "m1,org/m2", "--commands", "allow"]).ok();
    cell.write(
        "workspace/skills/triage/SKILL.md",
        "---\nname: triage\ndescription: Sort the tickets\n---\nSort.",
    );
    let _keeper = cell.keep();
    let mut pane = sshd::log_in("support");
    files_go_in_and_out_as_the_pane_says(&host, &cell, &mut pane);
    pane.sees("● needs login")
        .press("/login\r")
        .sees("API key")
        .paste("made-up-key")
        .press("\r")
        .sees("● ready");

    a_model_is_picked(&mut pane, &provider);
    commands_are_completed(&mut pane);
    let pane = questions_are_answered(pane, &provider);
    long_texts_are_whole_after_a_reconnection(pane);
}

fn files_go_in_and_out_as_the_pane_says(host: &Host, cell: &Cell, pane: &mut Terminal) {
    let shown = |pane: &mut Terminal, start: &str| {
        let screen = pane.sees(start).screen();
        screen[screen.find(start).unwrap()..].split('│').next().unwrap().trim().to_owned()
    };
    pane.sees("Ask something").press("/files\r");
    host.sh(&shown(pane, "sudo opencomb"));
    pane.press("\x03").sees("Ask something").press("/files\r");
    fs::write("/mnt/notes.pdf", "Notes").unwrap();
    cell.write("workspace/report.md", "Report");
    for start in ["scp notes.pdf", "scp support@"] {
        let line = shown(pane, start);
        client("scp", "support", &Vec::from_iter(line.split(' ').skip(1))).current_dir("/mnt").ok();
    }
    assert_eq!(fs::read_to_string(cell.home.join("workspace/notes.pdf")).unwrap(), "Notes");
    assert_eq!(fs::read_to_string("/mnt/report.md").unwrap(), "Report\n");
    pane.press("\x03");
}

fn a_model_is_picked(pane: &mut Terminal, provider: &Provider) {
    pane.press("\x0e").sees("─ m1 ╯").press("/mo\r").sees("● m1").press("j\r").sees("─ org/m2 ╯");
    say(pane, "SAY: *first* words").sees("  first words").sees("org/m2 · context 10% of 128k");
    assert_eq!(provider.requests().last().unwrap().body["model"], "org/m2");
    pane.sees("── SAY: *first* words");
    pane.press("/usage\r").sees("12 000 of 128 000 tokens").sees("12 000 tokens in").press("\x03");
}

fn commands_are_completed(pane: &mut Terminal) {
    pane.sees("Ask something").press("/tri").sees("Sort the tickets").press("\t").sees("/triage");
    pane.press("SAY: *by* a skill\r").sees("  by a skill");
    pane.until("an idle pane", |screen| !screen.contains("Ctrl-C stop"));
    pane.press("/nam\r").sees("│ /name").press("Tickets\r").sees("── Tickets");
}

fn questions_are_answered(mut pane: Terminal, provider: &Provider) -> Terminal {
    let ask = |pane: &mut Terminal, text: &str| {
        let options = json!([{"label": "Postgres", "description": "The usual"}, {"label": "SQLite"}]);
        let question = json!({"id": "base", "header": "Base", "question": text, "options": options});
        let call = json!({"id": "ask_user", "args": {"questions": [question]}});
        say(pane, &format!("CALL: tool_call {call}")).sees(&format!("“{text}” Ctrl-Y to answer"));
        assert_eq!(pane.screen().matches(&format!("ask_user  {text}")).count(), 1, "{}", pane.screen());
    };
    let was_told = |pane: &mut Terminal, text: &str| {
        pane.until("the turn's end", |screen| {
            screen.contains("Ask something") && !screen.contains("Ctrl-C stop")
        });
        let told = provider.requests().last().unwrap().body.to_string();
        assert!(told.contains(text), "no {text} in {told}");
    };
    ask(&mut pane, "Which base?");
    drop(pane);
    let mut pane = sshd::log_in("support");
    pane.sees("waiting for you").press("\x19").sees("The usual").press("\x1b[B").sees("▶ SQLite").press("\r");
    was_told(&mut pane, "Base: SQLite");
    ask(&mut pane, "And then?");
    pane.paste("MariaDB").press("\r");
    was_told(&mut pane, "Base: MariaDB");
    ask(&mut pane, "Really?");
    pane.press("\x19").sees("The usual").press("\x18");
    was_told(&mut pane, "no_answer");
    pane
}

/// OpenClaw cuts a history's texts at 8 000 characters, and leaves out a message of over 128 KiB.
fn long_texts_are_whole_after_a_reconnection(mut pane: Terminal) {
    let cases = [
        ("RUN: seq 9000; echo 3 failed | tr a-z A-Z; exit 1", "│ 3 FAILED"),
        ("LONG: 3000", "the end"),
        ("LONG: 40000", "the end"),
    ];
    for (order, end) in cases {
        say(pane.press("\x0e").sees("Hello"), order).sees(end);
        pane.until("an idle pane", |screen| !screen.contains("Ctrl-C stop"));
        drop(pane);
        pane = sshd::log_in("support");
        pane.sees("● ready").sees(&format!("── {order}")).sees(end);
        assert!(!order.starts_with("RUN") || pane.screen().contains("✗ exec"), "{}", pane.screen());
    }
}
