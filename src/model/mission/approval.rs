//! The terms that an operatrice countersigns, and the check of a launch against them.

use anyhow::{Context, Result, ensure};

use super::{Attachments, Limits, ProjectTerms, Tally, front_matter};
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::model::sceau::{self, Statement};
use crate::model::teinte::Teinte;

/// Everything that one approval covers.
#[derive(Clone, Debug, PartialEq)]
pub struct Terms {
    pub mission: MissionId,
    pub revision: u32,
    pub sha256: String,
    pub teinte: Teinte,
    pub bee: Name,
    pub limits: Limits,
    pub cargo: Attachments,
}

impl Terms {
    /// The document that gets sealed. A stored format: launches compare it byte for byte.
    pub fn document(&self) -> String {
        let Self { mission, revision, sha256, teinte, bee, limits, cargo } = self;
        let Limits { cycles, minutes, retries, schedule, tokens, dollars, may_idle, mends } = limits;
        // A JSON string is a TOML string too.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let mut text = format!(
            "format = 1\nmission = {mission}\nrevision = {revision}\nsha256 = \"{sha256}\"\nteinte = \"{teinte}\"\n\
             bee = \"{bee}\"\ncycles = {cycles}\nminutes = {minutes}\nretries = {retries}\n"
        );
        text.extend(schedule.iter().map(|schedule| format!("schedule = {}\n", quoted(schedule))));
        text.extend(tokens.map(|tokens| format!("tokens = {tokens}\n")));
        text.extend(dollars.map(|dollars| format!("dollars = {dollars}\n")));
        text.extend(may_idle.then_some("may_idle = true\n"));
        text.extend(mends.map(|mends| format!("mends = {mends}\n")));
        for file in &cargo.files {
            text +=
                &format!("\n[[file]]\npath = {}\nsha256 = {}\n", quoted(&file.path), quoted(&file.sha256));
        }
        if let Some(repo) = &cargo.repo {
            let [path, base, sha256] = [&repo.path, &repo.base, &repo.sha256].map(|value| quoted(value));
            text += &format!("\n[repo]\npath = {path}\nbase = {base}\nsha256 = {sha256}\n");
            text.extend(repo.supplies.iter().map(|supplies| format!("supplies = {}\n", quoted(supplies))));
        }
        if let Some(ProjectTerms { id, name, branch, base, after, team }) = &cargo.project {
            text += &format!("\n[project]\nid = {id}\nname = \"{name}\"\nbranch = {}\n", quoted(branch));
            text.extend(base.iter().map(|base| format!("base = {}\n", quoted(base))));
            let after: Vec<_> = after.iter().map(MissionId::to_string).collect();
            text.extend((!after.is_empty()).then(|| format!("after = [{}]\n", after.join(", "))));
            let team: Vec<_> = team.iter().map(|bee| quoted(bee)).collect();
            text.extend((!team.is_empty()).then(|| format!("team = [{}]\n", team.join(", "))));
        }
        text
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
#[derive(Clone)]
pub struct Verified {
    orders: String,
    terms: Terms,
    run: u32,
    teinte: Teinte,
}

impl Verified {
    /// `closed` says that a round of this revision has ended. Only a schedule covers another.
    pub fn check(
        mission: Sealed,
        approval: Sealed,
        terms: Terms,
        tally: Tally,
        closed: bool,
    ) -> Result<Self> {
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
        let orders = front_matter::split(&mission.text)?.1.trim().to_owned();
        Self::for_next_run(orders, terms.teinte.clone(), terms, tally, closed)
    }

    /// For orders whose seal and approval have been checked. A step's are those of its plan.
    pub(in crate::model) fn for_next_run(
        orders: String,
        teinte: Teinte,
        terms: Terms,
        tally: Tally,
        closed: bool,
    ) -> Result<Self> {
        let run = terms.limits.next_run(tally).filter(|_| !closed || terms.limits.schedule.is_some());
        let run = run.with_context(|| format!("its approval does not cover run {}", tally.runs + 1))?;
        Ok(Self { orders, teinte, terms, run })
    }

    /// An adoption is a second signature on the same terms, and a document of another kind than the approval.
    pub fn adopted(self, adoption: &Sealed) -> Result<Self> {
        let by = &adoption.statement.author;
        ensure!(
            by.starts_with("operatrice:") && adoption.text == self.terms.document(),
            "its adoption is not an operatrice's, of this text"
        );
        Ok(Self { teinte: self.teinte.adopted(by), ..self })
    }

    /// One round of a verified schedule, which is a mission of its own under the schedule's approval.
    pub fn into_round(self, mission: MissionId, revision: u32) -> Self {
        let limits = Limits { schedule: None, ..self.terms.limits };
        Self { terms: Terms { mission, revision, limits, ..self.terms }, ..self }
    }

    pub fn teinte(&self) -> &Teinte {
        &self.teinte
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
    use crate::model::sceau::{Kind, Subject};

    const TEXT: &str = "+++\ncycles = 2\n+++\nGo.\n";

    fn sealed(text: &str, author: &str) -> Sealed {
        let statement = Statement {
            subject: Subject { ruche: "r".into(), kind: Kind::Mission, id: "1".into(), revision: 1 },
            author: author.into(),
            key: String::new(),
            teinte: Teinte::NONE,
            sealed: jiff::Timestamp::UNIX_EPOCH,
            sha256: sceau::sha256(text),
        };
        Sealed { text: text.into(), statement }
    }

    fn terms() -> Terms {
        let (bee, limits) = ("scribe".parse().unwrap(), Limits::example());
        Terms {
            mission: MissionId(1),
            revision: 1,
            sha256: sceau::sha256(TEXT),
            teinte: Teinte::NONE,
            bee,
            limits,
            cargo: Attachments::default(),
        }
    }

    fn check(text: &str, approver: &str, asked: Terms, run: u32, closed: bool) -> Result<Verified> {
        Verified::check(
            sealed(text, "bee:a"),
            sealed(&terms().document(), approver),
            asked,
            Tally { runs: run - 1, failed: 0 },
            closed,
        )
    }

    #[test]
    fn the_approved_terms_launch() {
        assert_eq!(check(TEXT, "operatrice:ops", terms(), 2, false).unwrap().orders(), "Go.");
    }

    #[test]
    fn mends_are_in_the_document_only_when_they_were_stated() {
        let stated = Terms { limits: Limits { mends: Some(2), ..Limits::example() }, ..terms() };
        assert_eq!(stated.document(), terms().document() + "mends = 2\n");
    }

    #[test]
    fn a_text_that_only_an_earlier_release_accepted_still_launches() {
        let text = "---\ncycles = 2\n---\n# Go\ndollars = 1\n";
        let terms = Terms { sha256: sceau::sha256(text), ..terms() };
        let (mission, approval) = (sealed(text, "bee:a"), sealed(&terms.document(), "operatrice:ops"));
        let verified = Verified::check(mission, approval, terms, Tally::default(), false).unwrap();
        assert_eq!(verified.orders(), "# Go\ndollars = 1");
    }

    #[test]
    fn nothing_else_does() {
        let other_bee = Terms { bee: "veille".parse().unwrap(), ..terms() };
        let scheduled =
            Terms { limits: Limits { schedule: Some("* * * * *".into()), ..Limits::example() }, ..terms() };
        assert!(check(TEXT, "operatrice:ops", other_bee, 1, false).is_err());
        assert!(check(TEXT, "operatrice:ops", scheduled, 1, false).is_err());
        assert!(check("Other.", "operatrice:ops", terms(), 1, false).is_err());
        assert!(check(TEXT, "bee:scribe", terms(), 1, false).is_err());
        assert!(check(TEXT, "operatrice:ops", terms(), 3, false).is_err());
        assert!(check(TEXT, "operatrice:ops", terms(), 2, true).is_err());
    }
}
