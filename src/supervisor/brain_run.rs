//! One brain, from launch to exit: feeds it, logs what it says, and stops it when it must.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::Result;
use memchr::memmem::Finder;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::confinement::Confinement;
use super::desk::{About, Desk};
use super::halt::Halt;
use super::hearsay::{self, Hearsay};
use crate::base::lines::Lines;
use crate::base::text;
use crate::brain::{self, Conclusion, Invocation, LaunchContext, StreamEvent, Task};
use crate::model::vitals::{self, Trouble, Vital};
use crate::propolis::enclos::{self, ContratDeLancement, Pipes};
use crate::protocol::{BeeSettings, CycleState, LineKind};
use crate::ruche::log::Batch;

/// How long a brain may stay after its result or a refused call, and its pipes after its exit.
const LINGER: Duration = Duration::from_secs(5);
const LONGEST_STDERR_LINE: usize = 8 * 1024;

pub struct BrainRun<'a> {
    pub settings: &'a BeeSettings,
    pub confinement: &'a Confinement,
    pub desk: &'a Desk,
    pub task: Task,
    pub input: &'a str,
    pub session: Option<&'a str>,
    pub dollars: Option<f64>,
    pub started: Instant,
    pub allowed: Duration,
}

impl BrainRun<'_> {
    /// `named` hears the brain's session as soon as it is known. Any halt is left with the desk.
    pub async fn run(&self, mut named: impl FnMut(&str)) -> Result<Conclusion> {
        let settings = self.settings.clone();
        let (kit, login) =
            self.desk.core.read(move |core| Ok((core.kit(&settings)?, core.login(&settings)?))).await?;
        let door = &self.confinement.door.access;
        let enveloppe = &*self.confinement.enveloppe;
        let brain = brain::of(self.settings)?;
        let Invocation { args, variables, cli_home, mut reader } = brain::invocation(&LaunchContext {
            settings: self.settings,
            task: self.task,
            enveloppe,
            contrat: &self.confinement.contrat,
            door,
            login: login.as_ref(),
            session: self.session,
            dollars: self.dollars,
        })?;
        let mut contrat = ContratDeLancement { args, variables, ..self.confinement.contrat.clone() };
        kit.lend(&mut contrat);
        if let Some(cli_home) = cli_home {
            let (home, folder) = (contrat.home.clone(), contrat.folder.clone());
            let inside = enveloppe.folder_inside(&folder);
            spawn_blocking(move || cli_home.renew(&home, &folder, &inside)).await??;
        }
        let input = brain.literal(self.input.to_owned());
        let spent = Notify::new();
        let mut hearsay = match login {
            Some(_) => Some(Hearsay::new(self.desk, &spent, self.session, &input).await?),
            None => None,
        };
        let cancel = CancellationToken::new();
        let (mut running, Pipes { mut stdin, stdout, stderr }) =
            enclos::launch(enveloppe, &contrat, Some(door), &cancel).await?;
        // Watchers read logs and reports, and a bee may print its environment.
        let tokens = login.iter().map(|login| &*login.token).chain([&*door.token]);
        let secrets: Vec<_> = tokens.map(|token| (token, Finder::new(token))).collect();
        let result_given = Notify::new();
        self.desk.state().active = Instant::now();

        let exit_code = {
            // Some brains never read their input, and others wait until it closes.
            let feed = async move { stdin.write_all(input.as_bytes()).await };
            let output = self.pump(stdout, reader.longest_line(), |line, whole, batch| {
                hearsay.iter_mut().for_each(|hearsay| hearsay.grow(line));
                reader.read(&without(&secrets, line), whole, &mut |heard| {
                    hearsay.iter_mut().for_each(|hearsay| hearsay.hear(&heard));
                    match heard {
                        StreamEvent::Line(kind, text) => batch.push(kind, text),
                        StreamEvent::Session(id) => named(id),
                        StreamEvent::Result => result_given.notify_one(),
                        StreamEvent::Spent(_) | StreamEvent::Answered(..) => {}
                    }
                });
            });
            let errors = self.pump(stderr, LONGEST_STDERR_LINE, |line, _, batch| {
                batch.push(LineKind::Stderr, &without(&secrets, line))
            });
            let mut streams = Box::pin(async { drop(tokio::join!(feed, output, errors)) });
            let mut exit = Box::pin(async {
                tokio::select! {
                    ended = &mut running => return ended.code(),
                    () = hearsay::watch_nectar(self.desk, &spent) => cancel.cancel(),
                    () = self.time_to_stop(&result_given) => cancel.cancel(),
                }
                running.await.code()
            });
            tokio::select! {
                exit = &mut exit => { let _ = timeout(LINGER, streams).await; exit }
                () = &mut streams => exit.await,
            }
        };
        if self.desk.log.progress().borrow().full {
            self.desk.halt(log_is_full());
        }
        let conclusion = reader.conclude(exit_code?);
        hearsay.iter().for_each(|hearsay| hearsay.conclude(&conclusion));
        Ok(conclusion)
    }

    /// A brain that only lingers after its result is stopped with no halt: that result stands.
    async fn time_to_stop(&self, result_given: &Notify) {
        let (mut halted, mut progress) = (self.desk.halted.subscribe(), self.desk.log.progress());
        let halted = async {
            let _ = halted.wait_for(Option::is_some).await;
            // With a login, no door refuses its calls meanwhile.
            if self.settings.login.is_none() {
                let _ =
                    timeout(LINGER, halted.wait_for(|halt| halt.as_ref().is_some_and(|halt| !halt.gentle)))
                        .await;
            }
        };
        let lingered = async {
            result_given.notified().await;
            sleep(LINGER).await;
        };
        let halt = tokio::select! {
            () = halted => return,
            () = lingered => return,
            _ = progress.wait_for(|log| log.full) => log_is_full(),
            halt = self.overtime() => halt,
            halt = self.silence() => halt,
        };
        self.desk.halt(halt);
    }

    async fn overtime(&self) -> Halt {
        let allowed = text::duration(self.allowed.as_secs() as i64);
        sleep_until(self.started + self.allowed * 4 / 5).await;
        if self.task == Task::Cycle {
            self.desk.tell(About::Vital(Vital::Fatigue), vitals::tired(&allowed));
        }
        sleep_until(self.started + self.allowed).await;
        Halt::vital(Trouble::Passing(Vital::Fatigue), format!("it ran past its {allowed}"))
    }

    async fn silence(&self) -> Halt {
        let seconds = self.desk.config.fatigue.silent_seconds.get() as u64;
        let deadline = || self.desk.state().active + Duration::from_secs(seconds);
        while Instant::now() < deadline() {
            sleep_until(deadline()).await;
        }
        let reason = format!("it stalled, with no sign of life for {}", text::duration(seconds as i64));
        Halt::vital(Trouble::Passing(Vital::Fatigue), reason)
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
                return self.desk.log.write(&batch);
            }
            self.desk.state().active = Instant::now();
            lines.push(&buffer[..length], |line, whole| each(line, whole, &mut batch));
            self.desk.log.write(&batch);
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
fn log_is_full() -> Halt {
    Halt::new(CycleState::Failed, "its log passed logs.max_mib, or the disk is full".to_owned())
}
