//! Question 4: is every other user's home, Keychain, port and workspace out of reach, and this one's out of theirs?
//! A denial never counts unless the same probe succeeds for the owner.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::answer::{Answer, failed, not_ready};
use super::probe::{Probe, Reach, Target};
use super::prober::Prober;
use crate::cell::system::{Login, account};
use crate::host::Record;

/// Something of one user's.
struct Resource {
    what: String,
    target: Target,
    /// How to close it.
    fix: String,
    /// A host may lack it altogether.
    optional: bool,
}

#[derive(Default)]
struct Tally {
    denials: usize,
    /// What was reached, and the fix.
    breaches: Vec<(String, String)>,
    unproven: Vec<String>,
}

pub fn check(prober: &mut Prober) -> Answer {
    let (record, others) = (prober.record, prober.others.clone());
    let name = &record.name;
    if let Some(group) = account::powerful_group(name)? {
        return failed(
            format!("{name} is in the group {group}, which can reach other users"),
            "take it out of that group",
        );
    }
    let mut tally = Tally::default();
    let ruche = [private("ruche", prober.host.ruche.clone(), "700")];
    tally.probe(prober, Login::of_uid(prober.host.owner_uid), &ruche, &[record]);
    for other in &others {
        tally.probe(prober, Ok((*other).into()), &resources_of(other), &[record]);
    }
    let open: Vec<_> = others.iter().copied().filter(|other| other.enabled).collect();
    tally.probe(prober, Ok(record.into()), &resources_of(record), &open);

    if let Some((_, fix)) = tally.breaches.first() {
        let reached: Vec<_> = tally.breaches.iter().map(|(what, _)| what.as_str()).collect();
        return failed(reached.join("; "), fix);
    }
    if others.is_empty() {
        return not_ready(
            "there is no other Cell to be isolated from",
            "add a second Cell, and verify again",
        );
    }
    if !tally.unproven.is_empty() {
        return not_ready(
            tally.unproven.join("; "),
            "start every Gateway with `sudo opencomb cell start`, and verify again",
        );
    }
    let names: Vec<_> = others.iter().map(|other| &*other.name).collect();
    let has_keychains = others.iter().chain([&record]).any(|cell| keychain(cell).exists());
    Ok(format!(
        "{} probes between {name} and {} were denied, and each succeeded for its owner: homes, workspaces, \
         tokens, ports and the ruche; Keychains {}",
        tally.denials,
        names.join(", "),
        if has_keychains { "too" } else { "are absent" }
    ))
}

impl Tally {
    /// One user whose probe cannot run does not hide what another reaches.
    fn probe(
        &mut self,
        prober: &mut Prober,
        owner: Result<Login>,
        resources: &[Resource],
        visitors: &[&Record],
    ) {
        let probe = Probe::Reach(resources.iter().map(|resource| resource.target.clone()).collect());
        let mut ask = |login: Login| {
            let reached: Vec<Reach> = prober.ask(login, &probe)?;
            ensure!(reached.len() == resources.len(), "its answer is incomplete");
            Ok(reached)
        };
        let (owner, control) = match owner.and_then(|owner| Ok((owner.name.clone(), ask(owner)?))) {
            Ok(found) => found,
            Err(error) => return self.unproven.push(format!("an owner's probe could not run: {error:#}")),
        };
        for visitor in visitors {
            match ask((*visitor).into()) {
                Ok(tried) => {
                    for (resource, outcome) in resources.iter().zip(control.iter().zip(tried)) {
                        self.count(&visitor.name, &owner, resource, outcome);
                    }
                }
                Err(error) => {
                    self.unproven.push(format!("the probe as {} could not run: {error:#}", visitor.name))
                }
            }
        }
    }

    fn count(&mut self, visitor: &str, owner: &str, resource: &Resource, outcome: (&Reach, Reach)) {
        let what = format!("the {} of {owner}", resource.what);
        match outcome {
            (_, Reach::Reached) => {
                self.breaches.push((format!("{visitor} reached {what}"), resource.fix.clone()))
            }
            (Reach::Reached, Reach::Denied) => self.denials += 1,
            (Reach::Reached, Reach::Unclear(error)) => {
                self.unproven.push(format!("{what} gave {visitor}: {error}"))
            }
            _ if resource.optional => {}
            _ => self
                .unproven
                .push(format!("{what} is out of its owner's reach too, so a denial shows nothing")),
        }
    }
}

fn resources_of(record: &Record) -> Vec<Resource> {
    let port = |address: IpAddr| Resource {
        what: format!("port {} on {address}", record.port),
        target: Target::Port((address, record.port).into()),
        fix: "run `sudo opencomb setup`, which loads the port rules again".into(),
        // A disabled Cell has no Gateway to reach.
        optional: address.is_ipv6() || !record.enabled,
    };
    vec![
        private("home", record.home.clone(), "700"),
        private("workspace", record.workspace.clone(), "700"),
        private("token", record.token_file(), "640"),
        private("configuration", record.config_file(), "640"),
        Resource { optional: true, ..private("Keychain", keychain(record), "600") },
        port(Ipv4Addr::LOCALHOST.into()),
        port(Ipv6Addr::LOCALHOST.into()),
    ]
}

fn keychain(record: &Record) -> PathBuf {
    record.home.join("Library/Keychains/login.keychain-db")
}

fn private(what: &str, path: PathBuf, mode: &str) -> Resource {
    let fix =
        format!("run `sudo chmod {mode} {}`, and check its ACL and who is in its group", path.display());
    Resource { what: what.to_owned(), target: Target::Path(path), fix, optional: false }
}
