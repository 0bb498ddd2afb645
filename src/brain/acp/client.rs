//! The client's side of one launch: greets the agent, opens a session, and sends one prompt.
//! It does no I/O, so it is read like any other brain's output. The protocol's own crate would want the pipes, and
//! would add more to the build than these few messages are worth.

use serde_json::{Value, json};

use super::updates::Updates;
use super::{model_choice, requests};
use crate::base::{json, text};
use crate::brain::events::{Emit, text_of};
use crate::brain::reader::{Conclusion, Dialogue, Reader, StreamEvent};
use crate::model::records::LineKind;

const VERSION: u64 = 1;
const LONGEST_MESSAGE: usize = 16 << 20;
/// Of a message that is too long, this much is enough to see its method.
const HEAD: usize = 256;
const LONGEST_SESSION_ID: usize = 256;
/// Before its first answer. More show a program that was started in another mode.
const MOST_STRAY_LINES: usize = 200;
const LOGIN_REQUIRED: i64 = -32000;
const CHECK_THE_MODE: &str = "check the arguments that start it in ACP mode, as in `opencode acp`";

#[derive(Default)]
pub(super) struct Setup {
    /// The working folder, as the agent sees it.
    pub folder: String,
    pub servers: Vec<Value>,
    /// The one to go on with.
    pub session: Option<String>,
    pub model: Option<String>,
    /// The agent reads the file of instructions by itself.
    pub has_instructions: bool,
    pub has_tools: bool,
    pub longest_report: usize,
}

/// The request whose answer is awaited.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Greeting,
    Authenticating,
    Opening,
    ChoosingModel,
    Working,
}

#[derive(Default)]
pub(super) struct Client {
    setup: Setup,
    prompt: String,
    stage: Stage,
    last_id: u64,
    /// The answer to `initialize`.
    agent: Value,
    session: String,
    updates: Updates,
    tried_key: bool,
    cancelled: bool,
    stray_lines: usize,
    /// In the pieces of a line that is too long.
    skipping: bool,
    conclusion: Option<Conclusion>,
}

impl Client {
    pub fn new(setup: Setup) -> Self {
        Self { setup, ..Self::default() }
    }

    fn request(&mut self, stage: Stage, method: &str, params: Value) -> String {
        (self.stage, self.last_id) = (stage, self.last_id + 1);
        line(json!({"id": self.last_id, "method": method, "params": params}))
    }

    fn ask(&mut self, stage: Stage, method: &str, params: Value, emit: Emit) {
        emit(StreamEvent::Send(&self.request(stage, method, params)));
    }

    fn end(&mut self, conclusion: Conclusion, emit: Emit) {
        self.updates.flush(emit);
        self.conclusion.get_or_insert(conclusion);
        emit(StreamEvent::Result);
    }

    fn fail(&mut self, cause: &str, emit: Emit) {
        self.end(Conclusion::failed(cause), emit);
    }

    fn message(&mut self, message: &Value, emit: Emit) {
        let (id, params) = (&message["id"], &message["params"]);
        match message["method"].as_str() {
            // What comes before the prompt is the history of a loaded session, which earlier cycles have logged.
            Some("session/update") if self.stage != Stage::Working => {}
            Some("session/update") if params["sessionId"] != *self.session => {}
            Some("session/update") => self.updates.take(&params["update"], emit),
            Some(_) if id.is_null() => {}
            Some(method) => {
                self.updates.flush(emit);
                let rights = requests::Rights { has_tools: self.setup.has_tools, cancelled: self.cancelled };
                match requests::answer(id, method, params, rights, emit) {
                    Some(answer) => emit(StreamEvent::Send(&line(answer))),
                    None => self.fail("the agent sent a request whose id is too long to answer", emit),
                }
            }
            None if self.conclusion.is_some() => {}
            // An error with no id is about a request that the agent could not read, and only one is under way.
            None if !message["error"].is_null() && (id.is_null() || *id == self.last_id) => {
                self.refused(&message["error"], emit)
            }
            None if *id == self.last_id => self.answered(&message["result"], emit),
            None => {}
        }
    }

    fn answered(&mut self, result: &Value, emit: Emit) {
        match self.stage {
            Stage::Greeting if result["protocolVersion"] != VERSION => {
                let version = text::shorten(&result["protocolVersion"].to_string(), 20);
                let cause = format!(
                    "the agent speaks version {version} of the Agent Client Protocol; use one that speaks version {VERSION}"
                );
                self.fail(&cause, emit)
            }
            Stage::Greeting => {
                self.agent = result.clone();
                self.open(emit)
            }
            Stage::Authenticating => self.open(emit),
            Stage::Opening => self.opened(result, emit),
            Stage::ChoosingModel => self.work(emit),
            Stage::Working => self.stopped(text_of(&result["stopReason"]), emit),
        }
    }

    fn refused(&mut self, error: &Value, emit: Emit) {
        let said = error_text(error);
        // Some agents give that code to any error of theirs.
        let needs_login = error["code"] == LOGIN_REQUIRED
            && (self.stage != Stage::Working || said.to_lowercase().contains("auth"));
        if needs_login
            && self.stage == Stage::Opening
            && let Some(method) = self.key_method().filter(|_| !self.tried_key)
        {
            self.tried_key = true;
            return self.ask(Stage::Authenticating, "authenticate", json!({"methodId": method}), emit);
        }
        let cause = match self.stage {
            // If it does need a login, it says so again for the fresh session.
            Stage::Opening if self.setup.session.is_some() => return self.lose_session(emit),
            _ if needs_login || self.stage == Stage::Authenticating => format!(
                "the agent needs a login; give the bee --key or --base-url, and have the agent use \
                 OPENAI_BASE_URL and OPENAI_API_KEY. It said: {said}"
            ),
            Stage::Opening => format!("the agent opened no session: {said}"),
            Stage::ChoosingModel => format!("the agent refused the bee's --model: {said}"),
            Stage::Working => format!("the agent failed: {said}"),
            _ => format!("the program refused the protocol's greeting; {CHECK_THE_MODE}. It said: {said}"),
        };
        self.fail(&cause, emit);
    }

    /// A way to log in that takes a key from the environment, and so needs no person.
    fn key_method(&self) -> Option<String> {
        let ids = self.agent["authMethods"].as_array()?.iter().map(|method| text_of(&method["id"]));
        let with_key = ids.filter(|id| id.to_lowercase().replace(['-', '_'], "").contains("apikey"));
        with_key.min_by_key(|id| !id.contains("openai")).map(str::to_owned)
    }

    /// How the agent goes on with an earlier session, if it can. Resuming replays nothing.
    fn reopening(&self) -> Option<&'static str> {
        let offers = &self.agent["agentCapabilities"];
        if offers["sessionCapabilities"]["resume"].is_object() {
            Some("session/resume")
        } else {
            (offers["loadSession"] == true).then_some("session/load")
        }
    }

    fn open(&mut self, emit: Emit) {
        if self.agent["agentCapabilities"]["mcpCapabilities"]["http"] != true {
            for server in self.setup.servers.extract_if(.., |server| server["type"] == "http") {
                let line =
                    format!("the MCP server {} is left out: this agent takes none by URL", server["name"]);
                emit(StreamEvent::Line(LineKind::Error, &line));
            }
        }
        let mut params = json!({"cwd": self.setup.folder, "mcpServers": self.setup.servers});
        let method = match (&self.setup.session, self.reopening()) {
            (None, _) => "session/new",
            (Some(_), None) => return self.lose_session(emit),
            (Some(session), Some(method)) => {
                params["sessionId"] = json!(session);
                method
            }
        };
        self.ask(Stage::Opening, method, params, emit);
    }

    /// Our input holds only what is new to that session, so a fresh one needs another launch.
    fn lose_session(&mut self, emit: Emit) {
        self.end(
            Conclusion { session_lost: true, ..Conclusion::failed("the agent has lost its session") },
            emit,
        );
    }

    fn opened(&mut self, result: &Value, emit: Emit) {
        self.session = self.setup.session.clone().unwrap_or_else(|| text_of(&result["sessionId"]).to_owned());
        if self.session.is_empty() || self.session.len() > LONGEST_SESSION_ID {
            let cause =
                format!("the agent gave its session no id, or one of over {LONGEST_SESSION_ID} bytes");
            return self.fail(&cause, emit);
        }
        let Some(model) = self.setup.model.clone() else { return self.work(emit) };
        match model_choice::request(result, &model) {
            Ok(Some((method, mut params))) => {
                params["sessionId"] = json!(self.session);
                self.ask(Stage::ChoosingModel, method, params, emit)
            }
            Ok(None) => {
                let note = "the agent offers no choice of model, so --model reaches it only as OPENAI_MODEL";
                emit(StreamEvent::Line(LineKind::Note, note));
                self.work(emit)
            }
            Err(error) => self.fail(&error.to_string(), emit),
        }
    }

    /// The session is named only now, since it is then taken to have seen the input.
    fn work(&mut self, emit: Emit) {
        emit(StreamEvent::Started);
        if self.reopening().is_some() {
            emit(StreamEvent::Session(&self.session));
        }
        let about = &self.agent["agentInfo"];
        let name = about["title"].as_str().or(about["name"].as_str()).unwrap_or("ACP agent");
        let name = text::shorten(format!("{name} {}", text_of(&about["version"])).trim_end(), 80);
        emit(StreamEvent::Line(
            LineKind::Note,
            &text::one_line(&format!("{name} · session {}", self.session)),
        ));
        let params = json!({"sessionId": self.session, "prompt": [{"type": "text", "text": self.prompt}]});
        self.ask(Stage::Working, "session/prompt", params, emit);
    }

    fn stopped(&mut self, reason: &str, emit: Emit) {
        let failure = match reason {
            "end_turn" => None,
            "max_tokens" => Some("the agent stopped at its model's limit of tokens".to_owned()),
            "max_turn_requests" => Some("the agent stopped at its own limit of model calls".to_owned()),
            "refusal" => Some("the agent refused to go on".to_owned()),
            "cancelled" => Some("the agent's turn was cancelled".to_owned()),
            other => Some(format!("the agent stopped for an unknown reason, `{}`", text::shorten(other, 40))),
        };
        let conclusion = Conclusion::reporting(self.updates.last_message(), self.setup.longest_report);
        self.end(Conclusion { failure, ..conclusion }, emit);
    }

    /// Only an update can be left out: the agent, or we, would wait for ever after any other message.
    fn too_long(&mut self, start: &str, emit: Emit) {
        let (head, mib) = (&start[..start.floor_char_boundary(HEAD)], LONGEST_MESSAGE >> 20);
        if !head.replace('\\', "").contains("\"session/update\"") {
            self.fail(&format!("the agent wrote a line of over {mib} MiB"), emit);
        } else if self.stage == Stage::Working {
            emit(StreamEvent::Line(LineKind::Note, &format!("an update of over {mib} MiB is not shown")));
        }
    }

    fn stray(&mut self, line: &str, emit: Emit) {
        emit(StreamEvent::Line(LineKind::Output, line));
        self.stray_lines += 1;
        if self.stage == Stage::Greeting && self.stray_lines == MOST_STRAY_LINES {
            self.fail(
                &format!("the program does not speak the Agent Client Protocol; {CHECK_THE_MODE}"),
                emit,
            );
        }
    }
}

impl Reader for Client {
    fn longest_line(&self) -> usize {
        LONGEST_MESSAGE
    }

    fn read(&mut self, line: &str, whole: bool, emit: Emit) {
        // Only the last piece of a line is shorter than the limit, less a cut character.
        let was_skipping = std::mem::replace(&mut self.skipping, !whole && line.len() + 4 > LONGEST_MESSAGE);
        if !whole {
            return if !was_skipping {
                self.too_long(line, emit)
            };
        }
        match json::read(line.trim_start_matches('\u{feff}')) {
            Ok(message) if ["method", "result", "error"].iter().any(|field| message.get(field).is_some()) => {
                self.message(&message, emit)
            }
            _ if line.trim().is_empty() => {}
            _ => self.stray(line, emit),
        }
    }

    fn conclude(&mut self, exit_code: i32) -> Conclusion {
        let conclusion = self.conclusion.take().unwrap_or_else(|| match self.stage {
            Stage::Greeting => Conclusion::failed(&format!(
                "the program exited with code {exit_code} before it answered; {CHECK_THE_MODE}"
            )),
            stage => Conclusion {
                session_lost: stage == Stage::Opening,
                ..Conclusion::silent("the agent", exit_code)
            },
        });
        Conclusion { session_cost: self.updates.session_cost, ..conclusion }
    }

    fn dialogue(&mut self) -> Option<&mut dyn Dialogue> {
        Some(self)
    }
}

impl Dialogue for Client {
    /// The protocol has no system prompt, so the instructions open the message.
    fn begin(&mut self, instructions: &str, input: &str) -> String {
        self.prompt =
            if self.setup.has_instructions { input.to_owned() } else { format!("{instructions}\n{input}") };
        let params = json!({
            "protocolVersion": VERSION,
            "clientCapabilities": {"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false},
            "clientInfo": {"name": "opencomb", "title": "OpenComb", "version": env!("CARGO_PKG_VERSION")},
        });
        self.request(Stage::Greeting, "initialize", params)
    }

    fn interrupt(&mut self) -> Option<String> {
        self.cancelled = true;
        (self.stage == Stage::Working && self.conclusion.is_none())
            .then(|| line(json!({"method": "session/cancel", "params": {"sessionId": self.session}})))
    }

    fn give_up_if_silent(&mut self) -> bool {
        if self.stage == Stage::Greeting {
            let cause = format!("the program never answered the protocol's greeting; {CHECK_THE_MODE}");
            self.conclusion.get_or_insert(Conclusion::failed(&cause));
        }
        self.stage == Stage::Greeting
    }

    fn finish(&mut self, emit: Emit) {
        self.updates.flush(emit);
    }
}

fn line(mut message: Value) -> String {
    message["jsonrpc"] = json!("2.0");
    format!("{message}\n")
}

/// Agents often leave the cause in `data`, under a message such as "Internal error".
fn error_text(error: &Value) -> String {
    let (message, data) = (error["message"].as_str().or(error.as_str()).unwrap_or_default(), &error["data"]);
    let detail = [data, &data["details"], &data["message"]].into_iter().find_map(Value::as_str);
    match detail.filter(|detail| !message.contains(detail)) {
        Some(detail) => format!("{message}: {detail}"),
        None => message.to_owned(),
    }
}
