//! A client reaches the server's one URL, however the two spell it.

use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::post;
use http::{HeaderMap, StatusCode};
use serde_json::json;

use crate::support::rpc::{call, response, said};
use crate::support::{Home, Script, Upstream};

/// A server at `path`, which has no session `ended`. It may redirect the path's other spelling.
async fn server(path: &'static str, redirects: bool) -> Upstream {
    let answer = async |headers: HeaderMap| match headers.get("mcp-session-id") {
        Some(id) if id == "ended" => (StatusCode::NOT_FOUND, "No such session").into_response(),
        _ => response(1, said("ok")).to_string().into_response(),
    };
    let mut app = Router::new().route(path, post(answer));
    if redirects {
        let other = path.strip_suffix('/').map_or_else(|| format!("{path}/"), str::to_owned);
        app = app.route(&other, post(async move || Redirect::temporary(path)));
    }
    Upstream::start(app).await
}

#[tokio::test]
async fn every_spelling_reaches_the_server_and_is_searched_for_once() {
    for (path, redirects) in [("/mcp", true), ("/mcp", false), ("/mcp/", true), ("/mcp/", false)] {
        let server = server(path, redirects).await;
        let route = |name, prefix, base| {
            let upstream = format!("{}{base}", server.url);
            json!({"name": name, "kind": "mcp", "prefix": prefix, "upstream": upstream})
        };
        let routes =
            [route("a", "/", "/mcp"), route("b", "/b", "/mcp"), route("c", "/c/", "/mcp/")];
        let weir = Home::new().serve_config(json!({"routes": routes})).await;

        for at in ["/", "/mcp", "/mcp/", "/b", "/b/", "/b/mcp", "/c", "/c/", "/c/mcp", "/_weir/s/x"]
        {
            let ask = || weir.call(&format!("{at}?q=1")).post(call(1, "t", json!({}))).send();
            assert_eq!(ask().await.json()["result"], said("ok"), "{at} before {path}");
            let before = server.seen().len();
            assert_eq!(ask().await.status, 200);
            let targets: Vec<_> = server.seen().drain(before..).map(|it| it.target).collect();
            assert_eq!(targets, [format!("{path}?q=1")]);
        }
    }
}

#[tokio::test]
async fn a_server_that_does_repeat_its_path_is_reached_there() {
    let server = server("/mcp/mcp", true).await;
    let weir = Home::new().proxy_mcp(&format!("{}/mcp", server.url)).await;
    assert_eq!(weir.call("/mcp").post(call(1, "t", json!({}))).send().await.status, 200);
    assert_eq!(server.only_request().target, "/mcp/mcp");
}

#[tokio::test]
async fn an_ended_session_is_still_a_404() {
    let server = server("/mcp", true).await;
    for base in ["/mcp", "/mcp/"] {
        let weir = Home::new().proxy_mcp(&format!("{}{base}", server.url)).await;
        for (session, status) in [("ended", 404), ("live", 200), ("ended", 404)] {
            let post = weir.call("/").header("mcp-session-id", session);
            assert_eq!(post.post(call(1, "t", json!({}))).send().await.status, status);
        }
    }
}

#[tokio::test]
async fn an_http_route_appends_the_path_as_it_is() {
    let tool = Upstream::answering("ok").await;
    let weir = Home::new().proxy(&format!("{}/mcp", tool.url)).await;
    for path in ["/", "/mcp"] {
        weir.get(path).await;
    }
    let targets: Vec<_> = tool.seen().into_iter().map(|it| it.target).collect();
    assert_eq!(targets, ["/mcp/", "/mcp/mcp"]);
}

#[tokio::test]
async fn a_stream_is_opened_and_a_session_ended_with_the_clients_own_body() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let ending = weir.call("/").method("DELETE").header("mcp-session-id", "s");
    for call in [weir.call("/").listening(), ending] {
        assert_eq!(server.exchange(call.body("why"), "{}").await.0.body, "why");
    }
}
