//! The model APIs that the door speaks, each under its provider's name.
//! Which one a bee uses is for its brain to say.

use super::grammar::Grammar;
use super::{anthropic, chat, google, openai};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// The Messages API.
    Anthropic,
    /// The Responses API.
    OpenAi,
    /// The Chat Completions API.
    Chat,
    /// The `generateContent` API.
    Google,
}

impl Dialect {
    pub(in crate::propolis::proxy) const ALL: [Self; 4] =
        [Self::Anthropic, Self::OpenAi, Self::Chat, Self::Google];

    pub(in crate::propolis::proxy) fn grammar(self) -> &'static dyn Grammar {
        match self {
            Self::Anthropic => &anthropic::Messages,
            Self::OpenAi => &openai::Responses,
            Self::Chat => &chat::ChatCompletions,
            Self::Google => &google::GenerateContent,
        }
    }
}
