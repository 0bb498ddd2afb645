//! OpenComb: a terminal console for a company's AI workforce. `docs/architecture.md` maps the modules.

// libFuzzer brings its own.
#![cfg_attr(fuzzing, no_main)]
#![allow(clippy::disallowed_methods, reason = "the list is of waits that tests/ must not use")]

mod base;
mod brain;
mod cell;
mod cli;
mod client;
#[cfg(test)]
mod fuzz;
mod git;
mod host;
mod model;
mod propolis;
mod protocol;
mod ruche;
mod supervisor;
mod ui;
mod workflow;

use std::process::ExitCode;

fn main() -> ExitCode {
    let Err(error) = cli::help::parse::<cli::Cli>().run() else { return ExitCode::SUCCESS };
    // `opencomb … | head` is not a failure.
    if error.downcast_ref::<cli::OutputClosed>().is_some() {
        return ExitCode::SUCCESS;
    }
    cli::note(format!("error: {error:#}"));
    ExitCode::FAILURE
}

/// Property tests use one seed, so that a failure repeats.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(18802), failure_persistence: None, ..Config::default() }
}
