//! Compaction: when a Vif overflows, the bee's own brain summarises its oldest part into the Récit, or else it is cut.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::call_gate::CallGate;
use super::finish::pause_for_memory;
use super::summariser::Summariser;
use crate::base::name::Name;
use crate::brain;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::horizon::{self, CompactionBatch, Entry};
use crate::protocol::{Bee, BeeState, Compaction, LineKind, LogId, Severity};
use crate::ruche::logs::Log;
use crate::ruche::{Ruche, Trust, cannot_write_yet};
use crate::supervisor::confinement::Folders;
use crate::supervisor::egress::Reach;
use crate::supervisor::events::{CompactionEnd, Event, NewAlert, Summary};
use crate::supervisor::launcher::Launcher;
use crate::supervisor::{budgets, guard, rests};

const LARGEST_LOG: u64 = 16 << 20;

#[derive(Default)]
pub struct Compactions {
    running: HashMap<Name, (CompactionBatch, Arc<CallGate>)>,
    /// The bees whose Vif has changed since it was last looked at.
    may_overflow: BTreeSet<Name>,
}

impl Compactions {
    pub fn look_at(&mut self, bee: Name) {
        self.may_overflow.insert(bee);
    }

    pub fn look_at_all(&mut self, ruche: &Ruche) -> Result<()> {
        ruche.bees().names().map(|names| self.may_overflow.extend(names))
    }

    pub fn len(&self) -> usize {
        self.running.len()
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub fn gate_of(&self, bee: &Name) -> Option<&CallGate> {
        self.running.get(bee).map(|(_, gate)| &**gate)
    }

    pub fn gates(&self) -> impl Iterator<Item = &CallGate> {
        self.running.values().map(|(_, gate)| &**gate)
    }

    pub fn logs(&self) -> impl Iterator<Item = LogId> {
        self.running.keys().cloned().map(LogId::Summariser)
    }

    /// Starts those that are due, until `most` are running. A bee that is flying, paused or resting keeps its
    /// overflow waiting.
    pub fn start_due(&mut self, launcher: &mut Launcher, most: usize) -> Result<()> {
        let ruche = launcher.ruche;
        for name in self.may_overflow.clone() {
            let Ok(bee) = ruche.bees().get(&name) else {
                self.may_overflow.remove(&name);
                continue;
            };
            if self.len() >= most || bee.state != BeeState::Idle {
                continue;
            }
            // A broken seal is dealt with at the next launch.
            let memory = ruche.horizons().memory(&bee, Trust::Held).ok();
            let Some(batch) = memory.and_then(|memory| memory.next_batch(ruche.config.budgets())) else {
                self.may_overflow.remove(&name);
                continue;
            };
            match self.start(launcher, &bee, batch) {
                Ok(()) => drop(self.may_overflow.remove(&name)),
                Err(error) if cannot_write_yet(&error) => return Err(error),
                Err(fault) => rests::sleep_until_repaired(ruche, &name, &fault)?,
            }
        }
        Ok(())
    }

    pub fn remove(&mut self, bee: &Name, summary: Summary) -> Option<CompactionEnd> {
        let (batch, gate) = self.running.remove(bee)?;
        Some(CompactionEnd { bee: bee.clone(), batch, summary, teinte: gate.teinte(), log: gate.log.clone() })
    }

    fn start(
        &mut self,
        Launcher { ruche, confiner, egress, mailbox }: &mut Launcher,
        bee: &Bee,
        batch: CompactionBatch,
    ) -> Result<()> {
        let path = ruche.layout.log(&LogId::Summariser(bee.name.clone()));
        let _ = fs::remove_file(&path);
        let opening = egress.open(ruche, bee, None, Reach::ModelOnly)?;
        let account = budgets::account(ruche, &bee.name, None);
        let gate = CallGate::new(ruche, mailbox, bee, account, Log::open(&path, LARGEST_LOG)?, &opening)?;
        gate.absorb(&guard::unwatched(ruche, bee)?);
        // Its program may be a file that the bee has written.
        if brain::of(&bee.settings)?.lives_in_workspace() {
            gate.absorb(&bee.teinte);
        }
        let summariser = Summariser { bee: bee.clone(), batch: batch.clone(), gate: gate.clone() }.run(
            confiner.host_check(ruche)?,
            confiner.plan(ruche, &bee.settings, Folders::Throwaway, opening)?,
            brain::provider(&bee.settings, |name| ruche.secrets().get(name))?,
            brain::token_login(&bee.settings, |name| ruche.secrets().get(name))?,
        );
        ruche.bees().set_compacting(&bee.name, true)?;
        self.running.insert(bee.name.clone(), (batch, gate));
        let mailbox = mailbox.clone();
        let bee = bee.name.clone();
        tokio::spawn(async move {
            let summary =
                tokio::spawn(summariser).await.unwrap_or_else(|panic| Summary::Failed(panic.into()));
            mailbox.send(Event::CompactionEnded { bee, summary });
        });
        Ok(())
    }
}

/// Commits all of it or none.
pub fn record_compaction(ruche: &Ruche, end: &CompactionEnd) -> Result<()> {
    let bee = ruche.bees().get(&end.bee)?;
    let last_line = ruche.db.atomically(|| {
        ruche.bees().set_compacting(&bee.name, false)?;
        let summary = match &end.summary {
            Summary::Written(summary) => Ok(&**summary),
            Summary::Failed(failure) => Err(format!("{failure:#}")),
            // The fault may lie in this very request, which would keep the bee from its missions for ever.
            Summary::Deferred(_, reason)
                if ruche.bees().condition(&bee.name)?.has_waited_often(ruche.config.thresholds()) =>
            {
                Err(reason.clone())
            }
            Summary::Deferred(trouble, reason) => {
                rests::record_trouble(ruche, &bee.name, trouble.clone(), reason.clone())?;
                return Ok(format!("deferred: {reason}"));
            }
            Summary::CannotStart(fault) => {
                return rests::sleep_until_repaired(ruche, &bee.name, fault).map(|()| format!("{fault:#}"));
            }
        };
        match shorten_vif(ruche, &bee, end, summary) {
            Err(error) if !cannot_write_yet(&error) => {
                pause_for_memory(ruche, &bee, &error).map(|()| format!("{error:#}"))
            }
            compaction => Ok(compaction?.summary()),
        }
    })?;
    end.log.close(LineKind::Note, &last_line);
    Ok(())
}

/// Replaces the overflow with its summary, or cuts it if there is none.
fn shorten_vif(
    ruche: &Ruche,
    bee: &Bee,
    end: &CompactionEnd,
    summary: Result<&str, String>,
) -> Result<Compaction> {
    let CompactionEnd { bee: name, batch, teinte, .. } = end;
    let mut memory = ruche.horizons().memory(bee, Trust::Held)?;
    let failure = summary
        .and_then(|summary| memory.compact(batch, summary, teinte).map_err(|error| format!("{error:#}")))
        .err();
    let left = if failure.is_some() { memory.cut() } else { batch.entries.clone() };
    let compaction = describe(&left, batch.recit.as_ref(), memory.recit.as_ref(), failure, ruche.db.now());
    ruche.db.atomically(|| {
        if compaction.cut_because.is_some() {
            cut_alert(ruche, name, &compaction).raise(ruche)?;
        } else if let Some(old) = &batch.recit {
            ruche.archive().add(name, &format!("Récit {}", old.source), &old.text, &old.teinte)?;
        }
        ruche.horizons().save(bee, memory, &Author::bee(name))?;
        // The session still holds what has left the Horizon.
        ruche.bees().forget_session(name)?;
        ruche.archive().record_compaction(name, &compaction)
    })?;
    Ok(compaction)
}

fn cut_alert(ruche: &Ruche, bee: &Name, compaction: &Compaction) -> NewAlert {
    NewAlert {
        severity: Severity::Notice,
        subject: AlertSubject::Bee(bee.clone()),
        message: guard::redact_if_confidential(
            ruche,
            bee,
            &compaction.summary(),
            "Its Vif was cut, with no summary.",
        ),
        next_step: format!(
            "See `opencomb horizon logs {bee}`. `opencomb horizon search {bee} WORDS` finds what was cut."
        ),
    }
}

fn describe(
    left: &[Entry],
    before: Option<&Entry>,
    after: Option<&Entry>,
    failure: Option<String>,
    time: Timestamp,
) -> Compaction {
    let source = |entry: Option<&Entry>| entry.map(|entry| entry.source.clone()).unwrap_or_default();
    let [before, after] =
        [before, after].map(|recit| recit.map_or(Vec::new(), |recit| recit.text.lines().collect()));
    let only_in = |these: &[&str], others: &[&str]| {
        these
            .iter()
            .filter(|line| !line.is_empty() && !others.contains(line))
            .map(|line| line.to_string())
            .collect()
    };
    Compaction {
        time,
        from: source(left.first()),
        to: source(left.last()),
        entries: left.len() as u64,
        characters: horizon::used(left.iter().map(|entry| entry.text.as_str())) as u64,
        cut_because: failure,
        removed: only_in(&before, &after),
        added: only_in(&after, &before),
    }
}
