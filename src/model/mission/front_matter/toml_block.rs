//! Front matter in TOML.

use anyhow::Result;
use toml::de::{DeTable, DeValue};

use super::keys::{Key, Place};
use super::settings::Settings;
use crate::base::toml_text;

/// Between `---` lines either language may stand, and the first line that says anything decides.
pub fn opens(block: &str) -> bool {
    let first = block.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_none_or(|line| {
        line.starts_with('[') || line.split(':').next().is_some_and(|start| start.contains('='))
    })
}

pub fn read(block: &str) -> Result<(Settings, Vec<Key>)> {
    let settings = toml_text::parse(block)?;
    let line_ends: Vec<usize> = block.match_indices('\n').map(|(at, _)| at).collect();
    let root = DeValue::Table(DeTable::parse(block)?.into_inner());
    let (mut keys, mut unread) = (Vec::new(), vec![(&root, true)]);
    while let Some((value, is_root)) = unread.pop() {
        unread.extend(value.as_array().into_iter().flatten().map(|item| (item.get_ref(), false)));
        for (name, value) in value.as_table().into_iter().flatten() {
            let place = match value.get_ref() {
                _ if is_root => Place::Top,
                DeValue::Array(_) | DeValue::Table(_) => Place::Buried,
                _ => Place::Nested,
            };
            let line = line_ends.partition_point(|end| *end < name.span().start) + 1;
            keys.push(Key { name: name.get_ref().to_string(), line, place });
            unread.push((value.get_ref(), false));
        }
    }
    keys.sort_by_key(|key| key.line);
    Ok((settings, keys))
}
