//! A goal over its steps, each under the last step that it comes after.

use ratatui::text::{Line, Span};

use super::parts::{self, badge, plain};
use crate::base::language::{t, tr};
use crate::base::text;
use crate::model::ids::MissionId;
use crate::protocol::{CheckState, MissionDetail, StepProgress, StepState};
use crate::ui::kit::Theme;

/// A long chain stops moving right here.
const DEEPEST: usize = 6;
/// With less than this beside a row, what it waits for goes below it.
const LEAST_REMARK: usize = 16;

/// Empty for a mission with no step. `picked` is the step to point out.
pub fn tree(
    theme: &Theme,
    goal: &MissionDetail,
    picked: Option<MissionId>,
    width: u16,
) -> Vec<Line<'static>> {
    if goal.steps.is_empty() {
        return Vec::new();
    }
    let mut rows = Vec::new();
    branches(&goal.steps, None, "", &mut rows);
    let cells: Vec<_> = rows
        .iter()
        .map(|(stem, step)| cells(theme, format!("{stem}{}", step.label(&goal.steps)), step))
        .collect();
    let widths: [usize; 7] =
        std::array::from_fn(|at| cells.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let cost =
        if goal.spending.tokens() > 0 { format!(" · {}", goal.spending.cost()) } else { String::new() };
    let merged = goal.steps.iter().filter(|step| step.state == StepState::Done).count();
    let title = t!(
        "Goal {} · {merged} of {} done{cost}",
        "But {} · {merged} sur {} finies{cost}",
        goal.mission.id,
        goal.steps.len()
    );
    let mut lines = vec![parts::heading(theme, &title, width)];
    for ((stem, step), cells) in rows.iter().zip(cells) {
        let padded = cells.into_iter().zip(widths).filter(|(_, width)| *width > 0);
        let padded = padded.map(|(cell, width)| {
            Span::styled(cell.content.to_string() + &" ".repeat(width + 2 - cell.width()), cell.style)
        });
        let mut line = Line::from_iter(padded);
        if step.id.is_some() && step.id == picked {
            line.spans[0].style = theme.selected;
        }
        let (remark, room) =
            (text::one_line(&step.remark()), usize::from(width).saturating_sub(line.width()));
        let style = if step.waits_for.is_none() { theme.warn } else { theme.muted };
        if Span::raw(&remark).width() <= room || step.reason.is_none() && room >= LEAST_REMARK {
            line.push_span(Span::styled(text::fit(&remark, room), style));
            lines.push(line);
        } else {
            let below = stem.replace("├─", "│ ").replace("└─", "  ") + "  ";
            lines.push(line);
            lines.extend(parts::hanging(Span::styled(below, theme.border), &remark, width, style));
        }
    }
    lines
}

/// Adds the steps that hang under `parent`, each with the lines that lead to it.
fn branches<'a>(
    all: &'a [StepProgress],
    parent: Option<&StepProgress>,
    lead: &str,
    rows: &mut Vec<(String, &'a StepProgress)>,
) {
    let hangs_here = |step: &&StepProgress| {
        let above = all.iter().rfind(|other| other.plan == step.plan && step.after.contains(&other.name));
        above.map(|above| (above.plan, &above.name)) == parent.map(|parent| (parent.plan, &parent.name))
    };
    let children: Vec<_> = all.iter().filter(hangs_here).collect();
    for (at, step) in children.iter().enumerate() {
        let (twig, trunk) = if at + 1 == children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        rows.push((format!("{lead}{twig}"), step));
        let deeper =
            if lead.chars().count() < 3 * DEEPEST { format!("{lead}{trunk}") } else { lead.to_owned() };
        branches(all, Some(step), &deeper, rows);
    }
}

fn cells(theme: &Theme, label: String, step: &StepProgress) -> [Span<'static>; 7] {
    let (sign, style) = match step.state {
        StepState::Planned => ("◆", theme.accent),
        StepState::Approved => ("◇", theme.info),
        StepState::Running => ("▶", theme.info),
        StepState::Done => ("✓", theme.good),
        StepState::Failed => ("✗", theme.bad),
        StepState::Stopped => ("■", theme.muted),
    };
    let check = match step.check {
        Some(CheckState::Passed) => Span::styled(tr("check ✓", "vérif. ✓"), theme.good),
        Some(CheckState::Failed) => Span::styled(tr("check ✗", "vérif. ✗"), theme.bad),
        Some(CheckState::Error) => Span::styled(tr("check !", "vérif. !"), theme.warn),
        None => Span::default(),
    };
    [
        Span::raw(label),
        Span::styled(step.id.map(|id| format!("#{id}")).unwrap_or_default(), theme.muted),
        plain(&step.bee),
        badge(sign, step.state_in_words(), style),
        check,
        plain(step.time_in_words()),
        plain(step.cost_in_words()),
    ]
}
