//! The lines above a review. They stay on screen wherever it is scrolled to, so they hold what she must not miss.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::work::{Work, is_flying};
use crate::base::language::{t, term, tr, translate};
use crate::base::text;
use crate::protocol::{
    Branch, CheckState, Delivery, DiffScope, Flagged, Mission, MissionDetail, MissionState, Stage, TrialMerge,
};
use crate::ui::console::comments;
use crate::ui::console::context::Context;
use crate::ui::console::widgets::parts::plain;
use crate::ui::console::widgets::work as cells;
use crate::ui::kit::Theme;

/// Kept for the trial merge, whose answer comes after the page has opened.
const ROOM_TO_SPARE: usize = 24;

pub fn lines(
    cx: &Context,
    work: &Work,
    detail: Option<&MissionDetail>,
    trial: Option<&TrialMerge>,
    width: u16,
) -> Vec<Line<'static>> {
    let (theme, width) = (&cx.theme, usize::from(width));
    let mut lines = match detail {
        Some(detail) => facts(cx, work, detail, trial, width),
        None => vec![Line::styled(format!(" #{}", work.mission), theme.accent)],
    };
    let notices = notices(cx, work, detail, trial).into_iter();
    lines.extend(notices.map(|(words, style)| Line::styled(text::fit(&format!(" {words}"), width), style)));
    lines
}

/// Such as `check passed`. The check of another commit says nothing of this one.
pub fn check_of(mission: &Mission, branch: &Branch) -> String {
    match state_of_check(mission, &branch.tip) {
        _ if mission.stage == Some(Stage::Checking) => Stage::Checking.words().to_owned(),
        Some(CheckState::Passed) => t!("✓ check passed", "✓ vérification réussie"),
        Some(CheckState::Failed) => t!("✗ CHECK FAILED", "✗ VÉRIFICATION ÉCHOUÉE"),
        Some(CheckState::Error) => t!("! the check could not run", "! vérification impossible"),
        None => t!("not checked", "non vérifiée"),
    }
}

pub fn check_badge(theme: &Theme, work: &Work, detail: Option<&MissionDetail>) -> Span<'static> {
    let Some((MissionDetail { mission, .. }, tip)) = detail.zip(work.tip()) else {
        return Span::styled("–", theme.muted);
    };
    match state_of_check(mission, tip) {
        _ if mission.stage == Some(Stage::Checking) => {
            Span::styled(tr("▶ running", "▶ en cours"), theme.info)
        }
        Some(state @ CheckState::Passed) => Span::styled(format!("✓ {}", state.words()), theme.good),
        Some(state @ CheckState::Failed) => Span::styled(format!("✗ {}", state.words()), theme.bad),
        Some(state @ CheckState::Error) => Span::styled(format!("! {}", state.words()), theme.warn),
        None => Span::styled("–", theme.muted),
    }
}

/// The files to read with care, each with the reason.
pub fn flagged(Branch { notable, .. }: &Branch) -> Vec<String> {
    let more = notable.flagged_is_cut.then(|| t!("and more", "et d'autres"));
    notable.flagged.iter().map(Flagged::words).map(|words| text::one_line(&words)).chain(more).collect()
}

/// What a merge or a pull request would leave unsaid or unread.
pub fn loose_ends(cx: &Context, mission: &Mission, branch: &Branch) -> Vec<String> {
    let comments = comments::of(&cx.comments, mission).count();
    let unsent = (comments > 0)
        .then(|| t!("Comments that were not sent: {comments}", "Remarques non envoyées : {comments}"));
    let cut = branch
        .diff_is_cut
        .then(|| t!("Its diff is too long to show whole.", "Son diff est trop long pour tout montrer."));
    [unsent, cut, unseen_in_lfs(branch)].into_iter().flatten().collect()
}

/// A bee can send any file to Git LFS, a script too.
fn unseen_in_lfs(branch: &Branch) -> Option<String> {
    let files = text::count(branch.notable.lfs.len() as u64, "file");
    (!branch.notable.lfs.is_empty())
        .then(|| t!("In Git LFS, so not shown: {files}", "Dans Git LFS, donc non montré : {files}"))
}

fn state_of_check(mission: &Mission, tip: &str) -> Option<CheckState> {
    mission.check.as_ref().filter(|check| check.commit == tip).map(|check| check.state)
}

/// On one line if it fits. Otherwise the verdicts have their own, and only the title is ever cut.
fn facts(
    cx: &Context,
    work: &Work,
    detail: &MissionDetail,
    trial: Option<&TrialMerge>,
    width: usize,
) -> Vec<Line<'static>> {
    let (theme, mission) = (&cx.theme, &detail.mission);
    let who: Vec<_> = mission.project.iter().chain([&mission.bee]).map(plain).collect();
    let cost = (mission.totals.spending.tokens() > 0).then(|| cells::cost(mission));
    let spent = [cells::time(cx, mission)].into_iter().chain(cost).filter(|cell| cell.width() > 0);
    let spent: Vec<_> = spent.map(|cell| cell.style(theme.muted)).collect();
    let title = text::one_line(&format!("#{} {}", mission.id, mission.title));
    let line = |title: String, parts: &[&[Span<'static>]]| {
        let title = (!title.is_empty()).then(|| Span::styled(title, theme.accent));
        let parts = title.into_iter().chain(parts.concat()).enumerate();
        Line::from_iter(
            parts.flat_map(|(at, part)| [Span::styled(if at == 0 { " " } else { " · " }, theme.muted), part]),
        )
    };
    let before_trial = line(title.clone(), &[&who, &verdicts(theme, work, mission, None), &spent]);
    let verdicts = verdicts(theme, work, mission, trial);
    if before_trial.width() + ROOM_TO_SPARE <= width {
        return vec![line(title, &[&who, &verdicts, &spent])];
    }
    let room = width.saturating_sub(line(String::new(), &[&who, &spent]).width() + 3).max(12);
    let verdicts = (!verdicts.is_empty()).then(|| line(String::new(), &[&verdicts]));
    [line(text::fit(&title, room), &[&who, &spent])].into_iter().chain(verdicts).collect()
}

fn verdicts(theme: &Theme, work: &Work, mission: &Mission, trial: Option<&TrialMerge>) -> Vec<Span<'static>> {
    let commit = work.branch.as_ref().map(|branch| {
        let commit = text::one_line(text::commit(&branch.tip));
        let style = match state_of_check(mission, &branch.tip) {
            Some(CheckState::Passed) => theme.good,
            Some(CheckState::Failed) => theme.bad.bold(),
            Some(CheckState::Error) | None => theme.warn,
        };
        match mission.project {
            Some(_) => {
                Span::styled(t!("{} on {commit}", "{} sur {commit}", check_of(mission, branch)), style)
            }
            None => Span::raw(format!("commit {commit}")),
        }
    });
    let merges = trial.filter(|_| mission.is_undecided()).map(|trial| match trial.conflicts {
        None => Span::styled(tr("merges cleanly", "sans conflit"), theme.good),
        Some(_) => Span::styled(tr("✗ conflicts", "✗ en conflit"), theme.bad),
    });
    let has_gone_wrong = matches!(mission.state, MissionState::Failed | MissionState::Stopped);
    let state = has_gone_wrong.then(|| Span::styled(term(mission.state.into()).to_owned(), theme.bad));
    let is_decided = mission.delivery.is_some_and(|delivery| delivery != Delivery::Waiting);
    let is_news = is_decided || matches!(mission.stage, Some(Stage::Merging | Stage::OpeningPullRequest));
    let delivery = is_news.then(|| Span::styled(mission.delivery_in_words(), theme.info));
    [commit, merges, state, delivery].into_iter().flatten().collect()
}

fn notices(
    cx: &Context,
    work: &Work,
    detail: Option<&MissionDetail>,
    trial: Option<&TrialMerge>,
) -> Vec<(String, Style)> {
    let (theme, [scope, again]) = (&cx.theme, ["diff-scope", "reread"].map(|command| cx.keys.of(command)));
    let since = work.branch.as_ref().and_then(|branch| branch.since_review.as_ref());
    let what = match work.scope {
        _ if detail.is_some_and(|detail| work.is_out_of_date(cx, detail)) => Some((
            t!(
                "OUT OF DATE: the work has changed since. {again} reads it again.",
                "PÉRIMÉ : le travail a changé depuis. {again} le relit."
            ),
            theme.bad.bold(),
        )),
        DiffScope::SoFar => {
            let time = work.read_at.to_zoned_datetime(cx.zone.clone()).strftime("%T").to_string();
            let words = t!(
                "▶ In flight: its work so far, at {time}. {again} reads it again.",
                "▶ En vol : son travail à {time}. {again} le relit."
            );
            Some((words, theme.info))
        }
        DiffScope::SinceReview => {
            let of =
                since.map(|since| t!(" of {}", " de {}", text::commit(&since.reviewed))).unwrap_or_default();
            let words = t!(
                "Only what changed since the review{of}. {scope} shows it all.",
                "Seul ce qui a changé depuis la relecture{of}. {scope} montre tout."
            );
            Some((words, theme.info.bold()))
        }
        DiffScope::Whole if is_flying(cx, work.mission) => Some((
            t!(
                "A cycle is in flight. {scope} shows its work so far.",
                "Un cycle est en vol. {scope} montre où il en est."
            ),
            theme.info,
        )),
        DiffScope::Whole => work.was_reviewed.then(|| {
            (
                t!(
                    "Reworked. {scope} shows only what changed since the review.",
                    "Reprise. {scope} ne montre que ce qui a changé depuis la relecture."
                ),
                theme.info,
            )
        }),
    };
    let cut = work.is_cut.then(|| match work.branch {
        Some(_) => t!(
            "! Too long to show whole. Take the branch, and read it with Git.",
            "! Trop long pour tout montrer. Prenez la branche, et lisez-la avec Git."
        ),
        None => t!(
            "! Too long to show whole. Export the files to read the rest.",
            "! Trop long pour tout montrer. Exportez les fichiers pour lire la suite."
        ),
    });
    let conflicts = trial
        .and_then(|trial| trial.conflicts.as_ref())
        .filter(|_| detail.is_some_and(|detail| detail.mission.is_undecided()));
    let conflicts =
        conflicts.map(|files| t!("✗ It conflicts in {}", "✗ En conflit dans {}", translate(files)));
    let flagged = work.branch.as_ref().map(flagged).filter(|files| !files.is_empty()).map(|files| {
        let count = if files.len() > 1 { format!(" ({})", files.len()) } else { String::new() };
        (
            t!("! Read with care{count}: {}", "! À lire avec soin{count} : {}", files.join(", ")),
            theme.warn.bold(),
        )
    });
    what.into_iter()
        .chain(cut.into_iter().chain(conflicts).map(|words| (words, theme.bad)))
        .chain(flagged)
        .chain(work.branch.as_ref().and_then(unseen_in_lfs).map(|words| (format!("! {words}"), theme.warn)))
        .collect()
}
