//! Writes a backup of the whole host, while everything on it runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{self, Path};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::contents::Contents;
use super::sealed_file::Writer;
use super::turn;
use super::worker::{Scratch, read_from};
use crate::cell::Progress;
use crate::cell::system::{self, Cmd, Login, ssh_keys};
use crate::host::{self, ConsoleAccount, Host, PROGRAM, Record, Retired, history, rules};
use crate::ruche::{Config, Layout};

pub const LONGEST_STEP: Duration = Duration::from_secs(24 * 3600);

/// Says whether the ruche in it is whole. With `records_only`, that ruche has no logs and no bees' folders.
pub fn back_up_host(file: &Path, records_only: bool, progress: Progress) -> Result<bool> {
    let _turn = turn::take("backup --whole-host FILE")?;
    // Only for the records: shutting a leaver out must not wait for the rest.
    let lock = system::lock_host("backup --whole-host FILE")?;
    let (host, mut records) = (Host::require()?, Record::all_or_error()?);
    records.retain(|record| record.complete);
    let folder = path::absolute(file)?.with_file_name("").canonicalize().unwrap_or_default();
    ensure!(
        !records
            .iter()
            .map(|record| &record.home)
            .chain([&host.ruche])
            .any(|saved| folder.starts_with(saved)),
        "a backup cannot be inside the ruche or an employee's home; choose another folder"
    );
    let open = ConsoleAccount::all()?.into_iter().filter(|account| account.enabled);
    let consoles = open.map(|account| (account.clone(), ssh_keys::installed(&account.name))).collect();
    let contents = Contents { has_ruche: true, consoles, files: other_files()?, ..Contents::of(&records)? };
    let mut writer = Writer::create(file)?;
    drop(lock);

    writer.part(&mut &*serde_json::to_vec(&contents)?)?;
    progress("Saving the ruche.");
    let is_whole = add_ruche(&mut writer, &host, records_only, progress).context("cannot save the ruche")?;
    for record in &records {
        progress(&format!("Saving the home of {}.", record.name));
        add_home(&mut writer, record)?.iter().for_each(|line| progress(&format!("left out: {line}")));
    }
    writer.finish().map(|()| is_whole)
}

/// Gives what was left out.
pub fn add_home(writer: &mut Writer, record: &Record) -> Result<Vec<String>> {
    let scratch = Scratch::new()?.give(&record.into())?;
    let pack = Cmd::new(PROGRAM).args(["cell", "pack-home"]).env("TMPDIR", scratch.path()).for_user(record);
    read_from(pack, |home| writer.part(home))
        .with_context(|| format!("cannot save the home of {}", record.name))
}

fn add_ruche(writer: &mut Writer, host: &Host, records_only: bool, progress: Progress) -> Result<bool> {
    let (owner, key_file) =
        (Login::of_uid(host.owner_uid)?, Config::load(&Layout::find(&host.ruche)?)?.coffre.key_file);
    let scratch = Scratch::new()?.give(&owner)?;
    let (file, cat) = (scratch.path().join("ruche.tar.gz"), |file: &Path| {
        Cmd::new("cat").arg(file).for_user(owner.clone())
    });
    let key = cat(&key_file).run()?;
    let backup = Cmd::new(PROGRAM).arg("backup").arg(&file).args(records_only.then_some("--records-only"));
    let ran = backup.time_limit(LONGEST_STEP).for_user(owner.clone()).attempt()?;
    // A damaged ruche is saved all the same, and fails the command.
    ensure!(file.exists(), "{}", ran.summary().trim_start_matches("error: "));
    ran.stderr.lines().filter(|line| !line.starts_with("error: ")).for_each(progress);
    ensure!(cat(&key_file).run()? == key, "the Coffre's key changed during the backup; run it again");
    read_from(cat(&file), |backup| writer.part(backup))?;
    writer.part(&mut key.as_bytes())?;
    Ok(ran.succeeded)
}

/// Tokens, port rules and evidence are made anew on each machine, and its own settings name its own programs.
fn other_files() -> Result<BTreeMap<String, String>> {
    let events = fs::read_dir(host::path(history::FOLDER)).into_iter().flatten().flatten();
    let events = events.map(|entry| format!("{}/{}", history::FOLDER, entry.file_name().display()));
    let names =
        events.filter(|name| name.ends_with(".toml")).chain([rules::FILE, Retired::FILE].map(str::to_owned));
    names
        .filter(|name| host::path(name).exists())
        .map(|name| Ok((name.clone(), fs::read_to_string(host::path(name))?)))
        .collect()
}
