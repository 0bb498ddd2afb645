//! Reads root's records of the Cells, and the accounts that have a role, away from the thread that owns the ruche.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::events::{Event, HostSurvey};
use super::mailbox::Mailbox;
use super::people;
use crate::host;
use crate::protocol::Grant;
use crate::ruche::Ruche;

const PERIOD: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Surveyor {
    mailbox: Mailbox,
    /// Another ruche on the same host has no business with its Cells.
    has_cells: bool,
    /// So that an older survey never replaces a newer one.
    turn: Arc<tokio::sync::Mutex<()>>,
}

/// What a survey needs of the ruche.
pub struct Known {
    grants: Vec<Grant>,
    events: HashSet<String>,
}

impl Known {
    pub fn of(ruche: &Ruche) -> Result<Self> {
        Ok(Self { grants: ruche.roles().list()?, events: ruche.cell_records().known_events()? })
    }
}

impl Surveyor {
    pub fn new(mailbox: Mailbox, has_cells: bool) -> Self {
        Self { mailbox, has_cells, turn: Arc::default() }
    }

    pub fn survey(&self, Known { mut grants, events }: Known) -> HostSurvey {
        let (cells, mut problems) = if self.has_cells { host::cells() } else { Default::default() };
        // After the Cells, so that a new one never shows before the event that says it is new.
        let (events, unread) =
            if self.has_cells { host::history::other_than(&events) } else { Default::default() };
        problems.extend(unread);
        grants.retain(|grant| !people::account(&grant.name).is_ok_and(|user| user.uid.as_raw() == grant.uid));
        let rules_loaded = self.has_cells.then(host::port_rules_loaded).flatten();
        HostSurvey { cells, problems, rules_loaded, events, lapsed_grants: grants }
    }

    /// Returns once the supervisor goes by the new survey.
    pub async fn refresh(&self) -> Result<()> {
        let _turn = self.turn.lock().await;
        let known = self.mailbox.read(Known::of).await?;
        let surveyor = self.clone();
        let survey = spawn_blocking(move || surveyor.survey(known)).await?;
        self.mailbox.ask(|reply| Event::HostSurveyed { survey, reply }).await
    }

    pub async fn keep_refreshing(self) {
        loop {
            sleep(PERIOD).await;
            if let Err(error) = self.refresh().await {
                tracing::error!("{error:#}");
            }
        }
    }
}
