//! The Workflows tab: the releases, and who is on which.
//! Each request names the versions that its question showed, and so never touches another.

use std::cmp::Reverse;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::spec::TabSpec;
use crate::base::language::{Words, t, term, tr, translate};
use crate::protocol::{
    Reader, Release, ReleaseState, Request, Right, Standing, WorkflowGc, WorkflowRollback, WorkflowSelect,
};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::commands::general;
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::{BY_STATE, ListId, Listed, Listing, Sort, SortKey, filter_words};
use crate::ui::console::form::{Field, Form};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::details::Details;
use crate::ui::console::pane::{Page, Pane, PaneId, Tab};
use crate::ui::console::paths;
use crate::ui::console::picker::{Fill, Source};
use crate::ui::console::task::Task;
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts::{self, badge, hanging, plain};
use crate::ui::kit::{Key, Theme, widgets};

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Workflows", "Workflows"),
    command: "workflows",
    keys: &[Key::Char('9')],
    help: Words("Workflows", "Workflows"),
    commands: &[general::OPEN, ADMIT, SELECT, ROLL_BACK, REMOVE_UNUSED],
    pages: &[],
    new: || Box::new(Workflows),
};

pub const ADMIT: Command = Command::new("admit", &[Key::Char('a')], Right::Operate, Action::Form(admit))
    .rank(525)
    .hint("admit", "admettre")
    .help("Admit a folder of skills as a release", "Admettre un dossier de skills comme version")
    .in_every_palette();

const SELECT: Command = Command::new("select", &[Key::Char('s')], Right::Operate, Action::Confirm(select))
    .rank(530)
    .hint("select", "choisir")
    .help("Select the release", "Choisir la version");

const ROLL_BACK: Command =
    Command::new("roll-back", &[Key::Char('u')], Right::Operate, Action::Confirm(roll_back))
        .rank(540)
        .hint("roll back", "revenir")
        .help("Go back to the release that was selected before", "Revenir à la version choisie avant");

const REMOVE_UNUSED: Command =
    Command::new("remove-unused", &[Key::Char('D')], Right::Operate, Action::Confirm(remove_unused))
        .rank(550)
        .hint("remove unused", "nettoyer")
        .help("Remove the releases that nobody uses", "Supprimer les versions que personne n'utilise");

const EMPTY: Words = Words(
    "No release yet. A Workflow release is a fixed version of the company's shared skills.\n\
                     `opencomb workflow admit DIR --version V` admits a folder of them.",
    "Aucune version encore. Une version de Workflow fige les skills partagés de l'entreprise.\n\
     `opencomb workflow admit DIR --version V` en admet un dossier.",
);
const UNDER_WAY: Words = Words(
    "Missions and tasks under way keep their own release.",
    "Les missions et les tâches en cours gardent leur version.",
);

struct Workflows;

impl Listed for Release {
    const LIST: ListId = "releases";
    const SORTS: &[Sort<Self>] = &[(BY_STATE, |release| SortKey::name(release.state))];

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn words(&self) -> String {
        filter_words(&[&self.version, &self.state, &self.used_by.join(" "), &self.skills.join(" ")])
    }
}

fn current(cx: &Context) -> Option<&Release> {
    cx.lists.current(&cx.live.workflows.releases)
}

impl Pane for Workflows {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        let page = Details::of(current(cx)?, |cx, id, width| {
            Some(describe(cx, cx.live.workflows.releases.iter().find(|release| release.id() == id)?, width))
        });
        Some(Box::new(Details { title: Some(Words("Release", "Version")), ..page }))
    }
}

impl Tab for Workflows {
    fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(&cx.live.workflows.releases, current(cx))
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows) = (&cx.theme, &cx.live.workflows.releases);
        let [top, bottom] = list::over_detail(cx, area, rows.len(), current(cx).is_some());
        let version = list::name_width(rows.iter().map(|release| &*release.version)).max(8);
        let columns = [
            ("VERSION", version),
            (tr("STATE", "ÉTAT"), 12),
            ("SHA-256", 13),
            (tr("ADMITTED", "ADMISE"), 17),
            (tr("USED BY", "UTILISÉE PAR"), 0),
        ];
        let list = List {
            title: tr("Releases", "Versions"),
            rows,
            picked: current(cx),
            columns,
            empty: EMPTY.get(),
        };
        list.draw(cx, frame, top, |release| {
            [
                plain(&release.version),
                release_badge(theme, release.state),
                plain(format!("{:.12}", release.sha256)),
                plain(release.admitted.to_zoned_datetime(cx.zone.clone()).strftime("%Y-%m-%d %H:%M")),
                plain(release.used_by.join(", ")),
            ]
        });
        let Some(release) = current(cx) else { return };
        let names =
            widgets::paragraph(&release.skills.join(", "), bottom.width.saturating_sub(4), Style::new());
        let height = (names.len() as u16 + 2).min((bottom.height / 3).max(3));
        let [skills, who] =
            bottom.layout(&Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]));
        parts::panel(theme, frame, skills, &t!("Skills of {}", "Skills de {}", release.version), |_| names);
        parts::panel(
            theme,
            frame,
            who,
            tr("Who is on which release", "Qui est sur quelle version"),
            |width| readers(cx, version.into(), width),
        );
    }
}

fn admit(scene: &Scene) -> Option<Form> {
    let theme = &scene.cx.theme;
    let hint = tr("the one that holds NAME/SKILL.md", "celui qui contient NOM/SKILL.md");
    let fields = [
        Field::line(theme, tr("Folder", "Dossier"), hint).picking(Source::Files, Fill::Replace),
        Field::line(theme, "Version", tr("such as 1.4", "par exemple 1.4")),
    ];
    Some(Form::new(tr("Admit a release", "Admettre une version"), fields, |[folder, version]| {
        anyhow::ensure!(
            !folder.is_empty(),
            tr("give the path of its Folder", "donnez le chemin de son Dossier")
        );
        let notice = t!("Release {version} is admitted.", "La version {version} est admise.");
        Ok(Job::task(Task::Admit(paths::typed(folder), version.clone())).then(
            move |cx, flaws: Vec<String>| {
                let flaws = flaws.iter().map(|flaw| format!(" {}.", translate(flaw)));
                cx.say(notice + &flaws.collect::<String>());
                Next::Stay
            },
        ))
    }))
}

fn versions(cx: &Context, state: ReleaseState) -> Vec<String> {
    let releases = cx.live.workflows.releases.iter().filter(|release| release.state == state);
    releases.map(|release| release.version.clone()).collect()
}

fn selecting(request: impl Into<Request>, version: &str) -> Job {
    Job::call(request).saying(t!("Release {version} is selected.", "La version {version} est choisie."))
}

fn select(scene: &Scene) -> Option<Confirmation> {
    let version = &current(scene.cx).filter(|release| !release.selected)?.version;
    let question = t!("Select release {version}? {}", "Choisir la version {version} ? {}", UNDER_WAY.get());
    Some((question, selecting(WorkflowSelect { version: version.clone() }, version)))
}

fn roll_back(scene: &Scene) -> Option<Confirmation> {
    let version = versions(scene.cx, ReleaseState::Previous).into_iter().next()?;
    let question =
        t!("Go back to release {version}? {}", "Revenir à la version {version} ? {}", UNDER_WAY.get());
    Some((question, selecting(WorkflowRollback { to: Some(version.clone()) }, &version)))
}

fn remove_unused(scene: &Scene) -> Option<Confirmation> {
    let unused = Some(versions(scene.cx, ReleaseState::Unused)).filter(|unused| !unused.is_empty())?;
    let question =
        t!("Remove {}, which nobody uses?", "Supprimer {}, que personne n'utilise ?", unused.join(", "));
    let notice = t!("The unused releases are removed.", "Les versions inutilisées sont supprimées.");
    Some((question, Job::call(WorkflowGc { only: Some(unused) }).saying(notice)))
}

fn describe(cx: &Context, release: &Release, width: u16) -> Vec<Line<'static>> {
    let theme = &cx.theme;
    let facts = vec![
        ("version", release.version.clone()),
        ("state", release_badge(theme, release.state).to_string()),
        ("SHA-256", release.sha256.clone()),
        ("skills", release.skills.join(", ")),
    ];
    let mut lines = parts::facts(theme, facts, width);
    lines.extend([
        Line::default(),
        parts::heading(theme, tr("Who is on which release", "Qui est sur quelle version"), width),
    ]);
    lines.extend(readers(cx, release.version.len().max(8) + 1, width));
    lines
}

fn readers(cx: &Context, version_width: usize, width: u16) -> Vec<Line<'static>> {
    let (theme, mut readers) = (&cx.theme, cx.live.workflows.readers.iter().collect::<Vec<_>>());
    if readers.is_empty() {
        return widgets::paragraph(
            tr(
                "Nobody, until there is a selected release and a bee or a Cell.",
                "Personne, tant qu'il n'y a pas une version choisie et une abeille ou une Cell.",
            ),
            width,
            theme.muted,
        );
    }
    // What needs attention comes first, in case the rest does not fit.
    readers.sort_by_key(|reader| {
        Reverse((
            reader.state == Standing::NotReady,
            !reader.shadowed.is_empty(),
            reader.state == Standing::Pinned,
        ))
    });
    let name_width = usize::from(list::name_width(readers.iter().map(|reader| &*reader.name)));
    let rows = |reader: &Reader| {
        let standing = standing(theme, reader.state);
        let lead = [
            Span::styled(
                format!("{:1$}", term(reader.kind.into()), term("bee").len().max(4) + 1),
                theme.muted,
            ),
            plain(format!("{:name_width$} ", reader.name)),
            plain(format!("{:version_width$}", reader.version.as_deref().unwrap_or(tr("none", "aucune")))),
            Span::styled(format!("{:12}", standing.content), standing.style),
        ];
        let blank = Span::raw(" ".repeat(lead.iter().map(Span::width).sum()));
        let calm = reader.shadowed.is_empty() && reader.state != Standing::NotReady;
        let mut lines = hanging(blank, &reader.note(), width, if calm { theme.muted } else { theme.warn });
        if let Some(first) = lines.first_mut() {
            first.spans.splice(..1, lead);
        }
        lines
    };
    readers.into_iter().flat_map(rows).collect()
}

fn release_badge(theme: &Theme, state: ReleaseState) -> Span<'static> {
    match state {
        ReleaseState::Selected => badge("●", state, theme.good),
        ReleaseState::Previous => badge("◇", state, theme.info),
        ReleaseState::InUse => badge("▶", "in use", theme.info),
        ReleaseState::Unused => badge("■", state, theme.muted),
    }
}

fn standing(theme: &Theme, state: Standing) -> Span<'static> {
    match state {
        Standing::Ready => badge("●", state, theme.good),
        Standing::NotReady => badge("○", state, theme.warn),
        Standing::Pinned => badge("▶", state, theme.info),
        Standing::Free => badge("◇", state, theme.muted),
    }
}
