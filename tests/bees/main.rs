//! Bees end to end: the real binary, Bubblewrap and Claude Code. Only the model's provider is scripted.

#![allow(clippy::unwrap_used, clippy::panic)]

mod bac;
mod channels;
mod demo;
mod door;
mod floods;
mod guard;
mod hand_in;
mod handover;
mod history;
mod horizon;
mod journal;
mod limits;
mod missions;
mod model_calls;
mod passing_faults;
mod results;
mod roles;
mod schedules;
mod seals;
mod shell;
mod story;
mod streams;
mod supervisor;
#[path = "../support/mod.rs"]
mod support;
mod swarmlets;
mod terminal;
mod tools;
mod vitals;
