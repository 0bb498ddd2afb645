//! Signs an employee in to their model, with OpenClaw's own login commands run as that employee.
//! The credential goes only to OpenClaw's store in their home: never to a command line, a log or another user.

use std::fs;
use std::io::{self, Write};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;
use zeroize::Zeroizing;

use crate::base::process::runtime_here;
use crate::base::{disk, secret_input, text};
use crate::cell::gateway::{Client, Gateway, LogLine};

const LONGEST_KEY: usize = 4096;
/// An empty file that stands from a refusal by the provider until the next login or good turn.
const REFUSED: &str = "login-refused";

/// What the employee types into a browser, on any device.
#[derive(Clone, Debug, PartialEq)]
pub struct DeviceCode {
    pub url: String,
    pub code: String,
}

/// The login on a plain terminal. A Cell with a base URL takes its key on standard input.
pub fn run(gateway: &Gateway) -> Result<()> {
    if gateway.provider.is_some() {
        block_on(with_key(gateway, &read_key()?))?;
    } else {
        eprintln!("Asking ChatGPT for a one-time code…");
        let show = |DeviceCode { url, code }| {
            let _ = writeln!(io::stdout(), "Open {url} and enter the code {code}");
        };
        block_on(with_device_code(gateway, show))?;
    }
    Ok(writeln!(io::stdout(), "The login of {} is saved.", gateway.user)?)
}

pub async fn with_key(gateway: &Gateway, key: &str) -> Result<()> {
    let key = key.trim();
    ensure!(!key.is_empty(), "the key is empty; give the API key from your model provider");
    ensure!(key.len() <= LONGEST_KEY, "the key is over {LONGEST_KEY} bytes; give the API key alone");
    ensure!(
        key.bytes().all(|byte| byte.is_ascii_graphic()),
        "the key holds a space or a character outside ASCII; give the API key alone"
    );
    let (mut command, _scratch) = login_command(gateway, &["paste-api-key"])?;
    let _turn = gateway.turn_to_start().await?;
    if gateway.private(REFUSED).exists() {
        // A new key would inherit the refusal of the old, and never be tried. This fails if there is no old one.
        let (mut forget, _scratch) = auth_command(gateway, &["logout", &gateway.profile_id(), "--yes"])?;
        forget.output().await.context("cannot run OpenClaw")?;
    }
    let mut child = command.stdin(Stdio::piped()).spawn().context("cannot run OpenClaw")?;
    // If OpenClaw has already failed, its own message says more than a broken pipe.
    let _ = child.stdin.take().context("OpenClaw has no input")?.write_all(key.as_bytes()).await;
    finish(gateway, child, |_| {})
        .await
        .map_err(|error| anyhow::anyhow!(error.to_string().replace(key, "[key]")))
}

/// Calls `show` once there is a code, and returns when the employee has used it. Dropping it cancels.
pub async fn with_device_code(gateway: &Gateway, show: impl Fn(DeviceCode)) -> Result<()> {
    let (mut command, _scratch) = login_command(gateway, &["login", "--device-code"])?;
    // OpenClaw insists on a terminal, though it asks nothing; and it opens a browser unless it is remote.
    let terminal = nix::pty::openpty(None, None)?;
    command.stdin(terminal.slave).env("SSH_CONNECTION", "opencomb");
    let (mut url, mut turn) = (None, Some(gateway.turn_to_start().await?));
    let watch = |line: &str| {
        let after = |label| line.split_once(label).and_then(|(_, rest)| rest.split_whitespace().next());
        if let Some(found) = after("URL: ") {
            url = Some(text::one_line(found.trim_matches(['<', '>'])));
        } else if let Some(code) = after("Code: ")
            && let Some(url) = url.take()
        {
            // A Gateway must not wait for as long as the employee takes.
            drop(turn.take());
            show(DeviceCode { url, code: text::one_line(code) });
        }
    };
    finish(gateway, command.spawn().context("cannot run OpenClaw")?, watch).await
}

/// Whether there is no credential, or the provider refused it at the last try.
pub async fn is_needed(gateway: &Gateway, client: &Client) -> Result<bool> {
    Ok(gateway.private(REFUSED).exists() || !client.has_login(gateway).await?)
}

/// Keeps the provider's last verdict, which OpenClaw does not tell.
pub fn note_refusal(gateway: &Gateway, refused: bool) {
    let marker = gateway.private(REFUSED);
    let _ = if refused { fs::write(marker, "") } else { fs::remove_file(marker) };
}

fn login_command(gateway: &Gateway, verb: &[&str]) -> Result<(Command, TempDir)> {
    let profile = gateway.profile_id();
    auth_command(gateway, &[verb, &["--provider", gateway.provider_id(), "--profile-id", &profile]].concat())
}

/// OpenClaw's login rewrites its configuration, then sends the token in it to whoever holds the port.
/// So it gets a throwaway copy with a worthless token, and `finish` tells the Gateway instead.
fn auth_command(gateway: &Gateway, arguments: &[&str]) -> Result<(Command, TempDir)> {
    gateway.prepare()?;
    let scratch = tempfile::tempdir_in(gateway.private("tmp"))?;
    let config_file = scratch.path().join("openclaw.json");
    let copy = Gateway { config_file, token: "not-the-token-of-any-gateway".into(), ..gateway.clone() };
    disk::write(&copy.config_file, copy.config().to_string().as_bytes(), 0o600)?;
    let mut command = Command::from(copy.command(&["models", "auth"]));
    command.args(arguments).env_remove("OPENCLAW_CONFIG_READONLY").env("NO_COLOR", "1");
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    Ok((command, scratch))
}

async fn finish(
    gateway: &Gateway,
    mut child: tokio::process::Child,
    mut watch: impl FnMut(&str),
) -> Result<()> {
    let (stdout, mut stderr) =
        child.stdout.take().zip(child.stderr.take()).context("OpenClaw has no output")?;
    let read_output = async {
        let mut lines = BufReader::new(stdout).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            watch(&String::from_utf8_lossy(&line));
        }
    };
    let mut complaints = Vec::new();
    let (status, ..) = tokio::join!(child.wait(), read_output, stderr.read_to_end(&mut complaints));
    if !status?.success() {
        let complaints = String::from_utf8_lossy(&complaints);
        bail!("the login failed ({}); try again", text::shorten(&text::one_line(&cause(&complaints)), 300));
    }
    // A Gateway that is down reads the credential when it starts.
    if let Ok((client, _)) = Client::administer(gateway).await {
        let reloaded = client.reload_login().await;
        reloaded.context("the login is saved, but the Gateway did not take it up; have it restarted")?;
    }
    note_refusal(gateway, false);
    Ok(())
}

/// OpenClaw follows the reason for a failure with lines of general advice.
fn cause(complaints: &str) -> String {
    let messages: Vec<_> = complaints.lines().map(|line| LogLine::parse(line).message).collect();
    let reason = messages.iter().find_map(|message| message.strip_prefix("[openclaw] Reason: "));
    let last = messages.iter().map(String::as_str).rfind(|message| !message.is_empty());
    reason.or(last).unwrap_or("OpenClaw gave no reason").to_owned()
}

/// From standard input, hidden on a terminal.
pub fn read_key() -> Result<Zeroizing<String>> {
    Ok(secret_input::read_secret("API key")?.into())
}

fn block_on(login: impl Future<Output = Result<()>>) -> Result<()> {
    runtime_here()?.block_on(login)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_of_a_failure_is_its_reason_and_not_the_advice_after_it() {
        let advised = r#"{"message":"[openclaw] Reason: the disk is full"}
                         {"message":"[openclaw] Help: openclaw --help"}"#;
        assert_eq!(cause(advised), "the disk is full");
        assert_eq!(cause("first\nthe code has expired\n\n"), "the code has expired");
    }
}
