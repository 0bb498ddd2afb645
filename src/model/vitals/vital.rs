//! The four vitals.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Vital {
    /// Tokens and money.
    Nectar,
    /// Time in flight, silence, and cycles an hour.
    Fatigue,
    /// Going round in circles.
    Vertige,
    /// Repeated errors.
    #[strum(to_string = "Fièvre")]
    Fievre,
}

/// What a bee is told when most of its cycle's time has gone.
pub fn fatigue_warning(allowed: &str) -> String {
    format!(
        "Fatigue: you have flown for most of this cycle's {allowed}, and will be stopped at its end. \
         Save your work, note in your carnet where you are, and end the cycle with your report."
    )
}
