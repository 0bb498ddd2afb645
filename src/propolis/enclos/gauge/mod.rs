//! Measures an enclos from outside, and says when it is over its limits.
//! It needs no cgroup, and so no root.

#[cfg(any(not(target_os = "linux"), test))]
mod family;
#[cfg(target_os = "linux")]
mod namespace;
mod processes;
mod usage;
mod watch;
#[cfg(target_os = "linux")]
mod work;

#[cfg(not(target_os = "linux"))]
pub use family::{Family as HostGauge, handles};
#[cfg(target_os = "linux")]
pub use namespace::{Namespace as HostGauge, handles};
pub use processes::Processes;
pub use usage::Gauge;
pub use watch::watch;
