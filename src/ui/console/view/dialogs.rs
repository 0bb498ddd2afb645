//! What opens over a view: forms and questions.
//! A dialog shows only the keys that work in it.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

use super::chrome;
use crate::base::language::{t, tr};
use crate::base::text;
use crate::ui::console::form::{Field, Form, Value};
use crate::ui::console::layers::Layer;
use crate::ui::console::state::Console;
use crate::ui::console::widgets::layout;
use crate::ui::console::widgets::parts::plain;
use crate::ui::kit::widgets;

const WIDTH: u16 = 72;
const LABEL_WIDTH: u16 = 11;

pub fn draw(console: &Console, layer: &Layer, frame: &mut Frame, area: Rect) {
    match layer {
        Layer::Form(form) => draw_form(console, form, frame, area),
        Layer::Confirm { question, .. } => ask(console, tr("Confirm", "Confirmer"), question, frame, area),
        Layer::Quit => {
            let cost = match console.cx.live.status.in_flight {
                0 => t!("no mission starts until it runs again", "aucune mission ne part avant son retour"),
                cycles => t!("that interrupts {}", "cela interrompt {}", text::count(cycles, "cycle")),
            };
            let question = t!(
                "This console hosts the supervisor. Leave it running, and the bees work on. Stop it, and {cost}.",
                "Cette console héberge le superviseur. Laissez-le tourner, et les abeilles continuent. Arrêtez-le, et {cost}."
            );
            ask(console, tr("Quit", "Quitter"), &question, frame, area);
        }
        _ => {}
    }
}

/// Draws the frame of a dialog with `rows` rows, and gives the room inside it.
fn dialog(console: &Console, title: &str, width: u16, rows: u16, frame: &mut Frame, area: Rect) -> Rect {
    let area = widgets::centred(area, width, rows.saturating_add(4));
    let block = widgets::panel(&console.cx.theme, title, true)
        .title_bottom(chrome::hints(console, area.width.saturating_sub(2)));
    let inner = block.inner(area);
    frame.render_widget(Clear, area);
    frame.render_widget(block, area);
    inner.inner(ratatui::layout::Margin::new(0, 1))
}

fn ask(console: &Console, title: &str, question: &str, frame: &mut Frame, area: Rect) {
    let width = area.width.min(layout::QUESTION_WIDTH);
    let lines = widgets::paragraph(question, width.saturating_sub(4), Style::new());
    let inner = dialog(console, title, width, lines.len() as u16, frame, area);
    frame.render_widget(Paragraph::new(lines), inner);
}

fn draw_form(console: &Console, form: &Form, frame: &mut Frame, area: Rect) {
    let roomy = form.fields.iter().any(|field| matches!(field.value, Value::Text(_)));
    let width = area.width.min(if roomy { 100 } else { WIDTH });
    let rows = |field: &Field| match field.value {
        Value::Line { rows, .. } => Length(rows),
        Value::Choice { .. } => Length(1),
        Value::Text(_) => Fill(1),
    };
    let error = form.error.as_ref().map(|error| {
        widgets::paragraph(&format!("✗ {error}"), width.saturating_sub(4), console.cx.theme.bad)
    });
    let heights: Vec<_> =
        form.fields.iter().map(rows).chain(error.as_ref().map(|lines| Length(lines.len() as u16))).collect();
    let needed: u16 =
        heights.iter().map(|height| if let Length(rows) = height { rows + 1 } else { 20 }).sum();
    let inner = dialog(console, &form.title, width, needed - 1, frame, area);
    let areas = Layout::vertical(heights)
        .spacing(u16::from(inner.height + if roomy { 12 } else { 1 } >= needed))
        .split(inner);
    for (at, (field, area)) in form.fields.iter().zip(areas.iter()).enumerate() {
        draw_field(console, field, at == form.focus, frame, *area);
    }
    if let (Some(lines), Some(area)) = (error, areas.last()) {
        frame.render_widget(Paragraph::new(lines), *area);
    }
}

fn draw_field(console: &Console, field: &Field, focused: bool, frame: &mut Frame, area: Rect) {
    let theme = &console.cx.theme;
    let [label, value] = area.layout(&Layout::horizontal([Length(LABEL_WIDTH), Fill(1)]));
    frame.render_widget(Line::styled(field.label, if focused { theme.accent } else { theme.muted }), label);
    match &field.value {
        _ if value.is_empty() => {}
        Value::Line { editor, .. } | Value::Text(editor) => {
            frame.render_widget(&**editor, value);
            if !focused {
                // Hides its cursor.
                frame.buffer_mut().set_style(value, Style::new().not_reversed());
            }
        }
        Value::Choice { options, chosen } => {
            let chosen = plain(format!(" {} ", options[*chosen])).style(if focused {
                theme.selected
            } else {
                Style::new()
            });
            let arrow = |arrow| Span::styled(if options.len() > 1 { arrow } else { "" }, theme.muted);
            frame.render_widget(Line::from(vec![arrow("←"), chosen, arrow("→")]), value);
        }
    }
}
