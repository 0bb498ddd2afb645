//! `opencomb cell`
//! It holds no rule: root's commands go to `cell`, and anyone else's to the supervisor.

use anyhow::{Context, Result, ensure};
use clap::error::ErrorKind;
use jiff::Timestamp;
use nix::unistd::geteuid;

use super::output::{self, Format, note, say};
use super::target::Target;
use crate::base::name::Name;
use crate::base::text;
use crate::cell::provision::{self, AddOptions, Addition, Change};
use crate::cell::{entry, lifecycle, setup, verify};
use crate::host::{self, Record};
use crate::protocol::{Cell, CellList, GatewayOrder, Order};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Verb {
    /// Make an employee's account and Gateway, or finish a half-made Cell (needs root)
    Add(Add),
    /// Every Cell, with its state and its Gateway
    List(Format),
    /// One Cell, with the evidence of each check
    Show {
        name: Name,
        #[command(flatten)]
        format: Format,
    },
    /// Change a Cell's settings (needs root)
    Set {
        name: Name,
        #[command(flatten)]
        change: Change,
    },
    /// Probe these Cells, or all, as their real users; exits 1 if a check fails (needs root)
    Verify {
        names: Vec<Name>,
        /// Never restart a Gateway, even if no restart has been observed yet
        #[arg(long)]
        no_restart: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Sign an employee in to their model, at their side (needs root)
    Login { name: Name },
    /// Start a Gateway
    Start { name: Name },
    /// Stop a Gateway, once its turn in flight has finished
    Stop { name: Name },
    /// Stop a Gateway and start it again
    Restart { name: Name },
    /// Shut a leaver out, and keep their data (needs root)
    Disable { name: Name },
    /// Let a disabled employee back in (needs root)
    Enable { name: Name },
    /// Load the port rules, start what is not running, and verify; the boot job runs this (needs root)
    Boot,
    #[command(hide = true)]
    Enter,
    #[command(hide = true)]
    Probe,
}

#[derive(clap::Args)]
struct Add {
    /// The name of the account; a new one needs --full-name and --email
    name: Name,
    #[command(flatten)]
    options: AddOptions,
    /// Print the steps, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave the Gateway stopped
    #[arg(long)]
    no_start: bool,
    /// Remove a half-made Cell
    #[arg(long, conflicts_with_all = ["Change", "gui", "adopt", "dry_run", "no_start"])]
    undo: bool,
}

pub fn run(args: Args, target: &Target) -> Result<()> {
    let progress = &|step: &str| note(step);
    let is_change = !matches!(args.verb, Verb::List(_) | Verb::Show { .. });
    ensure!(!(is_change && target.read_only), "this changes a Cell; leave out --read-only");
    match args.verb {
        Verb::Add(arguments) => add(&arguments),
        Verb::List(format) => {
            let empty = "No Cell yet. `sudo opencomb cell add` makes one.";
            format.list(&cells(target)?, empty, ["NAME", "STATE", "GATEWAY", "PORT", "EMPLOYEE"], |cell| {
                let Cell { name, state, port, full_name, .. } = cell;
                [name.to_string(), state.to_string(), gateway(cell), port.to_string(), full_name.clone()]
            })
        }
        Verb::Show { name, format } => {
            let cell = cells(target)?.into_iter().find(|cell| cell.name == name);
            let cell =
                cell.with_context(|| format!("there is no Cell named {name}; see `opencomb cell list`"))?;
            if format.json {
                return output::json(&cell);
            }
            show_checks(&cell)?;
            say(format!("  {} <{}>, uid {}, port {}", cell.full_name, cell.email, cell.uid, cell.port))?;
            say(format!("  Gateway: {}", gateway(&cell)))
        }
        Verb::Set { name, change } => {
            if change == Change::default() {
                bad_usage("name a setting to change; see `opencomb cell set --help`");
            }
            provision::set(&name, &change, progress)?;
            say(format!("{name} is changed."))
        }
        Verb::Verify { names, no_restart, format } => {
            let cells = verify::run(&names, !no_restart, progress)?;
            if format.json { output::json(&cells) } else { cells.iter().try_for_each(show_checks) }?;
            verify::require_no_failure(&cells)
        }
        Verb::Login { name } => lifecycle::login(&name),
        Verb::Start { name } => order(name, Order::Start, target),
        Verb::Stop { name } => order(name, Order::Stop, target),
        Verb::Restart { name } => order(name, Order::Restart, target),
        Verb::Disable { name } => {
            provision::disable(&name)?;
            say(format!("{name} is shut out. Their data stays in {}.", Record::named(&name)?.home.display()))
        }
        Verb::Enable { name } => {
            provision::enable(&name).and_then(|()| say(format!("{name} can log in again.")))
        }
        Verb::Boot => setup::boot(progress),
        Verb::Enter => say(entry::enter()?.to_string()),
        Verb::Probe => output::json(&verify::answer_probe()?),
    }
}

fn add(Add { name, options, dry_run, no_start, undo }: &Add) -> Result<()> {
    if *undo {
        return provision::undo(name).and_then(|()| say(format!("The half-made Cell {name} is removed.")));
    }
    if (options.change.full_name.is_none() || options.change.email.is_none()) && Record::find(name)?.is_none()
    {
        bad_usage("a new Cell needs --full-name and --email");
    }
    let addition = Addition::plan(name, options, *dry_run)?;
    if *dry_run {
        return addition.describe()?.iter().try_for_each(|step| say(format!("would {step}")));
    }
    say(addition.carry_out(!no_start)?)?;
    if !addition.has_keys() {
        note(format!("They cannot log in until you run: sudo opencomb cell set {name} --ssh-key FILE"));
    }
    note("Once they have signed in, run: sudo opencomb cell verify");
    Ok(())
}

fn order(name: Name, order: Order, target: &Target) -> Result<()> {
    if !geteuid().is_root() {
        target.connect()?.call(GatewayOrder { cell: name.clone(), order })?;
        return say(format!("The keeper of {name} has the order to {order}."));
    }
    lifecycle::order(&name, order)?;
    say(format!("The Gateway of {name} is {}.", if order == Order::Stop { "stopped" } else { "up" }))
}

fn cells(target: &Target) -> Result<Vec<Cell>> {
    let (recorded, problems) = host::cells();
    let cells = match target.connect() {
        Ok(client) => client.call(CellList)?,
        Err(_) if geteuid().is_root() => recorded,
        Err(error) => return Err(error),
    };
    problems.iter().for_each(note);
    Ok(cells)
}

fn gateway(cell: &Cell) -> String {
    let Some(report) = &cell.gateway else {
        return if cell.enabled { "no report" } else { "disabled" }.to_owned();
    };
    let uptime =
        report.up_since.map(|since| text::duration(Timestamp::now().as_second() - since.as_second()));
    let state = uptime.map_or(report.state.to_string(), |uptime| format!("{} {uptime}", report.state));
    let remarks = [Some(state), report.needs_login.then(|| "needs login".to_owned()), report.detail.clone()];
    remarks.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn show_checks(cell: &Cell) -> Result<()> {
    say(format!("{}  {}", cell.name, cell.state))?;
    for check in &cell.checks {
        let next = check.next_step.iter().map(|step| format!("Next: {step}"));
        let mut label = format!("{:<9}  {}", check.state, check.name);
        for row in [check.evidence.clone()].into_iter().chain(next).flat_map(|part| text::wrap(&part, 70)) {
            say(format!("  {:<25}  {row}", std::mem::take(&mut label)))?;
        }
    }
    Ok(())
}

fn bad_usage(message: &str) -> ! {
    clap::Error::raw(ErrorKind::MissingRequiredArgument, format!("{message}\n")).exit()
}
