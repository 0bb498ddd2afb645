//! `opencomb`: attaches the console to the supervisor, or hosts one in this process.

use std::panic::{self, AssertUnwindSafe};
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use super::background;
use super::output::note;
use super::target::Target;
use crate::client::Client;
use crate::host::ConsoleAccount;
use crate::ruche::Config;
use crate::ui::console::{self, Exit, Hosting, Seat};
use crate::ui::kit::{self, Foreground, Preferences, ThisProcess};

pub fn run(target: &Target) -> Result<()> {
    kit::require_terminal()?;
    let others_ruche =
        target.host.as_ref().is_some_and(|host| host.owner_uid != nix::unistd::geteuid().as_raw());
    if target.read_only || others_ruche {
        return open(target, Hosting::Attached, &ThisProcess).map(drop);
    }
    if let Some(client) = target.try_connect()? {
        return open_on(client, target, Hosting::Attached, &ThisProcess).map(drop);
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
    open_on(target.connect()?, target, hosting, foreground)
}

fn open_on(client: Client, target: &Target, hosting: Hosting, foreground: &dyn Foreground) -> Result<Exit> {
    // On-call admins cannot read the ruche, and a mistake in its settings must not lock anyone out.
    let shared = target.layout().and_then(|layout| Config::load(&layout)).unwrap_or_default().console;
    let target = target.clone();
    let preferences = Preferences::load(shared.theme, shared.language);
    console::run(
        client,
        move || target.connect(),
        preferences,
        Seat { hosting, has_shell: has_shell(), foreground },
    )
}

/// An account whose login lands in the console must not get a shell by way of it. In doubt, it has none.
fn has_shell() -> bool {
    let uid = nix::unistd::geteuid();
    uid.is_root()
        || ConsoleAccount::all()
            .is_ok_and(|accounts| accounts.iter().all(|account| account.uid != uid.as_raw()))
}
