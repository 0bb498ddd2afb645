//! The front matter of a `SKILL.md`.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, ScanError, Yaml, YamlLoader};

use crate::base::text;

pub(super) const SKILL_FILE: &str = "SKILL.md";
/// The skill that we add to each release. Its description is the release's label.
/// Neither the model nor the employee is offered it.
pub const MARKER: &str = "opencomb-release";
/// OpenClaw skips a larger one.
const LARGEST: usize = 256_000;
const LARGEST_FRONT_MATTER: usize = 16 << 10;
const DEEPEST: usize = 16;
const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    /// On one line.
    pub description: String,
}

impl Skill {
    /// Also gives the text to store, whose first line opens the front matter, as every loader expects.
    /// What departs from the standard, and can be borne, goes to `notice`.
    pub(super) fn parse(
        folder: &str,
        content: &[u8],
        mut notice: impl FnMut(String),
    ) -> Result<(Self, String)> {
        ensure!(
            content.len() <= LARGEST,
            "it is over 256,000 bytes; move some of it to other files of the skill"
        );
        let content = str::from_utf8(content).ok().context("it is not UTF-8 text; save it as UTF-8")?;
        let blank_lines = content[..content.len() - content.trim_start().len()].matches('\n').count();
        let mut lines = content.trim_start().split_inclusive('\n');
        let is_fence = |line: &&str| line.trim_end() == "---";
        ensure!(
            lines.next().is_some_and(|line| is_fence(&line)),
            "it has no front matter; begin it with the lines `---`, `name: {folder}`, `description: …` and `---`"
        );
        ensure!(
            lines.clone().any(|line| is_fence(&line)),
            "its front matter never ends; close it with a line `---`"
        );
        let mut front: String = lines.by_ref().take_while(|line| !is_fence(line)).collect();
        let fields = read_yaml(&front, blank_lines + 1)?;
        let field = |key: &str| match &fields[key] {
            Yaml::String(value) if !value.trim().is_empty() => {
                Ok(value.split_whitespace().collect::<Vec<_>>().join(" "))
            }
            Yaml::String(_) | Yaml::Null | Yaml::BadValue => {
                bail!("its front matter has no `{key}`; add one")
            }
            _ => bail!("its `{key}` is not text; put it in quotes"),
        };
        let (name, description) = (folder.to_owned(), field("description")?);
        ensure!(
            name.len() <= LONGEST_NAME
                && !name.starts_with('-')
                && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c)),
            "`{}` cannot name a skill; use up to {LONGEST_NAME} of a-z, 0-9, `-` and `_`, with no capital or accent",
            text::shorten(&name, 70)
        );
        // Loaders disagree on whether the folder or the `name` counts, so the two are made the same.
        if field("name").ok().as_ref() != Some(&name) {
            front = renamed(&front, folder)?;
            notice(format!("its `name` is not that of its folder, so it is stored as `{folder}`"));
        }
        if description.chars().count() > LONGEST_DESCRIPTION {
            notice(format!(
                "its `description` is over {LONGEST_DESCRIPTION} characters, and bees are shown no more"
            ));
        }
        let description = text::one_line(&text::shorten(&description, LONGEST_DESCRIPTION));
        Ok((Self { name, description }, format!("---\n{front}---\n{}", lines.collect::<String>())))
    }
}

fn renamed(front: &str, name: &str) -> Result<String> {
    let others = front.split_inclusive('\n').filter(|line| !line.starts_with("name:"));
    let front = format!("name: \"{name}\"\n{}", others.collect::<String>());
    ensure!(
        read_yaml(&front, 0).is_ok_and(|fields| fields["name"].as_str() == Some(name)),
        "its `name` is not that of its folder; write the line `name: {name}`"
    );
    Ok(front)
}

fn read_yaml(front: &str, lines_before: usize) -> Result<Yaml> {
    ensure!(front.len() <= LARGEST_FRONT_MATTER, "its front matter is over 16 KiB; shorten it");
    let invalid = |error: ScanError| {
        let line = error.marker().line() + lines_before;
        anyhow!("line {line} is not valid YAML ({}); a value that holds `: ` needs quotes", error.info())
    };
    // The loader would recurse, and expand aliases, without a bound.
    let (mut parser, mut depth) = (Parser::new_from_str(front), 0);
    loop {
        match parser.next_token().map_err(invalid)?.0 {
            Event::StreamEnd => break,
            Event::Alias(_) => bail!("its front matter uses a YAML alias; write the value out"),
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            _ => {}
        }
        ensure!(depth <= DEEPEST, "its front matter nests more than {DEEPEST} deep; flatten it");
    }
    Ok(YamlLoader::load_from_str(front).map_err(invalid)?.into_iter().next().unwrap_or(Yaml::Null))
}
