//! A real ruche in a temporary folder, with a clock that the test moves and no socket, task or enclos.

use jiff::{SignedDuration, Timestamp};
use tempfile::TempDir;

use super::egress::Egress;
use super::events::CycleEnd;
use super::mailbox::Mailbox;
use crate::base::name::Name;
use crate::brain::BrainKind;
use crate::model::author::Author;
use crate::model::ids::{CycleId, MissionId};
use crate::model::mission::{Attachments, Draft, Overrides};
use crate::model::teinte::Teinte;
use crate::protocol::{Bee, BeeSettings, CycleState, Mission, Role};
use crate::ruche::{CycleResults, Ending, Layout, Ruche};

pub struct Fixture {
    pub ruche: Ruche,
    pub egress: Egress,
    _folder: TempDir,
}

impl Fixture {
    pub fn with_bees(names: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("ruche");
        Ruche::init(&root, &folder.path().join("keys")).unwrap();
        let ruche = Ruche::open(Layout::at(&root).unwrap()).unwrap();
        ruche.db.set_time("2030-01-01T00:00:00Z".parse().unwrap());
        for name in names {
            ruche.bees().add(&name.parse().unwrap(), &BeeSettings::new(BrainKind::COMMAND.into())).unwrap();
        }
        Self { ruche, egress: Egress::new(Mailbox::new(drop)), _folder: folder }
    }

    pub fn operatrice() -> Author {
        Author::person(Role::Operatrice, "ops")
    }

    pub fn now(&self) -> Timestamp {
        self.ruche.db.now()
    }

    pub fn pass_seconds(&self, seconds: i64) {
        self.ruche.db.set_time(self.now() + SignedDuration::from_secs(seconds));
    }

    pub fn bee(&self, name: &str) -> Bee {
        self.ruche.bees().get(&name.parse().unwrap()).unwrap()
    }

    pub fn mission(&self, id: MissionId) -> Mission {
        self.ruche.missions().get(id).unwrap()
    }

    /// An approved mission, with these lines of front matter.
    pub fn approve(&self, bee: &str, front_matter: &str) -> MissionId {
        let bee: Name = bee.parse().unwrap();
        let draft = Draft::parse(&format!("+++\n{front_matter}\n+++\nWork."), Overrides::default()).unwrap();
        let missions = self.ruche.missions();
        let mission = missions
            .propose(&bee, &draft, &Attachments::default(), Teinte::NONE, &Self::operatrice())
            .unwrap();
        missions.approve(&mission, &Self::operatrice()).unwrap();
        mission.id
    }

    pub fn begin(&self, id: MissionId) -> CycleId {
        let mission = self.mission(id);
        self.ruche
            .cycles()
            .begin(&self.ruche.approvals().verify_launch(&mission).unwrap(), mission.round)
            .unwrap()
    }

    /// The end of a cycle that changed nothing.
    pub fn end(cycle: CycleId, state: CycleState) -> CycleEnd {
        CycleEnd {
            cycle,
            ending: Ending { state, reason: None, report: "Nothing new.".to_owned(), finished: false },
            cycle_results: CycleResults::default(),
            stop_reason: None,
            teinte: Teinte::NONE,
            awaits_answer: false,
            carnet_revision: 0,
            log: None,
        }
    }

    pub fn fly(&self, id: MissionId, state: CycleState) {
        super::cycle::finish(&self.ruche, &self.egress, &Self::end(self.begin(id), state)).unwrap();
    }

    pub fn alerts(&self) -> String {
        self.ruche
            .alerts()
            .open()
            .unwrap()
            .iter()
            .map(|alert| format!("{}: {}\n", alert.subject, alert.message))
            .collect()
    }
}
