//! The programs that can be a bee's brain.

use serde::{Deserialize, Serialize};

use super::views::words;

words!(
    #[derive(clap::ValueEnum)]
    Brain { Claude, Command }
);
