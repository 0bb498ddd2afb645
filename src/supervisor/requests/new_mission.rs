//! Proposes a mission, with its files, its repository or its project.

use std::mem;

use anyhow::{Result, ensure};
use tokio::task::spawn_blocking;

use super::bees::offered;
use super::conversation::{Conversation, Serve};
use super::fetching::Fetcher;
use super::missions::visible_to;
use super::projects::is_offered;
use crate::base::text;
use crate::model::mission::{Attachments, Draft, Overrides, ProjectTerms};
use crate::model::project::check_ref;
use crate::model::teinte::Teinte;
use crate::protocol::{Mission, MissionAttach, MissionNew, NewMission, Project, Role};
use crate::ruche::{Ruche, no_project};
use crate::supervisor::events::{Fact, Synced};
use crate::supervisor::people::Person;
use crate::supervisor::projects::{self, Access};
use crate::supervisor::proposals::{self, describe};

const MOST_WAITING_PER_EMPLOYEE: u32 = 20;
const MOST_AFTER: usize = 50;
const MOST_IN_TEAM: usize = 50;
const MOST_LACKS: usize = 300;

/// What a look at a mission's project or checkout has found.
#[derive(Default)]
struct Found {
    terms: Option<ProjectTerms>,
    lacks: Vec<String>,
}

impl Serve for MissionAttach {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        let folder = conversation
            .read(|state| state.disk.require_room(&state.ruche).map(|()| state.ruche.layout.uploads()))
            .await?;
        conversation.uploads =
            mem::take(&mut conversation.uploads).add(&folder, self, conversation.person.role)?;
        Ok(())
    }
}

impl Serve for MissionNew {
    async fn serve(self, conversation: &mut Conversation) -> Result<Mission> {
        let uploads = mem::take(&mut conversation.uploads);
        let Found { terms, lacks } = look(&self.0, conversation).await?;
        let origin = self.0.repo.clone();
        let (cargo, files) = spawn_blocking(|| uploads.into_cargo(origin)).await??;
        let cargo = Attachments { project: terms, ..cargo };
        conversation
            .change(self, move |MissionNew(new), state, entry| {
                let ruche = &state.ruche;
                state.disk.require_room(ruche)?;
                let mission = propose(ruche, new, &cargo, entry.person)?;
                files.into_iter().try_for_each(|file| ruche.layout.store(mission.id).keep(file).map(drop))?;
                if !lacks.is_empty() {
                    ruche.clones().set_lacks(mission.id, &lacks)?;
                }
                entry.record(ruche, &describe(&mission), mission)
            })
            .await
    }
}

/// Fetches the project, so that she knows before she approves what the clone will lack.
async fn look(new: &NewMission, conversation: &mut Conversation) -> Result<Found> {
    let Some(name) = new.project.clone() else {
        ensure!(new.base.is_none() && new.after.is_empty(), "--base and --after need --project");
        ensure!(
            new.team.is_empty(),
            "--team needs --project, since a team's work comes together on a branch"
        );
        let lacks = new.repo.iter().flat_map(|origin| &origin.lacks).take(MOST_LACKS);
        return Ok(Found {
            terms: None,
            lacks: lacks.map(|lack| text::one_line(&text::shorten(lack, 1000))).collect(),
        });
    };
    ensure!(new.repo.is_none(), "a mission has a project or a repository, not both");
    ensure!(new.after.len() <= MOST_AFTER, "a mission comes after at most {MOST_AFTER} others");
    ensure!(new.team.len() <= MOST_IN_TEAM, "a team has at most {MOST_IN_TEAM} bees; name fewer");
    new.base.iter().try_for_each(|base| check_ref(base))?;
    let person = conversation.person.clone();
    let is_employee = person.role == Role::Employee;
    let find = move |ruche: &Ruche| {
        let project = ruche.projects().named(&name)?;
        ensure!(is_offered(&project, &person), no_project(&name));
        Access::of(ruche, project.id)
    };
    let access = conversation.read(move |state| find(&state.ruche)).await?;
    let mut after = new.after.clone();
    after.sort();
    after.dedup();
    let mut team = new.team.clone();
    team.sort();
    team.dedup();
    let mut terms = ProjectTerms { after, team, ..proposals::terms_of(&access.project) };
    if is_employee {
        return Ok(Found { terms: Some(terms), lacks: access.project.lacks });
    }
    let (fetcher, base, mailbox) =
        (Fetcher::new(false), new.base.clone(), conversation.services.mailbox.clone());
    let access = access.with_source(|source| fetcher.equip(source));
    let fetch = spawn_blocking(move || {
        let mirror = access.mirror()?;
        let synced = Synced::of(
            &access.project,
            access.source().and_then(|source| projects::fetch(&mirror, source, access.branch())),
        );
        let lacks = lacks_of(&access.project, &synced);
        mailbox.record(Fact::ProjectSynced(Box::new(synced)));
        let Some(base) = base else { return Ok((None, lacks)) };
        let commit = mirror.resolve(access.source()?, &base)?;
        anyhow::Ok((Some(commit.clone()), mirror.fetch_supplies(access.source()?, &commit)?))
    });
    let lacks;
    (terms.base, lacks) = fetcher.run(conversation, async { fetch.await? }).await?;
    Ok(Found { terms: Some(terms), lacks })
}

fn lacks_of(project: &Project, synced: &Synced) -> Vec<String> {
    let problem = synced
        .problem
        .iter()
        .map(|problem| format!("everything for now, so the mission would wait: {problem}"));
    problem
        .chain(synced.fetched.as_ref().map_or(&project.lacks, |fetched| &fetched.lacks).iter().cloned())
        .collect()
}

fn propose(ruche: &Ruche, new: &NewMission, cargo: &Attachments, person: &Person) -> Result<Mission> {
    let bee = &new.bee;
    let teinte = if person.role == Role::Employee {
        let open = offered(ruche, person)?;
        for bee in [bee].into_iter().chain(&new.team) {
            let is_open = open.iter().any(|offered| offered.name == *bee);
            ensure!(is_open, "no bee `{bee}` is open to you; an operatrice can open one");
        }
        ensure!(
            ruche.missions().count_proposed_by(&person.author())? < MOST_WAITING_PER_EMPLOYEE,
            "{MOST_WAITING_PER_EMPLOYEE} of your missions already wait for approval; wait for an answer"
        );
        // A Cell reads the web freely, so what it proposes is of public origin.
        Teinte::public(&format!("the Cell of {} proposed it", person.user))
    } else {
        Teinte::public_if(new.public, &format!("{} proposed it as public", person.user))
    };
    let recorded = ruche.bees().get(bee)?;
    new.team.iter().try_for_each(|member| ruche.bees().get(member).map(drop))?;
    if let Some(ProjectTerms { id: project, name, after, .. }) = &cargo.project {
        ensure!(!ruche.projects().is_removed(*project)?, no_project(name));
        for id in after {
            let earlier = visible_to(ruche, *id, person)?;
            let is_same_project = earlier.cargo.project.as_ref().is_some_and(|terms| terms.id == *project);
            ensure!(
                is_same_project,
                "mission {id} is not on the project {name}, so --after cannot start from its work"
            );
            ensure!(
                earlier.limits.schedule.is_none(),
                "mission {id} is a schedule, which never ends; name one of its rounds"
            );
            projects::require_may_follow(ruche, &recorded, &earlier)?;
        }
    }
    let draft = Draft::parse(&new.text, Overrides { cycles: new.cycles, schedule: new.schedule.clone() })?;
    proposals::propose(ruche, &person.author(), bee, &draft, cargo, teinte)
}
