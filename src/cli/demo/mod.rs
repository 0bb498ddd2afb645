//! `opencomb demo`: the real supervisor, walls, seals and proxy, on a throwaway ruche with scripted bees.
//! It only sets the scene, through the protocol: every alert, request and compaction is the supervisor's own.

mod project;
mod servers;

use std::net::SocketAddr;
use std::path::Path;
use std::thread;

use anyhow::{Context, Result};

use super::output::note;
use super::target::Target;
use super::{console, doctor};
use crate::base::disk;
use crate::base::name::Name;
use crate::brain::BrainKind;
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::propolis::enclos;
use crate::protocol::{
    BeeAdd, BeeChange, BeePause, BeeResume, BeeShow, MissionApprove, MissionDetail, MissionNew, MissionShow,
    MissionWait, NewMission, PhareAdd,
};
use crate::ruche::{Config, Ruche};
use crate::ui::console::Hosting;
use crate::ui::kit;

const NOTES: [(&str, &str); 3] = [
    ("on-call.md", include_str!("notes/on-call.md")),
    ("release.md", include_str!("notes/release.md")),
    ("backups.md", include_str!("notes/backups.md")),
];
/// A Vif that three short reports overflow, a budget that cents show on, and a rest that outlasts the visit.
const SETTINGS: [(&str, &str); 5] = [
    ("proxy.port", "0"),
    ("horizon.vif", "600"),
    ("horizon.recit", "400"),
    ("nectar.ruche_dollars", "2"),
    ("rest.seconds", "600"),
];
/// Made up, in dollars a million tokens.
const PRICE: &str = "30/150";

pub fn run() -> Result<()> {
    kit::require_terminal()?;
    let shell = super::background::fork()?;
    doctor::bac().context("the demo's bees need a working sandbox")?;
    which::which_in("curl", Some(enclos::search_path(&[])), "/")
        .ok()
        .context("the demo's bees need curl; install the package curl")?;
    let scratch = tempfile::Builder::new().prefix("opencomb-demo-").tempdir()?;
    let target = Target { ruche: scratch.path().join("ruche"), host: None, read_only: false, remote: None };
    Ruche::init(&target.ruche, &scratch.path().join("keys"))?;
    SETTINGS.iter().try_for_each(|(key, value)| Config::set(&target.layout()?, key, value))?;
    let supervisor = target.supervise()?.context("another supervisor took the demo's ruche")?;
    let shown = begin(&target, scratch.path()).and_then(|()| console::open(&target, Hosting::Demo, &shell));
    supervisor.stop()?;
    shown?;
    note("The demo's ruche is gone. `opencomb` opens a ruche of your own.");
    Ok(())
}

fn begin(target: &Target, scratch: &Path) -> Result<()> {
    let mut stage = Stage { client: target.connect()?, scratch, site: servers::site()? };
    let mut with_model =
        BeeChange { base_url: Some(format!("http://{}", servers::provider()?)), ..BeeChange::default() };
    with_model.allowance.price = Some(PRICE.to_owned());
    let with_site = BeeChange { allow: vec![stage.site.to_string()], ..BeeChange::default() };
    let mut confidential = BeeChange::default();
    confidential.walls.confidential = Some(true);

    let scribe = stage.add("scribe", "indexes notes", include_str!("scribe.sh"), with_model.clone())?;
    let veille = stage.add("veille", "checks links", include_str!("veille.sh"), with_site)?;
    let builder = stage.add("builder", "gets stuck in a loop", include_str!("builder.sh"), with_model)?;
    let coder = stage.add("coder", "works on a project", include_str!("coder.sh"), BeeChange::default())?;
    stage.add("payroll", "is confidential", include_str!("payroll.sh"), confidential)?;
    let mut member = |name, about| stage.add(name, about, include_str!("team.sh"), BeeChange::default());
    let lead = member("lead", "splits a goal")?;
    let team = vec![member("writer", "writes pages")?, member("tester", "tries things out")?];
    let text = "Never change the notes themselves.".to_owned();
    stage.client.call(PhareAdd { bee: None, text, mission: None })?;

    let client = stage.client;
    let visitors = propose(&client, &veille, include_str!("check-links.md"), None)?;
    // The log pane follows the newest cycle, so each scene waits for the one before.
    for bee in [&scribe, &builder] {
        client.call(BeePause { name: Some(bee.clone()) })?;
    }
    launch(&client, &scribe, include_str!("index-notes.md"), None)?;
    let looping = launch(&client, &builder, include_str!("fix-build.md"), None)?;
    let project = project::add(&client, &scratch.join("slug"));
    let first = match &project {
        Ok(project) => launch(&client, &coder, include_str!("drop-punctuation.md"), Some(project))?,
        Err(error) => {
            launch(&client, &coder, &format!("# Say why there is no project\n\nNo project: {error:#}"), None)?
        }
    };
    thread::spawn(move || {
        client.call(MissionWait::until_settled(first))?;
        // The visitor may have stopped that mission. The other scenes go on.
        let project = project.and_then(|name| project::rework_and_merge(&client, first).map(|()| name));
        client.call(BeeResume { name: Some(scribe) })?;
        client.call(MissionWait::until_settled(visitors))?;
        client.call(BeeResume { name: Some(builder) })?;
        client.call(MissionWait::until_settled(looping))?;
        let project = project?;
        let last = launch(&client, &coder, include_str!("squeeze-dashes.md"), Some(&project))?;
        client.call(MissionWait::until_settled(last))?;
        let goal = NewMission::new(lead, include_str!("document-slug.md").to_owned());
        approve(&client, client.call(MissionNew(NewMission { project: Some(project), team, ..goal }))?.id)
    });
    Ok(())
}

fn propose(client: &Client, bee: &Name, text: &str, project: Option<&Name>) -> Result<MissionId> {
    let new = NewMission { project: project.cloned(), ..NewMission::new(bee.clone(), text.to_owned()) };
    Ok(client.call(MissionNew(new))?.id)
}

fn launch(client: &Client, bee: &Name, text: &str, project: Option<&Name>) -> Result<MissionId> {
    approve(client, propose(client, bee, text, project)?)
}

fn approve(client: &Client, id: MissionId) -> Result<MissionId> {
    let MissionDetail { digest, .. } = client.call(MissionShow { id })?;
    client.call(MissionApprove { id, digest }).map(|()| id)
}

struct Stage<'a> {
    client: Client,
    scratch: &'a Path,
    site: SocketAddr,
}

impl Stage<'_> {
    fn add(&mut self, name: &str, about: &str, script: &str, settings: BeeChange) -> Result<Name> {
        let (name, program): (Name, _) = (name.parse()?, self.scratch.join(name));
        disk::write(&program, [include_str!("prelude.sh"), script].concat().as_bytes(), 0o700)?;
        let (brain, about) = (Some(BrainKind::COMMAND), Some(format!("scripted: {about}")));
        let settings = BeeChange { brain, about, program: Some(program), ..settings };
        self.client.call(BeeAdd { name: name.clone(), settings })?;
        let notes = self.client.call(BeeShow { name: name.clone() })?.workspace.join("notes");
        disk::private_folder(&notes)?;
        for (file, text) in NOTES {
            disk::write(&notes.join(file), text.replace("SITE", &self.site.to_string()).as_bytes(), 0o600)?;
        }
        Ok(name)
    }
}
