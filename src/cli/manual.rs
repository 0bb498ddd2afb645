//! `opencomb manual` and `opencomb completions`: the command line's own help, for man and for shells.
//! It needs no ruche, and says nothing that `--help` does not.

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::base::glossary::FRENCH_WORDS;

const PROGRAM: &str = "opencomb";
const CLOSING: [(&str, &str); 3] = [
    ("EXIT STATUS", "0 is success, 1 a refusal or failure, and 2 bad usage."),
    ("ENVIRONMENT", "OPENCOMB_RUCHE stands for --ruche. NO_COLOR turns colour off."),
    ("FILES", "opencomb.toml, in the ruche, has the settings. /etc/opencomb has a shared host's records."),
];

/// What `setup` installs, by its path under `share`.
pub fn shared_files(whole: &Command) -> Result<[(&'static str, Vec<u8>); 4]> {
    Ok([
        ("man/man1/opencomb.1", page(whole)?),
        ("bash-completion/completions/opencomb", completions(whole, Shell::Bash)),
        ("zsh/site-functions/_opencomb", completions(whole, Shell::Zsh)),
        ("fish/vendor_completions.d/opencomb.fish", completions(whole, Shell::Fish)),
    ])
}

pub fn completions(whole: &Command, shell: Shell) -> Vec<u8> {
    // The generators offer hidden commands too, so they get a root without them.
    let mut offered = Command::new(PROGRAM)
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments().cloned())
        .subcommands(visible(whole).cloned());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut offered, PROGRAM, &mut script);
    // With two colons, zsh stops offering flags after a bee's name.
    String::from_utf8_lossy(&script).replace("\n'*::", "\n'*:").into_bytes()
}

/// One page, with every command in it, where clap_mangen would make a page for each.
pub fn page(whole: &Command) -> Result<Vec<u8>> {
    let mut root = whole.clone().disable_help_subcommand(true);
    root.build();
    let (man, mut page) = (Man::new(root.clone()).title("OPENCOMB"), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    let opening = root.get_after_help().map(ToString::to_string).unwrap_or_default();
    section("DESCRIPTION", &opening).to_writer(&mut page)?;
    man.render_options_section(&mut page)?;
    Roff::new().control("SH", ["COMMANDS"]).to_writer(&mut page)?;
    visible(&root).try_for_each(|command| describe(command, &mut page))?;
    let meanings = FRENCH_WORDS.iter().map(|word| format!("{}: {}", word.name, word.plain.get()));
    section("FRENCH WORDS", &format!("{}.", Vec::from_iter(meanings).join("; "))).to_writer(&mut page)?;
    CLOSING.iter().try_for_each(|(title, text)| section(title, text).to_writer(&mut page))?;
    // Not every formatter takes UTF-8 unasked.
    let escaped = |c: char| if c.is_ascii() { c.to_string() } else { format!("\\[u{:04X}]", u32::from(c)) };
    Ok(String::from_utf8(page)?.chars().map(escaped).collect::<String>().into_bytes())
}

fn describe(command: &Command, page: &mut Vec<u8>) -> Result<()> {
    let usage = command.clone().render_usage().to_string();
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string);
    let mut roff = Roff::new();
    roff.control("SS", [command.get_bin_name().unwrap_or_default()]);
    roff.text([roman(about.unwrap_or_default())]).control("PP", []);
    roff.text([bold(usage.trim_start_matches("Usage: "))]).to_writer(page)?;

    let common = |arg: &clap::Arg| arg.is_global_set() || arg.get_id() == "help";
    let own = command.clone().mut_args(|arg| if common(&arg) { arg.hide(true) } else { arg });
    let mut options = Vec::new();
    Man::new(own).render_options_section(&mut options)?;
    // Their headings would end the COMMANDS section.
    let lines = options.split_inclusive(|byte| *byte == b'\n');
    page.extend(lines.filter(|line| !line.starts_with(b".SH")).flatten());
    visible(command).try_for_each(|command| describe(command, page))
}

fn section(title: &str, text: &str) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", [title]).text([roman(text)]);
    roff
}

fn visible(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|command| !command.is_hide_set())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    /// A doc comment on a struct of arguments would replace it, once the deferred arguments are built.
    #[test]
    fn each_command_keeps_its_own_summary() {
        fn check(command: &Command) {
            for declared in visible(command) {
                let mut built = declared.clone().disable_help_subcommand(true);
                built.build();
                assert_eq!(built.get_about(), declared.get_about(), "{declared}");
                check(declared);
            }
        }
        check(&crate::cli::Cli::command());
    }

    #[test]
    fn the_docs_name_every_command() {
        let rows = include_str!("../../docs/commands.md").lines().filter(|line| line.starts_with("| `"));
        let named: Vec<_> = rows.flat_map(|row| row.split(" | ").next().unwrap().split('`')).collect();
        let mut root = crate::cli::Cli::command().disable_help_subcommand(true);
        root.build();
        for noun in visible(&root) {
            let mut commands: Vec<_> = visible(noun).map(|verb| format!("{noun} {verb} ")).collect();
            commands.extend(commands.is_empty().then(|| format!("{noun} ")));
            for command in commands {
                assert!(
                    named.iter().any(|it| format!("{it} ").starts_with(&command)),
                    "`{command}` is missing"
                );
            }
        }
    }
}
