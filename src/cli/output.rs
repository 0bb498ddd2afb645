//! Prints results as a table or as JSON. Nothing reaches the terminal without being made visible.

use std::io::{self, Write};
use std::sync::OnceLock;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::base::text;
use crate::client::Remote;

/// How a command in a message starts, if not as usual.
static PROGRAM: OnceLock<String> = OnceLock::new();

/// Whatever was reading standard output has had enough.
#[derive(Debug)]
pub struct OutputClosed;

impl std::fmt::Display for OutputClosed {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("standard output is closed")
    }
}

impl std::error::Error for OutputClosed {}

#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// A table of `items`, or the `empty` hint on standard error.
    pub fn list<T: Serialize, const N: usize>(
        self,
        items: &[T],
        empty: &str,
        header: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> Result<()> {
        if self.json {
            return json(&items);
        }
        if items.is_empty() {
            note(empty);
            return Ok(());
        }
        table([header.map(str::to_owned)].into_iter().chain(items.iter().map(row)))
    }

    /// One `label value` line for each field that has a value.
    pub fn record(self, item: &impl Serialize, fields: &[(&str, String)]) -> Result<()> {
        if self.json {
            return json(item);
        }
        let filled = fields.iter().filter(|(_, value)| !value.is_empty());
        table(filled.map(|(label, value)| [(*label).to_owned(), value.clone()]))
    }
}

/// Writes a line to standard output.
pub fn say(line: impl AsRef<str>) -> Result<()> {
    write(format!("{}\n", text::visible(line.as_ref())).as_bytes())
}

pub fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(OutputClosed.into()),
        outcome => Ok(outcome?),
    }
}

/// Writes a line to standard error, for people rather than scripts.
pub fn note(line: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", text::visible(&placed(line.as_ref())));
}

/// As `say`, for a line of ours that names a command to run next.
pub fn advise(line: impl AsRef<str>) -> Result<()> {
    say(placed(line.as_ref()))
}

/// From now on, a command that a message names has `--host`. Pasted without it, it would act on this host's ruche.
pub fn advise_for(remote: &Remote) -> Result<()> {
    let _ = PROGRAM.set(format!("`{} ", remote.command(&format!("--host {}", remote.host))?.join(" ")));
    Ok(())
}

fn placed(line: &str) -> String {
    PROGRAM.get().map_or_else(|| line.to_owned(), |program| line.replace("`opencomb ", program))
}

pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub fn json(value: &impl Serialize) -> Result<()> {
    say_json(&serde_json::to_string_pretty(value)?)
}

pub fn json_line(value: &impl Serialize) -> Result<()> {
    say_json(&serde_json::to_string(value)?)
}

/// JSON leaves direction overrides and C1 controls bare, so they are escaped here.
fn say_json(json: &str) -> Result<()> {
    let mut escaped = String::new();
    for character in json.chars() {
        if character != '\n' && text::is_hidden(character) {
            escaped.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(character);
        }
    }
    say(escaped)
}

fn table<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> Result<()> {
    let rows: Vec<_> = rows.map(|row| row.map(|cell| text::one_line(&cell))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    for row in &rows {
        let padded =
            row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width()));
        say(padded.collect::<String>().trim_end())?;
    }
    Ok(())
}
