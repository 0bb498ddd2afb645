//! Gives a cycle its release.

use anyhow::Result;
use tokio::task::spawn_blocking;

use crate::protocol::LineKind;
use crate::ruche::Admitted;
use crate::ruche::logs::Log;
use crate::supervisor::confinement::Confinement;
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
