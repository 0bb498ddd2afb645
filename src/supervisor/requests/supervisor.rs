//! Requests about the supervisor itself.

use std::future::pending;

use anyhow::Result;

use super::conversation::{Conversation, DrainHold, Serve};
use super::entry::{Entry, Recorded};
use crate::model::sceau;
use crate::protocol::{
    Drain, MetricsShow, ProgramsTry, Reload, Status, StatusShow, Stop, Trial, Update, Watch,
};
use crate::ruche::Config;
use crate::supervisor::events::Event;
use crate::supervisor::live::serve_watcher;
use crate::supervisor::state::State;
use crate::supervisor::trials::Trials;
use crate::supervisor::{metrics, snapshot};

impl Serve for StatusShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Status> {
        conversation.services.soundness.require().await?;
        conversation.read(snapshot::status).await
    }
}

impl Serve for MetricsShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<String> {
        metrics::gather(&conversation.services.mailbox).await
    }
}

impl Serve for ProgramsTry {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Trial>> {
        let trials = conversation.read(|state| Trials::of(&state.ruche, &state.confiner)).await?;
        conversation.incoming.while_open(async { Ok(trials.run().await) }).await
    }
}

impl Serve for Drain {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        let mut changes = conversation.services.live.changes();
        conversation.drain = Some(conversation.change_urgently(self, hold_new_work).await?);
        let is_idle = |State { flights, compactions, stages, runs, .. }: &State| {
            Ok(flights.is_empty() && compactions.is_empty() && stages.is_empty() && runs.is_empty())
        };
        while !conversation.read(is_idle).await? {
            conversation.incoming.while_open(async { Ok(changes.changed().await?) }).await?;
        }
        Ok(())
    }
}

fn hold_new_work(_: &Drain, state: &mut State, entry: &mut Entry<Drain>) -> Result<Recorded<DrainHold>> {
    Ok(entry.record(&state.ruche, "", ())?.then(|state, ()| {
        state.scheduler.drains += 1;
        Ok(DrainHold(state.mailbox.clone()))
    }))
}

impl Serve for Watch {
    const ENDS_CONVERSATION: bool = true;

    async fn serve(self, conversation: &mut Conversation) -> Result<Update> {
        let Conversation { incoming, outgoing, services, .. } = conversation;
        match incoming.while_open(serve_watcher(&self, &services.live, &services.mailbox, outgoing)).await? {}
    }
}

impl Serve for Stop {
    const ENDS_CONVERSATION: bool = true;

    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change_urgently(self, |_, state, entry| entry.record(&state.ruche, "", ())).await?;
        let answered = conversation.outgoing.send(Ok(())).await;
        conversation.services.mailbox.send(Event::Stop);
        answered?;
        conversation.incoming.while_open(pending()).await
    }
}

impl Serve for Reload {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.services.surveyor.refresh().await?;
        conversation.change_urgently(self, reload).await
    }
}

fn reload(_: &Reload, state: &mut State, entry: &mut Entry<Reload>) -> Result<Recorded<()>> {
    let ruche = &state.ruche;
    let config = Config::load(&ruche.layout)?;
    for bee in ruche.bees().names()? {
        let mut condition = ruche.bees().condition(&bee)?;
        condition.end_pacing();
        ruche.bees().set_condition(&bee, &condition)?;
    }
    let changes = Vec::from_iter(differences(&ruche.config, &config)?);
    Ok(entry.record_each(ruche, &changes, ())?.then(|state, ()| {
        state.ruche.config = config;
        state.retention.sweep_soon();
        state.metrics.follow_settings(&state.ruche, &state.mailbox);
        state.compactions.look_at_all(&state.ruche)
    }))
}

/// On-call reads the journal, and a paging command may hold a token.
fn differences(old: &Config, new: &Config) -> Result<Option<String>> {
    let describe = |(name, value): (String, toml::Value)| match &*name {
        "alerts.command" | "alerts.heartbeat" => {
            format!("{name} (sha256 {})", sceau::sha256(value.as_str().unwrap_or_default()))
        }
        _ => format!("{name} {value}"),
    };
    let old = old.values()?;
    let changed: Vec<_> =
        new.values()?.into_iter().filter(|setting| !old.contains(setting)).map(describe).collect();
    Ok((!changed.is_empty()).then(|| changed.join("; ")))
}
