//! OpenComb: a terminal console for a company's AI workforce. `docs/architecture.md` maps the modules.

// libFuzzer brings its own.
#![cfg_attr(fuzzing, no_main)]

mod bee;
mod cell;
mod cli;
mod coffre;
mod console;
mod disk;
#[cfg(test)]
mod fuzz;
mod gateway;
mod handover;
mod horizon;
mod host;
mod journal;
mod language;
mod lines;
mod mission;
mod name;
mod propolis;
mod protocol;
mod ruche;
mod sceau;
mod screen;
mod supervisor;
mod swarmlet;
mod teinte;
mod text;
mod toml_text;
mod vitals;
mod workflow;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let Err(error) = cli::Cli::parse().run() else { return ExitCode::SUCCESS };
    // `opencomb … | head` is not a failure.
    if error.downcast_ref::<cli::OutputClosed>().is_some() {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "error: {}", text::visible(&format!("{error:#}")));
    ExitCode::FAILURE
}

/// Property tests use one seed, so that a failure repeats.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(18802), failure_persistence: None, ..Config::default() }
}
