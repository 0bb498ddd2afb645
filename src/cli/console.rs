//! `opencomb`: attaches the console to the supervisor, or hosts one in this process, and adds the user's other hosts.

use std::panic::{self, AssertUnwindSafe};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, bail};

use super::background;
use super::output::note;
use super::target::Target;
use crate::client::{Client, Remote};
use crate::host::ConsoleAccount;
use crate::ruche::Config;
use crate::ui::console::{self, Exit, HostSource, Hosting, Seat};
use crate::ui::kit::{self, Foreground, Preferences, ThisProcess};

pub fn run(target: &Target, is_ruche_named: bool) -> Result<()> {
    kit::require_terminal()?;
    let others_ruche =
        target.host.as_ref().is_some_and(|host| host.owner_uid != nix::unistd::geteuid().as_raw());
    // Somebody who only watches other hosts from here gets no ruche of her own.
    if target.host.is_none() && target.remote.is_none() && !is_ruche_named && !target.ruche.exists() {
        let Preferences { hosts, problem, .. } = preferences(target);
        if let Some(problem) = problem {
            bail!("{problem}");
        } else if !hosts.is_empty() {
            return open_on(None, target, Hosting::Attached, &ThisProcess).map(drop);
        }
    }
    if target.read_only || others_ruche || target.remote.is_some() {
        return open(target, Hosting::Attached, &ThisProcess).map(drop);
    }
    if let Some(client) = target.try_connect()? {
        return open_on(Some(client), target, Hosting::Attached, &ThisProcess).map(drop);
    }
    target.require_no_service()?;
    let shell = background::fork()?;
    let Some(supervisor) = target.supervise()? else {
        // Another console took the ruche a moment ago, and is about to listen.
        let _ = (0..100).find(|_| {
            sleep(Duration::from_millis(50));
            !matches!(target.try_connect(), Ok(None))
        });
        return open(target, Hosting::Attached, &shell).map(drop);
    };
    // Whatever becomes of the screen, even a panic, the cycles go on.
    match panic::catch_unwind(AssertUnwindSafe(|| open(target, Hosting::Hosted, &shell))) {
        Ok(Ok(Exit::StopSupervisor)) => return supervisor.stop(),
        Ok(Err(error)) => note(format!("error: {error:#}")),
        Ok(Ok(Exit::Leave)) | Err(_) => {}
    }
    if matches!(target.try_connect(), Ok(Some(_))) {
        note("The supervisor goes on. `opencomb` brings the console back; `opencomb stop` ends it.");
    }
    shell.give_back()?;
    supervisor.wait()
}

pub fn open(target: &Target, hosting: Hosting, foreground: &dyn Foreground) -> Result<Exit> {
    open_on(Some(target.connect()?), target, hosting, foreground)
}

fn open_on(
    client: Option<Client>,
    target: &Target,
    hosting: Hosting,
    foreground: &dyn Foreground,
) -> Result<Exit> {
    let (preferences, has_shell) = (preferences(target), ConsoleAccount::has_shell());
    let source = |mut target: Target, client| {
        // The screen is up by the time that it connects again.
        target.remote.iter_mut().for_each(|remote| remote.may_prompt = false);
        let remote = target.remote.as_ref().map(|remote| remote.host.clone());
        HostSource { remote, client, connect: Box::new(move || target.connect()) }
    };
    let mut hosts = Vec::from_iter(client.map(|client| source(target.clone(), Some(client))));
    for host in preferences.hosts.iter().filter(|_| has_shell && hosting != Hosting::Demo) {
        if hosts.iter().all(|known| known.remote.as_ref() != Some(host)) {
            let remote =
                Remote { host: host.clone(), ruche: None, read_only: target.read_only, may_prompt: false };
            hosts.push(source(Target::on(remote), None));
        }
    }
    console::run(hosts, preferences, Seat { hosting, has_shell, foreground })
}

fn preferences(target: &Target) -> Preferences {
    // On-call admins cannot read the ruche, and a mistake in its settings must not lock anyone out.
    let shared = target.layout().and_then(|layout| Config::load(&layout)).unwrap_or_default().console;
    Preferences::load(shared.theme, shared.language)
}
