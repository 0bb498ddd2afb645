//! One field of a form: a text or a choice, the flags that it stands for, and the list that can fill it.
//! It holds only text that is safe to show.

use tui_textarea::{CursorMove, TextArea, WrapMode};

use super::picker::{Fill, Source};
use crate::base::language::{Words, t};
use crate::base::text;
use crate::ui::kit::{Theme, widgets};

const NO: Words = Words("no", "non");
const YES: Words = Words("yes", "oui");

pub struct Field {
    pub label: &'static str,
    pub value: Value,
    /// The flags of the command line that it stands for, without their dashes.
    pub flags: &'static [&'static str],
    pub picker: Option<(Source, Fill)>,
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
    fn new(label: &'static str, value: Value) -> Self {
        Self { label, value, flags: &[], picker: None }
    }

    pub fn line(theme: &Theme, label: &'static str, hint: &str) -> Self {
        let mut editor = widgets::editor(theme, hint);
        editor.set_wrap_mode(WrapMode::None);
        Self::new(label, Value::Line { editor: editor.into(), rows: 1 })
    }

    /// A line that wraps over a few rows.
    pub fn sentence(theme: &Theme, label: &'static str, hint: &str) -> Self {
        Self::new(label, Value::Line { editor: widgets::editor(theme, hint).into(), rows: 4 })
    }

    pub fn secret(theme: &Theme, label: &'static str, hint: &str) -> Self {
        let mut field = Self::line(theme, label, hint);
        field.editor().into_iter().for_each(|editor| editor.set_mask_char('•'));
        field
    }

    pub fn text(theme: &Theme, label: &'static str, hint: &str) -> Self {
        Self::new(label, Value::Text(widgets::editor(theme, hint).into()))
    }

    pub fn choice(label: &'static str, options: Vec<String>, first: Option<&str>) -> Self {
        let chosen = options.iter().position(|option| Some(option.as_str()) == first).unwrap_or(0);
        Self::new(label, Value::Choice { options, chosen })
    }

    /// No or yes, with what yes means. `is_yes` reads it.
    pub fn switch(label: &'static str, meaning: &str, is_on: bool) -> Self {
        let options = vec![NO.get().to_owned(), t!("{}: {meaning}", "{} : {meaning}", YES.get())];
        Self::new(label, Value::Choice { options, chosen: is_on.into() })
    }

    pub fn flags(self, flags: &'static [&'static str]) -> Self {
        Self { flags, ..self }
    }

    pub fn picking(self, source: Source, fill: Fill) -> Self {
        Self { picker: Some((source, fill)), ..self }
    }

    /// Whether a picker has anything to offer.
    pub fn has_list(&self) -> bool {
        match (&self.picker, &self.value) {
            (Some((Source::Names(names), _)), _) => !names.is_empty(),
            (Some(_), _) => true,
            (None, value) => matches!(value, Value::Choice { options, .. } if options.len() > 2),
        }
    }

    pub fn is_long(&self) -> bool {
        matches!(self.value, Value::Text(_) | Value::Line { rows: 2.., .. })
    }

    /// Takes what was picked from its list.
    pub fn fill(&mut self, picked: &str) {
        let (fill, content) = (self.picker.as_ref().map_or(Fill::Replace, |(_, fill)| *fill), self.content());
        match &mut self.value {
            Value::Choice { options, chosen } => {
                *chosen = options.iter().position(|option| option == picked).unwrap_or(*chosen)
            }
            Value::Line { editor, .. } if fill == Fill::AtCursor => drop(editor.insert_str(picked)),
            _ => self.replace(&fill.applied(&content, picked)),
        }
    }

    pub fn replace(&mut self, content: &str) {
        let content = self.fitted(content.trim_end_matches('\n'));
        if let Some(editor) = self.editor() {
            editor.select_all();
            editor.cut();
            editor.insert_str(content);
        }
    }

    pub fn fitted(&self, content: &str) -> String {
        match self.value {
            Value::Text(_) => text::visible(content),
            _ => text::one_line(content.trim_end()),
        }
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

    pub fn editor(&mut self) -> Option<&mut TextArea<'static>> {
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

pub fn is_yes(content: &str) -> bool {
    content.starts_with(YES.get())
}
