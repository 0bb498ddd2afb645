//! Sends each permitted request to the code that answers it.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::watch;

use super::access::Person;
use super::core::Core;
use crate::base::text;
use crate::brain;
use crate::model::mission::Overrides;
use crate::protocol::{LogId, Request, Secret, TrustedHost};
use crate::ruche::Config;
use crate::ruche::log::Progress;

const LONGEST_NOTE: usize = 2000;

impl Core {
    pub fn dispatch(&mut self, request: Request, person: &Person) -> Result<Value> {
        use Request::*;
        match request {
            Status => json(self.status()),
            Reload => json(self.reload()),

            BeeAdd { name, settings } => json(self.add_bee(&name, settings)),
            BeeSet { name, settings } => json(self.set_bee(&name, settings)),
            BeeList => json(self.ruche.bees()),
            BeeShow { name } => json(self.ruche.bee(&name)),
            BeePause { name } => json(self.pause(name.as_ref(), person)),
            BeeResume { name } => json(self.resume(name.as_ref(), person)),
            BeeRemove { name } => json(self.require_no_grant(&name).and_then(|()| self.remove_bee(&name))),
            BeeFeed { name, text, public } => json(self.feed(&name, &text, public, person)),
            BeeOffered => json(self.offered(person)),

            MissionRevise { id, text, cycles, schedule } => {
                json(self.revise(id, text, Overrides { cycles, schedule }, person))
            }
            MissionRead { id, sha256, offset } => json(self.read_mission_file(id, &sha256, offset, person)),
            MissionList { before } => json(self.list_missions(before, person)),
            MissionShow { id } => json(self.show_mission(id, person)),
            MissionApprove { id, digest } => json(self.approve(id, &digest, person)),
            MissionReject { id, reason, digest } => {
                json(self.reject(id, &note(&reason)?, digest.as_deref(), person))
            }
            MissionAdopt { id, digest } => json(self.adopt(id, &digest, person)),
            MissionStop { id } => json(self.stop_mission(id, person)),

            ActivityShow => json(self.ruche.activity(crate::ruche::now())),
            CycleList { before } => json(self.ruche.cycles(before)),
            CycleShow { id } => json(self.show_cycle(id)),
            CycleStop { id } => json(self.stop_cycle(id, person)),

            PhareAdd { bee, text } => json(self.add_phare(bee.as_ref(), &text, person)),
            PhareList => json(self.ruche.phares()),
            PhareRemove { id } => json(self.remove_phare(id)),
            HorizonShow { bee } => json(self.horizon(&bee)),
            HorizonRestore { bee } => json(self.restore(&bee)),
            HorizonSearch { bee, words } => json(self.ruche.search(&self.ruche.bee(&bee)?.name, &words)),

            QuestionList { before } => json(self.ruche.questions(before)),
            QuestionAnswer { id, text } => json(self.answer(id, &note(&text)?, person)),
            NectarShow => json(self.ledger()),

            AlertList { before } => json(self.ruche.alerts(before)),
            AlertAck { id, note: text } => {
                json(self.ruche.acknowledge(id, &person.principal(), &note(&text)?))
            }

            JournalList { before } => json(self.ruche.journal(before)),

            TeinteTrust { rule, trusted } => json(self.trust(&rule, trusted)),
            TeinteList => json(self.ruche.trusted_hosts().map(|rules| {
                rules
                    .into_iter()
                    .map(|name| TrustedHost { name, state: "trusted".to_owned() })
                    .collect::<Vec<_>>()
            })),
            TeinteAdopt { bee, item, sha256 } => json(self.adopt_item(&bee, item, &sha256, person)),
            TeinteReset { bee } => json(self.reset(&bee)),

            SwarmletAdd { name, source, terms } => json(self.add_swarmlet(&name, &source, &terms, person)),
            SwarmletList => json(self.ruche.swarmlets()),
            SwarmletRemove { name } => json(self.remove_swarmlet(&name)),
            SwarmletStop { name } => json(self.stop_swarmlet(&name)),

            CoffreSet { name, value } => json(self.ruche.set_secret(&name, &value)),
            CoffreList => json(self.secrets()),
            CoffreRemove { name } => json(self.ruche.remove_secret(&name)),
            CoffreRotate => json(self.rotate_coffre(person)),

            KeyList => json(self.ruche.keys()),
            KeyShow { fingerprint, past, text } => {
                json(self.ruche.signed_by(&self.ruche.key(&fingerprint)?, past, text))
            }
            KeyRotate { author } => json(self.rotate_key(&author, person)),
            KeyRevoke { fingerprint, reason } => json(self.revoke_key(&fingerprint, &note(&reason)?, person)),
            KeyVouch { fingerprint, ids } => json(self.vouch(&fingerprint, &ids, person)),

            EgressList => json(Ok(self.egress.traffic.passages())),
            EgressRequests => json(self.host_requests()),
            EgressDecide { id, decision } => json(self.decide_host(id, decision, person)),

            CellList => json(self.read_host().map(|()| self.cells.list())),
            GatewayOrder { cell, order } => json(self.cells.order(&cell, order)),

            WorkflowSelect { version } => json(self.select_release(&version, person)),
            WorkflowRollback { to } => json(self.roll_back(to.as_deref(), person)),
            WorkflowGc { only } => json(self.collect_releases(only.as_deref(), person)),
            WorkflowList => json(self.workflows()),

            RoleGrant { user, role } => json(self.grant(&user, role)),
            RoleRevoke { user } => json(self.revoke(&user)),
            RoleList => json(self.roles()),

            Watch
            | Stop
            | LogRead { .. }
            | LogFind { .. }
            | MissionAttach { .. }
            | MissionNew(_)
            | MissionWait { .. }
            | AlertTest
            | SwarmletRun { .. }
            | EnclosRun { .. }
            | WorkflowAttach(_)
            | WorkflowAdmit { .. }
            | KeeperWorkflow(_)
            | KeeperReport { .. }
            | KeeperWait => {
                bail!("this request is served by its connection")
            }
        }
    }

    /// A log's file, and its progress while it is being written.
    pub fn find_log(&self, id: &LogId) -> Result<(PathBuf, Option<watch::Receiver<Progress>>)> {
        let progress = match id {
            LogId::Cycle(cycle) => {
                self.flights.get(&self.ruche.cycle(*cycle)?.id).map(|flight| flight.desk.log.progress())
            }
            LogId::Summariser(bee) => {
                self.folds.get(&self.ruche.bee(bee)?.name).map(|desk| desk.log.progress())
            }
            LogId::Swarmlet(run) => self.runs.get(run).map(|run| run.progress.clone()),
            LogId::Merged => Some(self.merged_log.progress()),
            LogId::Gateway(cell) => self.cells.log_progress(cell)?,
        };
        Ok((self.ruche.layout.log(id), progress))
    }

    fn reload(&mut self) -> Result<()> {
        self.read_host()?;
        self.ruche.config = Config::load(&self.ruche.layout)?;
        self.retention.swept = None;
        for bee in self.ruche.bees()? {
            let mut condition = self.ruche.condition(&bee.name)?;
            condition.end_pacing();
            self.ruche.set_condition(&bee.name, &condition)?;
            self.may_overflow.insert(bee.name);
        }
        Ok(())
    }

    fn secrets(&self) -> Result<Vec<Secret>> {
        let bees = self.ruche.bees()?;
        let used: Vec<&str> = bees.iter().filter_map(|bee| brain::model_access(&bee.settings)?.key).collect();
        let secret = |(name, updated): (String, _)| Secret {
            state: if used.contains(&&*name) { "used" } else { "unused" }.to_owned(),
            name,
            updated,
        };
        Ok(self.ruche.secret_names()?.into_iter().map(secret).collect())
    }
}

fn json(outcome: Result<impl Serialize>) -> Result<Value> {
    Ok(serde_json::to_value(outcome?)?)
}

fn note(note: &str) -> Result<String> {
    ensure!(note.chars().count() <= LONGEST_NOTE, "the text is over {LONGEST_NOTE} characters; shorten it");
    Ok(text::normalise(note).trim().to_owned())
}
