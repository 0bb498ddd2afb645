//! The models to pick from, and what the conversation and the subscription have used.
//! It shows no figure that the Gateway has not given.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::writer::Writer;
use crate::base::language::{t, tr};
use crate::base::text;
use crate::cell::gateway::Allowance;
use crate::ui::chat::state::State;

const GAUGE: usize = 20;

pub(super) fn models(page: &mut Writer, state: &State) {
    let Some(models) = page.answered(state.models.as_ref()) else { return };
    for model in models {
        let mark = if model.id == state.thread.model() { "● " } else { "  " };
        let id = (!model.name.eq_ignore_ascii_case(&model.id)).then_some(&*model.id);
        let notes: Vec<_> =
            id.into_iter().chain(model.is_default.then(|| tr("default", "par défaut"))).collect();
        page.rows.push(Line::from(vec![
            Span::styled(mark, page.theme.accent),
            text::one_line(&model.name).into(),
            Span::styled(format!("  {}", text::one_line(&notes.join(" · "))), page.theme.muted),
        ]));
    }
    match models.len() {
        0 => page.aside(tr(
            "Your Gateway lists no model. Sign in first, with /login.",
            "Votre Gateway ne liste aucun modèle. Connectez-vous d'abord, avec /login.",
        )),
        1 if state.uses_key => page.aside(tr(
            "\nYour Cell has only this one. The operatrice can add others.",
            "\nVotre Cell n'a que celui-ci. L'opératrice peut en ajouter.",
        )),
        _ => {}
    }
}

pub(super) fn usage(page: &mut Writer, state: &State) {
    let usage = &state.thread.usage;
    page.say(&t!("Context · {}", "Contexte · {}", state.thread.model()), page.theme.accent);
    match (usage.context.zip(usage.window), usage.percent()) {
        (Some((context, window)), Some(percent)) => {
            let (context, window) = (text::grouped(context), text::grouped(window));
            gauge(page, percent, &t!("{context} of {window} tokens", "{context} jetons sur {window}"));
        }
        _ => page.say(
            tr(
                "The model has not said yet how much it holds.",
                "Le modèle n'a pas encore dit ce qu'il contient.",
            ),
            Style::new(),
        ),
    }
    page.aside(tr(
        "When it is full, older messages are summarised. /compact does that now.",
        "Quand il est plein, les anciens messages sont résumés. /compact le fait tout de suite.",
    ));

    page.heading(if state.thread.more {
        tr("The latest messages of this conversation", "Les derniers messages de cette conversation")
    } else {
        tr("This conversation", "Cette conversation")
    });
    let [input, cached, output] = [usage.input, usage.cached, usage.output].map(text::grouped);
    let counted = match usage.input + usage.output {
        0 => t!("No token has been counted.", "Aucun jeton n'a été compté."),
        _ => t!(
            "{input} tokens in ({cached} from the cache), {output} out",
            "{input} jetons en entrée (dont {cached} en cache), {output} en sortie"
        ),
    };
    page.say(&counted, Style::new());

    if !state.uses_key {
        page.heading(tr("Your ChatGPT plan", "Votre abonnement ChatGPT"));
        match page.answered(state.allowances.as_ref()).map(Vec::as_slice) {
            Some([]) => page.aside(tr("It reports no limit.", "Il n'annonce aucune limite.")),
            allowances => allowances.into_iter().flatten().for_each(|limit| allowance(page, state, limit)),
        }
    }
}

fn allowance(page: &mut Writer, state: &State, Allowance { period, used_percent, resets }: &Allowance) {
    let left = resets.map(|at| text::duration(at.duration_since(state.now).as_secs()));
    let reset = left.map(|left| t!(", resets in {left}", ", remise à zéro dans {left}")).unwrap_or_default();
    gauge(page, used_percent.ceil() as u64, &t!("{period} limit{reset}", "limite {period}{reset}"));
}

fn gauge(page: &mut Writer, percent: u64, caption: &str) {
    let filled = (percent.min(100) as usize * GAUGE).div_ceil(100);
    page.rows.push(Line::from(vec![
        Span::styled("█".repeat(filled), if percent >= 80 { page.theme.warn } else { page.theme.good }),
        Span::styled("░".repeat(GAUGE - filled), page.theme.border),
        format!(" {percent:>3}%  {}", text::one_line(caption)).into(),
    ]));
}
