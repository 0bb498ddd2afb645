//! Points OpenCode at the door, which it would not use for a model that is not in its own catalogue.
//! Each of its own variables is a default, which the bee's own `--env` replaces.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::client::Setup;
use crate::brain::cli_home::CliHome;
use crate::brain::context::{INSTRUCTIONS, LONGEST_WAIT, LaunchContext, Task};
use crate::model::records::BeeSettings;

/// Larger than the script that npm leaves when it may not run the package's own installer.
const SMALLEST_PROGRAM: u64 = 1 << 16;
/// Where OpenCode's ACP side calls the rest of it.
const OWN_SERVER: &str = "127.0.0.1:4096";
/// A server with one model takes any name.
const ANY_MODEL: &str = "default";

const SWITCHES: [&str; 5] = [
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
    // Settings, instructions and skills that the bee could have written.
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
];

pub(super) fn is_run_by(settings: &BeeSettings) -> bool {
    settings.program.as_deref().and_then(Path::file_stem).is_some_and(|name| name == "opencode")
}

/// The program for this platform, if `found` is npm's placeholder for it.
pub(super) fn behind_placeholder(found: &Path) -> Option<PathBuf> {
    let real = found.canonicalize().ok().filter(|real| real.ends_with("opencode-ai/bin/opencode.exe"))?;
    let package = real
        .ancestors()
        .nth(2)
        .filter(|_| real.metadata().is_ok_and(|file| file.len() < SMALLEST_PROGRAM))?;
    let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    [package.parent()?.to_owned(), package.join("node_modules")]
        .into_iter()
        .map(|place| place.join(format!("opencode-{system}-{processor}/bin/opencode")))
        .find(|path| path.is_file())
}

/// Adds its variables, and tells `setup` what they have settled.
pub(super) fn configure(
    context: &LaunchContext,
    variables: &mut Vec<(String, String)>,
    setup: &mut Setup,
) -> CliHome {
    let mut defaults = SWITCHES.map(|name| (name, "1".to_owned())).to_vec();
    if !["OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT"].iter().any(|name| context.bee_sets(name)) {
        let configuration = configuration(context);
        setup.model = configuration["model"].as_str().map(str::to_owned).or(setup.model.take());
        setup.has_instructions = true;
        defaults.push(("OPENCODE_CONFIG_CONTENT", configuration.to_string()));
    }
    variables.extend(context.defaults(defaults));
    // A rule for the host's loopback sends all of loopback to the proxy, and OpenCode could not reach itself.
    let direct_hosts = format!("{},{OWN_SERVER}", context.direct_hosts());
    variables.extend(["no_proxy", "NO_PROXY"].map(|name| (name.to_owned(), direct_hosts.clone())));
    // Without these two it asks npm for its plugin kit at each start, which would be a request for a host.
    let lock = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
    CliHome {
        folder: ".config/opencode",
        keep: &[],
        beside: &[".opencode"],
        files: vec![("node_modules", "{}".into()), ("package-lock.json", lock.to_string())],
        writable: &[],
    }
}

fn configuration(context: &LaunchContext) -> Value {
    let mut configuration = json!({
        "share": "disabled",
        // They then follow its own system prompt, which its compaction keeps.
        "instructions": [context.path(INSTRUCTIONS)],
        // A title would cost a model call, and nobody reads it.
        "agent": {"title": {"disable": true}},
        "experimental": {"mcp_timeout": LONGEST_WAIT.as_millis() as u64},
        "permission": if context.task == Task::Cycle { "allow" } else { "deny" },
    });
    let (Some(provider_url), Some((door, _))) = (context.provider_url, context.model_door()) else {
        return configuration;
    };
    // It speaks to these two in their own APIs, and knows their models' limits and prices.
    let host = provider_url.split('/').nth(2).unwrap_or_default();
    let id = match host {
        "api.anthropic.com" => "anthropic",
        "api.openai.com" => "openai",
        _ => "opencomb",
    };
    let mut provider =
        json!({"options": {"baseURL": format!("{door}/v1"), "apiKey": "{env:ANTHROPIC_API_KEY}"}});
    let mut model = context.settings.model.as_deref();
    if id == "opencomb" {
        provider["npm"] = json!("@ai-sdk/openai-compatible");
        model = model.or(Some(ANY_MODEL));
    } else {
        model = model.map(|model| model.strip_prefix(&format!("{id}/")).unwrap_or(model));
    }
    if let Some(model) = model {
        provider["models"] = json!({model: {}});
        configuration["model"] = json!(format!("{id}/{model}"));
    }
    configuration["enabled_providers"] = json!([id]);
    configuration["provider"] = json!({id: provider});
    configuration
}
