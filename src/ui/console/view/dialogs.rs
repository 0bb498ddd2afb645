//! What opens over a view: forms and questions.
//! A dialog shows only the keys that work in it.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::{chrome, page};
use crate::base::language::{t, tr};
use crate::base::text;
use crate::ui::console::commands::dialogs;
use crate::ui::console::form::{Field, Form, Value};
use crate::ui::console::layers::Layer;
use crate::ui::console::state::Console;
use crate::ui::console::widgets::layout;
use crate::ui::console::widgets::parts::plain;
use crate::ui::kit::{meanings, widgets};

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
    let block = widgets::panel(&console.cx.theme, &page::placed(&console.cx, title, area), true)
        .title_bottom(chrome::hints(console, area.width.saturating_sub(2)));
    let inner = block.inner(area);
    frame.render_widget(Clear, area);
    frame.render_widget(block, area);
    inner.inner(ratatui::layout::Margin::new(0, 1))
}

/// Once the room that `dialog` gave is filled.
fn explain(console: &Console, frame: &mut Frame, room: Rect) {
    meanings::write(
        frame.buffer_mut(),
        &console.cx.theme,
        room.outer(ratatui::layout::Margin::new(2, 2)),
        &[],
    );
}

fn ask(console: &Console, title: &str, question: &str, frame: &mut Frame, area: Rect) {
    let width = area.width.min(layout::QUESTION_WIDTH);
    let lines = widgets::paragraph(question, width.saturating_sub(4), Style::new());
    let inner = dialog(console, title, width, lines.len() as u16, frame, area);
    frame.render_widget(Paragraph::new(lines), inner);
    explain(console, frame, inner);
}

fn draw_form(console: &Console, form: &Form, frame: &mut Frame, area: Rect) {
    let (theme, fields) = (&console.cx.theme, form.shown());
    let roomy = fields.iter().any(|field| matches!(field.value, Value::Text(_)));
    let width = area.width.min(if roomy { 100 } else { WIDTH });
    let rows = |field: &Field| match field.value {
        Value::Line { rows, .. } => Length(rows),
        Value::Choice { .. } => Length(1),
        Value::Text(_) => Fill(1),
    };
    let error = form
        .error
        .as_ref()
        .map(|error| widgets::paragraph(&format!("✗ {error}"), width.saturating_sub(4), theme.bad));
    let error_rows = error.as_ref().map(|lines| lines.len() as u16);
    let heights = |fields: &[Field]| Vec::from_iter(fields.iter().map(rows).chain(error_rows.map(Length)));
    let needed: u16 =
        heights(fields).iter().map(|height| if let Length(rows) = height { rows + 1 } else { 20 }).sum();
    let inner = dialog(console, &form.title, width, needed - 1, frame, area);
    let in_view = in_view(form, inner.height.saturating_sub(error_rows.unwrap_or(0)));
    let areas = Layout::vertical(heights(&fields[in_view.clone()]))
        .spacing(u16::from(inner.height + if roomy { 12 } else { 1 } >= needed))
        .split(inner);
    let label_width = fields.iter().map(|field| field.label.width() as u16 + 1).fold(LABEL_WIDTH, u16::max);
    for (at, area) in in_view.clone().zip(areas.iter()) {
        draw_field(console, &fields[at], at == form.focus, label_width, frame, *area);
    }
    if let (Some(lines), Some(area)) = (error, areas.last()) {
        frame.render_widget(Paragraph::new(lines), *area);
    }
    if !inner.is_empty() {
        draw_margins(console, form, in_view, frame, inner);
    }
    explain(console, frame, inner);
}

/// The fields that fit in `height`, among which is the one with the focus.
fn in_view(form: &Form, height: u16) -> Range<usize> {
    let least = |field: &Field| match field.value {
        Value::Line { rows, .. } => rows,
        Value::Choice { .. } => 1,
        Value::Text(_) => 3,
    };
    let (fields, mut range) = (form.shown(), form.focus..form.focus + 1);
    let mut room = height.saturating_sub(least(form.focused()));
    // It grows both ways in turn, so that the focus stays near the middle.
    loop {
        let before = range.clone();
        if let Some(left) = fields.get(range.end).and_then(|next| room.checked_sub(least(next))) {
            (room, range.end) = (left, range.end + 1);
        }
        if let Some(left) =
            fields[..range.start].last().and_then(|previous| room.checked_sub(least(previous)))
        {
            (room, range.start) = (left, range.start - 1);
        }
        if range == before {
            return range;
        }
    }
}

/// Above and below the fields: those that are out of view, and the flag that the focused one stands for.
fn draw_margins(console: &Console, form: &Form, in_view: Range<usize>, frame: &mut Frame, inner: Rect) {
    let theme = &console.cx.theme;
    let [above, below] = [inner.y - 1, inner.bottom()].map(|y| Rect { y, height: 1, ..inner });
    for (arrow, more, area) in [("↑", in_view.start, above), ("↓", form.shown().len() - in_view.end, below)]
    {
        if more > 0 {
            frame.render_widget(
                Line::styled(t!("{arrow} {more} more", "{arrow} encore {more}"), theme.accent),
                area,
            );
        }
    }
    if let Some(flag) = form.focused().flags.first() {
        frame.render_widget(Line::styled(format!("--{flag}"), theme.muted).right_aligned(), above);
    }
    if !form.folded().is_empty() && in_view.end == form.shown().len() {
        let key = Span::styled(console.cx.keys.of(dialogs::MORE_FIELDS.name), theme.accent);
        let labels = Vec::from_iter(form.folded().iter().map(|field| field.label)).join(", ");
        let room = usize::from(below.width).saturating_sub(key.width());
        let more = Span::styled(text::fit(&t!(" more: {labels}", " plus : {labels}"), room), theme.muted);
        frame.render_widget(Line::from(vec![key, more]), below);
    }
}

fn draw_field(
    console: &Console,
    field: &Field,
    focused: bool,
    label_width: u16,
    frame: &mut Frame,
    area: Rect,
) {
    let theme = &console.cx.theme;
    let [label, value] = area.layout(&Layout::horizontal([Length(label_width), Fill(1)]));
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
