//! Pages people: one command for each new alert, and a heartbeat.

use std::collections::HashSet;
use std::mem;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use tokio::time::sleep;

use super::shell_command::run;
use crate::model::alert_subject::AlertSubject;
use crate::model::ids::AlertId;
use crate::protocol::{Alert, AlertState, Severity};
use crate::ruche::Ruche;
use crate::supervisor::events::{Event, Fact, NewAlert};
use crate::supervisor::mailbox::Mailbox;

const PAUSES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];
const MOST_AT_ONCE: usize = 4;

#[derive(Default)]
pub struct Pager {
    sending: HashSet<AlertId>,
    last_beat: Option<Timestamp>,
    beat_fails: bool,
}

impl Pager {
    /// An alert counts as paged only once its command has ended, so a crash can repeat a page and never lose one.
    pub fn page(&mut self, ruche: &Ruche, mailbox: &Mailbox) -> Result<()> {
        let settings = &ruche.config.alerts;
        for alert in ruche.alerts().unpaged()? {
            if settings.command.is_empty()
                || alert.severity < settings.severity
                || alert.subject == AlertSubject::Pager
            {
                ruche.alerts().mark_paged(alert.id)?;
            } else if self.sending.len() < MOST_AT_ONCE && self.sending.insert(alert.id) {
                tokio::spawn(send(settings.command.clone(), alert, mailbox.clone()));
            }
        }
        Ok(())
    }

    pub fn paged(
        &mut self,
        ruche: &Ruche,
        mailbox: &Mailbox,
        id: AlertId,
        outcome: Result<()>,
    ) -> Result<()> {
        self.sending.remove(&id);
        if let Err(error) = outcome {
            let next_step = "Repair alerts.command, and try it with `opencomb alert test`.";
            let message = format!("Alert {id} was not paged: {error:#}");
            mailbox.record(Fact::Alert(NewAlert::critical(AlertSubject::Pager, message, next_step)));
        }
        ruche.alerts().mark_paged(id)
    }

    /// From the event loop, so that it also stops when the supervisor hangs. Gives the time of the next.
    pub fn beat(&mut self, ruche: &Ruche, mailbox: &Mailbox) -> Option<Timestamp> {
        let settings = &ruche.config.alerts;
        let command = Some(settings.heartbeat.clone()).filter(|command| !command.is_empty())?;
        let period = SignedDuration::from_secs(settings.heartbeat_seconds.get() as i64);
        let now = ruche.db.now();
        if self.last_beat.is_none_or(|last| last + period <= now) {
            self.last_beat = Some(now);
            let mailbox = mailbox.clone();
            tokio::spawn(async move { mailbox.send(Event::HeartbeatEnded(run(&command, None).await)) });
        }
        self.last_beat.map(|last| last + period)
    }

    /// A run of failures raises one alert.
    pub fn heartbeat_ended(&mut self, mailbox: &Mailbox, outcome: Result<()>) {
        if let (false, Err(error)) = (mem::replace(&mut self.beat_fails, outcome.is_err()), outcome) {
            let message = format!("The heartbeat failed: {error:#}");
            mailbox.record(Fact::Alert(NewAlert::warning(
                AlertSubject::Pager,
                message,
                "Repair alerts.heartbeat.",
            )));
        }
    }
}

async fn send(command: String, alert: Alert, mailbox: Mailbox) {
    let mut outcome = run(&command, Some(&alert)).await;
    for pause in PAUSES {
        if outcome.is_err() {
            sleep(pause).await;
            outcome = run(&command, Some(&alert)).await;
        }
    }
    mailbox.send(Event::Paged { alert: alert.id, outcome });
}

pub async fn page_a_test(mailbox: &Mailbox) -> Result<()> {
    let command = mailbox.read(|ruche| Ok(ruche.config.alerts.command.clone())).await?;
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
        raised: Timestamp::constant(Timestamp::now().as_second(), 0),
        acknowledged_by: None,
        note: None,
    };
    run(&command, Some(&alert)).await.context("the command failed")
}
