//! Starts Codex headless.
//! It reads no configuration that the bee could have written.

mod config;
mod mentions;
mod stream;

use std::path::{Path, PathBuf};

use serde_json::json;

use self::stream::Stream;
use crate::brain::cli_home::CliHome;
use crate::brain::context::{INSTRUCTIONS, Invocation, LaunchContext, Task};
use crate::brain::interface::{Api, Brain, Cli, RepositoryFiles};
use crate::brain::login::LoginFile;
use crate::brain::reader::Reader;
use crate::brain::{events, program};
use crate::propolis::proxy::{Dialect, ToolNoise};

const PACKAGE: &str = "@openai/codex";

/// It reads an `AGENTS.md` of that folder again at each step, so the folder is read-only but for `WRITABLE`.
const FOLDER: &str = ".codex";
const WRITABLE: &[&str] =
    &["sessions/", "thread-writer-locks/", "tmp/", "log/", "installation_id", "models_cache.json"];

const KEY_VARIABLE: &str = "OPENCOMB_MODEL_KEY";

const SETTINGS: [&str; 14] = [
    "model_provider=\"opencomb\"",
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    // The bee can write all that these would load.
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
    "features.plugins=false",
    // Nobody would answer. It has our `ask`.
    "tools.experimental_request_user_input.enabled=false",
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

pub struct Codex;

impl Brain for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn cli(&self) -> Option<Cli> {
        Some(Cli { title: "Codex", npm_package: PACKAGE, version: "0.177.3", node: None })
    }

    /// Unlike `--version`, this loads its configuration.
    fn trial(&self) -> Option<&'static [&'static str]> {
        Some(&["features", "list"])
    }

    fn mac_preferences(&self) -> Option<&'static str> {
        Some("com.openai.codex")
    }

    fn api(&self) -> Api {
        Api {
            dialect: Dialect::OpenAi,
            base_url: "https://api.openai.com",
            default_key: Some("openai"),
            hosts: &["api.openai.com:443", "chatgpt.com:443"],
            noise: ToolNoise {
                varying: &[
                    "Chunk ID:",
                    "Wall time",
                    "chunk_id",
                    "wall_time_seconds",
                    "Original token count",
                    "original_token_count",
                ],
                running_lines: &["Process running with session ID", "Script running with cell ID"],
                running_fields: &["session_id", "timed_out"],
                notes_from: None,
            },
        }
    }

    fn login(&self) -> Result<LoginFile, &'static str> {
        Err("a Codex login cannot be mounted, since its very token names its owner")
    }

    fn reader(&self, longest_report: usize) -> Box<dyn Reader> {
        events::reader(Stream::new(longest_report))
    }

    /// npm's `codex` only starts the real one, and needs Node to do so.
    fn behind_launcher(&self, launcher: &Path) -> Option<PathBuf> {
        let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-musl" };
        program::native(launcher, PACKAGE, &format!("vendor/{}-{system}/bin/codex", std::env::consts::ARCH))
    }

    /// The folder with the programs that Codex starts beside itself.
    fn package<'a>(&self, program: &'a Path) -> Option<&'a Path> {
        program.ancestors().nth(2).filter(|folder| folder.join("codex-package.json").is_file())
    }

    fn literal(&self, input: String) -> String {
        mentions::unlinked(&input)
    }

    fn repository_files(&self) -> RepositoryFiles {
        RepositoryFiles {
            instructions: &[&["AGENTS.override.md"], &["AGENTS.md"]],
            rules: None,
            skills: &[".agents/skills", ".codex/skills"],
        }
    }

    fn invocation(&self, context: &LaunchContext) -> Invocation {
        let (base_url, placeholder) = context.model_door().unwrap_or_default();
        let provider = json!({"name": "OpenComb", "base_url": format!("{base_url}/v1"), "env_key": KEY_VARIABLE, "wire_api": "responses"});
        let mut own = vec![("model_providers.opencomb", provider)];
        if context.task != Task::Cycle {
            // A summariser needs none of the built-in prompt, which this replaces.
            own.push(("model_instructions_file", context.path(INSTRUCTIONS).into()));
            own.push(("features.shell_tool", false.into()));
        }
        let own = own
            .iter()
            .filter_map(|(name, value)| Some(format!("{name}={}", toml::Value::try_from(value).ok()?)));

        let mut args = vec!["exec"];
        args.extend(context.session.map(|_| "resume"));
        // The enclos is the sandbox. Our configuration trusts no project, so the only hook is ours.
        args.extend(["--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"]);
        args.extend(["--ignore-rules", "--dangerously-bypass-hook-trust"]);
        args.extend(context.settings.model.iter().flat_map(|model| ["--model", model]));
        args.extend(context.session);
        args.push("-");
        let overrides =
            SETTINGS.map(str::to_owned).into_iter().chain(own).flat_map(|setting| ["-c".to_owned(), setting]);
        let config = if context.task == Task::Cycle { config::for_cycle(context) } else { String::new() };
        let in_home = context.enveloppe.home_inside(&context.contrat.home).join(FOLDER);
        Invocation {
            args: args.into_iter().map(str::to_owned).chain(overrides).collect(),
            variables: vec![
                (KEY_VARIABLE.to_owned(), placeholder.to_owned()),
                ("CODEX_HOME".to_owned(), context.path(FOLDER)),
                ("CODEX_SQLITE_HOME".to_owned(), in_home.display().to_string()),
            ],
            cli_home: Some(CliHome {
                folder: FOLDER,
                keep: &["sessions"],
                beside: &[],
                files: vec![("config.toml", config)],
                writable: WRITABLE,
            }),
            reader: self.reader(context.longest_report()),
        }
    }
}
