//! What a backup or a restore found in the ruche.

use anyhow::Result;

use super::envelope::Label;
use crate::base::name::Name;
use crate::ruche::audit::{blocked, verify_all};
use crate::ruche::open::Ruche;

pub struct Report {
    pub label: Label,
    /// Seals, stored files and journal entries that fail their check.
    pub damage: Vec<String>,
    /// Bees' files, each with the reason.
    pub left_out: Vec<String>,
    /// Documents in force that wait for someone to vouch for them.
    pub blocked: usize,
    /// The bees that were paused when it was made.
    pub paused: Vec<Name>,
}

pub fn backup_report(
    ruche: &Ruche,
    label: Label,
    damage: Vec<String>,
    left_out: Vec<String>,
) -> Result<Report> {
    let paused = ruche.bees().list()?.into_iter().filter(|bee| bee.paused_by.is_some()).map(|bee| bee.name);
    Ok(Report { label, damage, left_out, blocked: blocked(ruche)?.len(), paused: paused.collect() })
}

/// All that fails its check. A seal whose key is revoked is whole, and stays as blocked as it was.
pub fn damage(ruche: &Ruche) -> Result<Vec<String>> {
    let mut damage = verify_all(ruche)?.broken;
    for mission in ruche.db.rows("SELECT id FROM missions", [], |row| Ok(row.get(0)?))? {
        let lacking = |sha256: &String| ruche.layout.store(mission).open(sha256).is_err();
        let lacking = ruche.results().stored_files(mission)?.into_iter().filter(lacking);
        damage
            .extend(lacking.map(|sha256| format!("missions/{mission}/files/{sha256} is missing or changed")));
    }
    damage
        .extend(ruche.journal().verify(None).err().map(|error| format!("the journal is broken: {error:#}")));
    Ok(damage)
}
