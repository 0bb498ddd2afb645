//! What every full-screen program shares: the event loop, the terminal, its colours and a few widgets.
//! It knows nothing of bees or Cells, and never lets a closed terminal keep a thread busy.

pub mod editor;
mod escapes;
mod event_loop;
mod foreground;
mod input;
mod key;
pub mod meanings;
mod passthrough;
mod preferences;
mod terminal;
mod theme;
pub mod widgets;

pub use event_loop::{Event, EventLoop, Program};
pub use foreground::{Foreground, Invocation, ThisProcess};
pub use input::{Input, Mouse};
pub use key::Key;
pub use passthrough::{Passthrough, RawInput};
pub use preferences::{Choice, Preferences};
pub use terminal::{Screen, let_go, require_terminal};
pub use theme::Theme;
