//! `opencomb setup`
//! It only words the outcome; `cell::setup` does the work.

use anyhow::Result;

use super::output::{note, say};
use super::target::Target;
use crate::cell::setup;
pub use crate::cell::setup::Options as Args;
use crate::host::{Record, ServiceManager};

/// `whole` is the whole command line, for its completions and its manual page.
pub fn run(args: Args, target: &Target, whole: &clap::Command) -> Result<()> {
    target.require_here()?;
    target.require_writable()?;
    let host = setup::run(&args, &|step| note(step))?;
    for (path, content) in super::manual::shared_files(whole)? {
        // The host works without them.
        setup::share(path, &content)
            .unwrap_or_else(|error| note(format!("{path} is not installed: {error:#}")));
    }
    say(format!(
        "The supervisor answers on {}, for the ruche {}.",
        host.socket().display(),
        host.ruche.display()
    ))?;
    if host.services == ServiceManager::None {
        note("No service manager is in use: run `sudo opencomb cell boot` after each restart of the host.");
    }
    if Record::all().0.is_empty() {
        note("Next: sudo opencomb cell add NAME --full-name NAME --email ADDRESS --ssh-key FILE");
    } else {
        note("Next: sudo opencomb cell verify");
    }
    Ok(())
}
