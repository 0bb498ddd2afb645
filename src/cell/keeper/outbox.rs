//! The keeper's current report and its unsent log lines, shared between its tasks and threads.
//! Writing to it never waits for the supervisor: when the log is full, the oldest lines go.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use nix::sys::signal::kill;
use nix::unistd::Pid;
use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};

use crate::base::{disk, text};
use crate::cell::gateway::Gateway;
use crate::protocol::{GatewayReport, GatewayState};

const KEPT_LINES: usize = 1000;
const LINES_A_REPORT: usize = 200;
const LONGEST_LINE: usize = 500;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);
const STATUS_FILE: &str = "keeper.json";
const STATUS_FORMAT: u32 = 1;

/// Left in the employee's home, because their chat pane may not ask the supervisor about Gateways.
#[derive(Serialize, Deserialize)]
struct Status {
    format: u32,
    keeper: i32,
    state: GatewayState,
    detail: Option<String>,
}

/// What the running keeper last said of `gateway`; nothing when no keeper runs.
pub fn last_status(gateway: &Gateway) -> Option<(GatewayState, Option<String>)> {
    let status: Status =
        serde_json::from_str(&disk::read_text(&gateway.private(STATUS_FILE), 1 << 16).ok()?).ok()?;
    let is_current = status.format == STATUS_FORMAT && kill(Pid::from_raw(status.keeper), None).is_ok();
    is_current.then_some((status.state, status.detail))
}

struct Pending {
    report: GatewayReport,
    lines: VecDeque<String>,
    /// There is something that the reporter has not taken.
    fresh: bool,
    /// The reporter has delivered what it took, and waits for more.
    awaited: bool,
}

pub(super) struct Outbox {
    pending: Mutex<Pending>,
    changed: Condvar,
    status_file: PathBuf,
}

impl Outbox {
    pub(super) fn new(gateway: &Gateway) -> Self {
        let report = GatewayReport {
            state: GatewayState::Starting,
            detail: None,
            needs_login: false,
            version: None,
            pid: None,
            up_since: None,
            memory_bytes: 0,
            restarts: 0,
            turns: 0,
            failed_turns: 0,
            has_login: false,
            spending: gateway.spending().unwrap_or_default(),
        };
        let pending = Mutex::new(Pending { report, lines: VecDeque::new(), fresh: true, awaited: false });
        Self { pending, changed: Condvar::new(), status_file: gateway.private(STATUS_FILE) }
    }

    pub(super) fn enter(&self, state: GatewayState, detail: Option<String>) {
        let detail = detail.map(|detail| text::one_line(&detail));
        let status = Status { format: STATUS_FORMAT, keeper: Pid::this().as_raw(), state, detail };
        // A full disk must not stop the Gateway; the pane only loses an explanation.
        let _ = serde_json::to_vec(&status).map(|json| disk::write(&self.status_file, &json, 0o600));
        let because = status.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        self.change(|report| (report.state, report.detail) = (state, status.detail));
        self.log(format!("gateway {state}{because}"));
    }

    pub(super) fn change(&self, edit: impl FnOnce(&mut GatewayReport)) {
        self.post(|pending| edit(&mut pending.report));
    }

    pub(super) fn pid(&self) -> Option<u32> {
        self.pending.lock().report.pid
    }

    /// Also goes to standard error, which the service manager keeps.
    pub(super) fn log(&self, line: String) {
        let line = text::shorten(&text::one_line(&line), LONGEST_LINE);
        let _ = writeln!(io::stderr(), "{line}");
        self.post(|pending| {
            if pending.lines.len() >= KEPT_LINES {
                pending.lines.pop_front();
            }
            pending.lines.push_back(line);
        });
    }

    /// The report and some lines, as soon as there is news or after `time_limit`.
    pub(super) fn take(&self, time_limit: Duration) -> (GatewayReport, Vec<String>) {
        let mut pending = self.pending.lock();
        pending.awaited = true;
        self.changed.notify_all();
        self.changed.wait_while_for(&mut pending, |pending| !pending.fresh, time_limit);
        let count = pending.lines.len().min(LINES_A_REPORT);
        let lines = pending.lines.drain(..count).collect();
        pending.fresh = !pending.lines.is_empty();
        pending.awaited = false;
        (pending.report.clone(), lines)
    }

    /// For lines that were taken and could not be sent.
    pub(super) fn put_back(&self, lines: Vec<String>) {
        self.post(|pending| {
            let space = KEPT_LINES.saturating_sub(pending.lines.len());
            lines.into_iter().rev().take(space).for_each(|line| pending.lines.push_front(line));
        });
    }

    /// Gives the reporter a moment to deliver the last report.
    pub(super) fn flush(&self) {
        let mut pending = self.pending.lock();
        self.changed.wait_while_for(&mut pending, |pending| pending.fresh || !pending.awaited, FLUSH_TIMEOUT);
    }

    fn post(&self, edit: impl FnOnce(&mut Pending)) {
        let mut pending = self.pending.lock();
        edit(&mut pending);
        pending.fresh = true;
        self.changed.notify_all();
    }
}
