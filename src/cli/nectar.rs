//! `opencomb nectar`

use anyhow::Result;

use super::output::{self, Format, say};
use crate::client::Client;
use crate::protocol::{Ledger, LedgerRow, NectarShow};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print what has been spent by bee, mission and day, beside each budget
    Show(Format),
}

pub fn run(Command::Show(format): Command, client: &Client) -> Result<()> {
    let ledger: Ledger = client.call(NectarShow)?;
    if format.json {
        return output::json(&ledger);
    }
    if ledger.days.is_empty() {
        output::note("Nothing has been spent yet.");
    }
    for (title, rows) in ledger.sections().into_iter().filter(|(_, rows)| !rows.is_empty()) {
        say(title)?;
        format.list(rows, "", LedgerRow::COLUMNS, LedgerRow::cells)?;
        say("")?;
    }
    Ok(())
}
