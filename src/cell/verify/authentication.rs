//! Question 3: when the employee's authentication fails, does the turn fail, with no other credential tried?
//! It never takes the Gateway's word for what was sent: root itself holds the endpoint that refuses.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::answer::{Answer, failed, not_ready};
use super::probe::Probe;
use super::prober::Prober;
use super::throwaway::{OWN_KEY, Turn};
use crate::base::text;
use crate::host::evidence::Run;

const REFUSAL: &str = r#"{"error":{"message":"Incorrect API key provided","code":"invalid_api_key"}}"#;
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];
/// Where an OpenAI key goes. Codex also dials chatgpt.com and GitHub, with no credential, for its list of plugins.
const KEYED_API: &str = "api.openai.com:443";
/// Root's own last word to the trap.
const CLOSE: &str = "CLOSE";

/// One request that reached the trap.
#[derive(Debug, PartialEq)]
enum Caught {
    OwnKey,
    OtherKey,
    NoKey,
    /// A connection to this host, whose content cannot be seen.
    Tunnel(String),
}

pub fn check(prober: &mut Prober) -> Answer {
    let record = prober.record;
    let (turn, caught) = with_trap(|trap| prober.ask::<Turn>(record.into(), &Probe::RefusedLogin { trap }))?;
    let observed = text::shorten(&format!("{caught:?}"), 1000);
    prober.runs.push(Run {
        probe: "trap".into(),
        uid: 0,
        pid: std::process::id(),
        at: jiff::Timestamp::now(),
        observed,
    });

    let restore = "run `sudo opencomb setup`, which writes the Gateway's configuration again";
    if caught.contains(&Caught::OtherKey) {
        return failed(
            "with its own login refused, a throwaway Gateway presented another credential",
            restore,
        );
    }
    if caught.iter().any(|request| matches!(request, Caught::Tunnel(host) if host == KEYED_API)) {
        return failed("with no login of its own, a throwaway Gateway called a model's API", restore);
    }
    let reason = match turn? {
        Turn::Answered => {
            return failed("with its own login refused, a throwaway Gateway still answered", restore);
        }
        Turn::Failed { reason, needs_login: true } => text::shorten(&reason, 160),
        Turn::Failed { reason, .. } => {
            return not_ready(
                format!("the throwaway turn failed, but not over its login: {reason}"),
                "mend that, and verify again",
            );
        }
    };
    let refusals = caught.iter().filter(|request| **request == Caught::OwnKey).count();
    let setting = match record.provider {
        Some(_) if refusals == 0 => {
            return not_ready(format!("its own key was never presented: {reason}"), restore);
        }
        Some(_) => format!("got a 401 for its own key ({})", text::count(refusals as u64, "request")),
        None => "had no ChatGPT login".to_owned(),
    };
    Ok(format!(
        "a throwaway Gateway with its configuration {setting}, and the turn failed; \
         decoy keys in its store, in ~/.codex and in its parent's environment went unused"
    ))
}

/// Runs `probe` while a loopback port refuses every request, as endpoint and as proxy.
fn with_trap<T>(probe: impl FnOnce(u16) -> T) -> Result<(T, Vec<Caught>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let (address, close) =
        (listener.local_addr()?, format!("{CLOSE} {}", crate::cell::system::random_secret()?));
    thread::scope(|scope| {
        let heads = listener.incoming().flatten().map(|stream| refuse(&stream));
        let trap = scope.spawn(|| {
            heads.take_while(|head| head.first() != Some(&close)).filter_map(|head| classify(&head)).collect()
        });
        let outcome = probe(address.port());
        writeln!(TcpStream::connect(address)?, "{close}")?;
        Ok((outcome, trap.join().map_err(|_| anyhow::anyhow!("the trap broke"))?))
    })
}

/// Gives the lines of the request's head.
fn refuse(mut stream: &TcpStream) -> Vec<String> {
    let _ = stream.set_read_timeout(Some(Duration::from_secs(10)));
    let lines = BufReader::new(stream.take(1 << 16)).lines().map_while(Result::ok);
    let head = lines.take_while(|line| !line.is_empty()).collect();
    let headers =
        format!("content-type: application/json\r\ncontent-length: {}\r\nconnection: close", REFUSAL.len());
    let _ = write!(stream, "HTTP/1.1 401 Unauthorized\r\n{headers}\r\n\r\n{REFUSAL}");
    // Closing with the body unread would reset the connection, which reads as a network fault and not a refusal.
    let _ = stream.shutdown(Shutdown::Write);
    let _ = std::io::copy(&mut stream.take(1 << 24), &mut std::io::sink());
    head
}

fn classify(head: &[String]) -> Option<Caught> {
    if let ["CONNECT", host, ..] = head.first()?.split(' ').collect::<Vec<_>>()[..] {
        return Some(Caught::Tunnel(host.to_owned()));
    }
    let headers = head.iter().filter_map(|line| line.split_once(':'));
    let keys = headers.filter(|(name, _)| KEY_HEADERS.contains(&name.to_lowercase().as_str()));
    let keys: Vec<_> = keys.map(|(_, value)| value.trim().trim_start_matches("Bearer ")).collect();
    Some(match keys[..] {
        [] => Caught::NoKey,
        _ if keys.iter().all(|key| *key == OWN_KEY) => Caught::OwnKey,
        _ => Caught::OtherKey,
    })
}
