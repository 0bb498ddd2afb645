//! Describes a service, and spells it as a systemd unit or a launchd property list.
//! It never reads or writes a file.

use anyhow::Result;
use plist::{Dictionary, Value};

use super::{Login, SYSTEM_PATH};
use crate::host::{self, INSTALLED, PROGRAM, Record, evidence};

/// A Gateway takes up to 315 s to finish a turn before it stops.
pub const STOP_SECONDS: u64 = 340;
pub const LOGS: &str = "/var/log/opencomb";

#[derive(Clone, Debug)]
pub enum Service {
    Supervisor(Login),
    Keeper {
        employee: Login,
        gui: bool,
        memory_mib: Option<u32>,
        cpus: Option<f64>,
    },
    /// Root's job at boot: port rules, then verification.
    Boot,
}

impl From<&Record> for Service {
    fn from(record: &Record) -> Self {
        Self::Keeper {
            employee: record.into(),
            gui: record.gui,
            memory_mib: record.terms.memory_mib,
            cpus: record.terms.cpus,
        }
    }
}

impl Service {
    pub fn name(&self) -> String {
        match self {
            Self::Supervisor(_) => "opencomb".into(),
            Self::Keeper { employee, .. } => format!("opencomb-cell-{}", employee.name),
            Self::Boot => "opencomb-boot".into(),
        }
    }

    pub fn login(&self) -> Option<&Login> {
        match self {
            Self::Supervisor(login) | Self::Keeper { employee: login, .. } => Some(login),
            Self::Boot => None,
        }
    }

    pub fn words(&self) -> &'static [&'static str] {
        match self {
            Self::Supervisor(_) => &[PROGRAM, "serve"],
            Self::Keeper { .. } => &[PROGRAM, "keeper"],
            Self::Boot => &[PROGRAM, "cell", "boot"],
        }
    }

    /// The supervisor finds the agent CLIs and Podman here.
    pub fn path(&self) -> String {
        match self {
            Self::Supervisor(_) => format!("{INSTALLED}/bin:/opt/homebrew/bin:/usr/local/bin:{SYSTEM_PATH}"),
            Self::Keeper { .. } | Self::Boot => SYSTEM_PATH.into(),
        }
    }

    /// The uid whose GUI session holds this service on a Mac.
    pub fn gui_uid(&self) -> Option<u32> {
        match self {
            Self::Keeper { employee, gui: true, .. } => Some(employee.uid),
            _ => None,
        }
    }

    pub fn log_file(&self) -> String {
        format!("{LOGS}/{}.log", self.name())
    }

    pub fn systemd_unit(&self) -> String {
        let lasting =
            format!("Restart=on-failure\nRestartSec=5\nKillMode=mixed\nTimeoutStopSec={STOP_SECONDS}\n");
        let (about, lines) = match self {
            Self::Supervisor(_) => ("supervisor".to_owned(), lasting + "Delegate=yes\n"),
            Self::Keeper { employee, memory_mib, cpus, .. } => {
                // `+` runs it as root: no Gateway listens before its port is closed to others.
                let mut lines =
                    lasting + &format!("ExecStartPre=+{}\nUMask=0077\nOOMPolicy=continue\n", load_rules());
                lines.extend(memory_mib.map(|mib| format!("MemoryMax={mib}M\nMemorySwapMax=0\n")));
                lines.extend(cpus.map(|cpus| format!("CPUQuota={:.0}%\n", cpus * 100.0)));
                (format!("Cell of {}", employee.name), lines)
            }
            Self::Boot => ("port rules and checks".to_owned(), "RemainAfterExit=yes\n".into()),
        };
        let user = self.login().map(|login| format!("User={}\n", login.uid)).unwrap_or_default();
        format!(
            "# Written by `opencomb setup`, which overwrites it. Use `systemctl edit` for changes.\n\
             [Unit]\nDescription=OpenComb {about}\nAfter=network.target nss-user-lookup.target nftables.service\n\n\
             [Service]\nType=exec\n{user}Environment=PATH={}\nExecStart={}\n{lines}\n\
             [Install]\nWantedBy=multi-user.target\n",
            self.path(),
            self.words().join(" "),
        )
    }

    pub fn launchd_plist(&self) -> Result<String> {
        let table = |pairs: Vec<(&str, Value)>| Value::Dictionary(Dictionary::from_iter(pairs));
        let list = |words: &[&str]| Value::Array(words.iter().map(|word| (*word).into()).collect());
        let mut job = vec![
            ("Label", self.name().into()),
            ("RunAtLoad", true.into()),
            ("ProcessType", "Interactive".into()),
            ("ExitTimeOut", STOP_SECONDS.into()),
            ("EnvironmentVariables", table(vec![("PATH", self.path().into())])),
        ];
        if let Some(uid) = self.gui_uid() {
            // Root's folder of agents is loaded in everyone's session; the user's own is theirs to rewrite.
            // For the same reason it opens the log itself: `StandardErrorPath` would fail for all the others.
            let (command, log) = (self.words().join(" "), self.log_file());
            let only_theirs = format!("[ \"$(id -u)\" = {uid} ] || exit 0; exec {command} >> {log} 2>&1");
            job.push(("ProgramArguments", list(&["/bin/sh", "-c", &only_theirs])));
            job.push(("LimitLoadToSessionType", "Aqua".into()));
        } else {
            job.push(("ProgramArguments", list(self.words())));
            job.extend(["StandardOutPath", "StandardErrorPath"].map(|key| (key, self.log_file().into())));
            job.extend(self.login().map(|login| ("UserName", login.name.as_str().into())));
        }
        if self.login().is_some() {
            job.push(("KeepAlive", table(vec![("SuccessfulExit", false.into())])));
        }
        if matches!(self, Self::Keeper { .. }) {
            job.push(("Umask", 0o077.into()));
        }
        let mut xml = Vec::new();
        table(job).to_writer_xml(&mut xml)?;
        Ok(String::from_utf8(xml)?)
    }
}

/// nftables.service empties every table as it starts, reloads and stops. This has it put ours back each time.
pub fn nftables_drop_in() -> String {
    let lines =
        ["ExecStartPost", "ExecReload", "ExecStopPost"].map(|step| format!("{step}=-{}\n", load_rules()));
    format!("# Written by `opencomb setup`, which overwrites it.\n[Service]\n{}", lines.concat())
}

fn load_rules() -> String {
    format!("nft -f {}", host::path(evidence::PORT_RULES).display())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(service: Service) -> Dictionary {
        Value::from_reader_xml(service.launchd_plist().unwrap().as_bytes())
            .unwrap()
            .into_dictionary()
            .unwrap()
    }

    #[test]
    fn a_daemon_starts_as_the_employee_with_nobody_logged_in() {
        let job = job((&Record::example("support", 3001, 20_120)).into());
        assert_eq!(job["UserName"].as_string(), Some("support"));
        assert_eq!(job["RunAtLoad"].as_boolean(), Some(true));
        assert_eq!(job["Umask"].as_signed_integer(), Some(63));
        assert!(!job.contains_key("LimitLoadToSessionType"));
    }

    #[test]
    fn a_gui_agent_does_nothing_in_another_users_session() {
        let job = job((&Record { gui: true, ..Record::example("ios-dev", 3000, 20_000) }).into());
        assert_eq!(job["LimitLoadToSessionType"].as_string(), Some("Aqua"));
        assert!(!job.contains_key("UserName"));
        let words: Vec<_> =
            job["ProgramArguments"].as_array().unwrap().iter().flat_map(Value::as_string).collect();
        let ran = std::process::Command::new(words[0]).args(&words[1..]).output().unwrap();
        assert!(ran.status.success() && ran.stderr.is_empty());
    }

    #[test]
    fn the_boot_job_runs_once_as_root() {
        let job = job(Service::Boot);
        assert!(!job.contains_key("UserName") && !job.contains_key("KeepAlive"));
    }
}
