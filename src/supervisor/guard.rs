//! Carries the Teinte from what a bee reads to what it writes, and keeps a confidential bee that has read it from talking.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::access::Person;
use super::core::Core;
use super::desk::Desk;
use super::walls;
use crate::base::name::Name;
use crate::model::teinte::Teinte;
use crate::model::{mission, sceau};
use crate::propolis::enclos::lending::holds;
use crate::propolis::proxy::{Bound, Endpoint, Rule};
use crate::protocol::{Bee, Cycle, Item, Mission, MissionState, Severity};
use crate::ruche::Trust;

impl Core {
    /// Adds to the mark of a bee's session, HOME and workspace. A confidential bee's ways out close before this returns.
    pub fn mark(&self, name: &Name, teinte: &Teinte) -> Result<()> {
        let bee = self.ruche.bee(name)?;
        let mixed = bee.teinte.with(teinte);
        for mount in bee.settings.walls.mounts.iter().filter(|mount| mount.writable && mixed.is_public()) {
            self.ruche.tint_path(
                &mount.path,
                &mixed.then(&format!("{name} could write {}", mount.path.display())),
            )?;
        }
        if mixed != bee.teinte {
            self.ruche.set_teinte(name, &mixed)?;
            self.steer(name, &bee.settings)?;
        }
        Ok(())
    }

    /// For what a cycle in flight is about to be given.
    pub fn mark_cycle(&self, desk: &Desk, teinte: &Teinte) -> Result<()> {
        desk.absorb(teinte);
        self.mark(&desk.account.bee, teinte)
    }

    /// A crash can come between a connection and the record of its mark.
    pub fn mark_cut_cycle(&self, cycle: &Cycle) -> Result<()> {
        let (bee, trusted) = (self.ruche.bee(&cycle.bee)?, self.ruche.trusted_hosts()?);
        let (allow, walls) = (&bee.settings.allow, &bee.settings.walls);
        let exposed = !walls.confidential
            && (!walls.presets.is_empty() || allow.iter().any(|rule| !trusted.contains(rule)));
        let unknown = Teinte::public_if(
            exposed && !bee.teinte.is_public(),
            &format!("a crash hid what {} read in cycle {}", bee.name, cycle.id),
        );
        self.ruche.set_cycle_teinte(cycle.id, &bee.teinte.with(&unknown))?;
        self.mark(&bee.name, &unknown)
    }

    pub fn trusted_hosts(&self) -> Result<Vec<Rule>> {
        self.ruche.trusted_hosts()?.iter().map(|rule| rule.parse()).collect()
    }

    pub fn trust(&self, rule: &str, trusted: bool) -> Result<()> {
        self.ruche.set_trusted(&rule.parse::<Rule>()?.to_string(), trusted)?;
        self.ruche.bees()?.iter().try_for_each(|bee| self.steer(&bee.name, &bee.settings))
    }

    /// What bounds a confidential bee's egress, whatever its own rules allow.
    pub fn egress_bound(&self, name: &Name) -> Result<Option<Bound>> {
        let bee = self.ruche.bee(name)?;
        Ok(match (bee.settings.walls.confidential, bee.teinte.is_public()) {
            (false, _) => None,
            (true, true) => Some(Bound {
                within: Vec::new(),
                reason: "this confidential bee has read text of public origin",
            }),
            // It could answer an order on the very connection that brought it.
            (true, false) => Some(Bound {
                within: self.trusted_hosts()?,
                reason: "a confidential bee reaches only the hosts of `opencomb teinte trust`",
            }),
        })
    }

    /// The mark of what a bee can read without the door seeing it.
    pub fn unwatched(&self, bee: &Bee) -> Result<Teinte> {
        let (name, settings) = (&bee.name, &bee.settings);
        let mut marks = vec![
            Teinte::public_if(settings.walls.soft_wall, &format!("{name} has a soft wall")),
            Teinte::public_if(
                settings.login.is_some(),
                &format!("{name} has a login, whose calls the door cannot read"),
            ),
        ];
        let own = walls::lent(&settings.walls);
        let shows =
            |path: &Path| own.iter().any(|mount| holds(&mount.path, path) || holds(path, &mount.path));
        marks.extend(
            self.ruche.tinted_paths()?.into_iter().filter(|(path, _)| shows(path)).map(|(_, teinte)| teinte),
        );
        // That other bee may be tinted while this one is reading.
        for other in self.ruche.bees()?.iter().filter(|other| other.name != *name) {
            for mount in
                other.settings.walls.mounts.iter().filter(|mount| mount.writable && shows(&mount.path))
            {
                marks.push(Teinte::public(&format!(
                    "{name} reads {}, which {} can write",
                    mount.path.display(),
                    other.name
                )));
            }
        }
        Ok(Teinte::mix(&marks))
    }

    /// An alert is paged to another host, so one about a confidential bee quotes nothing that it could have written.
    pub fn discreetly(&self, bee: &Name, whole: &str, bare: &str) -> String {
        if self.ruche.bee(bee).is_ok_and(|bee| !bee.settings.walls.confidential) { whole } else { bare }
            .to_owned()
    }

    /// Raises the Guard's alert, and fails, if the mission may not instruct its bee.
    pub fn guard(&self, mission: &Mission) -> Result<()> {
        let confidential = self.ruche.bee(&mission.bee)?.settings.walls.confidential;
        let Err(blocked) = mission::guard(&mission.teinte, confidential) else { return Ok(()) };
        bail!("{blocked}. {}", self.alert_guard(mission, &blocked)?)
    }

    /// Gives the next step.
    pub fn alert_guard(&self, mission: &Mission, blocked: &anyhow::Error) -> Result<String> {
        let id = mission.id;
        let next_step =
            format!("Read it. Reject it, or make its words your own with `opencomb mission adopt {id}`.");
        let message = format!("Blocked for {}: {blocked}", mission.bee);
        self.ruche.raise_as(Severity::Critical, &format!("mission {id}"), &message, &next_step)?;
        Ok(next_step)
    }

    /// `sha256` is that of the text that was read.
    pub fn adopt_item(&self, name: &Name, item: Item, sha256: &str, person: &Person) -> Result<()> {
        let bee = self.ruche.bee(name)?;
        let (mut memory, mut carnet) =
            (self.ruche.memory(&bee, Trust::Held)?, self.ruche.carnet(&bee, Trust::Held)?);
        let entry = match item {
            Item::Carnet => carnet.as_mut(),
            Item::Recit => memory.recit.as_mut(),
            Item::Vif(number) => memory.vif.iter_mut().find(|entry| entry.number == number),
        };
        let Some(entry) = entry.filter(|entry| entry.teinte.is_public()) else {
            bail!("{name} has no tinted {item}; see `opencomb horizon show {name}`");
        };
        ensure!(sceau::sha256(&entry.text) == sha256, "it has changed since it was shown; read it again");
        entry.teinte = entry.teinte.adopted(&person.principal());
        match carnet.filter(|_| item == Item::Carnet) {
            Some(carnet) => self.ruche.write_carnet(&bee, &carnet.text, carnet.teinte, &person.principal()),
            None => self.ruche.save_memory(&bee, memory, &person.principal()),
        }
    }

    /// Takes away all that bears the mark: the session, HOME and workspace, and what is tinted in the Horizon.
    pub fn reset(&self, name: &Name) -> Result<()> {
        let bee = self.ruche.bee(name)?;
        ensure!(
            !self.egress.is_open(name),
            "{name} is running something; wait for it, or `opencomb cycle stop` it"
        );
        let (mut memory, carnet) =
            (self.ruche.memory(&bee, Trust::Held)?, self.ruche.carnet(&bee, Trust::Held)?);
        let begun = self
            .ruche
            .open_missions()?
            .into_iter()
            .find(|mission| mission.bee == *name && mission.state == MissionState::Running);
        begun.map_or(Ok(()), |Mission { id, .. }| {
            bail!(
                "{name} is between two cycles of mission {id}; wait for it, or `opencomb mission stop {id}`"
            )
        })?;
        for (path, _) in self.ruche.tinted_paths()? {
            if path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
                self.ruche.clear_path(&path)?;
            }
        }
        memory.drop_tinted();
        // First, so that a crash leaves a mark too many, and never one too few.
        self.ruche.renew_folders(name)?;
        self.ruche.atomically(|| {
            self.ruche.save_memory(&bee, memory, "ruche")?;
            if carnet.is_some_and(|carnet| carnet.teinte.is_public()) {
                self.ruche.write_carnet(&bee, "", Teinte::NONE, "ruche")?;
            }
            self.ruche.forget_session(name)?;
            self.ruche.set_teinte(name, &Teinte::NONE)
        })
    }
}

/// The mark of what `reader` gets from a host.
pub fn reached(reader: &str, host: &Endpoint, trusted: &[Rule]) -> Teinte {
    Teinte::public_if(!trusted.iter().any(|rule| rule.covers(host)), &format!("{reader} reached {host}"))
}
