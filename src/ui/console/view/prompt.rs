//! The line that takes a filter or a search, the palette, and a picker.
//! It never hides the list that a filter applies to.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::{Clear, Row, Table};
use unicode_width::UnicodeWidthStr;

use super::chrome;
use crate::base::language::tr;
use crate::base::text;
use crate::ui::console::prompt::{Picker, Prompt, PromptKind};
use crate::ui::console::state::Console;
use crate::ui::console::widgets::parts::plain;
use crate::ui::kit::widgets;

const WIDTH: u16 = 100;
const ROWS: usize = 12;
const NAME: u16 = 20;
const KEY: u16 = 6;

pub fn draw(console: &Console, prompt: &Prompt, frame: &mut Frame, body: Rect, footer: Rect) {
    let label = match prompt.kind {
        PromptKind::Filter => tr(" filter / ", " filtre / "),
        PromptKind::Search => tr(" search / ", " chercher / "),
        PromptKind::Palette(_) | PromptKind::Picker(_) => return palette(console, prompt, frame, body),
    };
    let hints = chrome::hints(console, footer.width / 2);
    let [line, keys] = footer.layout(&Layout::horizontal([Fill(1), Length(hints.width() as u16)]));
    typing(console, prompt, label, frame, line);
    frame.render_widget(hints, keys);
}

fn typing(console: &Console, prompt: &Prompt, label: &'static str, frame: &mut Frame, area: Rect) {
    let label = Span::styled(label, console.cx.theme.accent);
    let [before, editor] = area.layout(&Layout::horizontal([Length(label.width() as u16), Fill(1)]));
    frame.render_widget(label, before);
    if !editor.is_empty() {
        frame.render_widget(&*prompt.editor, editor);
    }
}

/// Its top stays where it is as the matches dwindle.
fn palette(console: &Console, prompt: &Prompt, frame: &mut Frame, body: Rect) {
    let (theme, matches) = (&console.cx.theme, prompt.matches());
    let tallest = widgets::centred(body, WIDTH, ROWS as u16 + 4);
    let area = Rect { height: tallest.height.min(matches.len().max(1) as u16 + 4), ..tallest };
    let (title, lead, name, is_waiting) = match &prompt.kind {
        PromptKind::Picker(Picker { title, entries, awaited, .. }) => {
            let longest = entries.iter().map(|entry| entry.name.width()).max().unwrap_or(0);
            let name = (longest + 1).clamp(NAME.into(), usize::from(NAME.max(area.width / 2)));
            (&**title, "> ", name as u16, awaited.is_some())
        }
        _ => (tr("Commands", "Commandes"), ": ", NAME, false),
    };
    let block =
        widgets::panel(theme, title, true).title_bottom(chrome::hints(console, area.width.saturating_sub(2)));
    let [line, list] = block.inner(area).layout(&Layout::vertical([Length(1), Fill(1)]).spacing(1));
    frame.render_widget(Clear, area);
    frame.render_widget(block, area);
    typing(console, prompt, lead, frame, line);
    if matches.is_empty() {
        let why = if is_waiting { "…" } else { tr("Nothing matches.", "Rien ne correspond.") };
        return frame.render_widget(Span::styled(why, theme.muted), list);
    }
    let first = (prompt.chosen + 1).saturating_sub(list.height.into());
    let room = usize::from(list.width.saturating_sub(name + KEY + 2));
    let rows = matches.iter().enumerate().skip(first).take(list.height.into()).map(|(at, entry)| {
        let cells = [
            plain(&entry.name),
            plain(text::fit(&text::one_line(&entry.about), room)).style(theme.muted),
            plain(&entry.key).style(theme.accent),
        ];
        match at == prompt.chosen {
            true => Row::new(cells.map(|cell| cell.style(Style::new()))).style(theme.selected),
            false => Row::new(cells),
        }
    });
    frame.render_widget(Table::new(rows, [Length(name), Fill(1), Length(KEY)]), list);
}
