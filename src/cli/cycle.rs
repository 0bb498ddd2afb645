//! `opencomb cycle`

use anyhow::Result;
use jiff::Timestamp;

use super::input::History;
use super::output::{self, Format, local_time, say};
use crate::base::text;
use crate::client::Client;
use crate::protocol::{Cycle, CycleDetail, LogId, LogPage, Position, Request};

#[derive(clap::Subcommand)]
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
        id: i64,
        #[command(flatten)]
        format: Format,
    },
    /// Print its log
    Logs {
        #[arg(required_unless_present = "all")]
        id: Option<i64>,
        /// The latest lines of every cycle, merged
        #[arg(long, conflicts_with = "id")]
        all: bool,
        /// Keep printing until it ends
        #[arg(long, short)]
        follow: bool,
    },
    /// Stop a cycle, and its mission with it
    Stop { id: i64 },
}

const COLUMNS: [&str; 8] = ["ID", "STATE", "BEE", "MISSION", "STARTED", "TIME", "TOKENS", "COST"];

pub fn run(command: Command, client: &mut Client) -> Result<()> {
    match command {
        Command::List { history, format } => {
            let cycles =
                history.fetch(client, |before| Request::CycleList { before }, |cycle: &Cycle| cycle.id)?;
            format.list(&cycles, "No cycle has run yet.", COLUMNS, row)
        }
        Command::Show { id, format } => {
            let detail: CycleDetail = client.call(&Request::CycleShow { id })?;
            let reason = ("REASON", detail.cycle.reason.clone().unwrap_or_default());
            format.record(
                &detail,
                &COLUMNS.into_iter().zip(row(&detail.cycle)).chain([reason]).collect::<Vec<_>>(),
            )?;
            detail.report.filter(|_| !format.json).map_or(Ok(()), |report| say(format!("\n{report}")))
        }
        Command::Logs { id, follow, .. } => print_log(id.map_or(LogId::Merged, LogId::Cycle), follow, client),
        Command::Stop { id } => {
            let CycleDetail { cycle, .. } = client.call(&Request::CycleShow { id })?;
            client.call::<()>(&Request::CycleStop { id })?;
            // Its log closes even when a full disk keeps its end from being recorded.
            let mut page = LogPage { live: true, ..LogPage::default() };
            while page.live {
                page = client
                    .call(&Request::LogRead { log: LogId::Cycle(id), at: Position::Tail(page.size) })?;
            }
            if client.call::<CycleDetail>(&Request::CycleShow { id })?.cycle.ended.is_none() {
                output::note("It has stopped. That will be recorded once the disk has room.");
                return Ok(());
            }
            client
                .call::<serde_json::Value>(&Request::MissionWait { id: cycle.mission, after_cycle: Some(id) })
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

pub fn print_log(log: LogId, follow: bool, client: &mut Client) -> Result<()> {
    client.read_log(&log, follow, |text| output::write(text.as_bytes()))
}
