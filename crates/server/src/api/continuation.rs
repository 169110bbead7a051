//! `GET /_weir/continue/TOKEN`.

use http::Method;
use weir_cut::BadQuery;
use weir_pipeline::{ContinueVia, Decision, ReadRequest, Reader, Seam};

use crate::app::App;
use crate::problem::Problem;
use crate::requester::Requester;
use crate::{Request, Response, headers, response};

pub(super) async fn serve(
    app: &App,
    request: Request,
    token: &str,
    requester: &Requester,
) -> Result<Response, Problem> {
    // A HEAD would be charged for a page that nobody gets.
    if request.method() != Method::GET {
        return Err(Problem::GET_ONLY);
    }
    let query = serde_urlencoded::from_str(request.uri().query().unwrap_or_default());
    let read = app.pipeline.read(ReadRequest {
        seam: Seam::Http,
        reader: Reader::Client { caller: requester.caller.clone() },
        token: token.to_owned(),
        query: query.map_err(BadQuery::unreadable),
        continue_via: continue_via(app, &request),
    });
    let outcome = read.await;
    let (mut response, decision) = match outcome.reply {
        Ok(reply) => (response::page(Response::default().into_parts().0, reply), Decision::Cut),
        Err(error) => (Problem::from(error).into(), Decision::Error),
    };
    headers::set_receipt(response.headers_mut(), outcome.receipt, Some(decision));
    Ok(response)
}

/// `weir read --url` sends its URL, so that its page ends in a command that works there.
fn continue_via(app: &App, request: &Request) -> ContinueVia {
    let url = request.headers().get(headers::READ_URL).and_then(|url| url.to_str().ok());
    let arguments = url.and_then(|url| shlex::try_join(["--url", url]).ok());
    arguments.map_or_else(|| app.continue_via_http(), ContinueVia::Command)
}
