//! Phares. They are instructions, so each is sealed by the operatrice who sent it.

use anyhow::{Context, Result, ensure};
use rusqlite::params;

use crate::base::name::Name;
use crate::model::author::Author;
use crate::model::horizon;
use crate::model::ids::{MissionId, PhareId};
use crate::model::records::{Phare, PhareState};
use crate::model::sceau::Kind;
use crate::model::teinte::Teinte;
use crate::ruche::database::{Database, json, optional_word};
use crate::ruche::row::Row;
use crate::ruche::seals::{Documents, Trust};

const STANDING: &str = "SELECT *, (
        SELECT json_group_array(name) FROM bees
        WHERE name = IFNULL(p.bee, name) AND NOT EXISTS (SELECT 1 FROM deliveries WHERE phare = p.id AND bee = name)
            AND (p.mission IS NULL OR name IN (SELECT bee FROM missions WHERE id = p.mission OR goal = p.mission))
    ) AS queued_for FROM phares p WHERE removed IS NULL";

#[derive(Clone, Copy)]
pub struct Phares<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) documents: Documents<'a>,
}

impl Phares<'_> {
    pub fn add(
        &self,
        bee: Option<&Name>,
        mission: Option<MissionId>,
        text: &str,
        author: &Author,
    ) -> Result<Phare> {
        self.db.atomically(|| {
            let (sql, created) = (
                "INSERT INTO phares (bee, mission, text, author, created) VALUES (?, ?, ?, ?, ?)",
                self.db.now(),
            );
            self.db.change(sql, params![bee.map(|name| &**name), mission, text, author, created])?;
            let phare = self.get(PhareId(self.db.last_id()))?;
            self.documents.seal(
                self.documents.subject(Kind::Phare, phare.id, 1),
                &document(&phare),
                Teinte::NONE,
                author,
            )?;
            Ok(phare)
        })
    }

    pub fn remove(&self, id: PhareId) -> Result<()> {
        self.db.change("UPDATE phares SET removed = ? WHERE id = ?", params![self.db.now(), id]).map(drop)
    }

    pub fn mark_delivered(&self, phare: PhareId, bee: &Name) -> Result<()> {
        self.db.change("INSERT OR IGNORE INTO deliveries VALUES (?, ?)", params![phare, &**bee]).map(drop)
    }

    pub fn get(&self, id: PhareId) -> Result<Phare> {
        self.db
            .row(&format!("{STANDING} AND id = ?"), [id], read)?
            .with_context(|| format!("there is no Phare {id}; see `opencomb phare list`"))
    }

    /// Those that stand, oldest first.
    pub fn standing(&self) -> Result<Vec<Phare>> {
        self.db.rows(&format!("{STANDING} ORDER BY id"), [], read)
    }

    pub fn of_bee(&self, bee: &Name) -> Result<Vec<Phare>> {
        self.db.rows(&format!("{STANDING} AND IFNULL(bee, ?1) = ?1 ORDER BY id"), [&**bee], read)
    }

    /// A Phare is never dropped, so their budget cannot shrink under them.
    pub fn check_fit(&self, budget: usize) -> Result<()> {
        let phares = self.standing()?;
        for bee in phares.iter().map(|phare| &phare.bee) {
            let theirs = phares.iter().filter(|phare| phare.bee.is_none() || phare.bee == *bee);
            let used = horizon::used(theirs.map(|phare| phare.text.as_str()));
            ensure!(used <= budget, "the Phares that stand take {used} characters; withdraw some first");
        }
        Ok(())
    }

    pub fn verify(&self, phares: &[Phare]) -> Result<()> {
        for phare in phares {
            let sealed =
                self.documents.unseal(&self.documents.subject(Kind::Phare, phare.id, 1), Trust::Held)?;
            let genuine =
                sealed.text == document(phare) && sealed.statement.author.starts_with("operatrice:");
            ensure!(genuine, "Phare {} is not the one that an operatrice sealed", phare.id);
        }
        Ok(())
    }
}

/// A stored format: launches compare it byte for byte.
fn document(phare: &Phare) -> String {
    let mission = phare.mission.map(|id| format!("mission = {id}\n")).unwrap_or_default();
    format!(
        "+++\nformat = 1\nbee = \"{}\"\n{mission}+++\n{}\n",
        phare.bee.as_deref().unwrap_or("*"),
        phare.text
    )
}

fn read(row: &Row) -> Result<Phare> {
    let queued_for: Vec<Name> = json(row, "queued_for")?;
    Ok(Phare {
        id: row.get("id")?,
        state: if queued_for.is_empty() { PhareState::Delivered } else { PhareState::Queued },
        queued_for,
        bee: optional_word(row, "bee")?,
        mission: row.get("mission")?,
        text: row.get("text")?,
        author: row.get("author")?,
        created: row.get("created")?,
    })
}
