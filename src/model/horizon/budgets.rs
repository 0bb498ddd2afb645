//! What a zone may hold, in characters.

use anyhow::{Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budgets {
    pub phares: usize,
    pub recit: usize,
    pub vif: usize,
}

/// The characters that some texts take from a budget.
pub fn used<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts.into_iter().map(|text| text.chars().count()).sum()
}

/// A Phare cannot be cut later, so one that does not fit is refused now.
pub fn admit_phare<'a>(standing: impl IntoIterator<Item = &'a str>, new: &str, budget: usize) -> Result<()> {
    let (free, needed) = (budget.saturating_sub(used(standing)), used([new]));
    ensure!(
        needed <= free,
        "this Phare has {needed} characters and only {free} of {budget} are free; \
         shorten it, remove another, or raise horizon.phares"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn budgets_count_characters_not_bytes() {
        assert!(admit_phare(["éé"], "日本語", 5).is_ok());
        assert!(admit_phare(["éé"], "日本語!", 5).unwrap_err().to_string().contains("only 3 of 5"));
    }
}
