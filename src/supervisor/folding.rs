//! Compaction: when a Vif overflows, the bee's own brain folds its oldest part into the Récit, or else it is cut.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use tokio::time::Instant;

use super::brain_run::BrainRun;
use super::confinement::{Confinement, Purpose};
use super::core::Core;
use super::desk::Desk;
use super::workspace;
use crate::base::name::Name;
use crate::brain::{self, INSTRUCTIONS, Task};
use crate::model::horizon::{self, Entry, Fold, prompt};
use crate::protocol::{Bee, BeeState, Compaction, LineKind, LogId, Severity};
use crate::ruche::log::Log;
use crate::ruche::{self, Trust};

const LARGEST_LOG: u64 = 16 << 20;

impl Core {
    /// A bee that is flying, paused or resting keeps its overflow waiting.
    pub fn fold_what_is_due(&mut self) -> Result<()> {
        for name in self.may_overflow.clone() {
            let bee = self.ruche.bee(&name);
            if !self.has_room() || bee.as_ref().is_ok_and(|bee| bee.state != BeeState::Idle) {
                continue;
            }
            self.may_overflow.remove(&name);
            // A broken seal is dealt with at the next launch.
            let fold = |bee| self.ruche.memory(bee, Trust::Held).ok()?.next_fold(self.ruche.config.budgets());
            if let (Ok(bee), Some(fold)) = (&bee, bee.as_ref().ok().and_then(fold))
                && let Err(error) = self.start_fold(bee, fold.clone())
            {
                if ruche::lacks_room(&error) {
                    self.may_overflow.insert(name);
                    return Err(error);
                }
                self.end_fold(&name, &fold, Err(error))?;
            }
        }
        Ok(())
    }

    fn start_fold(&mut self, bee: &Bee, fold: Fold) -> Result<()> {
        let path = self.ruche.layout.log(&LogId::Summariser(bee.name.clone()));
        let _ = fs::remove_file(&path);
        let (account, log) = (self.account(bee, None)?, Log::open(&path, LARGEST_LOG)?);
        let desk = Desk::open(self, bee, account, log)?;
        desk.absorb(&self.unwatched(bee)?);
        // Its program may be a file that the bee has written.
        if brain::of(&bee.settings)?.lives_in_workspace() {
            desk.absorb(&bee.teinte);
        }
        let plan = self.confine(bee, Purpose::Aside, self.outfit(bee)?, desk.listener())?;
        self.ruche.set_folding(&bee.name, true)?;
        self.folds.insert(bee.name.clone(), desk.clone());
        let (core, name) = (self.handle.clone(), bee.name.clone());
        let work = {
            let (bee, fold) = (bee.clone(), fold.clone());
            async move { summarise(&bee, &fold, plan.prove().await?, desk).await }
        };
        tokio::spawn(async move {
            let summary = tokio::spawn(work).await.unwrap_or_else(|panic| Err(panic.into()));
            core.tell(move |core| {
                let ended = core.end_fold(&name, &fold, summary);
                if ended.as_ref().is_err_and(ruche::lacks_room) {
                    // Nothing has left the Vif, so it is folded again once there is room.
                    core.may_overflow.insert(name.clone());
                    core.insist(move |core| core.ruche.set_folding(&name, false))?;
                }
                ended
            });
        });
        Ok(())
    }

    fn end_fold(&mut self, name: &Name, fold: &Fold, summary: Result<String>) -> Result<()> {
        let desk = self.folds.remove(name);
        self.ruche.set_folding(name, false)?;
        // The next supervisor tries again.
        if self.stopping && summary.is_err() {
            return Ok(());
        }
        let bee = self.ruche.bee(name)?;
        let mut memory = self.ruche.memory(&bee, Trust::Held)?;
        let failure = summary
            .and_then(|summary| {
                memory.fold(fold, &summary, &desk.as_ref().map(|desk| desk.teinte()).unwrap_or_default())
            })
            .err();
        let left = if failure.is_some() { memory.cut() } else { fold.entries.clone() };
        let compaction = describe(&left, fold.recit.as_ref(), memory.recit.as_ref(), failure);
        self.ruche.atomically(|| {
            if let Some(old) = fold.recit.as_ref().filter(|_| compaction.cut_because.is_none()) {
                self.ruche.archive(name, &format!("Récit {}", old.source), &old.text, &old.teinte)?;
            }
            self.ruche.save_memory(&bee, memory, &format!("bee:{name}"))?;
            // The session still holds what has left the Horizon.
            self.ruche.forget_session(name)?;
            if compaction.cut_because.is_some() {
                let next_step = format!("See `opencomb horizon logs {name}`. `opencomb horizon search {name} WORDS` finds what was cut.");
                self.ruche.raise_as(Severity::Notice, &format!("bee {name}"), &self.discreetly(name, &compaction.summary(), "Its Vif was cut, with no summary."), &next_step)?;
            }
            self.ruche.record_compaction(name, &compaction)
        })?;
        desk.iter().for_each(|desk| desk.log.close(LineKind::Note, &compaction.summary()));
        self.may_overflow.insert(name.clone());
        Ok(())
    }
}

async fn summarise(bee: &Bee, fold: &Fold, confinement: Confinement, desk: Arc<Desk>) -> Result<String> {
    if brain::of(&bee.settings)?.lives_in_workspace() {
        let words =
            bee.settings.program.iter().map(PathBuf::as_path).chain(bee.settings.args.iter().map(Path::new));
        workspace::copy_named(&bee.workspace, words, &confinement.contrat.workspace)?;
    }
    let (instructions, input) = prompt::summary(fold);
    desk.post_instructions(confinement.contrat.folder.join(INSTRUCTIONS), instructions)?;
    let run = BrainRun {
        settings: &bee.settings,
        confinement: &confinement,
        desk: &desk,
        task: Task::Summarise(fold.budget),
        input: &input,
        session: None,
        dollars: None,
        started: Instant::now(),
        allowed: Duration::from_secs(desk.config.horizon.summary_seconds.get() as u64),
    };
    let conclusion = run.run(|_| {}).await?;
    conclusion.session_cost.iter().for_each(|cost| desk.settle(*cost, conclusion.session_tokens, 0.0));
    if let Some(halt) = &*desk.halted.borrow() {
        bail!("{}", halt.reason);
    }
    conclusion.failure.map_or(Ok(()), |failure| Err(anyhow!(failure)))?;
    ensure!(!conclusion.shortened, "it answered more than the Récit's {} characters", fold.budget);
    Ok(conclusion.report)
}

fn describe(
    left: &[Entry],
    before: Option<&Entry>,
    after: Option<&Entry>,
    failure: Option<anyhow::Error>,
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
        time: ruche::now(),
        from: source(left.first()),
        to: source(left.last()),
        entries: left.len() as u64,
        characters: horizon::used(left.iter().map(|entry| entry.text.as_str())) as u64,
        cut_because: failure.map(|error| format!("{error:#}")),
        removed: only_in(&before, &after),
        added: only_in(&after, &before),
    }
}
