//! Applies a tool's contracts to a request's JSON body or its query.

use http::Uri;
use weir_gate::{Reason, Ticket};
use weir_wire::Arguments;

use crate::Request;
use crate::app::App;
use crate::message::{self, Held};
use crate::pile::shelved;

pub(super) async fn lower(
    request: Request,
    ticket: &mut Ticket,
    app: &App,
) -> Result<Request, Reason> {
    let (mut head, body) = request.into_parts();
    let (mut body, json) = match message::hold(app, &head.headers, body).await? {
        Held::Whole(bytes) => {
            let decoded = message::decode(app, &head.headers, &bytes).await.ok();
            (bytes.into(), decoded.and_then(|json| String::from_utf8(json.into()).ok()))
        }
        Held::Loose(_, reason @ Reason::StoreUnavailable) if ticket.enforces() => {
            return Err(reason);
        }
        Held::Loose(body, _) => (body, None),
    };

    let original = Arguments {
        json: json.filter(|json| !json.is_empty()),
        query: head.uri.query().map(str::to_owned),
    };
    let mut arguments = original.clone();
    ticket.lower(&mut arguments, |_| true);
    if let Some(json) = arguments.json.filter(|json| Some(json) != original.json.as_ref()) {
        body = message::replace(&mut head.headers, shelved(&app.gate, json).await);
    }
    if let Some(query) = arguments.query.filter(|query| Some(query) != original.query.as_ref()) {
        let mut uri = head.uri.clone().into_parts();
        uri.path_and_query = format!("{}?{query}", head.uri.path()).parse().ok();
        head.uri = Uri::from_parts(uri).map_err(|_| Reason::Internal)?;
    }
    Ok(Request::from_parts(head, body))
}
