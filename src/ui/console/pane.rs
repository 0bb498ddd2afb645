//! What can have the keyboard: a tab, or what is open over it.

use crate::base::language::tr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pane {
    Inbox,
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
    Alert,
    Request,
    Details,
    Help,
    Form,
    Prompt,
    Confirm,
    Quit,
}

use Pane::*;

/// The tabs, then the pages.
pub const SCREENS: &[Pane] = &[
    Inbox, Overview, Employees, Gateways, Bees, Cycles, Missions, Egress, Alerts, Workflows, Swarmlets, Log,
    Horizon, Review, Diff, Question, Archive, Journal, Nectar, Alert, Request, Details, Help,
];
pub const TABS: &[Pane] = SCREENS.split_at(11).0;
pub const PAGES: &[Pane] = SCREENS.split_at(11).1;
pub const DIALOGS: &[Pane] = &[Form, Prompt, Confirm, Quit];

impl Pane {
    pub fn name(self) -> &'static str {
        match self {
            Inbox => tr("Inbox", "À traiter"),
            Overview => tr("Overview", "Accueil"),
            Employees => tr("Employees", "Employés"),
            Gateways => "Gateways",
            Bees => tr("Bees", "Abeilles"),
            Cycles => "Cycles",
            Missions => "Missions",
            Egress => tr("Egress", "Sorties"),
            Alerts => tr("Alerts", "Alertes"),
            Workflows => "Workflows",
            Swarmlets => "Swarmlets",
            Log => "Log",
            Horizon => "Horizon",
            Review => tr("Review", "Relecture"),
            Diff => "Diff",
            Question => "Question",
            Archive => "Archive",
            Journal => "Journal",
            Nectar => "Nectar",
            Alert => tr("Alert", "Alerte"),
            Request => tr("Request", "Demande"),
            Details => tr("Details", "Détails"),
            Help => tr("Help", "Aide"),
            Form => tr("Form", "Formulaire"),
            Prompt => tr("Prompt", "Saisie"),
            Confirm => tr("Confirm", "Confirmer"),
            Quit => tr("Quit", "Quitter"),
        }
    }

    /// The tab whose list this one shows: two tabs that show the same rows share their pick, filter and order.
    pub fn list(self) -> Self {
        match self {
            Overview => Bees,
            Gateways => Employees,
            tab => tab,
        }
    }
}
