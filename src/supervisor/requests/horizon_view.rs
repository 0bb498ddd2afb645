//! A bee's Horizon as the operatrice sees it, with the very text that its next cycle would get.

use anyhow::Result;

use crate::base::name::Name;
use crate::model::horizon;
use crate::model::mission::Cleared;
use crate::model::teinte::Teinte;
use crate::protocol::{Entry, Horizon, Mission, Phare, Prompt, Zone};
use crate::ruche::{Ruche, Trust};
use crate::supervisor::cycle::CycleInput;

pub fn horizon_view(ruche: &Ruche, name: &Name) -> Result<Horizon> {
    let bee = ruche.bees().get(name)?;
    let clear = |mission: Mission| {
        let verified = ruche.approvals().verify_launch(&mission).ok()?;
        Some((mission, Cleared::clear(verified, bee.settings.walls.confidential).ok()?))
    };
    let (mission, cleared) = ruche.queue().heads(name)?.into_iter().find_map(clear).unzip();
    let cycle_input = CycleInput::of(ruche, &bee, mission.as_ref().zip(cleared.as_ref()), Trust::Listed)?;
    let next = Prompt {
        mission: mission.map(|mission| mission.id),
        input: cycle_input.input(&bee, cleared.as_ref(), cycle_input.instructions.session.as_ref()),
        resumes: cycle_input.instructions.session.is_some(),
        instructions: cycle_input.instructions.text,
    };
    let budgets = &ruche.config.horizon;
    let phare = |phare: Phare| {
        let state = if phare.queued_for.contains(name) { "queued" } else { "delivered" };
        Entry {
            text: phare.text,
            teinte: Teinte::NONE,
            source: format!("phare {}, {state}", phare.id),
            number: None,
        }
    };
    let entry = |entry: horizon::Entry| Entry {
        text: entry.text,
        teinte: entry.teinte,
        source: entry.source,
        number: None,
    };
    let numbered = |numbered: horizon::Entry| Entry { number: Some(numbered.number), ..entry(numbered) };
    Ok(Horizon {
        phares: zone(budgets.phares.get(), cycle_input.phares.into_iter().map(phare)),
        recit: zone(budgets.recit.get(), cycle_input.memory.recit.map(entry)),
        vif: zone(budgets.vif.get(), cycle_input.memory.vif.into_iter().map(numbered)),
        carnet: zone(budgets.carnet.get(), cycle_input.carnet.map(entry)),
        waiting: cycle_input.memory.waiting.len() as u64,
        dropped: cycle_input.memory.dropped,
        compactions: ruche.archive().compactions(name)?,
        next,
    })
}

fn zone(budget: usize, entries: impl IntoIterator<Item = Entry>) -> Zone {
    let entries: Vec<_> = entries.into_iter().collect();
    Zone { budget, used: horizon::used(entries.iter().map(|entry| entry.text.as_str())), entries }
}
