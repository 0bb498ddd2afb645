//! `opencomb recap`

use anyhow::Result;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};

use super::output::{Format, local_time};
use crate::base::text;
use crate::client::Client;
use crate::protocol::RecapShow;

#[derive(clap::Args)]
pub struct Args {
    /// How long ago, such as 8h or 3d; or a time, such as "2026-01-05 18:40"
    #[arg(long, value_name = "WHEN", default_value = "24h", value_parser = time)]
    since: Timestamp,
    #[command(flatten)]
    format: Format,
}

pub fn run(Args { since, format }: Args, client: &Client) -> Result<()> {
    let recap = client.call(RecapShow { since })?;
    let spent = match recap.spending.tokens() {
        0 if recap.spending.cost_usd.is_none() => "nothing".to_owned(),
        tokens => format!("{} ({})", recap.spending.cost(), text::count(tokens, "token")),
    };
    let facts = [
        ("since", local_time(recap.since)),
        ("done", recap.done.to_string()),
        ("merged", recap.merged.to_string()),
        ("failed", recap.failed.to_string()),
        ("spent", spent),
    ];
    format.record(&recap, &facts)
}

fn time(typed: &str) -> Result<Timestamp, &'static str> {
    let zone = TimeZone::system();
    let now = Timestamp::now().to_zoned_datetime(zone.clone());
    let ago = || Some(now.checked_sub(typed.parse::<Span>().ok()?.abs()).ok()?.timestamp());
    let local = || zone.to_timestamp(typed.parse::<civil::DateTime>().ok()?).ok();
    typed
        .parse()
        .ok()
        .or_else(ago)
        .or_else(local)
        .ok_or("give a span, such as 8h or 3d, or a time, such as \"2026-01-05 18:40\"")
}
