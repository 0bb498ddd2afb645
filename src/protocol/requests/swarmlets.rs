//! Requests about Swarmlets.

use crate::base::name::Name;
use crate::model::records::{RunResult, Swarmlet, SwarmletTerms};
use crate::protocol::call::{Audit, Change, request};

request! { SwarmletAdd { name: Name, source: String, #[serde(default)] terms: SwarmletTerms } -> (), needs Operate }

impl Change for SwarmletAdd {
    fn audit(&self, sha256: &str) -> Audit {
        let Self { name, terms, .. } = self;
        let bees: Vec<_> = terms.grant.iter().map(Name::to_string).collect();
        let [hosts, secrets, bees] = [&terms.allow, &terms.secrets, &bees].map(|list| list.join(", "));
        let schedule = terms.schedule.as_ref().map(|times| format!(", at `{times}`")).unwrap_or_default();
        Audit::new(
            "swarmlet",
            format!(
                "added {name} (sha256 {sha256}), with hosts [{hosts}], secrets [{secrets}] and bees [{bees}]{schedule}"
            ),
        )
    }
}

request! { SwarmletList -> Vec<Swarmlet>, needs Watch }

request! {
    /// Answers once the run has ended.
    SwarmletRun {
        name: Name,
        #[serde(default)]
        input: serde_json::Value,
        #[serde(default)]
        public: bool,
    } -> RunResult, needs Operate
}

impl Change for SwarmletRun {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("swarmlet", format!("ran {}", self.name))
    }
}

request! { SwarmletStop { name: Name } -> (), needs Intervene }

impl Change for SwarmletStop {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("stop", format!("stopped the Swarmlet {}", self.name))
    }
}

request! { SwarmletRemove { name: Name } -> (), needs Operate }

impl Change for SwarmletRemove {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("swarmlet", format!("removed {}", self.name))
    }
}
