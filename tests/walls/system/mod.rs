//! The enclos as an ordinary system: its settings, its run folders and the toolchains that it is lent.

mod etc;
mod ordinary;
mod stacks;
mod toolchains;
