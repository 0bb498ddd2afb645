//! Root's orders to a Cell that exists: start, stop, restart and login.
//! It never starts a Gateway that is disabled, half made, or known to have failed a check.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::system::service::Service;
use super::system::{self, Cmd, ports};
use crate::base::name::Name;
use crate::cell::gateway::port;
use crate::client::Client;
use crate::host::{self, Host, PROGRAM, Record};
use crate::protocol::{Cell, CellList, GatewayReport, GatewayState, Order, Readiness, Reload};

const START_TIMEOUT: Duration = Duration::from_secs(600);
/// How long a service manager may take to show the process that it has started.
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(3);

/// Returns once the Gateway is up, or has stopped.
pub fn order(name: &Name, order: Order) -> Result<()> {
    let lock = system::lock_host(&format!("cell {order} {name}"))?;
    let (host, record) = (Host::require()?, Record::named(name)?);
    let keeper = Service::from(&record);
    if order == Order::Stop {
        return keeper.stop(host.services);
    }
    require_startable(&host, &record)?;
    let is_starting = report(&host, &record).is_some_and(|report| report.state == GatewayState::Starting);
    // A keeper that has given up, or was told to stop, starts afresh.
    if order == Order::Restart || !(is_starting || is_up(&record)) {
        keeper.stop(host.services)?;
    }
    // Also for a Gateway that is up, in case another program has removed them.
    ports::load()?;
    keeper.start(host.services)?;
    drop(lock);
    announce(&host);
    wait_until_up(&host, &record)
}

/// Not held back by an earlier failure, which the verification under way is about to replace.
pub fn restart_for_probe(host: &Host, name: &Name) -> Result<()> {
    let _lock = system::lock_host("cell verify")?;
    let record = Record::named(name)?;
    require_open(&record)?;
    Service::from(&record).restart(host.services)
}

pub fn require_startable(host: &Host, record: &Record) -> Result<()> {
    require_open(record)?;
    let checks = host::evidence::current_checks(host, record);
    if let Some(failed) = checks.iter().find(|check| check.state == Readiness::Failed) {
        bail!(
            "{0} failed the check `{1}`: {2}; mend that, then run `sudo opencomb cell verify {0}`",
            record.name,
            failed.name,
            failed.evidence
        );
    }
    Ok(())
}

pub fn require_open(record: &Record) -> Result<()> {
    let name = &record.name;
    ensure!(record.complete, "{name} is half made; finish it with `sudo opencomb cell add {name}`");
    ensure!(record.enabled, "{name} is disabled; run `sudo opencomb cell enable {name}`");
    Ok(())
}

pub fn wait_until_up(host: &Host, record: &Record) -> Result<()> {
    let (name, keeper, began) = (&record.name, Service::from(record), Instant::now());
    ensure!(
        !keeper.awaits_login(host.services),
        "its Gateway starts when {name} logs in at this Mac's screen"
    );
    while !is_up(record) {
        let has_ended = began.elapsed() > LAUNCH_TIMEOUT && !keeper.is_running();
        ensure!(!has_ended, "the keeper of {name} is not running; see {}", keeper.log_hint(host.services));
        let resting =
            |report: &GatewayReport| matches!(report.state, GatewayState::Down | GatewayState::Stopped);
        if let Some(report) =
            report(host, record).filter(resting).filter(|_| began.elapsed() > LAUNCH_TIMEOUT)
        {
            bail!(
                "the Gateway of {name} is {}: {}",
                report.state,
                report.detail.as_deref().unwrap_or("by order")
            );
        }
        ensure!(
            began.elapsed() < START_TIMEOUT,
            "the Gateway of {name} is not up yet; see `opencomb cell list`"
        );
        std::thread::sleep(Duration::from_millis(500));
    }
    Ok(())
}

/// Whether the employee's own process listens, and says that it has started. No token is sent.
pub fn is_up(record: &Record) -> bool {
    let ask = || -> Result<bool> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, record.port))?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        stream.write_all(b"GET /startupz HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n")?;
        let mut status = [0; 12];
        stream.read_exact(&mut status)?;
        Ok(status.ends_with(b" 200"))
    };
    port::listener(record.port) == Some(record.uid) && ask().unwrap_or(false)
}

/// Runs the employee's own login on this terminal, for an operatrice at their side.
pub fn login(name: &Name) -> Result<()> {
    host::require_root(&format!("cell login {name}"))?;
    let record = Record::named(name)?;
    require_open(&record)?;
    // The login has a session of its own, which Ctrl-C does not reach.
    let interrupted = Arc::new(AtomicBool::new(false));
    let key = record.provider.as_ref().map(|_| super::login::read_key()).transpose()?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    let mut command = Cmd::new(PROGRAM).args(["chat", "--login"]).for_user(&record).detached()?;
    // Pipes, because a process that the employee controls must not be left holding root's terminal.
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let _ =
        child.stdin.take().context("the login has no input")?.write_all(key.unwrap_or_default().as_bytes());
    let relays = [child.stdout.take().map(relay), child.stderr.take().map(relay)];
    let status = loop {
        if interrupted.swap(false, Ordering::Relaxed) {
            killpg(Pid::from_raw(child.id() as i32), Signal::SIGTERM)?;
        }
        match child.try_wait()? {
            Some(status) => break status,
            None => std::thread::sleep(Duration::from_millis(100)),
        }
    };
    relays.into_iter().flatten().for_each(|relay| drop(relay.join()));
    ensure!(status.success(), "{name} is not signed in");
    Ok(())
}

fn relay(source: impl Read + Send + 'static) -> std::thread::JoinHandle<()> {
    std::thread::spawn(move || {
        for line in std::io::BufRead::lines(std::io::BufReader::new(source)).map_while(Result::ok) {
            let _ = writeln!(std::io::stdout(), "{}", crate::base::text::one_line(&line));
        }
    })
}

pub fn supervisor(host: &Host) -> Result<Client> {
    Client::connect(&host.socket(), host.owner_uid, false)
}

/// Has the supervisor read the records and the evidence again. One that starts later reads them anyway.
pub fn announce(host: &Host) {
    let _ = supervisor(host).and_then(|client| client.call(Reload));
}

fn report(host: &Host, record: &Record) -> Option<GatewayReport> {
    let cells: Vec<Cell> = supervisor(host).ok()?.call(CellList).ok()?;
    cells.into_iter().find(|cell| cell.name == record.name)?.gateway
}
