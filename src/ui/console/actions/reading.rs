//! Scrolling, searching and copying the open page, whether it is a log or a text.
//! What it copies is as visible as what is shown, so it is never unsafe to paste in a terminal.

use crate::base::language::t;
use crate::base::text;
use crate::protocol::Sought;
use crate::ui::console::command::Motion;
use crate::ui::console::commands::logs;
use crate::ui::console::context::Search;
use crate::ui::console::event::Effect;
use crate::ui::console::pane::Body;
use crate::ui::console::state::Console;
use crate::ui::console::widgets::{layout, log};

/// In bytes. Terminals drop a longer escape without a word.
const LARGEST_COPY: usize = 72 * 1024;

fn body(console: &Console) -> Option<Body<'_>> {
    Some(console.layers.page()?.page.body(&console.cx, layout::page_area(console.cx.size).width))
}

fn is_log(console: &Console) -> bool {
    console.layers.page().is_some() && console.focus().log.is_some()
}

pub fn scroll(console: &mut Console, motion: Motion) {
    let (area, shape) = (layout::page_area(console.cx.size), log::page_shape(&console.cx));
    let usual_page = layout::rows_a_page(console.cx.size);
    if is_log(console) {
        match (&mut console.cx.log, motion) {
            (Some(window), Motion::First) => window.go_to_start(),
            (Some(window), Motion::Last) => window.follow(),
            (Some(window), _) => window.scroll(motion.rows(usual_page), shape),
            (None, _) => {}
        }
        return;
    }
    let (Some(body), Some(open)) = (body(console), console.layers.page()) else { return };
    let page = match body {
        Body::Document(document) => document.shown(open.scroll, area.width.into(), area.height.into()),
        _ => usual_page,
    };
    let last = body.last_scroll(area);
    if let Some(open) = console.layers.page_mut() {
        open.scroll = open.scroll.min(last).saturating_add_signed(motion.rows(page)).min(last);
    }
}

/// From a log's end it looks back, since nothing is ahead.
pub fn search(console: &mut Console, words: String) -> Option<Effect> {
    console.cx.search = Search { words, row: None };
    let at_end = is_log(console) && console.cx.log.as_ref()?.is_following();
    if let Some(window) = &mut console.cx.log {
        window.hit = None;
    }
    if console.cx.search.words.is_empty() { None } else { next_match(console, at_end) }
}

pub fn next_match(console: &mut Console, backwards: bool) -> Option<Effect> {
    let words = console.cx.search.words.clone();
    if is_log(console) {
        let job = logs::find(&mut console.cx, Sought::Text(words), backwards)?;
        return Some(console.start(job));
    }
    let body = body(console)?;
    let last = body.last_scroll(layout::page_area(console.cx.size));
    let (needle, rows) = (text::fold(&words), body.text());
    let hits: Vec<usize> = (0..rows.len()).filter(|row| text::fold(&rows[*row]).contains(&needle)).collect();
    let (cx, open) = (&mut console.cx, console.layers.page_mut()?);
    let ahead = match (cx.search.row, backwards) {
        (row, true) => hits.iter().rfind(|hit| **hit < row.unwrap_or(open.scroll)),
        (row, false) => hits.iter().find(|hit| **hit >= row.map_or(open.scroll, |row| row + 1)),
    };
    match ahead.or(if backwards { hits.last() } else { hits.first() }) {
        Some(hit) => {
            open.scroll = last.min(*hit);
            cx.search.row = Some(*hit);
            if ahead.is_none() {
                logs::say_went_round(cx);
            }
        }
        None => logs::say_not_found(cx, &words),
    }
    None
}

pub fn copy(console: &mut Console) -> Option<Effect> {
    let lines = match console.cx.log.as_ref().filter(|_| is_log(console)) {
        Some(window) => {
            window.lines_shown(log::page_shape(&console.cx)).map(|line| line.text.clone()).collect()
        }
        None => body(console)?.text(),
    };
    let copied = text::visible(lines.join("\n").trim_end());
    if copied.len() > LARGEST_COPY {
        let limit = LARGEST_COPY / 1024;
        console.cx.complain(t!(
            "That is over the {limit} KiB that a terminal takes; get it from the command line.",
            "Cela dépasse les {limit} Kio qu'un terminal accepte ; passez par la ligne de commande."
        ));
        return None;
    }
    let count = text::count(copied.lines().count() as u64, "line");
    console.cx.say(t!(
        "Sent to your terminal's clipboard: {count}.",
        "Envoyé au presse-papiers de votre terminal : {count}."
    ));
    Some(Effect::Copy(copied))
}
