//! Starts Claude Code headless.
//! It reads no settings that the bee could have written.

mod stream;

use std::path::{Path, PathBuf};

use serde_json::{Map, json};

use self::stream::Stream;
use crate::brain::cli_home::CliHome;
use crate::brain::context::{INSTRUCTIONS, Invocation, LONGEST_WAIT, LaunchContext, MCP_STARTUP, Task};
use crate::brain::interface::{Api, Brain, Cli, RepositoryFiles};
use crate::brain::login::LoginFile;
use crate::brain::mcp::McpServer;
use crate::brain::reader::Reader;
use crate::brain::{events, program};

const PACKAGE: &str = "@anthropic-ai/claude-code";
const SERVERS: &str = "mcp.json";

/// Leaves out the tools that wait for a person or schedule work beyond the cycle, and the provider's search, which no
/// allow list covers.
const TOOLS: &str = "Bash,Edit,Glob,Grep,NotebookEdit,Read,Task,WebFetch,Write";

pub struct Claude;

impl Brain for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn cli(&self) -> Option<Cli> {
        Some(Cli { title: "Claude Code", npm_package: PACKAGE, version: "2.1.358", node: None })
    }

    fn api(&self) -> Api {
        Api::ANTHROPIC
    }

    fn login(&self) -> Result<LoginFile, &'static str> {
        Ok(LoginFile {
            path: ".claude/.credentials.json",
            under: Some("claudeAiOauth"),
            token: "accessToken",
            expiry: "expiresAt",
            harmless: &["subscriptionType", "rateLimitTier"],
            scope: Some("user:inference"),
            base_url: Api::ANTHROPIC.base_url,
            denied: &[],
            token_prefix: Some("sk-ant-oat"),
        })
    }

    fn stops_on_interrupt(&self) -> bool {
        true
    }

    fn reports_compaction(&self) -> bool {
        true
    }

    fn reader(&self, longest_report: usize) -> Box<dyn Reader> {
        events::reader(Stream::new(longest_report))
    }

    /// Installed without its script, the npm package's `claude` only prints an error; the real one is in a package nearby.
    fn behind_launcher(&self, stub: &Path) -> Option<PathBuf> {
        program::native(stub, PACKAGE, "claude")
    }

    fn repository_files(&self) -> RepositoryFiles {
        RepositoryFiles {
            instructions: &[&["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"]],
            rules: Some(".claude/rules"),
            skills: &[".claude/skills"],
        }
    }

    fn invocation(&self, context: &LaunchContext) -> Invocation {
        let instructions = context.path(INSTRUCTIONS);
        let servers = context.path(SERVERS);
        let dollars = context.dollars.map(|dollars| format!("{:.4}", dollars.max(0.0001)));
        // WebFetch would first ask Anthropic about each host, which the door refuses.
        let mut settings = json!({"skipWebFetchPreflight": true});
        if let Some(hook) = context.hook(LONGEST_WAIT.as_secs()) {
            let compacted = json!([{"matcher": "compact", "hooks": hook[0]["hooks"]}]);
            settings["hooks"] = json!({"PostToolUse": hook, "PostToolUseFailure": hook, "SubagentStart": hook, "SessionStart": compacted});
        }
        let settings = settings.to_string();

        let mut args = vec!["-p", "--output-format", "stream-json", "--verbose"];
        match context.task {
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
        // A snapshot is kept in the session's file, where the bee could rewrite it.
        args.extend(["--system-prompt-snapshot", "off"]);
        args.extend(context.session.into_iter().flat_map(|session| ["--resume", session]));
        args.extend(context.settings.model.iter().flat_map(|model| ["--model", model]));
        args.extend(["--settings", &settings]);
        args.extend(dollars.iter().flat_map(|dollars| ["--max-budget-usd", dollars]));

        let switches = [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_AUTOUPDATER",
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
            // The carnet is its memory: sealed, within a budget, and never an instruction.
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
        ];
        let mut variables = context.anthropic_variables();
        let temporary = context.enveloppe.temporary_inside(context.contrat);
        variables.extend(temporary.map(|path| ("CLAUDE_CODE_TMPDIR".to_owned(), path.display().to_string())));
        variables.extend(context.defaults([
            ("MCP_TIMEOUT", MCP_STARTUP.as_millis().to_string()),
            // It would give up after three 529s. The supervisor decides how long an outage is waited for.
            ("CLAUDE_CODE_RETRY_WATCHDOG", "1".to_owned()),
        ]));
        if matches!(context.task, Task::Cycle) {
            // The model could ask for no more than ten minutes for a command.
            variables
                .extend(context.defaults([("BASH_MAX_TIMEOUT_MS", LONGEST_WAIT.as_millis().to_string())]));
        }
        variables.extend(switches.map(|name| (name.to_owned(), "1".to_owned())));
        variables.extend(
            context
                .login
                .and(context.settings.base_url.clone())
                .map(|url| ("ANTHROPIC_BASE_URL".to_owned(), url)),
        );
        let subscription = context.login.filter(|login| login.copy.is_none());
        variables
            .extend(subscription.map(|login| ("CLAUDE_CODE_OAUTH_TOKEN".to_owned(), login.token.clone())));
        Invocation {
            args: args.into_iter().map(str::to_owned).collect(),
            variables,
            cli_home: Some(CliHome {
                folder: ".claude",
                keep: &["projects"],
                // It makes its own, and exits if it finds a damaged one.
                beside: &[".claude.json"],
                files: context
                    .login
                    .and_then(|login| Some((".credentials.json", login.copy.as_ref()?.to_string())))
                    .into_iter()
                    .chain([(SERVERS, mcp_config(&context.mcp_servers()))])
                    .collect(),
                writable: &[],
            }),
            reader: self.reader(context.longest_report()),
        }
    }
}

fn mcp_config(servers: &[McpServer]) -> String {
    let entry = |server: &McpServer| (server.name.clone(), server.entry(LONGEST_WAIT));
    json!({"mcpServers": servers.iter().map(entry).collect::<Map<_, _>>()}).to_string()
}
