//! `bee shell`: a terminal behind a bee's walls, on its working folder, in an enclos of its own.
//! It dies when the client leaves. But in a pod, which it joins, it shares no process with a cycle and gets no model.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::conversation::{Conversation, Serve};
use super::enclos::{Opened, open_door, tinter};
use super::entry::{Entry, Recorded};
use crate::base::text;
use crate::model::author::Author;
use crate::model::ids::MissionId;
use crate::propolis::enclos::{self, Mount, Pipes, Program, Writer, terminal};
use crate::protocol::{Audit, Bee, BeeShell, Change, Mission, ShellOutput, TerminalInput};
use crate::supervisor::clones::MissionClone;
use crate::supervisor::confinement::Confinement;
use crate::supervisor::events::Fact;
use crate::supervisor::guard;
use crate::supervisor::host_check::HostCheck;
use crate::supervisor::mailbox::Mailbox;
use crate::supervisor::state::State;
use crate::supervisor::wire::Incoming;

const LEFT: &str = "the client left";

/// Journals the shell's end as it is dropped, since a lost connection drops the whole request.
struct Closing {
    mailbox: Mailbox,
    by: Author,
    audit: Audit,
}

impl Drop for Closing {
    fn drop(&mut self) {
        self.mailbox.record(Fact::Requested { by: self.by.clone(), audit: self.audit.clone() });
    }
}

/// A mission's clone, which is not cleaned away while this is held.
struct HeldClone {
    mission: MissionId,
    folder: PathBuf,
    borrowed: Option<Mount>,
    _lock: File,
}

impl Serve for BeeShell {
    const ENDS_CONVERSATION: bool = true;

    async fn serve(self, conversation: &mut Conversation) -> Result<ShellOutput> {
        let (bee, host) = conversation.bee_and_host(&self.name).await?;
        let settings = bee.settings.clone();
        let look = move |host: &HostCheck| {
            host.check_mounts(&settings)?;
            // Or `ls` could be a program that a bee has left in one.
            let mut tools = settings.walls.tools.clone();
            tools.retain(|tool| host.is_out_of_reach(tool));
            Ok(enclos::search_path(&tools))
        };
        let path = host.run(look).await?;
        let opening =
            conversation.change(self.clone(), move |request, state, entry| open(request, &bee, state, entry));
        let (Opened { plan, guard }, clone, in_flight) = opening.await?;
        let mut closing = Closing {
            mailbox: conversation.services.mailbox.clone(),
            by: conversation.person.author(),
            audit: self.audit(&format!("ended: {LEFT}")),
        };

        let ending = async {
            let tint = tinter(conversation, self.name.clone(), guard);
            let mut confinement =
                plan.prove(Program::Inside(PathBuf::new()), None, move |event| tint(&event)).await?;
            let Confinement { enveloppe, contrat, .. } = &mut confinement;
            contrat.program = Program::Inside(enveloppe.opencomb_inside(&contrat.opencomb));
            let [columns, rows] = [self.size.columns, self.size.rows].map(|number| number.to_string());
            contrat.args = vec![terminal::COMMAND.to_owned(), self.name.to_string(), columns, rows];
            contrat.variables.push(("PATH".to_owned(), path));
            (contrat.makes_terminals, contrat.is_by_a_person) = (true, true);
            if let Some(clone) = &clone {
                contrat.workspace.clone_from(&clone.folder);
                contrat.mounts.extend(clone.borrowed.clone());
            }
            let opened =
                ShellOutput::Opened { mission: clone.as_ref().map(|clone| clone.mission), in_flight };
            run(&confinement, opened, conversation).await
        };
        let code = ending.await;
        closing.audit = self.audit(&match &code {
            Ok(code) => format!("ended with code {code}"),
            Err(error) => format!("ended: {}", text::shorten(&error.to_string(), 200)),
        });
        code.map(ShellOutput::Exit)
    }
}

fn open(
    request: &BeeShell,
    checked: &Bee,
    state: &mut State,
    entry: &mut Entry<BeeShell>,
) -> Result<Recorded<(Opened, Option<HeldClone>, bool)>> {
    let bee = state.ruche.bees().get(&request.name)?;
    let clone = working_clone(state, &bee, request.mission)?;
    if let Some(HeldClone { mission, .. }) = &clone {
        let State { ruche, egress, .. } = state;
        ensure!(
            bee.settings.walls.confidential || !ruche.clones().marks(*mission)?.confidential,
            "the work of mission {mission} is confidential, and {0} no longer is; `opencomb bee set {0} --confidential`",
            bee.name
        );
        // What runs there can write to the bee's HOME.
        guard::mark(ruche, egress, &bee.name, &guard::of_clone(ruche, &ruche.missions().get(*mission)?)?)?;
    }
    let opened = open_door(state, checked, false)?;
    let place = clone
        .as_ref()
        .map_or("its workspace".to_owned(), |clone| format!("the clone of mission {}", clone.mission));
    entry.record(&state.ruche, &format!("opened, on {place}"), (opened, clone, bee.running_cycle().is_some()))
}

/// Nothing, for work that is done in the bee's workspace.
fn working_clone(state: &State, bee: &Bee, asked: Option<MissionId>) -> Result<Option<HeldClone>> {
    let Some(id) = asked.or(bee.last_cycle.as_ref().map(|cycle| cycle.mission)) else { return Ok(None) };
    let mission @ Mission { bee: owner, .. } = &state.ruche.missions().get(id)?;
    ensure!(*owner == bee.name, "mission {id} is with {owner}; `opencomb bee shell {owner} --mission {id}`");
    if !mission.cargo.has_clone() {
        return Ok(None);
    }
    let clone = MissionClone::of(&state.ruche, &state.confiner, &bee.settings, mission)?;
    let held = clone.and_then(|clone| {
        let _lock = clone.hold().filter(|_| clone.work().exists())?;
        Some(HeldClone { mission: id, folder: clone.work(), borrowed: clone.mount(), _lock })
    });
    match held {
        None if bee.running_cycle().is_some_and(|cycle| cycle.mission == id) => {
            bail!("the clone of mission {id} is still being made; try again in a moment")
        }
        None if asked.is_some() => {
            bail!(
                "mission {id} has no clone now: it has not started, or its clone was cleaned away. Open a shell on {owner} itself"
            )
        }
        held => Ok(held),
    }
}

async fn run(
    confinement: &Confinement,
    opened: ShellOutput,
    Conversation { incoming, outgoing, .. }: &mut Conversation,
) -> Result<i32> {
    let door = Some(&confinement.door.access);
    let (running, Pipes { stdin, mut stdout, stderr, .. }) =
        enclos::launch(&*confinement.enveloppe, &confinement.contrat, door, &CancellationToken::new())
            .await?;
    outgoing.send(Ok(opened)).await?;
    let show = async {
        let mut buffer = vec![0; 1 << 14];
        while let Ok(length @ 1..) = stdout.read(&mut buffer).await {
            outgoing.send(Ok(ShellOutput::Screen(BASE64_STANDARD.encode(&buffer[..length])))).await?;
        }
        Ok(())
    };
    // The shell's own errors go to its terminal.
    let complaint = async {
        let mut message = Vec::new();
        stderr.take(2000).read_to_end(&mut message).await?;
        Ok(String::from_utf8_lossy(&message).trim().to_owned())
    };
    let (code, (), complaint) = tokio::select! {
        ended = async { tokio::try_join!(async { running.await.code() }, show, complaint) } => ended?,
        fed = feed(incoming, stdin) => return fed.and(None.context(LEFT)),
    };
    match complaint.strip_prefix("error: ").filter(|_| code == 1) {
        Some(cause) => Err(anyhow::Error::msg(text::one_line(cause))
            .context("the shell did not start; a conteneur's image needs /bin/bash or /bin/sh")),
        None => Ok(code),
    }
}

async fn feed(incoming: &mut Incoming, mut stdin: Writer) -> Result<()> {
    while let Some(input) = incoming.next::<TerminalInput>().await? {
        let line = serde_json::to_string(&input?)? + "\n";
        // A program may leave its keys unread for ever. One that has ended shows in its exit.
        incoming.while_open(async { Ok(stdin.write_all(line.as_bytes()).await.is_ok()) }).await?;
    }
    Ok(())
}
