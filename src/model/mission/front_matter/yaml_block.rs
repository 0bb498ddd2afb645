//! Front matter in YAML, or in what passes for it: `argument-hint: [a] [b]` is common, and is not valid.
//! It reads the parser's events and builds no tree, so nothing is expanded and nothing recurses.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use yaml_rust2::Event;
use yaml_rust2::parser::Parser;
use yaml_rust2::scanner::TScalarStyle;

use super::keys::{Key, Place, quote};
use super::settings::{NAMES, Settings};
use super::strays;

const DEEPEST: usize = 16;

struct Entry {
    key: Key,
    /// Absent for a list or a mapping.
    value: Option<String>,
}

pub fn read(block: &str) -> Result<(Settings, Vec<Key>)> {
    let lines: Vec<&str> = block.lines().collect();
    let entries = match parse(block, 0)? {
        Some(entries) => entries,
        None => parse_each_key(&lines)?,
    };
    let mut settings = Settings::default();
    for Entry { key, value } in &entries {
        if key.place == Place::Top && NAMES.contains(&&*key.name) {
            let line = lines.get(key.line - 1).copied().unwrap_or_default();
            let at = || quote(key.line, line);
            // `title: [BUG]` is a list to YAML, and a title to its author.
            let written = || Some(as_written(line)).filter(|text| key.name == "title" && !text.is_empty());
            let value = value.as_deref().or_else(written);
            let value = value.with_context(|| format!("{}: `{}` takes a single value", at(), key.name))?;
            settings.set(&key.name, value).with_context(at)?;
        }
    }
    let mut keys: Vec<Key> = entries.into_iter().map(|entry| entry.key).collect();
    // An indented `dollars = 1` is, to YAML, more of the text above it.
    let with_key: BTreeSet<usize> = keys.iter().map(|key| key.line).collect();
    let without_key = (1..).zip(&lines).filter(|(number, _)| !with_key.contains(number));
    keys.extend(without_key.filter_map(|(number, line)| setting_at(number, line, Place::Buried)));
    Ok((settings, keys))
}

fn setting_at(number: usize, line: &str, place: Place) -> Option<Key> {
    Some(Key { name: strays::setting(line)?.written.to_owned(), line: number, place })
}

/// A list or a mapping whose end has not come yet.
enum Open {
    List,
    BeforeKey,
    /// With the index of the key's entry, unless the key is itself a list or a mapping.
    BeforeValue(Option<usize>),
}

/// Every key of one valid mapping, or `None` for anything else.
fn parse(yaml: &str, lines_before: usize) -> Result<Option<Vec<Entry>>> {
    let too_deep = |line| format!("line {line} nests more than {DEEPEST} deep; flatten it");
    let (mut parser, mut open, mut entries) = (Parser::new_from_str(yaml), Vec::new(), Vec::<Entry>::new());
    loop {
        let (event, line) = match parser.next_token() {
            Ok((event, marker)) => (event, marker.line() + lines_before),
            Err(error) if error.info().contains("recursion") => {
                bail!(too_deep(error.marker().line() + lines_before))
            }
            Err(_) => return Ok(None),
        };
        let (value, opened) = match event {
            Event::StreamEnd => return Ok(Some(entries)),
            Event::Alias(_) => bail!("line {line} uses an alias; write the value out"),
            Event::Scalar(text, TScalarStyle::Plain, ..) if ["~", "null"].contains(&&*text) => {
                (Some(String::new()), None)
            }
            Event::Scalar(text, ..) => (Some(text), None),
            Event::SequenceStart(..) => (None, Some(Open::List)),
            Event::MappingStart(..) => (None, Some(Open::BeforeKey)),
            Event::SequenceEnd | Event::MappingEnd => {
                open.pop();
                continue;
            }
            _ => continue,
        };
        let place = if open.len() == 1 { Place::Top } else { Place::Buried };
        match open.last_mut() {
            None if !matches!(opened, Some(Open::BeforeKey)) => return Ok(None),
            None | Some(Open::List) => {}
            Some(state @ Open::BeforeKey) => {
                *state = Open::BeforeValue(value.is_some().then_some(entries.len()));
                entries.extend(value.map(|name| Entry { key: Key { name, line, place }, value: None }));
            }
            Some(state) => {
                if let Open::BeforeValue(Some(index)) = std::mem::replace(state, Open::BeforeKey) {
                    if place != Place::Top && value.is_some() {
                        entries[index].key.place = Place::Nested;
                    }
                    entries[index].value = value;
                }
            }
        }
        open.extend(opened);
        ensure!(open.len() <= DEEPEST, too_deep(line));
    }
}

/// Reads each key with the lines under it. A value that is not valid YAML is the text that was written.
fn parse_each_key(lines: &[&str]) -> Result<Vec<Entry>> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut said = lines.iter().enumerate().filter(|(_, line)| says_something(line)).peekable();
    let margin = said.peek().map_or(0, |(_, line)| indent(line));
    let goes_on = |line: &str| indent(line) > margin || line.trim_start().starts_with(['-', ']', '}']);
    let mut entries = Vec::new();
    while let Some((first, line)) = said.next() {
        let name = line.split_once(':').map(|(name, _)| name.trim().trim_matches(['"', '\'']));
        let name = name.filter(|name| !name.contains(['=', '{', '[']) && !name.starts_with('-'));
        let name = name.with_context(|| format!("{} is not `key: value`", quote(first + 1, line)))?;
        let mut last = first;
        while let Some((index, _)) = said.next_if(|(_, line)| goes_on(line)) {
            last = index;
        }
        if let Some(valid) = parse(&lines[first..=last].join("\n"), first)? {
            entries.extend(valid);
            continue;
        }
        let under = || (first + 2..).zip(&lines[first + 1..=last]).filter(|(_, line)| says_something(line));
        let value = under().fold(as_written(line).to_owned(), |value, (_, line)| value + " " + line.trim());
        let key = Key { name: name.to_owned(), line: first + 1, place: Place::Top };
        entries.push(Entry { key, value: Some(value) });
        let nested = under().filter_map(|(number, line)| setting_at(number, line, Place::Nested));
        entries.extend(nested.map(|key| Entry { key, value: None }));
    }
    Ok(entries)
}

fn says_something(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// What follows the key, without its comment.
fn as_written(line: &str) -> &str {
    let value = line.split_once(':').map_or("", |(_, value)| value);
    value.split(" #").next().unwrap_or_default().trim()
}
