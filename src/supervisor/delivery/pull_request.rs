//! Pushes a mission's branch, and opens or updates its one pull request.

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;

use crate::git::forge::Proposal;
use crate::protocol::{Branch, CheckResult, Mission, MissionDetail, PullRequest};
use crate::ruche::{Ruche, Store};
use crate::supervisor::projects::Access;

pub struct PullRequestPlan {
    access: Access,
    branch: Branch,
    store: Store,
    conflicts: Vec<String>,
    proposal: Proposal,
    known: Option<u64>,
}

impl PullRequestPlan {
    pub fn of(ruche: &Ruche, access: Access, mission: &Mission) -> Result<Self> {
        let MissionDetail { report, branch, .. } = ruche.missions().detail(mission.clone())?;
        let branch = branch.context("it has no branch")?;
        let facts = [
            ("Check", mission.check.as_ref().map_or("not checked".to_owned(), CheckResult::words)),
            ("Cost", ruche.spending().of_mission(mission.id)?.cost()),
            ("Bee", mission.bee.to_string()),
            ("Mission", format!("{} ({})", mission.id, mission.state)),
        ];
        let proposal = Proposal {
            head: branch.name.clone(),
            base: access.branch().to_owned(),
            title: mission.title.clone(),
            report: report.unwrap_or_default(),
            facts: facts.map(|(label, value)| (label.to_owned(), value)).into(),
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
        })
    }

    pub async fn run(self) -> Result<PullRequest> {
        let Self { access, branch, store, conflicts, proposal, known } = self;
        let forge = access.forge()?;
        let push = move || {
            let (mirror, source) = (access.mirror()?, access.source()?);
            mirror.import(&branch, |sha256| store.open(sha256))?;
            mirror.require_whole(source, &branch, &conflicts)?;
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
