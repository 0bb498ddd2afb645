//! A scripted ChatGPT: the device-code login and the Codex backend, behind a proxy on loopback.
//! It never forwards anything: it answers each tunnel itself, with a certificate made for the test.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::provider::{answer, bearer};
use crate::support::http::Request;

pub const USER_CODE: &str = "WXYZ-12345";
const LIFETIME: i64 = 10 * 86_400;

#[derive(Default)]
pub struct Account {
    /// The employee has typed the code into their browser.
    pub code_entered: bool,
    /// Every token given so far is refused, and cannot be renewed.
    pub expired: bool,
    /// The subscription's limit is reached.
    pub is_spent: bool,
    /// The whole of the last request for a reply.
    pub asked: String,
    /// The model's next move, as a script for Codex's `exec` tool.
    pub script: Option<String>,
    /// The last part of the bearer token of each request for a reply.
    pub presented: Vec<String>,
    /// That of the last request for a reply.
    pub model: String,
    /// The next request for tokens is a login, and not a renewal.
    code_given: bool,
    logins: u32,
}

#[derive(Clone)]
pub struct OpenAi {
    account: Arc<Mutex<Account>>,
    /// Shell lines that send a program's HTTPS here.
    pub redirection: String,
}

impl OpenAi {
    pub fn start() -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let (key, names) =
            (KeyPair::generate().unwrap(), ["auth.openai.com", "chatgpt.com"].map(String::from));
        let certificate = CertificateParams::new(names).unwrap().signed_by(&key, &authority).unwrap();
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        #[expect(deprecated, reason = "ring is the one provider that the product builds")]
        let tls = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], key);
        let tls = Arc::new(tls.unwrap());
        fs::write("/mnt/authority.pem", authority.pem()).unwrap();

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let trust = "NODE_EXTRA_CA_CERTS=/mnt/authority.pem SSL_CERT_FILE=/mnt/authority.pem";
        let redirection = format!("export HTTPS_PROXY=http://{} {trust}", listener.local_addr().unwrap());
        let openai = Self { account: Arc::default(), redirection };
        let server = openai.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (server, tls) = (server.clone(), tls.clone());
                thread::spawn(move || server.tunnel(stream, tls));
            }
        });
        openai
    }

    pub fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap()
    }

    fn tunnel(&self, mut stream: TcpStream, tls: Arc<ServerConfig>) -> io::Result<()> {
        Request::read(&stream)?;
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let mut stream = StreamOwned::new(ServerConnection::new(tls).unwrap(), stream);
        self.serve(&mut stream)?;
        stream.conn.send_close_notify();
        stream.flush()
    }

    fn serve(&self, mut stream: impl Read + Write) -> io::Result<()> {
        let request = Request::read(&mut stream)?;
        let mut account = self.account();
        let expired = json!({"error": {"code": "refresh_token_expired", "message": "It has expired."}});
        let (status, body) = match request.line.trim_end_matches(" HTTP/1.1") {
            "POST /api/accounts/deviceauth/usercode" => {
                ("200 OK", json!({"device_auth_id": "device", "user_code": USER_CODE, "interval": 1}))
            }
            "POST /api/accounts/deviceauth/token" if std::mem::take(&mut account.code_entered) => {
                account.code_given = true;
                ("200 OK", json!({"authorization_code": "code", "code_verifier": "verifier"}))
            }
            "POST /oauth/token" if std::mem::take(&mut account.code_given) => {
                (account.logins, account.expired) = (account.logins + 1, false);
                ("200 OK", tokens(account.logins))
            }
            "POST /oauth/token" => ("401 Unauthorized", expired),
            "GET /backend-api/wham/usage" => {
                let window = json!({"limit_window_seconds": 18_000, "used_percent": 42});
                ("200 OK", json!({"plan_type": "plus", "rate_limit": {"primary_window": window}}))
            }
            // This makes Codex give up WebSockets for plain HTTP.
            "GET /backend-api/codex/responses" => ("426 Upgrade Required", json!({})),
            "POST /backend-api/codex/responses" => {
                account.presented.push(bearer(&request).rsplit('.').next().unwrap().to_owned());
                account.model = request.body["model"].as_str().unwrap_or_default().to_owned();
                account.asked = request.body.to_string();
                let resets_at = jiff::Timestamp::now().as_second() + 18_000;
                let spent = json!({"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}});
                match (account.expired, account.is_spent) {
                    (true, _) => ("401 Unauthorized", expired),
                    (false, true) => ("429 Too Many Requests", spent),
                    (false, false) => return reply(stream, &mut account),
                }
            }
            _ => ("404 Not Found", json!({})),
        };
        answer(&mut stream, status, &body)
    }
}

fn tokens(login: u32) -> Value {
    let claims = json!({
        "exp": jiff::Timestamp::now().as_second() + LIFETIME,
        "https://api.openai.com/auth": {"chatgpt_account_id": "account", "chatgpt_plan_type": "plus"},
        "https://api.openai.com/profile": {"email": "ios-dev@example.com"},
    });
    let [head, claims] =
        [json!({"alg": "none"}), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
    let access = format!("{head}.{claims}.login{login}");
    json!({"access_token": access, "refresh_token": format!("refresh{login}"), "expires_in": LIFETIME})
}

fn reply(mut stream: impl Write, account: &mut Account) -> io::Result<()> {
    let id = format!("item{}", account.presented.len());
    let text =
        json!([{"type": "output_text", "text": format!("Codex answers on login {}.", account.logins)}]);
    let item = match account.script.take() {
        Some(script) => json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": script}),
        None => json!({"type": "message", "id": id, "role": "assistant", "content": text}),
    };
    let usage = json!({"input_tokens": 900, "output_tokens": 100, "total_tokens": 1000});
    write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
    for kind in ["response.created", "response.output_item.done", "response.completed"] {
        write!(
            stream,
            "event: {kind}\ndata: {}\n\n",
            json!({"type": kind, "response": {"id": id, "usage": usage}, "item": item})
        )?;
    }
    Ok(())
}
