//! What a review says of one file, above its lines and below them.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::glyphs;
use super::work::Work;
use crate::base::language::{t, tr};
use crate::base::text;
use crate::model::patch::{Change, File, Generated};
use crate::ui::console::context::Context;
use crate::ui::kit::{Theme, widgets};

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";
const EXECUTABLE: &str = "100755";

/// Why a file starts folded.
pub fn reason_to_fold(work: &Work, file: &File) -> Option<&'static str> {
    let is_declared =
        work.branch.as_ref().is_some_and(|branch| branch.notable.generated.contains(&file.path));
    Some(match work.patch.generated(file) {
        _ if file.is_lfs || file.modes.iter().any(|mode| mode == LINK || mode == SUBMODULE) => return None,
        Some(Generated::LockFile) => tr("a lock file", "un fichier de verrouillage"),
        // Only a lock file is folded although the check uses it.
        _ if work.flags(file).next().is_some() || file.lines.is_empty() => return None,
        Some(Generated::ByItsName) => tr("generated, by its name", "généré, d'après son nom"),
        Some(Generated::ByItsOwnWord) => tr("it says that it is generated", "il se dit généré"),
        None if is_declared => tr("the repository calls it generated", "le dépôt le dit généré"),
        None => return None,
    })
}

/// Such as `+30 −9`.
pub fn counts(theme: &Theme, added: u32, removed: u32) -> Vec<Span<'static>> {
    let count = |sign, count: u32, style| (count > 0).then(|| Span::styled(format!(" {sign}{count}"), style));
    count('+', added, theme.good).into_iter().chain(count('−', removed, theme.bad)).collect()
}

/// A word for the list, if the file's counts would not say what happened to it.
pub fn nature(file: &File) -> Option<&'static str> {
    let has_mode = |wanted| file.modes.iter().any(|mode| mode == wanted);
    match () {
        () if file.missing.is_some() => Some(tr("CUT", "COUPÉ")),
        () if has_mode(LINK) => Some(tr("link", "lien")),
        () if has_mode(SUBMODULE) => Some(tr("submodule", "module")),
        () if file.is_lfs => Some("LFS"),
        () if file.is_binary => Some(tr("binary", "binaire")),
        () => (changes_mode(file) && file.lines.is_empty()).then_some("mode"),
    }
}

pub fn heading(cx: &Context, work: &Work, file: &File, is_folded: bool, width: u16) -> Vec<Line<'static>> {
    let theme = &cx.theme;
    let mut lines = widgets::paragraph(&glyphs::name(&file.path), width, theme.accent);
    let counts = counts(theme, file.added, file.removed);
    let taken = counts.iter().map(Span::width).sum::<usize>();
    if let Some(last) = lines.last_mut() {
        let rule = usize::from(width).saturating_sub(last.width() + taken + 1);
        if rule > 0 {
            last.push_span(Span::styled(format!(" {}", "─".repeat(rule)), theme.border.not_bold()));
            last.spans.extend(counts.into_iter().map(|count| count.patch_style(Style::new().not_bold())));
        }
    }
    let facts = facts(file).join(" · ");
    if !facts.is_empty() {
        lines.extend(widgets::paragraph(&facts, width, theme.info));
    }
    for flagged in work.flags(file) {
        let words = text::one_line(&flagged.words());
        lines.extend(warning(theme, &t!("! Read with care: {words}", "! À lire avec soin : {words}"), width));
    }
    if is_folded {
        let reason = reason_to_fold(work, file).map(|reason| format!(" ({reason})")).unwrap_or_default();
        let (added, removed, key) = (text::count(file.added, "line"), file.removed, cx.keys.of("fold-file"));
        let fold = t!(
            "▸ Folded{reason}: {added} added, {removed} removed. {key} opens it.",
            "▸ Replié{reason} : {added} en plus, {removed} en moins. {key} l'ouvre."
        );
        lines.extend(widgets::paragraph(&fold, width, theme.warn));
    }
    lines
}

pub fn cut(theme: &Theme, [lines, bytes]: [u64; 2], width: u16) -> Vec<Line<'static>> {
    let lines = if lines > 0 { format!("{}, ", text::count(lines, "line")) } else { String::new() };
    let bytes = text::count(bytes, "byte");
    warning(
        theme,
        &t!("! Too long, so not shown: {lines}{bytes}", "! Trop long, donc non montré : {lines}{bytes}"),
        width,
    )
}

/// The end of a path that does not fit says more than its start.
pub fn fit_path(path: &str, width: usize) -> String {
    let name = glyphs::name(path);
    match name.width().checked_sub(width) {
        Some(excess @ 1..) => text::fit(&format!("…{}", text::window(&name, excess + 1, width)), width),
        _ => name,
    }
}

fn warning(theme: &Theme, words: &str, width: u16) -> Vec<Line<'static>> {
    let rows = text::wrap(words, width.into()).into_iter();
    rows.map(|row| Line::from(Span::styled(row, theme.warn.bold().reversed()))).collect()
}

fn changes_mode(File { modes: [before, after], .. }: &File) -> bool {
    !before.is_empty() && !after.is_empty() && before != after
}

fn facts(file: &File) -> Vec<String> {
    let [before, after] = &file.modes;
    let change = match &file.change {
        Change::Changed => None,
        Change::Added => Some(t!("new", "nouveau")),
        Change::Deleted => Some(t!("deleted", "supprimé")),
        Change::Whole => Some(t!("made or changed, and shown whole", "créé ou modifié, et montré en entier")),
        Change::RenamedFrom(path) => Some(t!("renamed from {}", "renommé depuis {}", glyphs::name(path))),
    };
    let mode = match if after.is_empty() { &**before } else { after } {
        LINK => Some(t!("a symbolic link", "un lien symbolique")),
        SUBMODULE => Some(t!("a submodule", "un sous-module")),
        EXECUTABLE if changes_mode(file) => {
            Some(t!("now executable ({before} → {after})", "devient exécutable ({before} → {after})"))
        }
        _ if changes_mode(file) => Some(t!(
            "no longer executable ({before} → {after})",
            "n'est plus exécutable ({before} → {after})"
        )),
        EXECUTABLE if before != after => Some(t!("executable", "exécutable")),
        _ => None,
    };
    let size = file.sizes.map(|[before, after]| match (before, after) {
        (0, bytes) | (bytes, 0) => format!(", {}", text::count(bytes, "byte")),
        _ => format!(", {} → {}", text::grouped(before), text::count(after, "byte")),
    });
    let binary =
        file.is_binary.then(|| t!("binary{}, not shown", "binaire{}, non montré", size.unwrap_or_default()));
    let is_empty = matches!(file.change, Change::Added | Change::Whole)
        && file.lines.is_empty()
        && file.missing.is_none();
    let content = binary.or_else(|| is_empty.then(|| t!("empty", "vide")));
    let lfs = file
        .is_lfs
        .then(|| t!("in Git LFS: only its pointer is shown", "dans Git LFS : seul son pointeur est montré"));
    [change, mode, content, lfs].into_iter().flatten().collect()
}
