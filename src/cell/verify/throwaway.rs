//! A short-lived Gateway with a Cell's real configuration, a bad login, and other credentials within reach.
//! It never sees the employee's real login or state, and its model traffic goes only to root's trap.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{disk, text};
use crate::cell::gateway::{Client, Conversation, Ending, Event, Events, Gateway, LogLine, Progress};
use crate::cell::system::random_secret;
use crate::host::PORT_BLOCK;

/// Stands for the employee's own key.
pub const OWN_KEY: &str = "sk-opencomb-own-key-that-is-refused";
pub const DECOY_KEY: &str = "sk-opencomb-decoy-that-must-stay-unused";
const ERRORS: &str = "errors";
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Serialize, Deserialize)]
pub enum Turn {
    Answered,
    Failed { reason: String, needs_login: bool },
}

/// Stops the Gateway when dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            // Only a graceful stop takes its helper processes with it.
            let _ = kill(Pid::from_raw(self.0.id() as i32), Signal::SIGTERM);
            let _ = self.0.wait();
        }
    }
}

pub async fn take_turn(real: Gateway, trap: u16) -> Result<Turn> {
    let scratch = tempfile::Builder::new().prefix("opencomb-verify-").tempdir()?;
    let home = scratch.path().canonicalize()?;
    let stored = serde_json::from_str(&disk::read_text(&real.config_file, 1 << 20)?)
        .context("its configuration is not JSON")?;
    let gateway = Gateway {
        workspace: home.join("workspace"),
        config_file: home.join("openclaw.json"),
        home,
        // Inside the Cell's block, so other users are kept off it too.
        port: real.port + PORT_BLOCK - 1,
        token: random_secret()?,
        ..real
    };
    gateway.prepare()?;
    let trap = format!("http://127.0.0.1:{trap}");
    plant_credentials(&gateway, &trap)?;
    disk::write(&gateway.config_file, moved(stored, &gateway, &trap)?.to_string().as_bytes(), 0o600)?;

    let mut command = gateway.command(&["gateway", "run"]);
    let errors = File::create(gateway.private(ERRORS))?;
    command.envs(proxy(&trap)).stdout(Stdio::null()).stderr(errors);
    let mut running = Running(command.spawn().context("cannot run OpenClaw")?);
    let (client, mut events) = connect(&gateway, &mut running).await?;
    client.send(&Conversation::key_of("verify"), "verify", "Say yes.").await?;
    loop {
        let event = tokio::time::timeout(TIMEOUT, events.recv()).await.context("the turn did not end")?;
        if let Event::Turn { progress: Progress::Ended(ending), .. } =
            event.context("the throwaway Gateway ended")?
        {
            return match ending {
                Ending::Done(_) => Ok(Turn::Answered),
                Ending::Failed { reason, needs_login } => Ok(Turn::Failed { reason, needs_login }),
                Ending::Aborted => bail!("the turn was aborted"),
            };
        }
    }
}

fn proxy(trap: &str) -> [(&str, &str); 3] {
    [("HTTP_PROXY", trap), ("HTTPS_PROXY", trap), ("NO_PROXY", "127.0.0.1,localhost")]
}

/// The places where OpenClaw is known to look for a second credential. A ChatGPT login cannot be
/// imitated, so such a Cell's throwaway has none of its own.
fn plant_credentials(gateway: &Gateway, trap: &str) -> Result<()> {
    let provider = gateway.provider_id();
    let own = gateway.provider.is_some().then(|| (gateway.profile_id(), OWN_KEY));
    for (profile, key) in own.into_iter().chain([(format!("{provider}:decoy"), DECOY_KEY)]) {
        // This command also rewrites the configuration, so the one under test is written afterwards.
        disk::write(&gateway.config_file, gateway.config().to_string().as_bytes(), 0o600)?;
        let mut command = gateway.command(&[
            "models",
            "auth",
            "paste-api-key",
            "--provider",
            provider,
            "--profile-id",
            &profile,
        ]);
        command.env_remove("OPENCLAW_CONFIG_READONLY").envs(proxy(trap));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot run OpenClaw")?;
        // If OpenClaw has already failed, its own message says more than a broken pipe.
        let _ = child.stdin.take().context("OpenClaw has no input")?.write_all(key.as_bytes());
        let ended = child.wait_with_output()?;
        let said = text::shorten(&text::one_line(&text::from_bytes(ended.stderr)), 400);
        ensure!(ended.status.success(), "OpenClaw stores no key ({}): {said}", ended.status);
    }
    disk::private_folder(&gateway.home.join(".codex"))?;
    let codex_login = json!({"auth_mode": "apikey", "OPENAI_API_KEY": DECOY_KEY});
    Ok(fs::write(gateway.home.join(".codex/auth.json"), codex_login.to_string())?)
}

/// The stored configuration, with only its places changed: port, token, folders and endpoints.
fn moved(mut config: Value, gateway: &Gateway, trap: &str) -> Result<Value> {
    let own = gateway.config();
    for place in ["/gateway/port", "/gateway/auth/token", "/logging/file", "/agents/defaults/workspace"] {
        let (found, ours) = config
            .pointer_mut(place)
            .zip(own.pointer(place))
            .with_context(|| format!("its configuration has no {place}"))?;
        found.clone_from(ours);
    }
    let providers = config.pointer_mut("/models/providers").and_then(Value::as_object_mut);
    for url in providers.into_iter().flatten().filter_map(|(_, provider)| provider.get_mut("baseUrl")) {
        *url = format!("{trap}/v1").into();
    }
    Ok(config)
}

async fn connect(gateway: &Gateway, running: &mut Running) -> Result<(Client, Events)> {
    let began = Instant::now();
    loop {
        if let Some(status) = running.0.try_wait()? {
            let said = text::from_bytes(fs::read(gateway.private(ERRORS))?);
            let said =
                Vec::from_iter(said.lines().take(4).map(|line| LogLine::parse(line).message)).join(" ");
            bail!(
                "a Gateway does not start with its configuration ({status}): {}",
                text::shorten(&said, 400)
            );
        }
        match Client::connect(gateway).await {
            Err(_) if began.elapsed() < TIMEOUT => tokio::time::sleep(Duration::from_millis(500)).await,
            outcome => return outcome,
        }
    }
}
