//! Swarmlets, each sealed with its terms, and their runs with their sealed outputs.

use std::fs;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_string};

use crate::base::name::Name;
use crate::model::author::Author;
use crate::model::ids::RunId;
use crate::model::records::{CycleState, LogId, Run, RunResult, Swarmlet, SwarmletState, SwarmletTerms};
use crate::model::sceau::{self, Kind};
use crate::model::teinte::Teinte;
use crate::ruche::database::{Database, json, word};
use crate::ruche::layout::Layout;
use crate::ruche::row::Row;
use crate::ruche::seals::{Documents, Trust, seal_path};

const FORMAT: u32 = 1;
/// For each Swarmlet.
const KEPT_RUNS: usize = 100;

#[derive(PartialEq, Serialize, Deserialize)]
struct StoredTerms {
    format: u32,
    /// Of its source.
    sha256: String,
    #[serde(flatten)]
    terms: SwarmletTerms,
}

#[derive(Clone, Copy)]
pub struct Swarmlets<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
    pub(in crate::ruche) documents: Documents<'a>,
}

impl Swarmlets<'_> {
    /// A Swarmlet that is added again gets a new revision.
    pub fn add(
        &self,
        name: &Name,
        source: &str,
        terms: &SwarmletTerms,
        due: Option<Timestamp>,
        author: &Author,
    ) -> Result<()> {
        let stored = StoredTerms { format: FORMAT, sha256: sceau::sha256(source), terms: terms.clone() };
        self.db.atomically(|| {
            let sql = "INSERT INTO swarmlets VALUES (?1, 1, ?2, ?3, ?4, 0)
                       ON CONFLICT DO UPDATE SET revision = revision + 1, sha256 = ?2, terms = ?3, due = ?4, removed = 0";
            self.db.change(sql, params![&**name, stored.sha256, to_string(terms)?, due])?;
            let revision = self.get(name)?.revision;
            self.documents.seal(self.documents.subject(Kind::Swarmlet, name, revision), source, Teinte::NONE, author)?;
            self.documents.seal(self.documents.subject(Kind::Terms, name, revision), &(serde_json::to_string_pretty(&stored)? + "\n"), Teinte::NONE, author)
        })
    }

    /// Its files stay, so that its revisions never start again from 1. A later one of that name has no previous output.
    pub fn remove(&self, name: &Name) -> Result<()> {
        self.db.change("UPDATE runs SET by = by || ' (removed)' WHERE swarmlet = ?", [&**name])?;
        self.db.change("UPDATE swarmlets SET removed = 1 WHERE name = ?", [&*self.get(name)?.name]).map(drop)
    }

    pub fn list(&self) -> Result<Vec<Swarmlet>> {
        self.db.rows("SELECT * FROM swarmlets WHERE NOT removed ORDER BY name", [], |row| {
            let name: Name = word(row, "name")?;
            let last_run = self.db.row(
                "SELECT * FROM runs WHERE swarmlet = ? ORDER BY id DESC LIMIT 1",
                [&*name],
                read_run,
            )?;
            let running = self
                .db
                .count("SELECT COUNT(*) FROM runs WHERE swarmlet = ? AND state = 'running'", [&*name])?
                > 0;
            let state = if running { SwarmletState::Running } else { SwarmletState::Idle };
            Ok(Swarmlet {
                name,
                state,
                revision: row.get("revision")?,
                sha256: row.get("sha256")?,
                terms: json(row, "terms")?,
                due: row.get("due")?,
                last_run,
            })
        })
    }

    pub fn get(&self, name: &Name) -> Result<Swarmlet> {
        let found = self.list()?.into_iter().find(|swarmlet| swarmlet.name == *name);
        found.with_context(|| format!("there is no Swarmlet `{name}`; see `opencomb swarmlet list`"))
    }

    /// Its source, if that and its terms are what an operatrice sealed.
    pub fn verified_source(&self, swarmlet: &Swarmlet) -> Result<String> {
        let unseal = |kind| {
            self.documents
                .unseal(&self.documents.subject(kind, &swarmlet.name, swarmlet.revision), Trust::Held)
        };
        let (source, terms) = (unseal(Kind::Swarmlet)?, unseal(Kind::Terms)?);
        let expected =
            StoredTerms { format: FORMAT, sha256: source.statement.sha256, terms: swarmlet.terms.clone() };
        let genuine = terms.statement.author.starts_with("operatrice:")
            && serde_json::from_str::<StoredTerms>(&terms.text)? == expected;
        ensure!(genuine, "its source, hosts or secrets are not those that an operatrice sealed");
        Ok(source.text)
    }

    pub fn set_due(&self, name: &Name, due: Option<Timestamp>) -> Result<()> {
        self.db.change("UPDATE swarmlets SET due = ? WHERE name = ?", params![due, &**name]).map(drop)
    }

    pub fn begin_run(&self, name: &Name, by: &Author) -> Result<RunId> {
        let sql = "INSERT INTO runs (swarmlet, by, state, started, teinte) VALUES (?, ?, 'running', ?, ?)";
        self.db.change(sql, params![&**name, by, self.db.now(), to_string(&Teinte::NONE)?])?;
        Ok(RunId(self.db.last_id()))
    }

    /// Keeps a Swarmlet's latest runs. It removes files, so it must not be inside a transaction.
    pub fn forget_old_runs(&self, name: &Name) -> Result<()> {
        let old = "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE swarmlet = ? ORDER BY id DESC LIMIT -1 OFFSET ?)
                   AND state != 'running' RETURNING id";
        let forgotten = self.db.atomically(|| {
            let ids: Vec<RunId> = self.db.rows(old, params![&**name, KEPT_RUNS], |row| Ok(row.get(0)?))?;
            for id in &ids {
                self.db.change("DELETE FROM removed_logs WHERE name = ?", [format!("swarmlet-{id}.log")])?;
            }
            Ok(ids)
        })?;
        for id in forgotten {
            let output = self.layout.document(&self.documents.subject(Kind::Output, id, 1));
            let _ = [seal_path(&output), output, self.layout.log(&LogId::Swarmlet(id))].map(fs::remove_file);
        }
        Ok(())
    }

    pub fn end_run(&self, id: RunId, outcome: &Result<Value>, teinte: &Teinte) -> Result<()> {
        let (state, reason) = match outcome {
            Ok(output) => {
                let author = Author::swarmlet(&self.run(id)?.swarmlet);
                self.documents.seal(
                    self.documents.subject(Kind::Output, id, 1),
                    &format!("{output}\n"),
                    teinte.clone(),
                    &author,
                )?;
                (CycleState::Done, None)
            }
            Err(error) => (CycleState::Failed, Some(format!("{error:#}"))),
        };
        let sql = "UPDATE runs SET state = ?, reason = ?, teinte = ? WHERE id = ?";
        self.db.change(sql, params![state.to_string(), reason, to_string(teinte)?, id]).map(drop)
    }

    pub fn interrupt_runs(&self) -> Result<()> {
        self.db.change("UPDATE runs SET state = 'interrupted' WHERE state = 'running'", []).map(drop)
    }

    pub fn run(&self, id: RunId) -> Result<Run> {
        self.db.row("SELECT * FROM runs WHERE id = ?", [id], read_run)?.with_context(|| no_run(id))
    }

    /// The output that each caller's next run would be given.
    pub fn latest_outputs(&self) -> Result<Vec<RunId>> {
        let sql = "SELECT MAX(id) FROM runs WHERE state = 'done' AND by NOT LIKE '% (removed)' GROUP BY swarmlet, by";
        self.db.rows(sql, [], |row| Ok(row.get(0)?))
    }

    pub fn run_result(&self, id: RunId) -> Result<RunResult> {
        let run = self.run(id)?;
        if run.state != CycleState::Done {
            return Ok(RunResult { run, output: Value::Null });
        }
        let sealed = self.documents.unseal(&self.documents.subject(Kind::Output, id, 1), Trust::Held)?;
        Ok(RunResult {
            run: Run { teinte: sealed.statement.teinte, ..run },
            output: serde_json::from_str(&sealed.text)?,
        })
    }

    /// The last run that ended well, of those started by the same caller.
    pub fn previous_result(&self, run: &Run) -> Result<Option<RunResult>> {
        let sql =
            "SELECT id FROM runs WHERE swarmlet = ? AND by = ? AND state = 'done' ORDER BY id DESC LIMIT 1";
        self.db.row(sql, params![&*run.swarmlet, run.by], |row| self.run_result(row.get(0)?))
    }
}

pub fn no_run(id: RunId) -> String {
    format!("there is no run {id}; only each Swarmlet's last {KEPT_RUNS} are kept")
}

fn read_run(row: &Row) -> Result<Run> {
    Ok(Run {
        id: row.get("id")?,
        state: word(row, "state")?,
        swarmlet: word(row, "swarmlet")?,
        by: row.get("by")?,
        started: row.get("started")?,
        reason: row.get("reason")?,
        teinte: json(row, "teinte")?,
    })
}
