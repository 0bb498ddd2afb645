//! ssh's ProxyCommand inside an enclos: joins standard input and output to a tunnel through the door.
//! It has no right that the program lacks, since it only reads the proxy variables.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::fd::AsFd;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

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

    thread::spawn(move || {
        let _ = pass_on(io::stdin(), &to_door);
        to_door.shutdown(Shutdown::Write)
    });
    // Standard output itself would hold bytes back until the end of a line.
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    pass_on(from_door, output).with_context(|| format!("the connection to {target} was cut"))
}

/// Not `io::copy`, whose `splice` keeps a pipe locked while it waits.
fn pass_on(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = from.read(&mut buffer)? {
        to.write_all(&buffer[..length])?;
    }
    Ok(())
}
