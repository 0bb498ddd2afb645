//! Requests about a bee's Horizon, its Phares and its questions.

use std::collections::BTreeMap;

use crate::base::name::Name;
use crate::model::ids::{MissionId, PhareId, QuestionId};
use crate::model::records::{Found, Horizon, Phare, Question};
use crate::protocol::call::{Audit, Change, request};

request! {
    /// With neither a bee nor a mission, it goes to every bee.
    PhareAdd {
        bee: Option<Name>,
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        mission: Option<MissionId>,
    } -> Phare, needs Operate
}

impl Change for PhareAdd {
    fn audit(&self, _: &str) -> Audit {
        let mission = self.mission.map(|id| format!("mission {id}"));
        let to = mission.as_deref().or(self.bee.as_deref()).unwrap_or("every bee");
        Audit::new("phare", format!("sent to {to}: {}", self.text))
    }
}

request! { PhareList -> Vec<Phare>, needs Watch }

request! { PhareRemove { id: PhareId } -> (), needs Operate }

impl Change for PhareRemove {
    fn audit(&self, bee_and_text: &str) -> Audit {
        Audit::new("phare", format!("withdrew from {bee_and_text}"))
    }
}

request! { HorizonShow { bee: Name } -> Horizon, needs Watch }

request! { HorizonSearch { bee: Name, words: String } -> Vec<Found>, needs Watch }

request! {
    /// For `horizon` or `carnet`, the number of the last revision whose seal holds, which becomes current again.
    HorizonRestore { bee: Name } -> BTreeMap<String, u32>, needs Operate
}

impl Change for HorizonRestore {
    fn audit(&self, revisions: &str) -> Audit {
        Audit::new("memory", format!("took the memory of {} back: {revisions}", self.bee))
    }
}

request! {
    /// Newest first, with ids under `before`.
    QuestionList { before: Option<QuestionId> } -> Vec<Question>, needs Watch
}

request! { QuestionAnswer { id: QuestionId, text: String } -> (), needs Operate }

impl Change for QuestionAnswer {
    fn audit(&self, bee: &str) -> Audit {
        Audit::new("answer", format!("answered question {} of {bee}: {}", self.id, self.text))
    }
}
