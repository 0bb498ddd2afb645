//! Turns a forge's open issues into proposed missions, and withdraws those whose issue is closed.
//! It approves nothing, and never changes a mission when its issue is edited.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};

use super::access::Access;
use crate::base::name::Name;
use crate::base::random;
use crate::git::forge::{Forge, OpenIssue};
use crate::model::author::Author;
use crate::model::ids::{MissionId, ProjectId};
use crate::model::mission::{Attachments, Draft};
use crate::model::teinte::Teinte;
use crate::protocol::{Issue, IssueRoute, MOST_FROM_ISSUES, Project};
use crate::ruche::Ruche;
use crate::supervisor::events::{Event, IssueNews};
use crate::supervisor::mailbox::Mailbox;
use crate::supervisor::proposals::{self, describe};

const MOST_PAGES: u32 = 400;
/// In one sync. Each costs a call, of which the forge allows only so many in an hour.
const MOST_ASKED_IN_VAIN: usize = 20;
const BATCH: usize = 10;

/// What one reading of the labels has found.
#[derive(Default)]
struct Listing {
    open: HashSet<u64>,
    /// The oldest of those that have no mission, by their number.
    new: BTreeMap<u64, (OpenIssue, Name)>,
}

pub async fn sync_issues(access: &Access, mailbox: &Mailbox) -> Result<()> {
    let Project { id: project, settings, .. } = &access.project;
    if settings.issues.is_empty() {
        return Ok(());
    }
    let (forge, project, mut listing) = (access.forge()?, *project, Listing::default());
    let mut outcome = Ok(());
    for route in &settings.issues {
        outcome = outcome.and(listing.read(&forge, route, project, mailbox).await);
    }
    let mut news = Vec::new();
    // With no list, an issue that cannot be found may only be hidden from the token.
    if outcome.is_ok() {
        let mut unlisted = mailbox.read(move |ruche| ruche.issues().waiting(project)).await?;
        unlisted.retain(|(_, issue)| !listing.open.contains(&issue.id));
        outcome = find_closed(&forge, unlisted, &mut news).await;
    }
    news.extend(listing.new.into_values().map(|(issue, bee)| IssueNews::Open(issue, bee)));
    while !news.is_empty() {
        let batch = news.drain(..BATCH.min(news.len())).collect();
        mailbox.ask(|reply| Event::IssuesRead { project, news: batch, reply }).await?;
    }
    let routes = settings.issues.clone();
    outcome.and(mailbox.read(move |ruche| require_bees(ruche, &routes)).await)
}

/// Closing it is not the only way for an issue to leave the list, so the forge is asked about each.
async fn find_closed(
    forge: &Forge,
    mut unlisted: Vec<(MissionId, Issue)>,
    news: &mut Vec<IssueNews>,
) -> Result<()> {
    // Another start each time, so that those which stay open hide no other.
    let start = usize::from(u16::from_le_bytes(random::bytes()?)) % unlisted.len().max(1);
    unlisted.rotate_left(start);
    let mut in_vain = 0;
    for (mission, issue) in unlisted {
        match forge.is_closed(&issue).await? {
            true => news.push(IssueNews::Closed(mission)),
            false if in_vain == MOST_ASKED_IN_VAIN => break,
            false => in_vain += 1,
        }
    }
    Ok(())
}

impl Listing {
    async fn read(
        &mut self,
        forge: &Forge,
        route: &IssueRoute,
        project: ProjectId,
        mailbox: &Mailbox,
    ) -> Result<()> {
        for number in 1..=MOST_PAGES {
            let page = forge.issues(&route.label, number).await?;
            let unseen: Vec<_> =
                page.issues.into_iter().filter(|open| self.open.insert(open.issue.id)).collect();
            let without_mission = move |ruche: &Ruche| {
                let is_new = |open: OpenIssue| {
                    Ok((!ruche.issues().has_mission(project, &open.issue)?).then_some(open))
                };
                unseen.into_iter().filter_map(|open| is_new(open).transpose()).collect::<Result<Vec<_>>>()
            };
            for open in mailbox.read(without_mission).await? {
                self.new.insert(open.issue.number, (open, route.bee.clone()));
                if self.new.len() > MOST_FROM_ISSUES as usize {
                    self.new.pop_last();
                }
            }
            let is_full = self.new.len() >= MOST_FROM_ISSUES as usize && forge.lists_oldest_first();
            if page.is_last || is_full {
                return Ok(());
            }
        }
        bail!("the label `{}` has over {MOST_PAGES} pages of open issues; use a rarer one", route.label)
    }
}

pub fn require_bees(ruche: &Ruche, routes: &[IssueRoute]) -> Result<()> {
    for route in routes {
        ensure!(
            ruche.bees().get(&route.bee).is_ok(),
            "--issues {route} names no bee; add that bee, or give the label to another"
        );
    }
    Ok(())
}

/// Commits all of it or none. Two syncs may bring the same news.
pub fn record_issues(ruche: &Ruche, id: ProjectId, news: &[IssueNews]) -> Result<()> {
    let project = ruche.projects().get(id)?;
    if ruche.projects().is_removed(id)? {
        return Ok(());
    }
    ruche.db.atomically(|| {
        news.iter().try_for_each(|news| match news {
            IssueNews::Open(open, bee) => propose(ruche, &project, open, bee),
            IssueNews::Closed(mission) => withdraw(ruche, &project, *mission),
        })
    })
}

fn propose(
    ruche: &Ruche,
    project: &Project,
    OpenIssue { issue, title, body }: &OpenIssue,
    bee: &Name,
) -> Result<()> {
    let author = Author::issues(&project.name);
    let is_routed =
        project.settings.issues.iter().any(|route| route.bee == *bee) && ruche.bees().get(bee).is_ok();
    let is_full = ruche.missions().count_proposed_by(&author)? >= MOST_FROM_ISSUES;
    if !is_routed || is_full || ruche.issues().has_mission(project.id, issue)? {
        return Ok(());
    }
    let cargo = Attachments { project: Some(proposals::terms_of(project)), ..Attachments::default() };
    let teinte = Teinte::public(&format!("the issue {}", issue.url));
    // With no alert for one that the Guard blocks: a label may bring hundreds.
    let mission = ruche.missions().propose(
        bee,
        &Draft::from_issue(title, &issue.url, body)?,
        &cargo,
        teinte,
        &author,
    )?;
    ruche.issues().link(mission.id, issue)?;
    ruche.clones().set_lacks(mission.id, &project.lacks)?;
    ruche.journal().record(&author, "proposal", &format!("proposed {}", describe(&mission)))
}

fn withdraw(ruche: &Ruche, project: &Project, id: MissionId) -> Result<()> {
    if !ruche.issues().is_waiting(id)? {
        return Ok(());
    }
    let mission = ruche.missions().get(id)?;
    ruche.missions().stop(id, "its issue was closed")?;
    let what = format!("withdrew {}, whose issue was closed", describe(&mission));
    ruche.journal().record(&Author::issues(&project.name), "stop", &what)
}
