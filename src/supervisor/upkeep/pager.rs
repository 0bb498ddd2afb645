//! Pages people: one command for each new alert and for its end, and a heartbeat.

use std::collections::HashSet;
use std::mem;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use tokio::time::sleep;

use super::shell_command::run;
use super::soundness::Soundness;
use crate::model::alert_subject::AlertSubject;
use crate::model::ids::AlertId;
use crate::protocol::{Alert, AlertState, Severity};
use crate::ruche::Ruche;
use crate::supervisor::events::{Event, Fact, NewAlert, Page, PageEvent};
use crate::supervisor::mailbox::Mailbox;

const PAUSES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];
const UNTIL_STARTED: &str = "Nothing runs until it is started again.";
const MOST_AT_ONCE: usize = 4;

#[derive(Default)]
pub struct Pager {
    sending: HashSet<AlertId>,
    last_beat: Option<Instant>,
    beat_fails: bool,
}

impl Pager {
    /// An alert counts as paged only once its command has ended, so a crash can repeat a page and never lose one.
    pub fn page(&mut self, ruche: &Ruche, mailbox: &Mailbox) -> Result<()> {
        let (settings, alerts) = (&ruche.config.alerts, ruche.alerts());
        let new = alerts.unpaged()?.into_iter().map(|alert| Page { alert, event: PageEvent::New });
        for page in new.chain(alerts.with_unpaged_ending()?.into_iter().map(ending)) {
            if self.sending.contains(&page.alert.id) {
            } else if settings.command.is_empty()
                || page.alert.severity < settings.severity
                || page.alert.subject == AlertSubject::Pager
                || (page.event != PageEvent::New && !settings.endings)
            {
                mark_paged(ruche, &page)?;
            } else if self.sending.len() < MOST_AT_ONCE {
                self.sending.insert(page.alert.id);
                tokio::spawn(send(settings.command.clone(), page, mailbox.clone()));
            }
        }
        Ok(())
    }

    pub fn paged(
        &mut self,
        ruche: &Ruche,
        mailbox: &Mailbox,
        page: &Page,
        outcome: Result<()>,
    ) -> Result<()> {
        let id = page.alert.id;
        if let Err(error) = outcome {
            let next_step = "Repair alerts.command, and try it with `opencomb alert test`.";
            let message = format!("Alert {id} was not paged: {error:#}");
            mailbox.record(Fact::Alert(NewAlert::critical(AlertSubject::Pager, message, next_step)));
        }
        let marked = mark_paged(ruche, page);
        // An ending that cannot be marked would be paged without end. The next supervisor repeats it once.
        if marked.is_ok() || page.event == PageEvent::New {
            self.sending.remove(&id);
        }
        marked
    }

    /// From the event loop, so that it also stops when the supervisor hangs. No change of the clock moves it.
    pub fn beat(&mut self, ruche: &Ruche, mailbox: &Mailbox, soundness: &Soundness) {
        let settings = &ruche.config.alerts;
        // Ticks come each second, and must not make a beat wait for the one after.
        let period =
            Duration::from_secs(settings.heartbeat_seconds.get() as u64) - Duration::from_millis(100);
        if settings.heartbeat.is_empty() || self.last_beat.is_some_and(|last| last.elapsed() < period) {
            return;
        }
        self.last_beat = Some(Instant::now());
        let (command, mailbox, soundness) = (settings.heartbeat.clone(), mailbox.clone(), soundness.clone());
        tokio::spawn(async move {
            if soundness.require().await.is_ok() {
                mailbox.send(Event::HeartbeatEnded(run(&command, None).await));
            }
        });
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

/// Its message says so too, for a command that passes on nothing else.
fn ending(mut alert: Alert) -> Page {
    let (event, start) = match (&alert.acknowledged_by, alert.resolved) {
        (Some(by), false) => (PageEvent::Acknowledged, format!("Acknowledged by {by}")),
        _ => (PageEvent::Resolved, "Resolved".to_owned()),
    };
    alert.message = format!("{start}: {}", alert.message);
    Page { alert, event }
}

fn mark_paged(ruche: &Ruche, Page { alert, event }: &Page) -> Result<()> {
    match event {
        PageEvent::New => ruche.alerts().mark_paged(alert.id),
        PageEvent::Acknowledged | PageEvent::Resolved => ruche.alerts().mark_ending_paged(alert),
    }
}

async fn send(command: String, page: Page, mailbox: Mailbox) {
    let mut outcome = run(&command, Some(&page)).await;
    for pause in PAUSES {
        if outcome.is_err() {
            sleep(pause).await;
            outcome = run(&command, Some(&page)).await;
        }
    }
    mailbox.send(Event::Paged { page: Box::new(page), outcome });
}

/// For a supervisor that must stop at once. It waits for the command.
pub fn page_last_words(ruche: &Ruche, cause: &anyhow::Error) -> Result<()> {
    let (alerts, command) = (ruche.alerts(), &ruche.config.alerts.command);
    alerts.raise_even_unsaved(&AlertSubject::Supervisor, &format!("{cause:#}"), UNTIL_STARTED);
    let last = alerts.unpaged()?.into_iter().rfind(|alert| alert.subject == AlertSubject::Supervisor);
    let Some(alert) = last.filter(|_| !command.is_empty()) else { return Ok(()) };
    let page = Page { alert, event: PageEvent::New };
    tokio::runtime::Handle::current().block_on(run(command, Some(&page)))?;
    mark_paged(ruche, &page)
}

/// For the next supervisor.
pub fn resolve_last_words(ruche: &Ruche) -> Result<()> {
    let are_last_words = |alert: &Alert| alert.next_step == UNTIL_STARTED;
    ruche.alerts().mend(&AlertSubject::Supervisor, are_last_words)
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
        resolved: false,
    };
    run(&command, Some(&Page { alert, event: PageEvent::New })).await.context("the command failed")
}
