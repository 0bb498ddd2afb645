//! Requests that read a log. The file is read here, so a slow reader costs the event loop nothing.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use tokio::sync::watch;
use tokio::task::spawn_blocking;

use super::conversation::{Conversation, Serve};
use crate::protocol::{LineKind, LogFind, LogId, LogLine, LogPage, LogRead, Position};
use crate::ruche::logs::{self, Progress};
use crate::supervisor::state::State;

impl Serve for LogRead {
    async fn serve(self, conversation: &mut Conversation) -> Result<LogPage> {
        let Self { log, at } = self;
        let LogFile { path, mut progress, removed } =
            conversation.read(move |state| find(state, &log)).await?;
        if let Some((time, reason)) = removed {
            // Its one line is for clients that know only of lines.
            let text = format!("this log was removed: {reason}");
            let lines = vec![LogLine { offset: 0, time, kind: LineKind::Note, text }];
            return Ok(LogPage { lines, removed: Some(reason), ..LogPage::default() });
        }
        if let (Position::Follow(from @ 1..) | Position::Tail(from @ 1..), Some(progress)) =
            (at, &mut progress)
        {
            let grown = async { Ok(progress.wait_for(|log| log.size != from || !log.live).await.is_ok()) };
            conversation.incoming.while_open(grown).await?;
        }
        // Asked before the read, so that a page which is not live is complete.
        let live = progress.is_some_and(|progress| progress.borrow().live);
        logs::read(&path, at, live)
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
