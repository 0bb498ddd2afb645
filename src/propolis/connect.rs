//! ssh's ProxyCommand inside an enclos: joins standard input and output to a tunnel through the door.
//! It has no right that the program lacks, since it only reads the proxy variables.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::base::pipe;

pub const COMMAND: &str = "enclos-connect";

#[derive(clap::Args)]
pub struct Args {
    host: String,
    port: u16,
}

pub fn run(Args { host, port }: Args) -> Result<()> {
    let proxy = env::var("https_proxy").unwrap_or_default();
    let (login, door) = proxy
        .strip_prefix("http://")
        .and_then(|rest| rest.split_once('@'))
        .context("https_proxy does not name the door; run this in an enclos, with its own proxy variables")?;
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:".contains(&byte);
    ensure!(host.bytes().all(plain), "`{host}` is not a host's name or address");
    let target = if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };

    let mut to_door = TcpStream::connect(door).context("the cycle's door is closed")?;
    let _ = to_door.set_nodelay(true);
    let login = BASE64_STANDARD.encode(login);
    let request =
        format!("CONNECT {target} HTTP/1.1\r\nhost: {target}\r\nproxy-authorization: Basic {login}\r\n\r\n");
    to_door.write_all(request.as_bytes())?;
    let mut from_door = BufReader::new(to_door.try_clone()?);
    let head = (&mut from_door).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<String> = head.collect();
    if !head.first().is_some_and(|status| status.starts_with("HTTP/1.1 200")) {
        let cause = from_door.lines().map_while(Result::ok).next();
        bail!("{}", cause.as_deref().unwrap_or("the door closed the connection"));
    }

    pipe::join_standard_streams(from_door, to_door, |door| door.shutdown(Shutdown::Write))
        .with_context(|| format!("the connection to {target} was cut"))
}
