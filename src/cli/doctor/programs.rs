//! Whether the usual tools and each brain work inside the walls, as the supervisor would find them.

use anyhow::{Context, Result};

use super::row::{Row, needed};
use crate::cli::target::Target;
use crate::protocol::{ProgramsTry, Refusal, StatusShow};
use crate::ruche::Ruche;
use crate::supervisor;

/// A service has another PATH than this shell, so the supervisor runs them whenever there is one to ask.
pub(super) fn rows(target: &Target) -> Vec<Row> {
    let client = target.try_connect().ok().flatten();
    let mut rows = Vec::new();
    if client.is_some() || target.host.is_some() {
        let status =
            client.as_ref().context("no supervisor answers; start its service with `sudo opencomb setup`");
        let status = status.and_then(|client| client.call(StatusShow));
        rows.push(needed(
            "supervisor",
            status.map(|status| format!("version {} answers, as pid {}", status.version, status.pid)),
        ));
    }
    let tried = match client.map(|client| client.call(ProgramsTry)) {
        Some(Err(error)) if error.is::<Refusal>() => here(target),
        None => here(target),
        Some(tried) => tried,
    };
    rows.extend(tried.unwrap_or_else(|error| vec![needed("programs", Err(error))]));
    rows
}

fn here(target: &Target) -> Result<Vec<Row>> {
    let ruche = target.layout().and_then(Ruche::open_read_only).ok();
    let mut rows = supervisor::try_programs_here(ruche.as_ref())?;
    for row in rows.iter_mut().filter(|row| row.check.next_step.is_none() && ruche.is_some()) {
        row.check.evidence += " (as this shell finds it)";
    }
    Ok(rows)
}
