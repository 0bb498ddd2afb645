//! `opencomb cycle`

use anyhow::Result;
use jiff::Timestamp;

use super::input::History;
use super::output::{self, Format, local_time, say};
use crate::base::text;
use crate::client::Client;
use crate::model::ids::CycleId;
use crate::protocol::{
    Cycle, CycleDetail, CycleList, CycleShow, CycleStop, LogId, LogPage, LogPrune, LogRead, MissionWait,
    Position,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List cycles, newest first
    List {
        #[command(flatten)]
        history: History,
        #[command(flatten)]
        format: Format,
    },
    /// Show one cycle and its report
    Show {
        id: CycleId,
        #[command(flatten)]
        format: Format,
    },
    /// Print its log
    Logs {
        #[arg(required_unless_present = "all")]
        id: Option<CycleId>,
        /// The latest lines of every cycle, merged
        #[arg(long, conflicts_with = "id")]
        all: bool,
        /// Keep printing until it ends
        #[arg(long, short)]
        follow: bool,
    },
    /// Stop a cycle, and its mission with it
    Stop { id: CycleId },
    /// Remove the logs of ended cycles, to make room; their reports and work stay
    Prune {
        /// Keep those of the last N days
        #[arg(long, value_name = "N", default_value = "7")]
        days: u16,
    },
}

const COLUMNS: [&str; 8] = ["ID", "STATE", "BEE", "MISSION", "STARTED", "TIME", "TOKENS", "COST"];

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::List { history, format } => {
            let cycles = history.fetch(client, |before| CycleList { before }, |cycle: &Cycle| cycle.id)?;
            format.list(&cycles, "No cycle has run yet.", COLUMNS, row)
        }
        Command::Show { id, format } => {
            let detail: CycleDetail = client.call(CycleShow { id })?;
            let reason = ("REASON", detail.cycle.reason.clone().unwrap_or_default());
            format.record(
                &detail,
                &COLUMNS.into_iter().zip(row(&detail.cycle)).chain([reason]).collect::<Vec<_>>(),
            )?;
            detail.report.filter(|_| !format.json).map_or(Ok(()), |report| say(format!("\n{report}")))
        }
        Command::Logs { id, follow, .. } => print_log(id.map_or(LogId::Merged, LogId::Cycle), follow, client),
        Command::Prune { days } => {
            let (count, bytes) = client.call(LogPrune { days })?;
            say(format!(
                "Removed {}: {} KiB.",
                text::count(count, "log"),
                text::grouped(bytes.div_ceil(1024))
            ))
        }
        Command::Stop { id } => {
            let CycleDetail { cycle, .. } = client.call(CycleShow { id })?;
            client.call(CycleStop { id })?;
            // Its log closes even when a full disk keeps its end from being recorded.
            let mut page = LogPage { live: true, ..LogPage::default() };
            while page.live {
                page = client.call(LogRead { log: LogId::Cycle(id), at: Position::Tail(page.size) })?;
            }
            if client.call(CycleShow { id })?.cycle.ended.is_none() {
                output::note("It has stopped. That will be recorded once the disk has room.");
                return Ok(());
            }
            client
                .call(MissionWait { after_cycle: Some(id), ..MissionWait::until_settled(cycle.mission) })
                .map(drop)
        }
    }
}

fn row(cycle: &Cycle) -> [String; 8] {
    [
        cycle.id.to_string(),
        cycle.state.to_string(),
        cycle.bee.to_string(),
        cycle.mission.to_string(),
        local_time(cycle.started),
        cycle.elapsed(Timestamp::now()),
        text::grouped(cycle.spending.tokens()),
        cycle.spending.cost(),
    ]
}

pub fn print_log(log: LogId, follow: bool, client: &Client) -> Result<()> {
    client.read_log(&log, follow, |text| output::write(text.as_bytes()))
}
