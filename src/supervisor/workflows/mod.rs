//! Workflow releases at work: admitting, selecting and collecting them, and giving them to bees and Cells.
//! Every change is one commit on the core's thread, so none can come between a pin and its use.

mod cells;
mod intake;
mod selection;

use anyhow::Result;
use tokio::task::spawn_blocking;

pub use cells::{Sightings, hear};
pub use intake::Intake;

use super::confinement::Confinement;
use super::core::Core;
use crate::protocol::{Bee, LineKind, Reader, ReaderKind, Standing, Workflows};
use crate::ruche::Admitted;
use crate::ruche::log::Log;
use crate::workflow::Draft;

const IN_LAUNCH_FOLDER: &str = "workflow";

/// Gives a cycle its own copy, in its read-only folder: what it reads is what was hashed, whatever happens later.
pub async fn lend(release: Option<Admitted>, confinement: &mut Confinement, log: &Log) -> Result<()> {
    let Some(release) = release else { return Ok(()) };
    let (folder, manifest) = (confinement.contrat.folder.clone(), release.manifest.clone());
    let inside = confinement.enveloppe.folder_inside(&folder).join(IN_LAUNCH_FOLDER);
    spawn_blocking(move || {
        Draft::write(&release.files()?, &folder, false)?.put(&folder.join(IN_LAUNCH_FOLDER))
    })
    .await??;
    log.line(LineKind::Note, &format!("Workflow release {}, hash verified", manifest.label()));
    confinement.contrat.settings.extend([
        ("OPENCOMB_WORKFLOW".to_owned(), inside.display().to_string()),
        ("OPENCOMB_WORKFLOW_VERSION".to_owned(), manifest.version),
    ]);
    Ok(())
}

impl Core {
    pub fn workflows(&self) -> Result<Workflows> {
        let releases = self.ruche.releases()?;
        let Some(selected) = releases.iter().find(|release| release.selected) else {
            return Ok(Workflows { releases, readers: Vec::new() });
        };
        let pins = self.ruche.bee_pins()?;
        let of_bee = |Bee { name, .. }| {
            let (state, version, detail) = match pins.iter().find(|(bee, ..)| *bee == *name) {
                Some((_, mission, version)) => {
                    (Standing::Pinned, version.clone(), format!("until mission {mission} ends"))
                }
                None => (Standing::Free, Some(selected.version.clone()), "for its next mission".to_owned()),
            };
            Reader { name, kind: ReaderKind::Bee, state, version, detail, shadowed: Vec::new() }
        };
        let cells = self.cells.list().into_iter().filter(|cell| cell.enabled);
        let cells = cells.map(|cell| self.sightings.reader(cell, &releases));
        let readers = cells.chain(self.ruche.bees()?.into_iter().map(of_bee)).collect();
        Ok(Workflows { releases, readers })
    }
}
