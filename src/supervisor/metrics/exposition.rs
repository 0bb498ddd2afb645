//! Writes Prometheus's text format. Names and label values are `'static`, so nobody's text can get in.

use std::fmt::{Display, Write};

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Counter,
    Gauge,
}

#[derive(Default)]
pub struct Exposition(pub String);

impl Exposition {
    pub fn single(&mut self, kind: Kind, name: &'static str, help: &'static str, value: impl Display) {
        self.heading(kind, name, help);
        let _ = writeln!(self.0, "opencomb_{name} {value}");
    }

    /// A series for each word, even at 0: a monitor cannot tell a rise from a series that was not there.
    pub fn labelled<W: Into<&'static str>, V: Display>(
        &mut self,
        kind: Kind,
        [name, label]: [&'static str; 2],
        help: &'static str,
        values: impl IntoIterator<Item = (W, V)>,
    ) {
        self.heading(kind, name, help);
        for (word, value) in values {
            let _ = writeln!(self.0, "opencomb_{name}{{{label}=\"{}\"}} {value}", word.into());
        }
    }

    fn heading(&mut self, kind: Kind, name: &str, help: &str) {
        let _ = writeln!(self.0, "# HELP opencomb_{name} {help}\n# TYPE opencomb_{name} {kind}");
    }
}
