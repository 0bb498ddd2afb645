//! `opencomb plan`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;

use super::input;
use super::output::{Format, advise, note, say};
use crate::base::name::Name;
use crate::base::text;
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::model::plan::LARGEST;
use crate::protocol::{Plan, PlanApprove, PlanEdit, PlanReject, PlanShow, PlanState, StepChange};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show a goal's latest plan, with each step's bee, order and text
    Show {
        #[arg(value_name = "GOAL_ID")]
        goal: MissionId,
        #[command(flatten)]
        format: Format,
    },
    /// Sign the whole plan, so that its steps run; on a terminal, shows it and asks first
    Approve {
        #[arg(value_name = "GOAL_ID")]
        goal: MissionId,
        /// Only if the plan still has this digest, from `plan show`
        #[arg(long)]
        digest: Option<String>,
        /// Also sign a tinted plan's words as your own, so that confidential bees may follow them
        #[arg(long)]
        adopt: bool,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Send the plan back to its coordinator, for another
    Reject {
        #[arg(value_name = "GOAL_ID")]
        goal: MissionId,
        /// What the next plan should do better; the coordinator reads this
        #[arg(long, default_value = "no reason was given")]
        reason: String,
    },
    /// Change one step of a plan that waits for approval
    Edit {
        #[arg(value_name = "GOAL_ID")]
        goal: MissionId,
        /// The step's name
        step: Name,
        /// Its new text, or - for standard input
        file: Option<PathBuf>,
        /// Another bee of the team
        #[arg(long)]
        bee: Option<Name>,
        /// All the steps that it comes after; "" for none
        #[arg(long, value_name = "STEP,STEP", value_delimiter = ',')]
        after: Option<Vec<String>>,
        /// Take the step out of the plan
        #[arg(long, conflicts_with_all = ["file", "bee", "after"])]
        remove: bool,
    },
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Show { goal, format } => show(&client.call(PlanShow { goal })?, format),
        Command::Approve { goal, digest, adopt, yes } => {
            let digest = digest.map_or_else(|| digest_once_read(goal, adopt, yes, client), Ok)?;
            client.call(PlanApprove { goal, digest, adopt })
        }
        Command::Reject { goal, reason } => client.call(PlanReject { goal, reason, digest: None }),
        Command::Edit { goal, step, file, bee, after, remove } => {
            let text = file.map(|file| input::text(&file, LARGEST)).transpose()?;
            let change =
                StepChange { text, bee, after: after.as_deref().map(input::names).transpose()?, remove };
            let Plan { revision, .. } = client.call(PlanEdit { goal, step, change, digest: None })?;
            advise(format!("Revision {revision} waits for `opencomb plan approve {goal}`."))
        }
    }
}

/// The digest of the plan as it stands, once a person at a terminal has read it and said yes.
fn digest_once_read(goal: MissionId, adopt: bool, yes: bool, client: &Client) -> Result<String> {
    let plan = client.call(PlanShow { goal })?;
    if !yes && plan.state == PlanState::Proposed && input::is_interactive() {
        show(&plan, Format { json: false })?;
        let act = if adopt { "Adopt it as your own words, and approve" } else { "Approve" };
        input::confirm(client, &format!("{act} {}?", plan.in_short()))?;
    } else {
        plan.notices.iter().for_each(note);
    }
    Ok(plan.digest)
}

/// Only our own lines start at the margin, so no text can pass for another step.
fn show(plan: &Plan, format: Format) -> Result<()> {
    format.record(plan, &plan.facts())?;
    let columns =
        crossterm::terminal::size().ok().filter(|(columns, _)| *columns > 0 && io::stdout().is_terminal());
    for step in plan.steps.iter().filter(|_| !format.json) {
        // A terminal would go on with a long line at the margin.
        let text = match columns {
            Some((columns, _)) => text::wrap(&step.text, usize::from(columns).saturating_sub(2)).join("\n"),
            None => step.text.clone(),
        };
        say(format!("\nStep {}:\n  {}", step.heading(), text.replace('\n', "\n  ")))?;
    }
    Ok(())
}
