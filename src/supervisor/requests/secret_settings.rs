//! Applies a change to a bee's `--secret` rules, and checks their variables.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::propolis::enclos;
use crate::propolis::proxy::SecretRule;
use crate::protocol::WallSettings;
use crate::ruche::check_secret_name;

const MOST_RULES: usize = 64;

/// The added rules replace those of the same secret and host, or a rule meant to narrow would leave the wide one.
pub fn changed(old: &[String], added: &[String], dropped: &[String]) -> Result<Vec<String>> {
    let (mut rules, added) = (parsed(old)?, parsed(added)?);
    let dropped = dropped.iter().map(|text| canonical(text)).collect::<Result<Vec<_>>>()?;
    let names =
        |text: &String, rule: &SecretRule| [rule.name.clone(), rule.place(), rule.to_string()].contains(text);
    for text in &dropped {
        ensure!(
            rules.iter().any(|rule| names(text, rule)),
            "`{text}` is not among this bee's secrets; see `opencomb bee show`"
        );
    }
    rules.retain(|rule| {
        !dropped.iter().any(|text| names(text, rule)) && added.iter().all(|new| new.place() != rule.place())
    });
    let mut rules: Vec<String> = rules.iter().chain(&added).map(ToString::to_string).collect();
    rules.sort();
    rules.dedup();
    ensure!(rules.len() <= MOST_RULES, "a bee is limited to {MOST_RULES} --secret rules; drop some");
    Ok(rules)
}

pub fn check_variables(walls: &WallSettings) -> Result<()> {
    let mut owners = BTreeMap::new();
    for rule in parsed(&walls.secrets)? {
        let (name, variable) = (&rule.name, rule.variable());
        let advice = "store it in the Coffre under another name";
        ensure!(
            !variable.starts_with(|first: char| first.is_ascii_digit()),
            "the secret `{name}` starts with a digit, which a variable cannot; {advice}"
        );
        ensure!(
            !(enclos::is_reserved(&variable)
                || enclos::is_needed_for_trust(&variable)
                || variable.starts_with("OPENCOMB")),
            "the secret `{name}` would be in {variable}, which OpenComb sets itself; {advice}"
        );
        ensure!(
            !walls.variables.contains_key(&variable),
            "{variable} cannot hold both an --env value and the placeholder of the secret `{name}`; \
             keep one, with --unset {variable} or --drop-secret {name}"
        );
        let owner = owners.entry(variable.clone()).or_insert_with(|| name.clone());
        ensure!(owner == name, "the secrets `{owner}` and `{name}` would both be in {variable}; rename one");
    }
    Ok(())
}

fn parsed(rules: &[String]) -> Result<Vec<SecretRule>> {
    let checked = |rule: SecretRule| check_secret_name(&rule.name).map(|()| rule);
    rules.iter().map(|rule| checked(rule.parse()?)).collect()
}

/// A whole rule, or a secret's name.
fn canonical(text: &str) -> Result<String> {
    let text = text.trim();
    check_secret_name(text.split('@').next().unwrap_or_default())?;
    Ok(if text.contains('@') { text.parse::<SecretRule>()?.to_string() } else { text.to_owned() })
}
