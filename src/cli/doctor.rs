//! `opencomb doctor`

use anyhow::{Result, ensure};

use super::output::Format;
use super::target::Target;
use crate::propolis::enclos::{Enveloppe, probe};
use crate::protocol::{Check, Readiness};
use crate::ruche::Ruche;

pub fn run(format: Format, target: &Target) -> Result<()> {
    let mut checks = vec![check("bac", bac())];
    // Before the first run there is no ruche, and nothing is wrong with that.
    if target.ruche.exists() {
        let ruche = || Ruche::open_read_only(target.layout()?);
        checks.push(check("ruche", ruche().and_then(|ruche| super::sceau::verify_all(&ruche))));
        checks.push(check(
            "coffre",
            ruche().and_then(|ruche| ruche.check_coffre()).map(|()| "its key works".to_owned()),
        ));
    }
    format.list(&checks, "", ["CHECK", "STATE", "OBSERVED"], |check| {
        [check.name.clone(), check.state.to_string(), check.evidence.clone()]
    })?;
    ensure!(checks.iter().all(|check| check.state == Readiness::Ready), "this host is not ready; see above");
    Ok(())
}

pub fn bac() -> Result<String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(probe::walls(Enveloppe::Bac, &std::env::current_exe()?.canonicalize()?))?;
    Ok("a program ran inside, and reached neither a listener nor a file that it reaches outside".to_owned())
}

fn check(name: &str, outcome: Result<String>) -> Check {
    let (state, evidence) = match outcome {
        Ok(evidence) => (Readiness::Ready, evidence),
        Err(error) => (Readiness::NotReady, format!("{error:#}")),
    };
    // Every error ends with its fix.
    let next_step =
        evidence.rsplit_once("; ").filter(|_| state != Readiness::Ready).map(|(_, fix)| fix.to_owned());
    Check { name: name.to_owned(), state, evidence, next_step }
}
