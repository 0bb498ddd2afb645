//! The `/` commands, and the menu that completes them.
//! It offers only those that work for an employee: many of OpenClaw's own need an administrator.

use super::keys::Action;
use crate::base::language::Words;
use crate::cell::gateway::SkillCommand;

pub(super) struct Command {
    pub name: &'static str,
    /// What the pane does when the command stands alone. Any other message goes to the Gateway.
    action: Option<Action>,
    /// It is completed, and not sent, so that text can follow.
    takes_text: bool,
    pub help: Words,
}

#[rustfmt::skip]
pub(super) const TABLE: &[Command] = {
    const fn pane(name: &'static str, action: Action, help: Words) -> Command {
        Command { name, action: Some(action), takes_text: false, help }
    }
    const fn gateway(name: &'static str, takes_text: bool, help: Words) -> Command {
        Command { name, action: None, takes_text, help }
    }
    &[
        pane("model", Action::Models, Words("Pick this conversation's model", "Choisir le modèle de cette conversation")),
        pane("usage", Action::Usage, Words("Show the context and the tokens used", "Voir le contexte et les jetons consommés")),
        pane("files", Action::Files, Words("How to get a file in or out", "Comment apporter ou récupérer un fichier")),
        pane("new", Action::NewConversation, Words("Start a new conversation", "Commencer une conversation")),
        gateway("goal", true, Words("Give your AI an objective to keep, or show it", "Donner un but durable à votre IA, ou le voir")),
        gateway("compact", false, Words("Summarise the conversation, to free context", "Résumer la conversation, pour libérer du contexte")),
        pane("conversations", Action::Conversations, Words("List your conversations", "Lister vos conversations")),
        pane("missions", Action::Missions, Words("Propose and follow missions", "Proposer et suivre des missions")),
        gateway("name", true, Words("Rename this conversation", "Renommer cette conversation")),
        gateway("think", true, Words("Set how hard the model thinks, or show it", "Régler l'effort de réflexion, ou le voir")),
        gateway("status", false, Words("Show the state of your Gateway", "Voir l'état de votre Gateway")),
        gateway("tools", false, Words("List your AI's tools", "Lister les outils de votre IA")),
        gateway("tasks", false, Words("List its background tasks", "Lister ses tâches de fond")),
        pane("stop", Action::Abort, Words("Stop the turn that is running", "Arrêter le tour en cours")),
        pane("login", Action::LogIn, Words("Sign in to your model", "Vous connecter à votre modèle")),
        pane("help", Action::Help, Words("List the keys and the commands", "Lister les touches et les commandes")),
        pane("quit", Action::Quit, Words("Leave; a turn that is running goes on", "Partir ; un tour en cours continue")),
    ]
};

/// What the pane itself does for this message, if anything.
pub(super) fn action_of(message: &str) -> Option<Action> {
    let name = message.strip_prefix('/')?;
    TABLE.iter().find(|command| command.name.eq_ignore_ascii_case(name))?.action
}

pub(super) struct Offer<'a> {
    pub name: &'a str,
    pub help: &'a str,
    pub takes_text: bool,
}

#[derive(Default)]
pub(super) struct Menu {
    pub skills: Vec<SkillCommand>,
    pub picked: usize,
    closed: bool,
    /// The start of a command's name, while that is all of the draft.
    typed: Option<String>,
}

impl Menu {
    /// True when the draft has just become the start of a command.
    pub(super) fn follow(&mut self, draft: &[String]) -> bool {
        let typed = match draft {
            [line] => line.strip_prefix('/').filter(|name| !name.contains(' ')).map(str::to_lowercase),
            _ => None,
        };
        let opens = self.typed.is_none() && typed.is_some();
        if typed != self.typed {
            (self.typed, self.picked, self.closed) = (typed, 0, false);
        }
        opens
    }

    /// Until the draft changes.
    pub(super) fn close(&mut self) {
        self.closed = true;
    }

    /// The name itself comes first, then those that start so, then those that hold it.
    pub(super) fn offers(&self) -> Vec<Offer<'_>> {
        let Some(typed) = self.typed.as_deref().filter(|_| !self.closed) else { return Vec::new() };
        let ours = TABLE.iter().map(|Command { name, takes_text, help, .. }| Offer {
            name,
            help: help.get(),
            takes_text: *takes_text,
        });
        let skills =
            self.skills.iter().filter(|skill| TABLE.iter().all(|command| command.name != skill.name));
        let skills =
            skills.map(|skill| Offer { name: &skill.name, help: &skill.description, takes_text: true });
        let mut offers: Vec<_> = ours.chain(skills).filter(|offer| offer.name.contains(typed)).collect();
        offers.sort_by_key(|offer| (offer.name != typed, !offer.name.starts_with(typed)));
        offers
    }

    pub(super) fn step(&mut self, by: isize) {
        let count = self.offers().len().max(1) as isize;
        self.picked = (self.picked as isize + by).rem_euclid(count) as usize;
    }

    /// The picked command as a draft, and whether that is ready to be sent.
    pub(super) fn completion(&self) -> Option<(String, bool)> {
        let Offer { name, takes_text, .. } = self.offers().into_iter().nth(self.picked)?;
        Some((format!("/{name} "), !takes_text || self.typed.as_deref() == Some(name)))
    }
}
