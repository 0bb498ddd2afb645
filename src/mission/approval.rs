//! The terms that an operatrice countersigns, and the check of a launch against them.

use anyhow::{Result, ensure};

use super::draft::{self, Limits};
use crate::name::Name;
use crate::sceau::{self, Statement};
use crate::teinte::Teinte;

/// Everything that one approval covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terms {
    pub mission: i64,
    pub revision: u32,
    pub sha256: String,
    pub teinte: Teinte,
    pub bee: Name,
    pub limits: Limits,
}

impl Terms {
    /// The document that gets sealed. A stored format: launches compare it byte for byte.
    pub fn document(&self) -> String {
        let Self { mission, revision, sha256, teinte, bee, limits: Limits { cycles, minutes } } = self;
        format!(
            "format = 1\nmission = {mission}\nrevision = {revision}\nsha256 = \"{sha256}\"\n\
             teinte = \"{teinte}\"\nbee = \"{bee}\"\ncycles = {cycles}\nminutes = {minutes}\n"
        )
    }

    /// Stands for the terms on the review screen, and in the request that approves them.
    pub fn digest(&self) -> String {
        sceau::sha256(self.document())
    }
}

/// A document, with the statement of the seal that it passed.
pub struct Sealed {
    pub text: String,
    pub statement: Statement,
}

/// A mission that may start one cycle. Its text is the very bytes whose seal was checked.
pub struct Verified {
    orders: String,
    terms: Terms,
    run: u32,
}

impl Verified {
    /// `run` counts from 1. `closed` says that an earlier run of this revision ended the mission.
    pub fn check(mission: Sealed, approval: Sealed, terms: Terms, run: u32, closed: bool) -> Result<Self> {
        let approver = &approval.statement.author;
        ensure!(
            approver.starts_with("operatrice:"),
            "its approval was signed by {approver}, not an operatrice"
        );
        ensure!(
            mission.statement.sha256 == terms.sha256 && mission.statement.teinte == terms.teinte,
            "its text is not the text that was proposed"
        );
        ensure!(approval.text == terms.document(), "its approval is for another text, bee or limits");
        ensure!(run <= terms.limits.cycles && !closed, "its approval does not cover run {run}");
        Ok(Self { orders: draft::split(&mission.text)?.1.trim().to_owned(), terms, run })
    }

    pub fn orders(&self) -> &str {
        &self.orders
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn run(&self) -> u32 {
        self.run
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sceau::{Kind, Subject};

    const TEXT: &str = "+++\ncycles = 2\n+++\nGo.\n";

    fn sealed(text: &str, author: &str) -> Sealed {
        let statement = Statement {
            subject: Subject { ruche: "r".into(), kind: Kind::Mission, id: "1".into(), revision: 1 },
            author: author.into(),
            key: String::new(),
            teinte: Teinte::None,
            sealed: jiff::Timestamp::UNIX_EPOCH,
            sha256: sceau::sha256(text),
        };
        Sealed { text: text.into(), statement }
    }

    fn terms() -> Terms {
        let (bee, limits) = ("scribe".parse().unwrap(), Limits { cycles: 2, minutes: 5 });
        Terms { mission: 1, revision: 1, sha256: sceau::sha256(TEXT), teinte: Teinte::None, bee, limits }
    }

    fn check(text: &str, approver: &str, asked: Terms, run: u32, closed: bool) -> Result<Verified> {
        Verified::check(sealed(text, "bee:a"), sealed(&terms().document(), approver), asked, run, closed)
    }

    #[test]
    fn the_approved_terms_launch() {
        assert_eq!(check(TEXT, "operatrice:ops", terms(), 2, false).unwrap().orders(), "Go.");
    }

    #[test]
    fn nothing_else_does() {
        let other_bee = Terms { bee: "veille".parse().unwrap(), ..terms() };
        let longer = Terms { limits: Limits { cycles: 2, minutes: 6 }, ..terms() };
        assert!(check(TEXT, "operatrice:ops", other_bee, 1, false).is_err());
        assert!(check(TEXT, "operatrice:ops", longer, 1, false).is_err());
        assert!(check("Other.", "operatrice:ops", terms(), 1, false).is_err());
        assert!(check(TEXT, "bee:scribe", terms(), 1, false).is_err());
        assert!(check(TEXT, "operatrice:ops", terms(), 3, false).is_err());
        assert!(check(TEXT, "operatrice:ops", terms(), 2, true).is_err());
    }
}
