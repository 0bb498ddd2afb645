//! A bee that uses too much is ended, and told why.

use crate::host::{Host, Wall};
use crate::support::{Outcome, assert_has, eventually, processes};

in_both_walls!(
    memory_is_counted_across_processes_and_tmp,
    memory_is_seen_after_a_rest_and_under_any_disguise,
    processes_and_threads_are_limited
);

fn memory_is_counted_across_processes_and_tmp(wall: Wall) {
    let host = Host::new(wall);
    host.set("--memory 100").ok();
    let hog = "python3 -c 'import signal; held = b\"x\" * (40 << 20); signal.pause()'";
    for script in
        [format!("{hog} & {hog} & {hog}"), "head -c 120M /dev/zero > /tmp/held; sleep 600".to_owned()]
    {
        assert_has(&host.ends(host.start("scribe", &script), "failed"), "it went over its 100 MiB of memory");
    }
    // Forks share their pages, and address space that is only reserved is not memory.
    let modest = "import mmap, os, time\n\
                  held, reserved = b'x' * (40 << 20), mmap.mmap(-1, 4 << 30, mmap.MAP_PRIVATE)\n\
                  first = os.getpid(); os.fork(); os.fork(); time.sleep(0.5)\n\
                  if os.getpid() == first: print('modest')";
    assert_eq!(host.run("enclos run scribe -- python3 -c").arg(modest).ok(), "modest\n");
}

fn memory_is_seen_after_a_rest_and_under_any_disguise(wall: Wall) {
    let host = Host::new(wall);
    host.set("--memory 100").ok();
    // It rests for several of the gauge's looks, and then only its memory changes.
    let program = r#"
import ctypes, mmap, os, threading, time
libc, held = ctypes.CDLL(None), mmap.mmap(-1, 150 << 20, mmap.MAP_PRIVATE)
def grow():
    time.sleep(0.5)
    for page in range(0, len(held), 4096): held[page] = 1
    threading.Event().wait()
"#;
    for disguise in [
        "grow()",
        r"libc.prctl(15, b'\xff: \n) \r'); libc.prctl(4, 0); grow()",
        "threading.Thread(target=grow).start(); libc.pthread_exit(0)",
        "os.system('for i in $(seq 70); do sleep 600 & done'); grow()",
    ] {
        let error = host.run("enclos run scribe -- python3 -c").arg(format!("{program}{disguise}")).refused();
        assert_has(&error, "it went over its 100 MiB of memory");
    }
}

fn processes_and_threads_are_limited(wall: Wall) {
    let host = Host::new(wall);
    host.set("--processes 20").ok();
    let sleep = format!("sleep 8200{}", wall as u8);
    let threads =
        "python3 -c 'import threading as t; [t.Thread(target=t.Event().wait).start() for _ in range(25)]'";
    for script in [&format!("for i in $(seq 25); do {sleep} & done; wait"), threads] {
        assert_has(&host.ends(host.start("scribe", script), "failed"), "it went over its 20 processes");
    }
    eventually("no sleeper", || (!processes().contains(&sleep)).then_some(()));
    assert_eq!(host.inside("ulimit -p; ulimit -Hc").ok(), "40\n0\n");
}

#[test]
fn a_log_stops_growing_at_its_limit() {
    let host = Host::new(Wall::Bac);
    host.run("config set logs.max_mib 1").ok();
    host.run("config reload").ok();
    assert_has(
        &host.ends(host.start("scribe", "yes $(seq -s. 200)"), "failed"),
        "its log passed logs.max_mib",
    );
    assert!(host.root.join("logs/cycle-1.log").metadata().unwrap().len() < 5 << 18);
}

#[test]
fn a_limit_that_nothing_could_run_under_is_refused() {
    let host = Host::new(Wall::Bac);
    assert_has(&host.set("--memory 0").refused(), "--memory must be from 32");
    assert_has(&host.set("--processes 1").refused(), "--processes must be from 16");
}
