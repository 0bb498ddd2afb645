//! Named sets of allow rules. A bee keeps the name, so it follows the set across upgrades.

use anyhow::{Context, Result};

use super::Rule;
use crate::base::text;

pub const PRESETS: [(&str, &[&str]); 14] = [
    ("anthropic", &["api.anthropic.com:443"]),
    ("openai", &["api.openai.com:443", "chatgpt.com:443"]),
    ("gemini", &["generativelanguage.googleapis.com:443", "cloudcode-pa.googleapis.com:443"]),
    (
        "github",
        &["github.com:443", "api.github.com:443", "codeload.github.com:443", "*.githubusercontent.com:443"],
    ),
    ("cargo", &["crates.io:443", "index.crates.io:443", "static.crates.io:443"]),
    ("conda", &["conda.anaconda.org:443", "repo.anaconda.com:443"]),
    (
        "debian",
        &["deb.debian.org:80", "deb.debian.org:443", "security.debian.org:80", "security.debian.org:443"],
    ),
    ("gem", &["rubygems.org:443", "index.rubygems.org:443"]),
    ("go", &["proxy.golang.org:443", "sum.golang.org:443"]),
    ("homebrew", &["formulae.brew.sh:443", "ghcr.io:443", "pkg-containers.githubusercontent.com:443"]),
    ("maven", &["repo.maven.apache.org:443", "repo1.maven.org:443"]),
    ("npm", &["registry.npmjs.org:443", "registry.yarnpkg.com:443"]),
    ("pip", &["pypi.org:443", "files.pythonhosted.org:443"]),
    ("ubuntu", &["archive.ubuntu.com:80", "ports.ubuntu.com:80", "security.ubuntu.com:80"]),
];

pub fn preset(name: &str) -> Result<Vec<Rule>> {
    let (_, rules) = PRESETS.iter().find(|(known, _)| *known == name).with_context(|| {
        let names = PRESETS.map(|(name, _)| name).join(", ");
        format!("there is no preset `{}`; the presets are {names}", text::shorten(name, 40))
    })?;
    rules.iter().map(|rule| rule.parse()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_is_made_of_rules() {
        for (name, written) in PRESETS {
            assert_eq!(preset(name).unwrap().iter().map(Rule::to_string).collect::<Vec<_>>(), written);
        }
    }
}
