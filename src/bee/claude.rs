//! Starts Claude Code headless.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::claude_stream::Stream;
use super::{Briefing, INSTRUCTIONS, Invocation, Task};
use crate::protocol::BeeSettings;

pub(super) const BASE_URL: &str = "https://api.anthropic.com";

/// Leaves out the tools that schedule work beyond the cycle, and the provider's search, which no allow list covers.
const TOOLS: &str = "Bash,Edit,Glob,Grep,NotebookEdit,Read,Task,WebFetch,Write";

pub(super) fn find(asked: Option<&Path>) -> Result<PathBuf> {
    let program = match asked {
        Some(path) if path.is_absolute() => path.to_owned(),
        name => which::which(name.unwrap_or(Path::new("claude"))).ok().context(
            "Claude Code is not on the supervisor's PATH; run `npm install -g @anthropic-ai/claude-code`, \
             or give the bee `--program PATH`",
        )?,
    };
    Ok(behind_npm_stub(&program).unwrap_or(program))
}

/// Installed without its script, the npm package's `claude` only prints an error; the real one is in a package nearby.
fn behind_npm_stub(program: &Path) -> Option<PathBuf> {
    let real = program.canonicalize().ok()?;
    let package = real.parent()?.parent().filter(|package| package.ends_with("@anthropic-ai/claude-code"))?;
    let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let native = format!("claude-code-{system}-{processor}/claude");
    let scopes = [package.parent()?.to_owned(), package.join("node_modules/@anthropic-ai")];
    scopes.into_iter().map(|scope| scope.join(&native)).find(|path| path.is_file())
}

pub(super) fn invocation(settings: &BeeSettings, briefing: &Briefing) -> Invocation {
    let instructions = briefing.path(INSTRUCTIONS);
    let (command, server_args) = briefing.tool_server();
    let servers = json!({"mcpServers": {"opencomb": {"command": command, "args": server_args}}}).to_string();
    let dollars = briefing.dollars.map(|dollars| format!("{:.4}", dollars.max(0.0001)));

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
    args.extend(dollars.iter().flat_map(|dollars| ["--max-budget-usd", dollars]));

    let switches = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_AUTOUPDATER",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
        // The carnet is its memory: sealed, within a budget, and never an instruction.
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    ];
    Invocation {
        args: args.into_iter().map(str::to_owned).collect(),
        variables: switches.into_iter().map(|name| (name.to_owned(), "1".to_owned())).collect(),
        reader: Box::new(Stream::new(briefing.longest_report())),
    }
}
