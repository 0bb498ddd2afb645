//! All that a key or a command of the palette can ask for.

use crate::protocol::{Decision, Order};
use crate::ui::console::pane::Pane;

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
    StopSwarmlet,
    SearchArchive,
    Palette,
    Filter,
    Sort,
    ReverseSort,
    Zoom,
    Describe,
    ShowMergedLog,
    Search,
    /// In a search, backwards or not. Likewise `NextTrouble`.
    NextMatch(bool),
    NextTrouble(bool),
    PauseLog,
    Toggle(Toggle),
    Shift(isize),
    Copy,
    Save,
    Accept,
    Choose(isize),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toggle {
    Wrap,
    Times,
    Fold,
}
