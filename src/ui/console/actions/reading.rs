//! Scrolling, searching, copying and handing to an editor the open page, whether it is a log or a text.
//! What it copies is as visible as what is shown, so it is never unsafe to paste in a terminal.

use crate::base::language::t;
use crate::base::text;
use crate::protocol::Sought;
use crate::ui::console::command::Motion;
use crate::ui::console::commands::logs;
use crate::ui::console::context::{Context, Search};
use crate::ui::console::event::Effect;
use crate::ui::console::handover::Handover;
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pane::{Body, Page};
use crate::ui::console::state::Console;
use crate::ui::console::widgets::{layout, log};

/// In bytes. Terminals drop a longer escape without a word.
const LARGEST_COPY: usize = 72 * 1024;
/// So wide that a page wraps no paragraph: the editor does that.
const UNWRAPPED: u16 = 30_000;

fn body(console: &Console) -> Option<Body<'_>> {
    Some(console.layers.page()?.page.body(&console.cx, layout::page_area(console.cx.size).width))
}

fn is_log(console: &Console) -> bool {
    console.layers.page().is_some() && console.focus().log.is_some()
}

pub fn scroll(console: &mut Console, motion: Motion) {
    if let Some(viewer) = console.layers.page_mut().and_then(|open| open.page.viewer()) {
        return viewer.scroll(&console.cx, motion);
    }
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
    if let Some(viewer) = console.layers.page_mut().and_then(|open| open.page.viewer()) {
        let cx = &mut console.cx;
        match viewer.find(cx, backwards) {
            Some(true) => logs::say_went_round(cx),
            Some(false) => {}
            None => logs::say_not_found(cx, &words),
        }
        // The page keeps the place itself. This only says that the next search goes on from there.
        cx.search.row = Some(0);
        return None;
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

/// On a tab, it is the log that shows, or else the page that the picked row opens.
pub fn open_in_editor(console: &mut Console) -> Option<Effect> {
    let (cx, open) = (&console.cx, console.layers.page());
    let handover = match (console.focus().log, open) {
        (Some(log), _) => Handover::Log(log),
        (None, Some(open)) => Handover::Page(source(cx, &*open.page)),
        (None, None) => Handover::Page(source(cx, &*console.pane().open(cx)?)),
    };
    let job = Job::lend(handover).then(|cx, was_written: bool| {
        if was_written {
            cx.complain(t!(
                "That was a copy to read, so what you saved in it is not kept.",
                "C'était une copie à lire : ce que vous y avez enregistré n'est pas gardé."
            ));
        }
        Next::Stay
    });
    Some(console.start(job))
}

fn source(cx: &Context, page: &dyn Page) -> String {
    // What fills a row to its end, or pushes a column to the right.
    let filler = |character| std::iter::repeat_n(character, 1000).collect::<String>();
    let (rule, gap) = (filler('─'), filler(' '));
    let unpadded = |row: &String| {
        let row = if row.ends_with(&rule) { row.trim_end_matches('─') } else { row };
        match row.split_once(&gap) {
            Some((left, right)) => format!("{left}  {}", right.trim_start()).trim_end().to_owned() + "\n",
            None => row.trim_end().to_owned() + "\n",
        }
    };
    match page.body(cx, UNWRAPPED) {
        Body::Document(document) => document.source(),
        body => body.text().iter().map(unpadded).collect(),
    }
}
