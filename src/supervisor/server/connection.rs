//! One conversation's requests, in order. Rights are checked here.

use std::sync::Arc;

use anyhow::Result;

use super::share::Share;
use crate::protocol::{Code, Request, Role};
use crate::supervisor::requests::{self, Conversation};
use crate::supervisor::wire::refusal;

pub async fn converse(mut conversation: Conversation, share: Arc<Share>, read_only: bool) -> Result<()> {
    let role = conversation.person.role;
    let mut upload = None;
    loop {
        let request = match conversation.incoming.next::<Request>().await {
            Ok(Some(Ok(read @ Request::MissionRead(_)))) => {
                share.count_read(role).await;
                permit(read, role, read_only)
            }
            // A line that is not understood has cost its parsing, so it counts too.
            Ok(Some(request)) => share.count_request(role).and_then(|()| permit(request?, role, read_only)),
            Ok(None) => return Ok(()),
            Err(error) => return conversation.outgoing.send(Err::<(), _>(error)).await,
        };
        let request = request.and_then(|request| {
            match request {
                Request::MissionAttach(_) if role == Role::Employee && upload.is_none() => {
                    upload = Some(share.begin_upload()?)
                }
                Request::MissionNew(_) => upload = None,
                _ => {}
            }
            Ok(request)
        });
        match request {
            Ok(request) => {
                if requests::answer(request, &mut conversation).await?.is_break() {
                    return Ok(());
                }
            }
            Err(error) => conversation.outgoing.send(Err::<(), _>(error)).await?,
        }
    }
}

fn permit(request: Request, role: Role, read_only: bool) -> Result<Request> {
    match (role.may(request.right(), read_only), role.may(request.right(), false)) {
        (true, _) => Ok(request),
        (false, true) => Err(refusal(Code::Forbidden, "this connection is read-only")),
        (false, false) => {
            Err(refusal(Code::Forbidden, format!("the {role} role may not do this; ask an operatrice")))
        }
    }
}
