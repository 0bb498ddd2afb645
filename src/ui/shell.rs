//! A shell in a bee's enclos, on the user's terminal: for `bee shell`, and for the console's key.
//! Nothing from inside reaches the terminal but through the kit's filter.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::kit::{Passthrough, RawInput};
use crate::base::language::{t, tr};
use crate::base::name::Name;
use crate::client::{Channel, Client};
use crate::model::ids::MissionId;
use crate::protocol::{BeeShell, Refusal, ShellOutput, TerminalInput, TerminalSize};

/// As if the shell had got SIGHUP.
const HUNG_UP: i32 = 129;

/// Gives the shell's exit code.
pub fn run(client: &Client, bee: &Name, mission: Option<MissionId>) -> Result<i32> {
    let (channel, (columns, rows)) = (Arc::new(client.channel()?), Passthrough::size());
    let request = BeeShell { name: bee.clone(), mission, size: TerminalSize { columns, rows } };
    let ShellOutput::Opened { mission, in_flight } = channel.call(request)? else {
        bail!("the supervisor's answer is not understood");
    };
    writeln!(io::stdout(), "{}", greeting(bee, mission, in_flight))?;
    let (hung_up, (sender, inputs)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    // Sending waits while the program leaves its keys unread, and hanging up must not.
    thread::spawn({
        let channel = channel.clone();
        move || inputs.iter().try_for_each(|input: TerminalInput| channel.send(&input))
    });
    let mut terminal = Passthrough::open({
        let (channel, hung_up) = (channel.clone(), hung_up.clone());
        move |input| match input {
            RawInput::Keys(keys) => drop(sender.send(TerminalInput::Keys(BASE64_STANDARD.encode(keys)))),
            RawInput::Resize(columns, rows) => {
                drop(sender.send(TerminalInput::Resize(TerminalSize { columns, rows })))
            }
            RawInput::Closed => {
                hung_up.store(true, Ordering::SeqCst);
                channel.close();
            }
        }
    })?;
    let ending = show(&channel, &mut terminal);
    let has_hung_up = hung_up.load(Ordering::SeqCst);
    drop(terminal);
    if ending.is_err() {
        let _ = writeln!(io::stdout());
    }
    match ending {
        Err(_) if has_hung_up => Ok(HUNG_UP),
        Err(error) if !error.is::<Refusal>() => Err(error)
            .context(tr("the shell has ended with its connection", "le shell a fini avec sa connexion")),
        ending => ending,
    }
}

fn show(channel: &Channel, terminal: &mut Passthrough) -> Result<i32> {
    loop {
        match channel.receive()? {
            ShellOutput::Screen(bytes) => terminal.print(&BASE64_STANDARD.decode(bytes)?)?,
            ShellOutput::Exit(code) => return Ok(code),
            ShellOutput::Opened { .. } => {}
        }
    }
}

fn greeting(bee: &Name, mission: Option<MissionId>, in_flight: bool) -> String {
    let mut lines = vec![match mission {
        Some(id) => t!(
            "You are in the sandbox of {bee}, on its clone for mission {id}.",
            "Vous êtes dans l'enclos de {bee}, sur son clone pour la mission {id}."
        ),
        None => t!(
            "You are in the sandbox of {bee}, on its workspace.",
            "Vous êtes dans l'enclos de {bee}, sur son dossier de travail."
        ),
    }];
    lines.extend(in_flight.then(|| {
        t!(
            "It is in flight, so its files may change under you.",
            "Elle est en vol : ses fichiers peuvent changer."
        )
    }));
    lines.extend(mission.map(|_| {
        t!(
            "What you change joins its branch only when a cycle of that mission ends.",
            "Vos changements n'entrent dans sa branche qu'à la fin d'un cycle de la mission."
        )
    }));
    lines.push(t!(
        "Leave with exit or Ctrl-D. Ctrl-Q three times hangs up.",
        "Sortez par exit ou Ctrl-D. Trois fois Ctrl-Q raccroche."
    ));
    lines.join("\n")
}
