//! Finds the keywords, strings and comments in a few lines of code. The theme gives them their colours.
//! It is too slow for the screen's thread, and loads no grammar until a diff is open.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use crate::model::patch::Kind;

/// In bytes. A longer line stays plain, and need not be sent.
pub const LONGEST_LINE: usize = 500;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first that any scope of a piece of code starts with.
const SCOPES: [(&str, Token); 12] = [
    ("comment", Token::Comment),
    ("entity.name.tag", Token::Keyword),
    ("meta.mapping.key", Token::Keyword),
    ("string", Token::Text),
    ("markup.raw", Token::Text),
    ("markup.heading", Token::Keyword),
    ("constant", Token::Constant),
    ("keyword.operator", Token::Plain),
    ("keyword", Token::Keyword),
    ("storage", Token::Keyword),
    ("entity.name", Token::Name),
    ("support", Token::Name),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Token {
    Plain,
    Comment,
    Text,
    Constant,
    Keyword,
    Name,
}

/// A line's tokens, each with the byte at which it starts.
pub type Tokens = Vec<(usize, Token)>;

/// Lines of one file that follow each other in a diff.
#[derive(Debug, PartialEq)]
pub struct Excerpt {
    pub path: String,
    pub lines: Vec<(Kind, String)>,
}

impl Excerpt {
    /// For each line. Empty for a language that is not known.
    pub fn tokens(&self) -> Vec<Tokens> {
        let Some(grammar) = self.grammar() else { return Vec::new() };
        let scopes: Vec<_> =
            SCOPES.iter().filter_map(|(scope, token)| Some((Scope::new(scope).ok()?, *token))).collect();
        let start = Parser(ParseState::new(grammar), ScopeStack::new());
        // Removed lines go on from the same place as the added lines after them.
        let (mut after, mut before) = (start.clone(), None);
        let tokens = |(kind, line): &(Kind, String)| match kind {
            Kind::Removed => before.get_or_insert_with(|| after.clone()).read(line, &scopes),
            Kind::Same | Kind::Added => {
                before = None;
                after.read(line, &scopes)
            }
            Kind::Hunk => {
                (after, before) = (start.clone(), None);
                Vec::new()
            }
            Kind::Note => Vec::new(),
        };
        self.lines.iter().map(tokens).collect()
    }

    fn grammar(&self) -> Option<&'static SyntaxReference> {
        let name = self.path.rsplit('/').next()?;
        let by_name = [name, name.rsplit('.').next()?]
            .into_iter()
            .find_map(|end| GRAMMARS.find_syntax_by_extension(end));
        by_name.or_else(|| {
            let (_, first) = self.lines.iter().find(|(kind, _)| *kind != Kind::Hunk)?;
            first.starts_with("#!").then(|| GRAMMARS.find_syntax_by_first_line(first))?
        })
    }
}

#[derive(Clone)]
struct Parser(ParseState, ScopeStack);

impl Parser {
    fn read(&mut self, line: &str, scopes: &[(Scope, Token)]) -> Tokens {
        let Self(state, stack) = self;
        let token = |stack: &ScopeStack| {
            let holds = |(wanted, _): &&(Scope, Token)| {
                stack.as_slice().iter().any(|scope| wanted.is_prefix_of(*scope))
            };
            scopes.iter().find(holds).map_or(Token::Plain, |(_, token)| *token)
        };
        let mut tokens = vec![(0, token(stack))];
        for (at, change) in state.parse_line(&format!("{line}\n"), &GRAMMARS).unwrap_or_default() {
            if stack.apply(&change).is_ok() {
                tokens.pop_if(|(last, _)| *last == at);
                tokens.push((at, token(stack)));
            }
        }
        tokens.dedup_by_key(|(_, token)| *token);
        tokens
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_that_a_removed_line_opens_does_not_reach_the_added_line() {
        let lines = [(Kind::Removed, "/* old"), (Kind::Removed, "1"), (Kind::Added, "[1, \"a\"]")];
        let lines = lines.map(|(kind, line)| (kind, line.to_owned())).into();
        let tokens = Excerpt { path: "x/a.json".into(), lines }.tokens();
        assert_eq!(tokens[1], [(0, Token::Comment)]);
        assert!(
            tokens[2].contains(&(1, Token::Constant)) && tokens[2].contains(&(4, Token::Text)),
            "{tokens:?}"
        );
    }
}
