//! All that a cycle is given. The Horizon's preview comes from here too, so the two cannot differ.

use anyhow::Result;

use super::instructions::Instructions;
use super::team_input::TeamInput;
use crate::brain;
use crate::model::horizon::{Entry, Memory, prompt};
use crate::model::mission::Cleared;
use crate::model::project::Feedback;
use crate::model::teinte::Teinte;
use crate::protocol::{Bee, Mission, Phare};
use crate::ruche::{Admitted, Ruche, Session, Trust};
use crate::supervisor::egress::secrets;
use crate::supervisor::{budgets, rests};

pub struct CycleInput {
    pub instructions: Instructions,
    pub phares: Vec<Phare>,
    pub release: Option<Admitted>,
    pub feedback: Option<Feedback>,
    pub team_data: Vec<Entry>,
    pub memory: Memory,
    pub carnet: Option<Entry>,
    /// Where notices have gone into its conversations.
    pub placements: Option<String>,
    /// In the budget that has least left.
    pub dollars_left: Option<f64>,
}

impl CycleInput {
    /// `next` is the mission that the bee would fly, as it is recorded and as it was cleared.
    pub fn of(ruche: &Ruche, bee: &Bee, next: Option<(&Mission, &Cleared)>, trust: Trust) -> Result<Self> {
        let (mission, cleared) = next.unzip();
        let mut phares = ruche.phares().of_bee(&bee.name)?;
        phares
            .retain(|phare| phare.mission.is_none() || mission.is_some_and(|mission| phare.steers(mission)));
        let (mut project, mut feedback, mut team_data) = (Vec::new(), None, Vec::new());
        if let Some((mission, terms)) =
            mission.and_then(|mission| Some((mission, mission.cargo.project.as_ref()?)))
        {
            let work = ruche.clones().work(mission.id)?.unwrap_or_default();
            let team = TeamInput::of(ruche, bee, mission)?;
            project = prompt::project(&ruche.projects().get(terms.id)?.settings, &work, mission);
            project.extend(team.paragraphs);
            (feedback, team_data) = (work.feedback, team.data);
        }
        project.extend(secrets::in_words(&bee.settings));
        let budget_uses = budgets::budget_uses(ruche, &budgets::account(ruche, &bee.name, mission))?;
        let release = ruche.releases().of_mission(mission)?;
        let mut swarmlets = ruche.swarmlets().list()?;
        swarmlets.retain(|swarmlet| {
            swarmlet.terms.grant.contains(&bee.name) && ruche.swarmlets().verified_source(swarmlet).is_ok()
        });
        let parts = prompt::InstructionParts {
            bee: &bee.name,
            phares: &phares.iter().map(|phare| phare.text.clone()).collect::<Vec<_>>(),
            mission: cleared,
            project: &project,
            skills: &release.as_ref().map(|release| release.manifest.catalogue()).unwrap_or_default(),
            swarmlets: &swarmlets
                .into_iter()
                .map(|swarmlet| (swarmlet.name.to_string(), swarmlet.terms.about))
                .collect::<Vec<_>>(),
            vitals: &rests::in_words(ruche, &bee.name, &budget_uses)?,
        };
        let longest_session = ruche.config.horizon.session.get();
        let saved = ruche.bees().session(&bee.name)?.filter(|session| session.size <= longest_session);
        Ok(Self {
            instructions: Instructions::of(&bee.settings, parts, &phares, saved)?,
            phares,
            release,
            feedback,
            team_data,
            memory: ruche.horizons().memory(bee, trust)?,
            carnet: ruche.horizons().carnet(bee, trust)?,
            placements: ruche.bees().placements(&bee.name)?,
            dollars_left: budgets::dollars_left(ruche, bee, mission, &budget_uses)?,
        })
    }

    /// A session that is resumed gets only what is new to it. It has written the carnet itself.
    pub fn input(&self, bee: &Bee, mission: Option<&Cleared>, resumed: Option<&Session>) -> String {
        let carnet = self.carnet.as_ref().filter(|_| resumed.is_none());
        let memory = prompt::memory(&self.memory, carnet, resumed.map_or(0, |session| session.seen));
        let feedback = self.feedback.as_ref().map(prompt::feedback).unwrap_or_default();
        brain::input(
            &bee.settings,
            memory
                + &prompt::team_data(&self.team_data)
                + &feedback
                + &self.instructions.orders(resumed.is_some()),
            mission,
        )
    }

    pub fn teinte(&self) -> Teinte {
        let others = self
            .carnet
            .iter()
            .chain(&self.team_data)
            .map(|entry| &entry.teinte)
            .chain(self.feedback.iter().map(|feedback| &feedback.teinte));
        self.memory.teinte().with(&Teinte::mix(others))
    }
}
