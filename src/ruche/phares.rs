//! Phares. They are instructions, so each is sealed by the operatrice who sent it.

use anyhow::{Context, Result, ensure};
use rusqlite::{Row, params};

use super::database::{json, optional_word};
use super::{Ruche, now};
use crate::base::name::Name;
use crate::model::horizon;
use crate::model::ids::PhareId;
use crate::model::records::{Phare, PhareState};
use crate::model::sceau::Kind;
use crate::model::teinte::Teinte;

const STANDING: &str = "SELECT *, (
        SELECT json_group_array(name) FROM bees
        WHERE name = IFNULL(p.bee, name) AND NOT EXISTS (SELECT 1 FROM deliveries WHERE phare = p.id AND bee = name)
    ) AS queued_for FROM phares p WHERE removed IS NULL";

impl Ruche {
    pub fn add_phare(&self, bee: Option<&Name>, text: &str, author: &str) -> Result<Phare> {
        self.atomically(|| {
            let (sql, created) =
                ("INSERT INTO phares (bee, text, author, created) VALUES (?, ?, ?, ?)", now());
            self.change(sql, params![bee.map(|name| &**name), text, author, created])?;
            let phare = self.phare(PhareId(self.db.last_insert_rowid()))?;
            self.seal(self.subject(Kind::Phare, phare.id, 1), &document(&phare), Teinte::NONE, author)?;
            Ok(phare)
        })
    }

    pub fn remove_phare(&self, id: PhareId) -> Result<()> {
        self.change("UPDATE phares SET removed = ? WHERE id = ?", params![now(), id]).map(drop)
    }

    pub fn mark_delivered(&self, phare: PhareId, bee: &Name) -> Result<()> {
        self.change("INSERT OR IGNORE INTO deliveries VALUES (?, ?)", params![phare, &**bee]).map(drop)
    }

    pub fn phare(&self, id: PhareId) -> Result<Phare> {
        self.row(&format!("{STANDING} AND id = ?"), [id], read)?
            .with_context(|| format!("there is no Phare {id}; see `opencomb phare list`"))
    }

    /// Those that stand, oldest first.
    pub fn phares(&self) -> Result<Vec<Phare>> {
        self.rows(&format!("{STANDING} ORDER BY id"), [], read)
    }

    pub fn phares_of(&self, bee: &Name) -> Result<Vec<Phare>> {
        self.rows(&format!("{STANDING} AND IFNULL(bee, ?1) = ?1 ORDER BY id"), [&**bee], read)
    }

    /// A Phare is never dropped, so their budget cannot shrink under them.
    pub fn check_phares_fit(&self, budget: usize) -> Result<()> {
        let phares = self.phares()?;
        for bee in phares.iter().map(|phare| &phare.bee) {
            let theirs = phares.iter().filter(|phare| phare.bee.is_none() || phare.bee == *bee);
            let used = horizon::used(theirs.map(|phare| phare.text.as_str()));
            ensure!(used <= budget, "the Phares that stand take {used} characters; withdraw some first");
        }
        Ok(())
    }

    pub fn verify_phares(&self, phares: &[Phare]) -> Result<()> {
        for phare in phares {
            let sealed = self.unseal(&self.subject(Kind::Phare, phare.id, 1), Self::held_key)?;
            let genuine =
                sealed.text == document(phare) && sealed.statement.author.starts_with("operatrice:");
            ensure!(genuine, "Phare {} is not the one that an operatrice sealed", phare.id);
        }
        Ok(())
    }
}

/// A stored format: launches compare it byte for byte.
fn document(phare: &Phare) -> String {
    format!("+++\nformat = 1\nbee = \"{}\"\n+++\n{}\n", phare.bee.as_deref().unwrap_or("*"), phare.text)
}

fn read(row: &Row) -> Result<Phare> {
    let queued_for: Vec<Name> = json(row, "queued_for")?;
    Ok(Phare {
        id: row.get("id")?,
        state: if queued_for.is_empty() { PhareState::Delivered } else { PhareState::Queued },
        queued_for,
        bee: optional_word(row, "bee")?,
        text: row.get("text")?,
        author: row.get("author")?,
        created: row.get("created")?,
    })
}
