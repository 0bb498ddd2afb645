//! Gives each Cell a block of loopback ports, and closes it to other users with nftables or pf.
//! It never touches another program's rules.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result};

use super::{Cmd, OS, Os, put};
use crate::host::evidence::{PORT_RULES, boot_id};
use crate::host::{self, PORT_BLOCK, Record};

const FIRST_PORT: u16 = 20_000;
/// From here up, Linux gives ports to outgoing connections.
const EPHEMERAL: u16 = 32_768;
/// The stock `/etc/pf.conf` evaluates every anchor under `com.apple`, and no other.
const ANCHOR: &str = "com.apple/opencomb";

pub fn free_block(records: &[Record]) -> Result<u16> {
    first_block(records, is_unused)
}

fn is_unused(port: u16) -> bool {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()
}

fn first_block(records: &[Record], is_unused: fn(u16) -> bool) -> Result<u16> {
    let is_free = |first: &u16| {
        records.iter().all(|record| record.port.abs_diff(*first) >= PORT_BLOCK)
            && (*first..first + PORT_BLOCK).all(is_unused)
    };
    let mut blocks = (FIRST_PORT..EPHEMERAL - PORT_BLOCK).step_by(PORT_BLOCK.into());
    blocks.find(is_free).context("every block of ports from 20000 up is in use")
}

pub fn apply(records: &[Record]) -> Result<()> {
    put(&host::path(PORT_RULES), &rules(OS, records))?;
    load()
}

/// Loads the rules that were last written.
pub fn load() -> Result<()> {
    for command in load_commands(OS) {
        command.run().context("cannot close the Gateways' ports to other users")?;
    }
    host::write_public(host::PORT_RULES_LOADED.as_ref(), &boot_id()?)
}

/// Whether root has loaded them since the host started.
pub fn are_loaded() -> bool {
    boot_id()
        .is_ok_and(|boot| std::fs::read_to_string(host::PORT_RULES_LOADED).is_ok_and(|loaded| loaded == boot))
}

fn load_commands(os: Os) -> Vec<Cmd> {
    let file = host::path(PORT_RULES);
    match os {
        Os::Linux => vec![Cmd::new("nft").arg("-f").arg(file)],
        Os::MacOs => {
            vec![Cmd::new("pfctl").args(["-a", ANCHOR, "-f"]).arg(file), Cmd::new("pfctl").arg("-E")]
        }
    }
}

fn rules(os: Os, records: &[Record]) -> String {
    let blocks = records.iter().map(|record| {
        let (first, last, uid) = (record.port, *record.ports().end(), record.uid);
        match os {
            Os::Linux => format!(
                "        oifname \"lo\" tcp dport {first}-{last} meta skuid {{ 0, {uid} }} accept\n        \
                 oifname \"lo\" tcp dport {first}-{last} tcp flags & (syn | ack) == syn reject with tcp reset\n"
            ),
            // Only on the way out does pf's `user` name the one who dials.
            Os::MacOs => format!(
                "pass out quick on lo0 proto tcp to any port {first}:{last} user {{ 0, {uid} }}\n\
                 block return out quick on lo0 proto tcp to any port {first}:{last}\n"
            ),
        }
    });
    let (heading, blocks) = ("# Written by OpenComb, which overwrites it.", blocks.collect::<String>());
    match os {
        // Declaring, deleting and filling the table in one file replaces it with no gap.
        Os::Linux => format!(
            "{heading}\ntable inet opencomb\ndelete table inet opencomb\ntable inet opencomb {{\n    chain output {{\n        \
             type filter hook output priority 0; policy accept;\n{blocks}    }}\n}}\n"
        ),
        Os::MacOs => format!("{heading}\n{blocks}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pf_lets_in_the_owner_then_blocks_the_rest_inside_an_anchor() {
        let rules = rules(Os::MacOs, &[Record::example("support", 3001, 20_120)]);
        assert_eq!(
            rules.lines().skip(1).collect::<Vec<_>>(),
            [
                "pass out quick on lo0 proto tcp to any port 20120:20239 user { 0, 3001 }",
                "block return out quick on lo0 proto tcp to any port 20120:20239",
            ]
        );
        assert_eq!(
            load_commands(Os::MacOs)[0].to_string(),
            "pfctl -a com.apple/opencomb -f /etc/opencomb/ports.rules"
        );
    }

    #[test]
    fn a_block_with_a_cell_or_a_listener_is_passed_over() {
        let records = [Record::example("ios-dev", 3000, 20_000)];
        assert_eq!(first_block(&records, |port| port != 20_125).unwrap(), 20_240);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        assert!(!is_unused(listener.local_addr().unwrap().port()));
    }
}
