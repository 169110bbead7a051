//! Streamable HTTP: heads, statuses and whole replies.

use serde_json::{Value, json};

use crate::support::codings::encode;
use crate::support::pages::{content, token};
use crate::support::rpc::{MODERN, call, modern, notification, page, response, said};
use crate::support::samples::{prose, prose_lines};
use crate::support::{
    EVENT_STREAM, Events, Home, Script, Upstream, assert_contains, assert_includes, event,
};

const JSON: &str = "200 OK\r\ncontent-type: application/json";

#[tokio::test]
async fn a_call_that_fits_passes_with_its_headers() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let asked = format!("{:#}", call(1, "t", json!({"n": 1})));
    let answered = format!("{:#}", response(1, said("ok")));
    let headers =
        [("mcp-session-id", "s-1"), ("authorization", "Bearer dummy"), ("mcp-param-x", "y")];
    let post = headers.iter().fold(weir.call("/mcp?a=b"), |post, it| post.header(it.0, it.1));

    let head = format!("{JSON}\r\nmcp-session-id: s-1");
    let (seen, reply) = server.exchange_as(post.post(&asked), &head, &answered).await;
    assert_eq!((seen.target(), &seen.body), ("/mcp?a=b", &asked));
    for (name, value) in headers {
        assert_eq!(seen.header(name), Some(value));
    }
    assert_eq!(seen.header("host"), server.url.strip_prefix("http://"));
    assert_eq!((reply.text(), reply.header("mcp-session-id")), (&*answered, "s-1"));
    assert_eq!(reply.header("weir-mode"), "enforce");
    assert_includes(
        &weir.stop().await[0],
        &json!({"seam": "mcp", "tool": "t", "decision": "pass"}),
    );
}

#[tokio::test]
async fn a_reply_is_cut_in_any_framing_and_encoding() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let answer = response(1, said(&prose(200)));

    for (head, body) in [(JSON, format!("{answer:#}")), (EVENT_STREAM, event(&answer))] {
        for coding in ["identity", "gzip", "br", "zstd"] {
            let bytes = if coding == "identity" {
                body.clone().into()
            } else {
                encode(coding, &body).await
            };
            let post = weir.call("/").header("accept-encoding", coding);
            let coded = format!("{head}\r\ncontent-encoding: {coding}");
            let (_, reply) =
                server.exchange_as(post.post(call(1, "t", json!({}))), &coded, bytes).await;
            assert!(matches!(reply.find_header("content-encoding"), None | Some("identity")));
            let cut =
                if head == JSON { reply.json() } else { Events::messages(reply.text()).remove(0) };

            let query = json!({"token": token(page(&cut["result"])), "lines": "200"});
            let more = weir.call("/").post(call(2, "read_more", query)).send().await;
            assert_eq!(content(page(&more.json()["result"])), prose_lines(200..=200), "{coding}");
        }
    }
}

#[tokio::test]
async fn off_and_observe_pass_a_reply_as_it_was_encoded() {
    let server = Script::listen().await;
    let answer = response(1, said(&prose(200)));
    for (mode, decision) in [("off", "pass"), ("observe", "cut")] {
        let weir = Home::with_policy(json!({"mode": mode})).proxy_mcp(&server.url).await;
        let post =
            || weir.call("/").header("accept-encoding", "gzip").post(call(1, "t", json!({})));

        let (head, zipped) = (format!("{JSON}\r\ncontent-encoding: gzip"), answer.to_string());
        let zipped = encode("gzip", zipped).await;
        assert_eq!(server.exchange_as(post(), &head, &zipped).await.1.body, zipped);
        let stream = format!(": hello\r\nid:1\r\ndata:{answer}\r\n\r\ndata: {{oops\n\n");
        assert_eq!(server.exchange_as(post(), EVENT_STREAM, &stream).await.1.text(), stream);

        let decisions: Vec<_> = weir.stop().await.iter().map(|it| it["decision"].clone()).collect();
        assert_eq!(decisions, [decision; 2]);
    }
}

#[tokio::test]
async fn statuses_that_clients_act_on_pass_unchanged() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let post = || weir.call("/").post(call(1, "t", json!({})));
    let error = |id: Value, code: i32| {
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "No"}}).to_string()
    };
    let note = weir.call("/").post(notification("notifications/initialized", json!({})));

    for (request, status, kind, body) in [
        (post(), 400, "application/json", error(json!(1), -32022)),
        (post(), 404, "application/json", error(Value::Null, -32001)),
        (post(), 401, "application/json", r#"{"error": "invalid_token"}"#.to_owned()),
        (post(), 503, "text/html", "<h1>Down</h1>".to_owned()),
        (note, 202, "application/json", String::new()),
        (weir.call("/").listening(), 405, "text/plain", "Method Not Allowed".to_owned()),
        (
            weir.call("/").header("mcp-session-id", "s").method("DELETE"),
            200,
            "application/json",
            String::new(),
        ),
    ] {
        let head = format!("{status} X\r\ncontent-type: {kind}\r\nwww-authenticate: Bearer");
        let (_, reply) = server.exchange_as(request, &head, &body).await;
        assert_eq!((reply.status, reply.text()), (status, &*body));
        assert_eq!(
            (reply.header("content-type"), reply.header("www-authenticate")),
            (kind, "Bearer")
        );
    }
}

#[tokio::test]
async fn neither_a_status_nor_a_type_lifts_the_cap() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let error = json!({"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": prose(500)}});
    for (status, kind, body) in [
        (500, "application/json", error.to_string()),
        (500, "text/plain", prose(500)),
        (200, "text/plain", response(1, said(&prose(500))).to_string()),
    ] {
        let head = format!("{status} X\r\ncontent-type: {kind}");
        let post = weir.call("/").post(call(1, "t", json!({})));
        let (_, reply) = server.exchange_as(post, &head, body).await;
        assert_eq!(reply.status, status);
        assert!(reply.body.len() < 6000, "{head}");
    }
}

#[tokio::test]
async fn read_more_checks_the_mirrored_headers() {
    let server = Upstream::answering("unreached").await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let post = |name| {
        let post = weir.call("/").header("mcp-protocol-version", MODERN);
        let read = modern(call(1, "read_more", json!({"token": "w1_madeup"})));
        post.header("mcp-method", "tools/call").header("mcp-name", name).post(read).send()
    };

    assert_contains(page(&post("read_more").await.json()["result"]), "invalid_token");
    let refused = post("another").await;
    assert_eq!((refused.status, &refused.json()["error"]["code"]), (400, &json!(-32020)));
    assert!(server.seen().is_empty());
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused() {
    let server = Upstream::answering("unreached").await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    for path in ["/mcp", "/_weir/mcp"] {
        for (name, value) in [("host", "other.example"), ("origin", "https://other.example")] {
            let post = weir.call(path).header(name, value).post(call(1, "t", json!({})));
            assert_eq!(post.send().await.status, 403, "{path} {name}");
        }
    }
    assert!(server.seen().is_empty());
}
