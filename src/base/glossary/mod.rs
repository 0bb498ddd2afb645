//! What the product's words mean, for the screens and the command line's help.
//! It says nothing that `docs/glossary.md` does not.

mod french;
mod words;

pub use french::{FRENCH_WORDS, FrenchWord, explain, french_words};
pub use words::WORDS;

#[cfg(test)]
mod tests {
    use super::*;

    /// Each heading of the manual's page with its text, less the Markdown and the pointers to other pages.
    fn documented() -> Vec<(&'static str, String)> {
        let plain = |paragraph: &str| {
            let paragraph = paragraph.replace('\n', " ");
            let kept = paragraph.split(" See [").next().unwrap().trim();
            let mut pieces = kept.split("](");
            let first = pieces.next().unwrap().to_owned();
            pieces.fold(first, |text, piece| text + piece.split_once(')').unwrap().1).replace(['[', '*'], "")
        };
        let entry = |section: &'static str| {
            let (name, text) = section.split_once("\n\n").unwrap();
            (name, text.trim().split("\n\n").map(plain).collect::<Vec<_>>().join(" "))
        };
        include_str!("../../../docs/glossary.md").split("\n### ").skip(1).map(entry).collect()
    }

    #[test]
    fn the_words_are_those_of_the_manual() {
        let documented = documented();
        for (word, (name, meaning)) in WORDS.iter().zip(&documented) {
            assert_eq!((word.name.0, word.meaning.0), (*name, &**meaning), "mend words.rs, and its French");
            assert!(!word.name.1.is_empty() && word.meaning.1.ends_with('.') && word.meaning.1 != meaning);
        }
        assert_eq!(WORDS.len(), documented.len());
    }

    #[test]
    fn each_french_word_that_a_user_meets_has_a_plain_meaning() {
        let documented = documented();
        for (name, meaning) in &documented {
            let is_met = meaning.starts_with("French for") && !meaning.contains("In the source");
            assert!(!is_met || french_words(name).count() == 1, "{name} is missing from french.rs");
        }
        let named: Vec<_> = documented.iter().flat_map(|(name, _)| french_words(name)).collect();
        assert_eq!(named.len(), FRENCH_WORDS.len());
    }

    #[test]
    fn a_word_is_explained_once_and_never_in_a_flag_or_a_path() {
        let mut known = Vec::new();
        assert_eq!(
            explain(
                "Été: --ruche, `ruche`, a/ruche, the ruche, its Phares, a Phare, the Récit de Soi.",
                &mut known
            ),
            "Été: --ruche, `ruche`, a/ruche, the ruche (state folder), its Phares (standing orders), a Phare, \
             the Récit de Soi (summary)."
        );
        let plain = "The ruche is back, in an enclos (a sandbox), an enclos";
        assert_eq!(explain(plain, &mut known), plain);
    }
}
