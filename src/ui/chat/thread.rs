//! The open conversation: its history, joined with the turns that are streaming into it.
//! The Gateway's history has the last word; what is pieced together here only stands until it comes.

use jiff::Timestamp;

use super::event::{Effect, Message};
use crate::base::language::t;
use crate::cell::gateway::{Ending, Entry, History, Progress, Usage};

/// In messages.
const PAGE: usize = 200;
/// The most that a Gateway gives.
const LONGEST_HISTORY: usize = 1000;

struct Run {
    id: String,
    /// The whole reply so far, across its tool calls.
    text: String,
    /// Where its entries start.
    first_entry: usize,
    began: Timestamp,
}

pub(super) struct Thread {
    pub key: String,
    pub entries: Vec<Entry>,
    pub loaded: bool,
    /// The Gateway has older entries.
    pub more: bool,
    pub usage: Usage,
    /// Picked before the first message, with which it goes: only that message makes the conversation.
    pub first_model: Option<String>,
    runs: Vec<Run>,
    ended: Vec<String>,
    /// How the last turn was cut short, which the history may not say.
    aftermath: Option<Entry>,
    limit: usize,
    /// Names the one history that is awaited; any other is out of date.
    ticket: u64,
}

impl Thread {
    pub(super) fn new(key: String) -> Self {
        Self {
            key,
            entries: Vec::new(),
            loaded: false,
            more: false,
            usage: Usage::default(),
            first_model: None,
            runs: Vec::new(),
            ended: Vec::new(),
            aftermath: None,
            limit: PAGE,
            ticket: 0,
        }
    }

    pub(super) fn switch_to(&mut self, key: String) {
        *self = Self { ticket: self.ticket + 1, ..Self::new(key) };
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.runs.is_empty()
    }

    pub(super) fn busy_since(&self) -> Option<Timestamp> {
        self.runs.first().map(|run| run.began)
    }

    /// What comes after `entries`: the text that is streaming, and how the last turn was cut short.
    pub(super) fn tail(&self) -> Vec<Entry> {
        let told = matches!(self.entries.last(), Some(Entry::Failure(_)));
        let aftermath = self.aftermath.clone().filter(|_| !told);
        self.runs.iter().filter_map(|run| self.unsettled(run)).chain(aftermath).collect()
    }

    pub(super) fn reload(&mut self) -> Effect {
        self.ticket += 1;
        Effect::LoadHistory { conversation: self.key.clone(), limit: self.limit, ticket: self.ticket }
    }

    pub(super) fn can_load_older(&self) -> bool {
        self.more && self.limit < LONGEST_HISTORY
    }

    pub(super) fn load_older(&mut self) -> Option<Effect> {
        self.can_load_older().then(|| {
            self.limit += PAGE;
            self.reload()
        })
    }

    pub(super) fn awaits(&self, ticket: u64) -> bool {
        ticket == self.ticket
    }

    pub(super) fn load(&mut self, history: History, now: Timestamp) {
        let began = self.busy_since().unwrap_or(now);
        let first_entry = history.entries.iter().rposition(|e| matches!(e, Entry::Employee(_))).unwrap_or(0);
        let running = history.running.filter(|(id, _)| !self.ended.contains(id));
        self.runs = running.map(|(id, text)| Run { id, text, first_entry, began }).into_iter().collect();
        (self.entries, self.more, self.loaded) = (history.entries, history.more, true);
        self.usage = history.usage;
        self.first_model.take_if(|_| !self.entries.is_empty());
    }

    pub(super) fn model(&self) -> &str {
        self.first_model.as_deref().unwrap_or(&self.usage.model)
    }

    /// Shows a message at once, before the Gateway has it.
    pub(super) fn post(&mut self, message: &Message, now: Timestamp) {
        self.settle();
        self.ticket += 1;
        self.aftermath = None;
        self.entries.push(Entry::Employee(message.text.clone()));
        self.run(&message.run, now);
    }

    pub(super) fn withdraw(&mut self, message: &Message) {
        self.runs.retain(|run| run.id != message.run);
        let posted = Entry::Employee(message.text.clone());
        if let Some(at) = self.entries.iter().rposition(|entry| *entry == posted) {
            self.entries.remove(at);
        }
    }

    /// True when the history should be read again.
    pub(super) fn advance(&mut self, id: &str, progress: Progress, now: Timestamp) -> bool {
        if self.ended.iter().any(|ended| ended == id) {
            return false;
        }
        // A turn from another pane, or from a goal, has a message that only the history holds.
        let is_foreign = self.runs.iter().all(|run| run.id != id);
        let at = self.run(id, now);
        match progress {
            Progress::Working => {}
            Progress::Text(text) => self.runs[at].text = text,
            Progress::Tool(call) => {
                self.settle();
                call.record(&mut self.entries);
            }
            Progress::Ended(ending) => {
                self.end(at, ending);
                return !self.is_busy();
            }
        }
        if is_foreign {
            self.aftermath = None;
        }
        is_foreign
    }

    fn end(&mut self, at: usize, ending: Ending) {
        match ending {
            Ending::Done(text) if text.is_empty() => {}
            Ending::Done(text) => self.runs[at].text = text,
            Ending::Aborted => self.aftermath = Some(Entry::Note(t!("Stopped.", "Arrêté."))),
            Ending::Failed { reason, .. } => self.aftermath = Some(Entry::Failure(reason)),
        }
        self.entries.extend(self.unsettled(&self.runs[at]));
        self.ended.push(self.runs.remove(at).id);
    }

    /// The place of this run, which is added if it is new.
    fn run(&mut self, id: &str, began: Timestamp) -> usize {
        self.runs.iter().position(|run| run.id == id).unwrap_or_else(|| {
            self.runs.push(Run {
                id: id.to_owned(),
                text: String::new(),
                first_entry: self.entries.len(),
                began,
            });
            self.runs.len() - 1
        })
    }

    /// Turns the streamed text into entries, so that what comes next goes below it.
    fn settle(&mut self) {
        let texts: Vec<_> = self.runs.iter().filter_map(|run| self.unsettled(run)).collect();
        self.entries.extend(texts);
    }

    /// The part of a run's text that no entry shows yet.
    fn unsettled(&self, run: &Run) -> Option<Entry> {
        let mut rest = run.text.trim();
        for entry in self.entries.iter().skip(run.first_entry) {
            if let Entry::Assistant(shown) = entry {
                rest = rest.strip_prefix(shown.trim()).unwrap_or(rest).trim_start();
            }
        }
        (!rest.is_empty()).then(|| Entry::Assistant(rest.to_owned()))
    }
}
