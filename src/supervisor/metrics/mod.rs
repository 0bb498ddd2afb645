//! Figures for a monitor, in Prometheus's text format.
//! A label only ever holds one of our own fixed words, and never a name or a text that somebody chose.

mod exposition;
mod history;
mod listener;

pub use exposition::{Exposition, Kind};
pub use history::gather;
pub use listener::Listener;
