//! Named sets of allow rules: each brain's provider, then the forges and package registries.
//! A bee keeps only the name, so it follows the set across upgrades.

use anyhow::{Context, Result};

use super::kind::BrainKind;
use crate::base::text;
use crate::propolis::proxy::{REGISTRY_PRESETS, Rule};

pub fn presets() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    let providers = BrainKind::all().filter_map(|brain| Some((brain.api().default_key?, brain.api().hosts)));
    providers.chain(REGISTRY_PRESETS)
}

pub fn preset(name: &str) -> Result<Vec<Rule>> {
    let (_, rules) = presets().find(|(known, _)| *known == name).with_context(|| {
        let names = presets().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
        format!("there is no preset `{}`; the presets are {names}", text::shorten(name, 40))
    })?;
    rules.iter().map(|rule| rule.parse()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_is_made_of_rules() {
        for (name, written) in presets() {
            assert_eq!(preset(name).unwrap().iter().map(Rule::to_string).collect::<Vec<_>>(), written);
        }
    }
}
