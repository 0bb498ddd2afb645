//! Reads what a command is given: files, standard input, and pages of history.

use std::io::{self, IsTerminal};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::output;
use crate::base::name::Name;
use crate::base::{disk, text};
use crate::client::Client;
use crate::model::mission::{Draft, LARGEST};
use crate::protocol::{Call, PAGE, Request};

/// `-` is standard input.
pub fn text(file: &Path, limit: usize) -> Result<String> {
    if file == Path::new("-") {
        return disk::read_stream(io::stdin(), limit).context("cannot read standard input");
    }
    disk::read_text(file, limit)
}

/// A mission's text. Says what in it will not apply; refusing it is left to the supervisor.
pub fn mission(file: &Path) -> Result<String> {
    let text = text(file, LARGEST)?;
    Draft::notices(&text).iter().for_each(output::note);
    Ok(text)
}

/// The items of a list with commas, less the empty ones.
pub fn names(items: &[String]) -> Result<Vec<Name>> {
    items.iter().map(|item| item.trim()).filter(|item| !item.is_empty()).map(str::parse).collect()
}

/// The supervisor has another working folder, so a path to a file here is made absolute.
pub fn program(client: &Client, path: PathBuf) -> Result<PathBuf> {
    Ok(if client.remote().is_none() && path.components().count() > 1 && path.exists() {
        path::absolute(path)?
    } else {
        path
    })
}

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Fails unless the person says yes.
pub fn confirm(client: &Client, question: &str) -> Result<()> {
    let place = client.remote().map(|host| format!("On {host}: ")).unwrap_or_default();
    output::write(format!("\n{place}{} [y/N] ", text::visible(question)).as_bytes())?;
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    ensure!(matches!(answer.trim(), "y" | "Y" | "yes"), "nothing was done");
    Ok(())
}

#[derive(Default, clap::Args)]
pub struct History {
    /// Only the newest N
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

impl History {
    pub fn fetch<T, Id, Page: Call<Reply = Vec<T>> + Into<Request>>(
        &self,
        client: &Client,
        page: fn(Option<Id>) -> Page,
        id: fn(&T) -> Id,
    ) -> Result<Vec<T>> {
        let (mut rows, limit) = (Vec::new(), self.limit.unwrap_or(usize::MAX));
        loop {
            let more = client.call(page(rows.last().map(id)))?;
            let last_page = more.len() < PAGE;
            rows.extend(more);
            if last_page || rows.len() >= limit {
                rows.truncate(limit);
                return Ok(rows);
            }
        }
    }
}
