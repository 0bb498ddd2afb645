//! Runs the conformance probes in each wall.

use anyhow::{Result, anyhow};

use super::{Row, needed};
use crate::propolis::enclos::conformance::{self, Claim, Examination};
use crate::propolis::enclos::{Enveloppe, Network};
use crate::protocol::{Bee, Wall};

const BAC: Enveloppe = Enveloppe::Bac { soft: false };

/// Fails, with the fix, unless the bac holds.
pub fn bac() -> Result<()> {
    examine(&BAC)?.verdict()
}

/// The two walls, and each variant of them that a bee has. The bac is needed, and whatever a bee or `only` names.
pub(super) fn rows(bees: &[Bee], only: Option<Wall>, each_probe: bool) -> Result<Vec<Row>> {
    let used: Vec<Enveloppe> = bees.iter().map(|bee| Enveloppe::of(&bee.settings)).collect();
    let mut walls = vec![BAC, Enveloppe::Conteneur { image: None, network: Network::Filtered }];
    for wall in &used {
        if !walls.contains(wall) {
            walls.push(wall.clone());
        }
    }
    walls.retain(|wall| only.is_none_or(|only| (only == Wall::Bac) == matches!(wall, Enveloppe::Bac { .. })));
    let mut rows = Vec::new();
    for wall in walls {
        let (name, examination) = (name(&wall), examine(&wall));
        let probes = examination.as_ref().ok().filter(|_| each_probe).map(|found| probes(&name, found));
        let mut row = needed(&name, examination.and_then(|examination| summary(&examination)));
        row.needed = wall == BAC || only.is_some() || used.contains(&wall);
        if !row.needed && row.check.next_step.is_some() {
            row.check.evidence = format!("no bee uses it: {}", row.check.evidence);
        }
        rows.extend([row].into_iter().chain(probes.into_iter().flatten()));
    }
    Ok(rows)
}

fn examine(wall: &Enveloppe) -> Result<Examination> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(conformance::examine(wall, &std::env::current_exe()?.canonicalize()?))
}

fn name(wall: &Enveloppe) -> String {
    match wall {
        Enveloppe::Bac { soft: false } => "bac".to_owned(),
        Enveloppe::Bac { soft: true } => "soft bac".to_owned(),
        Enveloppe::Conteneur { image: None, .. } => "conteneur".to_owned(),
        Enveloppe::Conteneur { image: Some(image), .. } => {
            let digest = image.rsplit(':').next().unwrap_or_default();
            format!("conteneur {}", digest.chars().take(12).collect::<String>())
        }
    }
}

fn summary(examination: &Examination) -> Result<String> {
    examination.verdict()?;
    let rest: Vec<String> = examination.enveloppe.not_enforced().iter().map(Claim::to_string).collect();
    let network = match (&examination.enveloppe, &examination.fallback) {
        (Enveloppe::Bac { .. }, _) => String::new(),
        (_, None) => "; filtered slirp4netns".to_owned(),
        (_, Some(reason)) => format!("; no network but the relay, since {reason}"),
    };
    Ok(format!("{} probes hold; not enforced: {}{network}", examination.findings.len(), rest.join(", ")))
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
    let rest =
        examination.enveloppe.not_enforced().into_iter().map(|claim| (claim, Err(anyhow!("not enforced"))));
    claimed
        .chain(rest)
        .map(|(claim, outcome)| Row { needed: false, ..needed(&format!("{wall}: {claim}"), outcome) })
        .collect()
}
