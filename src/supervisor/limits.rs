//! A bee's vitals between cycles: its purses, what it is told of them, and its rests.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::core::Core;
use super::desk::Pricing;
use crate::base::name::Name;
use crate::base::text;
use crate::brain;
use crate::model::ids::MissionId;
use crate::model::vitals::{self, Amount, Condition, Level, Purse, Rest, Scope, Vital};
use crate::protocol::{Bee, BeeState, Ledger, LedgerRow, Mission, MissionState};
use crate::ruche::{self, Account, Charge};

const HOUR: SignedDuration = SignedDuration::from_hours(1);

impl Core {
    pub fn account(&self, bee: &Bee, mission: Option<MissionId>) -> Result<Account> {
        let round = mission.map(|id| self.ruche.mission(id)).transpose()?.map_or(0, |mission| mission.round);
        Ok(Account {
            day: ruche::today(),
            bee: bee.name.clone(),
            mission: mission.unwrap_or(MissionId(0)),
            round,
            cycle: None,
        })
    }

    /// None, for a bee that has no model to spend on.
    pub fn purses(&self, account: &Account) -> Result<Vec<Purse>> {
        let bee = self.ruche.bee(&account.bee)?;
        if brain::model_access(&bee.settings).is_none() {
            return Ok(Vec::new());
        }
        let mut limits = vec![(Scope::Bee, self.bee_budget(Some(&bee))), (Scope::Ruche, self.ruche_budget())];
        if account.mission.0 > 0 {
            limits.insert(0, (Scope::Mission, self.mission_budget(&self.ruche.mission(account.mission)?)));
        }
        limits
            .into_iter()
            .map(|(scope, limit)| Ok(Purse { scope, limit, spent: self.ruche.spent(account, scope)? }))
            .collect()
    }

    pub fn pricing(&self, bee: &Bee) -> Result<Pricing> {
        Ok(bee.settings.allowance.price.map_or(Pricing::Guessed(self.ruche.rate(&bee.name)?), Pricing::Known))
    }

    /// Puts a brain's reported cost in the place of the door's guess, and learns from it for the next guess.
    pub fn settle(&self, account: &Account, cost: f64, guess: Amount, rate: Option<f64>) -> Result<()> {
        rate.iter().try_for_each(|rate| self.ruche.set_rate(&account.bee, *rate))?;
        let charge = Charge {
            cost: Some(cost),
            unpriced: -(guess.tokens as i64),
            estimate: -guess.usd,
            ..Charge::default()
        };
        self.ruche.charge(account, charge)
    }

    pub fn vitals_in_words(&self, bee: &Bee, purses: &[Purse]) -> Result<Vec<String>> {
        let fatigue = &self.ruche.config.fatigue;
        let mut words = vec![format!(
            "You are stopped if you give no sign of life for {}, so keep each command shorter than that.",
            text::duration(fatigue.silent_seconds.get() as i64)
        )];
        words.extend(purses.first().map(|Purse { scope, limit, .. }| {
            format!(
                "Your Nectar is {scope}: {} or {}.",
                text::count(limit.tokens, "token"),
                text::dollars(Some(limit.usd))
            )
        }));
        if let Level::Low(low) = vitals::level(purses, Amount::default()) {
            words.push(low);
        }
        let most = fatigue.cycles_per_hour.get();
        if self.hour_ends(&bee.name, most - most / 5)?.is_some() {
            words.push(format!(
                "Fatigue: you are close to {most} cycles in an hour, and must then rest. Do more in each."
            ));
        }
        words.extend(self.ruche.condition(&bee.name)?.words());
        Ok(words)
    }

    /// Makes a bee that has flown too often wait, and says whether it must.
    pub fn pace(&self, bee: &Name) -> Result<bool> {
        let most = self.ruche.config.fatigue.cycles_per_hour.get();
        let Some(until) = self.hour_ends(bee, most)? else { return Ok(false) };
        self.change_condition(bee, |condition| {
            condition.pace(
                format!(
                    "it has flown {} in an hour, which is all of fatigue.cycles_per_hour",
                    text::count(most as u64, "cycle")
                ),
                until,
            )
        })?;
        Ok(true)
    }

    /// Gives the rest that the bee must now take. Sleep raises an alert.
    pub fn change_condition(&self, bee: &Name, change: impl FnOnce(&mut Condition)) -> Result<Option<Rest>> {
        let mut condition = self.ruche.condition(bee)?;
        change(&mut condition);
        let rest = condition.rest(ruche::now()).cloned();
        self.ruche.atomically(|| {
            self.ruche.set_condition(bee, &condition)?;
            let Some(Rest { vital, reason, until: None }) = &rest else { return Ok(()) };
            let remedy = match vital {
                Vital::Nectar => "Raise the budget (see `opencomb nectar show`) or wait for tomorrow",
                Vital::Fievre => "Read its last log, and repair its program, key or provider",
                Vital::Fatigue | Vital::Vertige => {
                    "Read its last logs, and change its mission or send it a Phare"
                }
            };
            let next_step = format!("{remedy}. Then `opencomb bee resume {bee}`.");
            self.ruche.raise(&format!("bee {bee}"), &format!("Asleep with {vital}: {reason}"), &next_step)
        })?;
        Ok(rest)
    }

    /// What keeps an approved mission from its next cycle.
    pub fn waits_for(&self, mission: &Mission) -> Result<Option<String>> {
        let confidential = self.ruche.bee(&mission.bee).is_ok_and(|bee| bee.settings.walls.confidential);
        if mission.state == MissionState::Proposed
            && crate::model::mission::guard(&mission.teinte, confidential).is_err()
        {
            return Ok(Some("your adoption: the Guard blocks its approval until then".to_owned()));
        }
        let flying = self.flights.values().any(|flight| flight.mission == mission.id);
        let due =
            mission.state != MissionState::Proposed && mission.due.is_none_or(|due| due <= ruche::now());
        if mission.state.has_ended() || flying || !due {
            return Ok(None);
        }
        let (bee, questions) = (self.ruche.bee(&mission.bee)?, self.ruche.open_questions()?);
        Ok(Some(match (questions.iter().find(|question| question.holds(mission)), bee.rest, bee.state) {
            (Some(question), ..) => format!("the answer to question {}", question.id),
            (_, Some(rest), _) => format!("{}, which is {}", bee.name, rest.words(ruche::now())),
            (.., BeeState::Idle) if self.room.full => "room on the ruche's disk".to_owned(),
            (.., BeeState::Idle) => "a free place, under supervisor.max_in_flight".to_owned(),
            (.., state) => format!("{}, which is {state}", bee.name),
        }))
    }

    pub fn ledger(&self) -> Result<Ledger> {
        let row = |name, about, spending, budget| LedgerRow { name, about, spending, budget };
        let bees = self.ruche.bees()?;
        let of_bee = |(name, spending): (String, _)| {
            let budget = self.bee_budget(bees.iter().find(|bee| *bee.name == *name));
            row(name, String::new(), spending, budget)
        };
        let of_mission = |(id, spending): (MissionId, _)| {
            let mission = self.ruche.mission(id)?;
            let each = if mission.limits.schedule.is_some() { " (its budget is for each round)" } else { "" };
            Ok(row(
                id.to_string(),
                format!("{}{each}", mission.title),
                spending,
                self.mission_budget(&mission),
            ))
        };
        let of_day = |(day, spending)| row(day, String::new(), spending, self.ruche_budget());
        Ok(Ledger {
            bees: self.ruche.spending_by_bee()?.into_iter().map(of_bee).collect(),
            missions: self.ruche.spending_by_mission()?.into_iter().map(of_mission).collect::<Result<_>>()?,
            days: self.ruche.spending_by_day()?.into_iter().map(of_day).collect(),
        })
    }

    pub fn ruche_budget(&self) -> Amount {
        let nectar = &self.ruche.config.nectar;
        Amount { tokens: nectar.ruche_tokens.get() as u64, usd: nectar.ruche_dollars.get() }
    }

    fn bee_budget(&self, bee: Option<&Bee>) -> Amount {
        let (nectar, own) =
            (&self.ruche.config.nectar, bee.map(|bee| bee.settings.allowance).unwrap_or_default());
        Amount {
            tokens: own.daily_tokens.unwrap_or(nectar.bee_tokens.get() as u64),
            usd: own.daily_dollars.unwrap_or(nectar.bee_dollars.get()),
        }
    }

    pub fn mission_budget(&self, mission: &Mission) -> Amount {
        let nectar = &self.ruche.config.nectar;
        Amount {
            tokens: mission.limits.tokens.unwrap_or(nectar.mission_tokens.get() as u64),
            usd: mission.limits.dollars.unwrap_or(nectar.mission_dollars.get()),
        }
    }

    /// When the bee will have flown fewer than `cycles` in the last hour, if it has flown that many.
    fn hour_ends(&self, bee: &Name, cycles: usize) -> Result<Option<Timestamp>> {
        Ok(self
            .ruche
            .start_of_recent(bee, cycles)?
            .map(|start| start + HOUR)
            .filter(|end| *end > ruche::now()))
    }
}
