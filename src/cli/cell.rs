//! `opencomb cell`
//! It holds no rule: root's commands go to `cell`, and anyone else's to the supervisor.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::error::ErrorKind;
use jiff::Timestamp;
use nix::unistd::geteuid;

use super::cell_usage;
use super::output::{self, Format, note, say};
use super::target::Target;
use crate::base::name::Name;
use crate::base::{disk, text};
use crate::cell::provision::{self, AddOptions, Addition, Change};
use crate::cell::{backup, entry, lifecycle, setup, side_by_side, verify};
use crate::client::Client;
use crate::host::{self, Record};
use crate::protocol::{Cell, CellList, GatewayOrder, Order, listed};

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
    Start(Which),
    /// Stop a Gateway, once its turn in flight has finished
    Stop(Which),
    /// Stop a Gateway and start it again
    Restart(Which),
    /// Shut a leaver out, end their schedules and waiting missions, and keep their data (needs root)
    Disable { name: Name },
    /// Let a disabled employee back in (needs root)
    Enable { name: Name },
    /// Archive a Cell, then delete its account and its home; `restore` brings the archive back (needs root)
    Remove {
        name: Name,
        /// A new file [default: one in /var/lib/opencomb/archives]
        #[arg(long, value_name = "FILE")]
        archive: Option<PathBuf>,
    },
    /// What each employee's model has used and cost, or one employee's day by day
    Usage {
        name: Option<Name>,
        #[command(flatten)]
        format: Format,
    },
    /// Print the company's rules, which every Cell's AI is given at each turn; or set them (needs root)
    Rules {
        /// A text or Markdown file that replaces them
        file: Option<PathBuf>,
        /// Have none
        #[arg(long, conflicts_with = "file")]
        clear: bool,
    },
    /// Load the port rules, start what is not running, and verify; the boot job runs this (needs root)
    Boot,
    #[command(hide = true)]
    Enter,
    #[command(hide = true)]
    Probe,
    #[command(hide = true)]
    PackHome,
    #[command(hide = true)]
    UnpackHome,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Which {
    name: Option<Name>,
    /// Every enabled Cell
    #[arg(long)]
    all: bool,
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
    let is_change = !matches!(
        args.verb,
        Verb::List(_) | Verb::Show { .. } | Verb::Usage { .. } | Verb::Rules { file: None, clear: false }
    );
    ensure!(!(is_change && target.read_only), "this changes a Cell; leave out --read-only");
    if !matches!(
        args.verb,
        Verb::List(_)
            | Verb::Show { .. }
            | Verb::Usage { .. }
            | Verb::Start(_)
            | Verb::Stop(_)
            | Verb::Restart(_)
    ) {
        target.require_here()?;
    }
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
            cell.terms.words().iter().try_for_each(|terms| say(format!("  Terms: {terms}")))?;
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
        Verb::Start(which) => order_each(which, Order::Start, target),
        Verb::Stop(which) => order_each(which, Order::Stop, target),
        Verb::Restart(which) => order_each(which, Order::Restart, target),
        Verb::Disable { name } => {
            provision::disable(&name)?;
            say(format!("{name} is shut out. Their data stays in {}.", Record::named(&name)?.home.display()))
        }
        Verb::Enable { name } => {
            provision::enable(&name).and_then(|()| say(format!("{name} can log in again.")))
        }
        Verb::Remove { name, archive } => remove(&name, archive.as_deref()),
        Verb::Usage { name, format } => cell_usage::run(name, format, &target.connect()?),
        Verb::Rules { file, clear } => rules(file, clear),
        Verb::PackHome => backup::pack_home(&own_home()?, io::stdout().lock(), progress),
        Verb::UnpackHome => backup::unpack_home(&own_home()?, io::stdin().lock(), progress),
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

fn remove(name: &Name, archive: Option<&Path>) -> Result<()> {
    let (archive, record) = backup::remove(name, archive, &|step| note(step))?;
    say(format!("{name} is removed. Its archive is {}.", archive.display()))?;
    if record.adopted {
        say(format!(
            "The account was there before its Cell, so it stays, locked, with {}.",
            record.home.display()
        ))?;
    }
    say(format!("To read it takes {}. Keep a copy off this host.", backup::key_file().display()))
}

fn rules(file: Option<PathBuf>, clear: bool) -> Result<()> {
    if file.is_none() && !clear {
        let rules = host::rules::read()?;
        if rules.is_empty() {
            note("There are no company rules. `sudo opencomb cell rules FILE` sets them.");
        }
        return rules.lines().try_for_each(say);
    }
    let text = file.map(|file| disk::read_text(&file, 1 << 20)).transpose()?.unwrap_or_default();
    ensure!(
        clear || !text::normalise(&text).trim().is_empty(),
        "the file is empty; to have no rules, pass --clear"
    );
    provision::set_rules(&text)?;
    say(if clear {
        "There are no company rules now."
    } else {
        "Every Cell's AI has these rules from its next turn."
    })
}

fn own_home() -> Result<PathBuf> {
    Ok(Record::of_uid(geteuid().as_raw())?.home)
}

/// One Cell's failure keeps no other from its order.
fn order_each(which: Which, told: Order, target: &Target) -> Result<()> {
    // Root gives the order itself, and anyone else asks the supervisor to.
    let client = (!geteuid().is_root() || target.remote.is_some()).then(|| target.connect()).transpose()?;
    let client = client.as_ref();
    if let Some(name) = which.name {
        return order(name, told, client);
    }
    let names: Vec<_> = match client.filter(|client| client.remote().is_some()) {
        Some(client) => {
            client.call(CellList)?.into_iter().filter(|cell| cell.enabled).map(|cell| cell.name).collect()
        }
        None => {
            let open = Record::all_or_error()?.into_iter().filter(|record| record.enabled && record.complete);
            open.map(|record| record.name).collect()
        }
    };
    if names.is_empty() {
        note("No Cell is enabled.");
    }
    let failures = side_by_side(names, |name| {
        order(name.clone(), told, client)
            .inspect_err(|error| note(format!("{name}: {error:#}")))
            .err()
            .map(|_| name)
    });
    let failed: Vec<_> = failures.into_iter().flatten().collect();
    ensure!(failed.is_empty(), "the order failed for {}; see above", listed(&failed));
    Ok(())
}

fn order(name: Name, order: Order, client: Option<&Client>) -> Result<()> {
    if let Some(client) = client {
        client.call(GatewayOrder { cell: name.clone(), order })?;
        return say(format!("The keeper of {name} has the order to {order}."));
    }
    lifecycle::order(&name, order)?;
    say(format!("The Gateway of {name} is {}.", if order == Order::Stop { "stopped" } else { "up" }))
}

fn cells(target: &Target) -> Result<Vec<Cell>> {
    if target.remote.is_some() {
        return target.connect()?.call(CellList);
    }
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
