//! PATH, the locale, Git's identity and the run folders.

use std::process::Command;

use crate::host::{Host, Wall};
use crate::support::{Outcome, assert_has};

in_both_walls!(
    a_shell_finds_programs_reads_accents_and_commits,
    run_folders_are_writable_for_one_launch_and_count_as_memory,
    a_mount_under_var_leaves_the_rest_writable_and_is_not_memory,
);

fn a_shell_finds_programs_reads_accents_and_commits(wall: Wall) {
    let host = Host::new(wall);
    host.program(&format!("/usr/local/bin/greet-{wall}"), "#!/bin/sh\necho hello");
    let script = format!(
        "set -e; greet-{wall}; echo $PATH; printf é | wc -m; echo $USER
        git init -q made; cd made
        commit() {{ \"$@\" commit -q --allow-empty -m x; git log -1 --format='%an <%ae>'; }}
        commit git
        commit env -i git
        git config --global user.name Global; commit git
        git config user.email own@files.example; commit git"
    );
    assert_eq!(
        host.inside(&script).ok(),
        "hello\n/usr/bin:/bin:/usr/local/bin\n1\nbee\nscribe (bee) <scribe@bee.invalid>\n\
         scribe (bee) <scribe@bee.invalid>\nGlobal <scribe@bee.invalid>\nGlobal <own@files.example>\n"
    );
    host.set("--env LANG=C --env USER=other --env GIT_AUTHOR_NAME=Given").ok();
    let script = "printf é | wc -m; echo $USER; git var GIT_AUTHOR_IDENT | cut -d' ' -f1";
    assert_eq!(host.inside(script).ok(), "2\nother\nGiven\n");
}

fn run_folders_are_writable_for_one_launch_and_count_as_memory(wall: Wall) {
    let host = Host::new(wall);
    let script = "for folder in /run /var/run/postgresql /var/lock /var/tmp /var/log /var/cache /dev/shm; do
            mkdir $folder/made || exit 1
        done
        head -c 70M /dev/zero > /dev/shm/large && ! touch /run/opencomb/x /run/opencomb/etc/gitconfig 2> /dev/null";
    host.inside(script).ok();
    host.inside(script).ok();
    // Only all four together are too much.
    host.set("--memory 100").ok();
    let fill =
        "for folder in /run /var/tmp /tmp /dev/shm; do head -c 26M /dev/zero > $folder/held; done; sleep 600";
    assert_has(&host.inside(fill).refused(), "it went over its 100 MiB of memory");
}

fn a_mount_under_var_leaves_the_rest_writable_and_is_not_memory(wall: Wall) {
    let host = Host::new(wall);
    let lent = format!("/var/lib/lent-{wall}");
    Command::new("mkdir").arg(&lent).ok();
    host.set(&format!("--memory 100 --mount {lent}")).ok();
    host.inside(&format!("ls {lent} && mkdir /var/lib/made /var/tmp/made")).ok();
    // The whole of the host's disk is behind this one. The gauge looks ten times a second.
    host.set("--mount /var/tmp").ok();
    host.inside("sleep 0.3; mkdir /var/lib/made").ok();
}
