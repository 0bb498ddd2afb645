//! Steers the open doors: gives them each bee's rules, and carries out the decisions on the hosts they ask for.

use std::sync::{Arc, Weak};

use anyhow::{Context, Result, ensure};

use super::access::Person;
use super::core::Core;
use super::traffic::Traffic;
use crate::base::name::Name;
use crate::brain;
use crate::model::ids::{CycleId, HostRequestId};
use crate::propolis::proxy::{EgressEvent, EgressPolicy, Endpoint, Rule, Rules, Ruling};
use crate::protocol::{Bee, BeeChange, BeeSettings, Decision, HostRequest, RequestState};

#[derive(Default)]
pub struct Egress {
    openings: Vec<Weak<Opening>>,
    pub traffic: Traffic,
}

/// A bee's door counts as open while this is held.
pub struct Opening {
    bee: Name,
    pub gate: Arc<EgressPolicy>,
    /// False for a door that lets nothing out, whatever the bee's rules.
    steered: bool,
}

impl Egress {
    pub fn is_open(&self, bee: &Name) -> bool {
        self.openings(bee).next().is_some()
    }

    fn openings(&self, bee: &Name) -> impl Iterator<Item = Arc<Opening>> {
        self.openings.iter().filter_map(Weak::upgrade).filter(move |opening| opening.bee == *bee)
    }
}

impl Core {
    pub fn open_gate(&mut self, bee: &Bee, cycle: Option<CycleId>, steered: bool) -> Result<Arc<Opening>> {
        let shut = Rules { allow: Vec::new(), deny: vec![Rule::EVERYTHING], bound: None };
        let shut = brain::login_rules(&bee.settings)?.unwrap_or(shut);
        let (name, traffic, core) = (bee.name.clone(), self.egress.traffic.clone(), self.handle.clone());
        let watcher = move |sighting| match sighting {
            EgressEvent::Connection(trace) => traffic.add(&name, cycle, trace, &core),
            EgressEvent::Unknown(host) => {
                let name = name.clone();
                core.tell(move |core| core.request_host(&name, &host, cycle));
            }
        };
        let gate = EgressPolicy::new(
            if steered {
                Rules { bound: self.egress_bound(&bee.name)?, ..rules(&bee.settings)? }
            } else {
                shut
            },
            watcher,
        );
        let opening = Arc::new(Opening { bee: bee.name.clone(), gate, steered });
        self.egress.openings.retain(|opening| opening.strong_count() > 0);
        self.egress.openings.push(Arc::downgrade(&opening));
        Ok(opening)
    }

    /// Gives a bee's saved rules to its open doors, and closes the requests that they answer.
    pub fn steer(&self, name: &Name, settings: &BeeSettings) -> Result<()> {
        let rules = Rules { bound: self.egress_bound(name)?, ..rules(settings)? };
        for flight in self.flights.values().filter(|flight| flight.bee == *name) {
            let mut state = flight.desk.state();
            (state.confidential, state.trusted) = (settings.walls.confidential, self.trusted_hosts()?);
        }
        for opening in self.egress.openings(name).filter(|opening| opening.steered) {
            opening.gate.set_rules(rules.clone());
        }
        for request in self.ruche.host_requests()?.iter().filter(|request| request.bee == *name) {
            if rules.judge(&request.target.parse()?) != Ruling::Unknown {
                self.ruche.close_host_request(request.id)?;
            }
        }
        Ok(())
    }

    pub fn host_requests(&self) -> Result<Vec<HostRequest>> {
        let mut requests = self.ruche.host_requests()?;
        for request in &mut requests {
            if !self.askers(request)?.is_empty() {
                request.state = RequestState::Live;
            }
        }
        Ok(requests)
    }

    pub fn decide_host(&mut self, id: HostRequestId, decision: Decision, person: &Person) -> Result<()> {
        let request = self.ruche.host_requests()?.into_iter().find(|request| request.id == id);
        let request =
            request.with_context(|| format!("there is no request {id}; see `opencomb egress requests`"))?;
        let mut change = BeeChange::default();
        match decision {
            Decision::Always => change.allow.push(request.target.clone()),
            Decision::Deny => change.walls.deny.push(request.target.clone()),
            Decision::ThisCycle => self.grant_host(&request)?,
        }
        if decision != Decision::ThisCycle {
            self.set_bee(&request.bee, change)?;
        }
        tracing::info!(bee = &*request.bee, host = request.target, %decision, by = person.principal(), "decided");
        Ok(())
    }

    fn grant_host(&self, request: &HostRequest) -> Result<()> {
        let (askers, host) = (self.askers(request)?, request.target.parse()?);
        ensure!(!askers.is_empty(), "the cycle that asked for {host} has ended; allow it always, or deny it");
        self.ruche.close_host_request(request.id)?;
        askers.iter().for_each(|opening| opening.gate.grant(&host));
        Ok(())
    }

    fn askers(&self, request: &HostRequest) -> Result<Vec<Arc<Opening>>> {
        let host = request.target.parse()?;
        Ok(self.egress.openings(&request.bee).filter(|opening| opening.gate.awaits(&host)).collect())
    }

    fn request_host(&self, name: &Name, host: &Endpoint, cycle: Option<CycleId>) -> Result<()> {
        // A rule may have come in between.
        match rules(&self.ruche.bee(name)?.settings)?.judge(host) {
            Ruling::Unknown => self.ruche.request_host(name, host, cycle),
            _ => Ok(()),
        }
    }
}

fn rules(settings: &BeeSettings) -> Result<Rules> {
    let parsed = |rules: &[String]| rules.iter().map(|rule| rule.parse()).collect::<Result<Vec<_>>>();
    let mut allow = parsed(&settings.allow)?;
    for name in &settings.walls.presets {
        allow.extend(brain::preset(name)?);
    }
    let mut deny = parsed(&settings.walls.deny)?;
    if let Some(login) = brain::login_rules(settings)? {
        allow.extend(login.allow);
        deny.extend(login.deny);
    }
    Ok(Rules { allow, deny, bound: None })
}
