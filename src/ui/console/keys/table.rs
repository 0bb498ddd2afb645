//! The one key table. Dispatch, the footer, the help, the palette and the manual's list all read it.

use crossterm::event::KeyCode;

use super::action::{Action, Motion, ReleaseAction, Toggle};
use crate::base::language::Words;
use crate::protocol::{Decision, Order, Right};
use crate::ui::console::pane::Pane::{self, *};
use crate::ui::console::pane::{PAGES, SCREENS, TABS};
use crate::ui::kit::Key::{self, Char, Code, Ctrl};

const SEARCHED: &[Pane] = &[Log, Review, Diff, Archive, Journal, Nectar, Details, Help];

pub struct Binding {
    /// In the palette, and in a user's `[keys]`.
    pub name: &'static str,
    pub panes: &'static [Pane],
    pub default_keys: &'static [Key],
    pub action: Action,
    pub right: Right,
    /// For the footer.
    pub hint: Option<Words>,
    pub help: Words,
}

const fn bind(
    name: &'static str,
    panes: &'static [Pane],
    default_keys: &'static [Key],
    action: Action,
    right: Right,
) -> Binding {
    Binding { name, panes, default_keys, action, right, hint: None, help: Words("", "") }
}

impl Binding {
    const fn hint(self, english: &'static str, french: &'static str) -> Self {
        Self { hint: Some(Words(english, french)), ..self }
    }

    const fn help(self, english: &'static str, french: &'static str) -> Self {
        Self { help: Words(english, french), ..self }
    }
}

/// In the footer's order. No key needs AltGr or a dead key on an AZERTY keyboard.
#[rustfmt::skip]
pub const TABLE: &[Binding] = {
    use Right::{Intervene, Operate, Watch};
    use {Action as A, KeyCode as K, Motion as M};
    &[
        bind("approve", &[Review], &[Char('a')], A::Approve, Operate).hint("approve", "approuver")
            .help("Approve the mission, once its end has been on screen", "Approuver la mission, une fois sa fin affichée"),
        bind("adopt", &[Review], &[Char('A')], A::Adopt, Operate).hint("adopt", "adopter")
            .help("Sign a tinted mission's words as your own, once its end has been on screen", "Signer comme vôtre le texte d'une mission teintée, une fois sa fin affichée"),
        bind("reject", &[Review], &[Char('d')], A::Reject, Operate).hint("reject", "rejeter")
            .help("Reject the mission, with a reason", "Rejeter la mission, avec un motif"),
        bind("review", &[Overview, Bees, Cycles, Alerts, Log], &[Char('r')], A::ReviewNext, Watch).hint("review", "relire")
            .help("Read the oldest mission that waits for approval", "Lire la plus ancienne mission à approuver"),
        bind("question", &[Overview, Bees, Cycles, Log], &[Char('a')], A::NextQuestion, Watch).hint("question", "question")
            .help("Read the oldest question that waits for an answer", "Lire la plus ancienne question sans réponse"),
        bind("answer", &[Question], &[Char('a'), Code(K::Enter)], A::Answer, Operate).hint("answer", "répondre")
            .help("Answer the question", "Répondre à la question"),
        bind("changes", &[Missions, Review], &[Char('c')], A::ShowDiff, Watch).hint("changes", "diff")
            .help("Read the diff of the mission's branch", "Lire le diff de la branche de la mission"),
        bind("take", &[Diff], &[Char('t')], A::Take, Operate).hint("take the branch", "prendre la branche")
            .help("Put the branch in your repository, without merging it", "Mettre la branche dans votre dépôt, sans la fusionner"),
        bind("archive", &[Horizon], &[Char('/')], A::SearchArchive, Watch).hint("search", "chercher")
            .help("Search the bee's archive", "Chercher dans l'archive de l'abeille"),
        bind("open", &[Inbox, Employees, Missions, Egress, Alerts, Workflows], &[Code(K::Enter)], A::Open, Watch).hint("open", "ouvrir")
            .help("Open the row full screen", "Ouvrir la ligne en plein écran"),
        bind("log", &[Overview, Gateways, Bees, Cycles, Swarmlets, Review], &[Code(K::Enter)], A::Open, Watch).hint("log", "log")
            .help("Open the log full screen", "Ouvrir le log en plein écran"),
        bind("subject", &[Alert], &[Code(K::Enter)], A::Open, Watch).hint("look into it", "examiner")
            .help("Open the alert's mission, or the log of its bee, Gateway or Swarmlet", "Ouvrir la mission de l'alerte, ou le log de son abeille, Gateway ou Swarmlet"),
        bind("acknowledge", &[Alerts, Alert], &[Char('a')], A::Acknowledge, Intervene).hint("acknowledge", "acquitter")
            .help("Acknowledge the alert, with a note", "Acquitter l'alerte, avec une note"),
        bind("allow-once", &[Egress, Request], &[Char('o')], A::Decide(Decision::ThisCycle), Operate).hint("allow once", "une fois")
            .help("Allow the host until its cycle ends", "Permettre l'hôte jusqu'à la fin de son cycle"),
        bind("allow", &[Egress, Request], &[Char('a')], A::Decide(Decision::Always), Operate).hint("allow always", "toujours")
            .help("Add the host to the bee's allow list", "Ajouter l'hôte à ceux que l'abeille peut joindre"),
        bind("deny", &[Egress, Request], &[Char('d')], A::Decide(Decision::Deny), Operate).hint("deny", "refuser")
            .help("Deny the host to the bee", "Refuser l'hôte à l'abeille"),
        bind("run", &[Swarmlets], &[Char('r')], A::RunSwarmlet, Operate).hint("run", "lancer")
            .help("Run the Swarmlet", "Lancer le Swarmlet"),
        bind("stop-swarmlet", &[Swarmlets], &[Char('x')], A::StopSwarmlet, Intervene).hint("stop", "arrêter")
            .help("Stop the Swarmlet's runs", "Arrêter les exécutions du Swarmlet"),
        bind("adopt-item", &[Horizon], &[Char('A')], A::AdoptItem, Operate).hint("adopt", "adopter")
            .help("Sign a tinted item as your own", "Signer comme vôtre un élément teinté"),
        bind("search", SEARCHED, &[Char('/')], A::Search, Watch).hint("search", "chercher")
            .help("Search the page, or the whole log on disk", "Chercher dans la page, ou dans tout le log sur disque"),
        bind("next", SEARCHED, &[Char('n')], A::NextMatch(false), Watch).hint("next", "suivant")
            .help("Go to the next match", "Aller au résultat suivant"),
        bind("previous", SEARCHED, &[Char('N')], A::NextMatch(true), Watch).hint("previous", "précédent")
            .help("Go to the previous match", "Aller au résultat précédent"),
        bind("next-error", &[Log], &[Char('e')], A::NextTrouble(false), Watch).hint("error", "erreur")
            .help("Go to the next error, refusal or line of standard error", "Aller à l'erreur ou au refus suivant"),
        bind("previous-error", &[Log], &[Char('E')], A::NextTrouble(true), Watch)
            .help("Go to the previous one", "Aller à l'erreur ou au refus précédent"),
        bind("pause-log", &[Log], &[Char(' ')], A::PauseLog, Watch).hint("pause", "pause")
            .help("Hold the log still, or follow it again", "Figer le log, ou le suivre à nouveau"),
        bind("wrap", &[Log], &[Char('w')], A::Toggle(Toggle::Wrap), Watch).hint("wrap", "replier")
            .help("Wrap long lines, or cut them", "Replier les longues lignes, ou les couper"),
        bind("fold", &[Log], &[Char('f')], A::Toggle(Toggle::Fold), Watch).hint("tools", "outils")
            .help("Show or fold the output of tools", "Montrer ou réduire la sortie des outils"),
        bind("times", &[Log], &[Char('t')], A::Toggle(Toggle::Times), Watch).hint("times", "heures")
            .help("Show or hide the time stamps", "Montrer ou cacher les heures"),
        bind("right", &[Log], &[Code(K::Right)], A::Shift(1), Watch)
            .help("Scroll cut lines to the right", "Faire défiler les lignes coupées vers la droite"),
        bind("left", &[Log], &[Code(K::Left)], A::Shift(-1), Watch)
            .help("Scroll them back", "Les faire défiler vers la gauche"),
        bind("mission", &[Overview, Bees, Cycles, Missions, Horizon], &[Char('n')], A::NewMission, Operate).hint("mission", "mission")
            .help("Write a mission", "Écrire une mission"),
        bind("phare", &[Overview, Bees, Cycles, Missions, Log, Horizon], &[Char('p')], A::NewPhare, Operate).hint("phare", "phare")
            .help("Send a Phare: a standing instruction", "Envoyer un Phare : une consigne permanente"),
        bind("withdraw-phare", &[Horizon], &[Char('d')], A::RemovePhare, Operate).hint("withdraw a Phare", "retirer un Phare")
            .help("Withdraw a Phare", "Retirer un Phare"),
        bind("stop-cycle", &[Overview, Bees, Cycles, Log], &[Char('x')], A::StopCycle, Intervene).hint("stop", "arrêter")
            .help("Stop the cycle, and its mission", "Arrêter le cycle, et sa mission"),
        bind("stop-mission", &[Missions, Review], &[Char('x')], A::StopMission, Operate).hint("stop", "arrêter")
            .help("Withdraw the mission, and stop its cycle", "Retirer la mission, et arrêter son cycle"),
        bind("retry", &[Missions, Review], &[Char('R')], A::Retry, Operate).hint("retry", "relancer")
            .help("Propose a mission that has ended again", "Proposer à nouveau une mission terminée"),
        bind("copy", &[Log, Horizon, Diff, Question, Archive, Journal, Nectar, Alert, Request, Details], &[Char('c')], A::Copy, Watch).hint("copy", "copier")
            .help("Copy the page, or the log's lines on screen, to your own clipboard", "Copier la page, ou les lignes du log à l'écran, dans votre presse-papiers"),
        bind("save", &[Log], &[Char('s'), Ctrl('s')], A::Save, Watch).hint("save", "enregistrer")
            .help("Save the whole log in ~/opencomb-logs", "Enregistrer tout le log dans ~/opencomb-logs"),
        bind("add-bee", &[Overview, Bees], &[Char('b')], A::NewBee, Operate).hint("add bee", "ajouter")
            .help("Add a bee and its key", "Ajouter une abeille et sa clé"),
        bind("horizon", &[Overview, Bees, Cycles, Log], &[Char('h')], A::ShowHorizon, Watch).hint("horizon", "horizon")
            .help("Read the bee's Horizon: its memory", "Lire l'Horizon de l'abeille : sa mémoire"),
        bind("pause", &[Overview, Bees], &[Char(' ')], A::Pause, Intervene).hint("pause/resume", "pause/reprise")
            .help("Pause the bee; or end its pause, rest or sleep", "Mettre l'abeille en pause ; ou finir sa pause, son repos, son sommeil"),
        bind("pause-all", &[Overview, Bees], &[Char('P')], A::PauseAll, Intervene)
            .help("Pause or resume every bee", "Mettre en pause ou relancer toutes les abeilles"),
        bind("edit-bee", &[Bees], &[Char('e')], A::EditBee, Operate).hint("edit", "modifier")
            .help("Change the bee's hosts or model", "Changer les hôtes ou le modèle de l'abeille"),
        bind("reset-bee", &[Bees], &[Char('R')], A::ResetBee, Operate).hint("reset", "purger")
            .help("Clear the bee's Teinte, with all that bears it", "Effacer la Teinte de l'abeille, avec tout ce qui la porte"),
        bind("remove-bee", &[Bees], &[Char('D')], A::RemoveBee, Operate).hint("remove", "supprimer")
            .help("Remove the bee", "Supprimer l'abeille"),
        bind("key", &[Overview, Bees, Missions, Review], &[Char('K')], A::SetKey, Operate)
            .help("Put a key in the Coffre", "Mettre une clé au Coffre"),
        bind("add-employee", &[Employees], &[Char('a')], A::NewCell, Operate).hint("add", "ajouter")
            .help("Add an employee, through sudo", "Ajouter un employé, par sudo"),
        bind("verify", &[Employees], &[Char('v')], A::VerifyCell, Operate).hint("verify", "vérifier")
            .help("Run the Cell's checks, through sudo", "Lancer les contrôles de la Cell, par sudo"),
        bind("disable", &[Employees], &[Char('D')], A::ToggleCell, Operate).hint("disable/enable", "fermer/rouvrir")
            .help("Shut a leaver out, or let them back, through sudo", "Fermer l'accès d'un partant, ou le rouvrir, par sudo"),
        bind("restart-gateway", &[Employees, Gateways], &[Char('R')], A::Gateway(Order::Restart), Intervene).hint("restart", "redémarrer")
            .help("Restart the Gateway", "Redémarrer la Gateway"),
        bind("start-gateway", &[Employees, Gateways], &[Char('s')], A::Gateway(Order::Start), Operate).hint("start", "démarrer")
            .help("Start the Gateway", "Démarrer la Gateway"),
        bind("stop-gateway", &[Employees, Gateways], &[Char('x')], A::Gateway(Order::Stop), Operate).hint("stop", "arrêter")
            .help("Stop the Gateway", "Arrêter la Gateway"),
        bind("select", &[Workflows], &[Char('s')], A::Release(ReleaseAction::Select), Operate).hint("select", "choisir")
            .help("Select the release", "Choisir la version"),
        bind("roll-back", &[Workflows], &[Char('u')], A::Release(ReleaseAction::RollBack), Operate).hint("roll back", "revenir")
            .help("Go back to the release that was selected before", "Revenir à la version choisie avant"),
        bind("remove-unused", &[Workflows], &[Char('D')], A::Release(ReleaseAction::Collect), Operate).hint("remove unused", "nettoyer")
            .help("Remove the releases that nobody uses", "Supprimer les versions que personne n'utilise"),
        bind("filter", TABS, &[Char('/')], A::Filter, Watch).hint("filter", "filtrer")
            .help("Keep the rows that hold every word; !word drops those that hold it", "Garder les lignes qui ont chaque mot ; !mot écarte celles qui l'ont"),
        bind("describe", &[Overview, Gateways, Bees, Swarmlets], &[Char('d')], A::Describe, Watch).hint("details", "détails")
            .help("Read all that is known of the row", "Lire tout ce qui est connu de la ligne"),
        bind("sort", TABS, &[Char('S')], A::Sort, Watch).hint("sort", "trier")
            .help("Sort by the next column", "Trier par la colonne suivante"),
        bind("reverse", TABS, &[Char('I')], A::ReverseSort, Watch)
            .help("Invert the order", "Inverser l'ordre"),
        bind("zoom", TABS, &[Char('z')], A::Zoom, Watch).hint("zoom", "zoom")
            .help("Give the whole screen to the list, then to what is under it", "Donner tout l'écran à la liste, puis à ce qui est dessous"),
        bind("merged-log", TABS, &[Char('m')], A::ShowMergedLog, Watch).hint("all logs", "tous les logs")
            .help("Follow every bee's log, merged", "Suivre les logs de toutes les abeilles, mêlés"),
        bind("spending", TABS, &[Char('$')], A::ShowNectar, Watch).hint("spending", "dépenses")
            .help("Show the spending by bee, mission and day", "Montrer les dépenses par abeille, mission et jour"),
        bind("journal", TABS, &[Char('J')], A::ShowJournal, Watch).hint("journal", "journal")
            .help("Read the journal", "Lire le journal"),
        bind("send", &[Form], &[Ctrl('s')], A::Submit, Watch).hint("send", "envoyer")
            .help("Send the form; Enter does too, in a last field of one line", "Envoyer le formulaire ; Entrée aussi, dans un dernier champ d'une ligne"),
        bind("next-field", &[Form], &[Code(K::Tab)], A::NextField(1), Watch).hint("next field", "champ suivant")
            .help("Go to the next field", "Aller au champ suivant"),
        bind("previous-field", &[Form], &[Code(K::BackTab)], A::NextField(-1), Watch)
            .help("Go to the previous field", "Aller au champ précédent"),
        bind("accept", &[Prompt], &[Code(K::Enter)], A::Accept, Watch).hint("go", "valider")
            .help("Run the command, search, or keep the filter", "Lancer la commande, chercher, ou garder le filtre"),
        bind("next-choice", &[Prompt], &[Code(K::Down), Code(K::Tab), Ctrl('n')], A::Choose(1), Watch)
            .help("Choose the next command or row", "Choisir la commande ou la ligne suivante"),
        bind("previous-choice", &[Prompt], &[Code(K::Up), Code(K::BackTab), Ctrl('p')], A::Choose(-1), Watch)
            .help("Choose the previous one", "Choisir la précédente"),
        bind("close", &[Form, Prompt], &[Code(K::Esc), Ctrl('c')], A::Back, Watch).hint("close", "fermer")
            .help("Close it; a mission or Phare is kept as a draft", "Fermer ; une mission ou un Phare reste en brouillon"),
        bind("yes", &[Confirm], &[Char('y')], A::Yes, Watch).hint("yes", "oui")
            .help("Confirm", "Confirmer"),
        bind("leave-running", &[Quit], &[Char('l'), Code(K::Enter)], A::LeaveRunning, Watch).hint("leave it running", "le laisser tourner")
            .help("Quit, and leave the supervisor running", "Quitter, et laisser tourner le superviseur"),
        bind("stop-supervisor", &[Quit], &[Char('s')], A::StopSupervisor, Watch).hint("stop it", "l'arrêter")
            .help("Quit, and stop the supervisor", "Quitter, et arrêter le superviseur"),
        bind("cancel", &[Confirm, Quit], &[Code(K::Esc), Char('n'), Ctrl('c')], A::Back, Watch).hint("cancel", "annuler")
            .help("Cancel", "Annuler"),
        bind("down", SCREENS, &[Char('j'), Code(K::Down)], A::Move(M::Rows(1)), Watch)
            .help("Down", "Descendre"),
        bind("up", SCREENS, &[Char('k'), Code(K::Up)], A::Move(M::Rows(-1)), Watch)
            .help("Up", "Monter"),
        bind("page-down", SCREENS, &[Code(K::PageDown), Ctrl('f')], A::Move(M::Pages(1)), Watch)
            .help("Down a page", "Descendre d'une page"),
        bind("page-up", SCREENS, &[Code(K::PageUp), Ctrl('b')], A::Move(M::Pages(-1)), Watch)
            .help("Up a page", "Monter d'une page"),
        bind("first", SCREENS, &[Char('g'), Code(K::Home)], A::Move(M::First), Watch)
            .help("To the start", "Aller au début"),
        bind("last", SCREENS, &[Char('G'), Code(K::End)], A::Move(M::Last), Watch)
            .help("To the end; in a log, follow it", "Aller à la fin ; dans un log, le suivre"),
        bind("inbox", SCREENS, &[Char('i')], A::Tab(Inbox), Watch)
            .help("Inbox: all that waits for a person", "À traiter : tout ce qui attend quelqu'un"),
        bind("overview", SCREENS, &[Char('1')], A::Tab(Overview), Watch)
            .help("Overview", "Accueil"),
        bind("employees", SCREENS, &[Char('2')], A::Tab(Employees), Watch)
            .help("Employees", "Employés"),
        bind("gateways", SCREENS, &[Char('3')], A::Tab(Gateways), Watch)
            .help("Gateways", "Gateways"),
        bind("bees", SCREENS, &[Char('4')], A::Tab(Bees), Watch)
            .help("Bees", "Abeilles"),
        bind("cycles", SCREENS, &[Char('5')], A::Tab(Cycles), Watch)
            .help("Cycles", "Cycles"),
        bind("missions", SCREENS, &[Char('6')], A::Tab(Missions), Watch)
            .help("Missions", "Missions"),
        bind("egress", SCREENS, &[Char('7')], A::Tab(Egress), Watch)
            .help("Egress", "Sorties"),
        bind("alerts", SCREENS, &[Char('8')], A::Tab(Alerts), Watch)
            .help("Alerts", "Alertes"),
        bind("workflows", SCREENS, &[Char('9')], A::Tab(Workflows), Watch)
            .help("Workflows", "Workflows"),
        bind("swarmlets", SCREENS, &[Char('0')], A::Tab(Swarmlets), Watch)
            .help("Swarmlets", "Swarmlets"),
        bind("next-tab", TABS, &[Code(K::Tab), Code(K::Right)], A::NextTab(1), Watch)
            .help("Next tab", "Onglet suivant"),
        bind("previous-tab", TABS, &[Code(K::BackTab), Code(K::Left)], A::NextTab(-1), Watch)
            .help("Previous tab", "Onglet précédent"),
        bind("clear", TABS, &[Code(K::Esc)], A::Back, Watch)
            .help("Undo the zoom, then the filter, then the pick", "Annuler le zoom, puis le filtre, puis le choix"),
        bind("back", PAGES, &[Code(K::Esc), Char('q')], A::Back, Watch).hint("back", "retour")
            .help("Go back", "Revenir"),
        bind("quit", TABS, &[Char('q')], A::Quit, Watch).hint("quit", "quitter")
            .help("Quit", "Quitter"),
        bind("interrupt", SCREENS, &[Ctrl('c')], A::Quit, Watch)
            .help("Quit, from anywhere", "Quitter, de partout"),
        bind("commands", SCREENS, &[Char(':')], A::Palette, Watch).hint("commands", "commandes")
            .help("Find a command, a bee or a setting by its name", "Trouver une commande, une abeille ou un réglage par son nom"),
        bind("help", SCREENS, &[Char('?')], A::Help, Watch).hint("help", "aide")
            .help("Show or hide the keys", "Montrer ou cacher les touches"),
    ]
};
