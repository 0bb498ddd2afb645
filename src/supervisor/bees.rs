//! Adding, changing, pausing and removing bees.

use anyhow::{Context, Result, ensure};

use super::access::Person;
use super::core::Core;
use super::walls::{self, canonical_rules};
use crate::base::name::Name;
use crate::brain;
use crate::protocol::{Allowance, AllowanceChange, Bee, BeeChange, BeeSettings, MissionState, OpenBee, Role};
use crate::ruche::Ruche;

const LONGEST_ABOUT: usize = 200;
const MOST_RULES: usize = 1000;

impl Core {
    pub fn add_bee(&mut self, name: &Name, change: BeeChange) -> Result<()> {
        let taken = self.ruche.bees()?.iter().any(|bee| bee.name == *name);
        ensure!(!taken, "there is already a bee `{name}`; change it with `opencomb bee set`");
        let blank = BeeSettings::new(change.brain.context("a bee needs a brain; pass --brain")?.into());
        let settings = changed(blank, change)?;
        self.check_mounts(&settings)?;
        self.kit(&settings)?;
        self.login(&settings)?;
        self.ruche.add_bee(name, &settings)
    }

    /// The egress rules change at once, even mid-cycle; the rest applies from the next cycle.
    pub fn set_bee(&mut self, name: &Name, change: BeeChange) -> Result<()> {
        let new_program = change.brain.is_some() || change.program.is_some();
        let new_mounts = !(change.walls.tools.is_empty() && change.walls.mounts.is_empty());
        let new_login = change.brain.is_some() || change.login.is_some();
        let settings = changed(self.ruche.bee(name)?.settings, change)?;
        if new_mounts {
            self.check_mounts(&settings)?;
        }
        if new_program {
            self.kit(&settings)?;
        }
        if new_login {
            self.login(&settings)?;
        }
        self.ruche.save_bee(name, &settings)?;
        self.steer(name, &settings)
    }

    pub fn remove_bee(&mut self, name: &Name) -> Result<()> {
        self.ruche.bee(name)?;
        let busy = self.egress.is_open(name);
        let flying = self.flights.values().any(|flight| flight.bee == *name);
        ensure!(!busy && !flying, "{name} is running something; wait for it, or `opencomb cycle stop` it");
        // An approval names its bee, and must not pass to a later bee of that name.
        for mission in self.ruche.open_missions()?.iter().filter(|mission| mission.bee == *name) {
            self.ruche.set_mission_state(mission.id, MissionState::Stopped, Some("its bee was removed"))?;
        }
        self.ruche.remove_bee(name)
    }

    /// A paused bee finishes its cycle and starts no other.
    pub fn pause(&self, name: Option<&Name>, person: &Person) -> Result<()> {
        let bees = self.one_or_all(name)?;
        let mut pausable = bees.iter().filter(|bee| bee.paused_by != Some(Role::Operatrice));
        self.ruche
            .atomically(|| pausable.try_for_each(|bee| self.ruche.set_paused(&bee.name, Some(person.role))))
    }

    /// On-call can undo only on-call's pauses. An operatrice also ends a rest or a sleep.
    pub fn resume(&self, name: Option<&Name>, person: &Person) -> Result<()> {
        let allowed = |bee: &Bee| person.role == Role::Operatrice || bee.paused_by != Some(Role::Operatrice);
        let (bees, held): (Vec<_>, Vec<_>) = self.one_or_all(name)?.into_iter().partition(allowed);
        if let (Some(name), [_]) = (name, &held[..]) {
            anyhow::bail!("only an operatrice can resume {name}: on-call did not pause it");
        }
        let wakes = |bee: &Bee| bee.rest.is_some() && person.role == Role::Operatrice;
        if let (Some(name), [bee]) = (name, &bees[..]) {
            ensure!(
                bee.paused_by.is_some() || bee.rest.is_none() || wakes(bee),
                "only an operatrice can wake {name}"
            );
        }
        self.ruche.atomically(|| {
            bees.iter().try_for_each(|bee| self.ruche.set_paused(&bee.name, None))?;
            bees.iter()
                .filter(|bee| wakes(bee))
                .try_for_each(|bee| self.ruche.set_condition(&bee.name, &Default::default()))
        })
    }

    pub fn offered(&self, person: &Person) -> Result<Vec<OpenBee>> {
        let open = |bee: &Bee| {
            person.role != Role::Employee || bee.settings.open_to.iter().any(|cell| **cell == person.user)
        };
        let bees = self.ruche.bees()?.into_iter().filter(open);
        Ok(bees.map(|bee| OpenBee { name: bee.name, about: bee.settings.about }).collect())
    }

    pub fn one_or_all(&self, name: Option<&Name>) -> Result<Vec<Bee>> {
        name.map_or_else(|| self.ruche.bees(), |name| Ok(vec![self.ruche.bee(name)?]))
    }
}

fn changed(old: BeeSettings, change: BeeChange) -> Result<BeeSettings> {
    let text = |new: Option<String>, old| {
        new.map_or(old, |new| Some(new.trim().to_owned()).filter(|new| !new.is_empty()))
    };
    let enclos = change.enclos.unwrap_or(old.enclos);
    let settings = BeeSettings {
        brain: change.brain.map_or(old.brain, Into::into),
        enclos,
        about: change.about.unwrap_or(old.about),
        program: change.program.or(old.program).filter(|path| !path.as_os_str().is_empty()),
        args: change.args.unwrap_or(old.args),
        base_url: text(change.base_url, old.base_url),
        key: text(change.key, old.key),
        model: text(change.model, old.model),
        login: change.login.or(old.login).filter(|home| !home.as_os_str().is_empty()),
        allow: edited(old.allow, canonical_rules(&change.allow)?, &canonical_rules(&change.disallow)?)?,
        open_to: edited(old.open_to, change.open_to, &change.close_to)?,
        walls: walls::changed(old.walls, change.walls, enclos)?,
        allowance: allowed(old.allowance, change.allowance)?,
    };
    ensure!(
        settings.about.chars().count() <= LONGEST_ABOUT,
        "--about is over {LONGEST_ABOUT} characters; shorten it"
    );
    ensure!(
        settings.args.iter().chain(&settings.model).all(|arg| !arg.contains('\0')),
        "an argument holds a NUL byte; remove it"
    );
    brain::check_settings(&settings)?;
    settings.key.as_deref().map(Ruche::check_secret_name).transpose()?;
    Ok(settings)
}

fn allowed(old: Allowance, change: AllowanceChange) -> Result<Allowance> {
    fn set<T>(old: Option<T>, new: Option<String>, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        new.map_or(Ok(old), |new| Some(new.trim()).filter(|new| !new.is_empty()).map(parse).transpose())
    }
    let tokens = |text: &str| {
        text.parse().ok().filter(|tokens| *tokens > 0).context("--daily-tokens takes a whole number above 0")
    };
    let dollars = |text: &str| {
        text.parse()
            .ok()
            .filter(|usd: &f64| *usd > 0.0 && usd.is_finite())
            .context("--daily-dollars takes a number above 0, such as 2.50")
    };
    Ok(Allowance {
        daily_tokens: set(old.daily_tokens, change.daily_tokens, tokens)?,
        daily_dollars: set(old.daily_dollars, change.daily_dollars, dollars)?,
        price: set(old.price, change.price, str::parse)?,
    })
}

pub fn edited<T: Ord + std::fmt::Display>(mut list: Vec<T>, added: Vec<T>, removed: &[T]) -> Result<Vec<T>> {
    // A mistyped removal must not look like a door that was closed.
    if let Some(absent) = removed.iter().find(|item| !list.contains(item)) {
        anyhow::bail!("`{absent}` is not on this bee's list; see `opencomb bee show`");
    }
    list.extend(added);
    list.retain(|item| !removed.contains(item));
    list.sort();
    list.dedup();
    ensure!(list.len() <= MOST_RULES, "a bee's list is limited to {MOST_RULES} entries; remove some");
    Ok(list)
}
