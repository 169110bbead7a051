//! What the proxy does with headers and statuses.

use axum::Router;
use axum::response::AppendHeaders;
use axum::routing::get;
use http::StatusCode;
use serde_json::json;

use crate::support::samples::prose;
use crate::support::{Home, Script, Upstream, Weir};

#[tokio::test]
async fn a_request_loses_only_hop_by_hop_and_weir_headers() {
    let tool = Upstream::answering("ok").await;
    let weir = Home::new().proxy(&tool.url).await;
    let kept = [("authorization", "Bearer mine"), ("accept", "text/x-a"), ("x-trace", "7")];
    let dropped = [
        ("connection", "x-hop"),
        ("x-hop", "1"),
        ("keep-alive", "timeout=5"),
        ("proxy-authorization", "Basic eA=="),
        ("weir-session", "s"),
        ("weir-anything", "else"),
    ];

    let headers = kept.iter().chain(&dropped);
    let call = weir.call("/").method("DELETE");
    headers.fold(call, |call, (name, value)| call.header(name, value)).send().await;

    let request = tool.only_request();
    assert_eq!(request.method, "DELETE");
    assert_eq!(request.headers["host"], tool.address.to_string());
    for (name, value) in kept {
        assert_eq!(request.headers[name], value);
    }
    for name in dropped.map(|(name, _)| name).into_iter().chain(["transfer-encoding"]) {
        assert!(!request.headers.contains_key(name), "{name}");
    }
}

#[tokio::test]
async fn a_response_loses_only_hop_by_hop_and_weir_headers() {
    let headers = AppendHeaders([
        ("set-cookie", "a=1"),
        ("set-cookie", "b=2"),
        ("connection", "x-hop"),
        ("x-hop", "1"),
        ("keep-alive", "timeout=5"),
        ("weir-mode", "forged"),
        ("weir-next", "/forged"),
    ]);
    let tool = Upstream::answering((StatusCode::CREATED, headers, "made")).await;

    for mode in ["off", "observe", "enforce"] {
        let reply = Home::with_policy(json!({"mode": mode})).proxy(&tool.url).await.get("/").await;
        let all = |name| reply.headers.get_all(name).iter().collect::<Vec<_>>();
        assert_eq!((reply.status, reply.text()), (201, "made"));
        assert_eq!(all("set-cookie"), ["a=1", "b=2"]);
        assert_eq!(all("weir-mode"), [mode]);
        for name in ["x-hop", "keep-alive", "weir-next"] {
            assert_eq!(reply.find_header(name), None, "{mode}");
        }
    }
}

#[tokio::test]
async fn a_routes_headers_replace_the_callers() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    home.write("key", "from a file\n");
    let headers =
        json!({"Authorization": {"env": "TOOL_AUTH"}, "X-Key": {"file": "key"}, "X-Plain": "text"});
    home.set_config(
        json!({"routes": [{"name": "tool", "upstream": tool.url, "headers": headers}]}),
    );
    let mut command = home.serve_command("--config weir.json");
    let weir = Weir::start(&home, command.env("TOOL_AUTH", "Bearer route")).await;

    weir.call("/").header("authorization", "Bearer caller").send().await;
    let headers = tool.only_request().headers;
    assert_eq!(headers.get_all("authorization").iter().collect::<Vec<_>>(), ["Bearer route"]);
    assert_eq!(headers["x-key"], "from a file");
    assert_eq!(headers["x-plain"], "text");
}

#[tokio::test]
async fn a_cut_keeps_its_status_and_loses_what_described_the_whole() {
    const STALE: [(&str, &str); 5] = [
        ("etag", "\"v1\""),
        ("last-modified", "Tue, 01 Jan 2030 00:00:00 GMT"),
        ("accept-ranges", "bytes"),
        ("content-range", "bytes 0-9/99999"),
        ("content-digest", "sha-256=:AAAA:"),
    ];
    let answer = |lines| get((StatusCode::IM_A_TEAPOT, STALE, [("x-left", "9")], prose(lines)));
    let app = Router::new().route("/small", answer(2)).route("/large", answer(500));
    let tool = Upstream::start(app).await;
    let weir = Home::new().proxy(&tool.url).await;

    let (small, large) = (weir.get("/small").await, weir.get("/large").await);
    assert_eq!((large.status, large.decision(), large.header("x-left")), (418, "cut", "9"));
    for (name, value) in STALE {
        assert_eq!(small.header(name), value);
        assert_eq!(large.find_header(name), None);
    }
}

#[tokio::test]
async fn responses_without_a_body_pass_with_their_headers() {
    let cases = [
        ("HEAD", 200, "content-length: 99999\r\ncontent-encoding: gzip\r\n"),
        ("GET", 204, ""),
        ("GET", 304, "content-encoding: gzip\r\n"),
    ];
    for mode in ["observe", "enforce"] {
        let tool = Script::listen().await;
        let weir = Home::with_policy(json!({"mode": mode})).proxy(&tool.url).await;

        for (method, status, headers) in cases {
            let reply = tokio::spawn(weir.call("/").method(method).send());
            let head = format!(
                "HTTP/1.1 {status} X\r\netag: \"v1\"\r\nconnection: close\r\n{headers}\r\n"
            );
            tool.accept().await.send(head).await;

            let reply = reply.await.unwrap();
            assert_eq!((reply.status, reply.text(), reply.header("etag")), (status, "", "\"v1\""));
            assert_eq!(reply.decision(), "pass");
            for (name, value) in headers.lines().filter_map(|line| line.split_once(": ")) {
                assert_eq!(reply.header(name), value, "{mode} {status}");
            }
        }
        assert_eq!(weir.stop().await.len(), cases.len());
    }
}
