//! What the operatrice puts in a bee's Horizon, and sees of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::access::Person;
use super::core::Core;
use super::desk::{About, Desk};
use crate::base::name::Name;
use crate::base::text;
use crate::model::horizon::{self, prompt};
use crate::model::ids::{PhareId, QuestionId};
use crate::model::mission::Cleared;
use crate::model::teinte::Teinte;
use crate::protocol::{Entry, Horizon, Phare, Prompt, Zone};
use crate::ruche::{Chain, Trust};

impl Core {
    pub fn add_phare(&self, bee: Option<&Name>, text: &str, person: &Person) -> Result<Phare> {
        let text = text::normalise(text).trim().to_owned();
        ensure!(!text.is_empty(), "the Phare is empty; write the instruction");
        let admit = |standing: &[Phare]| {
            horizon::admit_phare(
                standing.iter().map(|phare| phare.text.as_str()),
                &text,
                self.ruche.config.budgets().phares,
            )
        };
        for bee in self.one_or_all(bee)? {
            admit(&self.ruche.phares_of(&bee.name)?).with_context(|| format!("{} has no room", bee.name))?;
        }
        // It must fit the bees that are not yet added, too.
        admit(&self.ruche.phares()?.into_iter().filter(|phare| phare.bee.is_none()).collect::<Vec<_>>())?;
        let phare = self.ruche.add_phare(bee, &text, &person.principal())?;
        self.desks_of(bee).for_each(|desk| desk.tell(About::Phare(phare.id), prompt::new_phare(&text)));
        Ok(phare)
    }

    pub fn remove_phare(&self, id: PhareId) -> Result<()> {
        let phare = self.ruche.phare(id)?;
        let sealed = self.ruche.verify_phares(std::slice::from_ref(&phare)).is_ok();
        self.ruche.remove_phare(id)?;
        for desk in self.desks_of(phare.bee.as_ref()).filter(|_| sealed) {
            desk.tell(About::Other, prompt::withdrawn_phare(&phare.text));
        }
        Ok(())
    }

    pub fn feed(&mut self, name: &Name, text: &str, public: bool, person: &Person) -> Result<()> {
        self.require_room()?;
        let text = text::normalise(text).trim_end().to_owned();
        let (length, budget) = (horizon::used([text.as_str()]), self.ruche.config.budgets().vif);
        ensure!(length > 0, "the text is empty; there is nothing to feed");
        ensure!(
            length <= budget,
            "the text has {length} characters and the Vif holds {budget}; shorten it, or raise horizon.vif"
        );
        ensure!(
            !self
                .ruche
                .memory(&self.ruche.bee(name)?, Trust::Held)?
                .is_backed_up(self.ruche.config.budgets()),
            "{name} has yet to fold what it was fed, which it does only while it is idle; wait, or resume it"
        );
        self.add_to_vif(
            name,
            format!("fed by {}", person.user),
            text,
            Teinte::public_if(public, &format!("{} fed {name} public text", person.user)),
        )
    }

    /// The answer goes into the Vif, and to the cycle in flight if it is the mission's that asked.
    pub fn answer(&mut self, id: QuestionId, answer: &str, person: &Person) -> Result<()> {
        ensure!(!answer.is_empty(), "the answer is empty; write it");
        let question = self.ruche.atomically(|| {
            let question = self.ruche.answer(id, answer, &person.principal())?;
            let exchange = format!("You asked: {}\n{} answered: {answer}", question.text, person.user);
            self.ruche.remember(
                &self.ruche.bee(&question.bee)?,
                format!("question {id}"),
                exchange,
                question.teinte.clone(),
                "ruche",
            )?;
            Ok(question)
        })?;
        for desk in self.desks_of(Some(&question.bee)).filter(|desk| desk.account.mission == question.mission)
        {
            desk.tell(About::Other, format!("The operatrice answers your question {id}: {answer}"));
        }
        self.may_overflow.insert(question.bee);
        self.fold_what_is_due()
    }

    pub fn horizon(&self, name: &Name) -> Result<Horizon> {
        let bee = self.ruche.bee(name)?;
        let queued = self.queue()?.into_iter().filter(|mission| mission.bee == *name);
        let mission = queued
            .filter_map(|mission| {
                Cleared::clear(self.ruche.verify_launch(&mission).ok()?, bee.settings.walls.confidential).ok()
            })
            .next();
        let brief = self.brief(&bee, mission.as_ref(), Trust::Listed)?;
        let next = Prompt {
            mission: mission.as_ref().map(|mission| mission.terms().mission),
            input: brief.input(&bee, mission.as_ref(), brief.session.as_ref()),
            resumes: brief.session.is_some(),
            instructions: brief.instructions,
        };
        let budgets = &self.ruche.config.horizon;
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
            phares: zone(budgets.phares.get(), brief.phares.into_iter().map(phare)),
            recit: zone(budgets.recit.get(), brief.memory.recit.map(entry)),
            vif: zone(budgets.vif.get(), brief.memory.vif.into_iter().map(numbered)),
            carnet: zone(budgets.carnet.get(), brief.carnet.map(entry)),
            waiting: brief.memory.waiting.len() as u64,
            dropped: brief.memory.dropped,
            compactions: self.ruche.compactions(name)?,
            next,
        })
    }

    /// The revision that each damaged document went back to.
    pub fn restore(&self, name: &Name) -> Result<BTreeMap<String, u32>> {
        let mut restored = BTreeMap::new();
        for chain in [Chain::Horizon, Chain::Carnet] {
            let revision = self.ruche.restore(chain, &self.ruche.bee(name)?)?;
            restored.extend(revision.map(|revision| (chain.to_string().to_lowercase(), revision)));
        }
        ensure!(
            !restored.is_empty(),
            "the Horizon and the carnet of {name} pass their seals; there is nothing to restore"
        );
        Ok(restored)
    }

    fn add_to_vif(&mut self, name: &Name, source: String, text: String, teinte: Teinte) -> Result<()> {
        self.ruche.remember(&self.ruche.bee(name)?, source, text, teinte, "ruche")?;
        self.may_overflow.insert(name.clone());
        self.fold_what_is_due()
    }

    /// The cycles in flight of one bee, or of all.
    fn desks_of(&self, bee: Option<&Name>) -> impl Iterator<Item = &Desk> {
        self.flights
            .values()
            .filter(move |flight| bee.is_none_or(|bee| *bee == flight.bee))
            .map(|flight| &*flight.desk)
    }
}

fn zone(budget: usize, entries: impl IntoIterator<Item = Entry>) -> Zone {
    let entries: Vec<_> = entries.into_iter().collect();
    Zone { budget, used: horizon::used(entries.iter().map(|entry| entry.text.as_str())), entries }
}
