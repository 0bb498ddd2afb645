//! What root has recorded in `/etc/opencomb` about a shared host and its Cells.
//! It never runs a probe or changes an account, and the supervisor only ever reads it.

mod console_account;
pub mod evidence;
pub mod history;
mod installation;
mod listing;
mod paths;
mod record;
mod retired;
pub mod rules;
mod settings;
mod stored;

pub use console_account::ConsoleAccount;
pub use installation::{Host, ServiceManager};
pub use listing::{PORTS_OPEN, cell, cells, port_rules_loaded};
pub use paths::{FOLDER, PORT_RULES_LOADED, PROGRAM, RESTORING, SSHD_DROP_IN, STATE, path};
pub use record::{CommandPolicy, PORT_BLOCK, Provider, Record};
pub use retired::Retired;
pub use settings::{INSTALLED, OpenClaw, Settings, set_setting};
pub use stored::{public_folder, require_root, root_controls, write_public};
