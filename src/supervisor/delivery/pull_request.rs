//! Pushes a mission's branch, and opens or updates its one pull request.

use anyhow::{Context, Result, bail, ensure};
use tokio::task::spawn_blocking;

use crate::git::forge::Proposal;
use crate::model::plan::MOST_STEPS;
use crate::protocol::{Branch, CheckResult, Delivery, Issue, Mission, PullRequest, PullState};
use crate::ruche::{Ruche, Store};
use crate::supervisor::projects::Access;

const MOST_REPORTS: usize = 10;

pub struct PullRequestPlan {
    access: Access,
    branch: Branch,
    store: Store,
    conflicts: Vec<String>,
    proposal: Proposal,
    known: Option<u64>,
    issue: Option<Issue>,
    /// The known pull request has all of the branch.
    is_pushed: bool,
}

impl PullRequestPlan {
    pub fn of(ruche: &Ruche, access: Access, mission: &Mission) -> Result<Self> {
        let branch = ruche.results().branches(mission.id)?.branch.context("it has no branch")?;
        // The report of a mend or a rework tells only of that, so the earlier ones come too.
        let cycles = ruche.cycles().latest_of(mission.id, MOST_REPORTS)?;
        let reports = cycles.into_iter().filter_map(|cycle| ruche.cycles().report(cycle).transpose());
        let report = reports.collect::<Result<Vec<_>>>()?.join("\n\nThen:\n\n");
        let facts = [
            ("Check", mission.check.as_ref().map_or("not checked".to_owned(), CheckResult::words)),
            ("Cost", ruche.spending().of_mission(mission.id)?.cost()),
            ("Bee", mission.bee.to_string()),
            ("Mission", format!("{} ({})", mission.id, mission.state)),
        ];
        let steps = ruche.steps().latest(mission.id, MOST_STEPS)?.into_iter().filter_map(|step| {
            Some((
                format!("Step {}", step.step?.name),
                format!("{}, by {}: {}", step.state, step.bee, step.title),
            ))
        });
        let from_issue = mission.issue.iter().map(|issue| ("Issue".to_owned(), issue.url.clone()));
        let proposal = Proposal {
            head: branch.name.clone(),
            base: access.branch().to_owned(),
            title: mission.title.clone(),
            report,
            facts: facts
                .map(|(label, value)| (label.to_owned(), value))
                .into_iter()
                .chain(from_issue)
                .chain(steps)
                .collect(),
            issue: None,
        };
        let (store, conflicts) =
            (ruche.layout.store(mission.id), ruche.clones().started_work(mission.id)?.conflicts);
        Ok(Self {
            access,
            branch,
            store,
            conflicts,
            proposal,
            known: mission.pull_request.as_ref().map(|pull| pull.number),
            issue: mission.issue.clone(),
            is_pushed: mission.delivery == Some(Delivery::PullRequest),
        })
    }

    pub async fn run(self) -> Result<PullRequest> {
        let Self { access, branch, store, conflicts, mut proposal, known, issue, is_pushed } = self;
        let forge = access.forge()?;
        if let Some(issue) = issue {
            // Where the project has another repository by now, that number would close somebody else's issue.
            proposal.issue = forge.has_issue(&issue).await.then_some(issue.number);
        }
        if let Some(number) = known.filter(|_| is_pushed)
            && let Ok(PullRequest { state: PullState::Merged, url, .. }) = forge.read(number).await
        {
            let name = &access.project.name;
            bail!(
                "{url} was merged, and nothing has been added since; `opencomb project sync {name}` records that"
            );
        }
        let push = move || {
            let (mirror, source) = (access.mirror()?, access.source()?);
            mirror.import(&branch, |sha256| store.open(sha256))?;
            let target = access.branch();
            ensure!(
                !mirror.adds_nothing(&mirror.fetch(source, target)?, &branch.tip)?,
                "{target} already has all that it changes, so there is nothing to propose; rework it, or discard it"
            );
            mirror.require_whole(Some(source), &branch, &conflicts)?;
            mirror
                .push(source, &branch, &branch.tip, &branch.name)
                .with_context(|| format!("{} was not pushed", branch.name))
        };
        spawn_blocking(push).await??;
        forge
            .open_or_update(&proposal, known)
            .await
            .context("its branch was pushed, but has no pull request yet")
    }
}
