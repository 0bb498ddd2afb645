//! The Workflows tab: the releases, and who is on which.

use std::cmp::Reverse;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::parts::{self, List, badge, hanging, plain};
use crate::console::state::State;
use crate::protocol::{Reader, ReleaseState, Standing};
use crate::screen::{Theme, widgets};

const EMPTY: &str = "No release yet. A Workflow release is a fixed version of the company's shared skills.\n\
                     `opencomb workflow admit DIR --version V` admits a folder of them.";

pub fn draw(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.workflows.releases);
    let [top, bottom] = parts::list_over_detail(area, rows.len());
    let version = parts::name_width(rows.iter().map(|release| &*release.version)).max(8);
    let columns = [("VERSION", version), ("STATE", 11), ("SHA-256", 13), ("ADMITTED", 17), ("USED BY", 0)];
    let list = List { title: "Releases", rows, picked: state.release(), columns, empty: EMPTY };
    list.draw(theme, frame, if rows.is_empty() { area } else { top }, |release| {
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
    parts::panel(theme, frame, skills, &format!("Skills of {}", release.version), |_| names);
    parts::panel(theme, frame, who, "Who is on which release", |width| readers(state, version.into(), width));
}

fn readers(state: &State, version_width: usize, width: u16) -> Vec<Line<'static>> {
    let (theme, mut readers) = (&state.theme, state.live.workflows.readers.iter().collect::<Vec<_>>());
    if readers.is_empty() {
        return widgets::paragraph(
            "Nobody, until there is a selected release and a bee or a Cell.",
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
    let name_width = usize::from(parts::name_width(readers.iter().map(|reader| &*reader.name)));
    let rows = |reader: &Reader| {
        let standing = standing(theme, reader.state);
        let lead = [
            Span::styled(format!("{:5}", reader.kind.to_string()), theme.muted),
            plain(format!("{:name_width$} ", reader.name)),
            plain(format!("{:version_width$}", reader.version.as_deref().unwrap_or("none"))),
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
