//! One brain, from launch to exit: feeds it, logs what it says, and stops it when it must.

use std::borrow::Cow;
use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use futures_util::FutureExt;
use memchr::memmem::Finder;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::call_gate::{About, CallGate};
use super::exchange::Exchange;
use super::self_reported_usage::{self, SelfReportedUsage};
use super::silence;
use crate::base::lines::Lines;
use crate::base::text;
use crate::brain::{self, Conclusion, INSTRUCTIONS, Invocation, LaunchContext, StreamEvent, Task};
use crate::model::vitals::{self, Trouble, Vital};
use crate::propolis::enclos::{self, ContratDeLancement, Pipes};
use crate::protocol::{BeeSettings, CycleState, LineKind};
use crate::ruche::logs::Batch;
use crate::supervisor::confinement::Confinement;
use crate::supervisor::host_check::Equipment;
use crate::supervisor::stop_reason::StopReason;

/// How long a brain may stay after its result or a refused call, and its pipes after its exit.
const LINGER: Duration = Duration::from_secs(5);
const LONGEST_STDERR_LINE: usize = 8 * 1024;

pub struct BrainRun<'a> {
    pub settings: &'a BeeSettings,
    pub equipment: &'a Equipment,
    pub confinement: &'a Confinement,
    pub gate: &'a CallGate,
    pub task: Task,
    pub input: &'a str,
    pub session: Option<&'a str>,
    pub dollars: Option<f64>,
    pub started: Instant,
    pub allowed: Duration,
}

impl BrainRun<'_> {
    /// `named` hears the brain's session as soon as it is known. Any reason to stop is left with the gate.
    pub async fn run(&self, mut named: impl FnMut(&str)) -> Result<Conclusion> {
        let Equipment { files, login } = self.equipment;
        let door = &self.confinement.door.access;
        let enveloppe = &*self.confinement.enveloppe;
        let brain = brain::of(self.settings)?;
        let instructions =
            std::fs::read_to_string(self.confinement.contrat.folder.join(brain::INSTRUCTIONS))?;
        let Invocation { args, variables, cli_home, reader } = brain::invocation(&LaunchContext {
            settings: self.settings,
            task: self.task,
            enveloppe,
            contrat: &self.confinement.contrat,
            instructions: &instructions,
            input: self.input,
            door,
            provider_url: brain::model_access(self.settings).map(|access| access.base_url),
            login: login.as_ref(),
            session: self.session,
            dollars: self.dollars,
        })?;
        let mut contrat = ContratDeLancement { args, variables, ..self.confinement.contrat.clone() };
        files.lend(&mut contrat);
        if let Some(cli_home) = cli_home {
            let (home, folder) = (contrat.home.clone(), contrat.folder.clone());
            let (home_inside, folder_inside) =
                (enveloppe.home_inside(&home), enveloppe.folder_inside(&folder));
            spawn_blocking(move || cli_home.renew([&home, &home_inside], [&folder, &folder_inside]))
                .await??;
        }
        let input = brain.literal(self.input.to_owned());
        let spent = Notify::new();
        let mut usage = match login {
            Some(_) => Some(
                SelfReportedUsage::new(self.gate, &spent, brain.api().noise, self.session, &input).await?,
            ),
            None => None,
        };
        let longest_line = reader.longest_line();
        let (exchange, unwritten) = Exchange::begin(reader, &contrat.folder.join(INSTRUCTIONS), input)?;
        let cancel = CancellationToken::new();
        let mut stopped = self.gate.stopped.subscribe();
        let mut launch = pin!(enclos::launch(enveloppe, &contrat, Some(door), &cancel));
        // A stop is looked at first, so that the program never starts after one.
        let (mut running, Pipes { stdin, stdout, stderr, processes, place }) = tokio::select! {
            biased;
            () = stopped.wait_for(Option::is_some).map(drop) => {
                cancel.cancel();
                launch.await?
            }
            launched = &mut launch => launched?,
        };
        place.inspect(|place| self.gate.log.line(LineKind::Note, place));
        self.gate.loops.jobs.look_in(processes);
        // Watchers read logs and reports, and a bee may print its environment.
        let tokens = login.iter().map(|login| &*login.token).chain([&*door.token]);
        let secrets: Vec<_> = tokens.map(|token| (token, Finder::new(token))).collect();
        let result_given = Notify::new();
        self.gate.seen.lock().active = Instant::now();

        let exit_code = {
            let output = self.pump(stdout, longest_line, |line, whole, batch| {
                usage.iter_mut().for_each(|usage| usage.grow(line));
                exchange.read(&without(&secrets, line), whole, |event| {
                    usage.iter_mut().for_each(|usage| usage.take(&event));
                    match event {
                        StreamEvent::Line(kind, text) => batch.push(kind, text),
                        StreamEvent::Session(id) => {
                            self.gate.loops.jobs.brain_has_started();
                            named(id);
                        }
                        StreamEvent::Started => self.gate.loops.jobs.brain_has_started(),
                        StreamEvent::Result => result_given.notify_one(),
                        StreamEvent::Spent(_)
                        | StreamEvent::Called { .. }
                        | StreamEvent::Returned { .. }
                        | StreamEvent::Answered(..)
                        | StreamEvent::Send(_) => {}
                    }
                });
            });
            let output = output.map(|()| {
                exchange.finish(|event| {
                    if let StreamEvent::Line(kind, text) = event {
                        self.gate.log.line(kind, text);
                    }
                })
            });
            let errors = self.pump(stderr, LONGEST_STDERR_LINE, |line, _, batch| {
                exchange.read_error(line);
                batch.push(LineKind::Stderr, &without(&secrets, line))
            });
            let mut streams = Box::pin(async { tokio::join!(unwritten.write_to(stdin), output, errors).0 });
            let mut exit = Box::pin(async {
                tokio::select! {
                    ended = &mut running => return ended.code(),
                    () = self_reported_usage::watch_nectar(self.gate, &spent) => {}
                    () = self.time_to_stop(&result_given) => {}
                    () = exchange.unanswered() => {}
                }
                // A brain that can be asked to stop saves its session first.
                if exchange.interrupt()
                    && let Ok(ended) = timeout(LINGER, &mut running).await
                {
                    return ended.code();
                }
                cancel.cancel();
                running.await.code()
            });
            tokio::select! {
                exit = &mut exit => { let _ = timeout(LINGER, streams).await; exit }
                () = &mut streams => exit.await,
            }
        };
        if self.gate.log.progress().borrow().full {
            self.gate.stop(log_is_full());
        }
        let conclusion = exchange.conclude(exit_code?);
        usage.iter().for_each(|usage| usage.conclude(&conclusion));
        self.gate.brain_ended(conclusion.failure.is_some());
        Ok(conclusion)
    }

    /// A brain that only lingers after its result is stopped with no stop reason: that result stands.
    async fn time_to_stop(&self, result_given: &Notify) {
        let (mut stopped, mut progress) = (self.gate.stopped.subscribe(), self.gate.log.progress());
        let stopped = async {
            let _ = stopped.wait_for(Option::is_some).await;
            // With a login, no door refuses its calls meanwhile.
            if !self.settings.has_login() {
                let _ = timeout(
                    LINGER,
                    stopped.wait_for(|reason| reason.as_ref().is_some_and(|reason| !reason.gentle)),
                )
                .await;
            }
        };
        let lingered = async {
            result_given.notified().await;
            sleep(LINGER).await;
        };
        let reason = tokio::select! {
            () = stopped => return,
            () = lingered => return,
            _ = progress.wait_for(|log| log.full) => log_is_full(),
            reason = self.overtime() => reason,
            reason = silence::stalled(self.gate) => reason,
        };
        self.gate.stop(reason);
    }

    async fn overtime(&self) -> StopReason {
        let allowed = text::duration(self.allowed.as_secs() as i64);
        sleep_until(self.started + self.allowed * 4 / 5).await;
        if self.task == Task::Cycle {
            self.gate.tell(About::Vital(Vital::Fatigue), &vitals::fatigue_warning(&allowed));
        }
        sleep_until(self.started + self.allowed).await;
        StopReason::vital(Trouble::Passing(Vital::Fatigue), format!("it ran past its {allowed}"))
    }

    /// Logs a stream, with one write for each read.
    async fn pump(
        &self,
        mut stream: impl AsyncRead + Unpin,
        longest: usize,
        mut each: impl FnMut(&str, bool, &mut Batch),
    ) {
        let (mut lines, mut buffer) = (Lines::new(longest), vec![0; 1 << 16]);
        loop {
            let length = stream.read(&mut buffer).await.unwrap_or(0);
            let mut batch = Batch::now();
            if length == 0 {
                lines.finish(|line, whole| each(line, whole, &mut batch));
                return self.gate.log.write(&batch);
            }
            self.gate.seen.lock().active = Instant::now();
            lines.push(&buffer[..length], |line, whole| each(line, whole, &mut batch));
            self.gate.log.write(&batch);
            // A flood must not keep the door or a console waiting for this thread.
            tokio::task::yield_now().await;
        }
    }
}

/// `str::contains` would study the token anew for each line.
fn without<'a>(tokens: &[(&str, Finder)], line: &'a str) -> Cow<'a, str> {
    let hide = |line: Cow<'a, str>, (token, finder): &(&str, Finder)| {
        if finder.find(line.as_bytes()).is_some() { line.replace(token, "[token]").into() } else { line }
    };
    tokens.iter().fold(line.into(), hide)
}

/// A bee does not work unrecorded.
fn log_is_full() -> StopReason {
    StopReason::new(CycleState::Failed, "its log passed logs.max_mib, or the disk is full".to_owned())
}
