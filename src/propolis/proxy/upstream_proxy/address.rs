//! One upstream proxy: where it is, and how it is asked for a tunnel or a page.

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::{ACCEPT_ENCODING, HeaderValue, MAX_FORWARDS, PROXY_AUTHORIZATION};
use hyper::http::response::Parts;
use hyper::{Request, StatusCode, Uri};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::propolis::proxy::dial;
use crate::propolis::proxy::endpoint::Endpoint;

const LARGEST_HEAD: usize = 16 * 1024;
/// With the port that each means when it names none.
const SCHEMES: [(&str, u16); 6] =
    [("http", 80), ("https", 443), ("socks4", 1080), ("socks4a", 1080), ("socks5", 1080), ("socks5h", 1080)];

pub struct UpstreamProxy {
    pub endpoint: Endpoint,
    /// The door speaks only `http`. Git speaks the others too.
    scheme: &'static str,
    /// The user and the password.
    login: Option<[Vec<u8>; 2]>,
}

impl UpstreamProxy {
    /// No error quotes `url`, since any part of a malformed one may be the password.
    pub(super) fn parse(url: &str) -> Result<Self> {
        ensure!(!url.starts_with(['"', '\'']), "it is in quotes");
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
        let (scheme, usual_port) = SCHEMES
            .into_iter()
            .find(|(known, _)| scheme.eq_ignore_ascii_case(known))
            .context("it does not begin with http://")?;
        // People leave a password's `@` and `/` as they are.
        let (login, place) =
            rest.rsplit_once('@').map_or((None, rest), |(login, place)| (Some(login), place));
        let endpoint = format!("http://{place}").parse::<Uri>().ok().and_then(|uri| {
            let (authority, host) = (uri.authority()?, uri.host()?);
            let port = if authority.as_str() == host { usual_port } else { authority.port_u16()? };
            Endpoint::new(host, port).filter(|_| uri.path() == "/" && uri.query().is_none())
        });
        let login = login.map(|login| {
            <[&str; 2]>::from(login.split_once(':').unwrap_or((login, "")))
                .map(|part| percent_decode_str(part).collect())
        });
        Ok(Self { endpoint: endpoint.context("its host or its port is malformed")?, scheme, login })
    }

    /// With the login, in the one form that every program reads alike.
    pub(super) fn url(&self) -> String {
        let login = self.login.as_ref().map(|login| {
            let [user, password] = login.each_ref().map(|part| percent_encode(part, NON_ALPHANUMERIC));
            format!("{user}:{password}@")
        });
        format!("{}://{}{}", self.scheme, login.unwrap_or_default(), self.endpoint)
    }

    pub(super) fn describe(&self) -> String {
        format!("{}{}", self.endpoint, if self.login.is_some() { " with a login" } else { "" })
    }

    pub async fn connect(&self) -> Result<TcpStream> {
        let Self { scheme, endpoint, .. } = self;
        ensure!(
            *scheme == "http",
            "the upstream proxy is {scheme}://{endpoint}, and the door speaks only to an http:// one; \
             start the supervisor with such a proxy, or with this host in NO_PROXY"
        );
        let dialled = async { dial::dial(&dial::resolve(&self.endpoint).await?).await };
        dialled.await.with_context(|| format!("the upstream proxy {} cannot be reached", self.endpoint))
    }

    /// Nothing of a refusal but its status is passed on.
    pub async fn tunnel(&self, target: &Endpoint) -> Result<TcpStream> {
        let mut stream = self.connect().await?;
        let login = self.token().map(|token| format!("Proxy-Authorization: Basic {token}\r\n"));
        let request =
            format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", login.unwrap_or_default());
        let exchange = async {
            stream.write_all(request.as_bytes()).await?;
            read_status(&mut stream).await
        };
        let status = timeout(dial::TIMEOUT, exchange).await.context("it timed out").flatten();
        let status =
            status.with_context(|| format!("the upstream proxy {} gave no answer", self.endpoint))?;
        self.require_login_accepted(status)?;
        ensure!(status.is_success(), "the upstream proxy {} answered {status} for {target}", self.endpoint);
        Ok(stream)
    }

    /// Readies a plain HTTP request that goes to the proxy itself, and gives its target.
    pub fn address<B>(&self, request: &mut Request<B>, host: &str, path: &str) -> Result<String> {
        let target = format!("http://{host}{path}");
        let Some(token) = self.token() else { return Ok(target) };
        // Some proxies read a method in any letter case.
        ensure!(
            !["TRACE", "TRACK"].iter().any(|echo| request.method().as_str().eq_ignore_ascii_case(echo)),
            "TRACE is not sent to an upstream proxy, which would echo it"
        );
        let mut value = HeaderValue::try_from(format!("Basic {token}"))?;
        value.set_sensitive(true);
        request.headers_mut().insert(PROXY_AUTHORIZATION, value);
        // At zero, the proxy answers by itself.
        request.headers_mut().remove(MAX_FORWARDS);
        // A compressed page could not be screened.
        request.headers_mut().insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        Ok(target)
    }

    /// Whether the answer to such a request must pass `screen` first.
    pub fn must_screen(&self, status: StatusCode) -> bool {
        status == StatusCode::PROXY_AUTHENTICATION_REQUIRED
            || (self.login.is_some() && status.as_u16() >= 400)
    }

    /// Some proxies quote the whole request in their pages of errors, escaped in one way or another.
    pub fn screen(&self, head: &Parts, body: &[u8]) -> Result<()> {
        self.require_login_accepted(head.status)?;
        let Some(token) = self.token() else { return Ok(()) };
        let unescaped = token.split(['+', '/', '=']).max_by_key(|run| run.len()).unwrap_or_default();
        let mut texts = head.headers.values().map(HeaderValue::as_bytes).chain([body]);
        ensure!(
            texts.all(|text| memchr::memmem::find(text, unescaped.as_bytes()).is_none()),
            "the upstream proxy {} answered {}, with a page that quotes its login",
            self.endpoint,
            head.status
        );
        Ok(())
    }

    fn require_login_accepted(&self, status: StatusCode) -> Result<()> {
        ensure!(
            status != StatusCode::PROXY_AUTHENTICATION_REQUIRED,
            "the upstream proxy {} {}; the operatrice must set http://USER:PASSWORD@HOST:PORT for the supervisor",
            self.endpoint,
            if self.login.is_some() { "refused the supervisor's login" } else { "wants a login" }
        );
        Ok(())
    }

    fn token(&self) -> Option<String> {
        self.login.as_ref().map(|login| BASE64_STANDARD.encode(login.join(&b':')))
    }
}

/// A byte at a time: a server that speaks first, as sshd does, may be in the same packet, and hyper-util's tunnel
/// would drop its greeting.
async fn read_status(stream: &mut TcpStream) -> Result<StatusCode> {
    let mut head = Vec::new();
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        ensure!(head.len() < LARGEST_HEAD, "its headers are over {} KiB", LARGEST_HEAD / 1024);
        head.push(stream.read_u8().await?);
    }
    let status = head.strip_prefix(b"HTTP/1.").and_then(|rest| StatusCode::from_bytes(rest.get(2..5)?).ok());
    status.context("it does not speak HTTP")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_write_it() {
        for (written, url) in [
            ("proxy.example:3128", "http://proxy.example:3128"),
            ("HTTP://Proxy.example/", "http://proxy.example:80"),
            ("http://[fd00::1]:8080", "http://[fd00::1]:8080"),
            ("http://CORP%5Cana:p%40ss@10.0.0.1:3128/", "http://CORP%5Cana:p%40ss@10.0.0.1:3128"),
            ("http://CORP\\ana:p@s/s:#@10.0.0.1:3128", "http://CORP%5Cana:p%40s%2Fs%3A%23@10.0.0.1:3128"),
        ] {
            assert_eq!(UpstreamProxy::parse(written).unwrap().url(), url);
        }
    }

    #[test]
    fn a_malformed_address_is_refused_without_being_quoted() {
        for written in [
            "http://ana:hunter2",
            "http://ana:hunter2@",
            "ana:hunter2@proxy:99999",
            "ana:hunter2@proxy:3128/proxy.pac",
            "hunter2://proxy:1",
            "\"ana:hunter2@proxy:1\"",
        ] {
            let error = UpstreamProxy::parse(written).err().unwrap();
            assert!(!format!("{error:#}").contains("hunter2"), "{error:#}");
        }
    }

    #[tokio::test]
    async fn a_proxy_of_another_kind_is_kept_for_git_and_fails_the_doors_connections() {
        for url in ["https://ana:hunter2@proxy:1", "socks5h://ana:hunter2@proxy:1"] {
            let proxy = UpstreamProxy::parse(url).unwrap();
            assert_eq!(proxy.url(), url);
            let error = format!("{:#}", proxy.connect().await.unwrap_err());
            assert!(error.contains("only to an http:// one") && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn no_spelling_of_trace_carries_the_login() {
        let proxy = UpstreamProxy::parse("ana:hunter2@proxy:1").unwrap();
        for (method, is_sent) in [("GET", true), ("TRACE", false), ("trace", false), ("Track", false)] {
            let mut request = Request::builder().method(method).header(MAX_FORWARDS, 0).body(()).unwrap();
            assert_eq!(proxy.address(&mut request, "site.test", "/").is_ok(), is_sent, "{method}");
            assert_eq!(request.headers().contains_key(PROXY_AUTHORIZATION), is_sent);
            assert_eq!(request.headers().contains_key(MAX_FORWARDS), !is_sent);
        }
    }

    #[test]
    fn a_page_that_quotes_the_login_is_withheld_even_if_it_is_escaped() {
        let proxy = UpstreamProxy::parse("ana:hunter2@proxy:1").unwrap();
        let head = hyper::Response::builder().status(503).body(()).unwrap().into_parts().0;
        assert!(proxy.screen(&head, b"Authorization%3A%20Basic%20YW5hOmh1bnRlcjI%3D%0D").is_err());
        assert!(proxy.screen(&head, b"The server is busy.").is_ok());
    }
}
