//! Styles, named by role. The colours themselves live only in `themes/`.

use anyhow::{Context, Result};
use ratatui::style::{Color, Modifier, Style};
use serde::{Deserialize, Serialize};

use crate::toml_text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ThemeName {
    /// Readable on a dark or a light background
    #[default]
    Honey,
    Dark,
    Light,
}

#[derive(Clone, Copy, Debug)]
pub struct Theme {
    pub accent: Style,
    pub good: Style,
    pub warn: Style,
    pub bad: Style,
    pub info: Style,
    pub muted: Style,
    pub border: Style,
    pub selected: Style,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Palette {
    accent: Color,
    good: Color,
    warn: Color,
    bad: Color,
    info: Color,
    muted: Color,
    border: Color,
}

impl Theme {
    /// The named theme, or no colour at all if `NO_COLOR` is set.
    pub fn load(name: ThemeName) -> Result<Self> {
        if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            return Ok(Self::from(Palette::default()));
        }
        let source = match name {
            ThemeName::Honey => include_str!("../../themes/honey.toml"),
            ThemeName::Dark => include_str!("../../themes/dark.toml"),
            ThemeName::Light => include_str!("../../themes/light.toml"),
        };
        Ok(Self::from(toml_text::parse::<Palette>(source).context("the theme has a mistake")?))
    }
}

impl From<Palette> for Theme {
    fn from(palette: Palette) -> Self {
        let ink = |colour| Style::new().fg(colour);
        Self {
            accent: ink(palette.accent).add_modifier(Modifier::BOLD),
            good: ink(palette.good),
            warn: ink(palette.warn),
            bad: ink(palette.bad),
            info: ink(palette.info),
            muted: ink(palette.muted),
            border: ink(palette.border),
            selected: ink(palette.accent).add_modifier(Modifier::REVERSED),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn no_built_in_theme_needs_24_bit_colour() {
        for name in ThemeName::value_variants() {
            let theme = Theme::load(*name).unwrap();
            for style in
                [theme.accent, theme.good, theme.warn, theme.bad, theme.info, theme.muted, theme.border]
            {
                assert!(!matches!(style.fg, Some(Color::Rgb(..))));
            }
        }
    }
}
