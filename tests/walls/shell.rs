//! `bee shell`, on a real terminal, behind each wall.

use std::fs;

use crate::host::{Host, Wall};
use crate::support::{Outcome, Terminal, assert_has, eventually, processes};

in_both_walls!(it_is_a_real_terminal_behind_the_walls, nothing_outlives_a_closed_terminal);

const PROMPT: &str = "scribe /workspace $";

fn it_is_a_real_terminal_behind_the_walls(wall: Wall) {
    let host = Host::new(wall);
    let plant = "for file in .bashrc .profile .bash_profile; do echo 'touch /workspace/ran' > ~/$file; done
                 echo 'touch /workspace/ran' > ~/.bash_history; echo 'a: \"touch ran;\"' > ~/.inputrc
                 git init -q; git config core.fsmonitor 'touch ran; false'; echo kept > note";
    host.inside(plant).ok();
    let mut shell = Terminal::open(host.run("bee shell scribe"), 100, 30);
    shell.sees("on its workspace").sees(PROMPT).press("\x1b[A\r");
    shell.press("git status -s; cat note; hostname; stty size\r").sees("?? note\nkept\nenclos\n30 100");
    shell.resize(90, 40).press("stty size\r").sees("40 90");
    shell.press(&format!("ls {}\r", host.root.display())).sees("No such file");

    shell.press("sh -c 'echo job$((1 + 1)); exec tr a-z A-Z'\r").sees("job2").press("\x1a").sees("Stopped");
    shell.press("fg\r").until("the job", |screen| screen.matches("exec tr").count() == 3);
    shell
        .press("back\r")
        .sees("BACK")
        .press("\x03")
        .until("a prompt", |screen| screen.trim_end().ends_with(PROMPT));
    shell.press("echo code $?\r").sees("code 130");
    shell.press("printf 'one\\33]52;c;eA==\\a\\33[6n\\33[31mtwo\\33[m\\n'\r").sees("onetwo");
    assert_has(&shell.written(), "one\x1b[31mtwo");
    assert_eq!(shell.press("exit 7\r").exit_code(), Some(7));

    assert!(!host.workspace("scribe").join("ran").exists());
    assert_eq!(fs::read_to_string(host.root.join(".home/scribe/.bash_history")).unwrap().lines().count(), 1);
    let journal = host.until("journal list", |entries| entries.to_string().contains("ended with code 7"));
    assert_has(&journal.to_string(), "a shell in the enclos of scribe opened, on its workspace");
}

fn nothing_outlives_a_closed_terminal(wall: Wall) {
    let host = Host::new(wall);
    let sleep = format!("sleep 70{}", wall as u8);
    let mut shell = Terminal::open(host.run("bee shell scribe"), 80, 24);
    shell.sees(PROMPT).press(&format!("setsid nohup {sleep} &\r"));
    eventually("the job", || processes().contains(&sleep).then_some(()));
    assert_has(&host.run("bee remove scribe").refused(), "close its shell");
    drop(shell);
    eventually("the job's end", || (!processes().contains(&sleep)).then_some(()));
    host.until("journal list", |entries| entries.to_string().contains("ended: the client left"));
}
