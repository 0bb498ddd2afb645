//! The figures that are counted over the whole ruche, joined to those of the moment.

use std::collections::HashMap;

use anyhow::Result;
use strum::IntoEnumIterator;
use tokio::task::spawn_blocking;

use super::exposition::Exposition;
use super::exposition::Kind::{Counter, Gauge};
use crate::protocol::{CheckState, CycleState, MissionState, Stage};
use crate::ruche::Census;
use crate::supervisor::events::Event;
use crate::supervisor::mailbox::Mailbox;

pub async fn gather(mailbox: &Mailbox) -> Result<String> {
    let mut out = Exposition(mailbox.ask(Event::GaugesAsked).await?);
    let layout = mailbox.read(|ruche| Ok(ruche.layout.clone())).await?;
    let census = spawn_blocking(move || Census::take(&layout)).await??;

    let ended =
        each::<CycleState>(&census.cycles).filter(|(word, _)| *word != <&str>::from(CycleState::Running));
    out.labelled(Counter, ["cycles_total", "state"], "Cycles that have ended.", ended);
    let missions = each::<MissionState>(&census.missions);
    out.labelled(Gauge, ["missions", "state"], "Missions, with rounds and steps.", missions);
    let queued = census.missions.get(MissionState::Approved.into()).unwrap_or(&0);
    out.single(Gauge, "queue_length", "Approved missions that have yet to start.", queued);
    let stages = each::<Stage>(&census.stages);
    out.labelled(
        Gauge,
        ["stages", "stage"],
        "Missions in a stage outside any cycle, or waiting for it.",
        stages,
    );
    out.single(Counter, "checks_total", "Checks that have started.", census.checks_run);
    let checks = each::<CheckState>(&census.last_checks);
    out.labelled(Gauge, ["last_checks", "state"], "Missions, by the result of their last check.", checks);

    let spenders = [("bees", census.bees_spending), ("cells", census.cells_spending)];
    let input = spenders.map(|(who, spent)| (who, spent.input_tokens));
    out.labelled(
        Counter,
        ["input_tokens_total", "spender"],
        "Tokens that models read, cached ones too.",
        input,
    );
    let output = spenders.map(|(who, spent)| (who, spent.output_tokens));
    out.labelled(Counter, ["output_tokens_total", "spender"], "Tokens that models wrote.", output);
    let cost = spenders.map(|(who, spent)| (who, spent.cost_usd.unwrap_or(0.0)));
    out.labelled(
        Counter,
        ["cost_dollars_total", "spender"],
        "What the tokens with a known price cost.",
        cost,
    );
    Ok(out.0)
}

fn each<W: IntoEnumIterator + Into<&'static str>>(
    counts: &HashMap<String, u64>,
) -> impl Iterator<Item = (&'static str, u64)> {
    W::iter().map(Into::into).map(|word| (word, counts.get(word).copied().unwrap_or(0)))
}
