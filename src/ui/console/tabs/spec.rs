//! What a tab declares about itself, for the tab bar and the keymap.
//! It holds no state.

use crate::base::language::Words;
use crate::ui::console::command::{Command, PaneCommands};
use crate::ui::console::pane::{PaneId, Tab};
use crate::ui::kit::Key;

pub struct TabSpec {
    pub id: PaneId,
    /// The name, default keys and help of the command that opens it.
    pub command: &'static str,
    pub keys: &'static [Key],
    pub help: Words,
    /// Beside those that every tab has.
    pub commands: &'static [Command],
    /// Its own pages, with their commands.
    pub pages: &'static [PaneCommands],
    pub new: fn() -> Box<dyn Tab>,
}
