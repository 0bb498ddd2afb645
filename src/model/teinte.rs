//! The Teinte: the mark on data of public origin, with the steps by which it came.
//! Nothing here takes a mark away. An adoption sets it aside for one item, and keeps its record.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::language::{t, translate};
use crate::base::text;

/// A longer chain loses its middle: the first sources and the latest steps say most.
const FIRST_STEPS: usize = 4;
const MOST_STEPS: usize = 16;
const LONGEST_STEP: usize = 320;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Record", into = "Record")]
pub struct Teinte {
    /// Oldest first. Empty for data that has never been near anything public.
    provenance: Vec<String>,
    adopted_by: Option<String>,
}

/// In JSON, stored or sent.
#[derive(Serialize, Deserialize)]
struct Record {
    teinte: String,
    #[serde(default)]
    provenance: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    adopted_by: Option<String>,
}

impl Teinte {
    pub const NONE: Self = Self { provenance: Vec::new(), adopted_by: None };

    pub fn public(source: &str) -> Self {
        Self { provenance: vec![text::shorten(&text::one_line(source), LONGEST_STEP)], adopted_by: None }
    }

    pub fn public_if(public: bool, source: &str) -> Self {
        if public { Self::public(source) } else { Self::NONE }
    }

    /// As a seal states it.
    pub fn stated(provenance: Vec<String>, adopted_by: Option<String>) -> Self {
        Self { provenance, adopted_by }
    }

    pub fn is_public(&self) -> bool {
        !self.provenance.is_empty() && self.adopted_by.is_none()
    }

    pub fn provenance(&self) -> &[String] {
        &self.provenance
    }

    pub fn adopted_by(&self) -> Option<&str> {
        self.adopted_by.as_deref()
    }

    /// The mark of what is made from all of these.
    pub fn mix<'a>(marks: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut steps = Vec::new();
        for step in marks.into_iter().filter(|mark| mark.is_public()).flat_map(|mark| &mark.provenance) {
            steps.extend((!steps.contains(step)).then(|| step.clone()));
        }
        if steps.len() > MOST_STEPS {
            steps.drain(FIRST_STEPS..FIRST_STEPS + steps.len() - MOST_STEPS);
        }
        Self { provenance: steps, adopted_by: None }
    }

    pub fn with(&self, other: &Self) -> Self {
        Self::mix([self, other])
    }

    /// Notes where public data went next. Clean data needs no trail.
    pub fn then(&self, step: &str) -> Self {
        self.with(&Self::public_if(self.is_public(), step))
    }

    pub fn adopted(&self, by: &str) -> Self {
        Self { provenance: self.provenance.clone(), adopted_by: Some(by.to_owned()) }
    }

    /// As it was before any adoption, which holds for one revision only.
    pub fn unadopted(&self) -> Self {
        Self { provenance: self.provenance.clone(), adopted_by: None }
    }

    /// Where it came from and what follows from that, or nothing for clean data.
    pub fn trace(&self) -> String {
        if !self.is_public() {
            return self.origin();
        }
        t!(
            "made from outside text, so it cannot instruct a confidential bee: {}",
            "vient d'un texte extérieur, donc ne peut pas commander une abeille confidentielle : {}",
            self.chain()
        )
    }

    /// As `trace`, said of a bee.
    pub fn trace_of_bee(&self, is_confidential: bool) -> String {
        let chain = self.chain();
        match self.is_public() {
            false => self.origin(),
            true if is_confidential => t!(
                "has read outside text, so it can reach only its model until its Teinte is reset: {chain}",
                "a lu un texte extérieur, donc n'atteint plus que son modèle tant que sa Teinte n'est pas effacée : {chain}"
            ),
            true => t!(
                "has read outside text, so what it writes cannot instruct a confidential bee: {chain}",
                "a lu un texte extérieur, donc ce qu'elle écrit ne peut pas commander une abeille confidentielle : {chain}"
            ),
        }
    }

    /// Only where it came from, or nothing for clean data.
    pub fn origin(&self) -> String {
        let chain = self.chain();
        match &self.adopted_by {
            Some(who) => t!("adopted by {who}, from: {chain}", "adopté par {who}, venu de : {chain}"),
            None if chain.is_empty() => chain,
            None => t!("outside text: {chain}", "texte extérieur : {chain}"),
        }
    }

    fn chain(&self) -> String {
        Vec::from_iter(self.provenance.iter().map(|step| translate(step))).join(" → ")
    }
}

/// As seals and JSON spell it. A person reads `public` as a leak, so screens never show this.
impl fmt::Display for Teinte {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match (&self.adopted_by, self.is_public()) {
            (Some(_), _) => "adopted",
            (None, true) => "public",
            (None, false) => "none",
        })
    }
}

impl From<Record> for Teinte {
    fn from(Record { teinte, provenance, adopted_by }: Record) -> Self {
        match provenance.is_empty() && teinte != "none" {
            true => Self::public("an unknown source"),
            false => Self { provenance, adopted_by },
        }
    }
}

impl From<Teinte> for Record {
    fn from(mark: Teinte) -> Self {
        Self { teinte: mark.to_string(), provenance: mark.provenance, adopted_by: mark.adopted_by }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_adopted_item_keeps_its_origin_and_tints_nothing() {
        let adopted = Teinte::public("a page").then("proposed").adopted("operatrice:ops");
        assert_eq!(adopted.trace(), "adopted by operatrice:ops, from: a page → proposed");
        assert_eq!(Teinte::NONE.with(&adopted).then("quoted"), Teinte::NONE);
    }

    #[test]
    fn a_person_reads_outside_text_where_json_says_public() {
        let mark = Teinte::public("a page");
        for said in [mark.trace(), mark.origin(), mark.trace_of_bee(false), mark.trace_of_bee(true)] {
            assert!(said.contains("outside text") && said.ends_with(": a page") && !said.contains("public"));
        }
        assert_eq!(serde_json::to_value(&mark).unwrap()["teinte"], "public");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_mark_and_its_first_source_outlast_any_mixing_and_storing(others in prop::collection::vec(prop::option::of(".{0,9}"), 0..60)) {
            let mut mark = Teinte::public("the source");
            for other in &others {
                mark = mark.with(&other.as_deref().map(Teinte::public).unwrap_or_default());
                mark = serde_json::from_str(&serde_json::to_string(&mark).unwrap()).unwrap();
            }
            prop_assert!(mark.is_public() && mark.provenance[0] == "the source" && mark.provenance.len() <= MOST_STEPS);
        }
    }
}
