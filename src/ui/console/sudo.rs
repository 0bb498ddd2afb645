//! Runs a command of ours as root, on the terminal that the console has lent.
//! It never sees the password.

use std::io;
use std::process::Command;

use super::context::Hosting;
use crate::base::language::t;

/// Runs `opencomb ARGS` through sudo, on the terminal, and leaves its output there to be read.
pub fn run(args: &[String], hosting: Hosting) {
    let run = || -> io::Result<()> {
        let mut command = Command::new(if nix::unistd::geteuid().is_root() { "env" } else { "sudo" });
        // A hosting console has left the terminal's session, so sudo has no /dev/tty to ask on.
        if hosting == Hosting::Hosted && command.get_program() == "sudo" {
            command.arg("--stdin");
        }
        command.arg("--").arg(std::env::current_exe()?).args(args).status().map(drop)
    };
    let problem = run().err().map(|error| format!("cannot run sudo: {error}\n")).unwrap_or_default();
    let _ = io::Write::write_all(
        &mut io::stderr(),
        t!(
            "{problem}\nPress Enter to go back to the console. ",
            "{problem}\nEntrée pour revenir à la console. "
        )
        .as_bytes(),
    );
    let _ = io::stdin().read_line(&mut String::new());
}
