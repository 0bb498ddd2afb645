//! Draws the pane: a header, the page, banners, the commands, a text field and the footer.
//! It never changes the state, and any size is safe.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{List, ListState, Paragraph};

use super::layout::{self, areas, banners, field, fits, is_chat, reading_area};
use super::state::{Link, Page, State};
use super::{dispatch, pages};
use crate::base::language::{t, tr};
use crate::base::text;
use crate::ui::kit::{meanings, widgets};

const SPINNER: [char; 4] = ['◐', '◓', '◑', '◒'];

pub(super) fn view(state: &State, frame: &mut Frame) {
    if !fits(frame.area().as_size()) {
        let plea = widgets::paragraph(
            tr("Make this window larger.", "Agrandissez cette fenêtre."),
            frame.area().width,
            Style::new(),
        );
        return frame.render_widget(Paragraph::new(plea), frame.area());
    }
    let (theme, areas) = (&state.theme, areas(state, frame.area().as_size()));
    // A resize can reach the screen before its event reaches the state.
    let reading = reading_area(state).intersection(areas.page);
    header(state, frame, areas.header);
    if is_chat(state) {
        conversation(state, frame, areas.page, reading);
    } else {
        page(state, frame, areas.page, reading);
    }
    frame.render_widget(Paragraph::new(banners(state, areas.banners.width)), areas.banners);
    menu(state, frame, areas.menu);
    if let Some((title, editor)) = field(state) {
        let mut panel = widgets::panel(theme, title, true);
        if is_chat(state) {
            panel = panel.title_bottom(model_and_context(state).right_aligned());
        }
        frame.render_widget(editor, panel.inner(areas.field));
        frame.render_widget(panel, areas.field);
    }
    frame.render_widget(widgets::hints(theme, &dispatch::footer(state), 1, areas.footer.width), areas.footer);
    // The conversation has no frame, and its words are not ours.
    let ours = if is_chat(state) { areas.banners } else { areas.page }.union(areas.footer);
    meanings::write(frame.buffer_mut(), theme, ours, &[]);
}

fn menu(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, offers) = (&state.theme, layout::menu(state));
    let place = Line::styled(format!(" {}/{} ", state.menu.picked + 1, offers.len()), theme.muted);
    let panel = widgets::panel(theme, tr("Commands", "Commandes"), false).title_bottom(place.right_aligned());
    let width = usize::from(panel.inner(area).width);
    let rows = offers.iter().map(|offer| {
        let name = Span::styled(format!("/{:<14} ", text::one_line(offer.name)), theme.info);
        let help = text::fit(&text::one_line(offer.help), width.saturating_sub(name.width()));
        Line::from(vec![name, help.into()])
    });
    let mut selection = ListState::default().with_selected(Some(state.menu.picked));
    frame.render_stateful_widget(
        List::new(rows).block(panel).highlight_style(theme.selected),
        area,
        &mut selection,
    );
}

fn model_and_context(state: &State) -> Line<'static> {
    let (theme, usage) = (&state.theme, &state.thread.usage);
    if state.thread.model().is_empty() {
        return Line::default();
    }
    let mut line =
        Line::styled(format!(" {} ", text::one_line(state.thread.model())), theme.muted.not_bold());
    if let Some((percent, window)) = usage.percent().zip(usage.window) {
        let thousands = window / 1000;
        let context = t!("· context {percent}% of {thousands}k ", "· contexte {percent} % de {thousands}k ");
        line.push_span(Span::styled(context, if percent >= 80 { theme.warn } else { theme.muted }));
    }
    line
}

fn header(state: &State, frame: &mut Frame, area: Rect) {
    let theme = &state.theme;
    let (standing, style) = match &state.link {
        Link::Down(_) => (tr("○ offline ", "○ hors ligne "), theme.bad),
        _ if !state.is_ready() => (tr("◌ connecting ", "◌ connexion "), theme.muted),
        _ if state.needs_login => (tr("● needs login ", "● à connecter "), theme.warn),
        _ => (tr("● ready ", "● prête "), theme.good),
    };
    let open = state.missions.list.iter().filter(|mission| !mission.state.has_ended()).count() as u64;
    let missions = if open > 0 {
        t!("  {}", "  {} en cours", text::count(open, tr("open mission", "mission")))
    } else {
        String::new()
    };
    let right =
        Line::from(vec![Span::styled(missions, theme.info), Span::styled(format!("   {standing}"), style)]);
    frame.render_widget(
        Line::from(vec![Span::styled(" OpenComb  ", theme.accent), state.user.as_str().into()]),
        area,
    );
    frame.render_widget(right.right_aligned(), area);
}

fn conversation(state: &State, frame: &mut Frame, area: Rect, reading: Rect) {
    let (theme, height) = (&state.theme, usize::from(reading.height));
    let title = text::fit(&pages::title(state), usize::from(area.width) - 6);
    let rule = "─".repeat(area.width.into());
    let top = Line::from(vec![
        Span::styled("── ", theme.border),
        Span::styled(title, Style::new().bold()),
        Span::styled(format!(" {rule}"), theme.border),
    ]);
    frame.render_widget(top, area);
    let rows =
        if state.transcript.is_empty() { pages::rows(state) } else { state.transcript.visible(height) };
    frame.render_widget(Paragraph::new(rows), reading);

    let status = match (state.transcript.top, state.thread.busy_since()) {
        (Some(0), _) if state.thread.can_load_older() => {
            t!("↑ scroll again for earlier messages", "↑ remontez encore pour les messages plus anciens")
        }
        (Some(0), _) if state.thread.more => {
            t!("↑ earlier messages are too far back to show", "↑ les messages plus anciens sont trop loin")
        }
        (Some(_), _) => t!("↓ newer messages below", "↓ des messages plus récents suivent"),
        (None, Some(since)) if state.link == Link::Up => {
            let spinner = SPINNER[(state.now.as_millisecond() / 200) as usize % SPINNER.len()];
            let is_held = state.needs_employee(&state.thread.key);
            let doing =
                if is_held { tr("waiting for you", "vous attend") } else { tr("working", "au travail") };
            format!("{spinner} {doing} · {}", text::duration(state.now.duration_since(since).as_secs()))
        }
        _ => String::new(),
    };
    if let Some(last_row) = area.rows().skip(1).last() {
        frame.render_widget(Line::styled(format!(" {status}"), theme.muted), last_row);
    }
}

fn page(state: &State, frame: &mut Frame, area: Rect, reading: Rect) {
    let (theme, rows) = (&state.theme, pages::rows(state));
    let mut panel = widgets::panel(theme, &pages::title(state), field(state).is_none());
    if pages::choices(state).is_some() {
        let mut selection = ListState::default().with_selected(Some(state.cursor));
        frame.render_stateful_widget(
            List::new(rows).highlight_style(theme.selected),
            reading,
            &mut selection,
        );
    } else {
        let top = state.help.unwrap_or(state.cursor);
        let below = rows.len().saturating_sub(top + usize::from(reading.height)) as u64;
        if below > 0 && (field(state).is_none() || state.page == Page::Question) {
            let is_approval = matches!(state.page, Page::Approval(_)) && state.help.is_none();
            let advice = if is_approval {
                tr(": read them to allow it", " : lisez tout pour la permettre")
            } else {
                ""
            };
            let more =
                t!(" ↓ {}{advice} ", " ↓ encore {}{advice} ", text::count(below, tr("more line", "line")));
            panel = panel.title_bottom(Line::styled(more, theme.warn).right_aligned());
        }
        frame.render_widget(Paragraph::new(Vec::from_iter(rows.into_iter().skip(top))), reading);
    }
    frame.render_widget(panel, area);
}
