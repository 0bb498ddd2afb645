//! `opencomb init`, `serve`, `stop`, `status` and `metrics`

use anyhow::{Context, Result, ensure};

use super::background;
use super::output::{self, Format, local_time, note, say};
use super::target::Target;
use crate::base::text;
use crate::client::drain;
use crate::protocol::{MetricsShow, OwnerCommand, Refusal, Status, StatusShow, Stop};
use crate::ruche::Config;

#[derive(clap::Args)]
pub struct Args {
    /// Return once it answers, and leave it running
    #[arg(long, short)]
    detach: bool,
}

#[derive(clap::Args)]
pub struct StopArgs {
    /// Start nothing new, and let cycles, checks and merges in flight end first; Ctrl-C calls it off
    #[arg(long)]
    drain: bool,
}

pub fn init(target: &Target) -> Result<()> {
    target.forward(|| OwnerCommand::Init)?;
    let made = target.init()?;
    let key_file = Config::load(&target.layout()?)?.coffre.key_file;
    say(format!(
        "{} {}",
        if made { "Made the ruche" } else { "There is already a ruche at" },
        target.ruche.display()
    ))?;
    say(format!("Its Coffre's key is {}; back that up apart from the ruche.", key_file.display()))
}

pub fn serve(args: &Args, target: &Target) -> Result<()> {
    ensure!(
        args.detach || target.remote.is_none(),
        "a supervisor on another host must outlast this command; pass --detach"
    );
    target.forward(|| OwnerCommand::Serve)?;
    if args.detach {
        target.require_no_service()?;
    }
    let shell = args.detach.then(background::fork).transpose()?;
    let supervisor = target.supervise()?.with_context(|| {
        format!(
            "a supervisor already runs {}; `opencomb` attaches to it, and `opencomb stop` ends it",
            target.ruche.display()
        )
    })?;
    note(format!("The supervisor of {} answers on {}", target.ruche.display(), supervisor.socket.display()));
    shell.map(background::Shell::give_back).transpose()?;
    supervisor.wait()
}

pub fn stop(args: &StopArgs, target: &Target) -> Result<()> {
    let client = target.connect()?;
    let _drained = args.drain.then(|| drain::drain(&client, &|step| note(step))).transpose()?;
    // One with a damaged database gives no status, and must still stop.
    let in_flight = client.call(StatusShow).map_or(0, |status| status.in_flight);
    let channel = client.channel()?;
    // The connection closes once it has stopped, which can be before its answer is out.
    if let Err(error) = channel.call(Stop).and_then(|()| channel.receive::<()>())
        && error.is::<Refusal>()
    {
        return Err(error);
    }
    // A link that drops closes the connection too.
    if target.remote.is_some() {
        let is_gone = target.connect().err().context("the supervisor still answers; try again")?;
        is_gone
            .is::<Refusal>()
            .then_some(())
            .ok_or(is_gone)
            .context("it is not known whether the supervisor has stopped")?;
    }
    match in_flight {
        0 => say("The supervisor has stopped."),
        _ => say(format!("The supervisor has stopped, and interrupted {}.", text::count(in_flight, "cycle"))),
    }
}

pub fn status(format: Format, target: &Target) -> Result<()> {
    let status: Status = target.connect()?.call(StatusShow)?;
    let today = status.today;
    let tokens = text::count(today.tokens(), "token");
    format.record(
        &status,
        &[
            (
                "supervisor",
                format!("{} since {}, pid {}", status.state, local_time(status.started), status.pid),
            ),
            ("version", status.version.clone()),
            ("ruche", status.ruche.display().to_string()),
            ("disk", if status.disk_full { "full; no new work starts" } else { "" }.to_owned()),
            ("proxy", status.proxy.clone()),
            ("upstream", status.upstream_proxy.clone().unwrap_or_default()),
            ("in flight", status.in_flight.to_string()),
            ("to approve", status.to_approve.to_string()),
            ("alerts", status.alerts.to_string()),
            ("today", format!("{tokens}, cost {}", today.cost())),
        ],
    )
}

pub fn metrics(target: &Target) -> Result<()> {
    output::write(target.connect()?.call(MetricsShow)?.as_bytes())
}
