//! The list beside a review: the report, the check, and each file with its size. Its mark follows the cursor.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Padding;
use unicode_width::UnicodeWidthStr;

use super::files;
use super::sheet::Sheet;
use crate::base::language::t;
use crate::model::patch::Change;
use crate::ui::console::context::{ClickTarget, Context};
use crate::ui::kit::widgets;

pub fn draw(cx: &Context, sheet: &Sheet, frame: &mut Frame, area: Rect) {
    let (theme, files) = (&cx.theme, &sheet.work.patch.files);
    let (added, removed) =
        files.iter().fold((0, 0), |(added, removed), file| (added + file.added, removed + file.removed));
    let total = Line::from_iter(files::counts(theme, added, removed).into_iter().chain([Span::raw(" ")]));
    let mut block =
        widgets::panel(theme, &t!("Files ({})", "Fichiers ({})", files.len()), false).padding(Padding::ZERO);
    if added + removed > 0 {
        block = block.title_bottom(total.right_aligned());
    }
    let inner = block.inner(area);
    frame.render_widget(block, area);
    let (current, height) = (sheet.entry(), usize::from(inner.height));
    let first = current.saturating_sub(height / 2).min(sheet.entries().saturating_sub(height));
    for (index, place) in (first..sheet.entries()).zip(inner.rows()) {
        let mut line = entry(cx, sheet, index, usize::from(inner.width).saturating_sub(1));
        line.spans.insert(0, Span::raw(if index == current { "▶" } else { " " }));
        frame.render_widget(line, place);
        if index == current {
            frame.buffer_mut().set_style(place, theme.selected);
        }
        cx.targets.borrow_mut().push((place, ClickTarget::Entry(index)));
    }
}

fn entry(cx: &Context, sheet: &Sheet, index: usize, width: usize) -> Line<'static> {
    let (theme, sections) = (&cx.theme, &sheet.preamble.sections);
    let spread = |left: Vec<Span<'static>>, right: Vec<Span<'static>>| {
        let gap = width.saturating_sub(left.iter().chain(&right).map(Span::width).sum());
        Line::from([left, vec![Span::raw(" ".repeat(gap))], right].concat())
    };
    if let Some(section) = sections.get(index) {
        return spread(vec![Span::raw(section.title)], vec![section.badge.clone()]);
    }
    let index = index - sections.len();
    let (file, is_folded) = (&sheet.work.patch.files[index], sheet.folded[index]);
    let (letter, style) = match file.change {
        _ if sheet.work.flags(file).next().is_some() => ("! ", theme.warn.bold()),
        Change::Added | Change::Whole => ("A ", theme.good),
        Change::Deleted => ("D ", theme.bad),
        Change::RenamedFrom(_) => ("R ", theme.info),
        Change::Changed => ("M ", theme.muted),
    };
    let has_comment = sheet.comments.iter().any(|comment| comment.place.path == file.path);
    let mut right = Vec::from_iter(has_comment.then(|| Span::styled(" ✎", theme.accent)));
    right.extend(is_folded.then(|| Span::styled(" ▸", theme.warn)));
    match files::nature(file) {
        Some(nature) => right.push(Span::styled(format!(" {nature}"), theme.info)),
        None => right.extend(files::counts(theme, file.added, file.removed)),
    }
    let room = width.saturating_sub(letter.width() + right.iter().map(Span::width).sum::<usize>());
    let name =
        Span::styled(files::fit_path(&file.path, room), if is_folded { theme.muted } else { Style::new() });
    spread(vec![Span::styled(letter, style), name], right)
}
