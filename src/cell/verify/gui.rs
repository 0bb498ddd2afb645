//! The extra checks of a `--gui` Cell, run inside the login session that its Gateway runs in.
//! What the host does not have is reported as absent, never as a failure.

use super::answer::{Answer, not_ready};
use super::prober::Prober;
use crate::cell::system::service::Service;
use crate::cell::system::{Cmd, OS, Os};
use crate::host::Record;

struct GuiProbe {
    name: &'static str,
    /// What its success shows.
    shows: &'static str,
    commands: &'static [&'static [&'static str]],
    needs_xcode: bool,
}

const TRIALS: [GuiProbe; 4] = [
    GuiProbe {
        name: "keychain",
        shows: "an item was written to the login Keychain, read and deleted",
        commands: &[
            &[
                "/usr/bin/security",
                "add-generic-password",
                "-U",
                "-a",
                "probe",
                "-s",
                "opencomb-probe",
                "-w",
                "probe",
            ],
            &["/usr/bin/security", "find-generic-password", "-s", "opencomb-probe", "-w"],
            &["/usr/bin/security", "delete-generic-password", "-s", "opencomb-probe"],
        ],
        needs_xcode: false,
    },
    GuiProbe {
        name: "open-app",
        shows: "Calculator opened, hidden",
        commands: &[&["/usr/bin/open", "-g", "-j", "-a", "Calculator"]],
        needs_xcode: false,
    },
    GuiProbe {
        name: "xcodebuild",
        shows: "xcodebuild ran, with its licence accepted",
        commands: &[
            &["/usr/bin/xcodebuild", "-checkFirstLaunchStatus"],
            &["/usr/bin/xcodebuild", "-showsdks"],
        ],
        needs_xcode: true,
    },
    GuiProbe {
        name: "simulator",
        shows: "simctl listed its devices, and Simulator opened, hidden",
        commands: &[
            &["/usr/bin/xcrun", "simctl", "list", "devices", "available"],
            &["/usr/bin/open", "-g", "-j", "-a", "Simulator"],
        ],
        needs_xcode: true,
    },
];

pub fn checks(prober: &mut Prober) -> Vec<(&'static str, Answer)> {
    let is_gui = prober.record.gui;
    TRIALS.iter().filter(|_| is_gui).map(|trial| (trial.name, attempt(prober, trial))).collect()
}

fn attempt(prober: &mut Prober, trial: &GuiProbe) -> Answer {
    let record = prober.record;
    let name = &record.name;
    if OS != Os::MacOs {
        return not_ready("absent: this host is not a Mac", "put this employee's Cell on a Mac");
    }
    let has_xcode = || Cmd::new("xcode-select").arg("-p").run().is_ok_and(|folder| folder.contains(".app/"));
    if trial.needs_xcode && !has_xcode() {
        return not_ready(
            "absent: Xcode is not installed",
            "install Xcode, and choose it with `xcode-select`",
        );
    }
    if Service::from(record).awaits_login(prober.host.services) {
        return not_ready(
            format!("{name} has no GUI session"),
            format!("{name} must log in at this Mac's screen"),
        );
    }
    for words in trial.commands {
        let ran = prober.observe(trial.name, record.uid, &in_session(record, words))?;
        if !ran.succeeded {
            let next_step = format!("try it at the screen as {name}, and answer any prompt");
            return not_ready(format!("`{}` failed: {}", words.join(" "), ran.summary()), next_step);
        }
    }
    Ok(format!("in the GUI session of {name}, {}", trial.shows))
}

/// `asuser` enters the session but stays root, so sudo gives up the rights.
fn in_session(record: &Record, words: &[&str]) -> Cmd {
    let session = Cmd::new("launchctl").args(["asuser", &record.uid.to_string()]);
    session.args(["/usr/bin/sudo", "-n", "-H", "-u", &record.name, "--"]).args(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trial_runs_in_the_employees_session_and_as_the_employee() {
        assert_eq!(
            in_session(&Record::example("ios-dev", 3000, 20_000), TRIALS[1].commands[0]).to_string(),
            "launchctl asuser 3000 /usr/bin/sudo -n -H -u ios-dev -- /usr/bin/open -g -j -a Calculator"
        );
    }
}
