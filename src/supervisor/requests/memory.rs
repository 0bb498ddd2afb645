//! Requests that put something in a bee's Horizon, or show it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use super::horizon_view::horizon_view;
use super::notes::note;
use crate::base::text;
use crate::model::author::Author;
use crate::model::horizon::{self, prompt};
use crate::model::teinte::Teinte;
use crate::protocol::{
    BeeFeed, Found, Horizon, HorizonRestore, HorizonSearch, HorizonShow, Mission, Phare, PhareAdd, PhareList,
    PhareRemove, Question, QuestionAnswer, QuestionList,
};
use crate::ruche::{Chain, Trust, is_host_failure};
use crate::supervisor::cycle::About;
use crate::supervisor::state::State;

impl Serve for PhareAdd {
    async fn serve(self, conversation: &mut Conversation) -> Result<Phare> {
        conversation.change(self, add_phare).await
    }
}

fn add_phare(request: &PhareAdd, state: &mut State, entry: &mut Entry<PhareAdd>) -> Result<Recorded<Phare>> {
    let ruche = &state.ruche;
    let text = text::normalise(&request.text).trim().to_owned();
    ensure!(!text.is_empty(), "the Phare is empty; write the instruction");
    let admit = |standing: Vec<Phare>| {
        horizon::admit_phare(standing.iter().map(|phare| &*phare.text), &text, ruche.config.budgets().phares)
    };
    let mission = request.mission.map(|id| ruche.missions().get(id)).transpose()?;
    if let Some(Mission { id, state, bee, .. }) = &mission {
        ensure!(
            !state.has_ended(),
            "mission {id} is {state}, so nothing would read it; use `opencomb mission rework {id} TEXT`"
        );
        ensure!(
            request.bee.as_ref().is_none_or(|named| named == bee),
            "mission {id} is {bee}'s; name no bee"
        );
    }
    // A goal's Phare steers its steps too, whichever bees they go to.
    let own_bee = mission.as_ref().filter(|mission| !mission.is_goal()).map(|mission| &mission.bee);
    let addressee = own_bee.or(request.bee.as_ref());
    for bee in ruche.bees().one_or_all(addressee)? {
        admit(ruche.phares().of_bee(&bee.name)?).with_context(|| format!("{} has no room", bee.name))?;
    }
    // It must fit the bees that are not yet added, too.
    admit(ruche.phares().standing()?.into_iter().filter(|phare| phare.bee.is_none()).collect())?;
    let phare = ruche.phares().add(addressee, request.mission, &text, &entry.person.author())?;
    Ok(entry.record(ruche, "", phare)?.then(|state, phare| {
        for gate in state.flights.steered_by(&state.ruche, &phare) {
            gate.tell(About::Phare(phare.id), &prompt::new_phare(&phare.text));
        }
        Ok(phare)
    }))
}

impl Serve for PhareList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Phare>> {
        conversation.read(|state| state.ruche.phares().standing()).await
    }
}

impl Serve for PhareRemove {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, remove_phare).await
    }
}

fn remove_phare(
    request: &PhareRemove,
    state: &mut State,
    entry: &mut Entry<PhareRemove>,
) -> Result<Recorded<()>> {
    let phares = state.ruche.phares();
    let phare = phares.get(request.id)?;
    let sealed = match phares.verify(std::slice::from_ref(&phare)) {
        Err(error) if is_host_failure(&error) => return Err(error),
        verified => verified.is_ok(),
    };
    phares.remove(phare.id)?;
    let found = format!("{}: {}", phare.addressee().as_deref().unwrap_or("every bee"), phare.text);
    Ok(entry.record(&state.ruche, &found, ())?.then(move |state, ()| {
        for gate in state.flights.steered_by(&state.ruche, &phare).filter(|_| sealed) {
            gate.tell(About::Withdrawal(phare.id), &prompt::withdrawn_phare(&phare.text));
        }
        Ok(())
    }))
}

impl Serve for BeeFeed {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, feed).await
    }
}

fn feed(request: &BeeFeed, state: &mut State, entry: &mut Entry<BeeFeed>) -> Result<Recorded<()>> {
    let ruche = &state.ruche;
    let name = &request.name;
    state.disk.require_room(ruche)?;
    let text = text::normalise(&request.text).trim_end().to_owned();
    let length = horizon::used([text.as_str()]);
    let budgets = ruche.config.budgets();
    ensure!(length > 0, "the text is empty; there is nothing to feed");
    ensure!(
        length <= budgets.vif,
        "the text has {length} characters and the Vif holds {}; shorten it, or raise horizon.vif",
        budgets.vif
    );
    let bee = ruche.bees().get(name)?;
    ensure!(
        !ruche.horizons().memory(&bee, Trust::Held)?.is_backed_up(budgets),
        "{name} has yet to fold what it was fed, which it does only while it is idle; wait, or resume it"
    );
    let user = &entry.person.user;
    let teinte = Teinte::public_if(request.public, &format!("{user} fed {name} public text"));
    ruche.horizons().remember(&bee, format!("fed by {user}"), text, teinte, &Author::RUCHE)?;
    state.compactions.look_at(bee.name);
    entry.record(ruche, "", ())
}

impl Serve for HorizonShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Horizon> {
        conversation.read(move |state| horizon_view(&state.ruche, &self.bee)).await
    }
}

impl Serve for HorizonSearch {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Found>> {
        conversation
            .read(move |state| {
                state.ruche.archive().search(&state.ruche.bees().get(&self.bee)?.name, &self.words)
            })
            .await
    }
}

impl Serve for HorizonRestore {
    async fn serve(self, conversation: &mut Conversation) -> Result<BTreeMap<String, u32>> {
        conversation.change(self, restore).await
    }
}

fn restore(
    request: &HorizonRestore,
    state: &mut State,
    entry: &mut Entry<HorizonRestore>,
) -> Result<Recorded<BTreeMap<String, u32>>> {
    let ruche = &state.ruche;
    let name = &request.bee;
    let bee = ruche.bees().get(name)?;
    let mut restored = Vec::new();
    for chain in [Chain::Horizon, Chain::Carnet] {
        restored.extend(ruche.chains().restore(chain, &bee)?.map(|revision| (chain, revision)));
    }
    ensure!(
        !restored.is_empty(),
        "the Horizon and the carnet of {name} pass their seals; there is nothing to restore"
    );
    let reply: BTreeMap<_, _> =
        restored.iter().map(|(chain, good)| (chain.to_string().to_lowercase(), *good)).collect();
    let revisions: Vec<_> =
        reply.iter().map(|(chain, revision)| format!("its {chain} to revision {revision}")).collect();
    Ok(entry.record(ruche, &revisions.join(", "), reply)?.then(move |state, reply| {
        restored
            .into_iter()
            .try_for_each(|(chain, good)| state.ruche.chains().set_aside(chain, &bee, good))
            .map(|()| reply)
    }))
}

impl Serve for QuestionList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Question>> {
        conversation.read(move |state| state.ruche.questions().page(self.before)).await
    }
}

impl Serve for QuestionAnswer {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, answer).await
    }
}

/// The answer goes into the Vif, and to the cycle in flight if it is the mission's that asked.
fn answer(
    request: &QuestionAnswer,
    state: &mut State,
    entry: &mut Entry<QuestionAnswer>,
) -> Result<Recorded<()>> {
    let ruche = &state.ruche;
    let id = request.id;
    let answer = note(&request.text)?;
    ensure!(!answer.is_empty(), "the answer is empty; write it");
    let question = ruche.questions().answer(id, &answer, &entry.person.author())?;
    let exchange = format!("You asked: {}\n{} answered: {answer}", question.text, entry.person.user);
    let bee = ruche.bees().get(&question.bee)?;
    ruche.horizons().remember(&bee, format!("question {id}"), exchange, question.teinte, &Author::RUCHE)?;
    Ok(entry.record(ruche, &bee.name, ())?.then(move |state, ()| {
        for gate in state.flights.gates().filter(|gate| gate.account.mission == Some(question.mission)) {
            gate.tell(About::Answer(id), &format!("The operatrice answers your question {id}: {answer}"));
        }
        state.compactions.look_at(bee.name);
        Ok(())
    }))
}
