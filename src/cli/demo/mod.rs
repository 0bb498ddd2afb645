//! `opencomb demo`: the real supervisor, walls, seals and proxy, on a throwaway ruche with scripted bees.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::thread;

use anyhow::{Context, Result};

use super::output::note;
use super::target::Target;
use super::{console, doctor};
use crate::console::Hosting;
use crate::name::Name;
use crate::protocol::{Bee, BeeChange, Brain, Client, Mission, MissionDetail, NewMission, Phare, Request};
use crate::ruche::{Config, Ruche};
use crate::{disk, screen};

const NOTES: [(&str, &str); 3] = [
    ("on-call.md", include_str!("notes/on-call.md")),
    ("release.md", include_str!("notes/release.md")),
    ("backups.md", include_str!("notes/backups.md")),
];

pub fn run() -> Result<()> {
    screen::require_terminal()?;
    doctor::bac().context("the demo's bees need a working sandbox")?;
    let scratch = tempfile::Builder::new().prefix("opencomb-demo-").tempdir()?;
    let target = Target { ruche: scratch.path().join("ruche"), host: None, read_only: false };
    Ruche::init(&target.ruche, &scratch.path().join("keys"))?;
    Config::set(&target.layout()?, "proxy.port", "0")?;
    let supervisor = target.supervise()?.context("another supervisor took the demo's ruche")?;
    let shown =
        populate(&mut target.connect()?, scratch.path()).and_then(|()| console::open(&target, Hosting::Demo));
    supervisor.stop()?;
    shown?;
    note("The demo's ruche is gone. `opencomb` opens a ruche of your own.");
    Ok(())
}

fn populate(client: &mut Client, scratch: &Path) -> Result<()> {
    let site = serve_site()?;
    let mut add_bee = |name: &str, about: &str, script: &str, allow: Vec<String>| -> Result<Name> {
        let (name, program): (Name, _) = (name.parse()?, scratch.join(name));
        disk::write(&program, script.as_bytes(), 0o700)?;
        let (brain, about) = (Some(Brain::Command), Some(about.to_owned()));
        let settings = BeeChange { brain, about, program: Some(program), allow, ..BeeChange::default() };
        client.call::<()>(&Request::BeeAdd { name: name.clone(), settings })?;
        let notes = client.call::<Bee>(&Request::BeeShow { name: name.clone() })?.workspace.join("notes");
        disk::private_folder(&notes)?;
        for (file, text) in NOTES {
            disk::write(&notes.join(file), text.replace("SITE", &site.to_string()).as_bytes(), 0o600)?;
        }
        Ok(name)
    };
    let scribe = add_bee("scribe", "scripted: indexes notes", include_str!("scribe.sh"), Vec::new())?;
    let veille =
        add_bee("veille", "scripted: checks links", include_str!("veille.sh"), vec![site.to_string()])?;
    client.call::<Phare>(&Request::PhareAdd {
        bee: None,
        text: "Never change the notes themselves.".to_owned(),
    })?;

    let mut propose =
        |bee, text: &str| client.call::<Mission>(&Request::MissionNew(NewMission::new(bee, text.to_owned())));
    let id = propose(veille, include_str!("check-links.md"))?.id;
    propose(scribe, include_str!("index-notes.md"))?;
    let MissionDetail { digest, .. } = client.call(&Request::MissionShow { id })?;
    client.call(&Request::MissionApprove { id, digest })
}

/// A web site on loopback, with one page, for the link checker to visit.
fn serve_site() -> Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = listener.local_addr()?;
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let found = head.first().is_some_and(|line| line.starts_with("GET /status "));
            let status = if found { "200 OK" } else { "404 Not Found" };
            let _ = write!(stream, "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    Ok(address)
}
