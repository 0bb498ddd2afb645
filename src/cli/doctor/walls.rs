//! Runs the conformance probes in each wall.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::ValueEnum;

use super::row::{Row, needed};
use crate::base::process::runtime_here;
use crate::propolis::enclos::conformance::{self, Examination};
use crate::propolis::enclos::{self, Cluster, Enveloppe};
use crate::protocol::{Bee, ClusterSettings, Wall, WallSettings};

/// Fails, with the fix, unless the bac holds.
pub fn bac() -> Result<()> {
    let cluster = Cluster::default();
    examine(&enclos::enveloppe(Wall::Bac, &WallSettings::default(), &cluster), &cluster)?.verdict()
}

/// The walls, and each variant of them that a bee has. The bac is needed, and whatever a bee or `only` names.
pub(super) fn rows(
    bees: &[Bee],
    only: Option<Wall>,
    each_probe: bool,
    settings: &ClusterSettings,
) -> Result<Vec<Row>> {
    let cluster = Cluster::default().with(settings);
    let plain = WallSettings::default();
    // No pod is made unless one is wanted.
    let kinds = Wall::value_variants().iter().filter(|&&kind| kind != Wall::Pod || only == Some(kind));
    let standard = kinds.map(|&kind| (kind, &plain, kind == Wall::Bac));
    let used = bees.iter().map(|bee| (bee.settings.enclos, &bee.settings.walls, true));
    let mut walls: Vec<(Arc<dyn Enveloppe>, bool)> = Vec::new();
    for (kind, settings, in_use) in
        standard.chain(used).filter(|(kind, ..)| only.is_none_or(|only| only == *kind))
    {
        let wall = enclos::enveloppe(kind, settings, &cluster);
        match walls.iter_mut().find(|(known, _)| format!("{known:?}") == format!("{wall:?}")) {
            Some((_, known_in_use)) => *known_in_use |= in_use,
            None => walls.push((wall, in_use)),
        }
    }
    let mut rows = Vec::new();
    for (wall, in_use) in walls {
        let (name, examination) = (wall.name(), examine(&wall, &cluster));
        let probes = examination.as_ref().ok().filter(|_| each_probe).map(|found| probes(&name, found));
        let mut row = needed(&name, examination.and_then(|examination| summary(&examination)));
        row.needed = in_use || only.is_some();
        if !row.needed && row.check.next_step.is_some() {
            row.check.evidence = format!("no bee uses it: {}", row.check.evidence);
        }
        rows.extend([row].into_iter().chain(probes.into_iter().flatten()));
    }
    Ok(rows)
}

fn examine(wall: &Arc<dyn Enveloppe>, cluster: &Cluster) -> Result<Examination> {
    let runtime = runtime_here()?;
    let examination = runtime.block_on(conformance::examine(wall, &std::env::current_exe()?.canonicalize()?));
    runtime.block_on(cluster.settle());
    examination
}

fn summary(examination: &Examination) -> Result<String> {
    examination.verdict()?;
    let rest: Vec<String> = examination.not_enforced().map(|claim| claim.to_string()).collect();
    let network = match (examination.enveloppe.network(), &examination.fallback) {
        (None, _) => String::new(),
        (Some(network), None) => format!("; {network}"),
        (Some(network), Some(reason)) => format!("; {network}, since {reason}"),
    };
    let proxy_only = examination.proxy_only.as_ref().map_or(String::new(), |reason| {
        format!("; only programs that use the proxy variables can connect, since {reason}")
    });
    Ok(format!(
        "{} probes hold; not enforced: {}{network}{proxy_only}",
        examination.findings.len(),
        rest.join(", ")
    ))
}

/// The wall's own row decides for these.
fn probes(wall: &str, examination: &Examination) -> Vec<Row> {
    let claimed = examination.findings.iter().map(|finding| {
        let outcome = match finding.failure() {
            Some(failure) => Err(anyhow!("{failure}")),
            None => {
                Ok(format!("stopped, whereas with no wall {}", finding.bare.as_deref().unwrap_or_default()))
            }
        };
        (finding.claim, outcome)
    });
    let rest = examination.not_enforced().map(|claim| (claim, Err(anyhow!("not enforced"))));
    claimed
        .chain(rest)
        .map(|(claim, outcome)| Row { needed: false, ..needed(&format!("{wall}: {claim}"), outcome) })
        .collect()
}
