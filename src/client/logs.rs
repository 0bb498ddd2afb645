//! Reads a whole log, page after page.

use anyhow::Result;
use jiff::tz::TimeZone;

use super::Client;
use crate::base::text;
use crate::protocol::{LogId, LogPage, LogRead, Position};

impl Client {
    /// Gives `keep` the whole log as text, a page at a time, and with `follow` all that comes until it ends.
    pub fn read_log(
        &self,
        log: &LogId,
        follow: bool,
        mut keep: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let (mut offset, zone) = (0, TimeZone::system());
        loop {
            let at = if follow { Position::Follow(offset) } else { Position::From(offset) };
            let page: LogPage = self.call(LogRead { log: log.clone(), at })?;
            let lines = page.lines.iter().map(|line| {
                let time = line.time.to_zoned_datetime(zone.clone());
                format!("{} {} {}\n", time.strftime("%T"), line.kind.mark(), line.text)
            });
            keep(&text::visible(&lines.collect::<String>()))?;
            let caught_up = page.end >= page.size || page.end == offset;
            if caught_up && !(follow && page.live) {
                return Ok(());
            }
            offset = page.end;
        }
    }
}
