//! A bee's calls to its own tools, which the door hands to the supervisor.
//! It does not read them.

use hyper::body::Incoming;
use hyper::{Request, Response, StatusCode};

use super::event::CallEvent;
use super::open_door::OpenDoor;
use super::reply::{self, Reply};
use super::upstream::read_body;

/// Where a bee posts a call to one of its own tools.
pub const TOOL_PATH: &str = "/tool";
const LARGEST_TOOL_CALL: usize = 1 << 20;

pub(super) async fn call(request: Request<Incoming>, door: &OpenDoor) -> Reply {
    let answer = async {
        let body = read_body(request.into_body(), LARGEST_TOOL_CALL).await?;
        door.ask(|reply| CallEvent::Tool(body, reply)).await
    };
    let (status, text) = match answer.await {
        Ok(text) => (StatusCode::OK, text),
        Err(error) => (StatusCode::BAD_REQUEST, format!("{error:#}")),
    };
    let mut reply = Response::new(reply::whole(text));
    *reply.status_mut() = status;
    reply
}
