//! Runs the operatrice's own commands: one for each new alert, and a heartbeat.

use std::collections::HashSet;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use super::core::{Core, Handle};
use crate::base::text;
use crate::model::alert_subject::AlertSubject;
use crate::model::ids::AlertId;
use crate::protocol::{Alert, AlertState, Severity};
use crate::ruche;

const PATIENCE: Duration = Duration::from_secs(30);
const PAUSES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];
const MOST_AT_ONCE: usize = 4;
/// The subject of the alerts about paging itself, which are never paged.
const PAGER: &str = "pager";

#[derive(Default)]
pub struct Pager {
    sending: HashSet<AlertId>,
    last_beat: Option<Timestamp>,
    beat_fails: bool,
}

impl Core {
    /// An alert counts as paged only once its command has ended, so a crash can repeat a page and never lose one.
    pub fn page(&mut self) -> Result<()> {
        let (command, least) = (self.ruche.config.alerts.command.clone(), self.ruche.config.alerts.severity);
        for alert in self.ruche.unpaged_alerts()? {
            let id = alert.id;
            if command.is_empty() || alert.severity < least || alert.subject == AlertSubject::Pager {
                self.ruche.mark_paged(id)?;
            } else if self.pager.sending.len() < MOST_AT_ONCE && self.pager.sending.insert(id) {
                let (command, core) = (command.clone(), self.handle.clone());
                tokio::spawn(async move {
                    let mut sent = run(&command, Some(&alert)).await;
                    for pause in PAUSES {
                        if sent.is_err() {
                            sleep(pause).await;
                            sent = run(&command, Some(&alert)).await;
                        }
                    }
                    core.tell(move |core| core.paged(id, sent));
                });
            }
        }
        Ok(())
    }

    /// From the core's own loop, so that it also stops when the supervisor hangs. Gives the time of the next.
    pub fn beat(&mut self) -> Option<Timestamp> {
        let alerts = &self.ruche.config.alerts;
        let command = Some(alerts.heartbeat.clone()).filter(|command| !command.is_empty())?;
        let (period, now) =
            (SignedDuration::from_secs(alerts.heartbeat_seconds.get() as i64), Timestamp::now());
        if self.pager.last_beat.is_none_or(|last| last + period <= now) {
            self.pager.last_beat = Some(now);
            let core = self.handle.clone();
            tokio::spawn(async move {
                let beaten = run(&command, None).await;
                core.tell(move |core| {
                    match (std::mem::replace(&mut core.pager.beat_fails, beaten.is_err()), beaten) {
                        (false, Err(error)) => core.ruche.raise(
                            PAGER,
                            &format!("The heartbeat failed: {error:#}"),
                            "Repair alerts.heartbeat.",
                        ),
                        _ => Ok(()),
                    }
                });
            });
        }
        self.pager.last_beat.map(|last| last + period)
    }

    fn paged(&mut self, id: AlertId, sent: Result<()>) -> Result<()> {
        self.pager.sending.remove(&id);
        self.ruche.mark_paged(id)?;
        let next_step = "Repair alerts.command, and try it with `opencomb alert test`.";
        let Err(error) = sent else { return Ok(()) };
        self.insist(move |core| {
            core.ruche.raise_as(
                Severity::Critical,
                PAGER,
                &format!("Alert {id} was not paged: {error:#}"),
                next_step,
            )
        })
    }
}

pub async fn test(core: &Handle) -> Result<()> {
    let command = core.read(|core| Ok(core.ruche.config.alerts.command.clone())).await?;
    ensure!(
        !command.is_empty(),
        "no command is set; give one with `opencomb config set alerts.command COMMAND`"
    );
    let alert = Alert {
        id: AlertId(0),
        state: AlertState::Open,
        severity: Severity::Critical,
        subject: AlertSubject::Test,
        message: "This is a test of OpenComb's paging.".to_owned(),
        next_step: "Nothing.".to_owned(),
        count: 1,
        raised: ruche::now(),
        acknowledged_by: None,
        note: None,
    };
    run(&command, Some(&alert)).await.context("the command failed")
}

/// An alert can quote a bee, so it reaches the command only as variables and input, never as shell text.
async fn run(line: &str, alert: Option<&Alert>) -> Result<()> {
    // A file, since a child that it leaves behind would hold a pipe open. A full disk may refuse even that.
    let errors =
        tempfile::tempfile().or_else(|_| File::options().read(true).write(true).open("/dev/null"))?;
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", line])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(errors.try_clone()?);
    if let Some(Alert { id, severity, subject, message, next_step, .. }) = alert {
        let fields = [
            ("ID", &id.to_string()),
            ("SEVERITY", &severity.to_string()),
            ("SUBJECT", &subject.to_string()),
            ("MESSAGE", message),
            ("NEXT_STEP", next_step),
        ];
        command.envs(fields.map(|(name, value)| {
            (format!("OPENCOMB_ALERT_{name}"), text::shorten(&text::one_line(value), 4000))
        }));
    }
    let mut child = command.spawn()?;
    let (group, input) =
        (child.id().map(|id| Pid::from_raw(id as i32)), alert.map(serde_json::to_string).transpose()?);
    let mut stdin = child.stdin.take().context("it has no input")?;
    let ended = async {
        let _ = stdin.write_all(input.map(|json| json + "\n").unwrap_or_default().as_bytes()).await;
        drop(stdin);
        let (status, mut complaint) = (child.wait().await?, [0; 500]);
        let length = errors.read_at(&mut complaint, 0)?;
        ensure!(status.success(), "{status}: {}", String::from_utf8_lossy(&complaint[..length]).trim());
        Ok(())
    };
    let ended = timeout(PATIENCE, ended).await;
    if let (Err(_), Some(group)) = (&ended, group) {
        let _ = killpg(group, Signal::SIGKILL);
    }
    ended.context("it took over 30 s")?
}
