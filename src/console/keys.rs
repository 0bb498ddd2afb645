//! The one key table. Dispatch, the footer, the help and the manual's list all read it.

use crossterm::event::{KeyCode, KeyEvent};

use crate::protocol::{Decision, Order, Right};
use crate::screen::Key::{self, Char, Code, Ctrl};

/// What has the keyboard: a tab, or what is open over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Pane {
    Overview,
    Employees,
    Gateways,
    Bees,
    Cycles,
    Missions,
    Egress,
    Alerts,
    Workflows,
    Swarmlets,
    Log,
    Horizon,
    Review,
    Diff,
    Question,
    Archive,
    Journal,
    Nectar,
    Help,
    Form,
    Confirm,
    Quit,
}

use Pane::*;

pub const TABS: &[Pane] =
    &[Overview, Employees, Gateways, Bees, Cycles, Missions, Egress, Alerts, Workflows, Swarmlets];
const PAGES: &[Pane] = &[Log, Horizon, Review, Diff, Question, Archive, Journal, Nectar, Help];
const SCREENS: &[Pane] = &[
    Overview, Employees, Gateways, Bees, Cycles, Missions, Egress, Alerts, Workflows, Swarmlets, Log,
    Horizon, Review, Diff, Question, Archive, Journal, Nectar, Help,
];
const WITH_A_BEE: &[Pane] = &[Overview, Bees, Cycles, Missions, Log, Horizon];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Tab(Pane),
    NextTab(isize),
    Open,
    Back,
    Help,
    Quit,
    ShowHorizon,
    ShowNectar,
    ShowJournal,
    Decide(Decision),
    Adopt,
    AdoptItem,
    ResetBee,
    RunSwarmlet,
    Search,
    ShowDiff,
    Take,
    NextQuestion,
    Answer,
    ReviewNext,
    Approve,
    Reject,
    Retry,
    NewMission,
    NewPhare,
    RemovePhare,
    NewBee,
    EditBee,
    RemoveBee,
    Pause,
    PauseAll,
    SetKey,
    StopCycle,
    StopMission,
    Acknowledge,
    NewCell,
    VerifyCell,
    ToggleCell,
    Gateway(Order),
    Release(ReleaseAction),
    Submit,
    NextField(isize),
    Yes,
    LeaveRunning,
    StopSupervisor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReleaseAction {
    Select,
    RollBack,
    Collect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Rows(isize),
    Pages(isize),
    First,
    Last,
}

pub struct Binding {
    pub panes: &'static [Pane],
    pub keys: &'static [Key],
    pub action: Action,
    pub right: Right,
    /// For the footer; empty for a key that only the help lists.
    pub hint: &'static str,
    pub help: &'static str,
}

const fn bind(
    panes: &'static [Pane],
    keys: &'static [Key],
    action: Action,
    right: Right,
    hint: &'static str,
    help: &'static str,
) -> Binding {
    Binding { panes, keys, action, right, hint, help }
}

/// In the footer's order. No key needs AltGr or a dead key on an AZERTY keyboard.
#[rustfmt::skip]
pub const TABLE: &[Binding] = {
    use Right::{Intervene, Operate, Watch};
    use {Action as A, KeyCode as K, Motion as M};
    &[
        bind(&[Review], &[Char('a')], A::Approve, Operate, "approve", "Approve the mission, once its end has been on screen"),
        bind(&[Review], &[Char('A')], A::Adopt, Operate, "adopt", "Sign a tinted mission's words as your own, once its end has been on screen"),
        bind(&[Review], &[Char('d')], A::Reject, Operate, "reject", "Reject the mission, with a reason"),
        bind(&[Overview, Bees, Cycles, Alerts, Log], &[Char('r')], A::ReviewNext, Watch, "review", "Read the oldest mission that waits for approval"),
        bind(&[Overview, Bees, Cycles, Log], &[Char('a')], A::NextQuestion, Watch, "question", "Read the oldest question that waits for an answer"),
        bind(&[Question], &[Char('a'), Code(K::Enter)], A::Answer, Operate, "answer", "Answer the question"),
        bind(&[Missions, Review], &[Char('c')], A::ShowDiff, Watch, "changes", "Read the diff of the mission's branch"),
        bind(&[Diff], &[Char('t')], A::Take, Operate, "take the branch", "Put the branch in your repository, without merging it"),
        bind(&[Horizon], &[Char('/')], A::Search, Watch, "search", "Search the bee's archive"),
        bind(&[Missions], &[Code(K::Enter)], A::Open, Watch, "review", "Read the mission, its seal and its report"),
        bind(&[Overview, Gateways, Bees, Cycles, Swarmlets], &[Code(K::Enter)], A::Open, Watch, "log", "Open the log full screen"),
        bind(&[Review], &[Code(K::Enter)], A::Open, Watch, "log", "Open the log of its last cycle"),
        bind(&[Alerts], &[Char('a'), Code(K::Enter)], A::Acknowledge, Intervene, "acknowledge", "Acknowledge the alert, with a note"),
        bind(&[Egress], &[Char('o')], A::Decide(Decision::ThisCycle), Operate, "allow once", "Allow the host until its cycle ends"),
        bind(&[Egress], &[Char('a')], A::Decide(Decision::Always), Operate, "allow always", "Add the host to the bee's allow list"),
        bind(&[Egress], &[Char('d')], A::Decide(Decision::Deny), Operate, "deny", "Deny the host to the bee"),
        bind(&[Swarmlets], &[Char('r')], A::RunSwarmlet, Operate, "run", "Run the Swarmlet"),
        bind(&[Horizon], &[Char('A')], A::AdoptItem, Operate, "adopt", "Sign a tinted item as your own"),
        bind(WITH_A_BEE, &[Char('n')], A::NewMission, Operate, "mission", "Write a mission"),
        bind(WITH_A_BEE, &[Char('p')], A::NewPhare, Operate, "phare", "Send a Phare: a standing instruction"),
        bind(&[Horizon], &[Char('d')], A::RemovePhare, Operate, "withdraw a Phare", "Withdraw a Phare"),
        bind(&[Overview, Bees, Cycles, Log], &[Char('x')], A::StopCycle, Intervene, "stop", "Stop the cycle, and its mission"),
        bind(&[Missions, Review], &[Char('x')], A::StopMission, Operate, "stop", "Withdraw the mission, and stop its cycle"),
        bind(&[Missions, Review], &[Char('R')], A::Retry, Operate, "retry", "Propose a mission that has ended again"),
        bind(&[Overview, Bees], &[Char('b')], A::NewBee, Operate, "add bee", "Add a bee and its key"),
        bind(&[Overview, Bees, Cycles, Log], &[Char('h')], A::ShowHorizon, Watch, "horizon", "Read the bee's Horizon: its memory"),
        bind(&[Overview, Bees], &[Char(' ')], A::Pause, Intervene, "pause/resume", "Pause the bee; or end its pause, rest or sleep"),
        bind(TABS, &[Char('$')], A::ShowNectar, Watch, "spending", "Show the spending by bee, mission and day"),
        bind(TABS, &[Char('J')], A::ShowJournal, Watch, "journal", "Read the journal"),
        bind(&[Overview, Bees], &[Char('P')], A::PauseAll, Intervene, "", "Pause or resume every bee"),
        bind(&[Bees], &[Char('e')], A::EditBee, Operate, "edit", "Change the bee's hosts or model"),
        bind(&[Bees], &[Char('R')], A::ResetBee, Operate, "reset", "Clear the bee's Teinte, with all that bears it"),
        bind(&[Bees], &[Char('D')], A::RemoveBee, Operate, "remove", "Remove the bee"),
        bind(&[Overview, Bees, Missions, Review], &[Char('K')], A::SetKey, Operate, "", "Put a key in the Coffre"),
        bind(&[Employees], &[Char('a')], A::NewCell, Operate, "add", "Add an employee, through sudo"),
        bind(&[Employees], &[Char('v')], A::VerifyCell, Operate, "verify", "Run the Cell's checks, through sudo"),
        bind(&[Employees], &[Char('D')], A::ToggleCell, Operate, "disable/enable", "Shut a leaver out, or let them back, through sudo"),
        bind(&[Employees, Gateways], &[Char('R')], A::Gateway(Order::Restart), Intervene, "restart", "Restart the Gateway"),
        bind(&[Employees, Gateways], &[Char('s')], A::Gateway(Order::Start), Operate, "start", "Start the Gateway"),
        bind(&[Employees, Gateways], &[Char('x')], A::Gateway(Order::Stop), Operate, "stop", "Stop the Gateway"),
        bind(&[Workflows], &[Char('s')], A::Release(ReleaseAction::Select), Operate, "select", "Select the release"),
        bind(&[Workflows], &[Char('u')], A::Release(ReleaseAction::RollBack), Operate, "roll back", "Go back to the release that was selected before"),
        bind(&[Workflows], &[Char('D')], A::Release(ReleaseAction::Collect), Operate, "remove unused", "Remove the releases that nobody uses"),
        bind(&[Form], &[Ctrl('s')], A::Submit, Watch, "send", "Send the form; Enter does too, in a last field of one line"),
        bind(&[Form], &[Code(K::Tab)], A::NextField(1), Watch, "next field", "Go to the next field"),
        bind(&[Form], &[Code(K::BackTab)], A::NextField(-1), Watch, "", "Go to the previous field"),
        bind(&[Form], &[Code(K::Esc), Ctrl('c')], A::Back, Watch, "close", "Close the form; a mission or Phare is kept as a draft"),
        bind(&[Confirm], &[Char('y')], A::Yes, Watch, "yes", "Confirm"),
        bind(&[Quit], &[Char('l'), Code(K::Enter)], A::LeaveRunning, Watch, "leave it running", "Quit, and leave the supervisor running"),
        bind(&[Quit], &[Char('s')], A::StopSupervisor, Watch, "stop it", "Quit, and stop the supervisor"),
        bind(&[Confirm, Quit], &[Code(K::Esc), Char('n'), Ctrl('c')], A::Back, Watch, "cancel", "Cancel"),
        bind(SCREENS, &[Char('j'), Code(K::Down)], A::Move(M::Rows(1)), Watch, "", "Down"),
        bind(SCREENS, &[Char('k'), Code(K::Up)], A::Move(M::Rows(-1)), Watch, "", "Up"),
        bind(SCREENS, &[Code(K::PageDown), Ctrl('f')], A::Move(M::Pages(1)), Watch, "", "Down a page"),
        bind(SCREENS, &[Code(K::PageUp), Ctrl('b')], A::Move(M::Pages(-1)), Watch, "", "Up a page"),
        bind(SCREENS, &[Char('g'), Code(K::Home)], A::Move(M::First), Watch, "", "To the start"),
        bind(SCREENS, &[Char('G'), Code(K::End)], A::Move(M::Last), Watch, "", "To the end; in a log, follow it"),
        bind(SCREENS, &[Char('1')], A::Tab(Overview), Watch, "", "Overview"),
        bind(SCREENS, &[Char('2')], A::Tab(Employees), Watch, "", "Employees"),
        bind(SCREENS, &[Char('3')], A::Tab(Gateways), Watch, "", "Gateways"),
        bind(SCREENS, &[Char('4')], A::Tab(Bees), Watch, "", "Bees"),
        bind(SCREENS, &[Char('5')], A::Tab(Cycles), Watch, "", "Cycles"),
        bind(SCREENS, &[Char('6')], A::Tab(Missions), Watch, "", "Missions"),
        bind(SCREENS, &[Char('7')], A::Tab(Egress), Watch, "", "Egress"),
        bind(SCREENS, &[Char('8')], A::Tab(Alerts), Watch, "", "Alerts"),
        bind(SCREENS, &[Char('9')], A::Tab(Workflows), Watch, "", "Workflows"),
        bind(SCREENS, &[Char('0')], A::Tab(Swarmlets), Watch, "", "Swarmlets"),
        bind(TABS, &[Code(K::Tab), Code(K::Right)], A::NextTab(1), Watch, "", "Next tab"),
        bind(TABS, &[Code(K::BackTab), Code(K::Left)], A::NextTab(-1), Watch, "", "Previous tab"),
        bind(&[Overview], &[Code(K::Esc)], A::Back, Watch, "", "Follow the newest cycle again"),
        bind(PAGES, &[Code(K::Esc), Char('q')], A::Back, Watch, "back", "Go back"),
        bind(TABS, &[Char('q')], A::Quit, Watch, "quit", "Quit"),
        bind(SCREENS, &[Ctrl('c')], A::Quit, Watch, "", "Quit"),
        bind(SCREENS, &[Char('?')], A::Help, Watch, "help", "Show or hide the keys"),
    ]
};

pub fn of(pane: Pane) -> impl Iterator<Item = &'static Binding> {
    TABLE.iter().filter(move |binding| binding.panes.contains(&pane))
}

pub fn find(pane: Pane, event: KeyEvent) -> Option<&'static Binding> {
    of(pane).find(|binding| binding.keys.iter().any(|key| key.matches(event)))
}

/// The first key of an action, for a sentence that names it.
pub fn key(action: Action) -> String {
    TABLE
        .iter()
        .find(|binding| binding.action == action)
        .map(|binding| binding.keys[0].to_string())
        .unwrap_or_default()
}

impl Binding {
    pub fn key_names(&self) -> String {
        self.keys.iter().map(Key::to_string).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Role;

    #[test]
    fn no_key_has_two_meanings_in_one_pane() {
        for pane in SCREENS.iter().chain(&[Form, Confirm, Quit]) {
            let keys: Vec<_> = of(*pane).flat_map(|binding| binding.keys).collect();
            assert!(keys.iter().enumerate().all(|(at, key)| !keys[..at].contains(key)), "{pane}: {keys:?}");
        }
    }

    #[test]
    fn the_manual_lists_the_table() {
        let row = |binding: &Binding| {
            let panes = match binding.panes {
                SCREENS => "anywhere".to_owned(),
                TABS => "any tab".to_owned(),
                panes => panes.iter().map(Pane::to_string).collect::<Vec<_>>().join(", "),
            };
            let on_call = if Role::OnCall.may(binding.right, false) { "yes" } else { "no" };
            format!(
                "| `{}` | {} | {panes} | {on_call} |\n",
                binding.key_names().replace(' ', "` `"),
                binding.help
            )
        };
        let table: String = TABLE.iter().map(row).collect();
        assert!(
            include_str!("../../docs/console.md").contains(&table),
            "docs/console.md should hold:\n{table}"
        );
    }
}
