//! Styles, named by role. The colours themselves live only in `themes/` and in a user's own file.

use anyhow::Result;
use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;

use crate::base::theme_name::ThemeName;
use crate::base::toml_text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    NoColour,
    #[default]
    Indexed,
    TrueColour,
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
    /// The bands behind a diff's changed lines. A theme for any background has none.
    pub added: Style,
    pub removed: Style,
}

/// A theme's file. A user's own may leave roles out.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Palette {
    accent: Option<Ink>,
    good: Option<Ink>,
    warn: Option<Ink>,
    bad: Option<Ink>,
    info: Option<Ink>,
    muted: Option<Ink>,
    border: Option<Ink>,
    added: Option<Ink>,
    removed: Option<Ink>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Ink(Color);

impl TryFrom<toml::Value> for Ink {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let colour = value.as_str().map_or_else(|| value.to_string().parse(), str::parse);
        colour.map(Self).or(Err(
            "a colour is one of the 16 names, such as \"light-blue\", a number up to 255, or \"#rrggbb\"",
        ))
    }
}

impl Depth {
    pub fn of_terminal() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        match &*variable("COLORTERM") {
            _ if !variable("NO_COLOR").is_empty() => Self::NoColour,
            "truecolor" | "24bit" => Self::TrueColour,
            _ => Self::Indexed,
        }
    }

    /// The nearest colour that the terminal can show.
    fn fit(self, colour: Color) -> Color {
        match (self, colour) {
            (Self::NoColour, _) => Color::Reset,
            (Self::Indexed, Color::Rgb(red, green, blue)) => {
                // The table's cube has the levels 0, 95, 135, 175, 215 and 255.
                let level = |value: u8| if value < 48 { 0 } else { ((value - 35) / 40).max(1) };
                Color::Indexed(16 + 36 * level(red) + 6 * level(green) + level(blue))
            }
            _ => colour,
        }
    }
}

impl Theme {
    /// A built-in theme, with `own` laid over it.
    pub fn new(name: ThemeName, own: Palette, depth: Depth) -> Result<Self> {
        let base: Palette = toml_text::parse(match name {
            ThemeName::Honey => include_str!("../../../themes/honey.toml"),
            ThemeName::Dark => include_str!("../../../themes/dark.toml"),
            ThemeName::Light => include_str!("../../../themes/light.toml"),
            ThemeName::HighContrast => include_str!("../../../themes/high-contrast.toml"),
            ThemeName::Sixteen => include_str!("../../../themes/16-colour.toml"),
        })?;
        let ink = |role: fn(Palette) -> Option<Ink>| {
            Style::new().fg(depth.fit(role(own).or(role(base)).map_or(Color::Reset, |ink| ink.0)))
        };
        let band = |role| {
            ink(role)
                .fg
                .filter(|colour| *colour != Color::Reset)
                .map_or(Style::new(), |colour| Style::new().bg(colour))
        };
        let accent = ink(|palette| palette.accent);
        Ok(Self {
            accent: accent.add_modifier(Modifier::BOLD),
            good: ink(|palette| palette.good),
            warn: ink(|palette| palette.warn),
            bad: ink(|palette| palette.bad),
            info: ink(|palette| palette.info),
            muted: ink(|palette| palette.muted),
            border: ink(|palette| palette.border),
            selected: accent.add_modifier(Modifier::REVERSED),
            added: band(|palette| palette.added),
            removed: band(|palette| palette.removed),
        })
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    fn colours(name: ThemeName, own: &str, depth: Depth) -> [Color; 7] {
        let Theme { accent, good, warn, bad, info, muted, border, .. } =
            Theme::new(name, toml_text::parse(own).unwrap(), depth).unwrap();
        [accent, good, warn, bad, info, muted, border].map(|style| style.fg.unwrap())
    }

    #[test]
    fn no_built_in_theme_needs_24_bit_colour() {
        for name in ThemeName::value_variants() {
            assert!(
                !colours(*name, "", Depth::TrueColour).iter().any(|colour| matches!(colour, Color::Rgb(..)))
            );
        }
        let sixteen = colours(ThemeName::Sixteen, "", Depth::Indexed);
        assert!(!sixteen.iter().any(|colour| matches!(colour, Color::Indexed(_))));
    }

    #[test]
    fn an_own_colour_replaces_one_role_as_far_as_the_terminal_can_show_it() {
        let with = |depth| colours(ThemeName::Dark, "accent = '#ff8700'", depth);
        assert_eq!(with(Depth::TrueColour)[0], Color::Rgb(255, 135, 0));
        assert_eq!(with(Depth::Indexed)[..2], [Color::Indexed(208), Color::Indexed(114)]);
        assert_eq!(colours(ThemeName::Dark, "accent = 208", Depth::Indexed), with(Depth::Indexed));
        assert_eq!(with(Depth::NoColour), [Color::Reset; 7]);
    }

    /// WCAG's contrast ratio between a colour of the 256-colour table and a black or a white background.
    fn contrast(colour: Color, background: f64) -> f64 {
        let channels = match colour {
            Color::Indexed(grey @ 232..) => [8 + 10 * (grey - 232); 3],
            Color::Indexed(cube) => {
                [36, 6, 1].map(|weight| [0, 95, 135, 175, 215, 255][usize::from((cube - 16) / weight % 6)])
            }
            _ => return 21.0,
        };
        let [red, green, blue] = channels.map(|value| (f64::from(value) / 255.0).powf(2.2));
        let luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
        (luminance.max(background) + 0.05) / (luminance.min(background) + 0.05)
    }

    #[test]
    fn each_theme_reads_on_its_backgrounds() {
        use ThemeName::*;
        for (name, background, least) in [
            (Honey, 0.0, 3.0),
            (Honey, 1.0, 3.0),
            (Dark, 0.0, 4.5),
            (Light, 1.0, 4.5),
            (HighContrast, 0.0, 7.0),
        ] {
            for colour in &colours(name, "", Depth::Indexed)[..6] {
                assert!(contrast(*colour, background) >= least, "{name}: {colour} on {background}");
            }
        }
    }
}
