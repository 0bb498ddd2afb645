//! The parts of help texts that list brains.
//! They come from the list, so that a new brain changes none of them by hand.

use super::kind::BrainKind;

/// The brains that have a published program: "a, b and c".
pub fn cli_names() -> String {
    listed("and", |brain| brain.cli().map(|_| brain.name()))
}

pub fn cli_titles() -> String {
    listed("and", |brain| Some(brain.cli()?.title))
}

pub fn default_keys() -> String {
    listed("or", |brain| brain.api().default_key)
}

/// The programs whose login can be mounted.
pub fn login_titles() -> String {
    listed("or", |brain| Some(brain.login().ok().and(brain.cli())?.title))
}

fn listed(conjunction: &str, word: impl Fn(BrainKind) -> Option<&'static str>) -> String {
    match BrainKind::all().filter_map(word).collect::<Vec<_>>().as_slice() {
        [others @ .., last] if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        few => few.concat(),
    }
}
