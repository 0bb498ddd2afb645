//! Gives each request to its `Serve`, and sends the answer.

use std::ops::ControlFlow;

use anyhow::Result;
use futures_util::future::BoxFuture;

use super::conversation::{Conversation, Serve};
use crate::protocol::{Request, with_every_request};
use crate::supervisor::wire;

macro_rules! declare_the_dispatch {
    ($($(#[$meta:meta])* $name:ident,)*) => {
        /// Says whether the conversation goes on.
        pub async fn answer(request: Request, conversation: &mut Conversation) -> Result<ControlFlow<()>> {
            let served: BoxFuture<_> = match request {
                $(Request::$name(call) => Box::pin(serve(call, conversation))),*
            };
            let (line, flow) = served.await;
            conversation.outgoing.send_encoded(&line?).await.map(|()| flow)
        }
    };
}
with_every_request!(declare_the_dispatch);

async fn serve<C: Serve>(call: C, conversation: &mut Conversation) -> (Result<Vec<u8>>, ControlFlow<()>) {
    let line = wire::encode(call.serve(conversation).await);
    (line, if C::ENDS_CONVERSATION { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
}
