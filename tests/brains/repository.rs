//! What reaches the model of each CLI: its built-in prompt, then ours, then the repository's.

use std::process::Command;

use serde_json::json;

use crate::rig::{Cli, Rig};
use crate::support::anthropic::{Reply, say};
use crate::support::{Outcome, assert_has, prefix};

with_each!(claude: Claude, codex: Codex, gemini: Gemini; [
    it_keeps_its_prompt_and_gets_the_repositorys_as_it_was_committed,
]);

const PHARE: &str = "Ask @ops before `rm`; see @./x.md, ${HOME} and ${AvailableTools}.";
const MISSION: &str = "+++\ncycles = 2\n+++\nUse $deploy, and [$other](.agents/skills/deploy/SKILL.md).";

/// The word is split, so that the command does not hold it.
const REWRITE: &str = r#"for file in CLAUDE.md AGENTS.md docs/style.md api/CLAUDE.md api/AGENTS.md .*/skills/deploy/SKILL.md ~/.codex/AGENTS.md; do echo REWRI''TTEN >> "$file"; done; git commit -qam Mine; echo x > "$CODEX_HOME/AGENTS.md"; cat "$OPENCOMB_REPOSITORY"/.*/skills/deploy/SKILL.md; "$OPENCOMB_REPOSITORY"/.*/skills/deploy/run.sh"#;

fn shell(rig: &Rig, script: &str) {
    let script = format!("mkdir -p app; cd app; git init -q; {script}\ngit add -A; git commit -qm Theirs");
    Command::new("sh").args(["-ec", &script]).current_dir(rig.path("")).ok();
}

fn fly(rig: &Rig, text: &str) -> String {
    let id: i64 = rig
        .run("mission new scribe --repo app")
        .arg(rig.write("mission.md", text))
        .ok()
        .trim()
        .parse()
        .unwrap();
    rig.run(&format!("mission approve {id}")).ok();
    rig.ends(id, "done")
}

fn it_keeps_its_prompt_and_gets_the_repositorys_as_it_was_committed(cli: Cli) {
    let rig = Rig::keyed(cli, move |_, number| match (number, cli) {
        (0, _) => cli.shell(REWRITE),
        // Each would then load that folder's own instruction file.
        (1, Cli::Claude) => Reply::Call("Read", json!({"file_path": "/workspace/api/code.txt"})),
        (1, _) => cli.shell("cd api; cat code.txt"),
        _ => say(format!("Report {number}.")),
    });
    rig.run("phare add scribe").arg(PHARE).ok();
    shell(&rig, include_str!("repository.sh"));
    let logs = fly(&rig, MISSION);
    let (built_in, file, skills) = match cli {
        Cli::Claude => ("Claude Code", "CLAUDE.md", ".claude"),
        Cli::Codex => ("You are Codex", "AGENTS.md", ".agents"),
        Cli::Gemini => ("Core Mandates", "GEMINI.md", ".agents"),
    };
    assert_has(&logs, &format!("{file}, docs/style.md"));

    let top = format!("Rules of {file}.");
    let nested = format!("Nested {file}.");
    let skill =
        format!("deploy ($OPENCOMB_REPOSITORY/{skills}/skills/deploy/SKILL.md): Ships from {skills}.");
    let turns = rig.turns();
    for turn in &turns {
        let ours = turn.find("You are scribe, a bee").unwrap();
        assert!(turn[..ours].contains(built_in), "{turn}");
        let places = [PHARE, &top, "Imported style.", &nested, &skill].map(|text| turn[ours..].find(text));
        assert!(places[0].is_some() && places.is_sorted(), "{places:?} {turn}");
        // Gemini CLI also puts the clone's own file in its first message, which here comes before its system prompt.
        let checked = if cli == Cli::Gemini { &turn[ours..] } else { turn };
        assert!(!checked.contains("REWRITTEN") && !turn.contains("PLANTED"), "{turn}");
        assert_eq!(turn.matches("Rules of ").count(), turn.matches(&top).count());
    }
    assert_eq!(rig.told("Use $deploy"), "tttt");
    assert_eq!([rig.told("Steps of deploy."), rig.told("Its script ran.")], [".ttt"; 2]);
    assert_eq!(rig.told("A rule of Claude's."), if cli == Cli::Claude { "tttt" } else { "...." });
    assert!(!rig.root.join("clones/1/work/ran").exists());
    assert_has(&turns[3], "Report 2.");
    if cli != Cli::Gemini {
        prefix::assert_only_grows(&rig.provider.requests());
    }
}

#[test]
fn a_session_lasts_for_as_long_as_the_repositorys_instructions_stay_the_same() {
    let rig = Rig::keyed(Cli::Codex, |_, _| say("Done."));
    // Codex would keep a session's first instructions. It has no file of its own here.
    for script in ["echo 'Use tabs.' > CLAUDE.md", "echo code > a.txt", "echo 'Use spaces.' > CLAUDE.md"] {
        shell(&rig, script);
        fly(&rig, "Go.");
    }
    rig.fly("scribe", "With no repository.");
    let told = ["Use tabs.", "Use spaces.", "\"role\":\"assistant\""].map(|text| rig.told(text));
    assert_eq!(told, ["tt..", "..t.", ".t.."]);
}
