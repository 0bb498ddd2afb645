//! Runs one of the operatrice's own commands, for a limited time.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::timeout;

use crate::base::text;
use crate::protocol::Alert;
use crate::supervisor::events::Page;

const PATIENCE: Duration = Duration::from_secs(30);

/// An alert can quote a bee, so it reaches the command only as variables and input, never as shell text.
pub async fn run(line: &str, page: Option<&Page>) -> Result<()> {
    // A file, since a child that it leaves behind would hold a pipe open. A full disk may refuse even that.
    let errors =
        tempfile::tempfile().or_else(|_| File::options().read(true).write(true).open("/dev/null"))?;
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", line])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(errors.try_clone()?);
    if let Some(Page { alert: Alert { id, severity, subject, message, next_step, .. }, event }) = page {
        let fields = [
            ("EVENT", &event.to_string()),
            ("ID", &id.to_string()),
            ("SEVERITY", &severity.to_string()),
            ("SUBJECT", &subject.to_string()),
            ("MESSAGE", message),
            ("NEXT_STEP", next_step),
        ];
        command.envs(fields.map(|(name, value)| {
            (format!("OPENCOMB_ALERT_{name}"), text::shorten(&text::one_line(value), 4000))
        }));
    }
    let input = page.map(serde_json::to_string).transpose()?;
    let mut child = command.spawn()?;
    let group = child.id().map(|id| Pid::from_raw(id as i32));
    let mut stdin = child.stdin.take().context("it has no input")?;
    let ended = async {
        let _ = stdin.write_all(input.map(|json| json + "\n").unwrap_or_default().as_bytes()).await;
        drop(stdin);
        let (status, mut complaint) = (child.wait().await?, [0; 500]);
        let length = errors.read_at(&mut complaint, 0)?;
        ensure!(status.success(), "{status}: {}", String::from_utf8_lossy(&complaint[..length]).trim());
        Ok(())
    };
    let ended = timeout(PATIENCE, ended).await;
    if let (Err(_), Some(group)) = (&ended, group) {
        let _ = killpg(group, Signal::SIGKILL);
    }
    ended.context("it took over 30 s")?
}
