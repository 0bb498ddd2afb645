//! Requests about what goes through the doors.

use std::mem;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::time::timeout;

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use super::wall_settings::{canonical_rules, edited};
use crate::model::ids::HostRequestId;
use crate::propolis::proxy::Endpoint;
use crate::protocol::{Decision, EgressDecide, EgressList, EgressRequests, HostRequest, Passage};
use crate::ruche::Ruche;
use crate::supervisor::state::State;

/// After this, the bee's next try asks for the address.
const LONGEST_LOOKUP: Duration = Duration::from_secs(3);

impl Serve for EgressList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Passage>> {
        conversation.read(|state| Ok(state.egress.traffic.passages())).await
    }
}

impl Serve for EgressRequests {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<HostRequest>> {
        conversation.read(|state| state.egress.host_requests(&state.ruche)).await
    }
}

impl Serve for EgressDecide {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        let (id, allows) = (self.id, self.decision != Decision::Deny);
        let look = move |state: &State| {
            let asked = find(&state.ruche, id)?;
            let policies = if allows { state.egress.policies_for(&state.ruche, &asked)? } else { Vec::new() };
            Ok((asked.target.parse::<Endpoint>()?, policies))
        };
        let (host, policies) = conversation.read(look).await?;
        conversation.change(self, decide).await?;
        // While the operatrice is there: the bee may try again only when she has gone.
        for policy in policies {
            let _ = timeout(LONGEST_LOOKUP, policy.ask_for_address(&host)).await;
        }
        Ok(())
    }
}

fn find(ruche: &Ruche, id: HostRequestId) -> Result<HostRequest> {
    let asked = ruche.host_requests().list()?.into_iter().find(|asked| asked.id == id);
    asked.with_context(|| format!("there is no request {id}; see `opencomb egress requests`"))
}

fn decide(
    request: &EgressDecide,
    state: &mut State,
    entry: &mut Entry<EgressDecide>,
) -> Result<Recorded<()>> {
    let ruche = &state.ruche;
    let id = request.id;
    let asked = find(ruche, id)?;
    let found = format!("{} for {}", asked.target, asked.bee);
    if request.decision == Decision::ThisCycle {
        let host: Endpoint = asked.target.parse()?;
        let askers = state.egress.askers(&asked)?;
        ensure!(!askers.is_empty(), "the cycle that asked for {host} has ended; allow it always, or deny it");
        ruche.host_requests().close(id)?;
        return Ok(entry.record(ruche, &found, ())?.then(move |_, ()| {
            askers.iter().for_each(|opening| opening.policy.grant(&host));
            Ok(())
        }));
    }
    let mut settings = ruche.bees().get(&asked.bee)?.settings;
    let rules =
        if request.decision == Decision::Always { &mut settings.allow } else { &mut settings.walls.deny };
    *rules = edited(mem::take(rules), canonical_rules(&[asked.target])?, &[])?;
    ruche.bees().save(&asked.bee, &settings)?;
    Ok(entry
        .record(ruche, &found, ())?
        .then(move |state, ()| state.egress.apply_rules(&state.ruche, &asked.bee)))
}
