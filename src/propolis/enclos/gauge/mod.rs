//! Measures an enclos from outside, and says when it is over its limits.
//! It needs no cgroup, and so no root.

#[cfg(any(not(target_os = "linux"), test))]
mod family;
#[cfg(target_os = "linux")]
mod namespace;
mod usage;
mod watch;

#[cfg(not(target_os = "linux"))]
pub use family::{Family as HostGauge, handles};
#[cfg(target_os = "linux")]
pub use namespace::{Namespace as HostGauge, handles};
pub use usage::Gauge;
pub use watch::watch;
