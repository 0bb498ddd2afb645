//! A dialog of text fields and choices.
//! It keeps what was typed until the supervisor has accepted it.

use std::str::FromStr;

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tui_textarea::{CursorMove, TextArea, WrapMode};

use super::event::Ticket;
use super::job::Job;
use crate::base::language::t;
use crate::base::text;
use crate::model::mission;
use crate::ui::kit::{Theme, widgets};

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
    build: Box<Build>,
}

pub struct Field {
    pub label: &'static str,
    pub value: Value,
}

pub enum Value {
    /// One line, on `rows` rows.
    Line {
        editor: Box<TextArea<'static>>,
        rows: u16,
    },
    Text(Box<TextArea<'static>>),
    Choice {
        options: Vec<String>,
        chosen: usize,
    },
}

impl Field {
    pub fn line(theme: &Theme, label: &'static str, hint: &str) -> Self {
        let mut editor = widgets::editor(theme, hint);
        editor.set_wrap_mode(WrapMode::None);
        Self { label, value: Value::Line { editor: editor.into(), rows: 1 } }
    }

    /// A line that wraps over a few rows.
    pub fn sentence(theme: &Theme, label: &'static str, hint: &str) -> Self {
        Self { label, value: Value::Line { editor: widgets::editor(theme, hint).into(), rows: 4 } }
    }

    pub fn secret(theme: &Theme, label: &'static str, hint: &str) -> Self {
        let mut field = Self::line(theme, label, hint);
        field.editor().into_iter().for_each(|editor| editor.set_mask_char('•'));
        field
    }

    pub fn text(theme: &Theme, label: &'static str, hint: &str) -> Self {
        Self { label, value: Value::Text(widgets::editor(theme, hint).into()) }
    }

    pub fn choice(label: &'static str, options: Vec<String>, first: Option<&str>) -> Self {
        let chosen = options.iter().position(|option| Some(option.as_str()) == first).unwrap_or(0);
        Self { label, value: Value::Choice { options, chosen } }
    }

    pub fn holding(mut self, content: &str) -> Self {
        self.editor().map(|editor| editor.insert_str(text::one_line(content)));
        self
    }

    /// As `holding`, for a field of several lines. The cursor is at its start.
    pub fn holding_lines(mut self, content: &str) -> Self {
        if let Some(editor) = self.editor() {
            editor.insert_str(text::visible(content));
            editor.move_cursor(CursorMove::Jump(0, 0));
        }
        self
    }

    fn editor(&mut self) -> Option<&mut TextArea<'static>> {
        match &mut self.value {
            Value::Line { editor, .. } | Value::Text(editor) => Some(editor),
            Value::Choice { .. } => None,
        }
    }

    pub fn content(&self) -> String {
        match &self.value {
            Value::Line { editor, .. } => editor.lines().concat().trim().to_owned(),
            Value::Text(editor) => editor.lines().join("\n") + "\n",
            Value::Choice { options, chosen } => options.get(*chosen).cloned().unwrap_or_default(),
        }
    }
}

impl Form {
    /// `build` gets each field's content. The focus starts on the first text field.
    pub fn new<const N: usize>(
        title: impl Into<String>,
        fields: [Field; N],
        build: impl Fn(&[String; N]) -> Result<Job> + 'static,
    ) -> Self {
        let focus = fields.iter().position(|field| !matches!(field.value, Value::Choice { .. })).unwrap_or(0);
        let build = Box::new(move |contents: &[String]| build(contents.try_into()?));
        Self {
            title: title.into(),
            fields: fields.into(),
            focus,
            error: None,
            sent: None,
            closes_at_once: false,
            keeps_draft: false,
            build,
        }
    }

    pub fn keeping_draft(self) -> Self {
        Self { keeps_draft: true, ..self }
    }

    pub fn closing_at_once(self) -> Self {
        Self { closes_at_once: true, ..self }
    }

    /// Takes the text of a draft, and keeps its own choices: the bees may have changed since.
    pub fn resume(&mut self, draft: Self) {
        for old in draft.fields.into_iter().filter(|old| !matches!(old.value, Value::Choice { .. })) {
            if let Some(field) = self.fields.iter_mut().find(|field| field.label == old.label) {
                *field = old;
            }
        }
    }

    pub fn submit(&mut self) -> Option<Job> {
        if self.sent.is_some() {
            return None;
        }
        let built = (self.build)(&self.fields.iter().map(Field::content).collect::<Vec<_>>());
        self.error = built.as_ref().err().map(|error| format!("{error:#}"));
        built.ok()
    }

    pub fn step(&mut self, by: isize) {
        self.focus = (self.focus as isize + by).rem_euclid(self.fields.len() as isize) as usize;
    }

    /// Says whether the key asks to send the form.
    pub fn press(&mut self, key: KeyEvent) -> bool {
        let last = self.focus + 1 == self.fields.len();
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
        let pasted = if matches!(field.value, Value::Text(_)) {
            text::visible(pasted)
        } else {
            text::one_line(pasted.trim_end())
        };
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

/// The number in a field that may be empty. Nothing, if it holds something else.
pub fn number<T: FromStr>(content: &str) -> Option<Option<T>> {
    given(content).map(|content| content.parse()).transpose().ok()
}

/// The items of a field that holds a list.
pub fn words(content: &str) -> impl Iterator<Item = &str> {
    content.split([' ', ',']).filter(|word| !word.is_empty())
}
