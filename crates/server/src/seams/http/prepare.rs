//! Holds a request's body for the prepare phase, and writes lowered arguments back into the request.

use bytes::Bytes;
use http::Uri;
use weir_pipeline::{CallGuard, Decision, Reason, SessionError};
use weir_transport::TransportError;
use weir_wire::Arguments;

use super::Decided;
use crate::Request;
use crate::app::App;
use crate::body::{self, Held};
use crate::problem::Problem;

pub(super) async fn prepare(
    app: &App,
    request: Request,
    mut guard: CallGuard,
) -> Result<(Request, CallGuard), Box<Decided>> {
    let (mut head, body) = request.into_parts();
    let (mut body, whole) = match body::hold(app, &head.headers, body).await {
        Ok(Held::Whole(bytes)) => (bytes.clone().into(), Ok(bytes)),
        Ok(Held::Overflowed(body, error)) => (body, Err(error)),
        Err(error) => return Err(fail_unsent(guard, error).await),
    };
    let decoded = match &whole {
        _ if !guard.has_contracts() => Ok(Bytes::new()),
        Ok(bytes) => body::decode(app, &head.headers, bytes).await,
        Err(error) => Err(*error),
    };
    if let Err(error @ (TransportError::TooLarge | TransportError::NoRoom)) = decoded {
        if guard.behavior().fails_closed {
            return Err(fail_unsent(guard, error).await);
        }
        guard.mark_uninspected();
    }
    if guard.is_counted() {
        let line = Bytes::from(format!("{} {}", head.method, head.uri));
        // A body that cannot be compared is taken to differ from all others.
        let content = whole.unwrap_or_else(|_| guard.receipt().to_string().into());
        guard = guard.count(vec![line, content]).await.map_err(|refusal| {
            Box::new((Problem::from(SessionError::from(refusal)).into(), Some(Decision::Deny)))
        })?;
    }
    if !guard.has_contracts() {
        return Ok((Request::from_parts(head, body), guard));
    }

    let json = decoded.ok().and_then(|json| String::from_utf8(json.into()).ok());
    let original = Arguments {
        json: json.filter(|json| !json.is_empty()),
        query: head.uri.query().map(str::to_owned),
    };
    let mut lowered = original.clone();
    guard.lower(&mut lowered, |_| true);
    if let Some(json) = lowered.json.filter(|json| Some(json) != original.json.as_ref()) {
        body = body::replace(&mut head.headers, body::account(&app.pipeline, json).await);
    }
    if let Some(query) = lowered.query.filter(|query| Some(query) != original.query.as_ref()) {
        let mut uri = head.uri.clone().into_parts();
        uri.path_and_query = format!("{}?{query}", head.uri.path()).parse().ok();
        let Ok(uri) = Uri::from_parts(uri) else {
            return Err(fail_unsent(guard, TransportError::Broken).await);
        };
        head.uri = uri;
    }
    Ok((Request::from_parts(head, body), guard))
}

/// Ends a call that did not run, because its request could not be held.
async fn fail_unsent(mut guard: CallGuard, error: TransportError) -> Box<Decided> {
    let (reason, problem) = match error {
        TransportError::TooLarge => (Reason::OverMessageLimit, Problem::MESSAGE_TOO_LARGE),
        TransportError::NoRoom => (Reason::StoreUnavailable, Problem::request_body(error)),
        _ => (Reason::Abandoned, Problem::request_body(error)),
    };
    guard.waive_price();
    Box::new((problem.into(), Some(guard.close(reason).await)))
}
