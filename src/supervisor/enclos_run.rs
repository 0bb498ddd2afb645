//! `enclos run`: any program inside a bee's walls, with its streams carried over the socket.
//! The program gets no model and no terminal, and dies when the client leaves.

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::confinement::{self, Purpose};
use super::core::Handle;
use super::guard;
use super::outfit::Outfit;
use super::wire::{Incoming, Outgoing};
use crate::base::name::Name;
use crate::propolis::enclos::{self, Pipes, Writer};
use crate::propolis::proxy::Event;
use crate::protocol::{RunCommand, RunInput, RunOutput};

pub async fn run(
    bee: Name,
    RunCommand { words, throwaway }: RunCommand,
    core: &Handle,
    incoming: &mut Incoming,
    outgoing: &mut Outgoing,
) -> Result<RunOutput> {
    let (sender, mut output) = mpsc::channel(64);
    let notices = sender.downgrade();
    let (program, args) = words.split_first().context("name a program to run")?;
    let program = std::path::PathBuf::from(program);
    let confine = move |core: &mut super::core::Core| {
        core.require_room()?;
        let bee = core.ruche.bee(&bee)?;
        let (name, handle) = (bee.name.clone(), core.handle.clone());
        if !throwaway {
            core.mark(&name, &core.unwatched(&bee)?)?;
        }
        let outfit = Outfit { program: core.locate(&bee.settings, &program)?, provider: None };
        core.confine(&bee, if throwaway { Purpose::Aside } else { Purpose::Errand }, outfit, move |event| {
            if let (Event::Allowed(host), false) = (&event, throwaway) {
                let (host, name) = (host.clone(), name.clone());
                handle.insist(move |core| {
                    core.mark(&name, &guard::reached(&name, &host, &core.trusted_hosts()?))
                });
            }
            if let (Some((_, line)), Some(sender)) = (confinement::verdict(&event), notices.upgrade()) {
                let _ = sender.try_send(RunOutput::Notice(line));
            }
        })
    };
    let mut confinement = core.read(confine).await?.prove().await?;
    confinement.contrat.args = args.to_vec();
    let door = Some(&confinement.door.access);
    let (running, Pipes { stdin, stdout, stderr }) =
        enclos::launch(&*confinement.enveloppe, &confinement.contrat, door, &CancellationToken::new())
            .await?;
    let readers = async move {
        tokio::join!(carry(stdout, RunOutput::Stdout, &sender), carry(stderr, RunOutput::Stderr, &sender));
        Ok(())
    };
    let writer = async {
        while let Some(message) = output.recv().await {
            outgoing.send(Ok(message)).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = async { tokio::try_join!(async { running.await.code() }, readers, writer) } => Ok(RunOutput::Exit(ended?.0)),
        _ = feed(incoming, stdin) => bail!("the client left"),
    }
}

async fn carry(
    mut stream: impl AsyncRead + Unpin,
    wrap: fn(String) -> RunOutput,
    sender: &mpsc::Sender<RunOutput>,
) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
        let _ = sender.send(wrap(BASE64_STANDARD.encode(&buffer[..length]))).await;
    }
}

async fn feed(incoming: &mut Incoming, stdin: Writer) -> Result<()> {
    let mut stdin = Some(stdin);
    while let Some(input) = incoming.next::<RunInput>().await? {
        match (input?, &mut stdin) {
            (RunInput::Stdin(data), Some(pipe)) => drop(pipe.write_all(&BASE64_STANDARD.decode(data)?).await),
            _ => stdin = None,
        }
    }
    Ok(())
}
