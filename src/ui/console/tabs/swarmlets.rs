//! The Swarmlets tab: each one's terms, and the log of its last run.
//! It never waits for a run: the form closes as the run starts.

use anyhow::Context as _;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use super::spec::TabSpec;
use super::swarmlet_terms;
use crate::base::language::{Words, t, tr};
use crate::protocol::{LogId, Right, Swarmlet, SwarmletRun, SwarmletState, SwarmletStop};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::commands::general;
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::{ListId, Listed, Listing, Sort, SortKey, filter_words};
use crate::ui::console::form::{Field, Form, given, is_yes};
use crate::ui::console::job::Job;
use crate::ui::console::pages::details::Details;
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pane::{Focus, NamedRow, Page, Pane, PaneId, Tab};
use crate::ui::console::task::Task;
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::log;
use crate::ui::console::widgets::parts::{self, cycle_badge, plain};
use crate::ui::kit::Key;

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Swarmlets", "Swarmlets"),
    command: "swarmlets",
    keys: &[Key::Char('0')],
    help: Words("Swarmlets", "Swarmlets"),
    commands: &[general::OPEN_LOG, RUN, STOP, swarmlet_terms::ADD, general::DESCRIBE],
    pages: &[],
    new: || Box::new(Swarmlets),
};

const RUN: Command = Command::new("run", &[Key::Char('r')], Right::Operate, Action::Form(run))
    .rank(170)
    .hint("run", "lancer")
    .help("Run the Swarmlet", "Lancer le Swarmlet")
    .when(|scene| current(scene.cx).is_some());

const STOP: Command =
    Command::new("stop-swarmlet", &[Key::Char('x')], Right::Intervene, Action::Confirm(stop))
        .rank(180)
        .hint("stop", "arrêter")
        .help("Stop the Swarmlet's runs", "Arrêter les exécutions du Swarmlet");

struct Swarmlets;

impl Listed for Swarmlet {
    const LIST: ListId = "swarmlets";
    const SORTS: &[Sort<Self>] = &[(Words("last run", "dernière exécution"), |swarmlet| {
        SortKey::amount(swarmlet.last_run.as_ref().map_or(0, |run| run.id.0 as u64))
    })];

    fn id(&self) -> String {
        self.name.to_string()
    }

    fn words(&self) -> String {
        let last = self.last_run.as_ref().map(|run| run.state.to_string()).unwrap_or_default();
        filter_words(&[&self.name, &last, &self.terms.about])
    }
}

fn current(cx: &Context) -> Option<&Swarmlet> {
    cx.lists.current(&cx.live.swarmlets)
}

impl Pane for Swarmlets {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        let last_run = current(cx).and_then(|swarmlet| swarmlet.last_run.as_ref());
        Focus { log: last_run.map(|run| LogId::Swarmlet(run.id)), ..Focus::default() }
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        FullLog::of(self.focus(cx))
    }

    fn details(&self, cx: &Context) -> Option<Box<dyn Page>> {
        Some(Box::new(Details::of(current(cx)?, |cx, name, width| {
            let swarmlet = cx.live.swarmlets.iter().find(|swarmlet| *swarmlet.name == *name)?;
            Some(parts::facts(&cx.theme, swarmlet.facts(), width))
        })))
    }
}

impl Tab for Swarmlets {
    fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(&cx.live.swarmlets, current(cx))
    }

    fn named_rows(&self, cx: &Context) -> Vec<NamedRow> {
        let row =
            |one: &Swarmlet| NamedRow { noun: "swarmlet", id: one.id(), about: one.terms.about.clone() };
        cx.live.swarmlets.iter().map(row).collect()
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows) = (&cx.theme, &cx.live.swarmlets);
        let [top, bottom] = list::over_detail(cx, area, rows.len(), current(cx).is_some());
        let columns = [
            (tr("NAME", "NOM"), list::name_width(rows.iter().map(|swarmlet| &*swarmlet.name))),
            (tr("LAST RUN", "DERNIÈRE"), 14),
            ("TEINTE", 7),
            (tr("ABOUT", "OBJET"), 0),
        ];
        let empty = tr(
            "No Swarmlets yet. One is a Python file that runs in a sandbox.",
            "Aucun Swarmlet encore. C'est un fichier Python exécuté dans un enclos.",
        );
        List { title: "Swarmlets", rows, picked: current(cx), columns, empty }.draw(
            cx,
            frame,
            top,
            |swarmlet| {
                let run = swarmlet.last_run.as_ref();
                [
                    plain(&swarmlet.name),
                    run.map(|run| cycle_badge(theme, run.state)).unwrap_or_default(),
                    run.map(|run| parts::teinte(theme, &run.teinte)).unwrap_or_default(),
                    plain(&swarmlet.terms.about),
                ]
            },
        );
        let Some(swarmlet) = current(cx) else { return };
        let [printed, terms] = bottom.layout(&Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]));
        log::draw(cx, &self.focus(cx), frame, printed, false);
        parts::panel(theme, frame, terms, &swarmlet.name, |width| {
            parts::facts(theme, swarmlet.facts(), width)
        });
    }
}

fn run(scene: &Scene) -> Option<Form> {
    let swarmlet = current(scene.cx)?;
    let (name, usual) = (swarmlet.name.clone(), &swarmlet.terms.input);
    let field =
        Field::sentence(&scene.cx.theme, tr("Input", "Entrée"), tr("JSON, or nothing", "du JSON, ou rien"))
            .holding(&if usual.is_null() { String::new() } else { usual.to_string() });
    let public =
        Field::switch("Public", tr("the input comes from outside", "l'entrée vient de l'extérieur"), false);
    let form = Form::new(t!("Run {name}", "Lancer {name}"), [field, public], move |[input, public]| {
        let input = given(input).map(|input| serde_json::from_str(&input)).transpose();
        let input =
            input.context(tr("Input must be JSON", "l'Entrée doit être du JSON"))?.unwrap_or_default();
        let request = SwarmletRun { name: name.clone(), input, public: is_yes(public) };
        Ok(Job::task(Task::Request(Box::new(request.into()))))
    });
    Some(form.showing(1).closing_at_once())
}

fn stop(scene: &Scene) -> Option<Confirmation> {
    let name = &current(scene.cx).filter(|swarmlet| swarmlet.state == SwarmletState::Running)?.name;
    let job = Job::call(SwarmletStop { name: name.clone() }).saying(t!("It is stopping.", "Il s'arrête."));
    Some((t!("Stop the runs of {name}?", "Arrêter les exécutions de {name} ?"), job))
}
