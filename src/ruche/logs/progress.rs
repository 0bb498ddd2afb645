//! What every log begins with, and how far one has got.

pub(super) const HEADER: &str = "opencomb-log 1\n";

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub size: u64,
    pub live: bool,
    /// The limit was reached, or the disk refused a write. Nothing more is stored.
    pub full: bool,
}
