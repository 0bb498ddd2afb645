//! The conteneur: Podman, run by a warden that removes the container whatever happens.
//! It is for Linux only.

mod host;
mod wall;
pub mod warden;

pub(super) use wall::Podman;
pub use wall::check_image;
