//! The commands for getting about, and for reading.
//! None that it declares changes anything in the ruche.

use std::any::Any;

use crossterm::event::KeyCode;

use super::terminal;
use crate::base::language::t;
use crate::model::journal;
use crate::protocol::{JournalList, LogId, Right};
use crate::ui::console::command::{Action, Command, Motion, Scene, Step};
use crate::ui::console::context::{Context, Zoom};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pages::nectar::Nectar;
use crate::ui::console::pages::text_page::TextPage;
use crate::ui::console::pane::Page;
use crate::ui::kit::Key;

pub const OPEN: Command =
    Command::new("open", &[Key::Code(KeyCode::Enter)], Right::Watch, Action::Step(Step::OpenRow))
        .rank(100)
        .hint("open", "ouvrir")
        .help("Open the row full screen", "Ouvrir la ligne en plein écran");

pub const OPEN_LOG: Command =
    Command::new("log", &[Key::Code(KeyCode::Enter)], Right::Watch, Action::Step(Step::OpenRow))
        .rank(110)
        .hint("log", "log")
        .help("Open the log full screen", "Ouvrir le log en plein écran");

pub const DESCRIBE: Command =
    Command::new("describe", &[Key::Char('d')], Right::Watch, Action::Step(Step::Describe))
        .rank(570)
        .hint("details", "détails")
        .help("Read all that is known of the row", "Lire tout ce qui est connu de la ligne")
        .when(has_details);

pub const SEARCH: Command =
    Command::new("search", &[Key::Char('/')], Right::Watch, Action::Step(Step::Search))
        .rank(200)
        .hint("search", "chercher")
        .help(
            "Search the page, or the whole log on disk",
            "Chercher dans la page, ou dans tout le log sur disque",
        );

pub const NEXT_MATCH: Command =
    Command::new("next", &[Key::Char('n')], Right::Watch, Action::Step(Step::NextMatch { backwards: false }))
        .rank(210)
        .hint("next", "suivant")
        .help("Go to the next match", "Aller au résultat suivant")
        .when(has_searched)
        .otherwise(search_first);

pub const PREVIOUS_MATCH: Command = Command::new(
    "previous",
    &[Key::Char('N')],
    Right::Watch,
    Action::Step(Step::NextMatch { backwards: true }),
)
.rank(220)
.hint("previous", "précédent")
.help("Go to the previous match", "Aller au résultat précédent")
.when(has_searched)
.otherwise(search_first);

pub const COPY: Command = Command::new("copy", &[Key::Char('c')], Right::Watch, Action::Step(Step::Copy))
    .rank(370)
    .hint("copy", "copier")
    .help(
        "Copy the page, or the log's lines on screen, to your own clipboard",
        "Copier la page, ou les lignes du log à l'écran, dans votre presse-papiers",
    );

pub const NEXT_HOST: Command =
    Command::new("next-host", &[Key::Char('O')], Right::Watch, Action::Step(Step::NextHost))
        .rank(935)
        .help("Show the next of your hosts", "Montrer le suivant de vos hôtes")
        .when(|scene| scene.cx.hosts.are_several())
        .otherwise(|_| {
            Some(t!(
                "This console has one host. List others as `hosts` in ~/.config/opencomb/console.toml.",
                "Cette console n'a qu'un hôte. Ajoutez-en sous `hosts` dans ~/.config/opencomb/console.toml."
            ))
        });

pub const IN_TABS: &[Command] = &[
    Command::new("filter", &[Key::Char('/')], Right::Watch, Action::Step(Step::Filter))
        .rank(560)
        .hint("filter", "filtrer")
        .help(
            "Keep the rows that hold every word; !word drops those that hold it",
            "Garder les lignes qui ont chaque mot ; !mot écarte celles qui l'ont",
        ),
    Command::new("sort", &[Key::Char('S')], Right::Watch, Action::Step(Step::Sort))
        .rank(580)
        .hint("sort", "trier")
        .help("Sort by the next column", "Trier par la colonne suivante"),
    Command::new("reverse", &[Key::Char('I')], Right::Watch, Action::Step(Step::ReverseSort))
        .rank(590)
        .help("Invert the order", "Inverser l'ordre"),
    Command::new("zoom", &[Key::Char('z')], Right::Watch, Action::Change(zoom))
        .rank(600)
        .hint("zoom", "zoom")
        .help(
            "Give the whole screen to the list, then to what is under it",
            "Donner tout l'écran à la liste, puis à ce qui est dessous",
        ),
    Command::new("merged-log", &[Key::Char('m')], Right::Watch, Action::Open(merged_log))
        .rank(610)
        .hint("all logs", "tous les logs")
        .help("Follow every bee's log, merged", "Suivre les logs de toutes les abeilles, mêlés")
        .in_every_palette(),
    Command::new("spending", &[Key::Char('$')], Right::Watch, Action::Open(spending))
        .rank(620)
        .hint("spending", "dépenses")
        .help(
            "Show the spending by bee, mission and day",
            "Montrer les dépenses par abeille, mission et jour",
        )
        .in_every_palette(),
    Command::new("journal", &[Key::Char('J')], Right::Watch, Action::Start(read_journal))
        .rank(630)
        .hint("journal", "journal")
        .help("Read the journal", "Lire le journal")
        .in_every_palette()
        .closing_pages(),
    Command::new(
        "next-tab",
        &[Key::Code(KeyCode::Tab), Key::Code(KeyCode::Right)],
        Right::Watch,
        Action::Step(Step::NextTab(1)),
    )
    .rank(920)
    .help("Next tab", "Onglet suivant")
    .in_no_palette(),
    Command::new(
        "previous-tab",
        &[Key::Code(KeyCode::BackTab), Key::Code(KeyCode::Left)],
        Right::Watch,
        Action::Step(Step::NextTab(-1)),
    )
    .rank(930)
    .help("Previous tab", "Onglet précédent")
    .in_no_palette(),
    Command::new("clear", &[Key::Code(KeyCode::Esc)], Right::Watch, Action::Step(Step::Back))
        .rank(940)
        .help(
            "Undo the zoom, then the filter, then the marks, then the pick",
            "Annuler le zoom, puis le filtre, puis les marques, puis le choix",
        )
        .in_no_palette(),
    Command::new("quit", &[Key::Char('q')], Right::Watch, Action::Step(Step::Quit))
        .rank(960)
        .hint("quit", "quitter")
        .help("Quit", "Quitter")
        .in_every_palette(),
];

pub const IN_PAGES: &[Command] = &[Command::new(
    "back",
    &[Key::Code(KeyCode::Esc), Key::Char('q')],
    Right::Watch,
    Action::Step(Step::Back),
)
.rank(950)
.hint("back", "retour")
.help("Go back", "Revenir")
.in_no_palette()];

/// In every tab and every page.
pub const ANYWHERE: &[Command] = &[
    terminal::SHELL,
    terminal::EDITOR,
    terminal::SUSPEND,
    NEXT_HOST,
    Command::new(
        "down",
        &[Key::Char('j'), Key::Code(KeyCode::Down)],
        Right::Watch,
        Action::Step(Step::Move(Motion::Rows(1))),
    )
    .rank(750)
    .help("Down", "Descendre")
    .in_no_palette(),
    Command::new(
        "up",
        &[Key::Char('k'), Key::Code(KeyCode::Up)],
        Right::Watch,
        Action::Step(Step::Move(Motion::Rows(-1))),
    )
    .rank(760)
    .help("Up", "Monter")
    .in_no_palette(),
    Command::new(
        "page-down",
        &[Key::Code(KeyCode::PageDown), Key::Ctrl('f')],
        Right::Watch,
        Action::Step(Step::Move(Motion::Pages(1))),
    )
    .rank(770)
    .help("Down a page", "Descendre d'une page")
    .in_no_palette(),
    Command::new(
        "page-up",
        &[Key::Code(KeyCode::PageUp), Key::Ctrl('b')],
        Right::Watch,
        Action::Step(Step::Move(Motion::Pages(-1))),
    )
    .rank(780)
    .help("Up a page", "Monter d'une page")
    .in_no_palette(),
    Command::new(
        "first",
        &[Key::Char('g'), Key::Code(KeyCode::Home)],
        Right::Watch,
        Action::Step(Step::Move(Motion::First)),
    )
    .rank(790)
    .help("To the start", "Aller au début")
    .in_no_palette(),
    Command::new(
        "last",
        &[Key::Char('G'), Key::Code(KeyCode::End)],
        Right::Watch,
        Action::Step(Step::Move(Motion::Last)),
    )
    .rank(800)
    .help("To the end; in a log, follow it", "Aller à la fin ; dans un log, le suivre")
    .in_no_palette(),
    Command::new("interrupt", &[Key::Ctrl('c')], Right::Watch, Action::Step(Step::Quit))
        .rank(970)
        .help("Quit, from anywhere", "Quitter, de partout")
        .in_no_palette(),
    Command::new("commands", &[Key::Char(':')], Right::Watch, Action::Step(Step::Palette))
        .rank(980)
        .hint("commands", "commandes")
        .help(
            "Find a command, a bee or a setting by its name",
            "Trouver une commande, une abeille ou un réglage par son nom",
        )
        .in_no_palette(),
    Command::new("help", &[Key::Char('?')], Right::Watch, Action::Step(Step::Help))
        .rank(990)
        .hint("help", "aide")
        .help("Show or hide the keys", "Montrer ou cacher les touches"),
];

fn has_details(scene: &Scene) -> bool {
    scene.pane.details(scene.cx).is_some()
}

fn has_searched(scene: &Scene) -> bool {
    !scene.cx.search.words.is_empty()
}

fn search_first(scene: &Scene) -> Option<String> {
    Some(t!("Search first: {}.", "Cherchez d'abord : {}.", scene.cx.keys.of(SEARCH.name)))
}

fn zoom(_: &mut dyn Any, cx: &mut Context) -> Option<Job> {
    cx.zoom = match cx.zoom {
        Zoom::None => Zoom::List,
        Zoom::List => Zoom::Detail,
        Zoom::Detail => Zoom::None,
    };
    None
}

fn merged_log(_: &Scene) -> Option<Box<dyn Page>> {
    Some(FullLog::open(LogId::Merged))
}

fn spending(_: &Scene) -> Option<Box<dyn Page>> {
    Some(Box::new(Nectar))
}

fn read_journal(_: &Scene) -> Option<Job> {
    Some(
        Job::call(JournalList { before: None }).then(|cx, entries: Vec<journal::Entry>| {
            Next::Open(Box::new(TextPage::journal(&entries, &cx.zone)))
        }),
    )
}
