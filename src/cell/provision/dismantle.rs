//! Takes a Cell off the host. Its record goes last, so that a second run finishes the job.
//! It never deletes an account that was adopted, or that account's home.

use std::fs;
use std::os::unix::fs::MetadataExt;

use anyhow::{Result, ensure};

use super::steps::{apply_access, run_all};
use crate::base::disk;
use crate::base::name::Name;
use crate::cell::lifecycle;
use crate::cell::system::account::{self, Existing};
use crate::cell::system::service::Service;
use crate::cell::system::{self, Login, OS, ssh_keys};
use crate::host::{Host, Record, evidence};

/// Removes what an unfinished `cell add` made.
pub fn undo(name: &Name) -> Result<()> {
    let _lock = system::lock_host(&format!("cell add {name} --undo"))?;
    let (host, record) = (Host::require()?, Record::named(name)?);
    ensure!(
        !record.complete,
        "{name} is a finished Cell; `sudo opencomb cell disable {name}` closes it and keeps its data"
    );
    dismantle(&host, &record)?;
    lifecycle::announce(&host);
    Ok(())
}

/// The caller holds the host's lock.
pub fn dismantle(host: &Host, record: &Record) -> Result<()> {
    let (name, login, keeper) = (&record.name, Login::from(record), Service::from(record));
    keeper.uninstall(host.services)?;
    // An account that someone else has since made under this name is not ours to delete.
    if let (false, Ok(existing)) = (record.adopted, Existing::of(&login)) {
        // The account first: on a Mac that may be refused, and its home must then still be there.
        run_all(account::delete_user(OS, name, existing))?;
        run_all(account::delete_group(OS, name, Existing::of(&login)?))?;
        if fs::symlink_metadata(&record.home).is_ok_and(|home| home.uid() == record.uid) {
            disk::remove_folder(&record.home)?;
        }
    }
    let evidence = ["json", "recovery.json"].into_iter().flat_map(|kind| evidence::files(record, kind));
    let own =
        [record.config_file(), record.token_file(), ssh_keys::file(name), record.terms_file(), record.file()];
    evidence.chain(own).try_for_each(|file| system::remove(&file))?;
    apply_access()
}
