//! `opencomb`: attaches the console to the supervisor, or hosts one in this process.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use super::background;
use super::output::note;
use super::target::Target;
use crate::client::Client;
use crate::ruche::Config;
use crate::ui::console::{self, Exit, Hosting};
use crate::ui::kit::{self, Preferences};

pub fn run(target: &Target) -> Result<()> {
    kit::require_terminal()?;
    let others_ruche =
        target.host.as_ref().is_some_and(|host| host.owner_uid != nix::unistd::geteuid().as_raw());
    if target.read_only || others_ruche {
        return open(target, Hosting::Attached).map(drop);
    }
    if let Some(client) = target.try_connect()? {
        return open_on(client, target, Hosting::Attached).map(drop);
    }
    let shell = background::fork()?;
    let Some(supervisor) = target.supervise()? else {
        // Another console took the ruche a moment ago, and is about to listen.
        let _ = (0..100).find(|_| {
            sleep(Duration::from_millis(50));
            !matches!(target.try_connect(), Ok(None))
        });
        return open(target, Hosting::Attached).map(drop);
    };
    // Whatever becomes of the screen, even a panic, the cycles go on.
    match std::panic::catch_unwind(|| open(target, Hosting::Hosted)) {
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

pub fn open(target: &Target, hosting: Hosting) -> Result<Exit> {
    open_on(target.connect()?, target, hosting)
}

fn open_on(client: Client, target: &Target, hosting: Hosting) -> Result<Exit> {
    // On-call admins cannot read the ruche, and a mistake in its settings must not lock anyone out.
    let shared = target.layout().and_then(|layout| Config::load(&layout)).unwrap_or_default().console;
    let target = target.clone();
    console::run(client, move || target.connect(), Preferences::load(shared.theme, shared.language), hosting)
}
