//! Bees: their settings, pauses, sessions and folders.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rusqlite::{Row, params};
use serde_json::to_string;

use super::database::{list, optional_word, word};
use super::{Ruche, now};
use crate::disk;
use crate::name::Name;
use crate::protocol::{Bee, BeeSettings, BeeState, CycleState, Role};

/// A brain's own conversation, which the next cycle resumes.
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub id: String,
    /// The brain reports a running total; this much of it belongs to earlier cycles.
    pub cost: f64,
    /// The number of the last Horizon entry that the session has been given.
    pub seen: u64,
}

impl Ruche {
    pub fn bees(&self) -> Result<Vec<Bee>> {
        self.rows("SELECT * FROM bees ORDER BY name", [], |row| self.read_bee(row))
    }

    pub fn bee(&self, name: &Name) -> Result<Bee> {
        self.row("SELECT * FROM bees WHERE name = ?", [&**name], |row| self.read_bee(row))?
            .with_context(|| format!("there is no bee `{name}`; see `opencomb bee list`"))
    }

    pub fn add_bee(&self, name: &Name, settings: &BeeSettings) -> Result<()> {
        // A crash may have left the folders of an earlier bee of this name.
        self.retire_folders(name)?;
        disk::private_folder(&self.layout.home(name))?;
        disk::private_folder(&self.layout.workspace(name))?;
        self.save_bee(name, settings)
    }

    pub fn save_bee(&self, name: &Name, settings: &BeeSettings) -> Result<()> {
        let BeeSettings { brain, enclos, about, program, args, base_url, key, model, allow, open_to, walls } =
            settings;
        let program = program.as_ref().map(|path| path.display().to_string());
        let (args, allow, open_to) = (to_string(args)?, to_string(allow)?, to_string(open_to)?);
        self.change(
            "INSERT INTO bees (name, brain, enclos, about, program, args, base_url, key, model, allow, open_to, walls)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
             ON CONFLICT DO UPDATE SET session = IIF(brain = ?2, session, NULL), brain = ?2, enclos = ?3, about = ?4,
                 program = ?5, args = ?6, base_url = ?7, key = ?8, model = ?9, allow = ?10, open_to = ?11, walls = ?12",
            params![&**name, brain.to_string(), enclos.to_string(), about, program, args, base_url, key, model, allow, open_to, to_string(walls)?],
        )
        .map(drop)
    }

    pub fn set_paused(&self, name: &Name, by: Option<Role>) -> Result<()> {
        self.change(
            "UPDATE bees SET paused_by = ? WHERE name = ?",
            params![by.map(|role| role.to_string()), &**name],
        )
        .map(drop)
    }

    /// Its history stays, and its folders move to `removed/`, so that a new bee of that name starts clean.
    pub fn remove_bee(&self, name: &Name) -> Result<()> {
        self.atomically(|| {
            self.change(
                "UPDATE phares SET removed = ? WHERE bee = ? AND removed IS NULL",
                params![now(), &**name],
            )?;
            self.change("DELETE FROM bees WHERE name = ?", [&**name])
        })?;
        self.retire_folders(name)
    }

    pub fn session(&self, bee: &Name) -> Result<Option<Session>> {
        let sql =
            "SELECT session, session_cost, session_seen FROM bees WHERE name = ? AND session IS NOT NULL";
        self.row(sql, [&**bee], |row| Ok(Session { id: row.get(0)?, cost: row.get(1)?, seen: row.get(2)? }))
    }

    pub fn save_session(&self, bee: &Name, session: &Session) -> Result<()> {
        let sql = "UPDATE bees SET session = ?, session_cost = ?, session_seen = ? WHERE name = ?";
        self.change(sql, params![session.id, session.cost, session.seen, &**bee]).map(drop)
    }

    fn retire_folders(&self, name: &Name) -> Result<()> {
        let folders = [
            ("home", self.layout.home(name)),
            ("workspace", self.layout.workspace(name)),
            ("horizons", self.layout.horizons(name)),
        ];
        let destination =
            self.layout.root.join(format!("removed/{name}-{}", jiff::Timestamp::now().as_millisecond()));
        for (label, folder) in folders.iter().filter(|(_, folder)| folder.exists()) {
            disk::private_folder(&destination)?;
            fs::rename(folder, destination.join(label))
                .with_context(|| format!("cannot move {}", folder.display()))?;
        }
        Ok(())
    }

    fn read_bee(&self, row: &Row) -> Result<Bee> {
        let name = word(row, "name")?;
        let paused_by = optional_word(row, "paused_by")?;
        let last_cycle = row.get::<_, Option<i64>>("last_cycle")?.map(|id| self.cycle(id)).transpose()?;
        let flying = last_cycle.as_ref().is_some_and(|cycle| cycle.state == CycleState::Running);
        Ok(Bee {
            state: match (paused_by, flying) {
                (Some(_), _) => BeeState::Paused,
                (None, true) => BeeState::Flying,
                (None, false) => BeeState::Idle,
            },
            settings: BeeSettings {
                brain: word(row, "brain")?,
                enclos: word(row, "enclos")?,
                about: row.get("about")?,
                program: row.get::<_, Option<String>>("program")?.map(PathBuf::from),
                args: list(row, "args")?,
                base_url: row.get("base_url")?,
                key: row.get("key")?,
                model: row.get("model")?,
                allow: list(row, "allow")?,
                open_to: list(row, "open_to")?,
                walls: serde_json::from_str(&row.get::<_, String>("walls")?)?,
            },
            workspace: self.layout.workspace(&name),
            horizon_revision: row.get("horizon_revision")?,
            name,
            paused_by,
            last_cycle,
        })
    }
}
