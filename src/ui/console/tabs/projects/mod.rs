//! The Projects tab, and the page of one project.
//! The page holds its project by name, so it never slides onto another.

pub mod settings;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::spec::TabSpec;
use crate::base::language::{Words, t, tr};
use crate::base::name::Name;
use crate::protocol::{Project, ProjectState};
use crate::ui::console::command::PaneCommands;
use crate::ui::console::commands::{general, keys, missions};
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::{BY_STATE, ListId, Listed, Listing, Sort, SortKey, filter_words};
use crate::ui::console::pane::{Body, Focus, NamedRow, Page, Pane, PaneId, Tab};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts::{self, badge, plain};
use crate::ui::kit::{Key, Theme};

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Projects", "Projets"),
    command: "projects",
    keys: &[Key::Char('T')],
    help: Words("Projects", "Projets"),
    commands: &[
        general::OPEN,
        missions::NEW,
        settings::ADD,
        settings::EDIT,
        settings::SYNC,
        settings::REMOVE,
        keys::SET,
    ],
    pages: &[PaneCommands(
        PROJECT_PAGE,
        &[missions::NEW, settings::EDIT, settings::SYNC, settings::REMOVE, general::COPY, keys::SET],
    )],
    new: || Box::new(Projects),
};

const PROJECT_PAGE: PaneId = PaneId::new("Project", "Projet");

struct Projects;

struct ProjectPage(Name);

impl Listed for Project {
    const LIST: ListId = "projects";
    const SORTS: &[Sort<Self>] = &[
        (BY_STATE, |project| SortKey::name(project.state)),
        (Words("waiting", "attente"), |project| SortKey::amount(project.waiting.into())),
    ];

    fn id(&self) -> String {
        self.name.to_string()
    }

    fn words(&self) -> String {
        filter_words(&[&self.name, &self.state, &self.settings.branch, &self.settings.address])
    }
}

fn current(cx: &Context) -> Option<&Project> {
    cx.lists.current(&cx.live.projects)
}

pub fn page(name: &Name) -> Box<dyn Page> {
    Box::new(ProjectPage(name.clone()))
}

impl Pane for Projects {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        Focus { project: current(cx), ..Focus::default() }
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        Some(page(&current(cx)?.name))
    }
}

impl Tab for Projects {
    fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(&cx.live.projects, current(cx))
    }

    fn named_rows(&self, cx: &Context) -> Vec<NamedRow> {
        let row = |project: &Project| NamedRow {
            noun: "project",
            id: project.id(),
            about: project.settings.address.clone(),
        };
        cx.live.projects.iter().map(row).collect()
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows, picked) = (&cx.theme, &cx.live.projects, current(cx));
        let [top, bottom] = list::over_detail(cx, area, rows.len(), picked.is_some());
        let columns = [
            (tr("NAME", "NOM"), list::name_width(rows.iter().map(|project| &*project.name))),
            (tr("STATE", "ÉTAT"), 13),
            (tr("BRANCH", "BRANCHE"), list::name_width(rows.iter().map(|project| &*project.settings.branch))),
            (tr("WAITING", "ATTENTE"), 7),
            (tr("CHECK", "VÉRIFICATION"), area.width / 6 + 1),
            (tr("ADDRESS", "ADRESSE"), 0),
        ];
        let empty = t!(
            "No project yet. A project is a Git repository that bees work on: its own tests check each mission's \
             branch, which you then merge or send as a pull request.\n\n{} adds one, from a path or an address.",
            "Aucun projet encore. Un projet est un dépôt Git où travaillent les abeilles : ses propres tests vérifient \
             la branche de chaque mission, que vous fusionnez ou envoyez en pull request.\n\n{} en ajoute un, depuis \
             un chemin ou une adresse.",
            match cx.may(settings::ADD.right) {
                true => cx.keys.of(settings::ADD.name),
                false => t!("An operatrice", "Une opératrice"),
            }
        );
        List { title: TAB.id.name(), rows, picked, columns, empty: &empty }.draw(cx, frame, top, |project| {
            let waiting = if project.waiting > 0 { theme.accent } else { theme.muted };
            [
                plain(&project.name),
                state(theme, project),
                plain(&project.settings.branch),
                plain(project.waiting).style(waiting),
                project.settings.check.as_ref().map_or(plain(tr("none", "aucune")).style(theme.warn), plain),
                plain(&project.settings.address),
            ]
        });
        if let Some(project) = picked {
            parts::panel(theme, frame, bottom, &project.name, |width| describe(theme, project, width));
        }
    }
}

impl Pane for ProjectPage {
    fn id(&self) -> PaneId {
        PROJECT_PAGE
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        Focus { project: cx.live.projects.iter().find(|project| project.name == self.0), ..Focus::default() }
    }
}

impl Page for ProjectPage {
    fn title(&self, _: &Context) -> String {
        format!("{} {}", PROJECT_PAGE.name(), self.0)
    }

    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        let (theme, project) = (&cx.theme, self.focus(cx).project);
        Body::Lines(
            project.map_or_else(|| parts::gone(theme, width), |project| describe(theme, project, width)),
        )
    }
}

/// What is wrong comes first, in case the rest does not fit.
fn describe(theme: &Theme, project: &Project, width: u16) -> Vec<Line<'static>> {
    let mut facts = project.facts();
    parts::insert_after(&mut facts, "reason", project.lacks.iter().map(|lack| ("lacks", lack.clone())));
    parts::facts(theme, facts, width)
}

fn state(theme: &Theme, project: &Project) -> Span<'static> {
    match project.state {
        ProjectState::Synced if project.lacks.is_empty() => badge("✓", project.state, theme.good),
        ProjectState::Synced => badge("!", project.state, theme.warn),
        ProjectState::Unreachable => badge("✗", project.state, theme.bad),
    }
}
