//! Brings a backup back on a host that is set up. Nothing is written until all of the file has been checked.
//! It overwrites nobody's work, and a run that was cut short is finished by the next.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::unistd::User;

use super::contents::{Contents, StoredCell};
use super::make::LONGEST_STEP;
use super::sealed_file::{Reader, key_file};
use super::turn;
use super::worker::{Scratch, write_to};
use crate::cell::provision::{self, Addition};
use crate::cell::system::service::Service;
use crate::cell::system::{self, Cmd, Login};
use crate::cell::{Progress, lifecycle, setup};
use crate::host::history::{self, Action};
use crate::host::{self, ConsoleAccount, Host, PROGRAM, RESTORING, Record, Retired};
use crate::protocol::{BeeList, CycleList, RoleGrant, RoleList};
use crate::ruche::Layout;

/// Follows the backup's id in the file `RESTORING`.
const RUCHE_IS_BACK: &str = "ruche\n";

/// Gives what to do next. With `damaged`, it takes a ruche that had a broken seal or journal.
pub fn restore(file: &Path, key: Option<&Path>, damaged: bool, progress: Progress) -> Result<String> {
    let _locks = (turn::take("restore FILE")?, system::lock_host("restore FILE")?);
    let (host, key) = (Host::require()?, key.map_or_else(key_file, Path::to_owned));
    Contents::check(file, &key)?;
    let mut reader = Reader::open(file, &key)?;
    let (contents, id) = (Contents::read(&mut reader)?, reader.id().to_owned());
    let done = fs::read_to_string(host::path(RESTORING))
        .ok()
        .and_then(|text| Some(text.strip_prefix(&id)?.to_owned()));
    if done.is_none() {
        require_room_for(&host, &contents)?;
        system::put(&host::path(RESTORING), &id)?;
    }
    let supervisor = Service::Supervisor(Login::of_uid(host.owner_uid)?);
    if contents.has_ruche && done.as_deref() == Some(RUCHE_IS_BACK) {
        (0..2).try_for_each(|_| reader.part(&mut io::sink()))?;
    } else if contents.has_ruche {
        require_unused_ruche(&host)?;
        supervisor.stop(host.services)?;
        restore_ruche(&mut reader, &host, damaged, progress)?;
        contents.files.iter().try_for_each(|(name, text)| system::put(&host::path(name), text).map(drop))?;
        reader.keep_key()?;
        system::put(&host::path(RESTORING), &(id + RUCHE_IS_BACK))?;
    }
    let reader = RefCell::new(reader);
    for cell in &contents.cells {
        restore_cell(&reader, &host, &contents, cell, progress).with_context(|| {
            format!("{} is not back yet; mend this, and run the restore again", cell.record().name)
        })?;
    }
    for (ConsoleAccount { name, uid, .. }, keys) in &contents.consoles {
        provision::make_console_account(name, Some(*uid), keys)?;
    }
    if contents.has_ruche {
        setup::start_supervisor(&host, &supervisor)?;
        renew_roles(&host, &contents)?;
    }
    system::remove(&host::path(RESTORING))?;
    lifecycle::announce(&host);
    Ok(match &contents.cells[..] {
        [only] if !contents.has_ruche => format!("sudo opencomb cell enable {}", only.record().name),
        _ => "sudo opencomb cell start --all && sudo opencomb cell verify; then read `opencomb mission list`, and resume the bees".to_owned(),
    })
}

fn require_room_for(host: &Host, contents: &Contents) -> Result<()> {
    if contents.has_ruche {
        require_unused_ruche(host)?;
    }
    for cell in &contents.cells {
        let record = cell.record();
        ensure!(
            Record::find(&record.name)?.is_none(),
            "this host has a Cell {} already, and a restore overwrites nothing",
            record.name
        );
        Addition::plan_again(host, &record, cell.ssh_keys.clone(), &[])?;
    }
    for (ConsoleAccount { name, .. }, _) in &contents.consoles {
        let is_free = User::from_name(name)?.is_none() || ConsoleAccount::find(name)?.is_some();
        ensure!(is_free, "this host has an account {name} already; rename or remove it");
    }
    Ok(())
}

/// `setup` has made one, which must still be as good as new.
fn require_unused_ruche(host: &Host) -> Result<()> {
    if Layout::find(&host.ruche).is_err() {
        return Ok(());
    }
    let client = lifecycle::supervisor(host);
    let is_unused = client.and_then(|client| {
        Ok(client.call(BeeList)?.is_empty() && client.call(CycleList { before: None })?.is_empty())
    });
    ensure!(
        is_unused.unwrap_or(false),
        "this host's ruche may hold work, and a restore overwrites nothing; run `opencomb stop`, and move {} aside",
        host.ruche.display()
    );
    Ok(())
}

fn restore_ruche(reader: &mut Reader, host: &Host, damaged: bool, progress: Progress) -> Result<()> {
    let (owner, scratch) = (Login::of_uid(host.owner_uid)?, Scratch::new()?);
    let [backup, key] = ["ruche.tar.gz", "coffre.key"].map(|name| scratch.path().join(name));
    [&backup, &key].iter().try_for_each(|file| reader.part(&mut File::create_new(file)?))?;
    let _scratch = scratch.give(&owner)?;
    if Layout::find(&host.ruche).is_ok() {
        let aside = set_aside(&host.ruche, &owner)?;
        progress(&format!(
            "The unused ruche that setup made is now in {}, and can be deleted.",
            aside.display()
        ));
    }
    let restore = Cmd::new(PROGRAM)
        .arg("restore")
        .arg(&backup)
        .arg("--key")
        .arg(&key)
        .args(damaged.then_some("--damaged"));
    let ran = restore.time_limit(LONGEST_STEP).for_user(owner).attempt()?;
    ensure!(ran.succeeded, "{}", ran.summary().trim_start_matches("error: "));
    ran.stderr
        .lines()
        .chain(ran.stdout.lines())
        .filter(|line| !line.starts_with("Next: "))
        .for_each(progress);
    Ok(())
}

/// Its contents, and not the folder, which may be a mount point or lie in one of root's.
fn set_aside(ruche: &Path, owner: &Login) -> Result<PathBuf> {
    let aside = owner.home.join(format!("unused-ruche-{}", jiff::Timestamp::now().as_second()));
    let script = r#"mkdir "$1" && find "$0/" -mindepth 1 -maxdepth 1 ! -name lost+found -exec mv {} "$1" \;"#;
    Cmd::new("sh").args(["-c", script]).args([ruche, &aside]).for_user(owner.clone()).run()?;
    Ok(aside)
}

fn restore_cell(
    reader: &RefCell<Reader>,
    host: &Host,
    contents: &Contents,
    cell: &StoredCell,
    progress: Progress,
) -> Result<()> {
    let old = cell.record();
    match Record::find(&old.name)? {
        Some(back) if back.complete => return reader.borrow_mut().part(&mut io::sink()),
        Some(half_made) => provision::dismantle(host, &half_made)?,
        None => {}
    }
    progress(&format!("Restoring {}.", old.name));
    let fill = |record: &Record| {
        let unpack = Cmd::new(PROGRAM).args(["cell", "unpack-home"]).for_user(record);
        let left_out = write_to(unpack, |home| reader.borrow_mut().part(home))?;
        left_out.iter().for_each(|line| progress(&format!("left out: {line}")));
        Ok(())
    };
    let cells = contents.cells.iter().map(|cell| cell.record().uid);
    let others: Vec<_> = cells
        .chain(contents.consoles.iter().map(|(account, _)| account.uid))
        .filter(|uid| *uid != old.uid)
        .collect();
    Addition::plan_again(host, &old, cell.ssh_keys.clone(), &others)?
        .carry_out_again(&fill)?
        .iter()
        .for_each(|note| progress(note));
    Retired::forget(&Record::named(&old.name)?)?;
    history::add(Action::Restore, &old.name, &contents.made.to_string())
}

/// A role holds for one uid, and a console account may have another here.
fn renew_roles(host: &Host, contents: &Contents) -> Result<()> {
    let client = lifecycle::supervisor(host)?;
    for grant in client.call(RoleList)? {
        if contents
            .consoles
            .iter()
            .any(|(account, _)| *account.name == grant.name && account.uid == grant.uid)
        {
            client.call(RoleGrant { user: grant.name, role: grant.role })?;
        }
    }
    Ok(())
}
