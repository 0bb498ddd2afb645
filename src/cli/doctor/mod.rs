//! `opencomb doctor`

mod host;
mod walls;

use anyhow::{Result, ensure};

pub use walls::bac;

use super::output::Format;
use super::target::Target;
use crate::protocol::{Check, Readiness, Wall};
use crate::ruche::Ruche;

#[derive(clap::Args)]
pub struct Args {
    /// Probe only this kind of sandbox, and fail if it is not ready
    #[arg(long)]
    enclos: Option<Wall>,
    /// Print a line for each probe of each wall
    #[arg(long)]
    probes: bool,
    #[command(flatten)]
    format: Format,
}

/// What was found, and whether the host is not ready without it.
struct Row {
    check: Check,
    needed: bool,
}

pub fn run(args: &Args, target: &Target) -> Result<()> {
    let ruche = || Ruche::open_read_only(target.layout()?);
    // Before the first run there is no ruche, and nothing is wrong with that.
    let bees = ruche().and_then(|ruche| ruche.bees()).unwrap_or_default();
    let mut rows = walls::rows(&bees, args.enclos, args.probes)?;
    if args.enclos.is_none() {
        if target.ruche.exists() {
            rows.push(needed("ruche", ruche().and_then(|ruche| super::sceau::verify_all(&ruche))));
            let key = ruche().and_then(|ruche| ruche.check_coffre());
            rows.push(needed("coffre", key.map(|()| "its key works".to_owned())));
        }
        rows.extend(host::rows(target));
    }
    let checks: Vec<&Check> = rows.iter().map(|row| &row.check).collect();
    args.format.list(&checks, "", ["CHECK", "STATE", "OBSERVED"], |check| {
        [check.name.clone(), check.state.to_string(), check.evidence.clone()]
    })?;
    let ready = rows.iter().all(|row| !row.needed || row.check.state == Readiness::Ready);
    ensure!(ready, "this host is not ready; see above");
    Ok(())
}

fn needed(name: &str, outcome: Result<String>) -> Row {
    let (state, evidence) = match outcome {
        Ok(evidence) => (Readiness::Ready, evidence),
        Err(error) => (Readiness::NotReady, format!("{error:#}")),
    };
    // Every error ends with its fix.
    let next_step =
        evidence.rsplit_once("; ").filter(|_| state != Readiness::Ready).map(|(_, fix)| fix.to_owned());
    Row { check: Check { name: name.to_owned(), state, evidence, next_step }, needed: true }
}
