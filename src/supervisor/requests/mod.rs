//! Answers each request, in one file for each noun.
//! A request that reads cannot write, and one that writes cannot leave out its journal entry.

mod alerts;
mod bee_settings;
mod bees;
mod cells;
mod conversation;
mod cycles;
mod delivery;
mod dispatch;
mod egress;
mod enclos;
mod entry;
mod fetching;
mod goal_tree;
mod horizon_view;
mod keys;
mod logs;
mod memory;
mod missions;
mod model_keys;
mod new_mission;
mod notes;
mod overview;
mod plans;
mod projects;
mod release_upload;
mod review;
mod roles;
mod secret_settings;
mod shell;
mod supervisor;
mod swarmlets;
mod teinte;
mod uploads;
mod wall_settings;
mod workflows;

pub use conversation::{Conversation, Job, Services};
pub use dispatch::answer;
