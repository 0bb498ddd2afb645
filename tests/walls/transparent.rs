//! Programs that know nothing of proxies, with an empty environment.

use crate::door::echo;
use crate::host::{Host, Wall};
use crate::support::Outcome;

in_both_walls!(a_name_connects);

fn a_name_connects(wall: Wall) {
    let (host, port) = (Host::new(wall), echo());
    host.set(&format!("--allow site.test:{port}")).ok();
    let script = format!(
        "import socket; s = socket.create_connection(('site.test', {port})); s.send(b'ping'); print(s.recv(4))"
    );
    assert_eq!(host.run("enclos run scribe -- env -i python3 -c").arg(script).ok(), "b'ping'\n");
}
