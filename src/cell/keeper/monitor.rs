//! Watches a running Gateway over its own protocol: whether it is up, its login, and how its turns end.
//! Chat text passes through here, and only counts come out.

use std::collections::VecDeque;
use std::fs::File;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use super::outbox::Outbox;
use super::workflow;
use crate::base::text;
use crate::cell::gateway::{Client, Ending, Event, Events, Gateway, Progress};
use crate::cell::login;
use crate::protocol::GatewayState;

/// A start takes half a minute as a rule, and far longer on a busy host or after an upgrade.
pub(super) const LONGEST_SILENCE: Duration = Duration::from_secs(10 * 60);
const CONNECT_EVERY: Duration = Duration::from_millis(500);
const LOGIN_CHECK: Duration = Duration::from_secs(300);
const LOGIN_CHECK_WHILE_NEEDED: Duration = Duration::from_secs(3);
const SPENDING_CHECK: Duration = Duration::from_secs(2);
const REMEMBERED_RUNS: usize = 64;

/// Returns, with the cause, only when the Gateway has been silent for too long.
pub(super) async fn watch(gateway: &Gateway, outbox: &Outbox, turn_to_start: File) -> String {
    let mut turn_to_start = Some(turn_to_start);
    let (mut heard, mut turns) = (Instant::now(), Turns::default());
    loop {
        match attach(gateway).await {
            Ok((client, events)) => {
                drop(turn_to_start.take());
                outbox.change(|report| {
                    report.version = Some(text::shorten(&client.version, 40));
                    report.up_since.get_or_insert_with(Timestamp::now);
                });
                outbox.enter(GatewayState::Up, None);
                listen(gateway, outbox, client, events, &mut turns).await;
                heard = Instant::now();
                // If the process has ended, the keeper drops this task during the pause.
                sleep(4 * CONNECT_EVERY).await;
                outbox.enter(GatewayState::Starting, Some("it stopped answering".to_owned()));
            }
            Err(error) if heard.elapsed() >= LONGEST_SILENCE => {
                return format!(
                    "no answer for {}: {error}",
                    text::duration(LONGEST_SILENCE.as_secs() as i64)
                );
            }
            Err(_) => sleep(CONNECT_EVERY).await,
        }
    }
}

/// An open port proves nothing; a Gateway is up once it has taken this Cell's token and command policy.
async fn attach(gateway: &Gateway) -> Result<(Client, Events)> {
    let (client, events) = Client::administer(gateway).await?;
    client.enforce_policy(gateway.commands).await?;
    client.enforce_one_login(gateway).await?;
    Ok((client, events))
}

async fn listen(gateway: &Gateway, outbox: &Outbox, client: Client, mut events: Events, turns: &mut Turns) {
    let (turn_ended, maybe_idle) = (Notify::new(), Notify::new());
    let count_turns = async {
        while let Some(event) = events.recv().await {
            if let Event::Turn { run, progress, .. } = event
                && turns.note(run, &progress, gateway, outbox)
            {
                turn_ended.notify_one();
                maybe_idle.notify_one();
            }
        }
    };
    let check_login = async {
        let mut needed = None;
        loop {
            if client.enforce_one_login(gateway).await.is_err() {
                outbox.log("cannot check that only one credential is in use".to_owned());
            }
            if let Ok(now) = login::is_needed(gateway, &client).await
                && needed.replace(now) != Some(now)
            {
                outbox.change(|report| (report.needs_login, report.has_login) = (now, !now));
                outbox.log(if now { "needs login" } else { "has a login" }.to_owned());
            }
            let pause = if needed == Some(false) { LOGIN_CHECK } else { LOGIN_CHECK_WHILE_NEEDED };
            tokio::select! {
                () = sleep(pause) => {}
                () = turn_ended.notified() => {}
            }
        }
    };
    let report_spending = async {
        let mut known = Vec::new();
        loop {
            if let Ok(days) = gateway.spending()
                && days != known
            {
                outbox.change(|report| report.spending.clone_from(&days));
                known = days;
            }
            sleep(SPENDING_CHECK).await;
        }
    };
    tokio::select! {
        () = report_spending => {}
        () = count_turns => {}
        () = check_login => {}
        never = workflow::follow(gateway, outbox, &client, &maybe_idle) => match never {},
    }
}

/// The latest runs, each with whether it has been counted.
#[derive(Default)]
struct Turns(VecDeque<(String, bool)>);

impl Turns {
    /// True when a turn has ended.
    fn note(&mut self, run: String, progress: &Progress, gateway: &Gateway, outbox: &Outbox) -> bool {
        let known = self.0.iter().position(|(id, _)| *id == run);
        let ending = if let Progress::Ended(ending) = progress { Some(ending) } else { None };
        let was_counted = known.and_then(|at| self.0.remove(at)).is_some_and(|(_, counted)| counted);
        self.0.push_front((run, was_counted || ending.is_some()));
        self.0.truncate(REMEMBERED_RUNS);
        let failed = match ending {
            None => return false,
            // A slash command, or a message folded into another turn, never reached the model.
            Some(Ending::Done(_)) if known.is_none() => return false,
            Some(Ending::Done(_)) if !was_counted => {
                login::note_refusal(gateway, false);
                false
            }
            Some(Ending::Failed { needs_login, .. }) => {
                if *needs_login {
                    login::note_refusal(gateway, true);
                }
                true
            }
            Some(Ending::Done(_) | Ending::Aborted) => false,
        };
        if !was_counted {
            outbox.change(|report| {
                report.turns += 1;
                report.failed_turns += u64::from(failed);
            });
            outbox.log(if failed { "a turn failed" } else { "a turn ended" }.to_owned());
        }
        true
    }
}
