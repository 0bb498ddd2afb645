//! The addresses, the routes and the one nftables rule of an enclos's network.
//! It refuses to touch the supervisor's own network.

use std::fs::{self, File};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddrV4};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result, ensure};
use nix::errno::Errno;
use nix::libc::{self, c_int};
use nix::sys::socket::{AddressFamily, SockFlag, SockProtocol, SockType, setsockopt, socket, sockopt};

use super::netlink::{attribute, message, nested, send};
use crate::propolis::door_access::OWN_ADDRESS;

const LOOPBACK_INDEX: u32 = 1;
/// Every address below multicast, in parts that win over slirp4netns's default route and lose to its subnet.
const OUTSIDE: [(u8, u8); 3] = [(0, 1), (128, 2), (192, 3)];
/// With an address in one family alone, glibc would give a client only 127.0.0.1 for `localhost`, where a server takes ::1.
const OWN_IPV6: Ipv6Addr = Ipv6Addr::new(0xfd6f, 0x636f, 0x6d62, 0, 0, 0, 0, 1);
const SIOCGSKNS: u32 = 0x894c;

/// For routes, then for nftables.
pub fn sockets() -> nix::Result<[OwnedFd; 2]> {
    let open = |protocol| socket(AddressFamily::Netlink, SockType::Raw, SockFlag::empty(), protocol);
    Ok([open(SockProtocol::NetlinkRoute)?, open(SockProtocol::NetlinkNetFilter)?])
}

/// Has `catcher`, once it listens at `address`, take each connection to the outside, with its destination unchanged.
pub fn catch(routing: &OwnedFd, filter: &OwnedFd, catcher: &OwnedFd, address: SocketAddrV4) -> Result<()> {
    for socket in [routing, filter] {
        let shared = is_ours(socket).context("the supervisor has no rights over the enclos's network")?;
        ensure!(!shared, "the enclos shares the host's network");
    }
    setsockopt(catcher, sockopt::IpTransparent, &true).context("the kernel has no transparent sockets")?;
    send(filter, &rule(address)).context("the kernel lacks the modules nf_tables and nft_tproxy")
}

fn is_ours(socket: &OwnedFd) -> Result<bool> {
    // SAFETY: this request takes no argument, and gives a new descriptor that nothing else owns.
    let network =
        unsafe { File::from_raw_fd(Errno::result(libc::ioctl(socket.as_raw_fd(), SIOCGSKNS as _))?) };
    Ok(network.metadata()?.ino() == fs::metadata("/proc/thread-self/ns/net")?.ino())
}

/// As `ip route add local 0.0.0.0/1 dev lo src 198.18.0.1 table main`, and so on, after `ip address add`.
pub fn add(routing: &OwnedFd) -> Result<()> {
    let address = |family: c_int, octets: &[u8]| {
        let head = [family as u8, 8 * octets.len() as u8, libc::IFA_F_NODAD as u8, libc::RT_SCOPE_UNIVERSE];
        let head = [head, LOOPBACK_INDEX.to_ne_bytes()].concat();
        message(libc::RTM_NEWADDR, libc::NLM_F_CREATE, &head, &[attribute(libc::IFA_LOCAL, octets)])
    };
    let route = |(first, prefix)| {
        let kind = [libc::RT_TABLE_MAIN, libc::RTPROT_STATIC, libc::RT_SCOPE_HOST, libc::RTN_LOCAL];
        let head = [[libc::AF_INET as u8, prefix, 0, 0], kind, [0; 4]].concat();
        let attributes = [
            attribute(libc::RTA_DST, &[first, 0, 0, 0]),
            attribute(libc::RTA_OIF, &LOOPBACK_INDEX.to_ne_bytes()),
            attribute(libc::RTA_PREFSRC, &OWN_ADDRESS.octets()),
        ];
        message(libc::RTM_NEWROUTE, libc::NLM_F_CREATE, &head, &attributes)
    };
    // It fails where IPv6 is off, and is then not needed.
    let _ = send(routing, &[address(libc::AF_INET6, &OWN_IPV6.octets())]);
    let mut messages = vec![address(libc::AF_INET, &OWN_ADDRESS.octets())];
    messages.extend(OUTSIDE.map(route));
    send(routing, &messages).context("the kernel refuses a route in the enclos")
}

/// The numbers of attributes, from `linux/netfilter/nf_tables.h`.
mod nfta {
    pub const TABLE_NAME: u16 = 1;
    pub const CHAIN_TABLE: u16 = 1;
    pub const CHAIN_NAME: u16 = 3;
    pub const CHAIN_HOOK: u16 = 4;
    pub const HOOK_HOOKNUM: u16 = 1;
    pub const HOOK_PRIORITY: u16 = 2;
    pub const RULE_TABLE: u16 = 1;
    pub const RULE_CHAIN: u16 = 2;
    pub const RULE_EXPRESSIONS: u16 = 4;
    pub const LIST_ELEM: u16 = 1;
    pub const EXPR_NAME: u16 = 1;
    pub const EXPR_DATA: u16 = 2;
    pub const DATA_VALUE: u16 = 1;
    pub const PAYLOAD_DREG: u16 = 1;
    pub const PAYLOAD_BASE: u16 = 2;
    pub const PAYLOAD_OFFSET: u16 = 3;
    pub const PAYLOAD_LEN: u16 = 4;
    pub const CMP_SREG: u16 = 1;
    pub const CMP_OP: u16 = 2;
    pub const CMP_DATA: u16 = 3;
    pub const IMMEDIATE_DREG: u16 = 1;
    pub const IMMEDIATE_DATA: u16 = 2;
    pub const TPROXY_FAMILY: u16 = 1;
    pub const TPROXY_REG_ADDR: u16 = 2;
    pub const TPROXY_REG_PORT: u16 = 3;
}

/// `ip protocol tcp ip saddr OWN ip daddr != OWN ip daddr != 127.0.0.0/8 tproxy to CATCHER`, before routing.
///
/// Only the routes to the outside give a packet that source. Unlike a redirect, this needs no tracking of connections,
/// which would cost each packet, and the end of each enclos.
fn rule(catcher: SocketAddrV4) -> [Vec<u8>; 5] {
    use nfta::*;
    const NAME: &[u8] = b"door\0";
    // Offsets in an IPv4 header.
    const PROTOCOL: c_int = 9;
    const SOURCE: c_int = 12;
    const DESTINATION: c_int = 16;
    let expressions = [
        compare(PROTOCOL, libc::NFT_CMP_EQ, &[libc::IPPROTO_TCP as u8]),
        compare(SOURCE, libc::NFT_CMP_EQ, &OWN_ADDRESS.octets()),
        compare(DESTINATION, libc::NFT_CMP_NEQ, &OWN_ADDRESS.octets()),
        compare(DESTINATION, libc::NFT_CMP_NEQ, &Ipv4Addr::LOCALHOST.octets()[..1]),
        immediate(libc::NFT_REG_1, &catcher.ip().octets()),
        immediate(libc::NFT_REG_2, &catcher.port().to_be_bytes()),
        expression(
            b"tproxy\0",
            &[
                number(TPROXY_FAMILY, libc::NFPROTO_IPV4),
                number(TPROXY_REG_ADDR, libc::NFT_REG_1),
                number(TPROXY_REG_PORT, libc::NFT_REG_2),
            ],
        ),
    ];
    let hook =
        [number(HOOK_HOOKNUM, libc::NF_INET_PRE_ROUTING), number(HOOK_PRIORITY, libc::NF_IP_PRI_MANGLE)];
    let batch = |kind: c_int| message(kind as u16, 0, &[0, 0, 0, libc::NFNL_SUBSYS_NFTABLES as u8], &[]);
    let new = |kind: c_int, attributes: &[Vec<u8>]| {
        let kind = (libc::NFNL_SUBSYS_NFTABLES << 8 | kind) as u16;
        message(kind, libc::NLM_F_CREATE, &[libc::NFPROTO_IPV4 as u8, 0, 0, 0], attributes)
    };
    [
        batch(libc::NFNL_MSG_BATCH_BEGIN),
        new(libc::NFT_MSG_NEWTABLE, &[attribute(TABLE_NAME, NAME)]),
        new(
            libc::NFT_MSG_NEWCHAIN,
            &[attribute(CHAIN_TABLE, NAME), attribute(CHAIN_NAME, NAME), nested(CHAIN_HOOK, &hook)],
        ),
        new(
            libc::NFT_MSG_NEWRULE,
            &[
                attribute(RULE_TABLE, NAME),
                attribute(RULE_CHAIN, NAME),
                nested(RULE_EXPRESSIONS, &expressions),
            ],
        ),
        batch(libc::NFNL_MSG_BATCH_END),
    ]
}

/// Loads bytes of the packet's header, and goes on only if they pass the test.
fn compare(offset: c_int, test: c_int, value: &[u8]) -> Vec<u8> {
    use nfta::*;
    let load = [
        number(PAYLOAD_DREG, libc::NFT_REG_1),
        number(PAYLOAD_BASE, libc::NFT_PAYLOAD_NETWORK_HEADER),
        number(PAYLOAD_OFFSET, offset),
        number(PAYLOAD_LEN, value.len() as c_int),
    ];
    let test = [number(CMP_SREG, libc::NFT_REG_1), number(CMP_OP, test), data(CMP_DATA, value)];
    [expression(b"payload\0", &load), expression(b"cmp\0", &test)].concat()
}

fn immediate(register: c_int, value: &[u8]) -> Vec<u8> {
    expression(b"immediate\0", &[number(nfta::IMMEDIATE_DREG, register), data(nfta::IMMEDIATE_DATA, value)])
}

fn expression(name: &[u8], attributes: &[Vec<u8>]) -> Vec<u8> {
    nested(nfta::LIST_ELEM, &[attribute(nfta::EXPR_NAME, name), nested(nfta::EXPR_DATA, attributes)])
}

fn number(kind: u16, value: c_int) -> Vec<u8> {
    attribute(kind, &value.to_be_bytes())
}

fn data(kind: u16, value: &[u8]) -> Vec<u8> {
    nested(kind, &[attribute(nfta::DATA_VALUE, value)])
}
