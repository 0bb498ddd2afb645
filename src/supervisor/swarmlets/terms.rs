//! Swarmlets: the runner that goes into the enclos, what it may ask for, and the checks on a Swarmlet's terms.
//! It starts no process, and no Python is ever loaded here.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::model::mission;
use crate::propolis::proxy::{Endpoint, Rule};
use crate::protocol::{SwarmletTerms, Wall};

pub const RUNNER: &str = include_str!("runner.py");
pub const LARGEST_SOURCE: usize = 256 * 1024;
/// For its input, and for its output.
pub const LARGEST_VALUE: usize = 512 * 1024;
const LONGEST_RUN: u32 = 3600;
const MOST_ENTRIES: usize = 100;

/// One line from the runner.
#[derive(Debug, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Message {
    Input,
    Previous,
    Log {
        text: String,
    },
    Http {
        url: String,
        method: String,
        headers: BTreeMap<String, String>,
        body: String,
        secret: Option<String>,
    },
    Propose {
        bee: String,
        mission: String,
    },
    Output {
        value: Value,
    },
    Failure {
        text: String,
    },
}

/// A secret, with the one host and the one header in which it may go.
#[derive(Debug, PartialEq)]
pub struct Lease<'a> {
    pub name: &'a str,
    pub host: Endpoint,
    /// Absent for `Authorization: Bearer`.
    pub header: Option<&'a str>,
}

impl<'a> Lease<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (name, rest) =
            text.split_once('@').context("give a secret as NAME@HOST:PORT, or NAME@HOST:PORT/HEADER")?;
        let (host, header) = rest.split_once('/').map_or((rest, None), |(host, header)| (host, Some(header)));
        let token = |header: &str| {
            !header.is_empty() && header.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        ensure!(header.is_none_or(token), "a header's name has only letters, digits and `-`");
        Ok(Self { name, host: host.parse()?, header })
    }
}

/// The hosts that it may reach: those that are allowed, and those of its secrets.
pub fn hosts(terms: &SwarmletTerms) -> Result<Vec<Rule>> {
    let leased = terms.secrets.iter().map(|secret| Ok(Lease::parse(secret)?.host.into()));
    terms.allow.iter().map(|rule| rule.parse()).chain(leased).collect()
}

pub fn check(source: &str, terms: &SwarmletTerms) -> Result<()> {
    ensure!(source.len() <= LARGEST_SOURCE, "the file is over {} KiB; shorten it", LARGEST_SOURCE / 1024);
    ensure!(
        source.lines().any(|line| line.starts_with("def run")),
        "the file must have a line `def run(input, ruche):`"
    );
    ensure!(
        terms.enclos != Wall::Pod,
        "a Swarmlet is brief, and runs on this host; pass --enclos bac or conteneur"
    );
    ensure!((1..=LONGEST_RUN).contains(&terms.seconds), "--seconds must be from 1 to {LONGEST_RUN}");
    ensure!(terms.about.chars().count() <= 400, "--about is over 400 characters; shorten it");
    ensure!(
        terms.allow.len() + terms.secrets.len() + terms.grant.len() <= MOST_ENTRIES,
        "a Swarmlet has at most {MOST_ENTRIES} hosts, secrets and bees"
    );
    terms.schedule.iter().try_for_each(|line| {
        mission::next_time(line, jiff::Timestamp::UNIX_EPOCH, jiff::tz::TimeZone::UTC).map(drop)
    })?;
    hosts(terms).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_tied_to_one_host() {
        let lease = Lease::parse("forge@API.example.:443/X-Token").unwrap();
        assert_eq!(
            (lease.name, lease.host.to_string(), lease.header),
            ("forge", "api.example:443".into(), Some("X-Token"))
        );
        for bad in ["forge", "forge@*.example:443", "forge@api.example:*", "forge@api.example:443/A: b"] {
            assert!(Lease::parse(bad).is_err(), "{bad}");
        }
    }
}
