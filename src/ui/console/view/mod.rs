//! Draws the console: the header and tabs, the open tab or page, any dialog, and the footer.
//! It notes only where a click would land, and all outside text passes through `text` on its way.

mod chrome;
mod dialogs;
mod highlight;
pub mod hosts;
mod page;
mod prompt;

use ratatui::Frame;
use ratatui::layout::Rect;

use super::commands::general;
use super::layers::Layer;
use super::state::Console;
use super::tabs;
use super::widgets::layout;
use crate::ui::kit::meanings;

pub fn view(console: &Console, frame: &mut Frame) {
    let cx = &console.cx;
    let [header, tabs, body, footer] = layout::regions(frame.area());
    cx.targets.borrow_mut().clear();
    chrome::header(cx, frame, header);
    chrome::tabs(console, frame, tabs);
    match console.layers.page() {
        Some(open) => page::draw(cx, open, frame, body),
        None => {
            let (tab, key) = (console.tabs.current(), cx.keys.of(general::NEXT_HOST.name));
            let are_all_wanted = [tabs::FIRST, tabs::INBOX].contains(&tab.id());
            let rest = hosts::draw(&cx.hosts, &cx.theme, &key, are_all_wanted, frame, body);
            tab.draw(cx, frame, rest);
        }
    }
    let text_area = layout::page_area(frame.area().as_size());
    highlight::mark(frame.buffer_mut(), text_area, &cx.search.words);
    // A dialog shows its keys in its own frame.
    match console.layers.top() {
        Some(Layer::Page(_)) | None => frame.render_widget(chrome::hints(console, footer.width), footer),
        Some(Layer::Prompt(typing)) => prompt::draw(console, typing, frame, body, footer),
        Some(dialog) => dialogs::draw(console, dialog, frame, body),
    }
    if !console.layers.has_dialog() {
        // The header is on every screen, so its words are explained only on the first.
        let header = if console.keyboard() == tabs::FIRST { header } else { Rect::ZERO };
        meanings::write(frame.buffer_mut(), &cx.theme, body, &[header, footer]);
    }
    chrome::notice(cx, frame, body);
}
