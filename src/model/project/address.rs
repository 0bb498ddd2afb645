//! Where a repository is. Only four forms are addresses, so no text can make Git run a helper or take an option.

use std::fmt;
use std::net::IpAddr;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};

use crate::base::text;

const LONGEST: usize = 1000;
const FORMS: &str = "give an absolute path, an https:// or ssh:// address, or USER@HOST:PATH";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Local(PathBuf),
    /// HTTPS, or HTTP on loopback. `origin` is its scheme, host and port, and `path` starts with a slash.
    Web {
        origin: String,
        path: String,
    },
    /// `origin` is `ssh://USER@HOST:PORT` or `USER@HOST:`.
    Ssh {
        origin: String,
        path: String,
    },
}

impl Address {
    /// A submodule's address, which may be relative to this one.
    pub fn join(&self, other: &str) -> Result<Self> {
        if !other.starts_with("./") && !other.starts_with("../") {
            return other.parse();
        }
        let (origin, path) = match self {
            Self::Local(path) => ("", &*path.to_string_lossy()),
            Self::Web { origin, path } | Self::Ssh { origin, path } => (&**origin, &**path),
        };
        let mut joined = PathBuf::from(path);
        for part in Path::new(other).components() {
            match part {
                Component::ParentDir => ensure!(joined.pop(), "`{other}` leads out of {self}"),
                Component::Normal(name) => joined.push(name),
                _ => {}
            }
        }
        format!("{origin}{}", joined.display()).parse()
    }

    /// Forges take an address with or without `.git`.
    pub fn is_same_repository(&self, other: &Self) -> bool {
        let [one, two] = [self, other].map(Self::to_string);
        match self {
            Self::Local(_) => one == two,
            _ => one.trim_end_matches(".git") == two.trim_end_matches(".git"),
        }
    }

    pub fn web_origin(&self) -> Option<&str> {
        match self {
            Self::Web { origin, .. } => Some(origin),
            _ => None,
        }
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(address: &str) -> Result<Self> {
        ensure!(address.len() <= LONGEST, "the address is over {LONGEST} bytes; {FORMS}");
        ensure!(!address.contains(text::is_hidden), "the address holds a control character; {FORMS}");
        let local = address.strip_prefix("file://").unwrap_or(address);
        if local.starts_with('/') {
            let path: PathBuf = Path::new(local).components().collect();
            ensure!(path.iter().all(|part| part != ".."), "`{address}` holds `..`; give the plain path");
            return Ok(Self::Local(path));
        }
        let Some((scheme, rest)) = address.split_once("://") else {
            let (host, path) =
                address.split_once(':').with_context(|| format!("`{address}` is no address; {FORMS}"))?;
            ensure!(!path.starts_with(':'), "`{address}` is no address; {FORMS}");
            return Ok(Self::Ssh { origin: format!("{}:", plain_host(host)?), path: plain_path(path)? });
        };
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let scheme = scheme.to_ascii_lowercase();
        let user = host.rsplit_once('@').map(|(user, _)| user);
        // The address is stored and shown, so this error must not quote it.
        ensure!(
            user.is_none_or(|user| scheme == "ssh" && !user.contains(':')),
            "the address holds a user name or a token; take it out, put the token in the Coffre, and name it with --key"
        );
        let (origin, path) = (format!("{scheme}://{}", plain_host(host)?), plain_path(path)?);
        match &*scheme {
            "ssh" => Ok(Self::Ssh { origin, path }),
            "https" => Ok(Self::Web { origin, path }),
            "http" if is_loopback(host) => Ok(Self::Web { origin, path }),
            "http" => bail!("`{address}` is plain HTTP, which is only for loopback; use https://"),
            _ => bail!("`{address}` uses {scheme}://; {FORMS}"),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(out),
            Self::Web { origin, path } | Self::Ssh { origin, path } => write!(out, "{origin}{path}"),
        }
    }
}

/// With any user and port. The host's name is put in lower case.
fn plain_host(host: &str) -> Result<String> {
    let (user, name) = host.split_at(host.rfind('@').map_or(0, |at| at + 1));
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-._@:[]".contains(letter);
    ensure!(
        !name.is_empty() && host.chars().all(is_plain) && !user.starts_with('-') && !name.starts_with('-'),
        "`{host}` is no host's name; {FORMS}"
    );
    Ok(user.to_owned() + &name.to_ascii_lowercase())
}

fn plain_path(path: &str) -> Result<String> {
    let path = path.trim_end_matches('/');
    ensure!(!path.is_empty(), "the address names no repository; add its path");
    ensure!(
        !path.starts_with('-')
            && !path.contains(['?', '#', '\\'])
            && path.split('/').all(|part| part != ".."),
        "the address holds `?`, `#`, `\\` or `..`, or its path starts with `-`; give the one that Git clones from"
    );
    Ok(path.to_owned())
}

fn is_loopback(host: &str) -> bool {
    let name = match host.strip_prefix('[') {
        Some(rest) => rest.split(']').next(),
        None => host.split(':').next(),
    };
    name.is_some_and(|name| {
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn the_four_forms_are_addresses() {
        for (given, plain) in [
            ("/srv/mon dépôt/", "/srv/mon dépôt"),
            ("file:///srv/app.git", "/srv/app.git"),
            ("HTTPS://Forge.example/Corp/app.git/", "https://forge.example/Corp/app.git"),
            ("http://127.0.0.1:3000/a/b", "http://127.0.0.1:3000/a/b"),
            ("http://[::1]:3000/a/b", "http://[::1]:3000/a/b"),
            ("ssh://Git@forge.example:22/a/b", "ssh://Git@forge.example:22/a/b"),
            ("git@forge.example:a/b.git", "git@forge.example:a/b.git"),
        ] {
            assert_eq!(address(given).to_string(), plain);
        }
    }

    #[test]
    fn nothing_else_is() {
        for bad in [
            "",
            "app",
            "../app",
            "/srv/../etc",
            "ext::sh -c id",
            "fd::3",
            "git://forge.example/a",
            "-oProxyCommand=x:y",
            "ssh://-oProxyCommand=x/y",
            "git@-x:y",
            "host:-x",
            "http://forge.example/a",
            "http://127.0.0.1.example/a",
            "http://localhost@forge.example/a",
            "https://forge.example",
            "https://forge.example/a/../b",
            "/a\nb",
        ] {
            assert!(bad.parse::<Address>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_token_in_an_address_is_refused_and_not_quoted() {
        for given in
            ["https://ops:hunter2@forge.example/a", "https://hunter2@forge.example/a", "ssh://a:hunter2@h/a"]
        {
            let error = given.parse::<Address>().unwrap_err().to_string();
            assert!(error.contains("--key") && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn a_relative_address_is_another_repository_of_the_same_host() {
        for (project, relative, joined) in [
            ("https://forge.example/corp/app.git", "../lib.git", "https://forge.example/corp/lib.git"),
            ("git@forge.example:corp/app.git", "../../x/lib", "git@forge.example:x/lib"),
            ("/srv/app", "./lib", "/srv/app/lib"),
        ] {
            assert_eq!(address(project).join(relative).unwrap(), address(joined));
            assert!(!address(project).is_same_repository(&address(joined)));
        }
        assert!(address("https://forge.example/a").join("../../../evil.example/x").is_err());
        assert!(
            address("https://forge.example/a.git").is_same_repository(&address("https://FORGE.example/a/"))
        );
    }
}
