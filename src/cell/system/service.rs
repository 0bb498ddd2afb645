//! Installs, starts and stops services under systemd, launchd, or no manager at all.
//! It never signals a process that is not that service, run by that user.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::{OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

pub use super::units::Service;
use super::units::{LOGS, STOP_SECONDS, nftables_drop_in};
use super::{Cmd, OS, Os, ports, put, remove};
use crate::host::{self, ServiceManager};

const STOP_TIMEOUT: Duration = Duration::from_secs(STOP_SECONDS);
/// How long launchd may keep the label of a job that has ended, and refuse it to the next.
const LABEL_TIMEOUT: Duration = Duration::from_secs(15);
const NFTABLES_DROP_IN: &str = "/etc/systemd/system/nftables.service.d/opencomb.conf";

pub fn detect_manager() -> ServiceManager {
    match OS {
        Os::MacOs => ServiceManager::Launchd,
        Os::Linux if Path::new("/run/systemd/system").is_dir() => ServiceManager::Systemd,
        Os::Linux => ServiceManager::None,
    }
}

/// The user's processes whose command line is `wanted`, oldest first.
pub fn processes_of(uid: u32, wanted: impl Fn(&[OsString]) -> bool) -> Vec<Pid> {
    let details = ProcessRefreshKind::nothing().with_user(UpdateKind::Always).with_cmd(UpdateKind::Always);
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details.without_tasks());
    let mut found: Vec<_> = system.processes().values().collect();
    found.retain(|process| process.user_id().is_some_and(|user| **user == uid) && wanted(process.cmd()));
    found.sort_by_key(|process| process.start_time());
    found.iter().map(|process| Pid::from_raw(process.pid().as_u32() as i32)).collect()
}

impl Service {
    pub fn file(&self, manager: ServiceManager) -> Option<PathBuf> {
        let name = self.name();
        let file = match manager {
            ServiceManager::Systemd => format!("/etc/systemd/system/{name}.service"),
            ServiceManager::Launchd if self.gui_uid().is_some() => {
                format!("/Library/LaunchAgents/{name}.plist")
            }
            ServiceManager::Launchd => format!("/Library/LaunchDaemons/{name}.plist"),
            ServiceManager::None => return None,
        };
        Some(file.into())
    }

    /// From now on it starts at boot.
    pub fn install(&self, manager: ServiceManager) -> Result<()> {
        let Some(file) = self.file(manager) else { return Ok(()) };
        if manager == ServiceManager::Launchd {
            self.open_log()?;
            return put(&file, &self.launchd_plist()?).map(drop);
        }
        put(&file, &self.systemd_unit())?;
        if matches!(self, Self::Boot) {
            put(NFTABLES_DROP_IN.as_ref(), &nftables_drop_in())?;
        }
        // `enable` also makes systemd read the unit again.
        self.systemctl("enable").run().map(drop)
    }

    pub fn uninstall(&self, manager: ServiceManager) -> Result<()> {
        self.stop(manager)?;
        let Some(file) = self.file(manager).filter(|file| file.exists()) else { return Ok(()) };
        if manager == ServiceManager::Systemd {
            if matches!(self, Self::Boot) {
                remove(NFTABLES_DROP_IN.as_ref())?;
            }
            self.systemctl("disable").run()?;
        }
        remove(&file)
    }

    pub fn starts_at_boot(&self, manager: ServiceManager) -> bool {
        match manager {
            ServiceManager::Systemd => self.systemctl("is-enabled").succeeds(),
            _ => self.file(manager).is_some_and(|file| file.exists()),
        }
    }

    /// True for a GUI agent whose user has not logged in at the screen.
    pub fn awaits_login(&self, manager: ServiceManager) -> bool {
        let has_session = || Cmd::new("launchctl").args(["print", &self.domain()]).succeeds();
        manager == ServiceManager::Launchd && self.gui_uid().is_some() && !has_session()
    }

    pub fn start(&self, manager: ServiceManager) -> Result<()> {
        // No Gateway listens before its port is closed to others. A systemd unit sees to that itself.
        if matches!(self, Self::Keeper { .. }) && manager != ServiceManager::Systemd {
            ports::load()?;
        }
        match manager {
            ServiceManager::Systemd => self.systemctl("start").run().map(drop),
            ServiceManager::Launchd if self.awaits_login(manager) => Ok(()),
            ServiceManager::Launchd => {
                let start = || self.launchd_start(self.launchctl("print").succeeds());
                if holds_within(LABEL_TIMEOUT, || start().succeeds()) {
                    Ok(())
                } else {
                    start().run().map(drop)
                }
            }
            ServiceManager::None if self.is_running() => Ok(()),
            ServiceManager::None => self.spawn(),
        }
    }

    /// Returns once it has ended.
    pub fn stop(&self, manager: ServiceManager) -> Result<()> {
        match manager {
            ServiceManager::Systemd if self.file(manager).is_some_and(|file| file.exists()) => {
                self.systemctl("stop").run()?;
            }
            ServiceManager::Launchd if self.launchctl("print").succeeds() => {
                // `bootout` alone may kill it after 60 s, whatever `ExitTimeOut` says.
                let label = format!("{}/{}", self.domain(), self.name());
                Cmd::new("launchctl").args(["kill", "TERM", &label]).attempt()?;
                self.ends_within(STOP_TIMEOUT);
                // It can report "in progress"; the waits are the judge.
                self.launchctl("bootout").attempt()?;
                holds_within(LABEL_TIMEOUT, || !self.launchctl("print").succeeds());
            }
            _ => self.signal(Signal::SIGTERM),
        }
        if !self.ends_within(STOP_TIMEOUT) {
            self.signal(Signal::SIGKILL);
            ensure!(self.ends_within(Duration::from_secs(10)), "{} does not stop", self.name());
        }
        Ok(())
    }

    pub fn restart(&self, manager: ServiceManager) -> Result<()> {
        self.stop(manager)?;
        self.start(manager)
    }

    pub fn is_running(&self) -> bool {
        !self.processes().is_empty()
    }

    /// Where to read why it did not start.
    pub fn log_hint(&self, manager: ServiceManager) -> String {
        match manager {
            ServiceManager::Systemd => format!("`journalctl -u {}`", self.name()),
            _ => self.log_file(),
        }
    }

    fn processes(&self) -> Vec<Pid> {
        let uid = self.login().map_or(0, |login| login.uid);
        processes_of(uid, |words| words == self.words())
    }

    fn signal(&self, signal: Signal) {
        for pid in self.processes() {
            // It may have ended since it was listed.
            let _ = kill(pid, signal);
        }
    }

    fn ends_within(&self, time_limit: Duration) -> bool {
        holds_within(time_limit, || !self.is_running())
    }

    fn spawn(&self) -> Result<()> {
        let login = self.login().context("only a user's service can run with no manager")?;
        let (words, log) = (self.words(), self.open_log()?);
        let command = Cmd::new(words[0]).args(&words[1..]).env("PATH", self.path()).for_user(login.clone());
        let started = command.detached()?.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn();
        started.map(drop).with_context(|| format!("cannot start `{command}`; run `sudo opencomb setup`"))
    }

    fn open_log(&self) -> Result<File> {
        host::public_folder(LOGS.as_ref())?;
        let log = File::options().create(true).append(true).mode(0o600).open(self.log_file())?;
        fchown(&log, self.login().map(|login| login.uid), None)?;
        Ok(log)
    }

    fn systemctl(&self, verb: &str) -> Cmd {
        Cmd::new("systemctl").args([verb, &format!("{}.service", self.name())]).time_limit(STOP_TIMEOUT * 2)
    }

    fn domain(&self) -> String {
        self.gui_uid().map_or_else(|| "system".into(), |uid| format!("gui/{uid}"))
    }

    fn launchctl(&self, verb: &str) -> Cmd {
        Cmd::new("launchctl")
            .args([verb, &format!("{}/{}", self.domain(), self.name())])
            .time_limit(STOP_TIMEOUT * 2)
    }

    fn launchd_start(&self, loaded: bool) -> Cmd {
        if loaded {
            return self.launchctl("kickstart");
        }
        Cmd::new("launchctl").args(["bootstrap", &self.domain()]).args(self.file(ServiceManager::Launchd))
    }
}

fn holds_within(time_limit: Duration, holds: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + time_limit;
    while !holds() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Record;

    #[test]
    fn launchd_gets_a_daemon_in_the_system_and_an_agent_in_the_gui_session() {
        let record = Record::example("ios-dev", 3000, 20_000);
        let (daemon, agent) = (Service::from(&record), Service::from(&Record { gui: true, ..record }));
        assert_eq!(
            [daemon.launchd_start(false), agent.launchd_start(false), agent.launchd_start(true)]
                .map(|cmd| cmd.to_string()),
            [
                "launchctl bootstrap system /Library/LaunchDaemons/opencomb-cell-ios-dev.plist",
                "launchctl bootstrap gui/3000 /Library/LaunchAgents/opencomb-cell-ios-dev.plist",
                "launchctl kickstart gui/3000/opencomb-cell-ios-dev",
            ]
        );
    }
}
