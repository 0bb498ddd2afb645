//! The tests' own waits end, and say what they waited for.
//! It never runs the program.

#![allow(clippy::unwrap_used, clippy::panic)]

mod support;

use std::io::{self, Read, Write};
use std::thread;
use std::time::Duration;

use support::wait::{self, Timed};

const MOMENT: Duration = Duration::from_millis(20);

#[test]
#[should_panic(expected = "timed out waiting for a call that blocks")]
fn a_blocking_call_is_given_up() {
    let (mut reader, _writer) = io::pipe().unwrap();
    wait::at_most(MOMENT, "a call that blocks", move || drop(reader.read(&mut [0])));
}

#[test]
#[should_panic(expected = "timed out waiting for bytes from a silent peer")]
fn a_silent_stream_is_given_up() {
    let (reader, _writer) = io::pipe().unwrap();
    drop(Timed::with_limit(MOMENT, "a silent peer", reader).read(&mut [0]));
}

#[test]
#[should_panic(expected = "timed out waiting for bytes from an endless peer")]
fn an_endless_stream_is_given_up() {
    let (reader, mut writer) = io::pipe().unwrap();
    thread::spawn(move || while writer.write_all(b"not the answer\n").is_ok() {});
    drop(io::copy(&mut Timed::with_limit(MOMENT, "an endless peer", reader), &mut io::sink()));
}
