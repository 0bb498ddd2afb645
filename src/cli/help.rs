//! Parses the command line, and explains the French words of any help page that it prints.
//! A command that prints no help pays nothing for that.

use clap::builder::StyledStr;
use clap::error::ErrorKind::{DisplayHelp, DisplayHelpOnMissingArgumentOrSubcommand};
use clap::{Command, Parser};

use crate::base::glossary::{self, FrenchWord};

pub fn parse<Cli: Parser>() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        if !matches!(error.kind(), DisplayHelp | DisplayHelpOnMissingArgumentOrSubcommand) {
            error.exit()
        }
        let words: Vec<_> =
            std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        explained(Cli::command(), &words).try_get_matches().err().unwrap_or(error).exit()
    })
}

/// With the page of the command that `words` name explained.
fn explained(mut command: Command, words: &[String]) -> Command {
    command.build();
    let named = words.iter().position(|word| word != "help" && command.find_subcommand(word).is_some());
    match named {
        Some(at) => command.mut_subcommand(&words[at], |verb| explained(verb, &words[at + 1..])),
        None => explain_page(command),
    }
}

/// In the order of the page: its summary, its commands, then its arguments.
fn explain_page(mut command: Command) -> Command {
    // The summary of `phare` is that word's meaning.
    let mut known = words_of(command.get_name());
    if let Some(about) = explain(command.get_long_about(), &mut known.clone()) {
        command = command.long_about(about);
    }
    if let Some(about) = explain(command.get_about(), &mut known) {
        command = command.about(about);
    }
    let command = command.mut_subcommands(|verb| {
        known.extend(words_of(verb.get_name()));
        match explain(verb.get_about().filter(|_| !verb.is_hide_set()), &mut known) {
            Some(about) => verb.about(about),
            None => verb,
        }
    });
    command.mut_args(|mut argument| {
        if let Some(help) = explain(argument.get_long_help(), &mut known.clone()) {
            argument = argument.long_help(help);
        }
        match explain(argument.get_help(), &mut known) {
            Some(help) => argument.help(help),
            None => argument,
        }
    })
}

fn words_of(name: &str) -> Vec<&'static FrenchWord> {
    glossary::french_words(name).map(|(word, _)| word).collect()
}

fn explain(text: Option<&StyledStr>, known: &mut Vec<&'static FrenchWord>) -> Option<String> {
    text.map(|text| glossary::explain(&text.to_string(), known))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    fn page(line: &str) -> String {
        let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
        let command = explained(crate::cli::Cli::command().term_width(0), &words[1..]);
        command.try_get_matches_from(&words).unwrap_err().to_string()
    }

    #[test]
    fn each_page_explains_its_words_where_they_first_show() {
        let first = page("opencomb --help");
        assert!(first.contains("a throwaway ruche (state folder) with"), "{first}");
        assert_eq!(first.matches("(state folder)").count(), 1);
        assert!(page("opencomb bee add --help").contains("[default: nectar.bee_tokens]"));
        assert!(page("opencomb sceau --help").contains("Horizons (memory)"));
        for line in ["opencomb teinte reset -h", "opencomb help teinte reset", "opencomb teinte"] {
            assert!(page(line).contains("its Horizon (memory)"), "{}", page(line));
        }
    }
}
