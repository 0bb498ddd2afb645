//! Starts Claude Code headless.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::claude_stream::Stream;
use super::nest::Nest;
use super::{Briefing, INSTRUCTIONS, Invocation, Task, events, program};
use crate::model::records::BeeSettings;

/// Leaves out the tools that schedule work beyond the cycle, and the provider's search, which no allow list covers.
const TOOLS: &str = "Bash,Edit,Glob,Grep,NotebookEdit,Read,Task,WebFetch,Write";

/// Installed without its script, the npm package's `claude` only prints an error; the real one is in a package nearby.
pub(super) fn behind_npm_stub(stub: &Path) -> Option<PathBuf> {
    program::native(stub, "@anthropic-ai/claude-code", "claude")
}

/// A `command` brain gets these too.
pub(super) fn door_variables(briefing: &Briefing) -> Vec<(String, String)> {
    let Some((base_url, placeholder)) = &briefing.model else { return Vec::new() };
    vec![
        ("ANTHROPIC_BASE_URL".to_owned(), base_url.clone()),
        ("ANTHROPIC_API_KEY".to_owned(), (*placeholder).to_owned()),
    ]
}

pub(super) fn invocation(settings: &BeeSettings, briefing: &Briefing) -> Invocation {
    let instructions = briefing.path(INSTRUCTIONS);
    let (command, server_args) = briefing.tool("mcp");
    let servers = json!({"mcpServers": {"opencomb": {"command": command, "args": server_args}}}).to_string();
    let dollars = briefing.dollars.map(|dollars| format!("{:.4}", dollars.max(0.0001)));
    let hooks = briefing
        .hook()
        .map(|hook| json!({"hooks": {"PostToolUse": hook, "PostToolUseFailure": hook}}).to_string());

    let mut args = vec!["-p", "--output-format", "stream-json", "--verbose"];
    match briefing.task {
        Task::Cycle => args.extend([
            "--tools",
            TOOLS,
            "--mcp-config",
            &servers,
            "--append-system-prompt-file",
            &instructions,
        ]),
        Task::Summarise(_) => args.extend(["--tools", "", "--system-prompt-file", &instructions]),
    }
    // The enclos is the permission system. The bee can write settings files, so none is read.
    args.extend(["--dangerously-skip-permissions", "--setting-sources", "", "--strict-mcp-config"]);
    // With the snapshot on, a resumed session would keep its first Phares and mission.
    args.extend(["--system-prompt-snapshot", "off"]);
    args.extend(briefing.session.into_iter().flat_map(|session| ["--resume", session]));
    args.extend(settings.model.iter().flat_map(|model| ["--model", model]));
    args.extend(hooks.iter().flat_map(|hooks| ["--settings", hooks]));
    args.extend(dollars.iter().flat_map(|dollars| ["--max-budget-usd", dollars]));

    let switches = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_AUTOUPDATER",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
        // The carnet is its memory: sealed, within a budget, and never an instruction.
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    ];
    let mut variables = door_variables(briefing);
    variables.extend(switches.map(|name| (name.to_owned(), "1".to_owned())));
    variables.extend(
        briefing.login.and(settings.base_url.clone()).map(|url| ("ANTHROPIC_BASE_URL".to_owned(), url)),
    );
    Invocation {
        args: args.into_iter().map(str::to_owned).collect(),
        variables,
        nest: Some(Nest {
            folder: ".claude",
            keep: &["projects"],
            // It makes its own, and exits if it finds a damaged one.
            beside: &[".claude.json"],
            files: briefing
                .login
                .map(|login| (".credentials.json", login.copy.clone()))
                .into_iter()
                .collect(),
        }),
        reader: events::reader(Stream::new(briefing.longest_report())),
    }
}
