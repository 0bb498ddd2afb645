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
use crate::protocol::{self, LogId, Request, Secret, TrustedHost};
use crate::ruche::Config;
use crate::ruche::log::Progress;

const LONGEST_NOTE: usize = 2000;

impl Core {
    pub fn dispatch(&mut self, request: Request, person: &Person) -> Result<Value> {
        use Request::*;
        match request {
            StatusShow(protocol::StatusShow) => json(self.status()),
            Reload(protocol::Reload) => json(self.reload()),

            BeeAdd(protocol::BeeAdd { name, settings }) => json(self.add_bee(&name, settings)),
            BeeSet(protocol::BeeSet { name, settings }) => json(self.set_bee(&name, settings)),
            BeeList(protocol::BeeList) => json(self.ruche.bees()),
            BeeShow(protocol::BeeShow { name }) => json(self.ruche.bee(&name)),
            BeePause(protocol::BeePause { name }) => json(self.pause(name.as_ref(), person)),
            BeeResume(protocol::BeeResume { name }) => json(self.resume(name.as_ref(), person)),
            BeeRemove(protocol::BeeRemove { name }) => {
                json(self.require_no_grant(&name).and_then(|()| self.remove_bee(&name)))
            }
            BeeFeed(protocol::BeeFeed { name, text, public }) => {
                json(self.feed(&name, &text, public, person))
            }
            BeeOffered(protocol::BeeOffered) => json(self.offered(person)),

            MissionRevise(protocol::MissionRevise { id, text, cycles, schedule }) => {
                json(self.revise(id, text, Overrides { cycles, schedule }, person))
            }
            MissionCycles(protocol::MissionCycles { id, after }) => {
                json(self.mission_cycles(id, after, person))
            }
            MissionRead(protocol::MissionRead { id, sha256, offset }) => {
                json(self.read_mission_file(id, &sha256, offset, person))
            }
            MissionList(protocol::MissionList { before }) => json(self.list_missions(before, person)),
            MissionShow(protocol::MissionShow { id }) => json(self.show_mission(id, person)),
            MissionApprove(protocol::MissionApprove { id, digest }) => {
                json(self.approve(id, &digest, person))
            }
            MissionReject(protocol::MissionReject { id, reason, digest }) => {
                json(self.reject(id, &note(&reason)?, digest.as_deref(), person))
            }
            MissionAdopt(protocol::MissionAdopt { id, digest }) => json(self.adopt(id, &digest, person)),
            MissionStop(protocol::MissionStop { id }) => json(self.stop_mission(id, person)),

            ActivityShow(protocol::ActivityShow) => json(self.ruche.activity(crate::ruche::now())),
            CycleList(protocol::CycleList { before }) => json(self.ruche.cycles(before)),
            CycleShow(protocol::CycleShow { id }) => json(self.show_cycle(id)),
            CycleStop(protocol::CycleStop { id }) => json(self.stop_cycle(id, person)),

            PhareAdd(protocol::PhareAdd { bee, text }) => json(self.add_phare(bee.as_ref(), &text, person)),
            PhareList(protocol::PhareList) => json(self.ruche.phares()),
            PhareRemove(protocol::PhareRemove { id }) => json(self.remove_phare(id)),
            HorizonShow(protocol::HorizonShow { bee }) => json(self.horizon(&bee)),
            HorizonRestore(protocol::HorizonRestore { bee }) => json(self.restore(&bee)),
            HorizonSearch(protocol::HorizonSearch { bee, words }) => {
                json(self.ruche.search(&self.ruche.bee(&bee)?.name, &words))
            }

            QuestionList(protocol::QuestionList { before }) => json(self.ruche.questions(before)),
            QuestionAnswer(protocol::QuestionAnswer { id, text }) => {
                json(self.answer(id, &note(&text)?, person))
            }
            NectarShow(protocol::NectarShow) => json(self.ledger()),

            AlertList(protocol::AlertList { before }) => json(self.ruche.alerts(before)),
            AlertAck(protocol::AlertAck { id, note: text }) => {
                json(self.ruche.acknowledge(id, &person.principal(), &note(&text)?))
            }

            JournalList(protocol::JournalList { before }) => json(self.ruche.journal(before)),

            TeinteTrust(protocol::TeinteTrust { rule, trusted }) => json(self.trust(&rule, trusted)),
            TeinteList(protocol::TeinteList) => json(self.ruche.trusted_hosts().map(|rules| {
                rules
                    .into_iter()
                    .map(|name| TrustedHost { name, state: "trusted".to_owned() })
                    .collect::<Vec<_>>()
            })),
            TeinteAdopt(protocol::TeinteAdopt { bee, item, sha256 }) => {
                json(self.adopt_item(&bee, item, &sha256, person))
            }
            TeinteReset(protocol::TeinteReset { bee }) => json(self.reset(&bee)),

            SwarmletAdd(protocol::SwarmletAdd { name, source, terms }) => {
                json(self.add_swarmlet(&name, &source, &terms, person))
            }
            SwarmletList(protocol::SwarmletList) => json(self.ruche.swarmlets()),
            SwarmletRemove(protocol::SwarmletRemove { name }) => json(self.remove_swarmlet(&name)),
            SwarmletStop(protocol::SwarmletStop { name }) => json(self.stop_swarmlet(&name)),

            CoffreSet(protocol::CoffreSet { name, value }) => json(self.ruche.set_secret(&name, &value)),
            CoffreList(protocol::CoffreList) => json(self.secrets()),
            CoffreRemove(protocol::CoffreRemove { name }) => json(self.ruche.remove_secret(&name)),
            CoffreRotate(protocol::CoffreRotate) => json(self.rotate_coffre(person)),

            KeyList(protocol::KeyList) => json(self.ruche.keys()),
            KeyShow(protocol::KeyShow { fingerprint, past, text }) => {
                json(self.ruche.signed_by(&self.ruche.key(&fingerprint)?, past, text))
            }
            KeyRotate(protocol::KeyRotate { author }) => json(self.rotate_key(author.as_str(), person)),
            KeyRevoke(protocol::KeyRevoke { fingerprint, reason }) => {
                json(self.revoke_key(&fingerprint, &note(&reason)?, person))
            }
            KeyVouch(protocol::KeyVouch { fingerprint, ids }) => json(self.vouch(&fingerprint, &ids, person)),

            EgressList(protocol::EgressList) => json(Ok(self.egress.traffic.passages())),
            EgressRequests(protocol::EgressRequests) => json(self.host_requests()),
            EgressDecide(protocol::EgressDecide { id, decision }) => {
                json(self.decide_host(id, decision, person))
            }

            CellList(protocol::CellList) => json(self.read_host().map(|()| self.cells.list())),
            GatewayOrder(protocol::GatewayOrder { cell, order }) => json(self.cells.order(&cell, order)),

            WorkflowSelect(protocol::WorkflowSelect { version }) => {
                json(self.select_release(&version, person))
            }
            WorkflowRollback(protocol::WorkflowRollback { to }) => {
                json(self.roll_back(to.as_deref(), person))
            }
            WorkflowGc(protocol::WorkflowGc { only }) => json(self.collect_releases(only.as_deref(), person)),
            WorkflowList(protocol::WorkflowList) => json(self.workflows()),

            RoleGrant(protocol::RoleGrant { user, role }) => json(self.grant(&user, role)),
            RoleRevoke(protocol::RoleRevoke { user }) => json(self.revoke(&user)),
            RoleList(protocol::RoleList) => json(self.roles()),

            Watch(protocol::Watch)
            | Stop(protocol::Stop)
            | LogRead(protocol::LogRead { .. })
            | LogFind(protocol::LogFind { .. })
            | MissionAttach(protocol::MissionAttach { .. })
            | MissionNew(protocol::MissionNew(_))
            | MissionWait(protocol::MissionWait { .. })
            | AlertTest(protocol::AlertTest)
            | SwarmletRun(protocol::SwarmletRun { .. })
            | EnclosRun(protocol::EnclosRun { .. })
            | WorkflowAttach(protocol::WorkflowAttach(_))
            | WorkflowAdmit(protocol::WorkflowAdmit { .. })
            | KeeperWorkflow(protocol::KeeperWorkflow(_))
            | KeeperReport(protocol::KeeperReport { .. })
            | KeeperWait(protocol::KeeperWait) => {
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
