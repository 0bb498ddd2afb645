//! Writes netlink requests and sends them, which saves each launch the milliseconds of running `ip` and `nft`.
//! It reads nothing back but errors.

use std::os::fd::{AsRawFd, OwnedFd};

use nix::errno::Errno;
use nix::libc::{NLA_F_NESTED, NLM_F_REQUEST, c_int};
use nix::sys::socket::{MsgFlags, NetlinkAddr, recv, sendto};

const HEADER: usize = 16;

/// `head` is the fixed part that this kind of message starts with.
pub fn message(kind: u16, flags: c_int, head: &[u8], attributes: &[Vec<u8>]) -> Vec<u8> {
    let body = [head, &attributes.concat()].concat();
    let length = (HEADER + body.len()) as u32;
    let flags = (NLM_F_REQUEST | flags) as u16;
    [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8], &body].concat()
}

pub fn attribute(kind: u16, value: &[u8]) -> Vec<u8> {
    let length = 4 + value.len();
    let mut bytes = [&(length as u16).to_ne_bytes()[..], &kind.to_ne_bytes(), value].concat();
    bytes.resize(length.next_multiple_of(4), 0);
    bytes
}

pub fn nested(kind: u16, attributes: &[Vec<u8>]) -> Vec<u8> {
    attribute(kind | NLA_F_NESTED as u16, &attributes.concat())
}

/// The kernel has acted by the time that the call returns, and answers only a request that failed.
pub fn send(socket: &OwnedFd, messages: &[Vec<u8>]) -> nix::Result<()> {
    // With no address, the kernel would also check the rights of the socket's maker, who has none.
    sendto(socket.as_raw_fd(), &messages.concat(), &NetlinkAddr::new(0, 0), MsgFlags::empty())?;
    let mut answer = [0; HEADER + 4];
    match recv(socket.as_raw_fd(), &mut answer, MsgFlags::MSG_DONTWAIT) {
        Err(Errno::EAGAIN) => Ok(()),
        Err(error) => Err(error),
        Ok(_) => {
            let [.., a, b, c, d] = answer;
            Err(Errno::from_raw(-i32::from_ne_bytes([a, b, c, d])))
        }
    }
}
