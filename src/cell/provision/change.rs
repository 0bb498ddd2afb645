//! Changes a Cell's settings, and shuts a leaver out or lets them back in.
//! It never deletes anything in their home.

use anyhow::{Result, ensure};

use super::Change;
use super::steps::{apply_access, home_commands, require_own_keys, run_all, write_gateway_files};
use crate::base::name::Name;
use crate::cell::system::account::{self, Existing};
use crate::cell::system::service::Service;
use crate::cell::system::{self, Login, OS, ssh_keys};
use crate::cell::{Progress, lifecycle};
use crate::host::history::{self, Action};
use crate::host::{Host, Record, rules};
use crate::model::sceau;

pub fn set(name: &Name, change: &Change, progress: Progress) -> Result<()> {
    let _lock = system::lock_host(&format!("cell set {name} ..."))?;
    let (host, old) = (Host::require()?, Record::named(name)?);
    ensure!(old.complete, "{name} is half made; finish it with `sudo opencomb cell add {name}`");
    let (record, keys) = (change.applied_to(&old)?, change.keys()?);
    if let Some(keys) = keys {
        require_own_keys(name, &keys)?;
        ssh_keys::install(name, &keys)?;
    }
    if change.full_name.is_some() || change.email.is_some() {
        let login = Login::from(&record);
        run_all(account::create(OS, &login, &record.full_name, !record.gui, Existing::of(&login)?))?;
        run_all(home_commands(&record))?;
    }
    record.save()?;
    history::add(Action::Change, name, &change.words())?;
    let (keeper, has_new_terms) = (Service::from(&record), record.terms != old.terms);
    if has_new_terms && record.enabled {
        keeper.install(host.services)?;
    }
    if (write_gateway_files(&record)? || record.path != old.path || has_new_terms) && keeper.is_running() {
        progress("Restarting the Gateway; a turn in flight finishes first.");
        keeper.restart(host.services)?;
    }
    lifecycle::announce(&host);
    Ok(())
}

/// For every Cell. A Gateway reads them at each turn, so none restarts.
pub fn set_rules(text: &str) -> Result<()> {
    let (_lock, host) = (system::lock_host("cell rules FILE")?, Host::require()?);
    rules::write(text)?;
    history::add(Action::Rules, &"all".parse()?, &sceau::sha256(rules::read()?))?;
    lifecycle::announce(&host);
    Ok(())
}

pub fn disable(name: &Name) -> Result<()> {
    let _lock = system::lock_host(&format!("cell disable {name}"))?;
    shut_out_leaver(&Host::require()?, &Record::named(name)?)
}

/// Every step is tried, so that one failure does not leave a leaver a way in. The caller holds the host's lock.
pub fn shut_out_leaver(host: &Host, old: &Record) -> Result<()> {
    let name = &old.name;
    ensure!(old.complete, "{name} is half made; remove it with `sudo opencomb cell add {name} --undo`");
    let record = Record { enabled: false, ..old.clone() };
    let login = Login::from(&record);
    let outcomes = [
        record.save(),
        apply_access(),
        shut_out(&login),
        Service::from(&record).uninstall(host.services),
        // A service manager may have started the keeper again in between.
        shut_out(&login),
        if old.enabled { history::add(Action::Disable, name, "") } else { Ok(()) },
    ];
    lifecycle::announce(host);
    outcomes.into_iter().collect()
}

pub fn enable(name: &Name) -> Result<()> {
    let _lock = system::lock_host(&format!("cell enable {name}"))?;
    let (host, record) = (Host::require()?, Record { enabled: true, ..Record::named(name)? });
    lifecycle::require_open(&record)?;
    require_own_keys(name, &ssh_keys::installed(name))?;
    Existing::of(&(&record).into())?;
    account::set_locked(OS, name, false).run()?;
    write_gateway_files(&record)?;
    record.save()?;
    history::add(Action::Enable, name, "")?;
    apply_access()?;
    let keeper = Service::from(&record);
    keeper.install(host.services)?;
    lifecycle::announce(&host);
    lifecycle::require_startable(&host, &record)?;
    keeper.start(host.services)
}

/// Locks the account and ends its processes, open SSH sessions among them.
pub(super) fn shut_out(login: &Login) -> Result<()> {
    if !Existing::of(login)?.has_user() {
        return Ok(());
    }
    let locked = account::set_locked(OS, &login.name, true).run();
    account::end_processes(login).and(locked.map(drop))
}
