//! A bee, `scribe`, a secret, `api-token`, and a site whose authority only the supervisor knows.

use std::ops::Deref;
use std::process::{Child, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::site::Site;
use crate::host::{Host, OPERATRICE, Wall};
use crate::support::{Outcome, await_start, shut_down};

pub const VALUE: &str = "made-up/value+0123456789=";

pub struct Rig {
    host: Host,
    pub site: Site,
    /// The site's `HOST:PORT`. The bee finds its address in `$SITE`, and its port in `$PORT`.
    pub place: String,
    supervisor: Option<Child>,
}

impl Rig {
    /// `narrowing` follows the `NAME@HOST:PORT` of the bee's rule.
    pub fn new(wall: Wall, narrowing: &str) -> Self {
        let host = Host::owned_by(OPERATRICE);
        let site = Site::start(host.path("site"));
        let mut serve = host.own("serve");
        serve.env("SSL_CERT_FILE", host.write("site.pem", &site.authority));
        let mut supervisor = serve.stderr(Stdio::piped()).spawn().unwrap();
        await_start(&mut supervisor);
        let (port, place) = (site.port, format!("files.example:{}", site.port));
        host.set_secret("api-token", VALUE);
        let variables = format!("--env SITE=https://{place} --env PORT={port}");
        host.add("scribe", &format!("--enclos {wall} {variables} --secret api-token@{place}{narrowing}"));
        Self { host, site, place, supervisor: Some(supervisor) }
    }

    /// What curl prints of the answer, or of its own failure, to a request that holds the placeholder.
    pub fn curl(&self, words: &str) -> String {
        self.inside(&format!(r#"curl -sS -H "Authorization: Bearer $API_TOKEN" {words} 2>&1 || true"#)).ok()
    }

    /// The `Authorization` header of each request since the last look.
    pub fn logins(&self) -> Vec<String> {
        self.site.take().iter().map(|request| request.header("authorization").to_owned()).collect()
    }
}

pub fn bearer() -> String {
    format!("Bearer {VALUE}")
}

pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

impl Deref for Rig {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        shut_down(self.run("stop"), self.supervisor.take());
    }
}
