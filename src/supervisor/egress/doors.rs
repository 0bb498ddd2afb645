//! The doors that are open, so that a change of rules reaches them at once.

use std::sync::{Arc, Weak};

use anyhow::Result;
use parking_lot::Mutex;

use super::traffic::Traffic;
use super::{rules, secrets};
use crate::base::name::Name;
use crate::model::ids::CycleId;
use crate::propolis::proxy::{EgressEvent, EgressPolicy, Rule, Rules, Ruling, Secrets};
use crate::protocol::{Bee, BeeSettings, HostRequest, RequestState};
use crate::ruche::Ruche;
use crate::supervisor::events::Event;
use crate::supervisor::mailbox::Mailbox;

pub struct Egress {
    openings: Vec<Weak<OpenMark>>,
    pub traffic: Traffic,
    mailbox: Mailbox,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// What the bee's rules allow, now and as they change.
    OwnRules,
    /// No host, whatever its rules. Its model still answers.
    ModelOnly,
    /// For a check: the bee's rules, but bounded by the marks of the work that it holds, and with no login.
    Work { confidential: bool, tinted: bool },
}

impl Reach {
    fn rules(self, ruche: &Ruche, bee: &Bee) -> Result<Rules> {
        match self {
            Self::OwnRules => rules::of_bee(ruche, bee),
            Self::ModelOnly => rules::model_only(&bee.settings),
            Self::Work { confidential, tinted } => rules::of_work(ruche, &bee.settings, confidential, tinted),
        }
    }
}

/// A bee's door counts as open while this is held.
pub struct OpenMark {
    bee: Name,
    reach: Reach,
    pub policy: Arc<EgressPolicy>,
    /// Only a door with the bee's own rules has any.
    pub secrets: Option<Arc<Secrets>>,
    pub guard: Arc<Mutex<GuardSettings>>,
}

/// What the Guard goes by. It follows the settings, even in mid-cycle.
#[derive(Clone)]
pub struct GuardSettings {
    pub confidential: bool,
    pub trusted: Vec<Rule>,
}

impl GuardSettings {
    fn of(ruche: &Ruche, settings: &BeeSettings) -> Result<Self> {
        Ok(Self { confidential: settings.walls.confidential, trusted: ruche.teintes().trusted_rules()? })
    }
}

impl Egress {
    pub fn new(mailbox: Mailbox) -> Self {
        Self { openings: Vec::new(), traffic: Traffic::default(), mailbox }
    }

    pub fn open(
        &mut self,
        ruche: &Ruche,
        bee: &Bee,
        cycle: Option<CycleId>,
        reach: Reach,
    ) -> Result<Arc<OpenMark>> {
        let mut rules = reach.rules(ruche, bee)?;
        let grants = if reach == Reach::OwnRules { secrets::all_grants(ruche, bee)? } else { Vec::new() };
        let secrets = (!grants.is_empty()).then(|| Secrets::new(&grants, ruche.db.now())).transpose()?;
        if let Some(secrets) = &secrets {
            rules = secrets.update(grants, rules);
        }
        self.open_with(ruche, (&bee.name, &bee.settings), cycle, reach, (rules, secrets))
    }

    /// For a check of work whose bee has been removed. It reaches nothing.
    pub fn open_closed(
        &mut self,
        ruche: &Ruche,
        bee: &Name,
        settings: &BeeSettings,
    ) -> Result<Arc<OpenMark>> {
        self.open_with(ruche, (bee, settings), None, Reach::ModelOnly, (rules::model_only(settings)?, None))
    }

    fn open_with(
        &mut self,
        ruche: &Ruche,
        (bee, settings): (&Name, &BeeSettings),
        cycle: Option<CycleId>,
        reach: Reach,
        (rules, secrets): (Rules, Option<Secrets>),
    ) -> Result<Arc<OpenMark>> {
        let policy = self.policy(bee, cycle, rules);
        let guard = Arc::new(Mutex::new(GuardSettings::of(ruche, settings)?));
        let opening =
            Arc::new(OpenMark { bee: bee.clone(), reach, policy, secrets: secrets.map(Arc::new), guard });
        self.openings.retain(|opening| opening.strong_count() > 0);
        self.openings.push(Arc::downgrade(&opening));
        Ok(opening)
    }

    fn policy(&self, bee: &Name, cycle: Option<CycleId>, rules: Rules) -> Arc<EgressPolicy> {
        let (bee, traffic, mailbox) = (bee.clone(), self.traffic.clone(), self.mailbox.clone());
        EgressPolicy::new(rules, move |event| match event {
            EgressEvent::Connection(trace) => traffic.add(&bee, cycle, trace, &mailbox),
            EgressEvent::Unknown { host, address_of } => {
                mailbox.send(Event::HostAsked { bee: bee.clone(), host, address_of, cycle })
            }
        })
    }

    pub fn is_open(&self, bee: &Name) -> bool {
        self.openings_of(bee).next().is_some()
    }

    pub fn is_any_open(&self) -> bool {
        self.openings.iter().any(|opening| opening.strong_count() > 0)
    }

    /// Gives a bee's saved rules and secrets to its open doors, and closes the requests that they answer.
    pub fn apply_rules(&self, ruche: &Ruche, name: &Name) -> Result<()> {
        let bee = ruche.bees().get(name)?;
        let mut rules = rules::of_bee(ruche, &bee)?;
        rules.allow.extend(secrets::rules(&bee.settings).map(|rule| rule.endpoint.into()));
        for opening in self.openings_of(name).filter(|opening| opening.reach != Reach::ModelOnly) {
            *opening.guard.lock() = GuardSettings::of(ruche, &bee.settings)?;
            let mut rules = opening.reach.rules(ruche, &bee)?;
            if let Some(lent) = &opening.secrets {
                // One that cannot be read is withdrawn, and the next launch says why.
                let grants = secrets::grants(ruche, &bee).unwrap_or_default();
                rules = lent.update(grants.into_iter().flatten().collect(), rules);
            }
            opening.policy.set_rules(rules);
        }
        for request in ruche.host_requests().list()?.iter().filter(|request| request.bee == *name) {
            if rules.judge(&request.target.parse()?) != Ruling::Unknown {
                ruche.host_requests().close(request.id)?;
            }
        }
        Ok(())
    }

    /// After a change to the Coffre.
    pub fn apply_secrets(&self, ruche: &Ruche) -> Result<()> {
        let mut openings =
            self.openings.iter().filter_map(Weak::upgrade).filter(|opening| opening.secrets.is_some());
        openings.try_for_each(|opening| self.apply_rules(ruche, &opening.bee))
    }

    pub fn host_requests(&self, ruche: &Ruche) -> Result<Vec<HostRequest>> {
        let mut requests = ruche.host_requests().list()?;
        for request in &mut requests {
            if !self.askers(request)?.is_empty() {
                request.state = RequestState::Live;
            }
        }
        Ok(requests)
    }

    /// The open doors at which this host was asked for.
    pub fn askers(&self, request: &HostRequest) -> Result<Vec<Arc<OpenMark>>> {
        let host = request.target.parse()?;
        Ok(self.openings_of(&request.bee).filter(|opening| opening.policy.awaits(&host)).collect())
    }

    /// Those that will hold once the request is allowed: its open doors', or else the next cycle's.
    pub fn policies_for(&self, ruche: &Ruche, request: &HostRequest) -> Result<Vec<Arc<EgressPolicy>>> {
        let askers = self.askers(request)?;
        if !askers.is_empty() {
            return Ok(askers.iter().map(|opening| opening.policy.clone()).collect());
        }
        let policy =
            self.policy(&request.bee, request.cycle, rules::of_bee(ruche, &ruche.bees().get(&request.bee)?)?);
        policy.grant(&request.target.parse()?);
        Ok(vec![policy])
    }

    fn openings_of(&self, bee: &Name) -> impl Iterator<Item = Arc<OpenMark>> {
        self.openings.iter().filter_map(Weak::upgrade).filter(move |opening| opening.bee == *bee)
    }
}
