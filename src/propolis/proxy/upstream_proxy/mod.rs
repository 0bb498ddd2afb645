//! The proxies through which this host reaches the outside: `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.
//! A proxy's login goes to that proxy and to the supervisor's own Git, and into no message or reply.

mod address;
mod no_proxy;
mod settings;

pub use address::UpstreamProxy;
pub use settings::UpstreamProxies;
