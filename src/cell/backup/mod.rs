//! Root's backups: of the whole host, and of one Cell that is removed. Both are one encrypted file, of one format.
//! Root never opens anything in a home or in the ruche: each is read and written by a process of its own user.

mod contents;
mod home;
mod make;
mod remove;
mod restore;
mod sealed_file;
mod turn;
mod worker;

pub use home::{pack_home, unpack_home};
pub use make::back_up_host;
pub use remove::remove;
pub use restore::restore;
pub use sealed_file::{is_host_backup, key_file};
