//! What each kind of row is filtered and sorted by.

use std::cmp::Reverse;
use std::fmt::Display;

use super::inbox::Waiting;
use super::lists::{Listed, Rank, Sort};
use super::pane::Pane;
use crate::base::language::{Words, term};
use crate::base::text;
use crate::protocol::{
    Alert, Bee, BeeState, Cell, Cycle, CycleState, HostRequest, Mission, Passage, Release, Swarmlet,
};

const STATE: Words = Words("state", "état");
const BEE: Words = Words("bee", "abeille");

fn name(value: impl Display) -> Rank {
    Rank::Name(text::fold(term(&value.to_string())))
}

fn amount(value: u64) -> Rank {
    Rank::Amount(Reverse(value))
}

/// Each value as the protocol spells it, and as the screen does.
fn words(values: &[&dyn Display]) -> String {
    values.iter().map(ToString::to_string).map(|value| format!("{value} {} ", term(&value))).collect()
}

fn flight(flying: bool) -> &'static str {
    if flying { "in flight" } else { "" }
}

impl Listed for Waiting {
    const TAB: Pane = Pane::Inbox;
    const SORTS: &[Sort<Self>] = &[
        (Words("kind", "genre"), |item| name(item.kind.word())),
        (Words("origin", "origine"), |item| name(&item.from)),
    ];
    fn id(&self) -> String {
        format!("{:?} {}", self.kind.pane(), self.id)
    }
    fn words(&self) -> String {
        words(&[&self.kind.word(), &self.from, &self.text])
    }
}

impl Listed for Bee {
    const TAB: Pane = Pane::Bees;
    const SORTS: &[Sort<Self>] = &[
        (STATE, |bee| name(bee.state)),
        (Words("last cycle", "dernier cycle"), |bee| {
            amount(bee.last_cycle.as_ref().map_or(0, |cycle| cycle.id.0 as u64))
        }),
        (Words("brain", "cerveau"), |bee| name(&bee.settings.brain)),
    ];
    fn id(&self) -> String {
        self.name.to_string()
    }
    fn words(&self) -> String {
        let flying = flight(self.state == BeeState::Flying);
        words(&[&self.name, &self.state, &flying, &self.settings.brain, &self.teinte, &self.settings.about])
    }
}

impl Listed for Cell {
    const TAB: Pane = Pane::Employees;
    const SORTS: &[Sort<Self>] = &[
        (STATE, |cell| amount(cell.state as u64)),
        (Words("memory", "mémoire"), |cell| {
            amount(cell.gateway.as_ref().map_or(0, |report| report.memory_bytes))
        }),
        (Words("turns", "tours"), |cell| amount(cell.gateway.as_ref().map_or(0, |report| report.turns))),
    ];
    fn id(&self) -> String {
        self.name.to_string()
    }
    fn words(&self) -> String {
        words(&[&self.name, &self.state, &self.standing(), &self.full_name, &self.email])
    }
}

impl Listed for Cycle {
    const TAB: Pane = Pane::Cycles;
    const PAGED: bool = true;
    const SORTS: &[Sort<Self>] =
        &[
            (STATE, |cycle| name(cycle.state)),
            (BEE, |cycle| name(&cycle.bee)),
            (Words("time", "durée"), |cycle| {
                amount(cycle.ended.map_or(u64::MAX, |ended| {
                    ended.as_millisecond().abs_diff(cycle.started.as_millisecond())
                }))
            }),
            (Words("tokens", "jetons"), |cycle| amount(cycle.spending.tokens())),
            (Words("cost", "coût"), |cycle| amount((cycle.spending.cost_usd.unwrap_or(0.0) * 1e6) as u64)),
        ];
    fn id(&self) -> String {
        self.id.to_string()
    }
    fn words(&self) -> String {
        words(&[&self.id, &self.state, &flight(self.state == CycleState::Running), &self.bee, &self.title])
    }
}

impl Listed for Mission {
    const TAB: Pane = Pane::Missions;
    const PAGED: bool = true;
    const SORTS: &[Sort<Self>] = &[
        (STATE, |mission| name(mission.state)),
        (BEE, |mission| name(&mission.bee)),
        (Words("title", "titre"), |mission| name(&mission.title)),
    ];
    fn id(&self) -> String {
        self.id.to_string()
    }
    fn words(&self) -> String {
        words(&[&self.id, &self.state, &self.bee, &self.teinte, &self.author, &self.title])
    }
}

impl Listed for HostRequest {
    const TAB: Pane = Pane::Egress;
    const SORTS: &[Sort<Self>] =
        &[(BEE, |request| name(&request.bee)), (Words("host", "hôte"), |request| name(&request.target))];
    fn id(&self) -> String {
        self.id.to_string()
    }
    fn words(&self) -> String {
        words(&[&self.id, &self.bee, &self.target])
    }
}

/// The connections follow the filter and the order of the requests above them.
impl Listed for Passage {
    const TAB: Pane = Pane::Egress;
    const SORTS: &[Sort<Self>] =
        &[(BEE, |passage| name(&passage.bee)), (Words("host", "hôte"), |passage| name(&passage.target))];
    fn id(&self) -> String {
        self.id.to_string()
    }
    fn words(&self) -> String {
        words(&[&self.bee, &self.verdict, &self.target])
    }
}

impl Listed for Alert {
    const TAB: Pane = Pane::Alerts;
    const PAGED: bool = true;
    const SORTS: &[Sort<Self>] = &[
        (Words("severity", "gravité"), |alert| amount(alert.severity as u64)),
        (Words("subject", "sujet"), |alert| name(&alert.subject.to_string())),
        (Words("repeats", "répétitions"), |alert| amount(alert.count.into())),
    ];
    fn id(&self) -> String {
        self.id.to_string()
    }
    fn words(&self) -> String {
        let seen = if self.acknowledged_by.is_some() { "seen" } else { "" };
        words(&[&self.id, &seen, &self.severity, &self.subject, &self.message])
    }
}

impl Listed for Release {
    const TAB: Pane = Pane::Workflows;
    const SORTS: &[Sort<Self>] = &[(STATE, |release| name(release.state))];
    fn id(&self) -> String {
        self.id.to_string()
    }
    fn words(&self) -> String {
        words(&[&self.version, &self.state, &self.used_by.join(" "), &self.skills.join(" ")])
    }
}

impl Listed for Swarmlet {
    const TAB: Pane = Pane::Swarmlets;
    const SORTS: &[Sort<Self>] = &[(Words("last run", "dernière exécution"), |swarmlet| {
        amount(swarmlet.last_run.as_ref().map_or(0, |run| run.id.0 as u64))
    })];
    fn id(&self) -> String {
        self.name.to_string()
    }
    fn words(&self) -> String {
        let last = self.last_run.as_ref().map(|run| run.state.to_string()).unwrap_or_default();
        words(&[&self.name, &last, &self.terms.about])
    }
}
