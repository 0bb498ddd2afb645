//! Draws the page that fills the screen, in its frame.
//! It knows a page only by its title and its body.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use crate::base::language::t;
use crate::base::text;
use crate::ui::console::context::Context;
use crate::ui::console::document::Tone;
use crate::ui::console::layers::OpenPage;
use crate::ui::console::pane::Body;
use crate::ui::console::widgets::log;
use crate::ui::kit::{Theme, widgets};

pub fn draw(cx: &Context, OpenPage { page, scroll, .. }: &OpenPage, frame: &mut Frame, area: Rect) {
    let theme = &cx.theme;
    let mut block = widgets::panel(theme, &placed(cx, &page.title(cx), area), true);
    let inner = block.inner(area);
    let body = page.body(cx, inner.width);
    let last = body.last_scroll(inner);
    let lines: Vec<_> = match body {
        Body::Log => return log::draw(cx, &page.focus(cx), frame, area, true),
        Body::Own(viewer) => return viewer.draw(cx, frame),
        Body::Lines(lines) => lines.into_iter().skip(last.min(*scroll)).take(inner.height.into()).collect(),
        Body::Document(document) => {
            let rows = document.rows(*scroll, inner.width.into()).take(inner.height.into());
            rows.map(|(tone, row)| Line::styled(row, style(theme, tone))).collect()
        }
    };
    let more = last.saturating_sub(*scroll);
    if more > 0 {
        block = block.title_bottom(
            Line::styled(t!(" ↓ {more} more ", " ↓ encore {more} "), theme.accent).right_aligned(),
        );
    }
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

/// Names the host, wherever there could be a doubt. A long title gives way to that.
pub fn placed(cx: &Context, title: &str, frame: Rect) -> String {
    let Some(host) = cx.hosts.own() else { return title.to_owned() };
    let place = t!(" · on {}", " · sur {}", host.name);
    text::fit(title, usize::from(frame.width).saturating_sub(place.width() + 4)) + &place
}

fn style(theme: &Theme, tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Heading => theme.accent,
        Tone::Quiet => theme.muted,
        Tone::Warning => theme.warn,
    }
}
