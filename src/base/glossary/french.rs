//! The product's French words, each with a plain meaning that is short enough to stand beside it.

use crate::base::language::Words;

#[derive(Debug, PartialEq)]
pub struct FrenchWord {
    pub name: &'static str,
    /// Empty in French for a word that is plain there.
    pub plain: Words,
}

const fn word(name: &'static str, english: &'static str, french: &'static str) -> FrenchWord {
    FrenchWord { name, plain: Words(english, french) }
}

pub static FRENCH_WORDS: &[FrenchWord] = &[
    word("bac", "default sandbox", "enclos par défaut"),
    word("carnet", "notebook", ""),
    word("Coffre", "secret store", "réserve des secrets"),
    word("conteneur", "container", ""),
    word("enclos", "sandbox", "espace confiné"),
    word("Fatigue", "time limit", "limite de temps"),
    word("Fièvre", "error limit", "limite d'erreurs"),
    word("Horizon", "memory", "mémoire"),
    word("Nectar", "spending", "dépense"),
    word("operatrice", "operator", ""),
    word("Phare", "standing order", "consigne"),
    word("Récit", "summary", "résumé"),
    word("ruche", "state folder", "dossier d'état"),
    word("Sceau", "signature", "signature"),
    word("Teinte", "outside-text mark", "marque d'un texte extérieur"),
    word("Vertige", "loop limit", "limite de boucles"),
    word("Vif", "recent history", "passé récent"),
];

/// Each French word of `text` that needs a meaning in this thread's language, with the offset of its end.
/// A part of a flag, a path or a name is no word.
pub fn french_words(text: &str) -> impl Iterator<Item = (&'static FrenchWord, usize)> {
    let is_joined = |character: char| character.is_alphanumeric() || "-_/`".contains(character);
    let mut start = 0;
    text.split_inclusive(move |character| !is_joined(character)).filter_map(move |piece| {
        let written = piece.trim_end_matches(|character| !is_joined(character));
        let end = start + written.len();
        start += piece.len();
        let spellings = [written, written.strip_suffix('s').unwrap_or(written)];
        let is_it = |word: &&FrenchWord| spellings.iter().any(|spelt| word.name.eq_ignore_ascii_case(spelt));
        FRENCH_WORDS.iter().find(is_it).filter(|word| !word.plain.get().is_empty()).map(|word| (word, end))
    })
}

/// `text`, with the meaning in brackets after each French word that is not in `known`, which it then joins.
pub fn explain(text: &str, known: &mut Vec<&'static FrenchWord>) -> String {
    let (mut explained, mut copied) = (String::new(), 0);
    for (word, end) in french_words(text) {
        // A value, or the name of a setting, stays as it must be typed.
        let is_literal = text[..end].rsplit_once("[default: ").is_some_and(|(_, rest)| !rest.contains(']'));
        if known.contains(&word) || is_literal {
            continue;
        }
        known.push(word);
        let suffix = ["'s", " de Soi"].into_iter().find(|suffix| text[end..].starts_with(suffix));
        let end = end + suffix.map_or(0, str::len);
        if !text[end..].starts_with(" (") {
            let (plain, is_plural) = (word.plain.get(), text[..end].ends_with(&format!("{}s", word.name)));
            let plural = if is_plural && !plain.ends_with('y') { "s" } else { "" };
            explained += &format!("{} ({plain}{plural})", &text[copied..end]);
            copied = end;
        }
    }
    explained + &text[copied..]
}
