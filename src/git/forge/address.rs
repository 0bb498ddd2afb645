//! From a project's Git address to its place in a forge's API.
//! No error quotes an address, which may hold a password.

use anyhow::{Context, Result, ensure};
use hyper::Uri;

use crate::model::records::ForgeKind;
use crate::propolis::proxy::Endpoint;

const LONGEST: usize = 2048;

/// Only from well-known hosts: a name such as `gitlab.example.com` proves nothing.
pub fn guess(address: &str) -> Option<ForgeKind> {
    match &*Address::parse(address)?.host {
        "github.com" => Some(ForgeKind::Github),
        "gitlab.com" => Some(ForgeKind::Gitlab),
        "codeberg.org" | "gitea.com" => Some(ForgeKind::Gitea),
        _ => None,
    }
}

#[derive(Clone)]
pub struct Repository {
    /// The API's, with no slash at its end.
    pub root: String,
    /// `owner/name`, or on GitLab `group/subgroup/name`.
    pub path: String,
}

impl Repository {
    pub fn locate(kind: ForgeKind, address: &str, api: Option<&str>) -> Result<Self> {
        let address = Address::parse(address).context(
            "the project's address names no forge; use one such as https://HOST/OWNER/NAME.git or git@HOST:OWNER/NAME.git",
        )?;
        let path = address.path.strip_suffix(".git").unwrap_or(&address.path);
        let parts: Vec<&str> = path.split('/').collect();
        let is_name = |part: &&str| {
            !["", ".", ".."].contains(part)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-+~".contains(c))
        };
        ensure!(
            parts.len() >= 2 && parts.iter().all(is_name) && (kind != ForgeKind::Github || parts.len() == 2),
            "the project's address does not end in OWNER/NAME; use the address that the forge gives for cloning"
        );
        let (folders, last_two) = parts.split_at(parts.len() - 2);
        let api = api.map(|api| {
            Address::parse(api).filter(|api| api.is_web && !api.has_user).context(
                "the forge's API address must be one such as https://HOST/api/v1, with no user or query",
            )
        });
        let api = api.transpose()?;
        api.as_ref().unwrap_or(&address).check_private()?;
        let Address { origin, host, .. } = &address;
        let root = match (&api, kind) {
            (Some(api), _) => format!("{}/{}", api.origin, api.path).trim_end_matches('/').to_owned(),
            (None, ForgeKind::Github) if host == "github.com" || host.ends_with(".ghe.com") => {
                format!("https://api.{host}")
            }
            (None, ForgeKind::Github) => format!("{origin}/api/v3"),
            (None, ForgeKind::Gitlab) => format!("{origin}/api/v4"),
            (None, ForgeKind::Gitea) if address.is_web => {
                [&[&**origin], folders, &["api/v1"]].concat().join("/")
            }
            (None, ForgeKind::Gitea) => format!("{origin}/api/v1"),
        };
        // Only the API's root tells a GitLab under a sub-path from a group of that name.
        let sub_path =
            api.as_ref().filter(|_| address.is_web).and_then(|api| api.path.strip_suffix("api/v4"));
        let path = match kind {
            ForgeKind::Gitlab => path.strip_prefix(sub_path.unwrap_or_default()).unwrap_or(path).to_owned(),
            ForgeKind::Github | ForgeKind::Gitea => last_two.join("/"),
        };
        Ok(Self { root, path })
    }
}

struct Address {
    /// Where its web pages are. An SSH port says nothing about that.
    origin: String,
    host: String,
    /// With no slash at either end.
    path: String,
    is_web: bool,
    has_user: bool,
}

impl Address {
    fn parse(address: &str) -> Option<Self> {
        if address.len() > LONGEST || address.contains(['?', '#', '\\']) {
            return None;
        }
        let uri: Uri = if address.contains("://") {
            address.parse().ok()?
        } else {
            let after_host = address.find(']').unwrap_or(0);
            let (place, path) = address.split_at(after_host + address[after_host..].find(':')?);
            (!place.contains('/')).then(|| format!("ssh://{place}/{}", &path[1..]).parse().ok())??
        };
        let (scheme, authority) = (uri.scheme_str()?, uri.authority()?.as_str());
        let is_web = ["http", "https"].contains(&scheme);
        let host = uri.host()?.trim_end_matches('.').to_ascii_lowercase();
        let host = match &*host {
            "www.github.com" | "ssh.github.com" => "github.com".to_owned(),
            "www.gitlab.com" | "altssh.gitlab.com" => "gitlab.com".to_owned(),
            _ => host,
        };
        // `Uri` reads a port that is out of range as none.
        let port = authority.rsplit(['@', ']']).next()?.split_once(':').map(|(_, port)| port.parse::<u16>());
        let origin = match port.transpose().ok()? {
            _ if !is_web => format!("https://{host}"),
            Some(port) => format!("{scheme}://{host}:{port}"),
            None => format!("{scheme}://{host}"),
        };
        let path = uri.path().trim_matches('/').to_owned();
        let is_known = (is_web || scheme == "ssh") && format!("{host}:443").parse::<Endpoint>().is_ok();
        is_known.then_some(Self { origin, host, path, is_web, has_user: authority.contains('@') })
    }

    /// Nobody on the way may read the token.
    fn check_private(&self) -> Result<()> {
        ensure!(
            self.origin.starts_with("https:")
                || format!("{}:80", self.host).parse::<Endpoint>()?.is_loopback(),
            "a token is not sent to {} over plain HTTP; use its https:// address",
            self.host
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ForgeKind::{Gitea, Github, Gitlab};

    use super::*;

    #[test]
    fn each_form_of_address_leads_to_its_api() {
        for (kind, address, api, expected) in [
            (Github, "https://GitHub.com/o/r.git/", None, "https://api.github.com o/r"),
            (Github, "ssh://git@ssh.github.com:443/o/r", None, "https://api.github.com o/r"),
            (Github, "git@acme.ghe.com:o/r.git", None, "https://api.acme.ghe.com o/r"),
            (Github, "https://me:pw@hub.example:8443/o/r", None, "https://hub.example:8443/api/v3 o/r"),
            (Gitlab, "git@gitlab.com:g/sub/r.git", None, "https://gitlab.com/api/v4 g/sub/r"),
            (
                Gitlab,
                "https://a.example/lab/g/r",
                Some("https://a.example/lab/api/v4/"),
                "https://a.example/lab/api/v4 g/r",
            ),
            (
                Gitlab,
                "git@a.example:lab/r",
                Some("https://a.example/lab/api/v4"),
                "https://a.example/lab/api/v4 lab/r",
            ),
            (Gitea, "https://a.example/git/o/r.git", None, "https://a.example/git/api/v1 o/r"),
            (Gitea, "http://[::1]:3000/o/r.git", None, "http://[::1]:3000/api/v1 o/r"),
            (Gitea, "git@[::1]:o/r.git", None, "https://[::1]/api/v1 o/r"),
            (
                Gitea,
                "ssh://git@a.example:2222/o/r",
                Some("http://localhost:3000/api/v1"),
                "http://localhost:3000/api/v1 o/r",
            ),
        ] {
            let Repository { root, path } = Repository::locate(kind, address, api).unwrap();
            assert_eq!(format!("{root} {path}"), expected);
        }
    }

    #[test]
    fn an_address_that_would_misplace_the_token_is_refused() {
        for (address, api, words) in [
            ("http://me:hunter2@a.example/o/r", None, "plain HTTP"),
            ("http://127.0.0.1@a.example/o/r", None, "plain HTTP"),
            ("git@a.example:o/r", Some("http://a.example/api/v1"), "plain HTTP"),
            ("git@a.example:o/r", Some("https://me:hunter2@a.example"), "no user"),
            ("/srv/o/r", None, "names no forge"),
            ("./a:o/r", None, "names no forge"),
            ("git://a.example/o/r", None, "names no forge"),
            ("https://a.example:99999/o/r", None, "names no forge"),
            ("https://a.example/o/r?x=hunter2", None, "names no forge"),
            ("https://a.example/r", None, "OWNER/NAME"),
            ("https://a.example/o/../r", None, "OWNER/NAME"),
        ] {
            let error = Repository::locate(Gitea, address, api).map(drop).expect_err(address).to_string();
            assert!(error.contains(words) && !error.contains("hunter2"), "{address}: {error}");
        }
    }

    #[test]
    fn only_well_known_hosts_are_guessed() {
        let known = ["git@github.com:o/r", "https://gitlab.com/g/r", "https://codeberg.org/o/r"];
        assert_eq!(known.map(guess), [Some(Github), Some(Gitlab), Some(Gitea)]);
        let others =
            ["https://github.com.example/o/r", "https://github.com@a.example/o/r", "/github.com/o/r"];
        assert_eq!(others.map(guess), [None; 3]);
    }
}
