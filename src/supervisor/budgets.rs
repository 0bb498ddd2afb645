//! Nectar: the budgets of a mission, a bee and the ruche, and what is left of each.

use anyhow::Result;

use crate::base::name::Name;
use crate::brain;
use crate::model::ids::MissionId;
use crate::model::vitals::{Amount, BudgetUse, Scope};
use crate::protocol::{Bee, Ledger, LedgerRow, Mission};
use crate::ruche::{Account, Charge, Config, Ruche};

pub fn account(ruche: &Ruche, bee: &Name, mission: Option<&Mission>) -> Account {
    Account {
        day: ruche.spending().today(),
        bee: bee.clone(),
        mission: mission.map(|mission| mission.id),
        payer: mission.map(|mission| mission.goal().unwrap_or(mission.id)),
        round: mission.map_or(0, |mission| mission.round),
        cycle: None,
    }
}

/// None, for a bee that has no model to spend on.
pub fn budget_uses(ruche: &Ruche, account: &Account) -> Result<Vec<BudgetUse>> {
    let bee = ruche.bees().get(&account.bee)?;
    if brain::model_access(&bee.settings).is_none() {
        return Ok(Vec::new());
    }
    let mut limits =
        vec![(Scope::Bee, of_bee(&ruche.config, Some(&bee))), (Scope::Ruche, of_ruche(&ruche.config))];
    if let Some(mission) = account.payer {
        limits.insert(0, (Scope::Mission, of_mission(&ruche.config, &ruche.missions().get(mission)?)));
    }
    let budget_use =
        |(scope, limit)| Ok(BudgetUse { scope, limit, spent: ruche.spending().spent(account, scope)? });
    limits.into_iter().map(budget_use).collect()
}

/// As `budget_uses`, with charges that are not in the ledger yet.
pub fn budget_uses_with<'a>(
    ruche: &Ruche,
    account: &Account,
    uncommitted: impl Iterator<Item = (&'a Account, &'a Charge)>,
) -> Result<Vec<BudgetUse>> {
    let mut budget_uses = budget_uses(ruche, account)?;
    for (payer, charge) in uncommitted {
        for budget_use in budget_uses.iter_mut().filter(|budget_use| account.shares(budget_use.scope, payer))
        {
            budget_use.spent += charge.amount();
        }
    }
    Ok(budget_uses)
}

/// In the budget that has least left. The door sees no dollars of a bee whose cost it cannot even guess, so as a step
/// it gets only a share of its goal's, beside the steps that may run at the same time.
pub fn dollars_left(
    ruche: &Ruche,
    bee: &Bee,
    mission: Option<&Mission>,
    budget_uses: &[BudgetUse],
) -> Result<Option<f64>> {
    let is_unseen = bee.settings.allowance.price.is_none() && ruche.bees().rate(&bee.name)? == 0.0;
    let sharers = match mission.and_then(Mission::goal).filter(|_| is_unseen) {
        Some(goal) => {
            ruche.steps().count_busy_bees(goal)?.clamp(1, ruche.config.supervisor.max_in_flight.get() as u32)
        }
        None => 1,
    };
    let left = |BudgetUse { scope, limit, spent }: &BudgetUse| {
        (limit.usd - spent.usd) / if *scope == Scope::Mission { f64::from(sharers) } else { 1.0 }
    };
    Ok(budget_uses.iter().map(left).min_by(f64::total_cmp))
}

pub fn ledger(ruche: &Ruche) -> Result<Ledger> {
    let config = &ruche.config;
    let bees = ruche.bees().list()?;
    let bee_row = |(name, spending): (String, _)| {
        let budget = of_bee(config, bees.iter().find(|bee| *bee.name == *name));
        LedgerRow { name, about: String::new(), spending, budget }
    };
    let mission_row = |(id, spending): (MissionId, _)| {
        let mission = ruche.missions().get(id)?;
        let each = if mission.limits.schedule.is_some() { " (its budget is for each round)" } else { "" };
        let about = format!("{}{each}", mission.title);
        Ok(LedgerRow { name: id.to_string(), about, spending, budget: of_mission(config, &mission) })
    };
    let day_row =
        |(name, spending)| LedgerRow { name, about: String::new(), spending, budget: of_ruche(config) };
    Ok(Ledger {
        bees: ruche.spending().by_bee()?.into_iter().map(bee_row).collect(),
        missions: ruche.spending().by_mission()?.into_iter().map(mission_row).collect::<Result<_>>()?,
        days: ruche.spending().by_day()?.into_iter().map(day_row).collect(),
    })
}

pub fn of_ruche(config: &Config) -> Amount {
    Amount { tokens: config.nectar.ruche_tokens.get() as u64, usd: config.nectar.ruche_dollars.get() }
}

pub fn of_mission(config: &Config, mission: &Mission) -> Amount {
    Amount {
        tokens: mission.limits.tokens.unwrap_or(config.nectar.mission_tokens.get() as u64),
        usd: mission.limits.dollars.unwrap_or(config.nectar.mission_dollars.get()),
    }
}

fn of_bee(config: &Config, bee: Option<&Bee>) -> Amount {
    let own = bee.map(|bee| bee.settings.allowance).unwrap_or_default();
    Amount {
        tokens: own.daily_tokens.unwrap_or(config.nectar.bee_tokens.get() as u64),
        usd: own.daily_dollars.unwrap_or(config.nectar.bee_dollars.get()),
    }
}
