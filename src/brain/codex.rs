//! Starts Codex headless.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::codex_stream::Stream;
use super::nest::Nest;
use super::{Briefing, INSTRUCTIONS, Invocation, Task, events, program};
use crate::model::records::BeeSettings;

const KEY_VARIABLE: &str = "OPENCOMB_MODEL_KEY";

const SETTINGS: [&str; 14] = [
    "model_provider=\"opencomb\"",
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    // The bee can write all that these would load.
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
    "features.hooks=false",
    "features.plugins=false",
    // The carnet is its memory, and a mission its only goal.
    "features.memories=false",
    "features.goals=false",
    // No allow list covers what the provider does for it.
    "web_search=\"disabled\"",
    "features.image_generation=false",
    "features.apps=false",
    // A snapshot would keep a cycle's token in the bee's HOME.
    "features.shell_snapshot=false",
];

/// npm's `codex` only starts the real one, and needs Node to do so.
pub(super) fn behind_npm_launcher(launcher: &Path) -> Option<PathBuf> {
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-musl" };
    program::native(
        launcher,
        "@openai/codex",
        &format!("vendor/{}-{system}/bin/codex", std::env::consts::ARCH),
    )
}

/// The folder with the programs that Codex starts beside itself.
pub(super) fn package(program: &Path) -> Option<&Path> {
    program.ancestors().nth(2).filter(|folder| folder.join("codex-package.json").is_file())
}

pub(super) fn invocation(settings: &BeeSettings, briefing: &Briefing) -> Invocation {
    let (base_url, placeholder) = briefing.model.clone().unwrap_or_default();
    let (command, args) = briefing.tool("mcp");
    let provider = json!({"name": "OpenComb", "base_url": format!("{base_url}/v1"), "env_key": KEY_VARIABLE, "wire_api": "responses"});
    let own = [
        ("model_providers.opencomb", provider),
        // Unlike `developer_instructions`, a new file reaches a resumed session.
        ("model_instructions_file", briefing.path(INSTRUCTIONS).into()),
        match briefing.task {
            Task::Cycle => (
                "mcp_servers.opencomb",
                json!({"command": command, "args": args, "required": true, "startup_timeout_sec": 120}),
            ),
            Task::Summarise(_) => ("features.shell_tool", false.into()),
        },
    ];
    let own =
        own.iter().filter_map(|(name, value)| Some(format!("{name}={}", toml::Value::try_from(value).ok()?)));

    let mut args = vec!["exec"];
    args.extend(briefing.session.map(|_| "resume"));
    // The enclos is the sandbox. With no configuration of the user's, no project is trusted to bring its own.
    args.extend(["--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"]);
    args.extend(["--ignore-user-config", "--ignore-rules"]);
    args.extend(settings.model.iter().flat_map(|model| ["--model", model]));
    args.extend(briefing.session);
    args.push("-");
    let overrides =
        SETTINGS.map(str::to_owned).into_iter().chain(own).flat_map(|setting| ["-c".to_owned(), setting]);
    Invocation {
        args: args.into_iter().map(str::to_owned).chain(overrides).collect(),
        variables: vec![(KEY_VARIABLE.to_owned(), placeholder.to_owned())],
        nest: Some(Nest { folder: ".codex", keep: &["sessions"], beside: &[], files: Vec::new() }),
        reader: events::reader(Stream::new(briefing.longest_report())),
    }
}
