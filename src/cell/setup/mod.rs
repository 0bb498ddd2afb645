//! Takes a host to ready, upgrades it, takes it back, and brings it up again at boot.
//! It never touches the ruche except through `opencomb init`, run as its owner.

mod options;
mod packages;
mod release;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{self, Path};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::unistd::User;

pub use options::Options;
pub use release::share;

use super::system::service::{self, Service};
use super::system::{self, Cmd, Login, OS, Os, ports, sshd};
use super::{Progress, lifecycle, provision, verify};
use crate::client::{self, Channel};
use crate::host::{self, ConsoleAccount, Host, PROGRAM, Record, ServiceManager};

const SUPERVISOR_TIMEOUT: Duration = Duration::from_secs(60);

pub fn run(options: &Options, progress: Progress) -> Result<Host> {
    let lock = system::lock_host("setup")?;
    if options.rollback {
        let host = Host::require()?;
        release::earlier()?;
        let (lock, _drained) = drain(&host, options, lock, progress)?;
        progress(&format!("Going back to {}.", release::go_back()?));
        // Here, since nothing holds its work back once this process has become the older version.
        Service::Supervisor(Login::of_uid(host.owner_uid)?).stop(host.services)?;
        drop(lock);
        let error = Cmd::new(PROGRAM).args(["setup", "--after-rollback"]).detached()?.exec();
        return Err(error).context("cannot run the older version");
    }
    let old = Host::load()?;
    let owner = choose_owner(options, old.as_ref())?;
    let ruche =
        options.ruche.as_ref().map(path::absolute).transpose()?.or(old.as_ref().map(|old| old.ruche.clone()));
    let ruche = ruche.unwrap_or_else(|| owner.home.join(".local/share/opencomb"));
    let services =
        options.services.or(old.as_ref().map(|old| old.services)).unwrap_or_else(service::detect_manager);
    sshd::program()?;
    ensure!(
        OS == Os::MacOs || system::find("nft").is_some(),
        "nft is not installed; install the package nftables"
    );
    Record::all_or_error()?;
    old.iter().filter(|old| old.ruche == ruche).try_for_each(Host::require_ruche)?;

    let new = (!options.after_rollback)
        .then(|| release::prepare(&packages::gather(options, progress)?))
        .transpose()?;
    let restarts = |old: &&Host| {
        new.as_ref().is_some_and(|new| !release::is_in_use(new))
            || old.ruche != ruche
            || old.services != services
    };
    let (_lock, _drained) = match old.as_ref().filter(restarts) {
        Some(old) => drain(old, options, lock, progress)?,
        None => (lock, None),
    };
    let records = Record::all_or_error()?;
    let upgraded = new.map_or(Ok(true), |new| release::install(&new, progress))?;
    let evidence_key = verify::signer()?.key.public().to_openssh()?;
    let host = Host {
        owner_uid: owner.uid,
        ruche,
        run_dir: Path::new(host::STATE).join("run"),
        services,
        evidence_key,
    };
    make_ruche(&host, &owner)?;
    provision::apply_access()?;

    let supervisor = Service::Supervisor(owner);
    let open: Vec<_> = records.iter().filter(|record| record.enabled && record.complete).collect();
    let mut all: Vec<_> = open.iter().map(|record| Service::from(*record)).collect();
    all.extend([supervisor.clone(), Service::Boot]);
    let was_running: Vec<_> = all.iter().map(Service::is_running).collect();
    if let Some(old) = old.as_ref().filter(|old| old.services != services) {
        all.iter().try_for_each(|service| service.uninstall(old.services))?;
    }
    host.save()?;
    all.iter().try_for_each(|service| service.install(services))?;

    if upgraded || old.as_ref() != Some(&host) {
        supervisor.stop(services)?;
    }
    start_supervisor(&host, &supervisor)?;
    for (record, was_running) in open.into_iter().zip(was_running) {
        let keeper = Service::from(record);
        if (provision::write_gateway_files(record)? || upgraded) && was_running {
            progress(&format!("Restarting the Gateway of {}; a turn in flight finishes first.", record.name));
            keeper.stop(services)?;
        }
        if was_running {
            keeper.start(services)?;
        }
    }
    lifecycle::announce(&host);
    Ok(host)
}

/// It may take hours, so the host's lock is let go meanwhile: shutting a leaver out must not wait.
fn drain(host: &Host, options: &Options, lock: File, progress: Progress) -> Result<(File, Option<Channel>)> {
    let Some(client) = lifecycle::supervisor(host).ok().filter(|_| !options.no_drain) else {
        return Ok((lock, None));
    };
    drop(lock);
    let drained =
        client::drain::drain(&client, progress).context("nothing was changed; --no-drain does not wait")?;
    Ok((system::lock_host("setup")?, Some(drained)))
}

/// Root's job at boot. With no service manager it also starts what a manager would.
pub fn boot(progress: Progress) -> Result<()> {
    let lock = system::lock_host("cell boot")?;
    let host = Host::require()?;
    // A failure here must not keep the checks from finding the open ports, and stopping those Gateways.
    let mut outcomes = vec![ports::load()];
    if host.services == ServiceManager::None {
        outcomes.push(
            Login::of_uid(host.owner_uid)
                .and_then(|owner| start_supervisor(&host, &Service::Supervisor(owner))),
        );
    }
    // Started here in any case, since a manager may run this job before the keepers.
    let startable =
        Record::all().0.into_iter().filter(|record| lifecycle::require_startable(&host, record).is_ok());
    outcomes.extend(startable.map(|record| Service::from(&record).start(host.services)));
    drop(lock);
    outcomes.push(verify::run(&[], false, progress).and_then(|cells| verify::require_no_failure(&cells)));
    outcomes.into_iter().collect()
}

fn choose_owner(options: &Options, old: Option<&Host>) -> Result<Login> {
    let named = |name: &str| -> Result<Login> {
        Ok(User::from_name(name)?
            .with_context(|| format!("there is no account {name}; make it first"))?
            .into())
    };
    let owner = match (&options.owner, old) {
        (Some(name), _) => named(name)?,
        (None, Some(old)) => Login::of_uid(old.owner_uid)?,
        (None, None) => named(
            &std::env::var("SUDO_USER").ok().context("name the operatrice's account with --owner USER")?,
        )?,
    };
    ensure!(
        owner.uid != 0,
        "the supervisor must not run as root; name an ordinary account with --owner USER"
    );
    let is_confined = Record::of_uid(owner.uid).is_ok()
        || ConsoleAccount::all()?.iter().any(|account| account.uid == owner.uid);
    ensure!(!is_confined, "{} is a Cell or a console account; name another with --owner USER", owner.name);
    if let Some(old) = old.filter(|old| old.owner_uid != owner.uid) {
        anyhow::bail!(
            "uid {} owns this host's ruche, and the owner cannot change; leave out --owner",
            old.owner_uid
        );
    }
    Ok(owner)
}

fn make_ruche(host: &Host, owner: &Login) -> Result<()> {
    let init = Cmd::new(PROGRAM).arg("--ruche").arg(&host.ruche).arg("init").for_user(owner.clone());
    init.run().with_context(|| {
        format!("{} cannot make the ruche; choose a folder of theirs with --ruche", owner.name)
    })?;
    host::public_folder(&host.run_dir)?;
    chown(&host.run_dir, Some(owner.uid), Some(owner.gid))?;
    Ok(fs::set_permissions(&host.run_dir, Permissions::from_mode(0o755))?)
}

pub(super) fn start_supervisor(host: &Host, supervisor: &Service) -> Result<()> {
    // A console may be hosting one.
    if lifecycle::supervisor(host).is_ok() {
        return Ok(());
    }
    supervisor.start(host.services)?;
    let deadline = Instant::now() + SUPERVISOR_TIMEOUT;
    while lifecycle::supervisor(host).is_err() {
        ensure!(
            Instant::now() < deadline,
            "the supervisor does not answer; see {}",
            supervisor.log_hint(host.services)
        );
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
