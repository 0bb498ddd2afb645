//! One client's requests. Rights are checked here, and the requests that wait or stream are served here, off the core.

use std::future::pending;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::{Value, to_value};

use super::access::Person;
use super::cells::KeeperLink;
use super::core::{Core, Handle};
use super::server::Share;
use super::uploads::Uploads;
use super::wire::{Incoming, Outgoing, refusal};
use super::workflows::{self, Intake};
use super::{enclos_run, pager, watchers};
use crate::model::ids::{CycleId, MissionId};
use crate::model::teinte::Teinte;
use crate::protocol::{self, Code, LogId, LogPage, MissionDetail, Position, Request, Right};
use crate::ruche::{log, log_search};

pub struct Connection {
    incoming: Incoming,
    outgoing: Outgoing,
    person: Person,
    read_only: bool,
    share: Arc<Share>,
    core: Handle,
    keeper: Option<KeeperLink>,
    uploads: Uploads,
    intake: Intake,
}

impl Connection {
    pub fn new(
        incoming: Incoming,
        outgoing: Outgoing,
        person: Person,
        read_only: bool,
        share: Arc<Share>,
        core: Handle,
    ) -> Self {
        Self {
            incoming,
            outgoing,
            person,
            read_only,
            share,
            core,
            keeper: None,
            uploads: Uploads::default(),
            intake: Intake::default(),
        }
    }

    pub async fn serve(mut self) -> Result<()> {
        loop {
            let request = match self.incoming.next::<Request>().await {
                // A line that is not understood has cost its parsing, so it counts too.
                Ok(Some(request)) => self.share.spend(self.person.role).and_then(|()| self.permit(request?)),
                Ok(None) => return Ok(()),
                Err(error) => return self.outgoing.send(Err::<(), _>(error)).await,
            };
            let outcome = match request {
                Ok(Request::Watch(protocol::Watch)) => {
                    return self.incoming.while_open(watchers::serve(&self.core, &mut self.outgoing)).await;
                }
                Ok(Request::Stop(protocol::Stop)) => {
                    self.outgoing.send(Ok(())).await?;
                    self.core.tell(Core::stop);
                    return pending().await;
                }
                Ok(Request::EnclosRun(protocol::EnclosRun { bee, command })) => {
                    let outcome =
                        enclos_run::run(bee, command, &self.core, &mut self.incoming, &mut self.outgoing)
                            .await;
                    return self.outgoing.send(outcome).await;
                }
                Ok(request) => self.answer(request).await,
                Err(error) => Err(error),
            };
            self.outgoing.send(outcome).await?;
        }
    }

    fn permit(&self, request: Request) -> Result<Request> {
        let role = self.person.role;
        match (role.may(request.right(), self.read_only), role.may(request.right(), false)) {
            (true, _) => Ok(request),
            (false, true) => Err(refusal(Code::Forbidden, "this connection is read-only")),
            (false, false) => {
                Err(refusal(Code::Forbidden, format!("the {role} role may not do this; ask an operatrice")))
            }
        }
    }

    async fn answer(&mut self, request: Request) -> Result<Value> {
        let (core, person) = (&self.core, self.person.clone());
        Ok(match request {
            Request::LogRead(protocol::LogRead { log, at }) => {
                to_value(read_log(core, log, at, &mut self.incoming).await?)?
            }
            Request::LogFind(protocol::LogFind { log, sought, from, backwards }) => {
                let find = move |core: &mut Core| match (core.find_log(&log)?, core.ruche.log_removal(&log)?)
                {
                    (_, Some((_, reason))) => bail!("this log was removed: {reason}"),
                    ((path, _), None) => Ok(path),
                };
                let path = core.read(find).await?;
                let search = move || log_search::find(&path, &sought, from, backwards);
                to_value(tokio::task::spawn_blocking(search).await??)?
            }
            Request::MissionWait(protocol::MissionWait { id, after_cycle }) => {
                to_value(wait_for_mission(core, person, id, after_cycle, &mut self.incoming).await?.mission)?
            }
            Request::MissionAttach(protocol::MissionAttach { path, offset, data }) => {
                let folder =
                    core.read(|core| core.require_room().map(|()| core.ruche.layout.uploads())).await?;
                self.uploads = std::mem::take(&mut self.uploads).add(&folder, path, offset, &data)?;
                Value::Null
            }
            Request::MissionNew(protocol::MissionNew(new)) => {
                let (uploads, origin) = (std::mem::take(&mut self.uploads), new.repo.clone());
                let (cargo, files) = tokio::task::spawn_blocking(|| uploads.into_cargo(origin)).await??;
                to_value(core.ask(true, move |core| core.propose(&new, &cargo, files, &person)).await?)?
            }
            Request::KeeperReport(protocol::KeeperReport { report, log }) => {
                let link = match self.keeper.take() {
                    Some(link) => link,
                    None => KeeperLink::open(core, &person).await?,
                };
                to_value(self.keeper.insert(link).report(report, log).await?)?
            }
            Request::WorkflowAttach(protocol::WorkflowAttach(piece)) => to_value(self.intake.add(piece)?)?,
            Request::WorkflowAdmit(protocol::WorkflowAdmit { version }) => {
                to_value(self.intake.admit(version, core, person).await?)?
            }
            Request::KeeperWorkflow(protocol::KeeperWorkflow(word)) => {
                to_value(workflows::hear(word, core, &person).await?)?
            }
            Request::AlertTest(protocol::AlertTest) => to_value(pager::test(core).await?)?,
            Request::SwarmletRun(protocol::SwarmletRun { name, input, public }) => {
                let teinte = Teinte::public_if(public, &format!("{} gave {name} public input", person.user));
                let ended = core
                    .ask(true, move |core| core.start_swarmlet(&name, input, teinte, &person.principal()))
                    .await?;
                to_value(
                    ended.await.context("the run's end was not recorded; see supervisor.log in the ruche")?,
                )?
            }
            Request::KeeperWait(protocol::KeeperWait) => {
                to_value(self.incoming.while_open(KeeperLink::next_order(core, &person)).await?)?
            }
            request => {
                let changes = !matches!(request.right(), Right::Watch | Right::Follow);
                core.ask(changes, move |core| core.dispatch_recorded(request, &person)).await?
            }
        })
    }
}

async fn read_log(core: &Handle, id: LogId, at: Position, incoming: &mut Incoming) -> Result<LogPage> {
    let ((path, mut progress), removed) =
        core.read(move |core| Ok((core.find_log(&id)?, core.removed_log(&id)?))).await?;
    if let Some(page) = removed {
        return Ok(page);
    }
    if let (Position::Follow(from) | Position::Tail(from), Some(progress)) = (at, &mut progress) {
        let grown = async { Ok(progress.wait_for(|log| log.size != from || !log.live).await.is_ok()) };
        if from > 0 {
            incoming.while_open(grown).await?;
        }
    }
    // Asked before the read, so that a page which is not live is complete.
    let live = progress.is_some_and(|progress| progress.borrow().live);
    log::read(&path, at, live)
}

async fn wait_for_mission(
    core: &Handle,
    person: Person,
    id: MissionId,
    after: Option<CycleId>,
    incoming: &mut Incoming,
) -> Result<MissionDetail> {
    let mut live = core.live.subscribe();
    loop {
        let person = person.clone();
        let look = move |core: &mut Core| {
            let detail = core.show_mission(id, &person)?;
            Ok((core.folds.contains_key(&detail.mission.bee), detail))
        };
        let (folding, detail) = core.read(look).await?;
        let new_cycle = after.zip(detail.cycle_ids.last()).is_some_and(|(seen, last)| *last > seen);
        // So that whoever waited finds the Horizon as the mission left it.
        if new_cycle || (detail.mission.state.has_ended() && !folding) {
            return Ok(detail);
        }
        incoming.while_open(async { Ok(live.changed().await?) }).await?;
    }
}
