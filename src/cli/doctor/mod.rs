//! `opencomb doctor`

mod host;
mod programs;
mod row;
mod upstream_proxy;
mod walls;

use anyhow::{Result, ensure};

pub use walls::bac;

use super::output::Format;
use super::target::Target;
use crate::protocol::{Check, OwnerCommand, Readiness, Wall};
use crate::ruche::Ruche;
use crate::supervisor::damage_report;
use row::needed;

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

pub fn run(args: &Args, target: &Target) -> Result<()> {
    target.forward(|| OwnerCommand::Doctor {
        enclos: args.enclos,
        probes: args.probes,
        json: args.format.json,
    })?;
    let ruche = || Ruche::open_read_only(target.layout()?);
    // Before the first run there is no ruche, and nothing is wrong with that.
    let bees = ruche().and_then(|ruche| ruche.bees().list()).unwrap_or_default();
    let cluster = ruche().map(|ruche| ruche.config.kubernetes).unwrap_or_default();
    let mut rows = walls::rows(&bees, args.enclos, args.probes, &cluster)?;
    if args.enclos.is_none() {
        rows.extend(programs::rows(target));
        if target.ruche.exists() {
            let damage = target.layout().and_then(|layout| layout.database_damage());
            let sound = || Ok("SQLite finds no damage".to_owned());
            rows.push(needed(
                "database",
                damage.and_then(|damage| damage.as_deref().map_or_else(sound, damage_report)),
            ));
            rows.push(needed("ruche", ruche().and_then(|ruche| super::sceau::verify_all(&ruche))));
            let key = ruche().and_then(|ruche| ruche.signers().check_coffre());
            rows.push(needed("coffre", key.map(|()| "its key works".to_owned())));
        }
        rows.extend(host::rows(target));
        rows.extend(upstream_proxy::row(target));
    }
    let checks: Vec<&Check> = rows.iter().map(|row| &row.check).collect();
    args.format.list(&checks, "", ["CHECK", "STATE", "OBSERVED"], |check| {
        [check.name.clone(), check.state.to_string(), check.evidence.clone()]
    })?;
    let ready = rows.iter().all(|row| !row.needed || row.check.state == Readiness::Ready);
    ensure!(ready, "this host is not ready; see above");
    Ok(())
}
