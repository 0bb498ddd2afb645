//! `opencomb mission`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::cycle::print_log;
use super::input::{self, History};
use super::output::{self, Format, note, say};
use crate::base::name::Name;
use crate::client::Client;
use crate::client::mission_transfer::{self, Proposal, Wanted};
use crate::model::ids::{CycleId, MissionId};
use crate::protocol::{
    LeftOut, LogId, Mission, MissionAdopt, MissionApprove, MissionCycles, MissionDetail, MissionList,
    MissionReject, MissionRevise, MissionShow, MissionState, MissionStop, MissionWait, NewMission,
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
        /// Mark its text as of public origin
        #[arg(long)]
        public: bool,
    },
    /// List missions, newest first
    List {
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
    /// Countersign a mission, so that it runs; on a terminal, shows it and asks first
    Approve(Signing),
    /// Sign a tinted mission's words as your own, so that a confidential bee may follow them once it is approved
    Adopt(Signing),
    /// Refuse a mission
    Reject {
        id: MissionId,
        /// Why; its author sees this
        #[arg(long, default_value = "no reason was given")]
        reason: String,
    },
    /// Replace its text; the new revision needs approval, and keeps the --cycles and --schedule that it was given
    Edit {
        id: MissionId,
        file: PathBuf,
        #[command(flatten)]
        course: Course,
    },
    /// Propose a mission that has ended again; it needs a new approval
    Retry { id: MissionId },
    /// Withdraw a mission, and stop its cycle
    Stop { id: MissionId },
    /// Wait until it ends; exits 0 if it is done
    Wait { id: MissionId },
    /// Write the files that it made into a folder, and name those that are left out
    Export { id: MissionId, folder: PathBuf },
    /// Print the commits and the diff of its branch
    Diff {
        id: MissionId,
        /// A side branch instead, as `mission show` names it
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
    },
    /// Put its branch, and any side branches, in your repository; nothing is merged or checked out
    Take {
        id: MissionId,
        /// Take only this side branch, as `mission show` names it
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
        /// Take only the one branch, and only if this is still its last commit
        #[arg(long, value_name = "COMMIT")]
        tip: Option<String>,
    },
    /// Print the logs of its cycles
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
        Command::New { bee, file, course: Course { cycles, schedule }, files, repo, public } => {
            let mission =
                NewMission { cycles, schedule, public, ..NewMission::new(bee, input::mission(&file)?) };
            say(mission_transfer::propose(client, Proposal { mission, files, repo })?.id.to_string())
        }
        Command::List { history, format } => {
            let missions =
                history.fetch(client, |before| MissionList { before }, |mission: &Mission| mission.id)?;
            format.list(
                &missions,
                "No missions yet; see `opencomb mission new --help`.",
                ["ID", "STATE", "BEE", "RUNS", "TITLE"],
                |mission| {
                    let runs = format!("{}/{}", mission.runs, mission.limits.cycles);
                    [
                        mission.id.to_string(),
                        mission.state_in_words(),
                        mission.bee.to_string(),
                        runs,
                        mission.title.clone(),
                    ]
                },
            )
        }
        Command::Show { id, format } => show(&client.call(MissionShow { id })?, format),
        Command::Approve(signing) => {
            let digest = signing.digest("Approve it", client)?;
            client.call(MissionApprove { id: signing.id, digest })
        }
        Command::Adopt(signing) => {
            let digest = signing.digest("Adopt it as your own words", client)?;
            client.call(MissionAdopt { id: signing.id, digest })
        }
        Command::Reject { id, reason } => {
            client.call(MissionReject { id, reason, digest: None })?;
            let Mission { state, revision, .. } = client.call(MissionShow { id })?.mission;
            if state != MissionState::Rejected {
                note(format!("Mission {id} is back as it had ended: revision {revision}, {state}."));
            }
            Ok(())
        }
        Command::Edit { id, file, course } => revise(id, Some(input::mission(&file)?), course, client),
        Command::Retry { id } => revise(id, None, Course::default(), client),
        Command::Stop { id } => client.call(MissionStop { id }),
        Command::Wait { id } => {
            let Mission { state, reason, .. } = client.call(MissionWait { id, after_cycle: None })?;
            ensure!(state == MissionState::Done, "mission {id} is {state}: {}", reason.unwrap_or_default());
            Ok(())
        }
        Command::Export { id, folder } => export(id, &folder, client),
        Command::Diff { id, branch } => {
            let (branch, diff) = mission_transfer::diff(client, id, branch.as_deref())?;
            say(diff.trim_end_matches('\n'))?;
            ensure!(
                !branch.diff_is_cut,
                "the diff is too long to show whole; take the branch, and read it with Git"
            );
            Ok(())
        }
        Command::Take { id, branch, tip } => {
            say(mission_transfer::take(client, id, &Wanted { side: branch.as_deref(), tip: tip.as_deref() })?)
        }
        Command::Logs { id, follow } => logs(id, follow, client),
    }
}

fn export(id: MissionId, folder: &Path, client: &Client) -> Result<()> {
    let detail = client.call(MissionShow { id })?;
    let left_out = if detail.mission.cargo.repo.is_some() { &detail.not_exported } else { &detail.left_out };
    for entry in left_out {
        note(format!("Left out: {}", entry.words()));
    }
    if !left_out.is_empty() {
        note(format!("What is left out is kept in {}.", detail.kept_in.display()));
    }
    for side in detail.side_branches() {
        note(format!("Left out: the side branch {}, which `opencomb mission take {id}` brings.", side.name));
    }
    mission_transfer::export(client, &detail, folder)?;
    detail.made.iter().try_for_each(|file| say(folder.join(&file.path).display().to_string()))
}

fn show(detail: &MissionDetail, format: Format) -> Result<()> {
    if format.json {
        return output::json(detail);
    }
    let mut facts = vec![("mission", format!("{}: {}", detail.mission.id, detail.mission.title))];
    facts.extend(detail.facts().into_iter().filter(|(label, _)| *label != "left out"));
    facts.extend([("sha256", detail.mission.sha256.clone()), ("path", detail.path.display().to_string())]);
    format.record(detail, &facts)?;
    let left_out = detail.left_out.iter().map(LeftOut::words).reduce(|lines, line| lines + "\n" + &line);
    for (heading, text) in [("Left out", &left_out), ("Text", &detail.text), ("Report", &detail.report)] {
        if let Some(text) = text {
            say(format!("\n{heading}:\n  {}", text.trim_end().replace('\n', "\n  ")))?;
        }
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct Signing {
    id: MissionId,
    /// Only if the mission still has this digest, from `mission show`
    #[arg(long)]
    digest: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Signing {
    /// The digest of the terms as they stand, once a person at a terminal has read them and said yes.
    fn digest(&self, act: &str, client: &Client) -> Result<String> {
        if let Some(digest) = &self.digest {
            return Ok(digest.clone());
        }
        let detail: MissionDetail = client.call(MissionShow { id: self.id })?;
        if !self.yes && detail.mission.state == MissionState::Proposed && input::is_interactive() {
            show(&detail, Format { json: false })?;
            input::confirm(&format!(
                "{act} for {}, {}?",
                detail.mission.bee,
                detail.mission.limits_in_words()
            ))?;
        }
        Ok(detail.digest)
    }
}

fn revise(
    id: MissionId,
    text: Option<String>,
    Course { cycles, schedule }: Course,
    client: &Client,
) -> Result<()> {
    let Mission { revision, .. } = client.call(MissionRevise { id, text, cycles, schedule })?;
    say(format!("Revision {revision} waits for `opencomb mission approve {id}`."))
}

fn logs(id: MissionId, follow: bool, client: &Client) -> Result<()> {
    let mut printed = CycleId(0);
    loop {
        let MissionDetail { mission, mut cycle_ids, earlier_cycles, .. } = client.call(MissionShow { id })?;
        let lacks_some = earlier_cycles && cycle_ids.first().is_some_and(|first| *first > printed);
        if lacks_some {
            cycle_ids = client.call(MissionCycles { id, after: Some(printed) })?;
        }
        for cycle in cycle_ids {
            if cycle > printed {
                print_log(LogId::Cycle(cycle), follow, client)?;
                printed = cycle;
            }
        }
        if lacks_some {
            continue;
        }
        if !follow || mission.state.has_ended() {
            if printed == CycleId(0) {
                note(format!(
                    "Mission {id} has run no cycle: it is {}. {}",
                    mission.state,
                    mission.reason.unwrap_or_default()
                ));
            }
            return Ok(());
        }
        client.call(MissionWait { id, after_cycle: Some(printed) })?;
    }
}
