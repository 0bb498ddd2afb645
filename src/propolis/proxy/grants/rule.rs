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

    /// Where it goes, in words.
    pub fn scope(&self) -> String {
        let only = if self.methods.is_empty() {
            String::new()
        } else {
            format!(" ({} only)", self.methods.join(", "))
        };
        format!("https://{}{}{only}", self.endpoint, self.prefix)
    }

    /// `path` is as it will be sent, without its query. It must spell the prefix byte for byte, up to a slash.
    pub(in crate::propolis::proxy) fn covers(&self, method: &str, path: &str) -> bool {
        let is_under = |rest: &str| (rest.is_empty() || rest.starts_with('/')) && stays_in_place(path);
        (self.methods.is_empty() || self.methods.contains(&method))
            && (self.prefix.is_empty() || path.strip_prefix(&self.prefix).is_some_and(is_under))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(text: &str) -> SecretRule {
        text.parse().unwrap()
    }

    #[test]
    fn a_rule_has_one_spelling_and_a_variable() {
        let read = rule(" npm-token.2@API.Example.:443/@acme/a%2Fb/*=post,Get ");
        assert_eq!(read.to_string(), "npm-token.2@api.example:443/@acme/a%2Fb=GET,POST");
        assert_eq!((rule(&read.to_string()), read.variable()), (read.clone(), "NPM_TOKEN_2".to_owned()));
        assert_eq!(rule("t@[::1]:8443/").to_string(), "t@[::1]:8443");
    }

    #[test]
    fn a_malformed_rule_is_refused_and_not_quoted() {
        let places = ["", "@a.example", "@*.example:443", "@a.example:*", "@https://a.example:443"];
        let narrowings = ["/a/../b", "/a//b", "/a*", "/a?b", "/a b", "/%2e", "=", "=TRACE", "=GET POST"];
        for rest in
            places.map(str::to_owned).into_iter().chain(narrowings.map(|end| format!("@a.example:443{end}")))
        {
            let error = format!("hunter2{rest}").parse::<SecretRule>().unwrap_err();
            assert!(!format!("{error:#}").contains("hunter2"), "{rest}");
        }
    }

    #[test]
    fn a_path_cannot_leave_its_prefix() {
        let narrow = rule("t@a.example:443/repos/acme=GET");
        for rest in
            ["", "/", "/app.git/info", "/a%2Fb", "/.github", "/a..b/v1...v2", "/caf%C3%A9", "/100%25", "/a;b"]
        {
            assert!(narrow.covers("GET", &format!("/repos/acme{rest}")), "{rest}");
        }
        let plain =
            ["-fork", "%2Fa", "/..", "/../b", "/./a", "/a/../../b", "/..;x/b", "/a\\..\\..\\b", "/.../b"];
        let encoded =
            ["/%2e%2E/b", "/.%2e/b", "/..%2fb", "/..%5Cb", "/%252e%252e/b", "/..%20/b", "/..%3f", "/a%00"];
        let rare =
            ["/%c0%ae%c0%ae/b", "/%u002e%u002e/b", "/%EF%BC%8E%EF%BC%8E/b", "/%252525252e%252525252e/b"];
        for rest in plain.iter().chain(&encoded).chain(&rare) {
            assert!(!narrow.covers("GET", &format!("/repos/acme{rest}")), "{rest}");
        }
        for (method, path) in
            [("POST", "/repos/acme"), ("get", "/repos/acme"), ("GET", "//repos/acme"), ("GET", "/repos")]
        {
            assert!(!narrow.covers(method, path), "{method} {path}");
        }
        assert!(rule("t@a.example:443").covers("PROPFIND", "/a/../b"));
    }
}
