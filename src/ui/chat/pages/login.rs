//! Each step of signing in.
//! It never shows the key.

use ratatui::style::Style;

use super::writer::Writer;
use crate::base::language::{t, tr};
use crate::ui::chat::state::Login;

pub(super) fn login(page: &mut Writer, login: &Login, uses_key: bool) {
    match login {
        Login::TypingKey => {
            page.say(
                tr(
                    "Give the API key from your model provider.",
                    "Donnez la clé d'API de votre fournisseur de modèle.",
                ),
                Style::new(),
            );
            page.aside(tr(
                "It is kept in your home, and only your Gateway uses it.",
                "Elle reste dans votre dossier, et seule votre Gateway s'en sert.",
            ));
        }
        Login::Working if uses_key => page.aside(tr(
            "Saving your key… If your Gateway is starting, this waits for it.",
            "Enregistrement de votre clé… Si votre Gateway démarre, cela l'attend.",
        )),
        Login::Working => page
            .aside(tr("Asking ChatGPT for a one-time code…", "Demande d'un code à usage unique à ChatGPT…")),
        Login::Code(code) => {
            page.say(
                tr(
                    "1. Open this page on any device, and sign in to your ChatGPT account:\n",
                    "1. Ouvrez cette page sur un appareil, et connectez-vous à votre compte ChatGPT :\n",
                ),
                Style::new(),
            );
            page.say(&format!("   {}\n", code.url), page.theme.info);
            page.say(
                tr(
                    "2. Enter this code, and never give it to anyone:\n",
                    "2. Saisissez ce code, et ne le donnez jamais à personne :\n",
                ),
                Style::new(),
            );
            page.say(&format!("   {}\n", code.code), page.theme.accent);
            page.aside(tr(
                "This page closes by itself once you have. The code lasts 15 minutes.",
                "Cette page se ferme ensuite d'elle-même. Le code vaut 15 minutes.",
            ));
        }
        Login::Failed(reason) => {
            page.say(&t!("Not signed in: {reason}.", "Connexion manquée : {reason}."), page.theme.bad)
        }
    }
}
