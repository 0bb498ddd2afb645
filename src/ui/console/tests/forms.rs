//! Forms: that they offer what the flags do, their pickers, and the editor.

use std::collections::BTreeSet;
use std::fs;

use crossterm::event::{KeyEvent, KeyModifiers};

use super::*;
use crate::protocol::{BeeAdd, BeeChange, BeeSet, CoffreList, MissionRevise, PlanShow};
use crate::ui::console::command::Action;
use crate::ui::console::form::Field;
use crate::ui::console::handover::Handover;
use crate::ui::console::keymap::Keymap;
use crate::ui::console::picker::{Folder, MOST_FILES};

/// Each form's command, the keys that open it, and its command line with any flags that another key stands for.
const FORMS: &[(&str, &str, &str, &[&str])] = &[
    ("acknowledge", "8a", "alert ack", &[]),
    ("add-bee", "b", "bee add", &[]),
    ("add-employee", "2a", "cell add", &[]),
    ("add-project", "Ta", "project add", &[]),
    ("add-swarmlet", "0a", "swarmlet add", &[]),
    ("admit", "9a", "workflow admit", &[]),
    ("answer", "aa", "question answer", &[]),
    ("archive", "h/", "horizon search", &[]),
    ("edit-bee", "4e", "bee set", &[]),
    ("edit-mission", "re", "mission edit", &[]),
    ("edit-project", "Te", "project set", &[]),
    ("edit-step", "6Le", "plan edit", &["remove"]),
    ("key", "K", "coffre set", &[]),
    ("mission", "n", "mission new", &[]),
    ("phare", "p", "phare add", &[]),
    ("reject", "rd", "mission reject", &[]),
    ("reject-plan", "6Ld", "plan reject", &[]),
    ("rework", "6r", "mission rework", &[]),
    ("run", "0r", "swarmlet run", &[]),
    ("withdraw-phare", "hd", "phare remove", &[]),
];
/// These only choose among what is on screen, or are a short way to another form's flag.
const WITHOUT_FLAGS: &[&str] = &["adopt-item", "comment", "steer", "vouch"];
/// They are about the command line itself, or hold what the screen has shown.
const OF_THE_COMMAND_LINE: [&str; 7] = ["help", "ruche", "host", "json", "yes", "digest", "tip"];

/// A new flag, or a new form, fails this until the two agree.
pub fn compare_with_flags(cli: &clap::Command) {
    let keymap = Keymap::default();
    let with_form = keymap.all().iter().filter(|binding| matches!(binding.command.action, Action::Form(_)));
    assert_eq!(
        BTreeSet::from_iter(with_form.map(|binding| binding.command.name)),
        FORMS.iter().map(|form| form.0).chain(WITHOUT_FLAGS.iter().copied()).collect()
    );
    for (name, keys, line, elsewhere) in FORMS {
        let console = Console::with_everything(name, keys);
        let form =
            console.state.layers.form().unwrap_or_else(|| unreachable!("{name}:\n{}", console.screen()));
        let command = line.split(' ').fold(cli, |command, word| command.find_subcommand(word).unwrap());
        let offers = |field: &Field, flag| {
            field.flags.contains(&flag) || field.label.to_lowercase().replace(' ', "-") == flag
        };
        let flags = command.get_arguments().filter_map(clap::Arg::get_long);
        let flags = flags.filter(|flag| !OF_THE_COMMAND_LINE.contains(flag) && !elsewhere.contains(flag));
        let missing: Vec<_> =
            flags.filter(|flag| !form.fields.iter().any(|field| offers(field, *flag))).collect();
        assert!(missing.is_empty(), "the form of `{name}` has no field for {missing:?} of `opencomb {line}`");
    }
}

impl Console {
    /// With a project, and mission 8 in the state that the form of `command` needs.
    fn with_everything(command: &str, keys: &str) -> Self {
        let mut console = Self::open(Role::Operatrice, "Tidy");
        let mut mission = detail("# Tidy\n", "d1");
        mission["project_terms"] =
            json!({"id": 1, "name": "app", "branch": "main", "after": [], "team": ["scribe"]});
        let changes = match command {
            "rework" => json!({"state": "done", "decided_by": "operatrice:ops"}),
            "edit-step" | "reject-plan" => json!({"state": "running", "plan": "proposed"}),
            _ => json!({}),
        };
        mission.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let project = json!({"id": 1, "name": "app", "state": "synced", "revision": 1, "address": "/srv/app", "branch": "main",
                             "tip": "9c0ffee", "synced": TIME, "lacks": [], "waiting": 0});
        let plan = json!({"goal": 8, "title": "Tidy", "revision": 1, "state": "proposed", "author": "bee:scribe", "teinte": "none",
                          "created": TIME, "digest": "p1", "path": "/r/p", "notices": [],
                          "steps": [{"name": "api", "bee": "scribe", "text": "Go.", "after": [], "cycles": 1}]});
        console.change(json!({"projects": [project], "missions": [mission]}));
        for key in keys.split_inclusive(|_| true) {
            console.press(key).reply_if_asked(MissionShow { id: MissionId(8) }, mission.clone());
            console.reply_if_asked(PlanShow { goal: MissionId(8) }, plan.clone());
        }
        console
    }

    pub(super) fn control(&mut self, key: char) -> &mut Self {
        self.send(Event::Input(Input::Key(KeyEvent::new(KeyCode::Char(key), KeyModifiers::CONTROL))))
    }

    /// Goes to the field with this label, folded or not.
    fn field(&mut self, label: &str) -> &mut Self {
        if !self.state.layers.form().unwrap().shown().iter().any(|field| field.label == label) {
            self.control('t');
        }
        for _ in 0..50 {
            if self.state.layers.form().unwrap().focused().label == label {
                return self.sees(label);
            }
            self.send(Event::Input(Input::Key(KeyCode::Tab.into())));
        }
        unreachable!("no field is called {label}");
    }

    fn content(&self) -> String {
        self.state.layers.form().unwrap().focused().content()
    }

    /// Carries out the listing that the picker has asked for.
    fn list_folder(&mut self) -> &mut Self {
        let Some(Task::ListFolder(path)) = self.tasks.pop() else { unreachable!("no folder was asked for") };
        self.answer(Ok(json!(Folder::read(&path).unwrap())))
    }
}

#[test]
fn every_field_of_a_new_bee_reaches_its_request() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("bw1").sees("Ctrl-T more: About, Model");
    let typed = [
        ("Program", "/bin/run 'a b'"),
        ("Allow", "a.example:443"),
        ("Base URL", "https://m.example"),
        ("About", "helps"),
        ("Model", "m1"),
        ("Key name", "own"),
        ("Login", "/home/ops"),
        ("Dollars a day", "$2.5"),
        ("Tokens a day", "900"),
        ("Price", "1/2"),
        ("Open to", "support"),
        ("Enclos", " "),
        ("Presets", "npm"),
        ("Deny", "b.example:*"),
        ("Secrets", "t@a.example:443=GET,POST"),
        ("MCP", "db='serve db'"),
        ("Tools", "/opt/go"),
        ("Read-only", "'/srv/in put'"),
        ("Writable", "/srv/out"),
        ("Variables", "A=1"),
        ("Memory, MiB", "0"),
        ("Processes", "0"),
        ("Image", "sha256:00"),
        ("Confidential", " "),
        ("Soft wall", " "),
        ("Plain HTTP", " "),
    ];
    for (label, keys) in typed {
        console.field(label).press(keys);
    }
    let walls = json!({"soft_wall": true, "confidential": true, "plain_http": true, "image": "sha256:00", "tools": ["/opt/go"],
        "mounts": [{"path": "/srv/in put", "writable": false}, {"path": "/srv/out", "writable": true}], "variables": {"A": "1"},
        "memory_mib": 40960, "processes": 10240, "deny": ["b.example:*"], "presets": ["npm"],
        "secrets": ["t@a.example:443=GET,POST"], "mcp": {"db": "serve db"}});
    let settings = json!({"brain": "claude", "enclos": "conteneur", "about": "helps", "program": "/bin/run", "args": ["a b"],
        "base_url": "https://m.example", "key": "own", "model": "m1", "login": "/home/ops", "allow": ["a.example:443"],
        "open_to": ["support"], "walls": walls, "allowance": {"daily_tokens": "900", "daily_dollars": "2.5", "price": "1/2"}});
    let expected = BeeAdd { name: "w1".parse().unwrap(), settings: from_value(settings).unwrap() };
    assert_eq!(console.control('s').requests, [expected.into()]);

    console.answer(Err("--daily-tokens takes a whole number above 0")).sees("takes a whole number");
    assert_eq!(console.sees("Tokens a day").content(), "900");
}

#[test]
fn a_change_to_a_bee_holds_only_what_was_changed_or_taken_away() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    let mut bee = json!(console.state.cx.live.bees[0]);
    bee["mounts"] = json!([{"path": "/srv/a", "writable": false}, {"path": "/srv/b", "writable": true}]);
    bee["variables"] = json!({"A": "1", "B": "2"});
    console.change(json!({"bees": [bee]})).press("4e");
    console.field("Allow").control('u').field("Read-only").control('u').field("Writable").press(" /srv/a");
    console.field("Variables").control('u').press("B=3").control('s');
    let walls = json!({"unmount": ["/srv/a"], "mounts": [{"path": "/srv/a", "writable": true}], "unset": ["A"], "variables": {"B": "3"}});
    let settings: BeeChange = from_value(json!({"disallow": ["github.com:443"], "walls": walls})).unwrap();
    assert_eq!(console.requests, [BeeSet { name: "scribe".parse().unwrap(), settings }.into()]);
}

#[test]
fn a_draft_stays_public() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("nFrom a stranger.").field("Public").press(" \x1bn").sees("yes: its text").control('s');
    assert!(matches!(&console.tasks[..], [Task::Propose(proposal)] if proposal.mission.public));
}

#[test]
fn bees_projects_and_secrets_are_picked_by_a_few_letters() {
    let mut console = Console::with_everything("mission", "n");
    assert_eq!(console.field("Project").control('o').sees("/srv/app").press("ap\n").content(), "app");
    assert_eq!(
        console.field("Team").press("w1").control('o').press("sb\n").control('o').press("\n").content(),
        "w1 scribe"
    );

    let secret = |name| json!({"name": name, "state": "used", "updated": TIME, "used_by": ["project app"]});
    console.press("\x1b4e").field("Secrets").control('o');
    assert_eq!(console.requests, [CoffreList.into()]);
    console.answer(Ok(json!([secret("anthropic"), secret("forge")]))).sees("project app");
    assert_eq!(console.press("fg\na.example:443").content(), "forge@a.example:443");
}

#[test]
fn a_file_is_picked_by_walking_or_by_its_path() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    fs::create_dir(root.join("docs")).unwrap();
    for name in ["docs/l'été 1.md", "docs/hidden\u{202e}.md", "notes.txt"] {
        fs::write(root.join(name), "").unwrap();
    }
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("nGo.").field("Files").control('o').list_folder();
    console.send(Event::Input(Input::Paste(format!("{}/do", root.display())))).list_folder();
    // The second Enter comes before the folder's list does.
    console.press("\n\n").list_folder().lacks("hidden").press("ete\n");
    console.control('o').list_folder().press("../").list_folder().press("notes\n").control('s');
    let [Task::Propose(proposal)] = &console.tasks[..] else { unreachable!("{:?}", console.tasks) };
    assert_eq!(proposal.files, [root.join("docs/l'été 1.md"), root.join("notes.txt")]);

    (0..MOST_FILES).for_each(|number| fs::write(root.join(number.to_string()), "").unwrap());
    let crowded = Folder::read(&root).unwrap();
    assert_eq!((crowded.names.len(), crowded.is_cut), (MOST_FILES, true));
}

#[test]
fn an_account_with_no_shell_gets_no_editor_no_files_and_no_suspension() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.state.cx.has_shell = false;
    console.press("\n").lacks("editor").control('e').sees("has no shell").control('z').sees("No shell waits");
    console.press(":editor\n").press("\x1bn").lacks("editor").control('g').sees("has no shell");
    console.field("Files").lacks("pick").control('o').sees("cannot browse");
    assert!(console.effects.is_empty() && console.tasks.is_empty());
}

#[test]
fn the_editor_replaces_a_field_unless_it_fails_and_the_released_keys_stay() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.state.cx.can_suspend = true;
    assert_eq!(console.press("nOnex").control('z').control('a').control('e').press("!").content(), "One!\n");
    assert_eq!(console.control('g').effects, [Effect::EditField("One!\n".into())]);
    console.send(Event::FieldEdited(Err("it ended with code 1".into()))).sees("code 1").sees("One!");
    console.send(Event::FieldEdited(Ok("Two\n\x1b[2Jlines\n".into()))).lacks("code 1");
    assert_eq!(console.content(), "Two\n<U+001B>[2Jlines\n");
}

#[test]
fn a_page_goes_to_the_editor_with_its_lines_whole() {
    let long = "word ".repeat(400) + "end";
    for keys in ["r", "6", "h", "a"] {
        let mut console = Console::open(Role::Operatrice, &long);
        console.view(keys, &long).control('e');
        let [Effect::Lend(_, Handover::Page(text))] = &console.effects[..] else { unreachable!("{keys}") };
        assert!(
            text.contains(&long) && text.lines().all(|line| line.len() < long.len() + 100),
            "{keys}: {text}"
        );
    }
}

#[test]
fn a_mission_whose_text_is_untouched_keeps_its_very_bytes() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("r").show_mission("Go\u{202e}.\n", "d1").press("e").control('s').sees("nothing is changed");
    let text = Some("Go\u{202e}.\n".to_owned());
    let expected = MissionRevise { id: MissionId(8), text, cycles: Some(3), schedule: None };
    assert_eq!(console.field("Cycles").press("3").control('s').requests, [expected.into()]);
}

#[test]
fn the_shell_is_for_the_operatrice_and_opens_on_what_is_picked() {
    for (keys, mission) in [("4!", None), ("6!", Some(MissionId(8)))] {
        let mut console = Console::open(Role::Operatrice, "Tidy");
        let shell = Handover::Shell("scribe".parse().unwrap(), mission);
        assert!(
            matches!(&console.press(keys).effects[..], [Effect::Lend(_, lent)] if *lent == shell),
            "{keys}"
        );
        assert_eq!(Console::open(Role::OnCall, "Tidy").press(keys).sees("Only an operatrice").effects, []);
    }
}

#[test]
fn a_long_form_and_a_picker_are_safe_at_any_size() {
    for is_picking in [false, true] {
        let mut console = Console::open(Role::Operatrice, ODD_TEXT);
        console.press("4e").field("Open to").control('t');
        if is_picking {
            console.field("Open to").control('o');
        }
        for (width, height) in [(0, 0), (1, 1), (5, 4), (13, 7), (41, 9), (80, 24), (200, 50)] {
            let screen = console.send(Event::Input(Input::Resize(width, height))).screen();
            assert!(!screen.contains(['\x1b', '\r', '\u{202e}']), "at {width}x{height}");
        }
    }
}
