//! What `/etc` shows of the host's, and what it never does.

use std::fs;
use std::process::Command;

use crate::host::{Host, Wall};
use crate::support::Outcome;

in_both_walls!(no_secret_under_etc_is_lent_even_by_root, a_change_on_the_host_shows_in_the_next_launch);

fn no_secret_under_etc_is_lent_even_by_root(wall: Wall) {
    let host = Host::owned_by(0);
    host.program("bin/runc", include_str!("../runc.sh"));
    let marker = format!("planted-{wall}");
    let planted =
        Command::new("sh").args(["-c", include_str!("plant.sh"), "plant.sh", &wall.to_string()]).ok();
    let planted: Vec<_> = planted.lines().collect();
    assert!(planted.len() > 20);
    let host = host.serve(wall);
    let search = |mut shell: Command| shell.arg("sh").args(&planted).ok();
    let script = format!("grep -ls {marker} \"$@\"; true");
    let mut bare = host.bare("sh");
    bare.args(["-c", &script]);
    assert_eq!(search(bare).lines().collect::<Vec<_>>(), planted);
    assert_eq!(search(host.inside(&script)), "");
    let anywhere = format!("grep -rls {marker} /etc /run /var; cat /etc/php/{wall}/cli/conf.d/20-db.ini");
    assert_eq!(host.inside(&anywhere).ok(), "extension=pdo\n");

    let own = host
        .inside("echo $(cat /etc/hostname) $(cat /etc/machine-id); touch /run/postgresql/x /var/tmp/x")
        .ok();
    assert_eq!(own, "enclos 656e636c6f73656e636c6f73656e636c\n");
}

fn a_change_on_the_host_shows_in_the_next_launch(wall: Wall) {
    let host = Host::new(wall);
    let (listed, other) = (format!("/etc/{wall}-release"), format!("/etc/{wall}.conf"));
    let both = format!("cat {listed} {other} 2> /dev/null; true");
    assert_eq!(host.inside(&both).ok(), "");
    fs::write(&listed, "new\n").unwrap();
    fs::write(&other, "password=lent\n").unwrap();
    assert_eq!(host.inside(&both).ok(), "new\n");
    fs::write(&listed, "edited\n").unwrap();
    host.set(&format!("--mount {other}")).ok();
    assert_eq!(host.inside(&both).ok(), "edited\npassword=lent\n");
}
