//! A bee's Horizon: its three gauges and what is in each zone, in brief for a tab and whole as a page.
//! It never shows one bee's memory under another's name.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::base::language::{Words, t, tr, translate};
use crate::base::name::Name;
use crate::base::text;
use crate::protocol::{Bee, Compaction, Horizon, HorizonShow, Mission, Phare, Totals, Zone};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::pane::{Body, Focus, Page, Pane, PaneId};
use crate::ui::console::widgets::parts::{self, hanging, heading, plain};
use crate::ui::kit::{Theme, widgets};

pub const ID: PaneId = PaneId::new("Horizon", "Horizon");

const MEANINGS: [Words; 4] = [
    Words(
        "Standing instructions. Never summarised, never dropped.",
        "Les consignes permanentes. Jamais résumées, jamais oubliées.",
    ),
    Words("The summary of older history.", "Le résumé de l'histoire plus ancienne."),
    Words(
        "Recent history, word for word. When it is full, its oldest part is folded into the Récit.",
        "L'histoire récente, mot pour mot. Quand il est plein, sa part la plus ancienne est résumée dans le Récit.",
    ),
    Words(
        "The bee's own notebook, kept across missions.",
        "Les notes de l'abeille, gardées d'une mission à l'autre.",
    ),
];

pub struct HorizonPage(pub Name);

impl Pane for HorizonPage {
    fn id(&self) -> PaneId {
        ID
    }

    fn focus<'a>(&'a self, _: &'a Context) -> Focus<'a> {
        Focus { bee: Some(&self.0), ..Focus::default() }
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        Vec::from_iter(cx.bee_called(&self.0).map(|bee| query(cx, bee)))
    }
}

impl Page for HorizonPage {
    fn title(&self, _: &Context) -> String {
        t!("Horizon of {}", "Horizon de {}", self.0)
    }

    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        Body::Lines(whole(cx, cx.bee_called(&self.0), width))
    }
}

/// A Horizon, and the next cycle's text, depend on the bee, the Phares and the bee's open missions.
pub fn query(cx: &Context, bee: &Bee) -> Query {
    // The tokens of its last cycle and its missions change with every reply, and the Horizon does not.
    let settled = Bee { last_cycle: None, ..bee.clone() };
    let missions =
        cx.live.missions.iter().filter(|mission| mission.bee == bee.name && !mission.state.has_ended());
    let version = (
        settled,
        cx.live.phares.clone(),
        Vec::from_iter(missions.map(|mission| Mission { totals: Totals::default(), ..mission.clone() })),
    );
    Query::new(HorizonShow { bee: bee.name.clone() }, version).kept()
}

/// Those that stand for this bee.
pub fn phares<'a>(cx: &'a Context, bee: Option<&'a Bee>) -> impl Iterator<Item = &'a Phare> {
    let name = bee.map(|bee| &bee.name);
    cx.live.phares.iter().filter(move |phare| phare.bee.is_none() || phare.bee.as_ref() == name)
}

/// Its text, after its mission if it steers only one.
pub fn phare_words(phare: &Phare) -> String {
    match phare.mission.and(phare.addressee()) {
        Some(mission) => t!("{mission}: {}", "{mission} : {}", phare.text),
        None => phare.text.clone(),
    }
}

pub fn summary(cx: &Context, bee: Option<&Bee>, frame: &mut Frame, area: Rect) {
    let theme = &cx.theme;
    let title = bee.map_or("Horizon".to_owned(), |bee| t!("Horizon of {}", "Horizon de {}", bee.name));
    parts::panel(theme, frame, area, &title, |width| {
        with_horizon(cx, bee, width, |horizon| {
            let mut lines: Vec<_> =
                horizon.zones().map(|(name, zone)| gauge(theme, name, zone, width)).into();
            lines.push(Line::default());

            for phare in phares(cx, bee) {
                let queued = bee.is_some_and(|bee| phare.queued_for.contains(&bee.name));
                let lead =
                    Span::styled(if queued { tr("☆ queued ", "☆ en file ") } else { "★ " }, theme.accent);
                lines.extend(hanging(lead, &phare_words(phare), width, Style::new()));
            }
            lines.extend(horizon.compactions.iter().take(1).flat_map(|last| outcome(theme, last, width)));
            for entry in horizon.vif.entries.iter().rev().take(area.height.into()) {
                let end = entry.text.lines().last().unwrap_or_default();
                lines.push(
                    Line::from(plain(t!(
                        "{}: {}",
                        "{} : {}",
                        translate(&entry.source),
                        text::shorten(end, 200)
                    )))
                    .style(theme.muted),
                );
            }
            lines
        })
    });
}

fn whole(cx: &Context, bee: Option<&Bee>, width: u16) -> Vec<Line<'static>> {
    let theme = &cx.theme;
    with_horizon(cx, bee, width, |horizon| {
        let mut lines = Vec::new();
        for ((name, zone), meaning) in horizon.zones().into_iter().zip(MEANINGS) {
            lines.push(gauge(theme, name, zone, width.min(64)));
            lines.extend(widgets::paragraph(meaning.get(), width, theme.muted));
            for entry in &zone.entries {
                lines.extend(widgets::paragraph(
                    &entry.origin(),
                    width,
                    if entry.teinte.is_public() { theme.warn } else { theme.info },
                ));
                lines.extend(hanging(Span::raw("  "), &entry.text, width, Style::new()));
            }
            lines.push(Line::default());
        }
        if horizon.waiting > 0 || !horizon.compactions.is_empty() {
            lines.push(heading(theme, "Compactions", width));
        }
        if horizon.waiting > 0 {
            lines.push(Line::styled(
                t!(
                    "Waiting to be folded: {}.",
                    "En attente de résumé : {}.",
                    text::count(horizon.waiting, "message")
                ),
                theme.info,
            ));
        }
        for compaction in &horizon.compactions {
            lines.extend(outcome(theme, compaction, width));
            for (sign, changed, style) in
                [("  - ", &compaction.removed, theme.bad), ("  + ", &compaction.added, theme.good)]
            {
                lines.extend(
                    changed.iter().flat_map(|line| hanging(Span::styled(sign, style), line, width, style)),
                );
            }
        }
        for (title, content) in horizon.next.parts() {
            lines.extend([
                Line::default(),
                heading(theme, &t!("Next cycle · {title}", "Prochain cycle · {title}"), width),
            ]);
            lines.extend(widgets::paragraph(content.trim_end(), width, Style::new()));
        }
        lines
    })
}

fn with_horizon(
    cx: &Context,
    bee: Option<&Bee>,
    width: u16,
    lines: impl FnOnce(&Horizon) -> Vec<Line<'static>>,
) -> Vec<Line<'static>> {
    let Some(bee) = bee else {
        let nothing = tr("A bee's memory shows here.", "La mémoire d'une abeille s'affiche ici.");
        return widgets::paragraph(nothing, width, cx.theme.muted);
    };
    parts::answered(&cx.theme, cx.fetched.outcome(HorizonShow { bee: bee.name.clone() }), width, lines)
}

fn gauge(theme: &Theme, name: &str, zone: &Zone, width: u16) -> Line<'static> {
    let figures = format!(" {:>15}", zone.fill());
    let length = usize::from(width).saturating_sub(7 + figures.len());
    let name = Span::raw(format!("{name:7}")).style(Style::new().bold());
    let bar = parts::bar(theme, zone.used as f64 / zone.budget.max(1) as f64, length);
    [name].into_iter().chain(bar).chain([Span::styled(figures, theme.muted)]).collect()
}

fn outcome(theme: &Theme, compaction: &Compaction, width: u16) -> Vec<Line<'static>> {
    let (sign, style) =
        if compaction.cut_because.is_some() { ("✂ ", theme.warn) } else { ("≡ ", theme.info) };
    hanging(Span::styled(sign, style), &compaction.summary(), width, style)
}
