//! The ruche: one installation's database, sealed files and logs.
//! It keeps records and checks seals, and never decides what should run. Only the supervisor writes through it.

mod activity;
mod alerts;
mod archive;
mod backup;
mod bees;
mod chains;
mod coffre;
mod columns;
mod config;
mod cycles;
mod database;
mod documents;
mod horizons;
mod host_requests;
mod journal;
mod layout;
pub mod log;
pub mod log_search;
pub mod merged_log;
mod missions;
mod phares;
mod questions;
mod rekey;
mod results;
mod retention;
mod roles;
mod room;
mod secrets;
mod signers;
mod spending;
mod store;
mod swarmlets;
mod trusted;
mod unsaved;
mod verify;
mod vouches;
mod workflows;

use std::cell::RefCell;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rusqlite::Connection;

pub use backup::{Report, Restore};
pub use bees::Session;
pub use chains::Chain;
pub use config::Config;
pub use cycles::Ending;
pub use horizons::Trust;
pub use layout::Layout;
pub use results::Harvest;
pub use retention::{StoredLog, expired};
pub use room::{RESERVE, lacks_room};
pub use spending::{Account, Charge, today};
pub use store::{Arrival, Store};
pub use verify::Audit;
pub use vouches::Revoked;
pub use workflows::Admitted;

use self::coffre::Coffre;
use crate::base::{disk, random};

pub struct Ruche {
    pub layout: Layout,
    pub config: Config,
    id: String,
    db: Connection,
    unsaved: RefCell<unsaved::Unsaved>,
}

impl Ruche {
    /// Makes a ruche at `root`, unless one is there, and says whether it did. Its Coffre's key goes in `key_folder`.
    pub fn init(root: &Path, key_folder: &Path) -> Result<bool> {
        disk::private_folder(root)?;
        let layout = Layout::at(root)?;
        // Two consoles may start at once.
        let folder = fs::File::open(root)?;
        folder.lock()?;
        if layout.config().exists() {
            return Ok(false);
        }
        // The configuration comes last, so a set-up that was cut short leaves at most an empty database.
        let ours =
            |name: &str| name.starts_with("ruche.db") || name.starts_with(".draft-") || name == "lost+found";
        let foreign = fs::read_dir(root)?.flatten().any(|entry| !ours(&entry.file_name().to_string_lossy()));
        ensure!(
            !foreign,
            "{} is not empty and has no opencomb.toml; choose an empty folder with --ruche",
            root.display()
        );
        disk::private_folder(key_folder)?;
        let key_folder = key_folder.canonicalize()?;
        ensure!(
            !key_folder.starts_with(&layout.root),
            "the Coffre's key would be inside the ruche; choose another --ruche"
        );

        fs::set_permissions(root, Permissions::from_mode(0o700))?;
        let id = hex::encode(random::bytes::<8>()?);
        database::open(&layout.database())?.execute("REPLACE INTO ruche (rowid, id) VALUES (1, ?)", [&id])?;
        let key_file = key_folder.join(format!("coffre-{id}.key"));
        Coffre::at(&key_file).make_key()?;
        Config::write_first(&layout, &key_file)?;
        Ok(true)
    }

    /// For the supervisor, which must hold the lock. Migrates the database.
    pub fn open(layout: Layout) -> Result<Self> {
        fs::set_permissions(&layout.root, Permissions::from_mode(0o700))?;
        if layout.free().is_ok_and(|free| free < RESERVE) {
            layout.give_up_reserve();
        }
        let ruche = Self::with(layout, database::open)?;
        ruche.settle_coffre()?;
        // On a full disk it is written once there is room.
        ruche.export_signers().or_else(|error| if lacks_room(&error) { Ok(()) } else { Err(error) })?;
        Ok(ruche)
    }

    /// For checks that need no supervisor, and may run beside one.
    pub fn open_read_only(layout: Layout) -> Result<Self> {
        let mut ruche = Self::with(layout, database::open_read_only)?;
        if ruche.rotation_is_committed() {
            ruche.config.coffre.key_file = ruche.coffre().next();
        }
        Ok(ruche)
    }

    fn with(layout: Layout, open: fn(&Path) -> Result<Connection>) -> Result<Self> {
        let config = Config::load(&layout)?;
        let path = layout.database();
        let unreadable = || format!("cannot open {}", path.display());
        ensure!(path.exists(), "{} is missing; put it back from a backup", path.display());
        let db = open(&path).with_context(unreadable)?;
        let id = db.query_row("SELECT id FROM ruche", [], |row| row.get(0)).with_context(unreadable)?;
        Ok(Self { layout, config, id, db, unsaved: RefCell::default() })
    }

    /// Commits all of `work` or none of it. Calls may nest.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin()?;
        self.end(work())
    }

    /// For work that cannot be a closure. `end` must follow.
    pub fn begin(&self) -> Result<()> {
        Ok(self.db.execute_batch("SAVEPOINT work")?)
    }

    /// Keeps what was done since `begin` only if it went well.
    pub fn end<T>(&self, outcome: Result<T>) -> Result<T> {
        let kept = outcome.and_then(|value| Ok(self.db.execute_batch("RELEASE work").map(|()| value)?));
        if kept.is_err() {
            let _ = self.db.execute_batch("ROLLBACK TO work; RELEASE work");
        }
        kept
    }

    /// Undoes whatever a panic left half done.
    pub fn abandon(&self) {
        if !self.db.is_autocommit() {
            let _ = self.db.execute_batch("ROLLBACK");
        }
    }

    pub fn coffre(&self) -> Coffre {
        Coffre::at(&self.config.coffre.key_file)
    }
}

/// To the second, so that stored times sort as text.
pub fn now() -> Timestamp {
    Timestamp::constant(Timestamp::now().as_second(), 0)
}
