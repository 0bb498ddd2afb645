//! An open ruche. It only hands out the repositories, which do the work.

use std::cell::RefCell;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::coffre::Coffre;
use super::config::Config;
use super::database::Database;
use super::db::{
    ActivityLog, Alerts, Approvals, Archive, Bees, CellRecords, Chains, Clock, Clones, Cycles, Deliveries,
    Horizons, HostRequests, Issues, Missions, Phares, Plans, Projects, Questions, Queue, Recaps, Releases,
    RemovedLogs, Results, Roles, Secrets, Spendings, Steps, Swarmlets, Teintes, Unsaved,
};
use super::disk_space::RESERVE;
use super::failures::lacks_room;
use super::layout::Layout;
use super::rekey;
use super::seals::{Documents, Journal, Signers};
use crate::base::{disk, random};

pub struct Ruche {
    pub layout: Layout,
    pub config: Config,
    pub db: Database,
    pub id: String,
    unsaved: RefCell<Unsaved>,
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
        Database::open(&layout.database())?.change("REPLACE INTO ruche (rowid, id) VALUES (1, ?)", [&id])?;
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
        let ruche = Self::with(layout, Database::open)?;
        rekey::settle(ruche.signers())?;
        // On a full disk it is written once there is room.
        ruche.signers().export().or_else(|error| if lacks_room(&error) { Ok(()) } else { Err(error) })?;
        Ok(ruche)
    }

    /// For checks that need no supervisor, and may run beside one.
    pub fn open_read_only(layout: Layout) -> Result<Self> {
        let mut ruche = Self::with(layout, Database::open_read_only)?;
        if rekey::is_committed(ruche.signers()) {
            ruche.config.coffre.key_file = ruche.coffre().next();
        }
        Ok(ruche)
    }

    fn with(layout: Layout, open: fn(&Path) -> Result<Database>) -> Result<Self> {
        let config = Config::load(&layout)?;
        let path = layout.database();
        let unreadable = || format!("cannot open {}", path.display());
        ensure!(path.exists(), "{} is missing; put it back from a backup", path.display());
        let db = open(&path).with_context(unreadable)?;
        let id = db.value("SELECT id FROM ruche", []).with_context(unreadable)?.with_context(unreadable)?;
        Ok(Self { layout, config, id, db, unsaved: RefCell::default() })
    }

    pub fn coffre(&self) -> Coffre {
        self.signers().coffre()
    }

    pub fn signers(&self) -> Signers<'_> {
        Signers { db: &self.db, layout: &self.layout, key_file: &self.config.coffre.key_file }
    }

    pub fn documents(&self) -> Documents<'_> {
        Documents { db: &self.db, layout: &self.layout, signers: self.signers(), ruche_id: &self.id }
    }

    pub fn journal(&self) -> Journal<'_> {
        Journal { db: &self.db, signers: self.signers(), ruche_id: &self.id }
    }

    pub fn activity(&self) -> ActivityLog<'_> {
        ActivityLog { db: &self.db }
    }

    pub fn alerts(&self) -> Alerts<'_> {
        Alerts { db: &self.db, journal: self.journal(), unsaved: &self.unsaved }
    }

    pub fn approvals(&self) -> Approvals<'_> {
        Approvals { missions: self.missions() }
    }

    pub fn archive(&self) -> Archive<'_> {
        Archive { db: &self.db }
    }

    pub fn bees(&self) -> Bees<'_> {
        Bees { db: &self.db, layout: &self.layout }
    }

    pub fn cell_records(&self) -> CellRecords<'_> {
        CellRecords { db: &self.db }
    }

    pub fn clock(&self) -> Clock<'_> {
        Clock { db: &self.db }
    }

    pub fn chains(&self) -> Chains<'_> {
        Chains { db: &self.db, layout: &self.layout, documents: self.documents() }
    }

    pub fn clones(&self) -> Clones<'_> {
        Clones { db: &self.db }
    }

    pub fn cycles(&self) -> Cycles<'_> {
        Cycles { db: &self.db }
    }

    pub fn deliveries(&self) -> Deliveries<'_> {
        Deliveries { db: &self.db }
    }

    pub fn horizons(&self) -> Horizons<'_> {
        Horizons { db: &self.db, config: &self.config, chains: self.chains() }
    }

    pub fn host_requests(&self) -> HostRequests<'_> {
        HostRequests { db: &self.db }
    }

    pub fn issues(&self) -> Issues<'_> {
        Issues { missions: self.missions() }
    }

    pub fn missions(&self) -> Missions<'_> {
        Missions { db: &self.db, layout: &self.layout, documents: self.documents() }
    }

    pub fn phares(&self) -> Phares<'_> {
        Phares { db: &self.db, documents: self.documents() }
    }

    pub fn plans(&self) -> Plans<'_> {
        Plans { missions: self.missions() }
    }

    pub fn projects(&self) -> Projects<'_> {
        Projects { db: &self.db, documents: self.documents() }
    }

    pub fn questions(&self) -> Questions<'_> {
        Questions { db: &self.db }
    }

    pub fn queue(&self) -> Queue<'_> {
        Queue { db: &self.db }
    }

    pub fn recaps(&self) -> Recaps<'_> {
        Recaps { db: &self.db }
    }

    pub fn releases(&self) -> Releases<'_> {
        Releases { db: &self.db, layout: &self.layout, documents: self.documents() }
    }

    pub fn removed_logs(&self) -> RemovedLogs<'_> {
        RemovedLogs { db: &self.db, layout: &self.layout }
    }

    pub fn results(&self) -> Results<'_> {
        Results { db: &self.db, layout: &self.layout }
    }

    pub fn roles(&self) -> Roles<'_> {
        Roles { db: &self.db }
    }

    pub fn secrets(&self) -> Secrets<'_> {
        Secrets { db: &self.db, signers: self.signers() }
    }

    pub fn spending(&self) -> Spendings<'_> {
        Spendings { db: &self.db }
    }

    pub fn steps(&self) -> Steps<'_> {
        Steps { missions: self.missions() }
    }

    pub fn swarmlets(&self) -> Swarmlets<'_> {
        Swarmlets { db: &self.db, layout: &self.layout, documents: self.documents() }
    }

    pub fn teintes(&self) -> Teintes<'_> {
        Teintes { db: &self.db }
    }
}
