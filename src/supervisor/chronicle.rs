//! Which requests go in the journal, and in what words. Each is committed with its entry, or not at all.

use anyhow::Result;
use serde_json::Value;

use super::access::Person;
use super::core::Core;
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::protocol::{self, BeeChange, Request};
use crate::ruche::lacks_room;

impl Core {
    pub fn dispatch_recorded(&mut self, request: Request, person: &Person) -> Result<Value> {
        let Some((kind, what)) = self.deed(&request) else { return self.dispatch(request, person) };
        self.ruche.check_coffre()?;
        self.ruche.begin()?;
        // A refusal is committed too: it may have raised an alert. Half a change is not.
        let outcome = self.dispatch(request, person);
        if outcome.as_ref().is_err_and(lacks_room) {
            return self.ruche.end(outcome);
        }
        let recorded =
            if outcome.is_ok() { self.ruche.record(&person.principal(), kind, &what) } else { Ok(()) };
        self.ruche.end(recorded).and(outcome)
    }

    /// Worked out beforehand, since a request can take away what it names.
    fn deed(&self, request: &Request) -> Option<(&'static str, String)> {
        use Request::*;
        let mission = |id: &MissionId| {
            self.ruche
                .mission(*id)
                .map(|found| {
                    format!("mission {id}, revision {}, for {}: {}", found.revision, found.bee, found.title)
                })
                .unwrap_or_default()
        };
        let to = |bee: &Option<Name>| bee.as_deref().unwrap_or("every bee").to_owned();
        Some(match request {
            MissionApprove(protocol::MissionApprove { id, digest }) => {
                ("approval", format!("approved {} (digest {digest})", mission(id)))
            }
            MissionReject(protocol::MissionReject { id, reason, .. }) => {
                ("rejection", format!("rejected {} ({reason})", mission(id)))
            }
            MissionAdopt(protocol::MissionAdopt { id, digest }) => {
                let origin = self.ruche.mission(*id).map(|found| found.teinte.trace()).unwrap_or_default();
                ("adoption", format!("adopted {} (digest {digest}; {origin})", mission(id)))
            }
            TeinteAdopt(protocol::TeinteAdopt { bee, item, sha256 }) => {
                let horizon = self.horizon(bee).ok();
                let origin = horizon
                    .iter()
                    .flat_map(|horizon| horizon.items())
                    .find(|(found, _)| found == item)
                    .map(|(_, entry)| entry.teinte.trace());
                (
                    "adoption",
                    format!("adopted the {item} of {bee} (sha256 {sha256}; {})", origin.unwrap_or_default()),
                )
            }
            TeinteReset(protocol::TeinteReset { bee }) => ("reset", format!("reset {bee}")),
            TeinteTrust(protocol::TeinteTrust { rule, trusted }) => {
                ("host", format!("{} {rule}", if *trusted { "trusted" } else { "distrusted" }))
            }
            PhareAdd(protocol::PhareAdd { bee, text }) => ("phare", format!("sent to {}: {text}", to(bee))),
            PhareRemove(protocol::PhareRemove { id }) => {
                let phare = self.ruche.phare(*id).ok()?;
                ("phare", format!("withdrew from {}: {}", to(&phare.bee), phare.text))
            }
            EgressDecide(protocol::EgressDecide { id, decision }) => {
                let asked =
                    self.ruche.host_requests().unwrap_or_default().into_iter().find(|asked| asked.id == *id);
                (
                    "host",
                    asked
                        .map(|asked| format!("decided `{decision}` on {} for {}", asked.target, asked.bee))
                        .unwrap_or_default(),
                )
            }
            BeeAdd(protocol::BeeAdd { name, settings }) | BeeSet(protocol::BeeSet { name, settings }) => {
                ("host", format!("for {name}: {}", hosts(settings)?))
            }
            RoleGrant(protocol::RoleGrant { user, role }) => ("role", format!("made {user} {role}")),
            RoleRevoke(protocol::RoleRevoke { user }) => ("role", format!("took away the role of {user}")),
            SwarmletAdd(protocol::SwarmletAdd { name, source, terms }) => {
                let bees: Vec<_> = terms.grant.iter().map(Name::to_string).collect();
                let [hosts, secrets, bees] =
                    [&terms.allow, &terms.secrets, &bees].map(|list| list.join(", "));
                (
                    "swarmlet",
                    format!(
                        "added {name} (sha256 {}), with hosts [{hosts}], secrets [{secrets}] and bees [{bees}]",
                        crate::model::sceau::sha256(crate::base::text::normalise(source))
                    ),
                )
            }
            SwarmletRemove(protocol::SwarmletRemove { name }) => ("swarmlet", format!("removed {name}")),
            WorkflowSelect(protocol::WorkflowSelect { version }) => {
                ("workflow", format!("selected {version}"))
            }
            WorkflowRollback(protocol::WorkflowRollback { .. }) => {
                ("workflow", "went back to the release before".to_owned())
            }
            CoffreSet(protocol::CoffreSet { name, .. }) => ("coffre", format!("set {name}")),
            CoffreRemove(protocol::CoffreRemove { name }) => ("coffre", format!("removed {name}")),
            _ => return None,
        })
    }
}

/// Nothing, for a change that leaves its hosts alone.
fn hosts(BeeChange { allow, disallow, walls, .. }: &BeeChange) -> Option<String> {
    let lists = [
        ("allowed", allow),
        ("no longer allowed", disallow),
        ("denied", &walls.deny),
        ("no longer denied", &walls.undeny),
        ("added the presets", &walls.presets),
        ("dropped the presets", &walls.drop_presets),
    ];
    let listed = lists
        .iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(verb, list)| format!("{verb} {}", list.join(", ")));
    let switches = [("soft wall", walls.soft_wall), ("confidential", walls.confidential)];
    let parts: Vec<_> = listed
        .chain(switches.iter().filter_map(|(name, value)| Some(format!("{name} {}", (*value)?))))
        .collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}
