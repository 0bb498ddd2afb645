//! What the operatrice puts in a bee's Horizon, and sees of it.

use anyhow::{Context, Result, ensure};

use super::access::Person;
use super::core::Core;
use crate::name::Name;
use crate::protocol::{Entry, Horizon, Phare, Zone};
use crate::teinte::Teinte;
use crate::{horizon, text};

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
        self.ruche.add_phare(bee, &text, &person.principal())
    }

    pub fn feed(&self, name: &Name, text: &str, public: bool, person: &Person) -> Result<()> {
        let (bee, text) = (self.ruche.bee(name)?, text::normalise(text).trim_end().to_owned());
        let (length, budget) = (horizon::used([text.as_str()]), self.ruche.config.budgets().vif);
        ensure!(length > 0, "the text is empty; there is nothing to feed");
        ensure!(
            length <= budget,
            "the text has {length} characters and the Vif holds {budget}; shorten it, or raise horizon.vif"
        );
        let mut memory = self.ruche.verified_memory(&bee)?;
        memory.remember(format!("fed by {}", person.user), text, Teinte::public_if(public));
        self.ruche.save_memory(&bee, memory, "ruche")
    }

    pub fn horizon(&self, name: &Name) -> Result<Horizon> {
        let memory = self.ruche.memory(&self.ruche.bee(name)?)?;
        let budgets = self.ruche.config.budgets();
        let phare = |phare: Phare| Entry {
            text: phare.text,
            teinte: Teinte::None,
            source: format!("phare {}", phare.id),
        };
        let entry =
            |entry: horizon::Entry| Entry { text: entry.text, teinte: entry.teinte, source: entry.source };
        Ok(Horizon {
            phares: zone(budgets.phares, self.ruche.phares_of(name)?.into_iter().map(phare).collect()),
            recit: zone(budgets.recit, memory.recit.into_iter().map(entry).collect()),
            vif: zone(budgets.vif, memory.vif.into_iter().map(entry).collect()),
            dropped: memory.dropped,
        })
    }
}

fn zone(budget: usize, entries: Vec<Entry>) -> Zone {
    Zone { budget, used: horizon::used(entries.iter().map(|entry| entry.text.as_str())), entries }
}
