//! A dialog of text fields and choices.
//! It keeps what was typed until the supervisor has accepted it.

use std::str::FromStr;

use anyhow::{Context, Result};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tui_textarea::TextArea;

pub use super::field::{Field, Value, is_yes};

use super::event::Ticket;
use super::job::Job;
use crate::base::language::{t, translate};
use crate::model::mission;

type Build = dyn Fn(&[String]) -> Result<Job>;

pub struct Form {
    pub title: String,
    pub fields: Vec<Field>,
    pub focus: usize,
    pub error: Option<String>,
    /// The job that it has sent, until that is answered.
    pub sent: Option<Ticket>,
    /// It closes as it is sent, because the answer comes late or never.
    pub closes_at_once: bool,
    /// Closing it keeps its text for the next time.
    pub keeps_draft: bool,
    /// How many fields show. The rest are folded, and count all the same.
    shown: usize,
    build: Box<Build>,
}

impl Form {
    /// `build` gets each field's content. The focus starts on the first text field.
    pub fn new<const N: usize>(
        title: impl Into<String>,
        fields: [Field; N],
        build: impl Fn(&[String; N]) -> Result<Job> + 'static,
    ) -> Self {
        Self::of(title, fields.into(), move |contents| build(contents.try_into()?))
    }

    /// As `new`, for fields whose number varies.
    pub fn of(
        title: impl Into<String>,
        fields: Vec<Field>,
        build: impl Fn(&[String]) -> Result<Job> + 'static,
    ) -> Self {
        let focus = fields.iter().position(|field| !matches!(field.value, Value::Choice { .. })).unwrap_or(0);
        Self {
            title: title.into(),
            shown: fields.len(),
            fields,
            focus,
            error: None,
            sent: None,
            closes_at_once: false,
            keeps_draft: false,
            build: Box::new(build),
        }
    }

    pub fn keeping_draft(self) -> Self {
        Self { keeps_draft: true, ..self }
    }

    pub fn closing_at_once(self) -> Self {
        Self { closes_at_once: true, ..self }
    }

    /// Shows only its first fields, until the user asks for the rest.
    pub fn showing(self, shown: usize) -> Self {
        Self { shown, ..self }
    }

    pub fn shown(&self) -> &[Field] {
        &self.fields[..self.shown]
    }

    pub fn folded(&self) -> &[Field] {
        &self.fields[self.shown..]
    }

    pub fn unfold(&mut self) {
        self.focus = std::mem::replace(&mut self.shown, self.fields.len()).min(self.fields.len() - 1);
    }

    pub fn focused(&self) -> &Field {
        &self.fields[self.focus]
    }

    /// Takes the text of a draft, and keeps its own first choices: the bees may have changed since.
    pub fn resume(&mut self, draft: Self) {
        let (first, was_unfolded) = (self.shown, draft.folded().is_empty());
        for old in draft.fields {
            let Some(at) = self.fields.iter().position(|field| field.label == old.label) else { continue };
            match old.value {
                Value::Choice { .. } if at < first => {}
                Value::Choice { .. } => self.fields[at].fill(&old.content()),
                value => self.fields[at].value = value,
            }
        }
        if was_unfolded {
            self.shown = self.fields.len();
        }
    }

    pub fn submit(&mut self) -> Option<Job> {
        if self.sent.is_some() {
            return None;
        }
        self.error = None;
        let built = (self.build)(&self.fields.iter().map(Field::content).collect::<Vec<_>>());
        built.map_err(|error| self.refuse(translate(&format!("{error:#}")))).ok()
    }

    /// The supervisor's refusals name flags, so this goes to the field of the first that is named.
    pub fn refuse(&mut self, error: String) {
        let words = error.split(|character: char| !(character.is_alphanumeric() || character == '-'));
        let mut flags = words.filter_map(|word| word.strip_prefix("--"));
        if let Some(at) =
            flags.find_map(|flag| self.fields.iter().position(|field| field.flags.contains(&flag)))
        {
            if at >= self.shown {
                self.unfold();
            }
            self.focus = at;
        }
        (self.sent, self.error) = (None, Some(error));
    }

    pub fn take_edit(&mut self, outcome: &Result<String, String>) {
        self.error = outcome
            .as_ref()
            .err()
            .map(|error| t!("the field is as it was: {}", "le champ est inchangé : {}", translate(error)));
        if let Ok(saved) = outcome {
            self.fields[self.focus].replace(saved);
        }
    }

    pub fn step(&mut self, by: isize) {
        self.focus = (self.focus as isize + by).rem_euclid(self.shown as isize) as usize;
    }

    /// Says whether the key asks to send the form.
    pub fn press(&mut self, key: KeyEvent) -> bool {
        let last = self.focus + 1 == self.shown;
        match (&mut self.fields[self.focus].value, key.code) {
            (Value::Text(editor), _) => type_key(editor, key),
            (_, KeyCode::Enter) if last => return true,
            (_, KeyCode::Enter | KeyCode::Down) => self.step(1),
            (_, KeyCode::Up) => self.step(-1),
            (Value::Line { editor, .. }, _) => type_key(editor, key),
            (Value::Choice { options, chosen }, KeyCode::Right | KeyCode::Char(' ')) => {
                *chosen = (*chosen + 1) % options.len()
            }
            (Value::Choice { options, chosen }, KeyCode::Left) => {
                *chosen = (*chosen + options.len() - 1) % options.len()
            }
            (Value::Choice { .. }, _) => {}
        }
        false
    }

    pub fn paste(&mut self, pasted: &str) {
        let field = &mut self.fields[self.focus];
        if field.content().len() + pasted.len() > mission::LARGEST {
            return self.error = Some(t!(
                "that would be over {} KiB; paste less",
                "cela dépasserait {} Kio ; collez moins de texte",
                mission::LARGEST / 1024
            ));
        }
        let pasted = field.fitted(pasted);
        field.editor().map(|editor| editor.insert_str(pasted));
    }
}

pub fn type_key(editor: &mut TextArea, key: KeyEvent) {
    match key.code {
        // Some terminals report AltGr as Ctrl and Alt together.
        KeyCode::Char(character) if key.modifiers.contains(KeyModifiers::CONTROL | KeyModifiers::ALT) => {
            editor.insert_char(character)
        }
        KeyCode::Char('u') if key.modifiers == KeyModifiers::CONTROL => drop(editor.delete_line_by_head()),
        KeyCode::Char('z') if key.modifiers == KeyModifiers::CONTROL => drop(editor.undo()),
        _ => drop(editor.input(key)),
    }
}

/// A field's content, unless it is empty.
pub fn given(content: &str) -> Option<String> {
    (!content.is_empty()).then(|| content.to_owned())
}

/// The items of a field that holds a list, as a shell would split them.
pub fn quoted_words(content: &str, flag: &str) -> Result<Vec<String>> {
    shlex::split(content)
        .context(t!("a quote in --{flag} is not closed", "un guillemet de --{flag} n'est pas fermé"))
}

/// The number in a field that may be empty. Nothing, if it holds something else.
pub fn number<T: FromStr>(content: &str) -> Option<Option<T>> {
    given(content).map(|content| content.parse()).transpose().ok()
}

/// The items of a field that holds a list.
pub fn words(content: &str) -> impl Iterator<Item = &str> {
    content.split([' ', ',']).filter(|word| !word.is_empty())
}
