//! A small HTTP server on loopback, with or without TLS, whose answers the test writes by hand.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use ruzstd::decoding::StreamingDecoder;
use serde_json::Value;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `POST /v1/messages HTTP/1.1`.
    pub line: String,
    pub headers: Vec<(String, String)>,
    /// Null unless it is JSON.
    pub body: Value,
    /// The body as it came, unpacked.
    pub text: String,
}

impl Request {
    /// Empty when the header is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }

    pub fn read(stream: impl Read) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let line = head.next().ok_or(io::ErrorKind::UnexpectedEof)?;
        let pair = |line: String| line.split_once(": ").map(|(name, value)| (name.into(), value.into()));
        let request =
            Self { line, headers: head.filter_map(pair).collect(), body: Value::Null, text: String::new() };
        let mut body = vec![0; request.header("content-length").parse().unwrap_or(0)];
        reader.read_exact(&mut body)?;
        // As Codex sends it to ChatGPT.
        if request.header("content-encoding") == "zstd" {
            let packed = std::mem::take(&mut body);
            StreamingDecoder::new(&packed[..]).map_err(io::Error::other)?.read_to_end(&mut body)?;
        }
        let text = String::from_utf8_lossy(&body).into_owned();
        Ok(Self { body: serde_json::from_slice(&body).unwrap_or_default(), text, ..request })
    }
}

pub struct Server {
    pub port: u16,
    /// In PEM, for a server with TLS.
    pub certificate: Option<String>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Serves one request on each connection, until the test ends.
    pub fn start(
        tls: bool,
        answer: impl Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (certificate, config) = tls.then(self_signed).unzip();
        let server =
            Self { port: listener.local_addr().unwrap().port(), certificate, requests: Arc::default() };
        let requests = server.requests.clone();
        let serve = Arc::new(move |stream: &mut dyn Stream| {
            let request = Request::read(&mut *stream)?;
            requests.lock().unwrap().push(request.clone());
            answer(&request, stream).and_then(|()| stream.flush())
        });
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (serve, config) = (serve.clone(), config.clone());
                thread::spawn(move || match config {
                    Some(config) => {
                        serve(&mut StreamOwned::new(ServerConnection::new(config).unwrap(), stream))
                    }
                    None => serve(&mut stream),
                });
            }
        });
        server
    }

    /// A site that gives the same page for every request.
    pub fn page(text: &'static str) -> Self {
        Self::start(false, move |_, out| respond(out, "200 OK", "", text))
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("http{}://{}", if self.certificate.is_some() { "s" } else { "" }, self.address())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

/// `headers` is empty, or whole lines.
pub fn respond(out: &mut dyn Write, status: &str, headers: &str, body: &str) -> io::Result<()> {
    write!(
        out,
        "HTTP/1.1 {status}\r\n{headers}content-length: {}\r\nconnection: close\r\n\r\n{body}",
        body.len()
    )
}

/// Sends server-sent events as they come. The stream is whole only after `finish`.
pub struct Events<'a>(&'a mut dyn Write);

impl<'a> Events<'a> {
    pub fn begin(out: &'a mut dyn Write) -> io::Result<Self> {
        let head = "content-type: text/event-stream\r\ntransfer-encoding: chunked\r\nconnection: close";
        write!(out, "HTTP/1.1 200 OK\r\n{head}\r\n\r\n").map(|()| Self(out))
    }

    /// An event is named after its `type`, if it has one.
    pub fn send(&mut self, event: Value) -> io::Result<()> {
        let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
        let chunk = format!("{name}data: {event}\n\n");
        self.0.write_all(format!("{:x}\r\n{chunk}\r\n", chunk.len()).as_bytes()).and_then(|()| self.0.flush())
    }

    pub fn finish(self) -> io::Result<()> {
        self.0.write_all(b"0\r\n\r\n")
    }
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

fn self_signed() -> (String, Arc<ServerConfig>) {
    let made = rcgen::generate_simple_self_signed(
        ["127.0.0.1", "localhost", "*.outside.example"].map(str::to_owned),
    )
    .unwrap();
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    #[expect(deprecated, reason = "the product uses ring too")]
    let builder = ServerConfig::builder_with_provider(ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    (made.cert.pem(), builder.with_single_cert(vec![made.cert.der().clone()], key.into()).unwrap().into())
}
