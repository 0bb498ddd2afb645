//! What root has recorded in `/etc/opencomb` about a shared host and its Cells.
//! It never runs a probe or changes an account, and the supervisor only ever reads it.

mod console_account;
pub mod evidence;
mod installation;
mod listing;
mod paths;
mod record;
mod settings;
mod stored;

pub use console_account::ConsoleAccount;
pub use installation::{Host, ServiceManager};
pub use listing::{cell, cells};
pub use paths::{FOLDER, PROGRAM, SSHD_DROP_IN, path};
pub use record::{CommandPolicy, PORT_BLOCK, Provider, Record};
pub use settings::{INSTALLED, OpenClaw, Settings, set_setting};
pub use stored::{public_folder, require_root, root_controls, write_public};
