//! `opencomb mission`

mod approvals;
mod decisions;
pub mod diff;
mod logs;
mod several;
mod show;
mod steps;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::show::{note_lacks, show};
use super::input::{self, History};
use super::output::{Format, advise, note, say};
use crate::base::name::Name;
use crate::client::Client;
use crate::client::mission_transfer::{self, Proposal, Wanted};
use crate::model::ids::MissionId;
use crate::protocol::{
    CheckState, Delivery, Mission, MissionList, MissionRevise, MissionSearch, MissionShow, MissionState,
    MissionStop, MissionWait, NewMission,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Seal a mission and propose it; prints its id
    New {
        bee: Name,
        /// Markdown, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        course: Course,
        /// A file or a folder for the bee to read
        #[arg(long = "file", value_name = "PATH")]
        files: Vec<PathBuf>,
        /// A Git repository; the bee works on its own clone of what is committed at HEAD
        #[arg(long, value_name = "PATH")]
        repo: Option<PathBuf>,
        /// A project; the bee works on its own clone of its branch, and the work is checked
        #[arg(long, value_name = "NAME", conflicts_with = "repo")]
        project: Option<Name>,
        /// Start from this commit, or from the commit that this branch or tag has now
        #[arg(long, value_name = "REF", requires = "project")]
        base: Option<String>,
        /// Wait for that mission to end well, and start from its work
        #[arg(long, value_name = "ID", requires = "project")]
        after: Vec<MissionId>,
        /// Make it a goal: its bee plans the work, and these bees do the steps
        #[arg(long, value_name = "BEE,BEE", value_delimiter = ',', requires = "project")]
        team: Option<Vec<String>>,
        /// Mark its text as outside text, which cannot instruct a confidential bee
        #[arg(long)]
        public: bool,
    },
    /// List missions, newest first
    List {
        /// Only those whose row, text or changed files hold every word; !WORD excludes, and file:WORD looks at paths
        #[arg(long, value_name = "WORDS")]
        search: Option<String>,
        #[command(flatten)]
        history: History,
        #[command(flatten)]
        format: Format,
    },
    /// Show a mission's terms, text and report
    Show {
        id: MissionId,
        #[command(flatten)]
        format: Format,
    },
    /// Countersign missions, so that they run; on a terminal, shows them and asks first
    Approve(approvals::Approval),
    /// Sign a tinted mission's words as your own, so that a confidential bee may follow them once it is approved
    Adopt(approvals::Adoption),
    /// Refuse missions
    Reject(approvals::Rejection),
    /// Replace its text; the new revision needs approval, and keeps the --cycles and --schedule that it was given
    Edit {
        id: MissionId,
        file: PathBuf,
        #[command(flatten)]
        course: Course,
    },
    /// Propose a mission that has ended again; it needs a new approval
    Retry { id: MissionId },
    /// Send finished work back with your own words; it goes on at once, on the same branch
    Rework(decisions::Rework),
    /// Run its project's check on its branch again, and wait; exits 0 if it passes
    Check { id: MissionId },
    /// Merge into the project's branch through the merge queue, and wait; exits 0 if all were merged
    Merge(decisions::Several),
    /// Push its branch, and open or update its pull request; prints the address
    Pr(decisions::Pr),
    /// Decide against finished work; its branch can still be read and taken
    Discard(decisions::Several),
    /// Withdraw a mission, and stop its cycle, check or merge
    Stop { id: MissionId },
    /// Wait until it ends, its check too; exits 0 if it is done
    Wait { id: MissionId },
    /// Write the files that it made into a folder, and name those that are left out
    Export { id: MissionId, folder: PathBuf },
    /// Print the commits and the diff of its branch, or the files that it made
    Diff(diff::Diff),
    /// Put its branch, and any side branches, in your repository; nothing is merged or checked out
    Take {
        id: MissionId,
        /// Take only this side branch, as `mission show` names it
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
        /// Take only the one branch, and only if this is still its last commit
        #[arg(long, value_name = "COMMIT")]
        tip: Option<String>,
        /// The repository to put it in [default: the mission's own, its local project's, or the current one]
        #[arg(long, value_name = "PATH")]
        into: Option<PathBuf>,
    },
    /// Print the logs of its cycles and checks
    Logs {
        id: MissionId,
        /// Keep printing until the mission ends
        #[arg(long, short)]
        follow: bool,
    },
}

// These win over the front matter.
#[derive(Default, clap::Args)]
pub struct Course {
    /// Run up to N cycles, until the bee says that it has finished
    #[arg(long, value_name = "N")]
    cycles: Option<u32>,
    /// Run it at these times, such as "0 6 * * MON-FRI"
    #[arg(long, value_name = "CRON")]
    schedule: Option<String>,
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::New {
            bee,
            file,
            course: Course { cycles, schedule },
            files,
            repo,
            project,
            base,
            after,
            team,
            public,
        } => {
            let team = team.as_deref().map(input::names).transpose()?;
            ensure!(
                team.as_ref().is_none_or(|team| !team.is_empty()),
                "--team names no bee; name them, as in w1,w2"
            );
            let mission = NewMission {
                cycles,
                schedule,
                public,
                project,
                base,
                after,
                team: team.unwrap_or_default(),
                ..NewMission::new(bee, input::mission(&file)?)
            };
            let mission = mission_transfer::propose(client, Proposal { mission, files, repo })?;
            if mission.cargo.has_clone() {
                note_lacks(&client.call(MissionShow { id: mission.id })?);
            }
            say(mission.id.to_string())
        }
        Command::List { search: Some(words), history, format } => {
            list(&search(&words, &history, client)?, "No mission matches.", format)
        }
        Command::List { search: None, history, format } => {
            let missions =
                history.fetch(client, |before| MissionList { before }, |mission: &Mission| mission.id)?;
            list(&missions, "No missions yet; see `opencomb mission new --help`.", format)
        }
        Command::Show { id, format } => show(&client.call(MissionShow { id })?, format),
        Command::Approve(approval) => approvals::approve(approval, client),
        Command::Adopt(adoption) => approvals::adopt(adoption, client),
        Command::Reject(rejection) => approvals::reject(rejection, client),
        Command::Edit { id, file, course } => revise(id, Some(input::mission(&file)?), course, client),
        Command::Retry { id } => revise(id, None, Course::default(), client),
        Command::Rework(rework) => decisions::rework(rework, client),
        Command::Check { id } => decisions::check(id, client),
        Command::Merge(several) => decisions::merge(&several, client),
        Command::Pr(pr) => decisions::pull_request(pr, client),
        Command::Discard(several) => decisions::discard(&several, client),
        Command::Stop { id } => client.call(MissionStop { id }),
        Command::Wait { id } => {
            steps::note_if_plan_waits(id, client)?;
            let Mission { state, reason, check, .. } = client.call(MissionWait::until_settled(id))?;
            ensure!(state == MissionState::Done, "mission {id} is {state}: {}", reason.unwrap_or_default());
            for check in check.iter().filter(|check| check.state == CheckState::Error) {
                note(format!(
                    "Its check could not run ({}); `opencomb mission check {id}` runs it again.",
                    check.words()
                ));
            }
            Ok(())
        }
        Command::Export { id, folder } => export(id, &folder, client),
        Command::Diff(wanted) => diff::print(wanted, client),
        Command::Take { id, branch, tip, into } => {
            let wanted = Wanted { side: branch.as_deref(), tip: tip.as_deref(), into: into.as_deref() };
            say(mission_transfer::take(client, id, &wanted)?)?;
            if client.call(MissionShow { id })?.mission.delivery == Some(Delivery::Taken) {
                client.call(MissionWait::until_settled(id))?;
            }
            Ok(())
        }
        Command::Logs { id, follow } => logs::print(id, follow, client),
    }
}

fn search(words: &str, history: &History, client: &Client) -> Result<Vec<Mission>> {
    let (mut missions, mut before, limit) = (Vec::new(), None, history.limit.unwrap_or(usize::MAX));
    loop {
        let found = client.call(MissionSearch { words: words.to_owned(), before, french: false })?;
        missions.extend(found.missions.into_iter().map(|found| found.mission));
        before = found.next;
        if before.is_none() || missions.len() >= limit {
            missions.truncate(limit);
            return Ok(missions);
        }
    }
}

/// The columns about projects are there only once a mission has one.
fn list(missions: &[Mission], empty: &str, format: Format) -> Result<()> {
    let row = |mission: &Mission| {
        let runs = format!("{}/{}", mission.runs, mission.limits.cycles);
        [
            mission.id.to_string(),
            mission.state_in_words(),
            mission.bee.to_string(),
            runs,
            mission.title_in_lists(),
        ]
    };
    if missions.iter().all(|mission| mission.project.is_none()) {
        return format.list(missions, empty, ["ID", "STATE", "BEE", "RUNS", "TITLE"], row);
    }
    format.list(
        missions,
        empty,
        ["ID", "STATE", "BEE", "RUNS", "PROJECT", "CHECK", "DELIVERY", "TITLE"],
        |mission| {
            let [id, state, bee, runs, title] = row(mission);
            let [project, check, delivery] = [
                mission.project.as_deref().unwrap_or_default(),
                mission.check_in_words(),
                mission.delivery_in_words(),
            ]
            .map(|word| if word.is_empty() { "-" } else { word }.to_owned());
            [id, state, bee, runs, project, check, delivery, title]
        },
    )
}

fn export(id: MissionId, folder: &Path, client: &Client) -> Result<()> {
    let detail = client.call(MissionShow { id })?;
    let left_out = if detail.mission.cargo.has_clone() { &detail.not_exported } else { &detail.left_out };
    for entry in left_out {
        note(format!("Left out: {}", entry.words()));
    }
    if !left_out.is_empty() && !detail.cleaned {
        note(format!("What is left out is kept in {}.", detail.kept_in.display()));
    }
    for side in detail.side_branches() {
        note(format!("Left out: the side branch {}, which `opencomb mission take {id}` brings.", side.name));
    }
    mission_transfer::export(client, &detail, folder)?;
    if detail.branch.is_none() && detail.side_branches().next().is_none() {
        mission_transfer::mark_taken(client, &detail)?;
    }
    detail.made.iter().try_for_each(|file| say(folder.join(&file.path).display().to_string()))
}

fn revise(
    id: MissionId,
    text: Option<String>,
    Course { cycles, schedule }: Course,
    client: &Client,
) -> Result<()> {
    let Mission { revision, project, .. } = client.call(MissionRevise { id, text, cycles, schedule })?;
    if project.is_some() && client.call(MissionShow { id })?.branch.is_some() {
        note("It will go on from its own branch. To start again from the project's, propose a new mission.");
    }
    advise(format!("Revision {revision} waits for `opencomb mission approve {id}`."))
}
