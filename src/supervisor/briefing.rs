//! All that a cycle is given. The Horizon's preview comes from here too, so the two cannot differ.

use anyhow::Result;

use super::core::Core;
use crate::brain;
use crate::model::horizon::{Entry, Memory, prompt};
use crate::model::mission::Cleared;
use crate::model::teinte::Teinte;
use crate::protocol::{Bee, Phare};
use crate::ruche::{Admitted, Session, Trust};

pub struct Brief {
    pub instructions: String,
    pub phares: Vec<Phare>,
    pub release: Option<Admitted>,
    pub memory: Memory,
    pub carnet: Option<Entry>,
    /// The session to resume.
    pub session: Option<Session>,
    /// In the emptiest of its purses.
    pub dollars_left: Option<f64>,
}

impl Brief {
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

impl Core {
    pub fn brief(&self, bee: &Bee, mission: Option<&Cleared>, trust: Trust) -> Result<Brief> {
        let phares = self.ruche.phares_of(&bee.name)?;
        let texts: Vec<_> = phares.iter().map(|phare| phare.text.clone()).collect();
        let id = mission.map(|mission| mission.terms().mission);
        let purses = self.purses(&self.account(bee, id)?)?;
        let vitals = self.vitals_in_words(bee, &purses)?;
        let granted =
            self.ruche.swarmlets()?.into_iter().filter(|swarmlet| swarmlet.terms.grant.contains(&bee.name));
        let sealed = granted.filter(|swarmlet| self.ruche.verified_source(swarmlet).is_ok());
        let swarmlets: Vec<_> =
            sealed.map(|swarmlet| (swarmlet.name.to_string(), swarmlet.terms.about)).collect();
        let longest = self.ruche.config.horizon.session.get();
        let release = self.ruche.release_of(id)?;
        Ok(Brief {
            instructions: prompt::instructions(&prompt::Brief {
                bee: &bee.name,
                phares: &texts,
                mission,
                skills: &release.as_ref().map(|release| release.manifest.catalogue()).unwrap_or_default(),
                swarmlets: &swarmlets,
                vitals: &vitals,
            }),
            phares,
            release,
            memory: self.ruche.memory(bee, trust)?,
            carnet: self.ruche.carnet(bee, trust)?,
            session: self.ruche.session(&bee.name)?.filter(|session| session.size <= longest),
            dollars_left: purses.iter().map(|purse| purse.limit.usd - purse.spent.usd).min_by(f64::total_cmp),
        })
    }
}
