//! Requests about Swarmlets.

use anyhow::{Context, Result, ensure};
use tokio::sync::oneshot;

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use crate::base::name::Name;
use crate::base::text;
use crate::model::sceau;
use crate::model::teinte::Teinte;
use crate::protocol::{
    RunResult, Swarmlet, SwarmletAdd, SwarmletList, SwarmletRemove, SwarmletRun, SwarmletState, SwarmletStop,
};
use crate::ruche::check_secret_name;
use crate::supervisor::launcher::Launcher;
use crate::supervisor::state::State;
use crate::supervisor::swarmlets::{self, Lease};

impl Serve for SwarmletAdd {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, add).await
    }
}

fn add(request: &SwarmletAdd, state: &mut State, entry: &mut Entry<SwarmletAdd>) -> Result<Recorded<()>> {
    let ruche = &state.ruche;
    let SwarmletAdd { name, source, terms } = request;
    let source = text::normalise(source);
    swarmlets::check(&source, terms)?;
    for secret in &terms.secrets {
        let secret = Lease::parse(secret)?.name;
        check_secret_name(secret)?;
        ruche.secrets().get(secret)?;
    }
    terms.grant.iter().try_for_each(|bee| ruche.bees().get(bee).map(drop))?;
    ruche.swarmlets().add(
        name,
        &source,
        terms,
        swarmlets::next_due(terms, ruche.db.now()),
        &entry.person.author(),
    )?;
    Ok(entry.record(ruche, &sceau::sha256(&source), name.clone())?.then(stop_runs))
}

impl Serve for SwarmletList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Swarmlet>> {
        conversation.read(|state| state.ruche.swarmlets().list()).await
    }
}

impl Serve for SwarmletRun {
    async fn serve(self, conversation: &mut Conversation) -> Result<RunResult> {
        let ended = conversation.change(self, start).await?;
        ended.await.context("the run's end was not recorded; see supervisor.log in the ruche")
    }
}

fn start(
    request: &SwarmletRun,
    state: &mut State,
    entry: &mut Entry<SwarmletRun>,
) -> Result<Recorded<oneshot::Receiver<RunResult>>> {
    let State { ruche, mailbox, confiner, egress, runs, disk, .. } = state;
    let SwarmletRun { name, input, public } = request;
    disk.require_room(ruche)?;
    let teinte = Teinte::public_if(*public, &format!("{} gave {name} public input", entry.person.user));
    let mut launcher = Launcher { ruche, confiner, egress, mailbox };
    let run = runs.prepare(&mut launcher, name, input.clone(), teinte, entry.person.author())?;
    Ok(entry.record(ruche, "", run)?.then(|state, run| Ok(state.runs.start(run))))
}

impl Serve for SwarmletStop {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change_urgently(self, stop).await
    }
}

fn stop(request: &SwarmletStop, state: &mut State, entry: &mut Entry<SwarmletStop>) -> Result<Recorded<()>> {
    let name = &request.name;
    ensure!(state.ruche.swarmlets().get(name)?.state == SwarmletState::Running, "{name} is not running");
    Ok(entry.record(&state.ruche, "", name.clone())?.then(stop_runs))
}

impl Serve for SwarmletRemove {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, remove).await
    }
}

fn remove(
    request: &SwarmletRemove,
    state: &mut State,
    entry: &mut Entry<SwarmletRemove>,
) -> Result<Recorded<()>> {
    state.ruche.swarmlets().remove(&request.name)?;
    Ok(entry.record(&state.ruche, "", request.name.clone())?.then(stop_runs))
}

fn stop_runs(state: &mut State, swarmlet: Name) -> Result<()> {
    state.runs.stop(|run| run.swarmlet == swarmlet);
    Ok(())
}
