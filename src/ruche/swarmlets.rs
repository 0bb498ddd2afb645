//! Swarmlets, each sealed with its terms, and their runs with their sealed outputs.

use std::fs;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_string};

use super::database::{json, word};
use super::documents::seal_path;
use super::{Ruche, now};
use crate::base::name::Name;
use crate::model::ids::RunId;
use crate::model::records::{CycleState, LogId, Run, RunResult, Swarmlet, SwarmletState, SwarmletTerms};
use crate::model::sceau::{self, Kind};
use crate::model::teinte::Teinte;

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

impl Ruche {
    /// A Swarmlet that is added again gets a new revision.
    pub fn add_swarmlet(
        &self,
        name: &Name,
        source: &str,
        terms: &SwarmletTerms,
        due: Option<Timestamp>,
        author: &str,
    ) -> Result<()> {
        let stored = StoredTerms { format: FORMAT, sha256: sceau::sha256(source), terms: terms.clone() };
        self.atomically(|| {
            let sql = "INSERT INTO swarmlets VALUES (?1, 1, ?2, ?3, ?4, 0)
                       ON CONFLICT DO UPDATE SET revision = revision + 1, sha256 = ?2, terms = ?3, due = ?4, removed = 0";
            self.change(sql, params![&**name, stored.sha256, to_string(terms)?, due])?;
            let revision = self.swarmlet(name)?.revision;
            self.seal(self.subject(Kind::Swarmlet, name, revision), source, Teinte::NONE, author)?;
            self.seal(self.subject(Kind::Terms, name, revision), &(serde_json::to_string_pretty(&stored)? + "\n"), Teinte::NONE, author)
        })
    }

    /// Its files stay, so that its revisions never start again from 1. A later one of that name has no previous output.
    pub fn remove_swarmlet(&self, name: &Name) -> Result<()> {
        self.change("UPDATE runs SET by = by || ' (removed)' WHERE swarmlet = ?", [&**name])?;
        self.change("UPDATE swarmlets SET removed = 1 WHERE name = ?", [&*self.swarmlet(name)?.name])
            .map(drop)
    }

    pub fn swarmlets(&self) -> Result<Vec<Swarmlet>> {
        self.rows("SELECT * FROM swarmlets WHERE NOT removed ORDER BY name", [], |row| {
            let name: Name = word(row, "name")?;
            let last_run = self.row(
                "SELECT * FROM runs WHERE swarmlet = ? ORDER BY id DESC LIMIT 1",
                [&*name],
                read_run,
            )?;
            let running = self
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

    pub fn swarmlet(&self, name: &Name) -> Result<Swarmlet> {
        let found = self.swarmlets()?.into_iter().find(|swarmlet| swarmlet.name == *name);
        found.with_context(|| format!("there is no Swarmlet `{name}`; see `opencomb swarmlet list`"))
    }

    /// Its source, if that and its terms are what an operatrice sealed.
    pub fn verified_source(&self, swarmlet: &Swarmlet) -> Result<String> {
        let unseal =
            |kind| self.unseal(&self.subject(kind, &swarmlet.name, swarmlet.revision), Self::held_key);
        let (source, terms) = (unseal(Kind::Swarmlet)?, unseal(Kind::Terms)?);
        let expected =
            StoredTerms { format: FORMAT, sha256: source.statement.sha256, terms: swarmlet.terms.clone() };
        let genuine = terms.statement.author.starts_with("operatrice:")
            && serde_json::from_str::<StoredTerms>(&terms.text)? == expected;
        ensure!(genuine, "its source, hosts or secrets are not those that an operatrice sealed");
        Ok(source.text)
    }

    pub fn set_swarmlet_due(&self, name: &Name, due: Option<Timestamp>) -> Result<()> {
        self.change("UPDATE swarmlets SET due = ? WHERE name = ?", params![due, &**name]).map(drop)
    }

    pub fn begin_run(&self, name: &Name, by: &str) -> Result<RunId> {
        let old = "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE swarmlet = ? ORDER BY id DESC LIMIT -1 OFFSET ?)
                   AND state != 'running' RETURNING id";
        for id in self.rows(old, params![&**name, KEPT_RUNS - 1], |row| Ok(row.get::<_, RunId>(0)?))? {
            let output = self.layout.document(&self.subject(Kind::Output, id, 1));
            let _ = [seal_path(&output), output, self.layout.log(&LogId::Swarmlet(id))].map(fs::remove_file);
            self.change("DELETE FROM removed_logs WHERE name = ?", [format!("swarmlet-{id}.log")])?;
        }
        let sql = "INSERT INTO runs (swarmlet, by, state, started, teinte) VALUES (?, ?, 'running', ?, ?)";
        self.change(sql, params![&**name, by, now(), to_string(&Teinte::NONE)?])?;
        Ok(RunId(self.db.last_insert_rowid()))
    }

    pub fn end_run(&self, id: RunId, outcome: &Result<Value>, teinte: &Teinte) -> Result<()> {
        let (state, reason) = match outcome {
            Ok(output) => {
                let author = format!("swarmlet:{}", self.run(id)?.swarmlet);
                self.seal(
                    self.subject(Kind::Output, id, 1),
                    &format!("{output}\n"),
                    teinte.clone(),
                    &author,
                )?;
                (CycleState::Done, None)
            }
            Err(error) => (CycleState::Failed, Some(format!("{error:#}"))),
        };
        let sql = "UPDATE runs SET state = ?, reason = ?, teinte = ? WHERE id = ?";
        self.change(sql, params![state.to_string(), reason, to_string(teinte)?, id]).map(drop)
    }

    pub fn interrupt_runs(&self) -> Result<()> {
        self.change("UPDATE runs SET state = 'interrupted' WHERE state = 'running'", []).map(drop)
    }

    pub fn run(&self, id: RunId) -> Result<Run> {
        self.row("SELECT * FROM runs WHERE id = ?", [id], read_run)?
            .with_context(|| format!("there is no run {id}; only each Swarmlet's last {KEPT_RUNS} are kept"))
    }

    pub fn run_result(&self, id: RunId) -> Result<RunResult> {
        let run = self.run(id)?;
        if run.state != CycleState::Done {
            return Ok(RunResult { run, output: Value::Null });
        }
        let sealed = self.unseal(&self.subject(Kind::Output, id, 1), Self::held_key)?;
        Ok(RunResult {
            run: Run { teinte: sealed.statement.teinte, ..run },
            output: serde_json::from_str(&sealed.text)?,
        })
    }

    /// The last run that ended well, of those started by the same caller.
    pub fn previous_result(&self, run: &Run) -> Result<Option<RunResult>> {
        let sql =
            "SELECT id FROM runs WHERE swarmlet = ? AND by = ? AND state = 'done' ORDER BY id DESC LIMIT 1";
        self.row(sql, params![&*run.swarmlet, run.by], |row| self.run_result(row.get(0)?))
    }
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
