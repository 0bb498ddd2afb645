//! The welcome, the list of conversations, and a command that waits for approval.
//! A row that only wraps never looks like a new line of that command.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::writer::Writer;
use crate::base::language::{t, tr};
use crate::base::text;
use crate::cell::gateway::Approval;
use crate::ui::chat::commands;
use crate::ui::chat::state::State;

const FIRST_COMMANDS: usize = 3;

pub(super) fn welcome(page: &mut Writer, state: &State) {
    if state.thread.loaded {
        page.heading(&t!("Hello, {}.", "Bonjour, {}.", state.user));
        page.say(tr("\nThis is your own AI. Ask it a question, or give it a goal: it goes on working after you leave.", "\nVoici votre propre IA. Posez-lui une question, ou donnez-lui un but : elle continue après votre départ."), Style::new());
        page.aside(tr("\nIt can run commands as you, and read or change any file that your account can.", "\nElle peut lancer des commandes en votre nom, et lire ou changer tout fichier à la portée de votre compte."));
        page.rows.push(Line::default());
        for command in commands::TABLE.iter().take(FIRST_COMMANDS) {
            page.hang(
                Span::styled(format!("  /{:<8}", command.name), page.theme.info),
                command.help.get(),
                page.theme.muted,
            );
        }
    }
}

pub(super) fn conversations(page: &mut Writer, state: &State) {
    if state.conversations.is_empty() {
        page.aside(tr(
            "No conversation yet. One starts with its first message.",
            "Aucune conversation encore. Elle commence à son premier message.",
        ));
    }
    for listed in &state.conversations {
        let (doing, style) = if state.needs_employee(&listed.key) {
            (t!("needs you", "à vous"), page.theme.warn)
        } else if listed.busy {
            (t!("working", "au travail"), page.theme.good)
        } else {
            let age = listed.updated.map(|updated| state.now.duration_since(updated).as_secs());
            (
                age.map(|age| t!("{} ago", "il y a {}", text::duration(age))).unwrap_or_default(),
                page.theme.muted,
            )
        };
        let mark = if listed.key == state.thread.key { "● " } else { "  " };
        page.rows.push(Line::from(vec![
            Span::styled(format!("{doing:>10}  "), style),
            Span::styled(mark, page.theme.accent),
            state.title_of(&listed.key).into(),
        ]));
    }
}

pub(super) fn approval(page: &mut Writer, state: &State, approval: &Approval) {
    if !state.is_pending(approval) {
        page.say(
            tr("This request no longer waits for you.\n", "Cette demande ne vous attend plus.\n"),
            page.theme.warn,
        );
    }
    page.aside(&t!("From: {}", "De : {}", state.title_of(&approval.conversation)));
    for line in &approval.context {
        page.aside(line);
    }
    page.rows.push(Line::default());
    for line in approval.action.split('\n') {
        for (at, row) in text::wrap(line, page.width.saturating_sub(2).into()).into_iter().enumerate() {
            let margin = Span::styled(if at == 0 { "$ " } else { "  " }, page.theme.accent);
            page.rows.push(Line::from(vec![margin, Span::styled(row, Style::new().bold())]));
        }
    }
}
