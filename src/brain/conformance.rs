//! What every brain of the list must do, so that a new one is tested by being listed.
//! It starts no program: `tests/brains` runs the real ones.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path};

use jiff::Timestamp;
use serde_json::json;

use super::*;
use crate::model::records::{BeeSettings, Wall};
use crate::propolis::door_access::DoorAccess;
use crate::propolis::enclos::{self, ContratDeLancement};
use crate::propolis::proxy::{Provider, Rules, Ruling};

const SESSION: &str = "01234567-89ab-cdef-0123-456789abcdef";

fn bee(brain: BrainKind) -> BeeSettings {
    BeeSettings { key: Some("its-key".into()), ..BeeSettings::new(brain.into()) }
}

fn invoke(settings: &BeeSettings, task: Task, login: Option<&Login>) -> Invocation {
    let context = LaunchContext {
        settings,
        task,
        enveloppe: &*enclos::enveloppe(Wall::Conteneur, &settings.walls, &enclos::Cluster::default()),
        contrat: &ContratDeLancement::example(),
        instructions: "Made-up orders.",
        input: "",
        door: &DoorAccess::example(),
        provider_url: None,
        login,
        session: Some(SESSION).filter(|_| task == Task::Cycle),
        dollars: None,
    };
    invocation(&context).unwrap()
}

/// Its arguments, variables and files.
fn everything(invocation: &Invocation) -> String {
    let files = invocation.cli_home.iter().flat_map(|home| &home.files);
    format!("{:?} {:?} {:?}", invocation.args, invocation.variables, files.collect::<Vec<_>>())
}

/// Makes each function, which takes a brain, one test over the whole list.
macro_rules! for_every_brain {
    ($($test:ident),* $(,)?) => {
        mod every_brain {
            $(#[test]
            fn $test() {
                for brain in super::BrainKind::all() {
                    println!("{brain}");
                    super::$test(brain);
                }
            })*
        }
    };
}

for_every_brain!(
    has_one_name_on_the_wire_and_in_a_record,
    finds_the_door_and_keeps_the_token_off_its_command_line,
    gets_its_instructions_and_sees_no_path_of_the_host,
    has_no_tool_while_it_summarises,
    has_the_bees_mcp_servers_and_lets_ours_wait,
    takes_the_bees_own_arguments_last,
    clears_only_its_own_part_of_home,
    sends_its_default_key_only_to_its_own_provider,
    mounts_a_login_without_its_refresh_token_or_says_why_not,
    fails_on_a_bad_exit_whatever_it_printed,
    says_how_to_get_a_missing_program,
);

fn has_one_name_on_the_wire_and_in_a_record(brain: BrainKind) {
    assert_eq!(BrainKind::all().filter(|other| *other == brain).count(), 1);
    assert_eq!(serde_json::from_value::<BrainKind>(json!(brain.name())).unwrap(), brain);
    let record = serde_json::to_value(bee(brain)).unwrap();
    assert_eq!([&record["brain"], &json!(brain)], [brain.name(); 2]);
    assert_eq!(of(&serde_json::from_value(record).unwrap()).unwrap(), brain);
}

fn finds_the_door_and_keeps_the_token_off_its_command_line(brain: BrainKind) {
    let door = DoorAccess::example();
    for task in [Task::Cycle, Task::Summarise(100)] {
        let invocation = invoke(&bee(brain), task, None);
        assert!(everything(&invocation).contains(&format!("http://{}/model", door.address)));
        assert!(invocation.variables.iter().any(|(_, value)| *value == door.token));
        assert!(!invocation.args.concat().contains(&door.token));
        let names: HashSet<_> = invocation.variables.iter().map(|(name, _)| name.as_str()).collect();
        assert_eq!(names.len(), invocation.variables.len());
        assert!(names.is_disjoint(&["HOME", "PATH", "https_proxy", "HTTPS_PROXY"].into()));
    }
}

fn gets_its_instructions_and_sees_no_path_of_the_host(brain: BrainKind) {
    for task in [Task::Cycle, Task::Summarise(100)] {
        let given = everything(&invoke(&bee(brain), task, None));
        let file = format!("/run/opencomb/{INSTRUCTIONS}");
        assert!(given.contains(&file) || given.contains("Made-up orders."), "{given}");
        assert!(!invoke(&bee(brain), task, None).args.concat().contains("Made-up orders."));
        assert!(!given.contains("/srv/") && !given.contains("/tmp/run"), "{given}");
    }
}

fn has_no_tool_while_it_summarises(brain: BrainKind) {
    let has_tools = |task| everything(&invoke(&bee(brain), task, None)).contains("/opt/opencomb/opencomb");
    assert!(has_tools(Task::Cycle) && !has_tools(Task::Summarise(100)));
}

fn has_the_bees_mcp_servers_and_lets_ours_wait(brain: BrainKind) {
    let mut settings = bee(brain);
    settings.walls.mcp.extend([("a".into(), "its-server".into()), ("b".into(), "https://b.example/".into())]);
    let wait = context::LONGEST_WAIT.as_secs().to_string();
    for (task, has) in [(Task::Cycle, brain.cli().is_some()), (Task::Summarise(100), false)] {
        let given = everything(&invoke(&settings, task, None));
        assert_eq!(["its-server", "https://b.example/", &wait].map(|text| given.contains(text)), [has; 3]);
    }
}

fn takes_the_bees_own_arguments_last(brain: BrainKind) {
    let settings = BeeSettings { args: vec!["--own".into()], model: Some("its-model".into()), ..bee(brain) };
    let args = invoke(&settings, Task::Cycle, None).args;
    assert_eq!(args.last().unwrap(), "--own");
    if brain.cli().is_some() {
        assert!(args.contains(&"its-model".into()) && args.contains(&SESSION.into()), "{args:?}");
    }
}

fn clears_only_its_own_part_of_home(brain: BrainKind) {
    let Some(cli_home) = invoke(&bee(brain), Task::Cycle, None).cli_home else { return };
    for name in cli_home.beside.iter().chain([&cli_home.folder]) {
        let steps: Vec<_> = Path::new(name).components().collect();
        assert!(!steps.is_empty() && steps.iter().all(|step| matches!(step, Component::Normal(_))), "{name}");
    }
    let home = tempfile::tempdir().unwrap();
    let planted = home.path().join(cli_home.folder).join("planted");
    fs::create_dir_all(&planted).unwrap();
    fs::write(home.path().join("notes"), "").unwrap();
    let launch = tempfile::tempdir().unwrap();
    cli_home.renew([home.path(); 2], [launch.path(); 2]).unwrap();
    assert!(!planted.exists() && home.path().join("notes").exists());
}

fn sends_its_default_key_only_to_its_own_provider(brain: BrainKind) {
    let api = brain.api();
    let plain = BeeSettings::new(brain.into());
    let access = model_access(&plain).map(|access| (access.base_url, access.key));
    assert_eq!(access, api.default_key.map(|key| (api.base_url, Some(key))));
    if let Some(name) = api.default_key {
        let endpoint = Provider::at(api.base_url, api.dialect).unwrap().endpoint;
        assert_eq!(Rules::allowing(preset(name).unwrap()).judge(&endpoint), Ruling::Allowed);
    }
    let elsewhere = BeeSettings { base_url: Some("https://llm.example".into()), ..plain };
    assert_eq!(model_access(&elsewhere).unwrap().key, None);
}

fn mounts_a_login_without_its_refresh_token_or_says_why_not(brain: BrainKind) {
    let home = tempfile::tempdir().unwrap();
    let mut settings = BeeSettings { login: Some(home.path().into()), ..BeeSettings::new(brain.into()) };
    let file = match brain.login() {
        Ok(file) => file,
        Err(why) => return assert!(check_settings(&settings).unwrap_err().to_string().starts_with(why)),
    };
    let fields = json!({file.token: "made-up-access", file.expiry: 4_000_000_000_000_i64, "refresh": "made-up-refresh"});
    let path = home.path().join(file.path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, file.under.map_or(fields.clone(), |under| json!({under: fields})).to_string()).unwrap();

    let login = mounted_login(&settings, &[], Timestamp::UNIX_EPOCH).unwrap();
    let invocation = invoke(&settings, Task::Cycle, login.as_ref());
    let given = everything(&invocation);
    assert!(given.contains("made-up-access") && !given.contains("made-up-refresh"), "{given}");
    assert!(!invocation.args.concat().contains("made-up-access"));
    let endpoint = Provider::at(file.base_url, brain.api().dialect).unwrap().endpoint;
    assert_eq!(login_rules(&settings).unwrap().unwrap().judge(&endpoint), Ruling::Allowed);
    settings.walls.confidential = true;
    assert!(check_settings(&settings).is_err());
}

fn fails_on_a_bad_exit_whatever_it_printed(brain: BrainKind) {
    let mut reader = brain.reader(LONGEST_REPORT);
    let mut logged = Vec::new();
    for line in ["not an event", r#"{"type": "from_a_later_version"}"#, "[]"] {
        reader.read(line, true, &mut |event| {
            if let StreamEvent::Line(_, text) = event {
                logged.push(text.to_owned());
            }
        });
    }
    assert_eq!(logged[0], "not an event");
    assert!(reader.conclude(3).failure.unwrap().contains("code 3"));
}

fn says_how_to_get_a_missing_program(brain: BrainKind) {
    let program = brain.cli().map(|_| "no-such-program".into());
    let error = BrainFiles::find(&BeeSettings { program, ..bee(brain) }, &[]).err().unwrap().to_string();
    assert!(error.contains(brain.cli().map_or("-- PROGRAM ARG", |cli| cli.npm_package)), "{error}");
}

#[test]
fn a_request_that_names_an_unknown_brain_is_refused_with_the_list() {
    let error = serde_json::from_value::<BrainKind>(json!("other")).unwrap_err().to_string();
    assert!(error.starts_with("unknown variant `other`, expected one of `"), "{error}");
    assert!(BrainKind::all().all(|brain| error.contains(brain.name())));
}
