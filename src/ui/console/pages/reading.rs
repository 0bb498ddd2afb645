//! When a page counts as read, which a decision on it waits for.

use crate::ui::console::context::Context;
use crate::ui::console::pane::Page;
use crate::ui::console::widgets::layout;

/// `covered` is true while a dialog is over the page.
pub fn shows_its_end(page: &dyn Page, cx: &Context, scroll: usize, covered: bool) -> bool {
    let area = layout::page_area(cx.size);
    !covered && !area.is_empty() && scroll >= page.body(cx, area.width).last_scroll(area)
}
