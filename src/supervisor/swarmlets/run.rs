//! One run of a Swarmlet: its own `python3` in its own enclos, and the answers to what it asks of `ruche`.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::terms::{LARGEST_VALUE, Lease, Message, RUNNER};
use crate::base::lines::Lines;
use crate::base::text;
use crate::model::ids::RunId;
use crate::model::teinte::Teinte;
use crate::propolis::enclos::{self, Pipes, Program, Reader, Writer};
use crate::propolis::proxy::{Fetch, Rules};
use crate::protocol::{LineKind, Swarmlet};
use crate::ruche::logs::{Batch, Log};
use crate::supervisor::confinement::Plan;
use crate::supervisor::events::Event;
use crate::supervisor::guard;
use crate::supervisor::mailbox::Mailbox;

const LARGEST_MESSAGE: u64 = 2 << 20;
/// HTTP requests and proposals, in one run.
const MOST_REQUESTS: usize = 200;

pub struct Interpreter {
    pub id: RunId,
    pub swarmlet: Swarmlet,
    pub input: Value,
    /// The mark of all that it has read.
    pub teinte: Teinte,
    pub rules: Rules,
    pub stopped: CancellationToken,
    pub log: Arc<Log>,
    pub mailbox: Mailbox,
}

impl Interpreter {
    pub async fn perform(&mut self, plan: Plan, python: Program, source: &str) -> Result<Value> {
        let mut confinement = plan.prove(python, None, drop).await?;
        let (enveloppe, contrat) = (&confinement.enveloppe, &mut confinement.contrat);
        contrat.args = ["-I", "-B", "-u", "-X", "utf8"].map(str::to_owned).into();
        for (name, content) in [("runner.py", RUNNER), ("swarmlet.py", source)] {
            fs::write(contrat.folder.join(name), content)?;
            contrat.args.push(enveloppe.folder_inside(&contrat.folder).join(name).display().to_string());
        }
        let cancel = self.stopped.child_token();
        let (running, Pipes { stdin, stdout, stderr, .. }) =
            enclos::launch(&**enveloppe, contrat, None, &cancel).await?;

        let (seconds, log, mut progress) =
            (self.swarmlet.terms.seconds, self.log.clone(), self.log.progress());
        let printed = tokio::spawn(log_prints(stderr, log));
        let talk = async {
            let _stop = cancel.drop_guard_ref();
            tokio::select! {
                biased;
                () = cancel.cancelled() => Err(anyhow::anyhow!("it was stopped")),
                _ = progress.wait_for(|log| log.full) => Err(anyhow::anyhow!("it printed more than its log holds")),
                outcome = timeout(Duration::from_secs(seconds.into()), self.converse(stdin, stdout)) => {
                    outcome.ok().with_context(|| format!("it ran past its {seconds} s, which --seconds can raise")).flatten()
                }
            }
        };
        let code = async { running.await.code().inspect_err(|_| cancel.cancel()) };
        let (outcome, code) = tokio::join!(talk, code);
        let _ = timeout(Duration::from_secs(5), printed).await;
        match (outcome, code) {
            (Ok(Some(output)), _) => Ok(output),
            (_, Err(error)) | (Err(error), _) => Err(error),
            (Ok(None), Ok(code)) => bail!("Python exited with code {code} and gave no output"),
        }
    }

    /// Nothing, if Python ends without a word.
    async fn converse(&mut self, mut stdin: Writer, stdout: Reader) -> Result<Option<Value>> {
        let (mut stdout, mut requests) = (BufReader::new(stdout), 0);
        loop {
            let mut line = Vec::new();
            (&mut stdout).take(LARGEST_MESSAGE).read_until(b'\n', &mut line).await?;
            if line.is_empty() {
                return Ok(None);
            }
            ensure!(line.ends_with(b"\n"), "it sent over {} MiB at once", LARGEST_MESSAGE >> 20);
            let message =
                serde_json::from_slice(&line).context("what it sent is not JSON, or is nested too deep")?;
            requests += usize::from(matches!(
                message,
                Message::Http { .. } | Message::Propose { .. } | Message::Previous
            ));
            ensure!(requests <= MOST_REQUESTS, "it made over {MOST_REQUESTS} requests");
            let answer = match message {
                Message::Output { value } if value.to_string().len() > LARGEST_VALUE => {
                    bail!("its output is over {} KiB", LARGEST_VALUE / 1024)
                }
                Message::Output { value } => return Ok(Some(value)),
                Message::Failure { text } => bail!("{}", text::shorten(&text, 300)),
                Message::Input => Ok(self.input.clone()),
                Message::Previous => self.previous().await,
                Message::Log { text } => {
                    self.log.line(LineKind::Output, &text);
                    Ok(Value::Null)
                }
                Message::Propose { bee, mission } => self.propose(bee, mission).await,
                Message::Http { url, method, headers, body, secret } => {
                    let fetch = BASE64_STANDARD
                        .decode(body)
                        .map_err(Into::into)
                        .and_then(|body| Fetch::new(&method, &url, &headers, body));
                    async { self.http(fetch?, secret).await }.await
                }
            };
            let answer = answer
                .map_or_else(|error| json!({"error": format!("{error:#}")}), |value| json!({"ok": value}));
            stdin.write_all(format!("{answer}\n").as_bytes()).await?;
        }
    }

    async fn previous(&mut self) -> Result<Value> {
        let id = self.id;
        let Some(result) = self
            .mailbox
            .read(move |ruche| ruche.swarmlets().previous_result(&ruche.swarmlets().run(id)?))
            .await?
        else {
            return Ok(Value::Null);
        };
        self.teinte = self.teinte.with(&result.run.teinte);
        Ok(result.output)
    }

    async fn propose(&self, bee: String, mission: String) -> Result<Value> {
        let bee = bee.parse()?;
        let swarmlet = self.swarmlet.name.clone();
        let teinte = self.teinte.clone();
        let id = self
            .mailbox
            .ask(|reply| Event::SwarmletProposed { swarmlet, bee, text: mission, teinte, reply })
            .await?;
        self.log.line(LineKind::Note, &format!("it proposes mission {id}"));
        Ok(id.0.into())
    }

    async fn http(&mut self, mut fetch: Fetch, secret: Option<String>) -> Result<Value> {
        let host = fetch.endpoint.clone();
        let permitted = async {
            fetch.check(&self.rules)?;
            let Some(name) = secret else { return Ok(()) };
            let mut leases = self.swarmlet.terms.secrets.iter().filter_map(|lease| Lease::parse(lease).ok());
            let lease = leases
                .find(|lease| lease.name == name && lease.host == host)
                .context("that secret is not this Swarmlet's for this host")?;
            fetch.add_secret(lease.header, &self.mailbox.read(move |ruche| ruche.secrets().get(&name)).await?)
        };
        if let Err(error) = permitted.await {
            self.log.line(LineKind::Refused, &format!("egress refused  {host}: {error:#}"));
            bail!("{host} is refused: {error:#}");
        }
        let trusted = self.mailbox.read(|ruche| ruche.teintes().trusted_rules()).await?;
        self.log.line(LineKind::Allowed, &format!("egress allowed  {host}"));
        self.teinte = self.teinte.with(&guard::reached(
            &format!("the Swarmlet {}", self.swarmlet.name),
            &host,
            &trusted,
        ));
        let reply = fetch.send(&self.rules).await.with_context(|| format!("{host} failed"))?;
        Ok(
            json!({"status": reply.status, "headers": reply.headers, "body": BASE64_STANDARD.encode(reply.body)}),
        )
    }
}

async fn log_prints(mut stderr: Reader, log: Arc<Log>) {
    let (mut lines, mut buffer) = (Lines::new(8 * 1024), vec![0; 1 << 16]);
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        let mut batch = Batch::now();
        lines.push(&buffer[..length], |line, _| batch.push(LineKind::Stderr, line));
        log.write(&batch);
    }
    lines.finish(|line, _| log.line(LineKind::Stderr, line));
}
