//! Runs probes as a Cell's user, and notes what each one observed.
//! It never judges what they say.

use anyhow::Result;
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::answer::{Answer, not_ready};
use super::credentials::Credentials;
use super::probe::Probe;
use crate::base::text;
use crate::cell::lifecycle;
use crate::cell::system::service::Service;
use crate::cell::system::{Cmd, Login, Ran};
use crate::host::evidence::Run;
use crate::host::{Host, Record};
use crate::model::sceau::Signatory;

pub struct Prober<'a> {
    pub host: &'a Host,
    pub record: &'a Record,
    pub others: Vec<&'a Record>,
    pub signer: &'a Signatory,
    pub credentials: &'a Credentials,
    pub runs: Vec<Run>,
}

impl Prober<'_> {
    pub fn observe(&mut self, probe: &str, uid: u32, command: &Cmd) -> Result<Ran> {
        let ran = command.attempt()?;
        let said = if ran.succeeded { &ran.stdout } else { &ran.stderr };
        let observed = text::shorten(&said.split_whitespace().collect::<Vec<_>>().join(" "), 1000);
        self.runs.push(Run { probe: probe.to_owned(), uid, pid: ran.pid, at: Timestamp::now(), observed });
        Ok(ran)
    }

    pub fn ask<T: DeserializeOwned>(&mut self, login: Login, probe: &Probe) -> Result<T> {
        Probe::answer(&self.observe(probe.into(), login.uid, &probe.command(login.clone())?)?)
    }

    pub fn require_gateway(&self) -> Answer<()> {
        let name = &self.record.name;
        if lifecycle::is_up(self.record) {
            Ok(())
        } else if Service::from(self.record).awaits_login(self.host.services) {
            not_ready(
                "its Gateway runs only in a GUI session",
                format!("{name} must log in at this Mac's screen"),
            )
        } else {
            not_ready(
                "its Gateway is not up",
                format!("run `sudo opencomb cell start {name}`, and verify again"),
            )
        }
    }
}
