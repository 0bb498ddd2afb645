//! One console for each host, of which one is on screen. They share the keyboard, the inbox and the lines of health.
//! Each keeps its own state and its own connection, so nothing that was picked on one host can be sent to another.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::Frame;
use ratatui::layout::Size;
use ratatui::text::Line;

use super::actions::{self, navigation};
use super::command::Step;
use super::context::attention::Attention;
use super::context::hosts::{Figures, HostHealth, Hosts, Reach};
use super::context::waiting::{Item, Waiting};
use super::context::{Context, Hosting};
use super::event::{Effect, Event, Exit, HostEvent, Opening};
use super::state::Console;
use super::widgets::layout;
use super::{tabs, update, view};
use crate::base::language::{t, tr};
use crate::ui::kit::{Input, Key, Preferences, Program, Theme};

pub struct Fleet {
    health: Vec<HostHealth>,
    /// Each is there once its host has answered.
    pub consoles: Vec<Option<Console>>,
    shown: usize,
    shared: Shared,
    size: Size,
    now: Timestamp,
}

/// What each new console starts with.
pub struct Shared {
    pub preferences: Preferences,
    pub theme: Theme,
    pub zone: TimeZone,
    /// Of the first host. Any other is attached.
    pub hosting: Hosting,
    pub has_shell: bool,
    pub can_suspend: bool,
}

impl Fleet {
    /// Each name is that of another host, or else stands for this one.
    pub fn new(names: Vec<Option<String>>, shared: Shared, now: Timestamp) -> Self {
        let health = |name: Option<String>| HostHealth {
            is_remote: name.is_some(),
            name: name.unwrap_or_default(),
            reach: Reach::Connecting,
            figures: None,
        };
        let consoles = names.iter().map(|_| None).collect();
        Self {
            health: names.into_iter().map(health).collect(),
            consoles,
            shown: 0,
            shared,
            size: Size::ZERO,
            now,
        }
    }

    fn open(
        &mut self,
        host: usize,
        Opening { welcome, live, last_look, comments }: Opening,
    ) -> Vec<(usize, Effect)> {
        let Shared { preferences, theme, zone, hosting, has_shell, can_suspend } = &self.shared;
        let health = &mut self.health[host];
        health.reach = Reach::Up(None);
        if !health.is_remote {
            health.name.clone_from(&welcome.host);
        }
        let hosting = if host == 0 { *hosting } else { Hosting::Attached };
        let cx = Context {
            attention: Attention::new(last_look, self.now),
            has_shell: *has_shell,
            can_suspend: *can_suspend,
            is_hidden: true,
            now: self.now,
            comments,
            ..Context::new(welcome, hosting, live, *theme, zone.clone())
        };
        self.consoles[host] = Some(Console::new(cx, preferences.clone()));
        if self.consoles[self.shown].is_none() || host == self.shown {
            return self.show(host);
        }
        self.share();
        Vec::new()
    }

    /// Gives the effects with the host that they are for. Those that concern the fleet itself are carried out here.
    fn send(&mut self, host: usize, event: Event) -> Vec<(usize, Effect)> {
        let effects = self.consoles[host].as_mut().map(|console| update::update(console, event));
        let mut outward = Vec::new();
        for effect in effects.into_iter().flatten() {
            match effect {
                Effect::ShowHost(None) => outward.extend(self.show_next()),
                Effect::ShowHost(Some((other, item))) => outward.extend(self.open_row(other, item)),
                Effect::Remember(choice) => {
                    self.consoles.iter_mut().flatten().for_each(|console| console.prefer(choice));
                    self.shared.preferences.choose(choice);
                    self.shared.theme = self.shared.preferences.styles().unwrap_or(self.shared.theme);
                    self.share();
                    outward.push((host, effect));
                }
                effect => outward.push((host, effect)),
            }
        }
        outward
    }

    fn show(&mut self, host: usize) -> Vec<(usize, Effect)> {
        self.shown = host;
        for (at, console) in self.consoles.iter_mut().enumerate() {
            console.iter_mut().for_each(|console| console.cx.is_hidden = at != host);
        }
        self.share();
        // Before the screen is open there is no size, and nothing to fetch yet.
        match self.size {
            Size::ZERO => Vec::new(),
            Size { width, height } => self.send(host, Event::Input(Input::Resize(width, height))),
        }
    }

    /// On the same tab, unless a page was left open there.
    fn show_next(&mut self) -> Vec<(usize, Effect)> {
        let count = self.consoles.len();
        let next = (1..count).map(|by| (self.shown + by) % count).find(|at| self.consoles[*at].is_some());
        let Some(current) = &mut self.consoles[self.shown] else { return Vec::new() };
        let tab = current.tabs.current().id();
        let Some(next) = next else {
            current
                .cx
                .complain(tr("No other host has answered yet.", "Aucun autre hôte n'a encore répondu."));
            return Vec::new();
        };
        let console = self.consoles[next].as_mut().filter(|console| console.layers.is_empty());
        let left = console.map(|console| navigation::go_to(console, tab)).unwrap_or_default();
        left.into_iter().map(|effect| (next, effect)).chain(self.show(next)).collect()
    }

    fn open_row(&mut self, host: usize, item: Item) -> Vec<(usize, Effect)> {
        let Some(console) = &mut self.consoles[host] else { return Vec::new() };
        let mut effects = navigation::go_to(console, tabs::INBOX);
        let (list, id) = (navigation::list(console), tabs::inbox_row_id(None, item));
        list.filter.clear();
        list.picked = Some(id.clone());
        if console.listing().picked_id() == Some(id) {
            effects.extend(actions::step(console, Step::OpenRow));
        }
        effects.into_iter().map(|effect| (host, effect)).chain(self.show(host)).collect()
    }

    /// Tells the console on screen how the others stand.
    fn share(&mut self) {
        if self.health.len() == 1 && !self.health[0].is_remote {
            return;
        }
        let mut elsewhere = Vec::new();
        for (at, (console, health)) in self.consoles.iter().zip(&mut self.health).enumerate() {
            let Some(Console { cx, .. }) = console else { continue };
            let (own, status) = (cx.waiting.iter().filter(|row| row.host.is_none()), &cx.live.status);
            let (version, waiting) = (cx.welcome.version.clone(), own.clone().count());
            health.figures =
                Some(Figures { version, in_flight: status.in_flight, waiting, alerts: status.alerts });
            let theirs = |row: &Waiting| Waiting {
                host: Some(at),
                about: format!("{} {}", row.about, health.name),
                ..row.clone()
            };
            elsewhere.extend(own.filter(|_| at != self.shown).map(theirs));
        }
        if let Some(Console { cx, .. }) = &mut self.consoles[self.shown] {
            cx.hosts = Hosts { all: self.health.clone(), own: self.shown };
            cx.gather_waiting(Some(elsewhere));
        }
    }

    fn hear(&mut self, host: usize, event: Event) -> Vec<(usize, Effect)> {
        let reach = &mut self.health[host].reach;
        match &event {
            Event::Lost(reason) => *reach = Reach::Lost(reason.clone()),
            Event::Welcomed(_) => *reach = Reach::Up(None),
            Event::Reach(now) if !matches!(reach, Reach::Lost(_)) => *reach = now.clone(),
            Event::Live(..) => {}
            _ => return self.send(host, event),
        }
        let effects = self.send(host, event);
        self.share();
        effects
    }
}

impl Program for Fleet {
    type Event = HostEvent;
    type Effect = (usize, Effect);

    const SUSPEND_KEY: Option<Key> = None;

    fn update(&mut self, event: HostEvent) -> Vec<Self::Effect> {
        match event {
            HostEvent::Opened(host, opening) => self.open(host, *opening),
            HostEvent::Of(host, event) => self.hear(host, event),
            HostEvent::Any(Event::Tick(now)) => {
                self.now = now;
                (0..self.consoles.len()).flat_map(|host| self.send(host, Event::Tick(now))).collect()
            }
            HostEvent::Any(Event::Input(Input::Key(key))) if self.consoles[self.shown].is_none() => {
                let quits = [Key::Char('q'), Key::Ctrl('c')].iter().any(|quit| quit.matches(key));
                Vec::from_iter(quits.then_some((self.shown, Effect::Exit(Exit::Leave))))
            }
            HostEvent::Any(event) => {
                if let Event::Input(Input::Resize(width, height)) = event {
                    self.size = Size { width, height };
                }
                self.send(self.shown, event)
            }
        }
    }

    fn view(&self, frame: &mut Frame) {
        if let Some(console) = &self.consoles[self.shown] {
            return view::view(console, frame);
        }
        let ([header, _, body, footer], theme) = (layout::regions(frame.area()), &self.shared.theme);
        let waiting = t!(" OpenComb  no host has answered yet", " OpenComb  aucun hôte n'a encore répondu");
        frame.render_widget(Line::styled(waiting, theme.accent), header);
        let hosts = Hosts { all: self.health.clone(), own: usize::MAX };
        view::hosts::draw(&hosts, theme, "", true, frame, body);
        frame.render_widget(Line::styled(tr(" q quit", " q quitter"), theme.muted), footer);
    }

    fn wants_mouse(&self) -> bool {
        self.shared.preferences.mouse
    }
}
