//! Names, text, files, memory, languages and the glossary, for every other module.
//! It holds no rule about bees, missions or Cells.

pub mod archive;
pub mod disk;
pub mod filter;
pub mod glossary;
pub mod heap;
pub mod json;
pub mod language;
pub mod lines;
pub mod name;
pub mod pasted_key;
pub mod pipe;
pub mod process;
pub mod random;
pub mod secret_input;
pub mod ssh_host;
pub mod text;
pub mod theme_name;
pub mod toml_text;
pub mod walk;
