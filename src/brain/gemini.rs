//! Starts Gemini CLI headless.

use std::path::Path;

use serde_json::{Value, json};

use super::gemini_stream::Stream;
use super::nest::Nest;
use super::{Briefing, INSTRUCTIONS, Invocation, Task, events};
use crate::model::records::BeeSettings;

/// The first two are carried out by the provider, which no allow list covers. The others wait for a person.
const LEFT_OUT: [&str; 5] =
    ["google_web_search", "web_fetch", "ask_user", "enter_plan_mode", "exit_plan_mode"];

/// Its script is one of many files in its package.
pub(super) fn package(program: &Path) -> Option<&Path> {
    let script = program.ends_with("bundle/gemini.js");
    program.ancestors().nth(2).filter(|folder| script && folder.join("package.json").is_file())
}

/// Gemini CLI would attach the file that a bare `@NAME` names, whoever wrote that.
pub(super) fn literal(input: String) -> String {
    match input.contains('@') {
        true => format!(
            "Below, the backslash before each at sign is no part of the text.\n\n{}",
            input.replace('@', "\\@")
        ),
        false => input,
    }
}

pub(super) fn invocation(settings: &BeeSettings, briefing: &Briefing) -> Invocation {
    // The flag trusts the workspace only once the settings are read, so none comes from there. Its variable would.
    let mut args = vec!["--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust"];
    args.extend(briefing.session.into_iter().flat_map(|session| ["--resume", session]));
    args.extend(settings.model.iter().flat_map(|model| ["--model", model]));

    let instructions = briefing.path(INSTRUCTIONS);
    let mut variables =
        vec![("GEMINI_SYSTEM_MD", &*instructions), ("GEMINI_CLI_NO_RELAUNCH", "1"), ("NO_COLOR", "1")];
    if let Some((base_url, placeholder)) = &briefing.model {
        variables.extend([("GOOGLE_GEMINI_BASE_URL", &**base_url), ("GEMINI_API_KEY", placeholder)]);
        // It would ask the door for a tunnel to the door.
        variables.extend(["no_proxy", "NO_PROXY"].map(|name| (name, &*briefing.direct)));
    }
    // Given a file instead, it would first ask Google whose token that is.
    if let Some(login) = briefing.login {
        variables.extend([("GOOGLE_GENAI_USE_GCA", "true"), ("GOOGLE_CLOUD_ACCESS_TOKEN", &login.token)]);
        variables.extend(settings.base_url.as_deref().map(|base_url| ("CODE_ASSIST_ENDPOINT", base_url)));
    }
    Invocation {
        args: args.into_iter().map(str::to_owned).collect(),
        variables: variables.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        nest: Some(Nest {
            folder: ".gemini",
            keep: &["projects.json", "tmp/*/chats", "tmp/*/.project_root"],
            beside: &[],
            files: vec![("settings.json", configuration(briefing))],
        }),
        reader: events::reader(Stream::new(briefing.longest_report())),
    }
}

fn configuration(briefing: &Briefing) -> Value {
    let method = if briefing.login.is_some() { "oauth-personal" } else { "gemini-api-key" };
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
    if briefing.task == Task::Cycle {
        let (command, args) = briefing.tool("mcp");
        settings["mcpServers"] = json!({"opencomb": {"command": command, "args": args}});
    } else {
        settings["tools"]["core"] = json!([]);
    }
    if let Some(hook) = briefing.hook() {
        settings["hooks"] = json!({"AfterTool": hook});
    }
    settings
}
