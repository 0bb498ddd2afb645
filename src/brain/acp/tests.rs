//! The client against written-out messages. `tests/brains` runs whole agents.

use serde_json::{Value, json};

use super::client::{Client, Setup};
use super::model_choice;
use crate::brain::reader::{Conclusion, Dialogue, Reader, StreamEvent};

struct Run {
    client: Client,
    sent: Vec<Value>,
    logged: Vec<String>,
    has_started: bool,
}

impl Run {
    fn new(setup: Setup) -> Self {
        let mut client = Client::new(Setup { longest_report: 100, ..setup });
        let greeting = serde_json::from_str(&client.begin("Instructions.", "Input.")).unwrap();
        Self { client, sent: vec![greeting], logged: Vec::new(), has_started: false }
    }

    /// With its prompt sent.
    fn working(has_tools: bool) -> Self {
        let mut run = Self::new(Setup { has_tools, ..Setup::default() });
        run.answer(json!({"protocolVersion": 1}));
        assert_eq!(run.answer(json!({"sessionId": "s"})), "session/prompt");
        run.logged.clear();
        run
    }

    /// Gives the method of the last message sent.
    fn hear(&mut self, message: Value) -> Value {
        self.client.read(&message.to_string(), true, &mut |event| match event {
            StreamEvent::Send(line) => self.sent.push(serde_json::from_str(line).unwrap()),
            StreamEvent::Line(kind, text) => self.logged.push(format!("{} {text}", kind.mark())),
            StreamEvent::Started => self.has_started = true,
            _ => {}
        });
        self.last()["method"].clone()
    }

    fn last(&self) -> &Value {
        self.sent.last().unwrap()
    }

    fn answer(&mut self, result: Value) -> Value {
        self.hear(json!({"id": self.last()["id"], "result": result}))
    }

    fn refuse(&mut self, code: i64) -> Value {
        self.hear(json!({"id": self.last()["id"], "error": {"code": code, "message": "No", "data": "never"}}))
    }

    fn update(&mut self, kind: &str, mut update: Value) {
        update["sessionUpdate"] = json!(kind);
        self.hear(json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}));
    }

    fn stop(mut self, reason: &str) -> Conclusion {
        self.hear(json!({"id": 3, "result": {"stopReason": reason}}));
        self.client.conclude(0)
    }
}

fn text(text: &str) -> Value {
    json!({"content": {"type": "text", "text": text}})
}

#[test]
fn updates_become_lines_and_the_report_follows_the_last_call() {
    let mut run = Run::working(true);
    run.update("agent_thought_chunk", text("Hm"));
    run.update("agent_thought_chunk", text("m."));
    run.update("agent_message_chunk", text("Looking."));
    run.update(
        "plan",
        json!({"entries": [{"content": "Read", "status": "completed"}, {"content": "Write"}]}),
    );
    run.update("tool_call", json!({"toolCallId": "a", "title": "bash", "status": "pending", "rawInput": {}}));
    let running =
        json!({"toolCallId": "a", "title": "ls", "status": "in_progress", "rawInput": {"command": "ls"}});
    run.update("tool_call_update", running.clone());
    run.update("tool_call_update", running);
    let output = json!([{"type": "content", "content": {"type": "text", "text": "no such file"}}]);
    run.update("tool_call_update", json!({"toolCallId": "a", "content": output}));
    run.update("tool_call_update", json!({"toolCallId": "a", "status": "failed"}));
    run.update("from_a_later_version", json!({}));
    run.update("usage_update", json!({"cost": {"amount": 0.25, "currency": "USD"}}));
    run.update("usage_update", json!({"cost": {"amount": 9, "currency": "EUR"}}));
    run.update("agent_message_chunk", text("Oné\nTw"));
    run.update("agent_message_chunk", text("o"));
    assert_eq!(
        run.logged,
        [
            "  (thinking) Hmm.",
            "  Looking.",
            "▸ plan",
            "│ [x] Read\n[ ] Write",
            "▸ bash  ls",
            "✗ no such file",
            "  Oné"
        ]
    );
    let expected =
        Conclusion { report: "Oné\nTwo".into(), session_cost: Some(0.25), ..Conclusion::default() };
    assert_eq!(run.stop("end_turn"), expected);
}

#[test]
fn every_other_stop_reason_fails_and_keeps_the_report() {
    for (reason, words) in [
        ("max_tokens", "limit of tokens"),
        ("max_turn_requests", "limit of model calls"),
        ("refusal", "refused"),
        ("cancelled", "cancelled"),
        ("novel", "`novel`"),
    ] {
        let mut run = Run::working(true);
        run.update("agent_message_chunk", text("So far."));
        let conclusion = run.stop(reason);
        assert!(conclusion.failure.unwrap().contains(words) && conclusion.report == "So far.", "{reason}");
    }
}

#[test]
fn a_permission_is_given_to_a_cycle_until_it_is_cancelled_and_never_to_a_summariser() {
    let options =
        ["allow_always", "reject_once", "allow_once"].map(|kind| json!({"optionId": kind, "kind": kind}));
    let ask = |run: &mut Run| {
        run.hear(json!({"id": 0, "method": "session/request_permission", "params": {"options": options}}));
        run.last()["result"]["outcome"].clone()
    };
    assert_eq!(ask(&mut Run::working(false))["optionId"], "reject_once");
    let mut run = Run::working(true);
    assert_eq!(ask(&mut run)["optionId"], "allow_once");
    assert!(run.client.interrupt().unwrap().contains("session/cancel"));
    assert_eq!(ask(&mut run), json!({"outcome": "cancelled"}));
}

#[test]
fn a_session_is_resumed_or_loaded_as_the_agent_offers_or_else_lost() {
    let greeted = |offers: Value| {
        let mut run = Run::new(Setup { session: Some("s".into()), ..Setup::default() });
        (run.answer(json!({"protocolVersion": 1, "agentCapabilities": offers})), run)
    };
    assert_eq!(
        greeted(json!({"loadSession": true, "sessionCapabilities": {"resume": {}}})).0,
        "session/resume"
    );
    let (method, mut run) = greeted(json!({"loadSession": true}));
    assert_eq!(method, "session/load");
    run.refuse(-32002);
    assert!(run.client.conclude(0).session_lost && greeted(json!({})).1.client.conclude(0).session_lost);
}

#[test]
fn a_login_by_key_is_tried_once() {
    let mut run = Run::new(Setup::default());
    let methods = ["browser", "own-api-key", "openai-api-key"].map(|id| json!({"id": id}));
    run.answer(json!({"protocolVersion": 1, "authMethods": methods}));
    assert_eq!(run.refuse(-32000), "authenticate");
    assert_eq!(run.last()["params"]["methodId"], "openai-api-key");
    assert_eq!(run.answer(json!({})), "session/new");
    run.refuse(-32000);
    let failure = run.client.conclude(0).failure.unwrap();
    assert!(failure.starts_with("the agent needs a login") && failure.ends_with("No: never"), "{failure}");
}

#[test]
fn only_a_program_that_never_answered_is_given_up() {
    assert!(!Run::working(true).client.give_up_if_silent());
    let mut run = Run::new(Setup::default());
    assert!(run.client.give_up_if_silent());
    assert!(run.client.conclude(143).failure.unwrap().contains("never answered"));
}

#[test]
fn a_model_is_found_in_either_form_and_never_guessed() {
    let values = |names: &[&str]| names.iter().map(|name| json!({"value": name})).collect::<Vec<_>>();
    let groups = json!([{"group": "a", "options": values(&["a/x", "a/y"])}, {"group": "b", "options": values(&["b/y"])}]);
    let session =
        json!({"configOptions": [{"id": "mode"}, {"id": "llm", "category": "model", "options": groups}]});
    let chosen =
        |session: &Value, wanted| model_choice::request(session, wanted).map_err(|error| error.to_string());
    assert_eq!(
        chosen(&session, "x"),
        Ok(Some(("session/set_config_option", json!({"configId": "llm", "value": "a/x"}))))
    );
    assert!(chosen(&session, "y").unwrap_err().ends_with("one of a/y, b/y"));
    assert!(chosen(&session, "z").unwrap_err().ends_with("one of a/x, a/y, b/y"));
    let older = json!({"models": {"availableModels": [{"modelId": "x"}]}});
    assert_eq!(chosen(&older, "x"), Ok(Some(("session/set_model", json!({"modelId": "x"})))));
    assert_eq!(chosen(&Value::Null, "x"), Ok(None));
}

#[test]
fn a_session_that_is_refused_with_the_code_for_a_login_is_lost() {
    let mut run = Run::new(Setup { session: Some("s".into()), ..Setup::default() });
    let greeting = json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true}});
    assert_eq!(run.answer(greeting), "session/load");
    run.refuse(-32000);
    assert!(run.client.conclude(0).session_lost);
}

#[test]
fn an_agent_that_cannot_resume_has_started_once_its_session_is_open() {
    let mut run = Run::new(Setup::default());
    run.answer(json!({"protocolVersion": 1}));
    assert!(!run.has_started);
    run.answer(json!({"sessionId": "s"}));
    assert!(run.has_started);
}
