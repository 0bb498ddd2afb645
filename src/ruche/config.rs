//! `opencomb.toml`: read with its mistakes named, and changed with its comments kept.

use std::os::unix::fs::chown;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, Value};

use super::layout::Layout;
use crate::base::language::Language;
use crate::base::theme_name::ThemeName;
use crate::base::{disk, text, toml_text};
use crate::model::horizon::Budgets;
use crate::model::records::{ClusterSettings, Severity};
use crate::model::vitals::Thresholds;

const TEMPLATE: &str = include_str!("opencomb.toml");
const FORMAT: u32 = 1;
const LARGEST: usize = 256 * 1024;

/// A whole number that the parser checks, so that one out of range is reported with its line.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Within<const LOW: i64, const HIGH: i64>(usize);

impl<const LOW: i64, const HIGH: i64> Within<LOW, HIGH> {
    pub fn get(self) -> usize {
        self.0
    }
}

impl<const LOW: i64, const HIGH: i64> TryFrom<i64> for Within<LOW, HIGH> {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        let fits = (LOW..=HIGH).contains(&number);
        fits.then_some(Self(number as usize)).ok_or_else(|| format!("it must be from {LOW} to {HIGH}"))
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Dollars(f64);

impl Dollars {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        (dollars > 0.0 && dollars.is_finite()).then_some(Self(dollars)).ok_or("it must be above 0")
    }
}

/// Declares a table of the file, whose missing keys take the defaults given here.
macro_rules! section {
    ($name:ident { $($key:ident: $kind:ty = $default:expr),* $(,)? }) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $(pub $key: $kind),* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default),* }
            }
        }
    };
}

type Budget = Within<1, 1_000_000>;
type Tokens = Within<1, 1_000_000_000_000>;
type Seconds = Within<1, 86_400>;

section!(Supervisor { max_in_flight: Within<1, 256> = Within(4) });
section!(Proxy { port: Within<0, 65535> = Within(18802) });
section!(Horizon {
    phares: Budget = Within(4000),
    recit: Budget = Within(8000),
    vif: Budget = Within(24000),
    carnet: Budget = Within(8000),
    session: Within<0, 10_000_000> = Within(100_000),
    summary_seconds: Seconds = Within(120),
});
section!(Nectar {
    mission_tokens: Tokens = Within(20_000_000),
    mission_dollars: Dollars = Dollars(10.0),
    bee_tokens: Tokens = Within(50_000_000),
    bee_dollars: Dollars = Dollars(25.0),
    ruche_tokens: Tokens = Within(150_000_000),
    ruche_dollars: Dollars = Dollars(75.0),
});
section!(Fatigue { silent_seconds: Seconds = Within(1200), cycles_per_hour: Within<1, 1_000_000> = Within(120) });
section!(Vertige { repeats: Within<2, 1000> = Within(4), idle_cycles: Within<2, 1_000_000> = Within(3) });
section!(Fievre { errors: Within<1, 1000> = Within(8), failed_cycles: Within<2, 1_000_000> = Within(3) });
section!(Rest { seconds: Seconds = Within(60), times: Within<0, 20> = Within(3) });
section!(Alerts {
    command: String = String::new(),
    severity: Severity = Severity::Warning,
    endings: bool = true,
    heartbeat: String = String::new(),
    heartbeat_seconds: Seconds = Within(60),
});
section!(Metrics { port: Within<0, 65535> = Within(0) });
section!(Logs {
    max_mib: Within<1, 65536> = Within(256),
    keep_days: Within<1, 36500> = Within(90),
    total_mib: Within<1, 100_000_000> = Within(10240),
    rotate_mib: Within<1, 4096> = Within(16),
});
section!(Projects { sync_seconds: Seconds = Within(120) });
section!(Disk { floor_mib: Within<1, 100_000_000> = Within(256) });
section!(Console { theme: ThemeName = ThemeName::Honey, language: Language = Language::Auto });
section!(Coffre { key_file: PathBuf = PathBuf::new() });
section!(Config {
    format: u32 = FORMAT,
    supervisor: Supervisor = Supervisor::default(),
    proxy: Proxy = Proxy::default(),
    horizon: Horizon = Horizon::default(),
    nectar: Nectar = Nectar::default(),
    fatigue: Fatigue = Fatigue::default(),
    vertige: Vertige = Vertige::default(),
    fievre: Fievre = Fievre::default(),
    rest: Rest = Rest::default(),
    alerts: Alerts = Alerts::default(),
    metrics: Metrics = Metrics::default(),
    logs: Logs = Logs::default(),
    projects: Projects = Projects::default(),
    disk: Disk = Disk::default(),
    kubernetes: ClusterSettings = ClusterSettings::default(),
    console: Console = Console::default(),
    coffre: Coffre = Coffre::default(),
});

impl Config {
    pub fn load(layout: &Layout) -> Result<Self> {
        Self::parse(&read(layout)?, layout)
            .with_context(|| format!("{} has a mistake", layout.config().display()))
    }

    /// Leaves the file as it was unless the result is valid.
    pub fn set(layout: &Layout, key: &str, value: &str) -> Result<()> {
        // Another change waits for this one, and a starting supervisor leaves its draft alone.
        let folder = std::fs::File::open(&layout.root)?;
        folder.lock()?;
        let path = layout.config();
        let known = Self::default().values()?;
        let names = || known.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let (_, default) = known
            .iter()
            .find(|(name, _)| name == key)
            .with_context(|| format!("there is no setting `{key}`; the settings are {}", names()))?;
        let value = match default {
            toml::Value::Integer(_) => {
                Value::from(value.parse::<i64>().ok().with_context(|| format!("{key} takes a whole number"))?)
            }
            toml::Value::Float(_) => Value::from(
                value.parse::<f64>().ok().with_context(|| format!("{key} takes a number, such as 2.50"))?,
            ),
            toml::Value::Boolean(_) => {
                Value::from(value.parse::<bool>().ok().with_context(|| format!("{key} takes true or false"))?)
            }
            _ => Value::from(value),
        };
        let source = read(layout)?;
        toml_text::parse::<toml::Table>(&source)
            .with_context(|| format!("{} has a mistake", path.display()))?;
        let changed = with_value(&source, key, value)?;
        Self::parse(&changed, layout).context("nothing was changed")?;
        disk::write(&path, changed.as_bytes(), 0o600)?;
        // Root may be the one who sets it.
        Ok(chown(&path, Some(layout.owner()?), None)?)
    }

    /// Every `section.key` with its value.
    pub fn values(&self) -> Result<Vec<(String, toml::Value)>> {
        let mut values = Vec::new();
        for (section, table) in toml::Table::try_from(self)? {
            let entries = table.as_table().into_iter().flatten();
            values.extend(entries.map(|(key, value)| (format!("{section}.{key}"), value.clone())));
        }
        Ok(values)
    }

    pub fn budgets(&self) -> Budgets {
        let Horizon { phares, recit, vif, .. } = self.horizon;
        Budgets { phares: phares.get(), recit: recit.get(), vif: vif.get() }
    }

    pub fn thresholds(&self) -> Thresholds {
        Thresholds {
            idle_cycles: self.vertige.idle_cycles.get() as u32,
            failed_cycles: self.fievre.failed_cycles.get() as u32,
            rest: SignedDuration::from_secs(self.rest.seconds.get() as i64),
            rests: self.rest.times.get() as u32,
        }
    }

    pub(super) fn write_first(layout: &Layout, key_file: &Path) -> Result<()> {
        let key_file =
            key_file.to_str().context("the path of the Coffre's key is not UTF-8; set another HOME")?;
        disk::write(
            &layout.config(),
            with_value(TEMPLATE, "coffre.key_file", key_file.into())?.as_bytes(),
            0o600,
        )
    }

    fn parse(source: &str, layout: &Layout) -> Result<Self> {
        let config: Self = toml_text::parse(source)?;
        ensure!(
            config.format == FORMAT,
            "it has format {}, and this OpenComb reads format {FORMAT}",
            config.format
        );
        config.kubernetes.check()?;
        let key_file = &config.coffre.key_file;
        let real = key_file.canonicalize().unwrap_or_else(|_| key_file.clone());
        ensure!(
            key_file.is_absolute() && !real.starts_with(&layout.root),
            "`key_file` under [coffre] must be the full path of the Coffre's key, outside the ruche"
        );
        Ok(config)
    }
}

fn read(layout: &Layout) -> Result<String> {
    Ok(text::normalise(&disk::read_text(&layout.config(), LARGEST)?))
}

fn with_value(source: &str, key: &str, mut value: Value) -> Result<String> {
    let mut document: DocumentMut = source.parse()?;
    let (section, name) = key.split_once('.').context("a setting is SECTION.KEY")?;
    let table = document.entry(section).or_insert_with(toml_edit::table).as_table_like_mut();
    let item =
        table.with_context(|| format!("`{section}` must be a table"))?.entry(name).or_insert(Item::None);
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
    Ok(document.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_template_holds_every_default() {
        let written: toml::Table = toml_text::parse(TEMPLATE).unwrap();
        assert_eq!(written, toml::Table::try_from(Config::default()).unwrap());
    }

    #[test]
    fn the_docs_give_every_default() {
        for (name, value) in Config::default().values().unwrap() {
            let default = value.as_str().map_or(value.to_string(), str::to_owned);
            let row =
                format!("| `{name}` | {}", if default.is_empty() { default } else { format!("`{default}`") });
            assert!(
                include_str!("../../docs/configuration.md").contains(&row),
                "docs/configuration.md lacks {row}"
            );
        }
    }

    #[test]
    fn setting_a_value_keeps_comments() {
        let changed = with_value("# mine\n[proxy]\nport = 1 # why\n", "proxy.port", 2.into()).unwrap();
        assert_eq!(changed, "# mine\n[proxy]\nport = 2 # why\n");
        assert_eq!(with_value("", "logs.max_mib", 2.into()).unwrap(), "[logs]\nmax_mib = 2\n");
    }
}
