//! Where one secret may go: `NAME@HOST:PORT`, then an optional `/PATH` and `=METHOD,METHOD`.
//! It holds no value, and its errors quote nothing, since a key may have been typed in place of the name.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};

use crate::propolis::proxy::endpoint::Endpoint;

const LONGEST: usize = 1024;
const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SecretRule {
    pub name: String,
    pub endpoint: Endpoint,
    /// With no slash at its end. Empty for every path.
    prefix: String,
    /// Empty for every method.
    methods: Vec<&'static str>,
}

impl SecretRule {
    /// Where the bee finds the placeholder.
    pub fn variable(&self) -> String {
        self.name.to_ascii_uppercase().replace(['-', '.'], "_")
    }

    /// `NAME@HOST:PORT`, without what narrows it.
    pub fn place(&self) -> String {
        format!("{}@{}", self.name, self.endpoint)
    }
}

impl FromStr for SecretRule {
    type Err = Error;

    fn from_str(rule: &str) -> Result<Self> {
        ensure!(rule.len() <= LONGEST, "a --secret is limited to {LONGEST} bytes; shorten its path");
        let (name, rest) = rule.trim().split_once('@').context(
            "--secret takes NAME@HOST:PORT, such as `npm-token@registry.example:443`; \
             the value itself goes to `opencomb coffre set NAME`",
        )?;
        let (rest, methods) = rest.split_once('=').map_or((rest, None), |(rest, list)| (rest, Some(list)));
        let (place, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let endpoint = place.parse().ok().context(
            "--secret needs one exact host and its port after the @, such as `api.example.com:443`, \
             with no `https://` and no `*`",
        )?;
        let methods = methods.map(parse_methods).transpose()?.unwrap_or_default();
        Ok(Self { name: name.to_owned(), endpoint, prefix: parse_prefix(path)?, methods })
    }
}

impl fmt::Display for SecretRule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.methods.is_empty() { "" } else { "=" };
        write!(out, "{}{}{sign}{}", self.place(), self.prefix, self.methods.join(","))
    }
}

fn parse_methods(list: &str) -> Result<Vec<&'static str>> {
    let list = list.to_ascii_uppercase();
    let named: Vec<&str> = list.split(',').map(str::trim).collect();
    ensure!(
        named.iter().all(|method| METHODS.contains(method)),
        "after `=`, --secret takes methods with commas between them, out of {}",
        METHODS.join(",")
    );
    Ok(METHODS.into_iter().filter(|method| named.contains(method)).collect())
}

fn parse_prefix(path: &str) -> Result<String> {
    let prefix = path.strip_suffix("/*").unwrap_or(path).trim_end_matches('/');
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%@:+".contains(&byte);
    ensure!(
        prefix.bytes().all(allowed) && !prefix.contains("//") && stays_in_place(prefix),
        "the path of a --secret is a plain prefix, such as `/repos/acme`, with no `*`, `?`, `..` or `//`; \
         write any other character as %XX, as clients send it"
    );
    Ok(prefix.to_owned())
}

/// Whether no server could read a dot segment in it, however often it decodes, and whatever it takes for a slash.
fn stays_in_place(path: &str) -> bool {
    const MOST_DECODINGS: usize = 4;
    let mut path = path.to_owned();
    for _ in 0..MOST_DECODINGS {
        // Some servers drop a segment's `;parameters`, or its blanks.
        let dots = |segment: &str| {
            let name = segment.split([';', '?', '#']).next().unwrap_or_default();
            name.contains('.') && name.chars().all(|c| matches!(c, '.' | '+') || c.is_whitespace())
        };
        // Look-alikes become plain dots and slashes on a server that normalises Unicode.
        let folded: String = unicode_normalization::UnicodeNormalization::nfkc(&*path).collect();
        if folded.contains(char::is_control) || folded.split(['/', '\\']).any(dots) {
            return false;
        }
        // `%u002e` is an old spelling of a dot, and so is overlong UTF-8.
        let old_escape = |rest: &str| rest.get(..4).is_some_and(|code| u16::from_str_radix(code, 16).is_ok());
        if folded.to_ascii_lowercase().split("%u").skip(1).any(old_escape) {
            return false;
        }
        match percent_encoding::percent_decode_str(&folded).decode_utf8() {
            Ok(decoded) if decoded == path => return true,
            Ok(decoded) => path = decoded.into_owned(),
            Err(_) => return false,
        }
    }
    false
}
