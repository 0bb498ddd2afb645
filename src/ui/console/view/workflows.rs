//! The Workflows tab: the releases, and who is on which.

use std::cmp::Reverse;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::list::{self, List};
use super::parts::{self, badge, hanging, plain};
use crate::base::language::{Words, t, tr};
use crate::protocol::{Reader, Release, ReleaseState, Standing};
use crate::ui::console::state::State;
use crate::ui::kit::{Theme, widgets};

const EMPTY: Words = Words(
    "No release yet. A Workflow release is a fixed version of the company's shared skills.\n\
                     `opencomb workflow admit DIR --version V` admits a folder of them.",
    "Aucune version encore. Une version de Workflow fige les skills partagés de l'entreprise.\n\
     `opencomb workflow admit DIR --version V` en admet un dossier.",
);

pub fn draw(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.workflows.releases);
    let [top, bottom] = list::over_detail(state, area, rows.len());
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
        picked: state.release(),
        columns,
        empty: EMPTY.get(),
    };
    list.draw(state, frame, top, |release| {
        [
            plain(&release.version),
            release_badge(theme, release.state),
            plain(format!("{:.12}", release.sha256)),
            plain(release.admitted.to_zoned_datetime(state.zone.clone()).strftime("%Y-%m-%d %H:%M")),
            plain(release.used_by.join(", ")),
        ]
    });
    let Some(release) = state.release() else { return };
    let names = widgets::paragraph(&release.skills.join(", "), bottom.width.saturating_sub(4), Style::new());
    let height = (names.len() as u16 + 2).min((bottom.height / 3).max(3));
    let [skills, who] = bottom.layout(&Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]));
    parts::panel(theme, frame, skills, &t!("Skills of {}", "Skills de {}", release.version), |_| names);
    parts::panel(theme, frame, who, tr("Who is on which release", "Qui est sur quelle version"), |width| {
        readers(state, version.into(), width)
    });
}

pub fn release(state: &State, release: &Release, width: u16) -> Vec<Line<'static>> {
    let theme = &state.theme;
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
    lines.extend(readers(state, release.version.len().max(8) + 1, width));
    lines
}

fn readers(state: &State, version_width: usize, width: u16) -> Vec<Line<'static>> {
    let (theme, mut readers) = (&state.theme, state.live.workflows.readers.iter().collect::<Vec<_>>());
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
            Span::styled(format!("{:5}", reader.kind.to_string()), theme.muted),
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
