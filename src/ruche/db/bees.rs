//! Bees: their settings, pauses, sessions and folders.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rusqlite::{ToSql, params};
use serde_json::to_string;

use super::cycles::Cycles;
use crate::base::disk;
use crate::base::name::Name;
use crate::brain;
use crate::model::ids::CycleId;
use crate::model::records::{Bee, BeeSettings, BeeState, Cycle, CycleState, Role};
use crate::model::teinte::Teinte;
use crate::model::vitals::Condition;
use crate::ruche::database::{Database, json, optional_word, word};
use crate::ruche::layout::Layout;
use crate::ruche::row::Row;

/// A brain's own conversation, which the next cycle resumes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Session {
    pub id: String,
    /// The brain reports a running total; this much of it belongs to earlier cycles.
    pub cost: f64,
    /// The tokens that `cost` is for.
    pub tokens: u64,
    /// The number of the last Horizon entry that the session has been given.
    pub seen: u64,
    /// The characters of its conversation, as the model last got it.
    pub size: usize,
    /// The weight of its cycles that ended without a total, whose cost will be in the next one.
    pub unsettled: f64,
    /// Of all that its system prompt is made from. Empty for a session of a release that kept none.
    pub digest: String,
    /// The newest Phare when it began. Later ones are not in its system prompt.
    pub last_phare: i64,
}

#[derive(Clone, Copy)]
pub struct Bees<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
}

impl Bees<'_> {
    pub fn list(&self) -> Result<Vec<Bee>> {
        let cycles = Cycles { db: self.db };
        let mut last: HashMap<_, _> =
            cycles.last_of_each_bee()?.into_iter().map(|cycle| (cycle.id, cycle)).collect();
        self.db.rows("SELECT * FROM bees ORDER BY name", [], |row| {
            self.read(row, |id| last.remove(&id).map_or_else(|| cycles.get(id), Ok))
        })
    }

    pub fn names(&self) -> Result<Vec<Name>> {
        self.db.rows("SELECT name FROM bees", [], |row| word(row, "name"))
    }

    pub fn get(&self, name: &Name) -> Result<Bee> {
        self.db
            .row("SELECT * FROM bees WHERE name = ?", [&**name], |row| {
                self.read(row, |id| Cycles { db: self.db }.get(id))
            })?
            .with_context(|| format!("there is no bee `{name}`; see `opencomb bee list`"))
    }

    pub fn one_or_all(&self, name: Option<&Name>) -> Result<Vec<Bee>> {
        name.map_or_else(|| self.list(), |name| Ok(vec![self.get(name)?]))
    }

    pub fn add(&self, name: &Name, settings: &BeeSettings) -> Result<()> {
        // A crash may have left the folders of an earlier bee of this name.
        self.retire_folders(name, true)?;
        self.renew_folders(name)?;
        self.save(name, settings)
    }

    pub fn save(&self, name: &Name, settings: &BeeSettings) -> Result<()> {
        let BeeSettings {
            brain,
            enclos,
            about,
            program,
            args,
            base_url,
            key,
            key_is_login: _,
            model,
            login,
            allow,
            open_to,
            walls,
            allowance,
        } = settings;
        let [program, login] =
            [program, login].map(|path| path.as_ref().map(|path| path.display().to_string()));
        let (args, allow, open_to) = (to_string(args)?, to_string(allow)?, to_string(open_to)?);
        self.db.change(
            "INSERT INTO bees (name, brain, enclos, about, program, args, base_url, key, model, allow, open_to, walls, allowance, login)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)
             ON CONFLICT DO UPDATE SET session = IIF(brain = ?2, session, NULL), brain = ?2, enclos = ?3, about = ?4,
                 program = ?5, args = ?6, base_url = ?7, key = ?8, model = ?9, allow = ?10, open_to = ?11, walls = ?12, allowance = ?13, login = ?14",
            params![&**name, brain.to_string(), enclos.to_string(), about, program, args, base_url, key, model, allow, open_to, to_string(walls)?, to_string(allowance)?, login],
        )
        .map(drop)
    }

    pub fn set_paused(&self, name: &Name, by: Option<Role>) -> Result<()> {
        self.set("paused_by", name, by.map(|role| role.to_string()))
    }

    /// Its history stays. `retire_folders` should follow the commit.
    pub fn remove(&self, name: &Name) -> Result<()> {
        self.db.atomically(|| {
            self.db.change(
                "UPDATE phares SET removed = ? WHERE bee = ? AND removed IS NULL",
                params![self.db.now(), &**name],
            )?;
            // A later bee of that name must not find them.
            self.db.change("UPDATE archive SET bee = bee || ' (removed)' WHERE bee = ?", [&**name])?;
            self.db.change("UPDATE runs SET by = by || ' (removed)' WHERE by = 'bee:' || ?", [&**name])?;
            self.db.change("DELETE FROM bees WHERE name = ?", [&**name]).map(drop)
        })
    }

    pub fn session(&self, bee: &Name) -> Result<Option<Session>> {
        let sql = "SELECT session, session_cost, session_seen, session_size, session_unsettled, session_tokens, session_digest, session_last_phare FROM bees WHERE name = ? AND session IS NOT NULL";
        self.db.row(sql, [&**bee], |row| {
            Ok(Session {
                id: row.get(0)?,
                cost: row.get(1)?,
                seen: row.get(2)?,
                size: row.get(3)?,
                unsettled: row.get(4)?,
                tokens: row.get(5)?,
                digest: row.get(6)?,
                last_phare: row.get(7)?,
            })
        })
    }

    pub fn save_session(&self, bee: &Name, session: &Session) -> Result<()> {
        let sql = "UPDATE bees SET session = ?, session_cost = ?, session_seen = ?, session_size = ?, session_unsettled = ?, session_tokens = ?, session_digest = ?, session_last_phare = ? WHERE name = ?";
        self.db
            .change(
                sql,
                params![
                    session.id,
                    session.cost,
                    session.seen,
                    session.size,
                    session.unsettled,
                    session.tokens,
                    session.digest,
                    session.last_phare,
                    &**bee
                ],
            )
            .map(drop)
    }

    pub fn forget_session(&self, bee: &Name) -> Result<()> {
        self.db.atomically(|| {
            self.db.change("DELETE FROM notice_placements WHERE bee = ?", [&**bee])?;
            self.set("session", bee, None::<String>)
        })
    }

    /// Where the door has put notices into its conversations, as JSON.
    pub fn placements(&self, bee: &Name) -> Result<Option<String>> {
        self.db.row("SELECT placements FROM notice_placements WHERE bee = ?", [&**bee], |row| Ok(row.get(0)?))
    }

    pub fn save_placements(&self, bee: &Name, placements: &str) -> Result<()> {
        self.db
            .change("INSERT OR REPLACE INTO notice_placements VALUES (?, ?)", [&**bee, placements])
            .map(drop)
    }

    pub fn set_teinte(&self, bee: &Name, teinte: &Teinte) -> Result<()> {
        self.set("teinte", bee, to_string(teinte)?)
    }

    /// Moves all that the bee could write to `removed/`, and gives it empty folders.
    pub fn renew_folders(&self, name: &Name) -> Result<()> {
        self.retire_folders(name, false)?;
        disk::private_folder(&self.layout.home(name))?;
        disk::private_folder(&self.layout.workspace(name))
    }

    pub fn set_compacting(&self, bee: &Name, folding: bool) -> Result<()> {
        self.set("folding", bee, folding)
    }

    pub fn interrupt_compactions(&self) -> Result<()> {
        self.db.change("UPDATE bees SET folding = 0 WHERE folding", []).map(drop)
    }

    pub fn condition(&self, bee: &Name) -> Result<Condition> {
        Ok(self
            .db
            .row("SELECT condition FROM bees WHERE name = ?", [&**bee], |row| json(row, "condition"))?
            .unwrap_or_default())
    }

    pub fn set_condition(&self, bee: &Name, condition: &Condition) -> Result<()> {
        self.set("condition", bee, to_string(condition)?)
    }

    /// What its tokens cost by weight, the last time that its brain said; 0 before then.
    pub fn rate(&self, bee: &Name) -> Result<f64> {
        Ok(self
            .db
            .row("SELECT rate FROM bees WHERE name = ?", [&**bee], |row| Ok(row.get(0)?))?
            .unwrap_or_default())
    }

    pub fn set_rate(&self, bee: &Name, rate: f64) -> Result<()> {
        self.set("rate", bee, rate)
    }

    fn set(&self, column: &str, bee: &Name, value: impl ToSql) -> Result<()> {
        self.db
            .change(
                &format!("UPDATE bees SET {column} = ?1 WHERE name = ?2 AND {column} IS NOT ?1"),
                params![value, &**bee],
            )
            .map(drop)
    }

    /// Moves them to `removed/`, so that a new bee of that name starts clean.
    pub fn retire_folders(&self, name: &Name, with_memory: bool) -> Result<()> {
        let mut folders = self.db.rows(
            "SELECT id FROM missions WHERE bee = ?1 AND cargo ->> 'repo' IS NOT NULL
             UNION ALL SELECT id FROM missions WHERE bee = ?1 AND project IS NOT NULL AND clone != 'absent'",
            [&**name],
            |row| row.get(0).map(|id| (format!("clone-{id}"), self.layout.clones(id))).map_err(Into::into),
        )?;
        folders.extend([
            ("check-caches".to_owned(), self.layout.check_caches(name)),
            ("home".to_owned(), self.layout.home(name)),
            ("workspace".to_owned(), self.layout.workspace(name)),
        ]);
        folders.extend(with_memory.then(|| ("horizons".to_owned(), self.layout.horizons(name))));
        let destination = self.layout.removed(name);
        for (label, folder) in folders.iter().filter(|(_, folder)| folder.exists()) {
            disk::private_folder(&destination)?;
            fs::rename(folder, destination.join(label))
                .with_context(|| format!("cannot move {}", folder.display()))?;
        }
        Ok(())
    }

    fn read(&self, row: &Row, cycle: impl FnOnce(CycleId) -> Result<Cycle>) -> Result<Bee> {
        let name = word(row, "name")?;
        let paused_by = optional_word(row, "paused_by")?;
        let last_cycle = row.get::<_, Option<CycleId>>("last_cycle")?.map(cycle).transpose()?;
        let flying = last_cycle.as_ref().is_some_and(|cycle| cycle.state == CycleState::Running);
        let rest = json::<Condition>(row, "condition")?.rest(self.db.now()).cloned();
        let mut bee = Bee {
            state: match &rest {
                _ if paused_by.is_some() => BeeState::Paused,
                _ if flying => BeeState::Flying,
                _ if row.get("folding")? => BeeState::Folding,
                Some(rest) if rest.until.is_some() => BeeState::Resting,
                Some(_) => BeeState::Asleep,
                None => BeeState::Idle,
            },
            settings: BeeSettings {
                brain: word(row, "brain")?,
                enclos: word(row, "enclos")?,
                about: row.get("about")?,
                program: row.get::<_, Option<String>>("program")?.map(PathBuf::from),
                args: json(row, "args")?,
                base_url: row.get("base_url")?,
                key: row.get("key")?,
                key_is_login: false,
                model: row.get("model")?,
                login: row.get::<_, Option<String>>("login")?.map(PathBuf::from),
                allow: json(row, "allow")?,
                open_to: json(row, "open_to")?,
                walls: json(row, "walls")?,
                allowance: json(row, "allowance")?,
            },
            workspace: self.layout.workspace(&name),
            horizon_revision: row.get("horizon_revision")?,
            carnet_revision: row.get("carnet_revision")?,
            rest,
            teinte: json(row, "teinte")?,
            name,
            paused_by,
            last_cycle,
        };
        if let Some(key) = brain::model_access(&bee.settings).and_then(|access| access.key) {
            let marked =
                self.db.row("SELECT 1 FROM secrets WHERE name = ? AND is_login", [key], |_| Ok(()))?;
            bee.settings.key_is_login = marked.is_some();
        }
        Ok(bee)
    }
}
