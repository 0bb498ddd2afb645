//! A question of the employee's AI, with its choices.
//! Only this page's own margin marks a choice.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::writer::Writer;
use crate::base::language::{t, tr};
use crate::base::text;
use crate::ui::chat::answers::Answers;
use crate::ui::chat::state::{Link, State};

const HIGHLIGHT: &str = "▶ ";

pub(super) fn title(answers: &Answers) -> String {
    match answers.asked.list.len() {
        1 => t!("Your AI asks", "Votre IA demande"),
        all => t!("Your AI asks ({} of {all})", "Votre IA demande ({} sur {all})", answers.step + 1),
    }
}

pub(super) fn question(page: &mut Writer, state: &State, answers: &Answers) {
    let (theme, question, draft) = (page.theme, answers.question(), answers.draft());
    let from = t!("From: {}", "De : {}", state.title_of(&answers.asked.conversation));
    if state.link != Link::Up {
        let kept = tr("Reconnecting… Your answer is kept.", "Reconnexion… Votre réponse est gardée.");
        page.say(kept, theme.warn);
    } else if !state.awaits_answers() {
        page.say(
            tr("This question no longer waits for you.", "Cette question ne vous attend plus."),
            theme.warn,
        );
    } else if let Some(expiry) = answers.asked.expires {
        let left = text::duration(expiry.duration_since(state.now).as_secs());
        page.aside(&t!("{from} · {left} left", "{from} · encore {left}"));
    } else {
        page.aside(&from);
    }
    page.say(&format!("\n{}", question.text), Style::new().bold());
    question.context.iter().for_each(|line| page.aside(line));
    page.rows.push(Line::default());
    // Typed text takes the place of a single choice.
    let is_replaced = !question.takes_several && draft.typed().is_some();
    for (at, choice) in question.choices.iter().enumerate() {
        let is_highlighted = at == draft.highlighted && !is_replaced;
        let tick = match question.takes_several {
            true if draft.ticked.contains(&at) => "[x] ",
            true => "[ ] ",
            false => "",
        };
        let margin =
            Span::styled(format!("{}{tick}", if is_highlighted { HIGHLIGHT } else { "  " }), theme.accent);
        let blank = Span::raw(" ".repeat(margin.width()));
        page.hang(margin, &choice.label, if is_highlighted { theme.accent } else { Style::new() });
        if !choice.description.is_empty() {
            page.hang(blank, &choice.description, theme.muted);
        }
    }
}

pub(super) fn is_highlighted(row: &Line) -> bool {
    matches!(&row.spans[..], [margin, _] if margin.content.starts_with(HIGHLIGHT))
}
