//! The one table of keys, which dispatch, the footer and the help all read.
//! Where there is a text field, no key in it is one that types a character.

use crossterm::event::KeyCode;

use crate::base::language::{Words, tr};
use crate::cell::gateway::Decision;
use crate::ui::kit::Key::{self, Char, Code, Ctrl};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Send,
    NewLine,
    Abort,
    Review,
    Decide(Decision),
    Highlight(isize),
    Tick,
    Answer,
    PreviousQuestion,
    Decline,
    PickCommand(isize),
    Complete,
    RunCommand,
    CloseMenu,
    Models,
    Usage,
    Files,
    NewConversation,
    Conversations,
    ToolDetail,
    Missions,
    Compose,
    NextBee,
    ChooseFile,
    Attach,
    Detach,
    Propose,
    LogIn,
    SaveKey,
    Open,
    Line(isize),
    Screen(isize),
    Latest,
    Back,
    Help,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumIter)]
pub(super) enum Place {
    Chat,
    Menu,
    Approval,
    Question,
    Models,
    Conversations,
    Missions,
    Propose,
    Attach,
    Login,
    Reading,
    Everywhere,
}

impl Place {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Chat => tr("Chat", "Conversation"),
            Self::Approval => tr("A command to approve", "Une commande à permettre"),
            Self::Menu => tr("The commands, once you have typed /", "Les commandes, après un /"),
            Self::Question => tr("A question from your AI", "Une question de votre IA"),
            Self::Models => tr("Models", "Modèles"),
            Self::Conversations => "Conversations",
            Self::Missions => "Missions",
            Self::Propose => tr("A new mission", "Une nouvelle mission"),
            Self::Attach => tr("A file for a mission", "Un fichier pour une mission"),
            Self::Login => tr("Signing in", "La connexion"),
            Self::Reading => tr("Any list or long text", "Toute liste, tout long texte"),
            Self::Everywhere => tr("Everywhere", "Partout"),
        }
    }
}

pub(super) struct Binding {
    pub place: Place,
    /// The footer shows the first.
    pub keys: &'static [Key],
    pub action: Action,
    /// Empty for a key that only the help lists.
    pub hint: Words,
    pub help: Words,
}

pub(super) const UNHINTED: Words = Words("", "");
const ENTER: Key = Code(KeyCode::Enter);
const TAB: Key = Code(KeyCode::Tab);
const ESC: Key = Code(KeyCode::Esc);
const UP: Key = Code(KeyCode::Up);
const DOWN: Key = Code(KeyCode::Down);
const PAGE_UP: Key = Code(KeyCode::PageUp);
const PAGE_DOWN: Key = Code(KeyCode::PageDown);

/// The first row that matches and is enabled wins; the footer keeps this order.
#[rustfmt::skip]
pub(super) const TABLE: &[Binding] = {
    use {Action as A, Decision::*, Place::*};
    const fn bind(place: Place, keys: &'static [Key], action: Action, hint: Words, help: Words) -> Binding {
        Binding { place, keys, action, hint, help }
    }
    &[
        bind(Menu, &[ENTER], A::RunCommand, Words("choose", "choisir"),
            Words("Run the picked command, or complete it if text follows", "Lancer la commande, ou la compléter si un texte suit")),
        bind(Menu, &[TAB], A::Complete, Words("complete", "compléter"),
            Words("Complete its name", "Compléter son nom")),
        bind(Menu, &[UP], A::PickCommand(-1), Words("up", "haut"),
            Words("Pick the one above", "Choisir celle du dessus")),
        bind(Menu, &[DOWN], A::PickCommand(1), Words("down", "bas"),
            Words("Pick the one below", "Choisir celle du dessous")),
        bind(Menu, &[ESC], A::CloseMenu, Words("close", "fermer"),
            Words("Close the list, and keep what you typed", "Fermer la liste, en gardant votre texte")),
        bind(Chat, &[ENTER], A::Send, Words("send", "envoyer"),
            Words("Send the message", "Envoyer le message")),
        bind(Chat, &[Ctrl('j')], A::NewLine, Words("new line", "à la ligne"),
            Words("Start a new line", "Aller à la ligne")),
        bind(Chat, &[Ctrl('c')], A::Abort, Words("stop", "arrêter"),
            Words("Stop the turn that is running", "Arrêter le tour en cours")),
        bind(Chat, &[ESC], A::Latest, Words("latest", "dernier"),
            Words("Go back to the latest message", "Revenir au dernier message")),
        bind(Chat, &[Ctrl('y')], A::Review, UNHINTED,
            Words("Open the command or the question that waits for you", "Ouvrir la commande ou la question qui vous attend")),
        bind(Chat, &[Ctrl('o')], A::Conversations, Words("conversations", "conversations"),
            Words("List your conversations", "Lister vos conversations")),
        bind(Chat, &[Ctrl('p')], A::Missions, Words("missions", "missions"),
            Words("Propose and follow missions", "Proposer et suivre des missions")),
        bind(Chat, &[Ctrl('n')], A::NewConversation, Words("new", "nouvelle"),
            Words("Start a new conversation", "Commencer une conversation")),
        bind(Chat, &[Ctrl('t')], A::ToolDetail, UNHINTED,
            Words("Show or fold the whole output of tools", "Montrer ou réduire la sortie des outils")),
        bind(Chat, &[Ctrl('l')], A::LogIn, UNHINTED,
            Words("Sign in to your model", "Vous connecter à votre modèle")),
        bind(Chat, &[PAGE_UP], A::Screen(-1), UNHINTED,
            Words("Scroll back", "Remonter")),
        bind(Chat, &[PAGE_DOWN], A::Screen(1), UNHINTED,
            Words("Scroll forward", "Redescendre")),
        bind(Chat, &[UP], A::Line(-1), UNHINTED,
            Words("Scroll back a line, while the message is empty", "Remonter d'une ligne, si le message est vide")),
        bind(Chat, &[DOWN], A::Line(1), UNHINTED,
            Words("Scroll forward a line, likewise", "Redescendre d'une ligne, de même")),
        bind(Approval, &[Char('y')], A::Decide(AllowOnce), Words("allow once", "une fois"),
            Words("Allow it once", "La permettre une fois")),
        bind(Approval, &[Char('a')], A::Decide(AllowAlways), Words("always allow", "toujours"),
            Words("Allow it now and from now on", "La permettre désormais")),
        bind(Approval, &[Char('n')], A::Decide(Deny), Words("deny", "refuser"),
            Words("Deny it", "La refuser")),
        bind(Question, &[ENTER], A::Answer, Words("answer", "répondre"),
            Words("Answer with your text, or else with the choice", "Répondre par votre texte, ou sinon par le choix")),
        bind(Question, &[TAB], A::Tick, Words("tick", "cocher"),
            Words("Tick the choice, where several are allowed", "Cocher le choix, s'il en faut plusieurs")),
        bind(Question, &[UP], A::Highlight(-1), Words("up", "haut"),
            Words("Go to the choice above", "Aller au choix du dessus")),
        bind(Question, &[DOWN], A::Highlight(1), Words("down", "bas"),
            Words("Go to the choice below", "Aller au choix du dessous")),
        bind(Question, &[Ctrl('x')], A::Decline, Words("skip", "passer"),
            Words("Give no answer: your AI decides", "Ne pas répondre : votre IA décide")),
        bind(Question, &[Code(KeyCode::BackTab)], A::PreviousQuestion, Words("previous", "précédente"),
            Words("Go back to the previous question", "Revenir à la question précédente")),
        bind(Question, &[Ctrl('j')], A::NewLine, UNHINTED,
            Words("Start a new line", "Aller à la ligne")),
        bind(Question, &[PAGE_UP], A::Screen(-1), UNHINTED,
            Words("Scroll back", "Remonter")),
        bind(Question, &[PAGE_DOWN], A::Screen(1), UNHINTED,
            Words("Scroll forward", "Redescendre")),
        bind(Models, &[ENTER], A::Open, Words("use it", "l'utiliser"),
            Words("Use it in this conversation", "L'utiliser dans cette conversation")),
        bind(Conversations, &[ENTER], A::Open, Words("open", "ouvrir"),
            Words("Open the conversation", "Ouvrir la conversation")),
        bind(Conversations, &[Char('n'), Ctrl('n')], A::NewConversation, Words("new", "nouvelle"),
            Words("Start a new conversation", "Commencer une conversation")),
        bind(Missions, &[ENTER], A::Open, Words("read", "lire"),
            Words("Read the mission and its result", "Lire la mission et son résultat")),
        bind(Missions, &[Char('n')], A::Compose, Words("new mission", "nouvelle mission"),
            Words("Write a new mission", "Écrire une mission")),
        bind(Propose, &[Ctrl('s')], A::Propose, Words("propose", "proposer"),
            Words("Propose it to the operatrice", "La proposer à l'opératrice")),
        bind(Propose, &[TAB], A::NextBee, Words("next bee", "autre abeille"),
            Words("Choose the next bee", "Choisir l'abeille suivante")),
        bind(Propose, &[Ctrl('f')], A::ChooseFile, Words("attach", "joindre"),
            Words("Attach a file or a folder", "Joindre un fichier ou un dossier")),
        bind(Propose, &[Ctrl('x')], A::Detach, Words("detach", "retirer"),
            Words("Take the last file off", "Retirer le dernier fichier")),
        bind(Propose, &[ENTER, Ctrl('j')], A::NewLine, UNHINTED,
            Words("Start a new line", "Aller à la ligne")),
        bind(Attach, &[ENTER, Ctrl('j')], A::Attach, Words("attach", "joindre"),
            Words("Attach what is at this path", "Joindre ce qui est à ce chemin")),
        bind(Login, &[ENTER], A::SaveKey, Words("save", "enregistrer"),
            Words("Save the key", "Enregistrer la clé")),
        bind(Login, &[ENTER], A::LogIn, Words("try again", "réessayer"),
            Words("Try again after a failure", "Réessayer après un échec")),
        bind(Reading, &[UP, Char('k')], A::Line(-1), Words("up", "haut"),
            Words("Move up", "Monter")),
        bind(Reading, &[DOWN, Char('j')], A::Line(1), Words("down", "bas"),
            Words("Move down", "Descendre")),
        bind(Reading, &[PAGE_UP], A::Screen(-1), UNHINTED,
            Words("Move up a screen", "Monter d'un écran")),
        bind(Reading, &[PAGE_DOWN, Char(' ')], A::Screen(1), UNHINTED,
            Words("Move down a screen", "Descendre d'un écran")),
        bind(Everywhere, &[ESC, Ctrl('c')], A::Back, Words("back", "retour"),
            Words("Go back; a draft is kept", "Revenir ; le brouillon est gardé")),
        bind(Everywhere, &[Ctrl('q'), Ctrl('c')], A::Quit, Words("quit", "quitter"),
            Words("Leave; a turn that is running goes on", "Partir ; un tour en cours continue")),
        bind(Everywhere, &[Ctrl('g'), Code(KeyCode::F(1))], A::Help, Words("help", "aide"),
            Words("Show or hide this help", "Montrer ou cacher cette aide")),
    ]
};

/// The key of an action, for a sentence that names it.
pub(super) fn name(action: Action) -> String {
    TABLE.iter().find(|row| row.action == action).map(|row| row.keys[0].to_string()).unwrap_or_default()
}
