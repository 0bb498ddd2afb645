//! Events and keys in; the screen and the effects out.

mod commands;
mod questions;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use jiff::Timestamp;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use serde_json::json;

use super::composer::{LARGEST_DRAFT, content};
use super::event::{Effect, Event, Message};
use super::keys::{Place, TABLE};
use super::state::{Login, Page, State};
use super::{update, view};
use crate::cell::gateway::{
    self, Approval, Choice, Conversation, Decision, Ending, Entry, Gateway, History, Model, Progress,
    Question, Questions, ToolCall,
};
use crate::cell::login::DeviceCode;
use crate::model::ids::MissionId;
use crate::protocol::{Mission, OpenBee};
use crate::ui::kit::{Input, Key, Preferences};

const OPEN: &str = "agent:main:open";
const HOSTILE: &str = "日本語 👩\u{200d}💻 e\u{301} \x1b[2J\r\u{202e}";

struct Pane(State);

impl Pane {
    /// Connected at 80x24, with two conversations and one bee.
    fn new() -> Self {
        let theme = Preferences::default().styles().unwrap();
        let mut pane = Self(State::new(&Gateway::example(), theme, Timestamp::UNIX_EPOCH, 0));
        pane.on(Event::Input(Input::Resize(80, 24)));
        pane.connect(History::default());
        pane.list_missions(&[1]);
        pane
    }

    fn connect(&mut self, history: History) {
        self.connect_with(history, Vec::new());
    }

    fn connect_with(&mut self, history: History, questions: Vec<Questions>) {
        let listed = |key: &str| Conversation {
            key: key.into(),
            title: Some(HOSTILE.into()),
            updated: None,
            busy: false,
        };
        let conversations = vec![listed(OPEN), listed("agent:main:other")];
        let effects =
            self.on(Event::Connected { conversations, approvals: Vec::new(), questions, needs_login: false });
        self.answer(&effects, history);
    }

    fn answer(&mut self, effects: &[Effect], history: History) {
        let Some(&Effect::LoadHistory { ticket, .. }) = effects.last() else { panic!("{effects:?}") };
        self.on(Event::History { ticket, history: Ok(history) });
    }

    fn list_missions(&mut self, ids: &[i64]) {
        let mission = |id| {
            let fields = json!({
                "id": id, "state": "proposed", "bee": "scribe", "title": HOSTILE, "author": "support", "revision": 1,
                "sha256": "", "teinte": "none", "cycles": 1, "minutes": 1, "runs": 0,
                "created": Timestamp::UNIX_EPOCH,
            });
            serde_json::from_value::<Mission>(fields).unwrap()
        };
        let bee = OpenBee { name: "scribe".parse().unwrap(), about: HOSTILE.into() };
        self.on(Event::Missions(Ok((vec![bee], ids.iter().map(mission).collect()))));
    }

    fn on(&mut self, event: Event) -> Vec<Effect> {
        update(&mut self.0, event)
    }

    /// `^x` is Ctrl-X, `⏎` is Enter, `⎋` is Esc, `⇥` and `⇤` are Tab and Shift-Tab, `⇞` and `⇟` turn pages.
    fn keys(&mut self, keys: &str) -> Vec<Effect> {
        let (mut effects, mut held) = (Vec::new(), KeyModifiers::NONE);
        for character in keys.chars() {
            let code = match character {
                '^' => {
                    held = KeyModifiers::CONTROL;
                    continue;
                }
                '⏎' => KeyCode::Enter,
                '⎋' => KeyCode::Esc,
                '⇥' => KeyCode::Tab,
                '⇤' => KeyCode::BackTab,
                '↑' => KeyCode::Up,
                '↓' => KeyCode::Down,
                '⇞' => KeyCode::PageUp,
                '⇟' => KeyCode::PageDown,
                other => KeyCode::Char(other),
            };
            let key = KeyEvent::new(code, std::mem::replace(&mut held, KeyModifiers::NONE));
            effects.extend(self.on(Event::Input(Input::Key(key))));
        }
        effects
    }

    fn send(&mut self, keys: &str) -> Message {
        let Some(Effect::Send { message, .. }) = self.keys(&format!("{keys}⏎")).pop() else {
            panic!("not sent")
        };
        message
    }

    fn turn(&mut self, run: &str, progress: Progress) -> Vec<Effect> {
        self.on(Event::Gateway(gateway::Event::Turn { conversation: OPEN.into(), run: run.into(), progress }))
    }

    fn ask(&mut self, id: &str, command: &str) -> Approval {
        let approval = Approval {
            id: id.into(),
            conversation: OPEN.into(),
            action: command.into(),
            context: vec![HOSTILE.into()],
            decisions: vec![Decision::AllowOnce, Decision::Deny],
            expires: None,
        };
        self.on(Event::Gateway(gateway::Event::ApprovalAsked(approval.clone())));
        approval
    }

    fn draw(&self, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| view::view(&self.0, frame)).unwrap();
        let rows = terminal.backend().buffer().content.chunks(width.max(1).into());
        rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>() + "\n").collect()
    }

    fn screen(&self) -> String {
        self.draw(self.0.size.width, self.0.size.height)
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        assert!(self.screen().contains(text), "no {text:?} in:\n{}", self.screen());
    }
}

fn question(text: &str, labels: &[&str]) -> Question {
    let choice = |label: &&str| Choice { label: (*label).into(), description: format!("About {label}") };
    Question {
        text: text.into(),
        choices: labels.iter().map(choice).collect(),
        takes_text: true,
        ..Question::default()
    }
}

fn questions(id: &str, list: Vec<Question>) -> Questions {
    Questions { id: id.into(), conversation: OPEN.into(), list, expires: None }
}

fn model(id: &str) -> Model {
    Model { id: id.into(), name: id.into(), is_default: false }
}

fn every_page() -> Vec<Pane> {
    let open = |keys: &str| {
        let mut pane = Pane::new();
        let call = ToolCall { name: HOSTILE.into(), output: Some(HOSTILE.into()), ..ToolCall::default() };
        let entries =
            [Entry::Employee, Entry::Assistant, Entry::Failure].map(|entry| entry(HOSTILE.repeat(3)));
        pane.connect(History {
            entries: [&entries[..], &[Entry::Tool(call)]].concat(),
            ..History::default()
        });
        pane.ask("1", HOSTILE);
        pane.on(Event::Input(Input::Paste(HOSTILE.into())));
        pane.keys(keys);
        pane.on(Event::LoginCode(DeviceCode { url: "https://login.example".into(), code: "ABCD".into() }));
        pane
    };
    let mut typing_key = open("");
    typing_key.0.go(Page::Login(Login::TypingKey));
    let command = |keys: &str| {
        let mut pane = Pane::new();
        let usage = gateway::Usage { model: HOSTILE.into(), ..Default::default() };
        let asked = questions("1", vec![question(HOSTILE, &[HOSTILE; 4])]);
        pane.connect_with(History { usage, ..History::default() }, vec![asked]);
        pane.keys(keys);
        let skill = gateway::SkillCommand { name: format!("z{HOSTILE}"), description: HOSTILE.into() };
        pane.on(Event::Skills(Ok(vec![skill])));
        pane.on(Event::Models(Ok(vec![model(HOSTILE)])));
        pane.on(Event::FileAccess(Err(HOSTILE.into())));
        pane
    };
    ["", "^o", "^y", "^p", "^p⏎", "^pn", "^pn^f", "^l", "^g"]
        .into_iter()
        .map(open)
        .chain([typing_key])
        .chain(["/", "/z", "/model⏎", "/usage⏎", "/files⏎", "^y"].map(command))
        .collect()
}

#[test]
fn a_paste_fires_nothing_on_any_page() {
    for mut pane in every_page() {
        let page = pane.0.page.clone();
        assert_eq!(pane.on(Event::Input(Input::Paste("a\ny\nq\n\u{11}".into()))), []);
        assert_eq!(pane.0.page, page);
    }
}

#[test]
fn every_page_is_safe_at_any_size_and_shows_hostile_text_as_text() {
    for mut pane in every_page() {
        for (width, height) in
            [0, 1, 3, 23, 24, 25, 41, 200].into_iter().flat_map(|w| [0, 1, 9, 10, 11, 50].map(|h| (w, h)))
        {
            pane.draw(width, height);
            pane.on(Event::Input(Input::Resize(width, height)));
            pane.keys("⇞⇟");
            let screen = pane.screen();
            assert!(!screen.contains(['\x1b', '\r', '\u{202e}']));
            // A bare escape would be dropped, and the rest of its sequence printed.
            assert!(width < 200 || !screen.contains(" [2J"), "{screen}");
            let is_whole = |row: &str| !row.starts_with('│') || row.ends_with('│');
            assert!(screen.lines().all(is_whole), "{screen}");
        }
    }
}

#[test]
fn no_key_of_a_page_with_a_text_field_types_a_character() {
    let typing = [Place::Chat, Place::Menu, Place::Question, Place::Propose, Place::Login, Place::Everywhere];
    let mut keys = TABLE.iter().filter(|row| typing.contains(&row.place)).flat_map(|row| row.keys);
    assert!(!keys.any(|key| matches!(key, Key::Char(_))));
}

#[test]
fn an_approval_that_arrives_leaves_the_keyboard_with_the_draft() {
    let mut pane = Pane::new();
    pane.keys("sa");
    pane.ask("1", "rm -r notes");
    assert_eq!(pane.keys("y an"), []);
    assert_eq!(content(&pane.0.composer.editor), "say an");
    pane.shows("1 command to approve. Ctrl-Y to review");
}

#[test]
fn an_answer_goes_to_the_command_on_screen_or_nowhere() {
    let mut pane = Pane::new();
    pane.ask("1", "ls");
    let second = pane.ask("2", "rm -r notes");
    pane.keys("^y");
    pane.on(Event::Gateway(gateway::Event::ApprovalSettled { id: "1".into() }));
    assert_eq!(pane.keys("y"), []);
    pane.shows("no longer waits");
    assert_eq!(pane.keys("⎋^ya"), [], "this request cannot be allowed for good");
    assert_eq!(pane.keys("n"), [Effect::Decide(second, Decision::Deny)]);
}

#[test]
fn a_long_command_can_be_allowed_only_once_its_end_is_shown() {
    let mut pane = Pane::new();
    let approval = pane.ask("1", &format!("ls{}rm -r notes", "\n".repeat(30)));
    assert_eq!(pane.keys("^yy"), []);
    pane.shows("read them to allow it");
    pane.keys("⇟");
    pane.shows("$ rm -r notes");
    assert_eq!(pane.keys("y"), [Effect::Decide(approval, Decision::AllowOnce)]);
}

#[test]
fn a_draft_survives_a_failed_send_and_cannot_arrive_twice() {
    let mut pane = Pane::new();
    let first = pane.send("one^jtwo");
    pane.on(Event::Sent { run: first.run.clone(), outcome: Err("lost".into()), refused: false });
    pane.on(Event::Disconnected("Reconnecting…".into()));
    assert_eq!(pane.keys("⏎"), []);
    assert!(content(&pane.0.composer.editor) == "one\ntwo" && pane.0.thread.entries.is_empty());

    pane.connect(History::default());
    assert_eq!(pane.send(""), first);
    pane.keys("three");
    pane.on(Event::Sent { run: first.run.clone(), outcome: Err("draining".into()), refused: true });
    pane.shows("Not sent: draining");
    assert_eq!(content(&pane.0.composer.editor), "one\ntwo\nthree");
    assert_ne!(pane.send("").run, first.run);
}

#[test]
fn each_conversation_keeps_its_draft_and_a_late_history_goes_nowhere() {
    let mut pane = Pane::new();
    let late = pane.keys("mine^oj⏎theirs");
    pane.keys("^ok⏎");
    pane.answer(&late, History { entries: vec![Entry::Assistant("elsewhere".into())], ..History::default() });
    assert!(pane.0.thread.entries.is_empty());
    let drafts = Vec::from_iter(pane.0.into_drafts());
    assert_eq!(drafts, [(OPEN.into(), "mine".into()), ("agent:main:other".into(), "theirs".into())]);
}

#[test]
fn a_paste_over_the_limit_is_refused_and_the_draft_stays() {
    let mut pane = Pane::new();
    pane.keys("kept");
    pane.on(Event::Input(Input::Paste("x".repeat(LARGEST_DRAFT))));
    pane.shows("over 128 KiB");
    assert_eq!(content(&pane.0.composer.editor), "kept");
}

#[test]
fn streamed_text_shows_once_around_a_tool_call_even_after_reconnecting() {
    let mut pane = Pane::new();
    let run = pane.send("go").run;
    pane.turn(&run, Progress::Text("Before.".into()));
    pane.turn(
        &run,
        Progress::Tool(ToolCall { name: "exec".into(), subject: "ls".into(), ..ToolCall::default() }),
    );
    pane.turn(&run, Progress::Text("Before.\n\nAfter".into()));
    let words = |pane: &Pane| pane.screen().lines().skip(2).take(8).collect::<String>().replace(' ', "");
    assert_eq!(words(&pane), "›goBefore.▸execlsAfter");

    let (entries, running) = (pane.0.thread.entries.clone(), Some((run.clone(), "Before.\n\nAfter.".into())));
    pane.connect(History { entries, running, ..History::default() });
    assert_eq!(words(&pane), "›goBefore.▸execlsAfter.");
    for _twice in 0..2 {
        pane.turn(&run, Progress::Ended(Ending::Failed { reason: "HTTP 401".into(), needs_login: true }));
    }
    assert!(pane.screen().matches("HTTP 401").count() == 1 && !pane.0.thread.is_busy());
    pane.shows("Ctrl-L to sign in");
}

#[test]
fn a_reader_keeps_their_place_as_text_streams_in_and_older_history_loads() {
    let mut pane = Pane::new();
    let numbered = |from| (from..60).map(|number| Entry::Employee(format!("number {number}"))).collect();
    pane.connect(History {
        entries: numbered(40),
        more: true,
        running: Some(("r".into(), String::new())),
        ..History::default()
    });
    assert_eq!(pane.keys("⇞⇞"), []);
    pane.turn("r", Progress::Text("new\n".repeat(40)));
    assert!(pane.screen().lines().nth(2).unwrap().contains("number 40"));
    let (older, running) = (pane.keys("⇞"), Some(("r".into(), "new\n".repeat(40))));
    pane.answer(&older, History { entries: numbered(0), running, ..History::default() });
    assert!(pane.screen().lines().nth(2).unwrap().contains("number 40"));
}

#[test]
fn a_refused_proposal_keeps_its_text_and_a_selection_follows_its_mission() {
    let mut pane = Pane::new();
    let proposal =
        Effect::Propose { bee: "scribe".parse().unwrap(), text: "Title\nBody".into(), files: Vec::new() };
    assert_eq!(pane.keys("^pnTitle⏎Body^s^s"), [Effect::ListMissions, proposal]);
    pane.on(Event::Proposed(Err("too many proposals".into())));
    pane.shows("Not proposed: too many proposals");
    assert_eq!(content(&pane.0.missions.editor), "Title\nBody");
    pane.keys("⎋");
    pane.list_missions(&[3, 2, 1]);
    assert_eq!(pane.keys("⏎"), [Effect::ShowMission(MissionId(1))]);
}

#[test]
fn a_folded_output_keeps_its_head_and_its_tail() {
    let mut pane = Pane::new();
    let output = (1..=60).map(|number| format!("line {number}\n")).collect::<String>() + "3 failed";
    let call = ToolCall { name: "exec".into(), output: Some(output), ..ToolCall::default() };
    pane.connect(History { entries: vec![Entry::Tool(call)], ..History::default() });
    for text in ["│ line 1 ", "… 56 more lines (Ctrl-T shows them)", "│ 3 failed"] {
        pane.shows(text);
    }
}
