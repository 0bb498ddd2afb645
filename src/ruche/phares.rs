//! Phares. They are instructions, so each is sealed by the operatrice who sent it.

use anyhow::{Result, ensure};
use rusqlite::{Row, params};

use super::database::optional_word;
use super::{Ruche, now};
use crate::name::Name;
use crate::protocol::Phare;
use crate::sceau::Kind;
use crate::teinte::Teinte;

impl Ruche {
    pub fn add_phare(&self, bee: Option<&Name>, text: &str, author: &str) -> Result<Phare> {
        self.atomically(|| {
            let (sql, created) =
                ("INSERT INTO phares (bee, text, author, created) VALUES (?, ?, ?, ?)", now());
            self.change(sql, params![bee.map(|name| &**name), text, author, created])?;
            let id = self.db.last_insert_rowid();
            let phare = Phare {
                id,
                state: STANDING.to_owned(),
                bee: bee.cloned(),
                text: text.to_owned(),
                author: author.to_owned(),
                created,
            };
            self.seal(self.subject(Kind::Phare, id, 1), &document(&phare), Teinte::None, author)?;
            Ok(phare)
        })
    }

    pub fn remove_phare(&self, id: i64) -> Result<()> {
        let removed = self
            .change("UPDATE phares SET removed = ? WHERE id = ? AND removed IS NULL", params![now(), id])?;
        ensure!(removed, "there is no Phare {id}; see `opencomb phare list`");
        Ok(())
    }

    /// Those that stand, oldest first.
    pub fn phares(&self) -> Result<Vec<Phare>> {
        self.rows("SELECT * FROM phares WHERE removed IS NULL ORDER BY id", [], read)
    }

    pub fn phares_of(&self, bee: &Name) -> Result<Vec<Phare>> {
        self.rows(
            "SELECT * FROM phares WHERE removed IS NULL AND IFNULL(bee, ?1) = ?1 ORDER BY id",
            [&**bee],
            read,
        )
    }

    /// The bee's Phares, once each has passed its seal.
    pub fn verified_phares(&self, bee: &Name) -> Result<Vec<Phare>> {
        let phares = self.phares_of(bee)?;
        for phare in &phares {
            let sealed = self.unseal(&self.subject(Kind::Phare, phare.id, 1), Self::held_key)?;
            let genuine =
                sealed.text == document(phare) && sealed.statement.author.starts_with("operatrice:");
            ensure!(genuine, "Phare {} is not the one that an operatrice sealed", phare.id);
        }
        Ok(phares)
    }
}

const STANDING: &str = "standing";

/// A stored format: launches compare it byte for byte.
fn document(phare: &Phare) -> String {
    format!("+++\nformat = 1\nbee = \"{}\"\n+++\n{}\n", phare.bee.as_deref().unwrap_or("*"), phare.text)
}

fn read(row: &Row) -> Result<Phare> {
    Ok(Phare {
        id: row.get("id")?,
        state: STANDING.to_owned(),
        bee: optional_word(row, "bee")?,
        text: row.get("text")?,
        author: row.get("author")?,
        created: row.get("created")?,
    })
}
