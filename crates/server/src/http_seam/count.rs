//! Counts a request towards its session's budget of calls and its breaker.

use bytes::Bytes;
use weir_gate::{Decision, Denial, Reason, Ticket};

use super::{Decided, failure};
use crate::config::Limits;
use crate::message::{self, Held};
use crate::problem::Problem;
use crate::{Request, off_thread};

pub(super) async fn check(
    request: Request,
    ticket: Ticket,
    limits: &Limits,
) -> Result<(Request, Ticket), Box<Decided>> {
    let (head, body) = request.into_parts();
    let (body, bytes) = match message::hold(&head.headers, body, limits).await {
        Ok(Held::Whole(bytes)) => (bytes.clone().into(), bytes),
        // What cannot be compared is taken to differ.
        Ok(Held::TooLarge(body)) => (body, Bytes::from(ticket.id().to_string())),
        Err(_) => return Err(Box::new(failure(ticket, Reason::Abandoned))),
    };
    let line = format!("{} {}", head.method, head.uri);
    match off_thread(move || ticket.check(&[line.as_bytes(), &bytes])).await {
        Ok(ticket) => Ok((Request::from_parts(head, body), ticket)),
        Err(stop) => {
            Err(Box::new((Problem::from(Denial::Stop(stop)).into(), Some(Decision::Deny))))
        }
    }
}
