//! Reads the variables, and says which proxy a host goes through.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};

use super::address::UpstreamProxy;
use super::no_proxy::NoProxy;
use crate::base::{disk, text};
use crate::propolis::proxy::endpoint::Endpoint;

/// Each also counts in capitals. As for curl and Git, the small letters win.
const NAMES: [&str; 3] = ["https_proxy", "http_proxy", "no_proxy"];
const LARGEST_FILE: usize = 64 * 1024;

static CURRENT: OnceLock<UpstreamProxies> = OnceLock::new();

#[derive(Default)]
pub struct UpstreamProxies {
    https: Option<UpstreamProxy>,
    http: Option<UpstreamProxy>,
    direct: NoProxy,
}

impl UpstreamProxies {
    /// From the environment, or else from `file`: a service has none of the shell's variables.
    pub fn load(file: &Path) -> Result<Self> {
        let lines = if file.exists() { disk::read_text(file, LARGEST_FILE)? } else { String::new() };
        let saved = assignments(&lines).with_context(|| format!("cannot use {}", file.display()))?;
        Self::read(|name| {
            let cases = [name.to_owned(), name.to_uppercase()];
            let inherited = cases.iter().filter_map(|name| {
                Some((name.clone(), std::env::var_os(name)?.to_string_lossy().trim().to_owned()))
            });
            let saved = saved.iter().rev().filter(|(found, _)| found.eq_ignore_ascii_case(name));
            let saved =
                saved.map(|(name, value)| (format!("{name} in {}", file.display()), (*value).to_owned()));
            inherited.chain(saved).find(|(_, value)| !value.is_empty())
        })
    }

    /// `find` gives where a variable was found, and its value.
    fn read(find: impl Fn(&str) -> Option<(String, String)>) -> Result<Self> {
        let [https, http, direct] = NAMES.map(find);
        let parse = |(source, value): (String, String)| {
            UpstreamProxy::parse(&value).map_err(|why| {
                anyhow!("{source} cannot be used: {why}; write it as http://[USER:PASSWORD@]HOST:PORT, or unset it")
            })
        };
        Ok(Self {
            https: https.map(parse).transpose()?,
            http: http.map(parse).transpose()?,
            direct: NoProxy::parse(&direct.unwrap_or_default().1),
        })
    }

    /// They hold for the rest of the process.
    pub fn install(self) {
        let _ = CURRENT.set(self);
    }

    pub fn current() -> &'static Self {
        CURRENT.get_or_init(Self::default)
    }

    pub fn all(&self) -> impl Iterator<Item = &UpstreamProxy> {
        self.https.iter().chain(&self.http)
    }

    /// Without a login. Nothing, if there is no proxy.
    pub fn describe(&self) -> Option<String> {
        let proxies = [("HTTPS_PROXY", &self.https), ("HTTP_PROXY", &self.http)];
        let mut parts: Vec<String> = proxies
            .into_iter()
            .filter_map(|(name, proxy)| Some(format!("{name} is {}", proxy.as_ref()?.describe())))
            .collect();
        parts.first()?;
        let lists =
            [("NO_PROXY is", &self.direct.understood), ("not understood in NO_PROXY:", &self.direct.ignored)];
        for (label, words) in lists.into_iter().filter(|(_, words)| !words.is_empty()) {
            parts.push(format!("{label} {}", text::shorten(&text::one_line(&words.join(" ")), 400)));
        }
        Some(parts.join(", "))
    }

    /// A proxy has another loopback than ours.
    pub fn is_direct(&self, endpoint: &Endpoint) -> bool {
        endpoint.is_loopback() || self.direct.covers(endpoint)
    }

    pub fn for_tunnels(&self) -> Option<&UpstreamProxy> {
        self.https.as_ref()
    }

    pub fn for_plain_http(&self) -> Option<&UpstreamProxy> {
        self.http.as_ref()
    }

    /// For a Git that will reach `origin`. It reads fewer forms of `no_proxy`, so it is told our verdict on that host.
    pub fn git_variables(&self, origin: Option<&Endpoint>) -> Vec<(&'static str, String)> {
        let Some(proxy) = &self.https else { return Vec::new() };
        let own = origin.filter(|origin| self.is_direct(origin)).map(|origin| &*origin.host);
        let direct: Vec<&str> = self.direct.understood.iter().map(String::as_str).chain(own).collect();
        let direct = if direct.contains(&"*") { "*".to_owned() } else { direct.join(",") };
        // git-lfs reads the capitals first.
        [("https_proxy", "HTTPS_PROXY", proxy.url()), ("no_proxy", "NO_PROXY", direct)]
            .into_iter()
            .flat_map(|(small, capitals, value)| [(small, value.clone()), (capitals, value)])
            .collect()
    }
}

/// `NAME=VALUE` lines, as a shell or systemd would take them.
fn assignments(lines: &str) -> Result<Vec<(&str, &str)>> {
    let lines = (1..).zip(lines.trim_start_matches('\u{feff}').lines().map(str::trim));
    let assignment = |(number, line): (u32, _)| {
        let pair = str::trim_start_matches(line, "export ").split_once('=');
        let pair = pair.map(|(name, value)| (name.trim(), value.trim()));
        let (name, value) = pair
            .filter(|(name, _)| NAMES.iter().any(|known| name.eq_ignore_ascii_case(known)))
            .with_context(|| {
                format!("line {number} sets none of HTTPS_PROXY, HTTP_PROXY and NO_PROXY; remove it")
            })?;
        let unquoted =
            ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        Ok((name, unquoted.unwrap_or(value)))
    };
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(assignment).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(https: &str, direct: &str) -> UpstreamProxies {
        let value = |name: &str| {
            [("https_proxy", https), ("no_proxy", direct)].into_iter().find(|pair| pair.0 == name)
        };
        UpstreamProxies::read(|name| value(name).map(|(name, value)| (name.to_owned(), value.to_owned())))
            .unwrap()
    }

    #[test]
    fn the_file_is_read_as_people_save_it() {
        let lines = "\u{feff}# Ours\r\n\r\nexport HTTPS_PROXY=\"http://a:b=@c:1\"\r\n no_proxy = 'd, e'";
        assert_eq!(assignments(lines).unwrap(), [("HTTPS_PROXY", "http://a:b=@c:1"), ("no_proxy", "d, e")]);
        assert!(assignments("\nhttp://a:b@c:1").unwrap_err().to_string().starts_with("line 2 "));
    }

    #[test]
    fn a_description_has_no_login() {
        assert_eq!(
            with("ana:hunter2@proxy:3128", "corp,10.*").describe().unwrap(),
            "HTTPS_PROXY is proxy:3128 with a login, NO_PROXY is corp, not understood in NO_PROXY: 10.*"
        );
    }

    #[test]
    fn git_is_told_of_a_direct_host_in_a_form_that_it_reads() {
        let direct = |list, origin: &str| {
            with("proxy:3128", list).git_variables(Some(&origin.parse().unwrap())).pop().unwrap().1
        };
        assert_eq!(direct("*.corp:8443", "git.corp:8443"), "*.corp:8443,git.corp");
        assert_eq!(direct("*.corp:8443", "git.corp:443"), "*.corp:8443");
        assert_eq!([direct("", "localhost:443"), direct("a,*", "b:443")], ["localhost", "*"]);
    }
}
