//! One bee, `scribe`, with a real CLI, on a host whose supervisor is an ordinary user's.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::host::{Host, OPERATRICE};
use crate::support::anthropic::{self, INPUT_TOKENS, OUTPUT_TOKENS, Reply};
use crate::support::http::{Request, Server};
use crate::support::{KEY, Outcome, claude, gemini, openai, prefix, tool};

pub const PHARE: &str = "Ne pousse jamais sur « main » : 日本語.";

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
}

impl Cli {
    /// As npm links it.
    pub fn program(self) -> PathBuf {
        match self {
            Self::Claude => claude(),
            Self::Codex => tool("codex-0.177.3/node_modules/.bin/codex"),
            Self::Gemini => tool("gemini-0.72.0/node_modules/.bin/gemini"),
        }
    }

    pub fn shell(self, command: &str) -> Reply {
        match self {
            Self::Claude => anthropic::bash(command),
            Self::Codex => Reply::Call("exec_command", json!({"cmd": command, "yield_time_ms": 30_000})),
            Self::Gemini => Reply::Call("run_shell_command", json!({"command": command})),
        }
    }

    pub fn carnet(self, text: &str) -> Reply {
        let name = if self == Self::Gemini { "mcp_opencomb_carnet" } else { "mcp__opencomb__carnet" };
        Reply::Call(name, json!({"text": text}))
    }

    pub fn provider(self, script: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static) -> Server {
        if self == Self::Claude {
            return anthropic::model(false, script);
        }
        let count = AtomicUsize::new(0);
        Server::start(false, move |request, out| {
            gemini::aside(request, out).or_else(|| prefix::refuse(request, out)).unwrap_or_else(|| {
                let number = count.fetch_add(1, Ordering::SeqCst);
                match (self, script(request, number)) {
                    (Self::Codex, reply) => openai::answer(out, number, reply),
                    (_, reply) => gemini::answer(out, request, reply),
                }
            })
        })
    }
}

pub struct Rig {
    pub host: Host,
    pub cli: Cli,
    pub provider: Server,
}

impl Rig {
    /// With no bee yet.
    pub fn bare(cli: Cli, script: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static) -> Self {
        let mut host = Host::owned_by(OPERATRICE);
        host.restart();
        Self { host, cli, provider: cli.provider(script) }
    }

    pub fn keyed(cli: Cli, script: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static) -> Self {
        let rig = Self::bare(cli, script);
        rig.set_secret("provider", KEY);
        rig.adding("--key provider").ok();
        rig
    }

    pub fn adding(&self, flags: &str) -> std::process::Command {
        let (cli, url) = (self.cli, self.provider.url());
        let mut command =
            self.run(&format!("bee add scribe --brain {cli} --base-url {url} {flags} --program"));
        command.arg(cli.program());
        command
    }

    /// The bodies of the calls that carry the conversation.
    pub fn turns(&self) -> Vec<String> {
        let turn =
            |request: &Request| self.cli != Cli::Gemini || request.line.contains(":streamGenerateContent");
        self.provider.requests().into_iter().filter(turn).map(|request| request.body.to_string()).collect()
    }

    /// For each turn, `t` if it holds `text`, else `.`.
    pub fn told(&self, text: &str) -> String {
        self.turns().iter().map(|turn| if turn.contains(text) { 't' } else { '.' }).collect()
    }

    #[track_caller]
    pub fn assert_counted(&self, cycle: u32, replies: u64) {
        let cycle = self.json(&format!("cycle show {cycle}"));
        assert_eq!(
            [&cycle["input_tokens"], &cycle["output_tokens"]],
            [replies * INPUT_TOKENS, replies * OUTPUT_TOKENS].map(Value::from).each_ref()
        );
    }

    /// Waits for the bee to be in `state`, and gives its rest, which must be from `vital`.
    #[track_caller]
    pub fn rests(&self, state: &str, vital: &str) -> Value {
        let rest = self.until("bee show scribe", |bee| bee["state"] == state)["rest"].take();
        assert_eq!(rest["vital"], vital);
        rest
    }

    pub fn reached_out(&self) -> bool {
        self.json("bee show scribe")["teinte"] != "none"
    }
}

impl Deref for Rig {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

pub fn summarising(request: &Request) -> bool {
    request.body.to_string().contains("You keep the memory")
}
