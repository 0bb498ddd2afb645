//! A repository's own instructions for agents, and its skills, as one commit has them.
//! It reads no working tree, and knows no agent's file names: the job brings those.

mod found;
mod markdown;
mod search;
#[cfg(test)]
mod tests;
mod tree;

pub use found::{Conventions, CopiedFile, Document, RepositoryInstructions, RepositorySkill};
pub use search::MOST_FILES;
pub(super) use search::read;
pub use tree::MOST_BYTES;
