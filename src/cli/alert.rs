//! `opencomb alert`

use anyhow::Result;

use super::input::History;
use super::output::{Format, local_time, say};
use crate::client::Client;
use crate::model::ids::AlertId;
use crate::protocol::{Alert, AlertAck, AlertList, AlertState, AlertTest};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List alerts, newest first
    List {
        #[command(flatten)]
        history: History,
        #[command(flatten)]
        format: Format,
    },
    /// Run alerts.command on an alert that is only a test
    Test,
    /// Say that an alert has been seen
    Ack {
        id: AlertId,
        /// What was done about it
        #[arg(long, default_value = "")]
        note: String,
    },
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::List { history, format } => {
            let alerts = history.fetch(client, |before| AlertList { before }, |alert: &Alert| alert.id)?;
            format.list(
                &alerts,
                "No alerts.",
                ["ID", "STATE", "SEVERITY", "RAISED", "SUBJECT", "MESSAGE"],
                |alert| {
                    let sequel = if alert.state == AlertState::Open {
                        Some(&alert.next_step)
                    } else {
                        alert.note.as_ref()
                    };
                    let message = format!(
                        "{}{}",
                        alert.message,
                        sequel.map(|text| format!(" → {text}")).unwrap_or_default()
                    );
                    [
                        alert.id.to_string(),
                        alert.state.to_string(),
                        alert.severity.to_string(),
                        local_time(alert.raised),
                        alert.subject.to_string(),
                        message,
                    ]
                },
            )
        }
        Command::Test => client.call(AlertTest).and_then(|()| say("The command ran, and exited 0.")),
        Command::Ack { id, note } => client.call(AlertAck { id, note }),
    }
}
