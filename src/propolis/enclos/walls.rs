//! The list of walls: which `Enveloppe` carries out each choice of `--enclos`.
//! Nothing else chooses between them.

use std::sync::Arc;

use super::bubblewrap::Bubblewrap;
use super::enveloppe::Enveloppe;
use super::pod::{Cluster, Pod};
use super::podman::Podman;
use super::seatbelt::Seatbelt;
use crate::model::records::{Wall, WallSettings};

/// The wall as it is asked for. Proving it may give its fallback instead.
pub fn enveloppe(wall: Wall, settings: &WallSettings, cluster: &Cluster) -> Arc<dyn Enveloppe> {
    match wall {
        Wall::Bac if cfg!(target_os = "macos") => Arc::new(Seatbelt { soft: settings.soft_wall }),
        Wall::Bac => Arc::new(Bubblewrap { soft: settings.soft_wall }),
        Wall::Conteneur => Arc::new(Podman::new(settings.image.clone())),
        Wall::Pod => Arc::new(Pod::new(cluster, settings)),
    }
}
