//! Starts Claude Code headless.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::claude_stream::Stream;
use super::{Briefing, Invocation};
use crate::protocol::BeeSettings;

pub(super) const BASE_URL: &str = "https://api.anthropic.com";
pub(super) const DEFAULT_KEY: &str = "anthropic";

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
    let instructions = briefing.instructions.display().to_string();
    let mut args = vec!["-p", "--output-format", "stream-json", "--verbose", "--tools", TOOLS];
    // The enclos is the permission system. The bee can write settings files, so none is read.
    args.extend(["--dangerously-skip-permissions", "--setting-sources", "", "--strict-mcp-config"]);
    // With the snapshot on, a resumed session would keep its first Phares and mission.
    args.extend(["--append-system-prompt-file", &instructions, "--system-prompt-snapshot", "off"]);
    args.extend(briefing.session.into_iter().flat_map(|session| ["--resume", session]));
    args.extend(settings.model.iter().flat_map(|model| ["--model", model]));

    let quiet = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_AUTOUPDATER",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    ];
    Invocation {
        args: args.into_iter().map(str::to_owned).collect(),
        variables: quiet.into_iter().map(|name| (name.to_owned(), "1".to_owned())).collect(),
        stdin: format!("{}{}", briefing.memory, order(briefing)),
        reader: Box::new(Stream::default()),
    }
}

/// The session's history keeps this message, and so shows what each earlier turn was for.
fn order(briefing: &Briefing) -> String {
    let id = briefing.mission.terms().mission;
    match briefing.mission.run() {
        1 => {
            format!("Carry out mission {id} now, keeping to your Phares.\n\n{}\n", briefing.mission.orders())
        }
        run => format!("Go on with mission {id}, keeping to your Phares. This is its cycle {run}.\n"),
    }
}
