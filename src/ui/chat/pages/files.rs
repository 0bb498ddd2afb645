//! How to get a file in or out.
//! It names only what works for this account: with no sftp, `scp` is refused.

use ratatui::style::Style;
use ratatui::text::Span;

use super::writer::Writer;
use crate::base::language::{t, tr};
use crate::cell::entry::FileAccess;
use crate::ui::chat::composer::LARGEST_DRAFT;
use crate::ui::chat::state::State;

pub(super) fn files(page: &mut Writer, state: &State) {
    let Some(access) = page.answered(state.file_access.as_ref()) else { return };
    let workspace = state.workspace.display();
    let place =
        t!("Your AI keeps its files in {workspace}.", "Votre IA garde ses fichiers dans {workspace}.");
    page.say(&place, Style::new());
    if access.sftp { with_sftp(page, &state.user, access) } else { without_sftp(page, &state.user) }
}

fn with_sftp(page: &mut Writer, user: &str, FileAccess { host, port, .. }: &FileAccess) {
    let port = port.map(|port| format!("-P {port} ")).unwrap_or_default();
    page.say(
        tr(
            "Run these in another terminal, on your own computer.",
            "Lancez ceci dans un autre terminal, sur votre ordinateur.",
        ),
        Style::new(),
    );
    page.heading(tr("Put a file there", "Y déposer un fichier"));
    command(page, &format!("scp {port}notes.pdf {user}@{host}:"));
    page.heading(tr("Get one back", "En récupérer un"));
    command(page, &format!("scp {port}{user}@{host}:report.md ."));
    page.heading(tr("Browse, with ls, put and get", "Parcourir, avec ls, put et get"));
    command(page, &format!("sftp {port}{user}@{host}"));
    page.aside(tr(
        "\nIf your ssh line has another address or key, use the same here. Add -r for a folder. Before OpenSSH 9, scp is refused: use sftp.",
        "\nSi votre ligne ssh a une autre adresse ou une autre clé, reprenez-les ici. Ajoutez -r pour un dossier. Avant OpenSSH 9, scp est refusé : prenez sftp.",
    ));
}

fn without_sftp(page: &mut Writer, user: &str) {
    let limit = LARGEST_DRAFT / 1024;
    page.heading(tr("Text, in", "Apporter un texte"));
    page.say(
        &t!(
            "Paste it in a message, up to {limit} KiB, and ask your AI to save it.",
            "Collez-le dans un message, jusqu'à {limit} Kio, et demandez à votre IA de l'enregistrer."
        ),
        Style::new(),
    );
    page.heading(tr("Text, out", "Récupérer un texte"));
    page.say(
        tr(
            "Ask your AI to show the file, and copy it from the screen.",
            "Demandez à votre IA de montrer le fichier, et copiez-le à l'écran.",
        ),
        Style::new(),
    );
    page.heading(tr("Any other file", "Tout autre fichier"));
    page.say(
        tr(
            "scp and sftp are off for your account. Ask the operatrice to run:",
            "scp et sftp sont fermés pour votre compte. Demandez à l'opératrice de lancer :",
        ),
        Style::new(),
    );
    command(page, &format!("sudo opencomb cell set {user} --sftp true"));
    page.aside(tr("This page then gives the commands.", "Cette page donnera alors les commandes."));
}

fn command(page: &mut Writer, line: &str) {
    page.hang(Span::raw("  "), line, page.theme.info);
}
