//! Names, text, files, memory and languages, for every other module.
//! It knows nothing of bees, missions or Cells.

pub mod disk;
pub mod heap;
pub mod json;
pub mod language;
pub mod lines;
pub mod name;
pub mod pasted_key;
pub mod random;
pub mod secret_input;
pub mod text;
pub mod theme_name;
pub mod toml_text;
