//! The flags of `opencomb setup`.
//! It never looks at the host.

use std::path::PathBuf;

use crate::host::ServiceManager;

#[derive(clap::Args)]
pub struct Options {
    /// The operatrice's account, which owns the ruche [default: whoever ran sudo]
    #[arg(long, value_name = "USER")]
    pub(super) owner: Option<String>,
    #[arg(from_global)]
    pub(super) ruche: Option<PathBuf>,
    /// What starts the supervisor and the keepers [default: the host's own]
    #[arg(long, value_name = "MANAGER")]
    pub(super) services: Option<ServiceManager>,
    #[arg(long, help = format!("Do not install {}, now or at later upgrades", crate::brain::help::cli_titles()))]
    pub(super) no_agent_clis: bool,
    /// Install them after all
    #[arg(long, conflicts_with = "no_agent_clis")]
    pub(super) agent_clis: bool,
    /// Interrupt the cycles in flight, and do not wait for their end
    #[arg(long)]
    pub(super) no_drain: bool,
    /// Where Node's releases are
    #[arg(long, value_name = "URL", default_value = "https://nodejs.org/dist")]
    pub(super) node_mirror: String,
    /// Go back to the programs that were in use before the last upgrade
    #[arg(long, conflicts_with_all = ["owner", "services", "no_agent_clis", "agent_clis", "node_mirror"])]
    pub(super) rollback: bool,
    /// How `--rollback` has the older version write its own files.
    #[arg(long, hide = true)]
    pub(super) after_rollback: bool,
}
