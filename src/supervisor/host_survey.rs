//! Reads root's records of the Cells, and the accounts that have a role, away from the thread that owns the ruche.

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

const PERIOD: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Surveyor {
    mailbox: Mailbox,
    /// Another ruche on the same host has no business with its Cells.
    has_cells: bool,
    /// So that an older survey never replaces a newer one.
    turn: Arc<tokio::sync::Mutex<()>>,
}

impl Surveyor {
    pub fn new(mailbox: Mailbox, has_cells: bool) -> Self {
        Self { mailbox, has_cells, turn: Arc::default() }
    }

    pub fn survey(&self, mut grants: Vec<Grant>) -> HostSurvey {
        let (cells, problems) = if self.has_cells { host::cells() } else { Default::default() };
        grants.retain(|grant| !people::account(&grant.name).is_ok_and(|user| user.uid.as_raw() == grant.uid));
        HostSurvey { cells, problems, lapsed_grants: grants }
    }

    /// Returns once the supervisor goes by the new survey.
    pub async fn refresh(&self) -> Result<()> {
        let _turn = self.turn.lock().await;
        let grants = self.mailbox.read(|ruche| ruche.roles().list()).await?;
        let surveyor = self.clone();
        let survey = spawn_blocking(move || surveyor.survey(grants)).await?;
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
