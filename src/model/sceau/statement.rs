//! The signed half of a `.sceau` file: one `name: value` a line, in a fixed order.

use std::fmt;
use std::iter::Peekable;
use std::str::{FromStr, Lines};

use anyhow::{Context, Error, Result, ensure};
use jiff::Timestamp;
use strum::{Display, EnumString};

use crate::model::teinte::Teinte;

const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Mission,
    Approval,
    Horizon,
    Carnet,
    Phare,
    Evidence,
    Adoption,
    Swarmlet,
    /// A Swarmlet's, like `Output`.
    Terms,
    Output,
    Workflow,
    Project,
    /// A goal's, like `PlanApproval`.
    Plan,
    PlanApproval,
}

/// Which document a seal belongs to, so that it cannot vouch for another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    pub ruche: String,
    pub kind: Kind,
    pub id: String,
    pub revision: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub subject: Subject,
    pub author: String,
    pub key: String,
    pub teinte: Teinte,
    pub sealed: Timestamp,
    pub sha256: String,
}

impl Statement {
    /// Fails if the document was renamed, swapped, or brought from another ruche.
    pub fn expect(&self, subject: &Subject) -> Result<()> {
        ensure!(self.subject.ruche == subject.ruche, "its seal was made in another ruche");
        ensure!(self.subject == *subject, "it was renamed or swapped: its seal is for {}", self.subject);
        Ok(())
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}, revision {}", self.kind, self.id, self.revision)
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { subject: Subject { ruche, kind, id, revision }, author, key, teinte, sealed, sha256 } =
            self;
        let steps = teinte.provenance().iter().map(|step| format!("from: {step}\n"));
        let trail: String =
            steps.chain(teinte.adopted_by().map(|who| format!("adopted-by: {who}\n"))).collect();
        write!(
            out,
            "opencomb-sceau: {FORMAT}\nruche: {ruche}\nkind: {kind}\nid: {id}\nrevision: {revision}\n\
             author: {author}\nkey: {key}\nteinte: {teinte}\n{trail}sealed: {sealed:.0}\nsha256: {sha256}\n"
        )
    }
}

impl FromStr for Statement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut lines = text.lines().peekable();
        let format: u32 = field(&mut lines, "opencomb-sceau")?;
        ensure!(format == FORMAT, "the seal has format {format}; upgrade OpenComb to read it");
        let statement = Self {
            subject: Subject {
                ruche: field(&mut lines, "ruche")?,
                kind: field(&mut lines, "kind")?,
                id: field(&mut lines, "id")?,
                revision: field(&mut lines, "revision")?,
            },
            author: field(&mut lines, "author")?,
            key: field(&mut lines, "key")?,
            teinte: field::<String>(&mut lines, "teinte").map(|_| {
                Teinte::stated(repeated(&mut lines, "from: "), repeated(&mut lines, "adopted-by: ").pop())
            })?,
            sealed: field(&mut lines, "sealed")?,
            sha256: field(&mut lines, "sha256")?,
        };
        ensure!(statement.to_string() == text, "the seal's text was changed (line ends count too)");
        Ok(statement)
    }
}

fn repeated(lines: &mut Peekable<Lines>, start: &str) -> Vec<String> {
    std::iter::from_fn(|| Some(lines.next_if(|line| line.starts_with(start))?[start.len()..].to_owned()))
        .collect()
}

fn field<T: FromStr>(lines: &mut Peekable<Lines>, name: &str) -> Result<T> {
    let value = lines.next().and_then(|line| line.strip_prefix(name)?.strip_prefix(": ")?.parse().ok());
    value.with_context(|| format!("the seal has no valid `{name}` line"))
}
