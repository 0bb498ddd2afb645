//! Requests about bees.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};

use super::bee_settings::{changed, differences};
use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use super::model_keys;
use crate::base::name::Name;
use crate::brain;
use crate::model::vitals::Condition;
use crate::protocol::{
    Activity, ActivityShow, Bee, BeeAdd, BeeChange, BeeList, BeeOffered, BeePause, BeeRemove, BeeResume,
    BeeSet, BeeSettings, BeeShow, BrainName, Ledger, NectarShow, OpenBee, Role,
};
use crate::ruche::Ruche;
use crate::supervisor::budgets;
use crate::supervisor::egress::{Egress, secrets};
use crate::supervisor::host_check::HostCheck;
use crate::supervisor::people::Person;
use crate::supervisor::rests;
use crate::supervisor::state::State;

impl Serve for BeeAdd {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        let name = self.name.clone();
        let host = conversation
            .read(move |state| {
                require_free(&state.ruche, &name).and_then(|()| state.confiner.host_check(&state.ruche))
            })
            .await?;
        let blank =
            BeeSettings::new(self.settings.brain.context("a bee needs a brain; pass --brain")?.into());
        let settings = checked(host, blank.clone(), self.settings.clone()).await?;
        conversation
            .change(self, move |request, state, entry| {
                require_free(&state.ruche, &request.name)?;
                secrets::check_bee(&state.ruche, &request.name, &settings)?;
                let blank = BeeSettings { brain: BrainName::known(""), ..blank };
                let values = differences(&blank, &settings)?;
                state.ruche.bees().add(&request.name, &settings)?;
                model_keys::check_bee(&state.ruche, &request.name, &blank)?;
                entry.record(&state.ruche, &values, ())
            })
            .await
    }
}

fn require_free(ruche: &Ruche, name: &Name) -> Result<()> {
    ensure!(
        !ruche.bees().names()?.contains(name),
        "there is already a bee `{name}`; change it with `opencomb bee set`"
    );
    Ok(())
}

/// The egress rules change at once, even in mid-cycle; the rest applies from the next cycle.
impl Serve for BeeSet {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        // Another change may come while the host is looked at, and must not be lost.
        loop {
            let (bee, host) = conversation.bee_and_host(&self.name).await?;
            let settings = checked(host, bee.settings.clone(), self.settings.clone()).await?;
            let saved = conversation.change(self.clone(), move |_, state, entry| {
                ensure!(state.ruche.bees().get(&bee.name)?.settings == bee.settings, Overtaken);
                secrets::check_bee(&state.ruche, &bee.name, &settings)?;
                state.ruche.bees().save(&bee.name, &settings)?;
                model_keys::check_bee(&state.ruche, &bee.name, &bee.settings)?;
                let recorded = entry.record(&state.ruche, &differences(&bee.settings, &settings)?, ())?;
                Ok(recorded.then(move |state, ()| state.egress.apply_rules(&state.ruche, &bee.name)))
            });
            match saved.await {
                Err(error) if error.is::<Overtaken>() => {}
                saved => return saved,
            }
        }
    }
}

#[derive(Debug)]
struct Overtaken;

impl fmt::Display for Overtaken {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("the bee's settings changed meanwhile")
    }
}

/// Looks on the host only for what the change names, so that one fault can be mended while another remains.
async fn checked(host: HostCheck, old: BeeSettings, change: BeeChange) -> Result<BeeSettings> {
    let new_mounts = !(change.walls.tools.is_empty() && change.walls.mounts.is_empty());
    let new_program = change.brain.is_some() || change.program.is_some();
    let new_servers = !change.walls.mcp.is_empty();
    let new_login = change.brain.is_some() || change.login.is_some();
    let look = move |host: &HostCheck| {
        let settings = changed(old, change)?;
        if new_mounts {
            host.check_mounts(&settings)?;
        }
        if new_servers {
            brain::check_mcp_programs(&settings.walls, &host.private)?;
        }
        if new_program || new_servers {
            host.brain_files(&settings)?;
        }
        if new_login {
            host.login(&settings)?;
        }
        Ok(settings)
    };
    host.run(look).await
}

impl Serve for BeeList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Bee>> {
        conversation.read(|state| state.ruche.bees().list()).await
    }
}

impl Serve for BeeShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Bee> {
        conversation.read(move |state| state.ruche.bees().get(&self.name)).await
    }
}

impl Serve for BeePause {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change_urgently(self, pause).await
    }
}

/// A paused bee finishes its cycle and starts no other.
fn pause(request: &BeePause, state: &mut State, entry: &mut Entry<BeePause>) -> Result<Recorded<()>> {
    let bees = state.ruche.bees();
    state.ruche.db.atomically(|| {
        let mut pausable = bees.one_or_all(request.name.as_ref())?;
        pausable.retain(|bee| bee.paused_by != Some(Role::Operatrice));
        pausable.iter().try_for_each(|bee| bees.set_paused(&bee.name, Some(entry.person.role)))
    })?;
    entry.record(&state.ruche, "", ())
}

impl Serve for BeeResume {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change_urgently(self, resume).await
    }
}

/// On-call can undo only on-call's pauses. An operatrice also ends a rest or a sleep.
fn resume(request: &BeeResume, state: &mut State, entry: &mut Entry<BeeResume>) -> Result<Recorded<()>> {
    let bees = state.ruche.bees();
    let is_operatrice = entry.person.role == Role::Operatrice;
    for Bee { name, paused_by, rest, .. } in bees.one_or_all(request.name.as_ref())? {
        let held = !is_operatrice && paused_by == Some(Role::Operatrice);
        if request.name.is_some() {
            ensure!(!held, "only an operatrice can resume {name}: on-call did not pause it");
            ensure!(
                is_operatrice || paused_by.is_some() || rest.is_none(),
                "only an operatrice can wake {name}"
            );
        }
        if !held {
            bees.set_paused(&name, None)?;
        }
        if is_operatrice && rest.is_some() {
            bees.set_condition(&name, &Condition::default())?;
            rests::resolve_alerts(&state.ruche, &name)?;
        }
    }
    entry.record(&state.ruche, "", ())
}

impl Serve for BeeRemove {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, remove).await
    }
}

fn remove(request: &BeeRemove, state: &mut State, entry: &mut Entry<BeeRemove>) -> Result<Recorded<()>> {
    let ruche = &state.ruche;
    let name = &request.name;
    // A grant or an approval names its bee, and must not pass to a later bee of that name.
    if let Some(swarmlet) =
        ruche.swarmlets().list()?.iter().find(|swarmlet| swarmlet.terms.grant.contains(name))
    {
        bail!(
            "the Swarmlet {} is granted to {name}; first remove it, or add it again without that --grant",
            swarmlet.name
        );
    }
    require_nothing_running(&state.egress, &ruche.bees().get(name)?)?;
    for mission in ruche.missions().open_of(name)? {
        ruche.issues().unlink_if_waiting(mission.id)?;
        ruche.missions().stop(mission.id, "its bee was removed")?;
    }
    ruche.bees().remove(name)?;
    let name = name.clone();
    Ok(entry.record(ruche, "", ())?.then(move |state, ()| state.ruche.bees().retire_folders(&name, true)))
}

pub fn require_nothing_running(egress: &Egress, bee: &Bee) -> Result<()> {
    let busy = egress.is_open(&bee.name) || bee.running_cycle().is_some();
    ensure!(
        !busy,
        "{} is running something; wait for it, close its shell, or `opencomb cycle stop` it",
        bee.name
    );
    Ok(())
}

impl Serve for BeeOffered {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<OpenBee>> {
        let person = conversation.person.clone();
        conversation.read(move |state| offered(&state.ruche, &person)).await
    }
}

pub fn offered(ruche: &Ruche, person: &Person) -> Result<Vec<OpenBee>> {
    let open = |bee: &Bee| {
        person.role != Role::Employee || bee.settings.open_to.iter().any(|cell| **cell == person.user)
    };
    let bees = ruche.bees().list()?.into_iter().filter(open);
    Ok(bees.map(|bee| OpenBee { name: bee.name, about: bee.settings.about }).collect())
}

impl Serve for NectarShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Ledger> {
        conversation.read(|state| budgets::ledger(&state.ruche)).await
    }
}

impl Serve for ActivityShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Activity> {
        conversation.read(|state| state.ruche.activity().last_day()).await
    }
}
