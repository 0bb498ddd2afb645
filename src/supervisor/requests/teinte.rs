//! Requests about the Teinte: which hosts are trusted, and how a mark is lifted.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use tokio::task::spawn_blocking;

use super::bees::require_nothing_running;
use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use crate::base::name::Name;
use crate::model::author::Author;
use crate::model::sceau;
use crate::model::teinte::Teinte;
use crate::propolis::proxy::Rule;
use crate::protocol::{
    Item, Mission, MissionState, TeinteAdopt, TeinteList, TeinteReset, TeinteTrust, TrustedHost,
};
use crate::ruche::{Ruche, Trust};
use crate::supervisor::egress::Egress;
use crate::supervisor::state::State;

impl Serve for TeinteTrust {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, trust).await
    }
}

fn trust(request: &TeinteTrust, state: &mut State, entry: &mut Entry<TeinteTrust>) -> Result<Recorded<()>> {
    state.ruche.teintes().set_trusted(&request.rule.parse::<Rule>()?.to_string(), request.trusted)?;
    Ok(entry.record(&state.ruche, "", ())?.then(|state, ()| {
        state.ruche.bees().names()?.iter().try_for_each(|bee| state.egress.apply_rules(&state.ruche, bee))
    }))
}

impl Serve for TeinteList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<TrustedHost>> {
        let rules = conversation.read(|state| state.ruche.teintes().trusted_hosts()).await?;
        Ok(rules.into_iter().map(|name| TrustedHost { name, state: "trusted".to_owned() }).collect())
    }
}

impl Serve for TeinteAdopt {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, adopt).await
    }
}

fn adopt(request: &TeinteAdopt, state: &mut State, entry: &mut Entry<TeinteAdopt>) -> Result<Recorded<()>> {
    let TeinteAdopt { bee: name, item, sha256 } = request;
    let horizons = state.ruche.horizons();
    let bee = state.ruche.bees().get(name)?;
    let mut memory = horizons.memory(&bee, Trust::Held)?;
    let mut carnet = horizons.carnet(&bee, Trust::Held)?;
    let found = match *item {
        Item::Carnet => carnet.as_mut(),
        Item::Recit => memory.recit.as_mut(),
        Item::Vif(number) => memory.vif.iter_mut().find(|found| found.number == number),
    };
    let Some(found) = found.filter(|found| found.teinte.is_public()) else {
        bail!("{name} has no tinted {item}; see `opencomb horizon show {name}`");
    };
    ensure!(sceau::sha256(&found.text) == *sha256, "it has changed since it was shown; read it again");
    let author = entry.person.author();
    let origin = found.teinte.origin();
    found.teinte = found.teinte.adopted(author.as_str());
    match carnet.filter(|_| *item == Item::Carnet) {
        Some(carnet) => horizons.write_carnet(&bee, &carnet.text, carnet.teinte, &author)?,
        None => horizons.save(&bee, memory, &author)?,
    }
    entry.record(&state.ruche, &origin, ())
}

impl Serve for TeinteReset {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        let mut tinted = conversation.read(|state| state.ruche.teintes().tinted_paths()).await?;
        let emptied = spawn_blocking(move || {
            tinted.retain(|(path, _)| path.read_dir().is_ok_and(|mut entries| entries.next().is_none()));
            tinted
        });
        let emptied = emptied.await?;
        conversation
            .change(self, move |request, state, entry| {
                reset(&state.ruche, &state.egress, &request.bee)?;
                // A bee that is running may have written there since it was looked at.
                let mut writers = state.ruche.bees().list()?;
                writers.retain(|bee| state.egress.is_open(&bee.name) && bee.teinte.is_public());
                let may_be_written = |path: &Path| {
                    writers
                        .iter()
                        .flat_map(|bee| &bee.settings.walls.mounts)
                        .any(|mount| mount.writable && mount.path == path)
                };
                for (path, _) in emptied.iter().filter(|(path, _)| !may_be_written(path)) {
                    state.ruche.teintes().clear_path(path)?;
                }
                entry.record(&state.ruche, "", ())
            })
            .await
    }
}

/// Takes away all that bears the mark: the session, HOME and workspace, and what is tinted in the Horizon.
fn reset(ruche: &Ruche, egress: &Egress, name: &Name) -> Result<()> {
    let bee = ruche.bees().get(name)?;
    require_nothing_running(egress, &bee)?;
    let mut memory = ruche.horizons().memory(&bee, Trust::Held)?;
    let carnet = ruche.horizons().carnet(&bee, Trust::Held)?;
    if let Some(Mission { id, .. }) =
        ruche.missions().open_of(name)?.iter().find(|mission| mission.state == MissionState::Running)
    {
        bail!("{name} is between two cycles of mission {id}; wait for it, or `opencomb mission stop {id}`");
    }
    memory.drop_tinted();
    // Before the commit, so that a crash leaves a mark too many, and never one too few.
    ruche.bees().renew_folders(name)?;
    ruche.horizons().save(&bee, memory, &Author::RUCHE)?;
    if carnet.is_some_and(|carnet| carnet.teinte.is_public()) {
        ruche.horizons().write_carnet(&bee, "", Teinte::NONE, &Author::RUCHE)?;
    }
    ruche.bees().forget_session(name)?;
    ruche.bees().set_teinte(name, &Teinte::NONE)
}
