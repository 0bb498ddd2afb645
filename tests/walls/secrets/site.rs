//! An HTTPS site with an authority of its own, which keeps its connections open and notes every request.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};

const NAMES: [&str; 3] = ["files.example", "other.example", "127.0.0.1"];

type Stream = BufReader<StreamOwned<ServerConnection, TcpStream>>;

#[derive(Clone, Debug)]
pub struct Seen {
    pub connection: usize,
    pub head: String,
    pub body: Vec<u8>,
}

impl Seen {
    /// Empty when the header is absent.
    pub fn header(&self, name: &str) -> &str {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(found, _)| found.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }

    pub fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }
}

pub struct Site {
    pub port: u16,
    /// In PEM.
    pub authority: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Site {
    /// What is under `/private` comes from `files`, for a client that logs in.
    pub fn start(files: PathBuf) -> Self {
        let listener = TcpListener::bind("0.0.0.0:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let (authority, config) = certify(port);
        let site = Self { port, authority, seen: Arc::default() };
        let seen = site.seen.clone();
        thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let (seen, files, session) =
                    (seen.clone(), files.clone(), ServerConnection::new(config.clone()));
                let mut stream = BufReader::new(StreamOwned::new(session.unwrap(), stream));
                thread::spawn(move || -> io::Result<()> {
                    loop {
                        let request = read(&mut stream, number)?;
                        seen.lock().unwrap().push(request.clone());
                        let goes_on = answer(&mut stream, &request, &files)?;
                        stream.get_mut().flush()?;
                        if !goes_on {
                            return Ok(());
                        }
                    }
                });
            }
        });
        site
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

fn line(stream: &mut Stream) -> io::Result<String> {
    let mut line = String::new();
    match stream.read_line(&mut line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(line),
    }
}

fn read(stream: &mut Stream, connection: usize) -> io::Result<Seen> {
    let mut seen = Seen { connection, head: String::new(), body: Vec::new() };
    while !seen.head.ends_with("\r\n\r\n") {
        seen.head += &line(stream)?;
    }
    let length = seen.header("content-length").parse().unwrap_or(0);
    stream.take(length).read_to_end(&mut seen.body)?;
    while seen.header("transfer-encoding") == "chunked" {
        let length = u64::from_str_radix(line(stream)?.trim(), 16).unwrap();
        stream.take(length).read_to_end(&mut seen.body)?;
        if line(stream).map(|_| length)? == 0 {
            break;
        }
    }
    Ok(seen)
}

/// Says whether the connection stays open. It closes with no word of TLS, as many servers do.
fn answer(stream: &mut Stream, request: &Seen, files: &std::path::Path) -> io::Result<bool> {
    let (path, login) = (request.target().split('?').next().unwrap(), request.header("authorization"));
    let mut whole = |status: &str, headers: &str, body: &[u8]| {
        write!(stream.get_mut(), "HTTP/1.1 {status}\r\n{headers}content-length: {}\r\n\r\n", body.len())?;
        stream.get_mut().write_all(body).map(|()| true)
    };
    match path {
        "/mirror" => whole("200 OK", "", &request.body),
        "/echo" => whole(&format!("200 {login}"), &format!("x-echo: {login}\r\n"), b""),
        "/last" => whole("200 OK", "connection: close\r\n", b"ok\n").map(|_| false),
        "/hang-up" => whole("200 OK", "", b"ok\n").map(|_| false),
        "/old" => write!(stream.get_mut(), "HTTP/1.0 200 OK\r\n\r\nok\n").map(|()| false),
        "/cut" => write!(stream.get_mut(), "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nok").map(|()| false),
        // It never ends, so a client sees its first part only if nothing waits for the whole.
        "/stream" => {
            let head = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n";
            write!(stream.get_mut(), "{head}6\r\nfirst\n\r\n").map(|()| true)
        }
        "/socket"
            if request.header("upgrade") == "websocket" && request.header("connection") == "Upgrade" =>
        {
            let head =
                "HTTP/1.1 101 Switching Protocols\r\nconnection: Upgrade\r\nupgrade: websocket\r\n\r\n";
            let mut text = head.to_owned();
            loop {
                stream.get_mut().write_all(text.as_bytes()).and_then(|()| stream.get_mut().flush())?;
                text = line(stream)?;
            }
        }
        _ => match path.strip_prefix("/private/").map(|path| files.join(path)) {
            None => whole("200 OK", "", b"ok\n"),
            Some(_) if login.is_empty() => {
                whole("401 Unauthorized", "www-authenticate: Basic realm=\"site\"\r\n", b"")
            }
            Some(file) => match fs::read(if file.is_dir() { file.join("index.html") } else { file }) {
                Ok(body) => whole("200 OK", "content-type: text/html\r\n", &body),
                Err(_) => whole("404 Not Found", "", b""),
            },
        },
    }
}

fn certify(port: u16) -> (String, Arc<ServerConfig>) {
    let mut root = CertificateParams::default();
    root.distinguished_name.push(DnType::CommonName, format!("Authority of port {port}"));
    root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    root.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let issuer = CertifiedIssuer::self_signed(root, KeyPair::generate().unwrap()).unwrap();
    let (mut leaf, key) =
        (CertificateParams::new(NAMES.map(str::to_owned)).unwrap(), KeyPair::generate().unwrap());
    leaf.use_authority_key_identifier_extension = true;
    let chain = vec![leaf.signed_by(&key, &issuer).unwrap().der().clone()];
    #[expect(deprecated, reason = "the product uses ring too")]
    let builder = ServerConfig::builder_with_provider(ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    (issuer.pem(), builder.with_single_cert(chain, key.into()).unwrap().into())
}
