//! `enclos run`: any program inside a bee's walls, with its streams carried over the socket.
//! The program gets no model and no terminal, and dies when the client leaves.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::conversation::{Conversation, Job, Serve, Services};
use super::entry::Entry;
use crate::base::name::Name;
use crate::base::text;
use crate::propolis::enclos::{self, Pipes, Writer};
use crate::propolis::proxy::Event;
use crate::protocol::{Bee, EnclosRun, RunCommand, RunInput, RunOutput};
use crate::supervisor::confinement::{self, Confinement, Folders, Plan};
use crate::supervisor::egress::{GuardSettings, Reach};
use crate::supervisor::events::Fact;
use crate::supervisor::guard;
use crate::supervisor::host_check::HostCheck;
use crate::supervisor::state::State;
use crate::supervisor::wire::Incoming;

impl Serve for EnclosRun {
    const ENDS_CONVERSATION: bool = true;

    async fn serve(self, conversation: &mut Conversation) -> Result<RunOutput> {
        let (sender, output) = mpsc::channel(64);
        let confinement = confine(self, conversation, sender.downgrade()).await?;
        run(&confinement, sender, output, conversation).await
    }
}

async fn confine(
    request: EnclosRun,
    conversation: &Conversation,
    notices: mpsc::WeakSender<RunOutput>,
) -> Result<Confinement> {
    let EnclosRun { bee: name, command: RunCommand { words, throwaway } } = request.clone();
    let (program, args) = words.split_first().context("name a program to run")?;
    let (bee, host) = conversation.bee_and_host(&name).await?;
    let named = PathBuf::from(program);
    let settings = bee.settings.clone();
    let look = move |host: &HostCheck| {
        let program = host.locate(&settings.walls, &named)?;
        // Of a throwaway enclos's mounts, only one that shows its program is lent.
        if !throwaway
            || settings.walls.mounts.iter().any(|mount| named.starts_with(&mount.path))
            || !settings.walls.tools.is_empty()
        {
            host.check_mounts(&settings)?;
        }
        Ok(program)
    };
    let located = host.run(look).await?;

    let program = text::shorten(program, 200);
    let open = move |_: &EnclosRun, state: &mut State, entry: &mut Entry<_>| {
        // Even on a full disk: this is how a bee's files are removed.
        let opened = open_door(state, &bee, throwaway)?;
        entry.record(&state.ruche, &program, opened)
    };
    let Opened { plan, guard } = conversation.launch(request, open).await?;

    let tint = tinter(conversation, name, guard);
    let report = move |event| {
        if !throwaway {
            tint(&event);
        }
        if let (Some((_, line)), Some(sender)) = (confinement::verdict(&event), notices.upgrade()) {
            let _ = sender.try_send(RunOutput::Notice(line));
        }
    };
    let mut confinement = plan.prove(located, None, report).await?;
    (confinement.contrat.args, confinement.contrat.is_by_a_person) = (args.to_vec(), !throwaway);
    Ok(confinement)
}

pub(super) struct Opened {
    pub plan: Plan,
    pub guard: Arc<Mutex<GuardSettings>>,
}

/// `checked` is the bee as it was when its mounts were looked at.
pub(super) fn open_door(state: &mut State, checked: &Bee, throwaway: bool) -> Result<Opened> {
    let State { ruche, egress, confiner, .. } = state;
    let bee = ruche.bees().get(&checked.name)?;
    ensure!(bee.settings == checked.settings, "the settings of {} have just changed; try again", bee.name);
    let (reach, folders) = match throwaway {
        true => (Reach::ModelOnly, Folders::Throwaway),
        false => (Reach::OwnRules, Folders::Of(&bee.name)),
    };
    let opening = egress.open(ruche, &bee, None, reach)?;
    if !throwaway {
        guard::mark(ruche, egress, &bee.name, &guard::unwatched(ruche, &bee)?)?;
    }
    let guard = opening.guard.clone();
    Ok(Opened { plan: confiner.plan(ruche, &bee.settings, folders, opening)?, guard })
}

/// Marks the bee for each host that is reached, and its cycle in flight, which can read what came from there.
pub(super) fn tinter(
    conversation: &Conversation,
    bee: Name,
    guard: Arc<Mutex<GuardSettings>>,
) -> impl Fn(&Event) + use<> {
    let Services { mailbox, jobs, .. } = conversation.services.clone();
    move |event| {
        let Event::Allowed(host) = event else { return };
        let (bee, teinte) = (bee.clone(), guard::reached(&bee, host, &guard.lock().trusted));
        mailbox.record(Fact::Tinted { bee: bee.clone(), teinte: teinte.clone() });
        jobs(Job::Read(Box::new(move |state| {
            let gates = state.flights.gates().filter(|gate| gate.account.bee == bee);
            gates.for_each(|gate| gate.expose(teinte.clone()));
        })));
    }
}

async fn run(
    confinement: &Confinement,
    sender: mpsc::Sender<RunOutput>,
    mut output: mpsc::Receiver<RunOutput>,
    Conversation { incoming, outgoing, .. }: &mut Conversation,
) -> Result<RunOutput> {
    let door = Some(&confinement.door.access);
    let (running, Pipes { stdin, stdout, stderr, .. }) =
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
