//! The settings at the top of a mission, in TOML or YAML.
//! It never drops one in silence: what it does not apply, it refuses or names in a notice.

mod keys;
mod settings;
mod strays;
#[cfg(test)]
mod tests;
mod toml_block;
mod yaml_block;

use anyhow::{Context, Result, bail};

pub(super) use settings::Settings;

const MOST_NOTICES: usize = 10;

pub(super) struct FrontMatter<'a> {
    pub settings: Settings,
    pub notices: Vec<String>,
    /// The Markdown after it.
    pub body: &'a str,
}

impl<'a> FrontMatter<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        let (block, body) = split(text)?;
        let (settings, mut notices) = read_block(text, &block)?;
        let lines_before = text[..text.len() - body.len()].matches('\n').count();
        notices.extend(strays::check(body, lines_before)?);
        if notices.len() > MOST_NOTICES {
            let more = notices.split_off(MOST_NOTICES).len();
            notices.push(format!("Notices left out: {more}."));
        }
        Ok(Self { settings, notices, body })
    }
}

/// What the front matter sets, whatever the body holds: an earlier release may have sealed a body that is refused now.
pub(super) fn stated(text: &str) -> Option<Settings> {
    Some(read_block(text, &split(text).ok()?.0).ok()?.0)
}

fn read_block(text: &str, block: &str) -> Result<(Settings, Vec<String>)> {
    let (settings, keys) = if text.trim_start().starts_with("---") && !toml_block::opens(block) {
        yaml_block::read(block).context("the front matter must be YAML, such as `cycles: 3`")?
    } else {
        toml_block::read(block)
            .context("the front matter must be TOML, such as `cycles = 3`, or all YAML between `---` lines")?
    };
    Ok((settings, keys::check(&keys, block)?))
}

/// The front matter, padded so that its line numbers are the file's, and the Markdown after it.
/// Sealed missions get their orders from this, so where it cuts must never change.
pub(super) fn split(text: &str) -> Result<(String, &str)> {
    let start = text.trim_start();
    let (first, rest) = start.split_once('\n').unwrap_or((start, ""));
    let fence = first.trim_end();
    if fence != "+++" && fence != "---" {
        return Ok((String::new(), text));
    }
    let padding = "\n".repeat(text[..text.len() - rest.len()].matches('\n').count());
    let mut end = 0;
    for line in rest.split_inclusive('\n') {
        if line.trim() == fence {
            return Ok((padding + &rest[..end], &rest[end + line.len()..]));
        }
        end += line.len();
    }
    bail!("the front matter never ends; close it with a `{fence}` line")
}
