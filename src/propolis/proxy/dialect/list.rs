//! The model APIs that the door speaks, each under its provider's name.
//! Which one a bee uses is for its brain to say.

use super::grammar::Grammar;
use super::{anthropic, google, openai};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// The Messages API.
    Anthropic,
    /// The Responses API.
    OpenAi,
    /// The `generateContent` API.
    Google,
}

impl Dialect {
    pub(in crate::propolis::proxy) const ALL: [Self; 3] = [Self::Anthropic, Self::OpenAi, Self::Google];

    pub(in crate::propolis::proxy) fn grammar(self) -> &'static dyn Grammar {
        match self {
            Self::Anthropic => &anthropic::Messages,
            Self::OpenAi => &openai::Responses,
            Self::Google => &google::GenerateContent,
        }
    }
}
