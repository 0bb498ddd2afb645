//! `opencomb backup` and `restore`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::unistd::{User, geteuid};

use super::output::{local_time, note, say};
use super::target::{Target, key_folder};
use crate::base::text;
use crate::cell;
use crate::host::{Host, Record};
use crate::model::author::Author;
use crate::protocol::{OwnerCommand, Role};
use crate::ruche::back_up;
use crate::ruche::{Report, Restore, Ruche};

const MOST_NAMED: usize = 20;
const DAMAGED: &str = "the ruche is damaged, and so is this backup of it; keep the earlier ones";

#[derive(clap::Args)]
pub struct BackupArgs {
    /// A new file, outside the ruche, such as ruche.tar.gz
    file: PathBuf,
    /// Leave out the logs, and the bees' HOMEs, workspaces and clones
    #[arg(long)]
    records_only: bool,
    /// Also save root's records, the Coffre's key and each Cell's home, all encrypted under root's key (needs root)
    #[arg(long)]
    whole_host: bool,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    file: PathBuf,
    /// The Coffre's key, as it was when the backup was made; for a whole host or a Cell's archive, root's backup key
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Restore it even if the ruche had a broken seal or journal
    #[arg(long)]
    damaged: bool,
}

pub fn backup(BackupArgs { file, records_only, whole_host }: &BackupArgs, target: &Target) -> Result<()> {
    if *whole_host {
        return back_up_host(file, *records_only, target);
    }
    target.forward(|| OwnerCommand::Backup { file: file.clone(), records_only: *records_only })?;
    let ruche = Ruche::open_read_only(target.layout()?)?;
    let report = back_up(&ruche, file, *records_only).context("no backup was made")?;
    list(&report);
    say(format!("Backed up to {} ({}).", file.display(), text::count(file.metadata()?.len(), "byte")))?;
    say(format!(
        "To restore it takes the Coffre's key {} (fingerprint {}), which is not in it.",
        report.label.key_file.display(),
        report.label.key
    ))?;
    if target.host.is_some() && !Record::all().0.is_empty() && std::io::stderr().is_terminal() {
        note("No Cell is in it; `sudo opencomb backup --whole-host FILE` saves those too.");
    }
    ensure!(report.damage.is_empty(), DAMAGED);
    Ok(())
}

fn back_up_host(file: &Path, records_only: bool, target: &Target) -> Result<()> {
    require_the_hosts_ruche(target)?;
    let is_whole =
        cell::backup::back_up_host(file, records_only, &|step| note(step)).context("no backup was made")?;
    say(format!(
        "Backed up the host to {} ({}).",
        file.display(),
        text::count(file.metadata()?.len(), "byte")
    ))?;
    say(format!(
        "To restore it takes {}, which is not in it. Keep a copy off this host.",
        cell::backup::key_file().display()
    ))?;
    ensure!(is_whole, DAMAGED);
    Ok(())
}

fn require_the_hosts_ruche(target: &Target) -> Result<()> {
    target.require_here()?;
    Host::require()?;
    ensure!(
        target.host.is_some(),
        "this is about the host's own ruche; leave out --ruche, and unset OPENCOMB_RUCHE"
    );
    Ok(())
}

pub fn restore(RestoreArgs { file, key, damaged }: &RestoreArgs, target: &Target) -> Result<()> {
    target.require_writable()?;
    if cell::backup::is_host_backup(file) {
        require_the_hosts_ruche(target)?;
        let restored = cell::backup::restore(file, key.as_deref(), *damaged, &|step| note(step));
        let next = restored.with_context(|| format!("{} was not restored", file.display()))?;
        return say(format!("{} is restored. Next: {next}", file.display()));
    }
    target.forward(|| OwnerCommand::Restore { file: file.clone(), key: key.clone(), damaged: *damaged })?;
    let uid = geteuid();
    ensure!(
        target.host.as_ref().is_none_or(|host| host.owner_uid == uid.as_raw()),
        "a ruche belongs to whoever restores it; run this as the owner of this host's ruche"
    );
    let user = User::from_uid(uid)?.map_or_else(|| format!("uid-{uid}"), |user| user.name);
    let restore = Restore {
        file,
        root: &target.ruche,
        key_file: key.as_deref(),
        key_folder: &key_folder()?,
        damaged: *damaged,
        by: &Author::person(Role::Operatrice, &user),
    };
    let report = restore.run().with_context(|| format!("{} was not restored", file.display()))?;
    list(&report);

    let (ruche, label) = (Ruche::open_read_only(target.layout()?)?, &report.label);
    let checked =
        if report.damage.is_empty() { "Its seals and its journal are whole." } else { "It is damaged." };
    say(format!(
        "Restored {} as it was on {} at {}. {checked}",
        target.ruche.display(),
        label.host,
        local_time(label.made)
    ))?;
    say(format!("Its Coffre's key is now {}.", ruche.config.coffre.key_file.display()))?;
    for bee in ruche.bees().list()? {
        let settings = bee.settings;
        let mounts = settings.walls.mounts.into_iter().map(|mount| mount.path);
        let paths = mounts.chain(settings.program).chain(settings.login);
        let is_here = settings.walls.pod.is_none();
        for path in paths.filter(|path| is_here && path.is_absolute() && !path.exists()) {
            note(format!(
                "{} needs {}, which this host lacks; see `opencomb bee set`.",
                bee.name,
                path.display()
            ));
        }
    }
    say("Its bees are paused, since their missions may have run after the backup.")?;
    let mut resume = "--all";
    if !report.paused.is_empty() {
        let names: Vec<_> = report.paused.iter().map(|name| &**name).collect();
        say(format!("These were paused already, so resume the others by name: {}.", names.join(", ")))?;
        resume = "NAME";
    }
    // After a trial beside the live ruche, a bare command would act on that one.
    let opencomb = match Target::find(None, true) {
        Ok(usual) if usual.ruche == target.ruche => "opencomb".to_owned(),
        _ => format!("opencomb --ruche {}", shlex::try_quote(&target.ruche.to_string_lossy())?),
    };
    say(format!(
        "Next: start its supervisor, read `{opencomb} mission list`, then `{opencomb} bee resume {resume}`."
    ))
}

fn list(Report { damage, left_out, blocked, .. }: &Report) {
    if *blocked > 0 {
        let documents = text::count(*blocked as u64, "document");
        note(format!(
            "A revoked key blocks {documents}; see `opencomb sceau verify`, and `opencomb key vouch`."
        ));
    }
    for (what, lines) in [("damaged", damage), ("left out", left_out)] {
        lines.iter().take(MOST_NAMED).for_each(|line| note(format!("{what}: {}", text::one_line(line))));
        if lines.len() > MOST_NAMED {
            note(format!("{what}: {} more", lines.len() - MOST_NAMED));
        }
    }
}
