//! Pull requests and issues on GitHub, GitLab and Gitea, through their HTTP APIs.
//! It never runs Git, sends the token only to the API's own root, and lets no text of a bee's act on the forge.

mod address;
mod api;
mod dialect;
mod inert;
mod issues;
mod proposal;
mod pulls;
mod refusal;
#[cfg(test)]
mod tests;

pub use address::guess;
pub use dialect::git_user;
pub use inert::inert_in_commit;
pub use issues::OpenIssue;
pub use proposal::Proposal;
pub use pulls::Forge;
