//! The steps that adding and changing an account share: access, Gateway files and the home.
//! It never writes a record.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::base::disk;
use crate::base::name::Name;
use crate::cell::gateway::{Gateway, plugin};
use crate::cell::system::sshd::{self, ConfinedAccount};
use crate::cell::system::{self, Cmd, ports, ssh_keys};
use crate::host::{self, ConsoleAccount, Record, Retired};

/// Makes sshd and the packet filter agree with the records.
pub fn apply_access() -> Result<()> {
    let records = Record::all_or_error()?;
    let cells = records
        .iter()
        .map(|cell| ConfinedAccount { name: cell.name.to_string(), admitted: cell.enabled && cell.complete });
    let consoles = ConsoleAccount::all()?.into_iter();
    let consoles =
        consoles.map(|account| ConfinedAccount { name: account.name.to_string(), admitted: account.enabled });
    sshd::apply(&cells.chain(consoles).collect::<Vec<_>>())?;
    ports::apply(&records)
}

/// Writes the Gateway's configuration, and its token if it has none. True if either changed.
pub fn write_gateway_files(record: &Record) -> Result<bool> {
    let token = fs::read_to_string(record.token_file()).ok().filter(|token| !token.trim().is_empty());
    let token = token.map_or_else(system::random_secret, Ok)?;
    plugin::files().iter().try_for_each(|(file, text)| system::put(file, text).map(drop))?;
    Ok(put_secret(&record.token_file(), &token, record)?
        | put_secret(&record.config_file(), &config_text(record)?, record)?)
}

pub fn config_text(record: &Record) -> Result<String> {
    Ok(format!("{:#}\n", Gateway::of(record)?.config()))
}

fn put_secret(file: &Path, content: &str, record: &Record) -> Result<bool> {
    let is_closed =
        |found: fs::Metadata| (found.uid(), found.gid(), found.mode()) == (0, record.gid, 0o100_640);
    if fs::symlink_metadata(file).is_ok_and(is_closed) && fs::read(file)? == content.as_bytes() {
        return Ok(false);
    }
    host::public_folder(file.parent().context("it has no folder")?)?;
    // It opens to the group only once the group is the employee's.
    disk::write(file, content.as_bytes(), 0o600)?;
    chown(file, None, Some(record.gid))?;
    fs::set_permissions(file, fs::Permissions::from_mode(0o640))?;
    Ok(true)
}

/// The employee's git, as their AI finds it.
pub fn git(record: &Record) -> Cmd {
    Cmd::new("git").env("PATH", &record.path).for_user(record)
}

/// These run as the employee, so a link in their home leads nowhere that they could not go.
pub(super) fn home_commands(record: &Record) -> Vec<Cmd> {
    let identity =
        [["user.name", &record.full_name], ["user.email", &record.email], ["user.useConfigOnly", "true"]];
    let set = |pair| git(record).args(["config", "--global", "--replace-all", "--"]).args(pair);
    [Cmd::new("mkdir").arg("-p").arg(&record.workspace).for_user(record)]
        .into_iter()
        .chain(identity.map(set))
        .collect()
}

/// One key that opened two Cells would let one employee in as the other.
pub(super) fn require_own_keys(name: &str, keys: &[String]) -> Result<()> {
    let records = Record::all_or_error()?;
    let open = records.iter().filter(|record| record.enabled).map(|record| &*record.name);
    match ssh_keys::shared_with(name, keys, open) {
        Some(other) => bail!("this SSH key already opens the Cell {other}; each employee needs their own"),
        None => Ok(()),
    }
}

pub(super) fn run_all(commands: impl IntoIterator<Item = Cmd>) -> Result<()> {
    commands.into_iter().try_for_each(|command| command.run().map(drop))
}

/// Ids that a record holds, even if its account does not exist yet, and those of other Cells that were removed.
pub(super) fn reserved_ids(wanted_by: Option<(&Name, u32)>) -> Result<Vec<u32>> {
    let cells = Record::all_or_error()?.into_iter().flat_map(|record| [record.uid, record.gid]);
    let retired = Retired::load()?.cells.into_iter().filter(|cell| wanted_by != Some((&cell.name, cell.uid)));
    Ok(cells
        .chain(retired.flat_map(|cell| [cell.uid, cell.gid]))
        .chain(ConsoleAccount::all()?.iter().map(|account| account.uid))
        .collect())
}
