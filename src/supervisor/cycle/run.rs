//! One cycle: lays out what its mission brings, and runs the brain.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use tokio::task::spawn_blocking;
use tokio::time::Instant;

use super::brain_run::BrainRun;
use super::call_gate::CallGate;
use super::disk_limit::DiskLimit;
use super::door_events;
use super::hand_in::HandIn;
use super::input::CycleInput;
use super::readying::Readying;
use super::repository::Repository;
use crate::brain::{self, Conclusion, FILES, INSTRUCTIONS, Task};
use crate::model::horizon::prompt;
use crate::model::mission::Cleared;
use crate::propolis::enclos::FaultKind;
use crate::propolis::proxy::Provider;
use crate::protocol::{Bee, CycleState, DOOR_FILE, LineKind};
use crate::ruche::{Ending, Layout, Session, is_host_failure};
use crate::supervisor::clones::MissionClone;
use crate::supervisor::confinement::{Confinement, Plan};
use crate::supervisor::events::Fact;
use crate::supervisor::host_check::Equipment;
use crate::supervisor::stop_reason::StopReason;
use crate::supervisor::workflows;

pub struct Flight {
    pub bee: Bee,
    pub mission: Cleared,
    pub cycle_input: CycleInput,
    pub gate: Arc<CallGate>,
    pub equipment: Equipment,
    pub readying: Readying,
    pub repository: Repository,
    pub layout: Layout,
}

impl Flight {
    /// When it returns, the enclos has ended and its door is closed.
    pub async fn run(
        mut self,
        plan: Plan,
        provider: Option<Provider>,
        hand_in: &mut HandIn,
    ) -> Result<Ending> {
        let (gate, limit) =
            (self.gate.clone(), DiskLimit::new(&self.layout, &self.bee, self.mission.terms().mission));
        if let Some(excess) = self.excess(&limit).await {
            gate.stop(StopReason { state: CycleState::Deferred, ..excess });
            return Ok(self.ending(Conclusion::default()));
        }
        let enforce = async {
            gate.stop(limit.exceeded().await);
            std::future::pending().await
        };
        let ending = tokio::select! {
            ending = self.fly(plan, provider, hand_in, &limit) => ending,
            never = enforce => never,
        };
        ending.or_else(|fault| {
            let reason = StopReason::of_pod(&fault).ok_or(fault)?;
            // An earlier reason to stop stands, and must not hide that the work was lost.
            if gate.stopped.borrow().is_some() {
                gate.log.line(LineKind::Error, &reason.reason);
            }
            gate.stop(reason);
            Ok(self.ending(Conclusion::default()))
        })
    }

    async fn fly(
        &mut self,
        plan: Plan,
        provider: Option<Provider>,
        hand_in: &mut HandIn,
        limit: &DiskLimit,
    ) -> Result<Ending> {
        let program = self.equipment.files.program.clone();
        let mut confinement =
            match plan.prove(program, provider, door_events::listener(self.gate.clone())).await {
                Ok(confinement) => confinement,
                Err(fault) => {
                    self.gate.stop(StopReason::broken_wall(&fault));
                    return Ok(self.ending(Conclusion::default()));
                }
            };
        match self.lay_out(&mut confinement, hand_in).await {
            Err(fault) if is_host_failure(&fault) => self.gate.stop(StopReason::cannot_fly(&fault)),
            laid_out => laid_out?,
        }
        if self.gate.stopped.borrow().is_some() {
            return Ok(self.ending(Conclusion::default()));
        }
        let conclusion = self.run_brain(&confinement).await?;
        // A stop that comes during the count is too late to undo the work.
        let ending = self.ending(conclusion.clone());
        Ok(self.excess(limit).await.map_or(ending, |excess| {
            self.gate.stop(excess);
            self.ending(conclusion)
        }))
    }

    /// A stop does not wait for the count.
    async fn excess(&self, limit: &DiskLimit) -> Option<StopReason> {
        let mut stopped = self.gate.stopped.subscribe();
        tokio::select! {
            excess = limit.excess() => excess,
            () = stopped.wait_for(Option::is_some).map(drop) => None,
        }
    }

    /// Puts in place all that the brain is given. A stop cuts it short.
    async fn lay_out(&mut self, confinement: &mut Confinement, hand_in: &mut HandIn) -> Result<()> {
        let section = self.repository_section(confinement, hand_in).await?;
        self.cycle_input.instructions.append(&section);
        let terms = self.mission.terms().clone();
        let (store, folder) = (self.layout.store(terms.mission), confinement.contrat.folder.clone());
        self.post_instructions(folder.join(INSTRUCTIONS))?;
        fs::write(
            folder.join(DOOR_FILE),
            format!("{}\n{}\n", confinement.door.access.address, confinement.door.access.token),
        )?;
        workflows::lend(self.cycle_input.release.clone(), confinement, &self.gate.log).await?;
        let lay_out_files = move || -> Result<()> {
            fs::create_dir(folder.join(FILES))?;
            for file in &terms.cargo.files {
                let path = folder.join(FILES).join(&file.path);
                fs::create_dir_all(path.parent().context("a file has no folder")?)?;
                io::copy(&mut store.open(&file.sha256)?, &mut File::create_new(path)?)?;
            }
            Ok(())
        };
        spawn_blocking(lay_out_files).await??;
        let mut stopped = self.gate.stopped.subscribe();
        confinement.contrat.workspace = hand_in.working_folder.clone();
        confinement.contrat.mounts.extend(hand_in.clone.as_ref().and_then(MissionClone::mount));
        let prepare = async {
            if let Some(clone) = hand_in.prepare(&self.gate.log).await? {
                self.readying.run(clone, confinement, &self.gate).await?;
            }
            let is_stopped = self.gate.stopped.borrow().is_some();
            if is_stopped { Ok(()) } else { hand_in.survey().await }
        };
        tokio::select! {
            prepared = prepare => prepared,
            () = stopped.wait_for(Option::is_some).map(drop) => Ok(()),
        }
    }

    async fn repository_section(&self, confinement: &mut Confinement, hand_in: &HandIn) -> Result<String> {
        let Some(clone) = &hand_in.clone else { return Ok(String::new()) };
        let (log, mut stopped) = (&*self.gate.log, self.gate.stopped.subscribe());
        let lent = tokio::select! {
            lent = self.repository.lend(clone, confinement, &self.gate) => lent,
            () = stopped.wait_for(Option::is_some).map(drop) => Ok(String::new()),
        };
        match lent {
            // A clone that Git's job cannot open still goes to its bee, which may be able to mend it.
            Err(error) if hand_in.working_folder.exists() && !is_host_failure(&error) => {
                log.line(LineKind::Error, &format!("the repository's instructions were not read: {error:#}"));
                Ok(String::new())
            }
            lent => lent,
        }
    }

    /// A session's file never changes, since its CLI may read it again at any call.
    fn post_instructions(&self, path: PathBuf) -> io::Result<()> {
        let CycleInput { instructions, placements, .. } = &self.cycle_input;
        let mut notices = self.gate.notices.lock();
        notices.begin(self.gate.account.cycle, instructions.briefing.clone(), placements.as_deref());
        match instructions.lasts {
            true => fs::write(path, &instructions.text),
            false => notices.post_instructions(path, instructions.text.clone()),
        }
    }

    async fn run_brain(&self, confinement: &Confinement) -> Result<Conclusion> {
        let (gate, started) = (&*self.gate, Instant::now());
        // With a login, nothing else would bring them before its first tool call.
        let news = if self.equipment.login.is_some() { gate.news() } else { String::new() };
        let attempt = async |resumed: Option<&Session>| -> Result<(Conclusion, Option<Session>)> {
            let (input, mut session) =
                (self.cycle_input.input(&self.bee, Some(&self.mission), resumed) + &news, None);
            let run = BrainRun {
                settings: &self.bee.settings,
                equipment: &self.equipment,
                confinement,
                gate,
                task: Task::Cycle,
                input: &input,
                session: resumed.map(|session| session.id.as_str()),
                dollars: self.cycle_input.dollars_left.filter(|_| gate.meter.lock().price.is_none()),
                started,
                allowed: Duration::from_secs(60 * u64::from(self.mission.terms().limits.minutes)),
            };
            // Saved as soon as the brain names it, so that even a cycle that is cut can be resumed.
            let named = |id: &str| {
                session.get_or_insert_with(|| self.save(self.session_called(id, resumed)));
            };
            Ok((run.run(named).await?, session))
        };
        let resumed = self.cycle_input.instructions.session.as_ref();
        let (mut conclusion, mut session) = attempt(resumed).await.inspect_err(|fault| {
            // What its session was told in this cycle went with the pod.
            let lost = resumed.filter(|_| FaultKind::of(fault) == Some(FaultKind::Lost));
            lost.map(|session| self.save(session.clone()));
        })?;
        if conclusion.session_lost && resumed.is_some() && gate.stopped.borrow().is_none() {
            gate.log.line(LineKind::Note, "the session is gone; a fresh one starts from the Horizon");
            (conclusion, session) = attempt(None).await?;
        }
        self.close_session(session, conclusion.session_cost, conclusion.session_tokens);
        if conclusion.failure.is_some() {
            // It may have stopped at the dollars that it was told to keep to.
            gate.check_nectar().await?;
        }
        Ok(conclusion)
    }

    fn ending(&self, conclusion: Conclusion) -> Ending {
        let gate = &self.gate;
        let (state, reason) = match (&*gate.stopped.borrow(), conclusion.failure) {
            (Some(stop), _) => (stop.state, Some(stop.words())),
            (None, Some(failure)) => (CycleState::Failed, Some(failure)),
            (None, None) => (CycleState::Done, None),
        };
        let called_finish = gate.seen.lock().finished.clone();
        let finished = called_finish.is_some() || prompt::says_finished(&conclusion.report);
        let report = called_finish.flatten().map_or(conclusion.report, |report| {
            crate::base::text::shorten_middle(&report, brain::LONGEST_REPORT)
        });
        Ending { state, reason, report, finished }
    }

    fn session_called(&self, id: &str, resumed: Option<&Session>) -> Session {
        let earlier = resumed.filter(|resumed| resumed.id == id).cloned().unwrap_or_default();
        let CycleInput { memory, instructions, .. } = &self.cycle_input;
        let (digest, last_phare) = (instructions.digest.clone(), instructions.last_phare);
        Session { id: id.to_owned(), seen: memory.last_number, digest, last_phare, ..earlier }
    }

    /// A brain reports its session's running total, of which only the new part is this cycle's.
    fn close_session(&self, session: Option<Session>, total: Option<f64>, tokens: Option<u64>) {
        let (earlier, unsettled) =
            session.as_ref().map_or((0.0, 0.0), |session| (session.cost, session.unsettled));
        let earlier_tokens = session.as_ref().map_or(0, |session| session.tokens);
        if let Some(total) = total {
            let covered = tokens.map(|tokens| tokens.checked_sub(earlier_tokens).unwrap_or(tokens));
            self.gate.settle(if total >= earlier { total - earlier } else { total }, covered, unsettled);
        }
        if let Some(session) = session {
            let size = session.size.max(self.gate.seen.lock().conversation);
            let unsettled = if total.is_some() { 0.0 } else { unsettled + self.gate.meter.lock().weight };
            let tokens = tokens.unwrap_or(earlier_tokens);
            self.save(Session { cost: total.unwrap_or(earlier), tokens, size, unsettled, ..session });
        }
    }

    fn save(&self, session: Session) -> Session {
        self.gate.mailbox.record(Fact::SessionSaved { bee: self.bee.name.clone(), session: session.clone() });
        session
    }
}
