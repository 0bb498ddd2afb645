//! OpenComb: a terminal console for a company's AI workforce. `docs/architecture.md` maps the modules.

mod cell;
mod cli;
mod disk;
mod gateway;
mod host;
mod mission;
mod name;
mod protocol;
mod sceau;
mod screen;
mod teinte;
mod text;
mod toml_text;

fn main() -> anyhow::Result<()> {
    <cli::Cli as clap::Parser>::parse().run()
}

/// Property tests use one seed, so that a failure repeats.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(18802), failure_persistence: None, ..Config::default() }
}
