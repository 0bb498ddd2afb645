//! The catalogue against the source, and the translation of whole messages.

use std::collections::BTreeSet;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};

use super::catalogue::{FILES, entries};
use super::translation::LONGEST;
use super::{Language, pattern, terms, translate, translate_log_error};

/// What these say reaches only a command line, a model or another program.
const NEVER_ON_SCREEN: &[&str] = &[
    "src/cell/backup",
    "src/cell/entry.rs",
    "src/cell/provision",
    "src/cell/remote_commands.rs",
    "src/cell/setup",
    "src/cli",
    "src/fuzz",
    "src/host/rules.rs",
    "src/main.rs",
    "src/propolis/connect.rs",
    "src/ruche/backup",
    "src/supervisor/fixture.rs",
    "src/supervisor/trials.rs",
];
/// The macros, functions and methods whose texts are errors, alerts, notes in a log, or entries of the journal.
const SPEAKERS: &[&str] = &[
    "bail",
    "ensure",
    "anyhow",
    "context",
    "with_context",
    "raise",
    "raise_even_unsaved",
    "NewAlert",
    "note",
    "line",
    "close",
    "record",
];
/// Common in English, and no French word.
const ENGLISH: &[&str] = &[
    "the", "is", "not", "of", "cannot", "has", "to", "and", "it", "its", "with", "for", "no", "was", "are",
    "that", "in", "from", "by", "at", "be", "this", "see", "than", "over", "must", "only", "already", "too",
    "failed",
];

#[derive(Default)]
struct Source {
    literals: BTreeSet<String>,
    messages: BTreeSet<String>,
    /// The variants of each enum of states.
    states: BTreeSet<String>,
    is_message: bool,
}

impl Source {
    fn read() -> Self {
        let mut source = Self::default();
        source.read_path(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
        source
    }

    fn read_path(&mut self, path: &Path) {
        if path.file_stem().is_some_and(|name| name == "tests") {
        } else if path.is_dir() {
            path.read_dir().unwrap().for_each(|entry| self.read_path(&entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let messages = self.messages.clone();
            self.visit_file(&syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap());
            if path.ancestors().any(|folder| NEVER_ON_SCREEN.iter().any(|never| folder.ends_with(never))) {
                self.messages = messages;
            }
        }
    }

    fn within(&mut self, name: &syn::Ident, visit: impl FnOnce(&mut Self)) {
        let before = self.is_message;
        self.is_message = !is_bilingual(name) && (before || SPEAKERS.iter().any(|speaker| name == speaker));
        visit(self);
        self.is_message = before;
    }

    fn visit_tokens(&mut self, tokens: TokenStream) {
        let mut name = None;
        for token in tokens {
            match (token, name.take()) {
                (TokenTree::Ident(ident), _) => name = Some(ident),
                (TokenTree::Punct(mark), before) if mark.as_char() == '!' => name = before,
                (TokenTree::Group(group), Some(name)) => {
                    self.within(&name, |source| source.visit_tokens(group.stream()))
                }
                (TokenTree::Group(group), None) => self.visit_tokens(group.stream()),
                (TokenTree::Literal(literal), _) => self.visit_lit(&syn::Lit::new(literal)),
                (TokenTree::Punct(_), _) => {}
            }
        }
    }
}

fn is_bilingual(name: &syn::Ident) -> bool {
    name == "t" || name == "tr" || name == "Words"
}

impl Visit<'_> for Source {
    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.messages.extend(self.is_message.then(|| literal.value()));
        self.literals.insert(literal.value());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = &call.path.segments.last().unwrap().ident;
        let mut tokens =
            call.tokens.clone().into_iter().skip_while(|token| !token.to_string().ends_with("State"));
        if let (true, Some(TokenTree::Group(variants))) = (name == "words", tokens.nth(1)) {
            let variants = variants.stream().into_iter().filter(|token| matches!(token, TokenTree::Ident(_)));
            self.states.extend(variants.map(|variant| variant.to_string()));
        } else {
            self.within(name, |source| source.visit_tokens(call.tokens.clone()));
        }
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        match &*call.func {
            syn::Expr::Path(function) if let Some(name) = function.path.get_ident() => {
                self.within(name, |source| visit::visit_expr_call(source, call))
            }
            _ => visit::visit_expr_call(self, call),
        }
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.visit_expr(&call.receiver);
        self.within(&call.method, |source| call.args.iter().for_each(|argument| source.visit_expr(argument)));
    }

    fn visit_expr_struct(&mut self, value: &syn::ExprStruct) {
        self.within(&value.path.segments.last().unwrap().ident, |source| {
            visit::visit_expr_struct(source, value)
        });
    }
}

/// With `filler` in the place of each placeholder.
fn filled(pattern: &str, filler: &str) -> String {
    let (start, placeholders) = pattern::split(pattern);
    placeholders.fold(start.to_owned(), |text, (_, after)| text + filler + after)
}

/// Commands and options are the same in both languages.
fn has_english(text: &str) -> bool {
    let mut words =
        text.split('`').step_by(2).flat_map(|prose| prose.split([' ', '\n', ',', ';', ':', '(', ')']));
    words.any(|word| ENGLISH.contains(&&*word.trim_end_matches('.').to_lowercase()))
}

#[test]
fn every_error_alert_note_and_state_has_its_french() {
    Language::Fr.speak();
    let Source { messages, states, .. } = Source::read();
    assert!(messages.len() > 1000 && states.len() > 20, "the source was not understood");
    // An argument is a value, or else a message of ours.
    let is_missing = |message: &&String| {
        ["7", "bee w1", ""].iter().all(|filler| has_english(&translate(&filled(message, filler))))
    };
    let is_unknown = |state: &&String| {
        let word: String = state
            .char_indices()
            .flat_map(|(at, letter)| {
                (at > 0 && letter.is_uppercase()).then_some('_').into_iter().chain(letter.to_lowercase())
            })
            .collect();
        terms::french(&word).or(terms::french(&word.to_uppercase())).is_none()
    };
    let missing: Vec<_> = messages
        .iter()
        .filter(is_missing)
        .chain(states.iter().filter(is_unknown))
        .map(|text| &**text)
        .collect();
    assert!(missing.is_empty(), "add these to src/base/language/french:\n{}", missing.join("\n"));
}

#[test]
fn every_entry_is_still_in_the_source() {
    let source: String = Source::read().literals.iter().map(|literal| filled(literal, "{}") + "\n").collect();
    let unchecked = [
        include_str!("french/composed.txt"),
        include_str!("french/retired.txt"),
        include_str!("french/system.txt"),
    ];
    let english = FILES
        .iter()
        .filter(|file| !unchecked.contains(file))
        .flat_map(|file| entries(file))
        .map(|entry| entry.0);
    let stale: Vec<_> = english.filter(|english| !source.contains(&filled(english, "{}"))).collect();
    assert!(stale.is_empty(), "reword, remove or retire these:\n{}", stale.join("\n"));
}

#[test]
fn every_entry_is_there_once_and_keeps_its_arguments_and_commands() {
    let names = |text| -> BTreeSet<_> {
        pattern::split(text)
            .1
            .map(|(name, _)| name.trim_start_matches(['=', '+', '@']).trim_end_matches(":m"))
            .collect()
    };
    let commands = |text: &str| -> BTreeSet<_> {
        text.split('`').filter(|part| part.contains("opencomb ")).map(|part| filled(part, "")).collect()
    };
    let mut seen = BTreeSet::new();
    let is_wrong = |(english, french): &(&'static str, &'static str)| {
        !seen.insert(filled(english, "{}"))
            || names(english) != names(french)
            || commands(english) != commands(french)
    };
    assert_eq!(Vec::from_iter(FILES.iter().flat_map(|file| entries(file)).filter(is_wrong)), []);
}

#[test]
fn a_message_is_translated_with_its_causes_and_without_what_it_quotes() {
    let alert = "there is no open alert 3; see `opencomb alert list`";
    assert_eq!(translate(alert), alert);
    Language::Fr.speak();
    for (english, french) in [
        (alert, "il n'y a pas d'alerte ouverte 3 ; voir `opencomb alert list`"),
        (
            "its clone stays as it was left: entry 4 was edited",
            "son clone reste en l'état : l'entrée 4 a été modifiée",
        ),
        ("sent to every bee: entry 4 was edited", "a envoyé à toutes les abeilles : entry 4 was edited"),
        ("fatal: bad object, paused w1", "fatal: bad object, paused w1"),
    ] {
        assert_eq!(translate(english), french);
    }
    assert_eq!(translate_log_error("entry 4 was edited"), "entry 4 was edited");
    assert_eq!(translate_log_error("cycle 2 stopped"), "cycle 2 arrêté");
}

#[test]
fn no_text_is_lost_however_long_or_odd() {
    Language::Fr.speak();
    for piece in ["é", "`", "(", ": ", "{x}", "日. ", "→ ", ") ("] {
        let text = piece.repeat(LONGEST);
        assert_eq!(translate(&text), text);
    }
    assert!(translate(&("its clone stays as it was left: ".repeat(1000) + "end")).ends_with("end"));
}
