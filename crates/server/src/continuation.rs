//! `GET /_weir/continue/TOKEN`.

use std::sync::Arc;

use http::Method;
use weir_cut::{BadQuery, ContinueVia};
use weir_gate::{Decision, Read, Reader, Seam};

use crate::app::App;
use crate::problem::Problem;
use crate::{Request, Response, headers, off_thread, reply};

pub(crate) async fn serve(
    app: &App,
    request: Request,
    token: &str,
    caller: Option<&str>,
) -> Result<Response, Problem> {
    // A HEAD would be charged for a page that nobody gets.
    if request.method() != Method::GET {
        return Err(Problem::GET_ONLY);
    }
    let query = serde_urlencoded::from_str(request.uri().query().unwrap_or_default());
    let continue_via = continue_via(&request);
    let (gate, token, caller) =
        (Arc::clone(&app.gate), token.to_owned(), caller.map(str::to_owned));
    let answer = off_thread(move || {
        gate.read(&Read {
            seam: Seam::Http,
            reader: Reader::Client { caller: caller.as_deref() },
            token: &token,
            query: query.map_err(BadQuery::unreadable),
            continue_via,
        })
    })
    .await;

    let (mut response, decision) = match answer.reply {
        Ok(page) => (reply::respond(Response::default().into_parts().0, page), Decision::Cut),
        Err(refusal) => (Problem::from(refusal).into(), Decision::Error),
    };
    headers::stamp(response.headers_mut(), answer.receipt, Some(decision));
    Ok(response)
}

/// `weir read --url` says what it was given, so that its page ends in a command that works there.
fn continue_via(request: &Request) -> ContinueVia {
    let url = request.headers().get(headers::READ_URL).and_then(|url| url.to_str().ok());
    let arguments = url.and_then(|url| shlex::try_join(["--url", url]).ok());
    arguments.map_or(ContinueVia::Http(String::new()), ContinueVia::Command)
}
