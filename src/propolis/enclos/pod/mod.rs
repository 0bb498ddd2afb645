//! The pod: an enclos on a Kubernetes cluster, reached over one stream through the API server.
//! Nothing is shared with a node: folders are copied in and out, and the pod holds no credential.

mod api;
mod changes;
mod cluster;
mod collection;
mod door;
pub mod inside;
mod lease;
mod link;
mod manifest;
mod policy;
mod record;
mod session;
mod start;
mod status;
mod wall;
mod wire;

pub use cluster::{Cluster, Recovery};
pub use wall::Pod;
