//! Getting about: changing tabs, picking and marking rows, ordering a list, and going back.
//! It never changes anything in the ruche.

use std::collections::BTreeSet;

use crate::ui::console::command::Motion;
use crate::ui::console::context::lists::{ListState, Listing};
use crate::ui::console::context::{Search, Zoom};
use crate::ui::console::event::Effect;
use crate::ui::console::layers::Layer;
use crate::ui::console::pane::{PaneId, TabEvent};
use crate::ui::console::prompt::{Prompt, PromptKind};
use crate::ui::console::state::Console;
use crate::ui::console::widgets::layout;

/// The state of the open tab's list.
pub fn list(console: &mut Console) -> &mut ListState {
    let list = console.listing().list;
    console.cx.lists.change(list)
}

pub fn go_to(console: &mut Console, tab: PaneId) -> Vec<Effect> {
    let effects =
        if tab == console.tabs.current().id() { Vec::new() } else { console.tell_tab(TabEvent::Left) };
    console.tabs.select(tab);
    console.layers.close_all();
    console.cx.zoom = Zoom::None;
    console.cx.search = Search::default();
    effects
}

pub fn move_pick(console: &mut Console, motion: Motion) -> Vec<Effect> {
    let by = motion.rows(layout::rows_a_page(console.cx.size));
    let listing = console.listing();
    let at = listing.picked.unwrap_or(0).saturating_add_signed(by).min(listing.ids.len().saturating_sub(1));
    console.cx.lists.change(listing.list).picked = listing.ids.get(at).cloned();
    console.tell_tab(TabEvent::PickMoved)
}

/// Holds the pick on its row, whatever arrives meanwhile.
pub fn pin(console: &mut Console) {
    if console.layers.page().is_none() && console.tabs.current().pins() {
        let listing = console.listing();
        let list = console.cx.lists.change(listing.list);
        list.picked = listing.picked_id();
    }
}

pub fn mark(console: &mut Console) {
    pin(console);
    let Listing { list, marks, picked, .. } = console.listing();
    let marked = &mut console.cx.lists.change(list).marked;
    if let Some(mission) = picked.and_then(|at| marks[at])
        && !marked.insert(mission)
    {
        marked.remove(&mission);
    }
}

/// The rows that the filter leaves. If they are all marked, unmarks them.
pub fn mark_all(console: &mut Console) {
    let Listing { list, marks, .. } = console.listing();
    let (shown, marked) =
        (BTreeSet::from_iter(marks.into_iter().flatten()), &mut console.cx.lists.change(list).marked);
    *marked = if shown.is_subset(marked) { &*marked - &shown } else { &*marked | &shown };
}

/// After the last column comes the supervisor's own order.
pub fn sort_by_next(console: &mut Console) {
    let Listing { list, sorts, .. } = console.listing();
    let list = console.cx.lists.change(list);
    list.sort = Some(list.sort.map_or(0, |sort| sort + 1)).filter(|next| *next < sorts);
    list.reversed = false;
    list.picked = None;
}

pub fn reverse(console: &mut Console) {
    let list = list(console);
    list.reversed = !list.reversed;
    list.picked = None;
}

pub fn back(console: &mut Console) {
    match console.layers.pop() {
        Some(Layer::Form(form)) => console.layers.keep_draft(form),
        Some(Layer::Prompt(Prompt { kind: PromptKind::Filter, .. })) => list(console).filter.clear(),
        Some(Layer::Page(_)) => {
            console.cx.search = Search::default();
            if let Some(window) = console.cx.log.as_mut().filter(|_| console.layers.is_empty()) {
                window.follow();
            }
        }
        Some(_) => {}
        None if console.cx.zoom != Zoom::None => console.cx.zoom = Zoom::None,
        None => match list(console) {
            list if !list.filter.is_empty() => list.filter.clear(),
            list if !list.marked.is_empty() => list.marked.clear(),
            list => list.picked = None,
        },
    }
}
