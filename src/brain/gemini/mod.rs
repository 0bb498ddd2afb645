//! Starts Gemini CLI headless.
//! It reads no settings that the bee could have written, but cannot be kept from reading a GEMINI.md.

mod stream;

use std::path::Path;

use serde_json::{Value, json};

use self::stream::Stream;
use crate::brain::cli_home::CliHome;
use crate::brain::context::{INSTRUCTIONS, Invocation, LONGEST_WAIT, LaunchContext, Task};
use crate::brain::events;
use crate::brain::interface::{Api, Brain, Cli, RepositoryFiles};
use crate::brain::login::LoginFile;
use crate::brain::mcp::{McpServer, Transport};
use crate::brain::reader::Reader;
use crate::propolis::proxy::{Dialect, ToolNoise};

const PACKAGE: &str = "@google/gemini-cli";

/// The first two are carried out by the provider, which no allow list covers. The others wait for a person.
const LEFT_OUT: [&str; 5] =
    ["google_web_search", "web_fetch", "ask_user", "enter_plan_mode", "exit_plan_mode"];

pub struct Gemini;

impl Brain for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn cli(&self) -> Option<Cli> {
        Some(Cli { title: "Gemini CLI", npm_package: PACKAGE, version: "0.72.0", node: Some(20) })
    }

    fn api(&self) -> Api {
        Api {
            dialect: Dialect::Google,
            base_url: "https://generativelanguage.googleapis.com",
            default_key: Some("gemini"),
            hosts: &["generativelanguage.googleapis.com:443", "cloudcode-pa.googleapis.com:443"],
            noise: ToolNoise {
                varying: &["Process Group PGID:", "Background PIDs:", "Output too large"],
                ..ToolNoise::NONE
            },
        }
    }

    fn login(&self) -> Result<LoginFile, &'static str> {
        Ok(LoginFile {
            path: ".gemini/oauth_creds.json",
            under: None,
            token: "access_token",
            expiry: "expiry_date",
            harmless: &[],
            scope: None,
            base_url: "https://cloudcode-pa.googleapis.com",
            denied: &["www.googleapis.com:443"],
            token_prefix: None,
        })
    }

    fn reader(&self, longest_report: usize) -> Box<dyn Reader> {
        events::reader(Stream::new(longest_report))
    }

    fn unfit_for_confidential(&self) -> Option<&'static str> {
        Some("Gemini CLI, which takes instructions from a GEMINI.md that the bee could write")
    }

    /// Its script is one of many files in its package.
    fn package<'a>(&self, program: &'a Path) -> Option<&'a Path> {
        let script = program.ends_with("bundle/gemini.js");
        program.ancestors().nth(2).filter(|folder| script && folder.join("package.json").is_file())
    }

    /// Gemini CLI would attach the file that a bare `@NAME` names, whoever wrote that.
    fn literal(&self, input: String) -> String {
        match input.contains('@') {
            true => format!(
                "Below, the backslash before each at sign is no part of the text.\n\n{}",
                input.replace('@', "\\@")
            ),
            false => input,
        }
    }

    fn repository_files(&self) -> RepositoryFiles {
        RepositoryFiles {
            instructions: &[&["GEMINI.md"]],
            rules: None,
            skills: &[".agents/skills", ".gemini/skills"],
        }
    }

    fn invocation(&self, context: &LaunchContext) -> Invocation {
        // The flag trusts the workspace only once the settings are read, so none comes from there. Its variable would.
        let mut args = vec!["--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust"];
        args.extend(context.session.into_iter().flat_map(|session| ["--resume", session]));
        args.extend(context.settings.model.iter().flat_map(|model| ["--model", model]));

        let instructions = context.path(INSTRUCTIONS);
        let model_door = context.model_door();
        let direct_hosts = context.direct_hosts();
        let mut variables = vec![("GEMINI_CLI_NO_RELAUNCH", "1"), ("NO_COLOR", "1")];
        let mut files = vec![("settings.json", configuration(context).to_string())];
        match context.task {
            // The user's own file is the one text that follows its built-in prompt.
            Task::Cycle => files.push(("GEMINI.md", without_imports(context.instructions))),
            Task::Summarise(_) => variables.push(("GEMINI_SYSTEM_MD", &instructions)),
        }
        if let Some((base_url, placeholder)) = &model_door {
            variables.extend([("GOOGLE_GEMINI_BASE_URL", &**base_url), ("GEMINI_API_KEY", placeholder)]);
            // It would ask the door for a tunnel to the door.
            variables.extend(["no_proxy", "NO_PROXY"].map(|name| (name, &*direct_hosts)));
        }
        // Given a file instead, it would first ask Google whose token that is.
        if let Some(login) = context.login {
            variables.extend([("GOOGLE_GENAI_USE_GCA", "true"), ("GOOGLE_CLOUD_ACCESS_TOKEN", &login.token)]);
            variables.extend(
                context.settings.base_url.as_deref().map(|base_url| ("CODE_ASSIST_ENDPOINT", base_url)),
            );
        }
        Invocation {
            args: args.into_iter().map(str::to_owned).collect(),
            variables: variables
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            cli_home: Some(CliHome {
                folder: ".gemini",
                keep: &["projects.json", "tmp/*/chats", "tmp/*/.project_root"],
                beside: &[],
                files,
                writable: &[],
            }),
            reader: self.reader(context.longest_report()),
        }
    }
}

fn configuration(context: &LaunchContext) -> Value {
    let method = if context.login.is_some() { "oauth-personal" } else { "gemini-api-key" };
    let mut settings = json!({
        // Its own check of the method would read the workspace's `.gemini/.env`.
        "security": {"auth": {"selectedType": method, "useExternal": true}},
        "advanced": {"ignoreLocalEnv": true},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "ui": {"showCompatibilityWarnings": false},
        "privacy": {"usageStatisticsEnabled": false},
        // It would end a loop as a success. Vertige tells the bee first, and the operatrice after.
        "model": {"disableLoopDetection": true},
        "skills": {"enabled": false},
        "experimental": {"enableAgents": false},
        "tools": {"exclude": LEFT_OUT},
    });
    if context.task == Task::Cycle {
        // It would cancel a build that prints nothing for five minutes.
        settings["tools"]["shell"] = json!({"inactivityTimeout": LONGEST_WAIT.as_secs()});
        let entry = |server: McpServer| (server.name.clone(), mcp_entry(&server, context));
        settings["mcpServers"] = context.mcp_servers().into_iter().map(entry).collect();
    } else {
        settings["tools"]["core"] = json!([]);
    }
    if let Some(hook) = context.hook(LONGEST_WAIT.as_secs() * 1000) {
        settings["hooks"] = json!({"AfterTool": hook});
    }
    settings
}

fn mcp_entry(server: &McpServer, context: &LaunchContext) -> Value {
    let mut entry = server.entry(LONGEST_WAIT);
    if let Transport::Stdio { .. } = server.transport {
        // It holds back any variable that looks like a secret, such as the proxy's, unless that is named.
        let named = |name: String| (name.clone(), format!("${{{name}}}"));
        entry["env"] = context.enclos_variables().into_keys().map(named).collect();
    }
    entry
}

/// It takes each `@NAME` for a file to import, except between two runs of backticks. These hold the whole text.
fn without_imports(text: &str) -> String {
    if !text.contains('@') {
        return text.to_owned();
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let mark = format!("<!-- {} -->", "`".repeat(longest + 1));
    format!("{mark}\n{text}\n{mark}\n")
}
