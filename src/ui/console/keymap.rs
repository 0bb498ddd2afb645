//! Which key does what, and where: the commands of every tab, page and dialog, with a user's own keys laid over them.
//! It declares no command but those that open the tabs.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use crossterm::event::KeyEvent;

use super::command::{Action, Command, PaneCommands, Step};
use super::commands::{dialogs, general, of_pages};
use super::context::key_names::KeyNames;
use super::pane::PaneId;
use super::tabs;
use crate::protocol::Right;
use crate::ui::kit::Key;

/// The commands that open the tabs come after those that move in one.
const RANK_OF_TABS: u16 = 810;

/// These came after users could bind their own keys. Each gives up a key that a user has bound in the same pane,
/// so that a map which worked before still does.
const GIVE_WAY: &[&str] = &[
    "next-host",
    "mark",
    "mark-all",
    "approve-marked",
    "reject-marked",
    "take-work",
    "confirm-all",
    "cancel-all",
    "shell",
    "editor",
    "suspend",
    "pick",
    "edit-field",
    "more-fields",
    "edit-mission",
    "add-swarmlet",
    "admit",
    "vouch",
    "alert-log",
    "alert-open",
    "alert-horizon",
    "alert-edit",
    "alert-key",
    "alert-phare",
    "alert-undo",
    "alert-stop",
    "alert-retry",
    "plan",
    "approve-plan",
    "adopt-plan",
    "reject-plan",
    "edit-step",
    "next-step",
    "remove-step",
    "projects",
    "rework",
    "merge",
    "pull-request",
    "discard",
    "check",
    "check-log",
    "so-far",
    "comment",
    "remove-comment",
    "next-file",
    "previous-file",
    "next-hunk",
    "previous-hunk",
    "fold-file",
    "diff-scope",
    "reread",
    "side-by-side",
    "file-list",
    "steer",
    "add-project",
    "edit-project",
    "sync",
    "remove-project",
];

pub struct Binding {
    pub command: Command,
    pub keys: Vec<Key>,
    pub panes: Vec<PaneId>,
}

/// By rank.
pub struct Keymap(Vec<Binding>);

fn tab_ids() -> impl Iterator<Item = PaneId> {
    tabs::ALL.iter().map(|tab| tab.id)
}

fn pages() -> impl Iterator<Item = &'static PaneCommands> {
    of_pages::ALL.iter().chain(tabs::ALL.iter().flat_map(|tab| tab.pages))
}

fn screen_ids() -> impl Iterator<Item = PaneId> {
    tab_ids().chain(pages().map(|page| page.0))
}

impl Default for Keymap {
    fn default() -> Self {
        let go_to_tabs: Vec<Command> = (tabs::ALL.iter().zip(RANK_OF_TABS..))
            .map(|(tab, rank)| {
                let go = Command::new(tab.command, tab.keys, Right::Watch, Action::Step(Step::GoTo(tab.id)));
                go.rank(rank).help(tab.help.0, tab.help.1)
            })
            .collect();
        let mut bindings = BTreeMap::new();
        let mut offer = |pane: PaneId, lists: &[&[Command]]| {
            for command in lists.iter().copied().flatten() {
                let new =
                    || Binding { command: *command, keys: command.default_keys.to_vec(), panes: Vec::new() };
                bindings.entry((command.rank, command.name)).or_insert_with(new).panes.push(pane);
            }
        };
        for tab in tabs::ALL {
            offer(tab.id, &[tab.commands, general::IN_TABS, general::ANYWHERE, &go_to_tabs]);
        }
        for PaneCommands(page, commands) in pages() {
            offer(*page, &[commands, general::IN_PAGES, general::ANYWHERE, &go_to_tabs]);
        }
        for PaneCommands(dialog, commands) in dialogs::ALL {
            offer(*dialog, &[commands]);
        }
        Self(bindings.into_values().collect())
    }
}

impl Keymap {
    /// Fails on a map in which a key would mean two things, or could no longer be typed.
    pub fn new(remapped: &BTreeMap<String, Vec<Key>>) -> Result<Self> {
        let mut map = Self::default();
        for (name, keys) in remapped {
            let Some(binding) = map.0.iter_mut().find(|binding| binding.command.name == name) else {
                bail!("no command is called `{name}`; the help gives each one's name");
            };
            let is_way_out = matches!(binding.command.action, Action::Step(Step::Back | Step::Accept));
            ensure!(!(is_way_out && keys.is_empty()), "`{name}` is a way out, and needs a key");
            binding.keys.clone_from(keys);
        }
        map.give_way(remapped);
        // A test checks the defaults, so that a console need not before its first frame.
        if !remapped.is_empty() {
            map.check()?;
        }
        Ok(map)
    }

    pub fn all(&self) -> &[Binding] {
        &self.0
    }

    pub fn of(&self, pane: PaneId) -> impl Iterator<Item = &Binding> {
        self.0.iter().filter(move |binding| binding.panes.contains(&pane))
    }

    pub fn find(&self, pane: PaneId, event: KeyEvent) -> Option<Command> {
        let binding = self.of(pane).find(|binding| binding.keys.iter().any(|key| key.matches(event)))?;
        Some(binding.command)
    }

    pub fn names(&self) -> KeyNames {
        KeyNames(
            self.0
                .iter()
                .filter_map(|binding| Some((binding.command.name, *binding.keys.first()?)))
                .collect(),
        )
    }

    fn give_way(&mut self, remapped: &BTreeMap<String, Vec<Key>>) {
        let is_remapped = |binding: &Binding| remapped.contains_key(binding.command.name);
        let (own, others): (Vec<_>, Vec<_>) = self.0.iter_mut().partition(|binding| is_remapped(binding));
        for Binding { command, keys, panes } in others {
            let is_new = GIVE_WAY.contains(&command.name);
            let rivals = || own.iter().filter(|own| own.panes.iter().any(|pane| panes.contains(pane)));
            keys.retain(|key| !is_new || !rivals().any(|own| own.keys.contains(key)));
        }
    }

    fn check(&self) -> Result<()> {
        for pane in screen_ids().chain(dialogs::ALL.iter().map(|dialog| dialog.0)) {
            let mut taken: Vec<(Key, &str)> = Vec::new();
            for Binding { command: Command { name, .. }, keys, .. } in self.of(pane) {
                for key in keys {
                    if let Some((_, other)) = taken.iter().find(|(used, _)| used == key) {
                        bail!(
                            "{key} would be both `{other}` and `{name}` in {}; move one of them",
                            pane.name()
                        );
                    }
                    let is_text =
                        [dialogs::FORM, dialogs::PROMPT].contains(&pane) && matches!(key, Key::Char(_));
                    ensure!(
                        !is_text,
                        "`{name}` works in a text field, where {key} is text; give it a Ctrl key"
                    );
                    taken.push((*key, name));
                }
            }
        }
        Ok(())
    }
}

impl Binding {
    pub fn works_anywhere(&self) -> bool {
        screen_ids().eq(self.panes.iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Role;

    fn refusal(name: &str, keys: &[Key]) -> String {
        let map = Keymap::new(&[(name.to_owned(), keys.to_vec())].into());
        map.err().map(|error| error.to_string()).unwrap_or_default()
    }

    #[test]
    fn no_key_has_two_meanings_and_no_name_two_commands() {
        Keymap::default().check().unwrap();
        let own =
            tabs::ALL.iter().map(|tab| tab.commands).chain(pages().chain(dialogs::ALL).map(|pane| pane.1));
        let declared = own.chain([general::IN_TABS, general::IN_PAGES, general::ANYWHERE]).flatten();
        let named = declared.map(|command| (command.name, (command.rank, command.help)));
        let mut seen = BTreeMap::new();
        for (name, command) in
            named.chain(tabs::ALL.iter().map(|tab| (tab.command, (RANK_OF_TABS, tab.help))))
        {
            assert_eq!(*seen.entry(name).or_insert(command), command, "two commands are called {name}");
        }
    }

    #[test]
    fn a_map_that_would_trap_its_user_is_refused() {
        assert_eq!(
            refusal("phare", &[Key::Char('n')]),
            "n would be both `mission` and `phare` in Overview; move one of them"
        );
        assert!(refusal("send", &[Key::Char('s')]).contains("text field"));
        assert!(refusal("close", &[]).contains("needs a key"));
        assert!(refusal("fare", &[]).contains("no command is called `fare`"));
    }

    #[test]
    fn a_newer_default_key_gives_way_to_the_users_own() {
        let map = Keymap::new(&[("zoom".to_owned(), vec![Key::Char('T'), Key::Char('M')])].into()).unwrap();
        let names = map.names();
        assert_eq!(
            ["zoom", "projects", "merge", "rework"].map(|name| names.of(name)),
            ["T", ":projects", ":merge", "r"]
        );
    }

    #[test]
    fn no_default_key_needs_altgr_or_a_dead_key_on_azerty() {
        let awkward =
            |key: &Key| matches!(key, Key::Char(character) if "~#{[|`\\^@]}¨€¤".contains(*character));
        // Such a key may only be a second way, after the one that the footer shows.
        assert!(!Keymap::default().all().iter().filter_map(|binding| binding.keys.first()).any(awkward));
    }

    #[test]
    fn the_manual_lists_the_commands() {
        let row = |binding @ Binding { command, keys, panes }: &Binding| {
            let panes = match panes.iter().copied() {
                _ if binding.works_anywhere() => "anywhere".to_owned(),
                panes if panes.clone().eq(tab_ids()) => "any tab".to_owned(),
                panes if panes.clone().eq(pages().map(|page| page.0)) => "any page".to_owned(),
                panes => panes.map(PaneId::name).collect::<Vec<_>>().join(", "),
            };
            let on_call = if Role::OnCall.may(command.right, false) { "yes" } else { "no" };
            let keys: Vec<_> = keys.iter().map(|key| format!("`{key}`")).collect();
            format!(
                "| {} | {} | {} | {panes} | {on_call} |\n",
                keys.join(" "),
                command.name,
                command.help.get()
            )
        };
        let table: String = Keymap::default().all().iter().map(row).collect();
        assert!(include_str!("../../../docs/keys.md").contains(&table), "docs/keys.md should hold:\n{table}");
    }
}
