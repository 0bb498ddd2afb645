//! Examines each wall before its first use, and remembers those that held.
//! It never remembers a failure.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::examination::examine;
use crate::propolis::enclos::enveloppe::Enveloppe;

/// A wall, and the very file of its program: one that is replaced is examined again.
type Subject = (String, PathBuf, SystemTime);

type Proof = OnceCell<Arc<dyn Enveloppe>>;

/// The walls that have held their claims since the supervisor started.
#[derive(Clone, Default)]
pub struct Proofs(Arc<Mutex<HashMap<Subject, Arc<Proof>>>>);

impl Proofs {
    /// The wall, in the form in which it has been seen to hold.
    pub async fn prove(&self, enveloppe: Arc<dyn Enveloppe>, opencomb: &Path) -> Result<Arc<dyn Enveloppe>> {
        require_own_program(opencomb)?;
        let program = enveloppe.require()?;
        if enveloppe.probes_each_launch() {
            return Ok(enveloppe);
        }
        let subject = (format!("{enveloppe:?}"), program.clone(), program.metadata()?.modified()?);
        let proof = self.0.lock().entry(subject).or_default().clone();
        let examined = || async {
            let examination = examine(&enveloppe, opencomb).await?;
            tracing::info!(wall = ?examination.enveloppe, fallback = examination.fallback, "examined");
            examination.verdict().map(|()| examination.enveloppe)
        };
        proof.get_or_try_init(examined).await.cloned()
    }
}

/// Every enclos starts with it, and would fail in a way that looks like a fault of the wall.
pub fn require_own_program(opencomb: &Path) -> Result<()> {
    ensure!(
        opencomb.exists(),
        "OpenComb's own program, {}, is gone; put it back, or start the supervisor again from where it is now",
        opencomb.display()
    );
    Ok(())
}
