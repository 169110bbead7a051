//! Turns a client's request into one for a route's upstream.

use http::header::{COOKIE, EXPECT, HOST, TE, TRANSFER_ENCODING};
use http::uri::PathAndQuery;
use http::{HeaderMap, HeaderValue, Uri, Version};

use crate::config::Route;
use crate::problem::Problem;
use crate::{Request, headers};

/// Readdresses `request` to `rest` under the route's upstream.
pub(super) fn outbound(
    mut request: Request,
    route: &Route,
    rest: &str,
) -> Result<Request, Problem> {
    let mut uri = route.upstream.clone().into_parts();
    uri.path_and_query = Some(target(request.uri(), route, rest).ok_or(Problem::BAD_TARGET)?);
    *request.uri_mut() = Uri::from_parts(uri).map_err(|_| Problem::BAD_TARGET)?;
    *request.version_mut() = Version::HTTP_11;

    let headers = request.headers_mut();
    headers.remove(HOST);
    if headers.keys().any(|name| headers::is_local(name) || name == EXPECT || name == COOKIE) {
        adapt(headers);
    }
    if !route.headers.is_empty() {
        headers.extend(route.headers.clone());
    }
    Ok(request)
}

fn target(asked: &Uri, route: &Route, rest: &str) -> Option<PathAndQuery> {
    let base = route.upstream.path();
    let base = if rest.is_empty() { base } else { base.trim_end_matches('/') };
    match asked.query() {
        _ if base.is_empty() && rest == asked.path() => asked.path_and_query().cloned(),
        Some(query) => [base, rest, "?", query].concat().try_into().ok(),
        None => [base, rest].concat().try_into().ok(),
    }
}

/// Drops or rewrites the headers that were true only of the client's connection.
fn adapt(headers: &mut HeaderMap) {
    let takes_trailers =
        headers::list(headers, &TE).any(|coding| coding.eq_ignore_ascii_case("trailers"));
    let chunked = headers.get(TRANSFER_ENCODING).cloned();
    headers::strip_local(headers);
    headers.remove(EXPECT);
    if takes_trailers {
        headers.insert(TE, HeaderValue::from_static("trailers"));
    }
    // Unless it is told that a GET has a body of unknown length, hyper sends none.
    headers.extend(chunked.map(|coding| (TRANSFER_ENCODING, coding)));
    // HTTP/2 may split this header into lines, which HTTP/1.1 does not allow.
    let cookies: Vec<_> = headers.get_all(COOKIE).iter().map(HeaderValue::as_bytes).collect();
    if cookies.len() > 1
        && let Ok(joined) = HeaderValue::from_bytes(&cookies.join(&b"; "[..]))
    {
        headers.insert(COOKIE, joined);
    }
}
