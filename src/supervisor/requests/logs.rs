//! Requests that read or remove logs. The files are used here, so a slow reader costs the event loop nothing.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use futures_util::future::select_all;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;
use tokio::task::spawn_blocking;

use super::conversation::{Conversation, Serve};
use crate::base::text;
use crate::protocol::{
    LineKind, LogFind, LogId, LogLine, LogPage, LogPrune, LogRead, LogTails, Position, Tail,
};
use crate::ruche::logs::{self, Progress};
use crate::supervisor::events::Fact;
use crate::supervisor::state::State;

/// It is for a full disk, so the files go first, and the journal takes its entry once it can.
impl Serve for LogPrune {
    async fn serve(self, conversation: &mut Conversation) -> Result<(u64, u64)> {
        let layout = conversation.read(|state| Ok(state.ruche.layout.clone())).await?;
        let mut logs = spawn_blocking(move || layout.stored_logs()).await?;
        let age = SignedDuration::from_hours(24 * i64::from(self.days));
        // After the listing, so that no cycle can have started in between.
        let choose = conversation.read(move |State { ruche, flights, .. }| {
            let in_use: Vec<_> = flights.logs().map(|log| ruche.layout.log(&log)).collect();
            logs.retain(|log| {
                log.is_of_a_cycle_before(Timestamp::now() - age) && !in_use.contains(&log.path)
            });
            Ok(logs)
        });
        let logs = choose.await?;
        let remove = move || logs.into_iter().filter(|log| fs::remove_file(&log.path).is_ok()).collect();
        let removed: Vec<_> = spawn_blocking(remove).await?;
        conversation
            .launch(self, move |_, state, entry| {
                let (count, bytes) = (removed.len() as u64, removed.iter().map(|log| log.bytes).sum());
                let reason = format!("{} removed it to make room", entry.person.user);
                let removals = removed.into_iter().map(|log| (log.path, reason.clone()));
                state.mailbox.record(Fact::LogsRemoved(removals.collect()));
                entry.record(&state.ruche, &text::count(count, "log"), (count, bytes))
            })
            .await
    }
}

impl Serve for LogRead {
    async fn serve(self, conversation: &mut Conversation) -> Result<LogPage> {
        let Self { log, at } = self;
        let mut file = conversation.read(move |state| find(state, &log)).await?;
        if let Position::Follow(from) | Position::Tail(from) = at {
            conversation.incoming.while_open(file.has_news(from)).await?;
        }
        file.page(at)
    }
}

impl Serve for LogTails {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<LogPage>> {
        let tails = self.tails;
        ensure!((1..=Tail::MOST).contains(&tails.len()), "`tails` names from 1 to {} logs", Tail::MOST);
        let mut files: Vec<(LogFile, u64)> = conversation
            .read(move |state| tails.iter().map(|tail| Ok((find(state, &tail.log)?, tail.from))).collect())
            .await?;
        let any = select_all(files.iter_mut().map(|(file, from)| Box::pin(file.has_news(*from))));
        conversation.incoming.while_open(async { any.await.0 }).await?;
        files.into_iter().map(|(file, from)| file.page(Position::Tail(from))).collect()
    }
}

impl Serve for LogFind {
    async fn serve(self, conversation: &mut Conversation) -> Result<Option<u64>> {
        let Self { log, sought, from, backwards } = self;
        let LogFile { path, removed, .. } = conversation.read(move |state| find(state, &log)).await?;
        if let Some((_, reason)) = removed {
            bail!("this log was removed: {reason}");
        }
        spawn_blocking(move || logs::find(&path, &sought, from, backwards)).await?
    }
}

struct LogFile {
    path: PathBuf,
    /// While it is being written.
    progress: Option<watch::Receiver<Progress>>,
    removed: Option<(Timestamp, String)>,
}

impl LogFile {
    /// Waits while it is live, and ends at `from`.
    async fn has_news(&mut self, from: u64) -> Result<()> {
        if let Some(progress) = self.progress.as_mut().filter(|_| from > 0 && self.removed.is_none()) {
            let _ = progress.wait_for(|log| log.size != from || !log.live).await;
        }
        Ok(())
    }

    fn page(self, at: Position) -> Result<LogPage> {
        if let Some((time, reason)) = self.removed {
            // Its one line is for clients that know only of lines.
            let text = format!("this log was removed: {reason}");
            let lines = vec![LogLine { offset: 0, time, kind: LineKind::Note, text }];
            return Ok(LogPage { lines, removed: Some(reason), ..LogPage::default() });
        }
        // Asked before the read, so that a page which is not live is complete.
        let live = self.progress.is_some_and(|progress| progress.borrow().live);
        logs::read(&self.path, at, live)
    }
}

fn find(state: &State, id: &LogId) -> Result<LogFile> {
    let ruche = &state.ruche;
    let progress = match id {
        LogId::Cycle(cycle) => {
            state.flights.get(ruche.cycles().get(*cycle)?.id).ok().map(|flight| flight.gate.log.progress())
        }
        LogId::Summariser(bee) => {
            state.compactions.gate_of(&ruche.bees().get(bee)?.name).map(|gate| gate.log.progress())
        }
        LogId::Check(check) => {
            ensure!(ruche.deliveries().has_check(*check)?, "there is no check {check}");
            state.stages.progress(*check)
        }
        LogId::Swarmlet(run) => state.runs.progress(*run),
        LogId::Merged => Some(state.flights.merged_log.progress()),
        LogId::Gateway(cell) => state.cells.log_progress(cell)?,
    };
    Ok(LogFile { path: ruche.layout.log(id), progress, removed: ruche.removed_logs().find(id)? })
}
