//! The door: one HTTP service that carries a cycle's egress and model calls, keyed by the cycle's token.
//! It denies by default, and adds a key only on the model's own paths.

mod admission;
mod answer;
mod dial;
mod dialect;
mod egress;
mod endpoint;
mod event;
mod fetch;
#[cfg(test)]
pub mod fuzz;
mod grants;
mod meter;
mod model;
mod model_client;
mod open_door;
mod policy;
mod presets;
mod provider;
mod reply;
mod route;
mod rules;
mod secret;
mod server;
mod service;
mod tool;
mod trace;
mod transparent;
mod tunnel;
mod upstream;
mod upstream_proxy;
mod usage;

pub use answer::cap_reset;
pub use dialect::{Call, Dialect, Outline, Step, ToolNoise};
pub use endpoint::Endpoint;
pub use event::{CallEvent, Clearance, Event};
pub use fetch::{Fetch, Fetched};
pub use grants::{Grant, SecretRule, Secrets};
pub use model::MODEL_PREFIX;
pub use open_door::Permissions;
pub use policy::{EgressEvent, EgressPolicy};
pub use presets::REGISTRY_PRESETS;
pub use provider::Provider;
pub use rules::{Bound, Rule, Rules, Ruling};
pub use server::{Door, Proxy};
pub use tool::TOOL_PATH;
pub use trace::{Outcome, Trace};
pub use upstream_proxy::UpstreamProxies;
pub use usage::Tokens;
