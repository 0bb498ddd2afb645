//! OpenComb: a terminal console for a company's AI workforce. `docs/architecture.md` maps the modules.

mod bee;
mod cell;
mod cli;
mod coffre;
mod disk;
mod gateway;
mod horizon;
mod host;
mod lines;
mod mission;
mod name;
mod propolis;
mod protocol;
mod ruche;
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
