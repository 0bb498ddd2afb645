//! One cycle, from launch to exit: feeds the brain, logs what it says, and stops it when it must.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::confinement::Confinement;
use super::core::Handle;
use crate::bee::{self, Briefing, Conclusion, Heard, Invocation};
use crate::horizon::{Memory, prompt};
use crate::lines::Lines;
use crate::mission::Verified;
use crate::propolis::enclos::{ContratDeLancement, Pipes};
use crate::propolis::proxy::MODEL_PREFIX;
use crate::protocol::{Bee, CycleState, LineKind};
use crate::ruche::log::{Batch, Log};
use crate::ruche::{Ending, Session};

const INSTRUCTIONS: &str = "instructions.md";
/// How long a brain may stay after its result, and its pipes after its exit.
const LINGER: Duration = Duration::from_secs(5);
const LONGEST_STDERR_LINE: usize = 8 * 1024;

/// Why a cycle is being ended from outside.
#[derive(Clone, Debug)]
pub struct Halt {
    pub state: CycleState,
    pub reason: String,
}

pub struct Flight {
    pub bee: Bee,
    pub mission: Verified,
    pub phares: Vec<String>,
    pub memory: Memory,
    pub session: Option<Session>,
    pub has_model: bool,
    pub confinement: Confinement,
    pub log: Arc<Log>,
    pub halt: watch::Receiver<Option<Halt>>,
    pub core: Handle,
}

impl Flight {
    pub async fn fly(mut self) -> Result<Ending> {
        let deadline =
            Instant::now() + Duration::from_secs(60 * u64::from(self.mission.terms().limits.minutes));
        let instructions = prompt::instructions(&self.mission, &self.phares);
        std::fs::write(self.confinement.contrat.folder.join(INSTRUCTIONS), instructions)?;
        let (mut conclusion, mut halt) = self.attempt(deadline).await?;
        if conclusion.session_lost && halt.is_none() && self.session.take().is_some() {
            self.log.line(LineKind::Note, "the session is gone; a fresh one starts from the Horizon");
            (conclusion, halt) = self.attempt(deadline).await?;
        }
        let (state, reason) = match (halt, conclusion.failure) {
            (Some(Halt { state, reason }), _) => (state, Some(reason)),
            (None, Some(failure)) => (CycleState::Failed, Some(failure)),
            (None, None) => (CycleState::Done, None),
        };
        let cost_usd = conclusion.session_cost.map(|total| self.charge(total));
        Ok(Ending { state, reason, report: conclusion.report, cost_usd })
    }

    /// This cycle's part of the session's running total.
    fn charge(&mut self, total: f64) -> f64 {
        let Some(mut session) = self.session.take() else { return total };
        let earlier = std::mem::replace(&mut session.cost, total);
        self.save(session);
        if total >= earlier { total - earlier } else { total }
    }

    fn save(&self, session: Session) {
        let bee = self.bee.name.clone();
        self.core.tell(move |core| core.ruche.save_session(&bee, &session));
    }

    fn invocation(&self) -> Invocation {
        let Confinement { enveloppe, contrat, .. } = &self.confinement;
        let briefing = Briefing {
            mission: &self.mission,
            instructions: enveloppe.folder_inside(&contrat.folder).join(INSTRUCTIONS),
            memory: &prompt::memory(&self.memory, self.session.as_ref().map_or(0, |session| session.seen)),
            model: self
                .has_model
                .then(|| (format!("http://{}{MODEL_PREFIX}", contrat.door), contrat.token.as_str())),
            session: self.session.as_ref().map(|session| session.id.as_str()),
        };
        bee::invocation(&self.bee.settings, &briefing)
    }

    async fn attempt(&mut self, deadline: Instant) -> Result<(Conclusion, Option<Halt>)> {
        let Invocation { args, variables, stdin: input, mut reader } = self.invocation();
        let contrat = ContratDeLancement { args, variables, ..self.confinement.contrat.clone() };
        let (mut enclos, Pipes { mut stdin, stdout, stderr }) =
            self.confinement.enveloppe.launch(&contrat).await?;
        let (result_given, mut session) = (Notify::new(), None);

        let (exit_code, halt) = {
            // Some brains never read their input, and others wait until it closes.
            let feed = async move { stdin.write_all(input.as_bytes()).await };
            let output = pump(stdout, reader.longest_line(), &self.log, |line, whole, batch| {
                reader.read(line, whole, &mut |heard| match heard {
                    Heard::Line(kind, text) => batch.push(kind, text),
                    Heard::Session(id) if session.is_none() => {
                        self.save(session.insert(self.session_called(id)).clone())
                    }
                    Heard::Session(_) => {}
                    Heard::Result => result_given.notify_one(),
                });
            });
            let errors = pump(stderr, LONGEST_STDERR_LINE, &self.log, |line, _, batch| {
                batch.push(LineKind::Stderr, line)
            });
            let mut streams = Box::pin(async { drop(tokio::join!(feed, output, errors)) });
            let mut exit = Box::pin(async {
                tokio::select! {
                    code = enclos.wait() => (code, None),
                    halt = self.reason_to_stop(deadline, &result_given) => (enclos.stop().await, halt),
                }
            });
            tokio::select! {
                exit = &mut exit => { let _ = timeout(LINGER, streams).await; exit }
                () = &mut streams => exit.await,
            }
        };
        self.session = session.or(self.session.take());
        let halt = halt.or_else(|| self.log.progress().borrow().full.then(log_is_full));
        Ok((reader.conclude(exit_code?), halt))
    }

    /// Saved as soon as the brain names it, so that even a cycle that is cut can be resumed.
    fn session_called(&self, id: &str) -> Session {
        let cost =
            self.session.as_ref().filter(|resumed| resumed.id == id).map_or(0.0, |resumed| resumed.cost);
        Session { id: id.to_owned(), cost, seen: self.memory.last_number }
    }

    /// Nothing, for a brain that only lingers after its result: that result stands.
    async fn reason_to_stop(&self, deadline: Instant, result_given: &Notify) -> Option<Halt> {
        let (mut halt, mut progress) = (self.halt.clone(), self.log.progress());
        let lingered = async {
            result_given.notified().await;
            sleep(LINGER).await;
        };
        let minutes = self.mission.terms().limits.minutes;
        tokio::select! {
            halt = halt.wait_for(Option::is_some) => halt.ok().and_then(|halt| halt.clone()),
            _ = progress.wait_for(|log| log.full) => Some(log_is_full()),
            () = sleep_until(deadline) => Some(failed(format!("it ran past its {minutes} min; raise `minutes` in the mission"))),
            () = lingered => None,
        }
    }
}

fn failed(reason: String) -> Halt {
    Halt { state: CycleState::Failed, reason }
}

/// A bee does not work unrecorded.
fn log_is_full() -> Halt {
    failed("its log passed logs.max_mib, or the disk is full".to_owned())
}

/// Logs a stream, with one write for each read.
async fn pump(
    mut stream: impl AsyncRead + Unpin,
    longest: usize,
    log: &Log,
    mut each: impl FnMut(&str, bool, &mut Batch),
) {
    let (mut lines, mut buffer) = (Lines::new(longest), vec![0; 1 << 16]);
    loop {
        let length = stream.read(&mut buffer).await.unwrap_or(0);
        let mut batch = Batch::now();
        if length == 0 {
            lines.finish(|line, whole| each(line, whole, &mut batch));
            return log.write(&batch);
        }
        lines.push(&buffer[..length], |line, whole| each(line, whole, &mut batch));
        log.write(&batch);
        // A flood must not keep the door or a console waiting for this thread.
        tokio::task::yield_now().await;
    }
}
