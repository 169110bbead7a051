//! Counts a request towards its session's budget of calls and its breaker.

use bytes::Bytes;
use weir_gate::{Decision, SessionError, Ticket};

use super::{Decided, unsent};
use crate::app::App;
use crate::message::{self, Held};
use crate::problem::Problem;
use crate::{Request, off_thread};

pub(super) async fn check(
    request: Request,
    ticket: Ticket,
    app: &App,
) -> Result<(Request, Ticket), Box<Decided>> {
    let (head, body) = request.into_parts();
    let (body, bytes) = match message::hold(app, &head.headers, body).await {
        Ok(Held::Whole(bytes)) => (bytes.clone().into(), bytes),
        // What cannot be compared is taken to differ.
        Ok(Held::Loose(body, _)) => (body, Bytes::from(ticket.id().to_string())),
        Err(reason) => return Err(Box::new(unsent(ticket, reason))),
    };
    let line = format!("{} {}", head.method, head.uri);
    match off_thread(move || ticket.check(&[line.as_bytes(), &bytes])).await {
        Ok(ticket) => Ok((Request::from_parts(head, body), ticket)),
        Err(stop) => {
            Err(Box::new((Problem::from(SessionError::Refusal(stop)).into(), Some(Decision::Deny))))
        }
    }
}
