//! All that a cycle is given. The Horizon's preview comes from here too, so the two cannot differ.

use anyhow::Result;

use crate::brain;
use crate::model::horizon::{Entry, Memory, prompt};
use crate::model::mission::Cleared;
use crate::model::teinte::Teinte;
use crate::protocol::{Bee, Mission, Phare};
use crate::ruche::{Admitted, Ruche, Session, Trust};
use crate::supervisor::{budgets, rests};

pub struct CycleInput {
    pub instructions: String,
    pub phares: Vec<Phare>,
    pub release: Option<Admitted>,
    pub memory: Memory,
    pub carnet: Option<Entry>,
    /// The session to resume.
    pub session: Option<Session>,
    /// In the budget that has least left.
    pub dollars_left: Option<f64>,
}

impl CycleInput {
    /// `next` is the mission that the bee would fly, as it is recorded and as it was cleared.
    pub fn of(ruche: &Ruche, bee: &Bee, next: Option<(&Mission, &Cleared)>, trust: Trust) -> Result<Self> {
        let (mission, cleared) = next.unzip();
        let phares = ruche.phares().of_bee(&bee.name)?;
        let budget_uses = budgets::budget_uses(ruche, &budgets::account(ruche, &bee.name, mission))?;
        let release = ruche.releases().of_mission(mission)?;
        let mut swarmlets = ruche.swarmlets().list()?;
        swarmlets.retain(|swarmlet| {
            swarmlet.terms.grant.contains(&bee.name) && ruche.swarmlets().verified_source(swarmlet).is_ok()
        });
        let instructions = prompt::instructions(&prompt::InstructionParts {
            bee: &bee.name,
            phares: &phares.iter().map(|phare| phare.text.clone()).collect::<Vec<_>>(),
            mission: cleared,
            skills: &release.as_ref().map(|release| release.manifest.catalogue()).unwrap_or_default(),
            swarmlets: &swarmlets
                .into_iter()
                .map(|swarmlet| (swarmlet.name.to_string(), swarmlet.terms.about))
                .collect::<Vec<_>>(),
            vitals: &rests::in_words(ruche, &bee.name, &budget_uses)?,
        });
        let longest_session = ruche.config.horizon.session.get();
        Ok(Self {
            instructions,
            phares,
            release,
            memory: ruche.horizons().memory(bee, trust)?,
            carnet: ruche.horizons().carnet(bee, trust)?,
            session: ruche.bees().session(&bee.name)?.filter(|session| session.size <= longest_session),
            dollars_left: budget_uses
                .iter()
                .map(|budget_use| budget_use.limit.usd - budget_use.spent.usd)
                .min_by(f64::total_cmp),
        })
    }

    /// A session that is resumed gets only what is new to it. It has written the carnet itself.
    pub fn input(&self, bee: &Bee, mission: Option<&Cleared>, resumed: Option<&Session>) -> String {
        let carnet = self.carnet.as_ref().filter(|_| resumed.is_none());
        let memory = prompt::memory(&self.memory, carnet, resumed.map_or(0, |session| session.seen));
        brain::input(&bee.settings, memory, mission)
    }

    pub fn teinte(&self) -> Teinte {
        self.memory.teinte().with(&Teinte::mix(self.carnet.iter().map(|carnet| &carnet.teinte)))
    }
}
