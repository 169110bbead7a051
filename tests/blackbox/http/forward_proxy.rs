//! Upstreams behind a forward proxy. The test plays the proxy; the interop suite has a real one.

use axum::Router;
use http::Uri;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::support::{
    Client, Home, MESSAGES, Run, Script, Upstream, Weir, assert_contains, history, rpc, within,
};

/// `me:p@ss`, as a URL and as a header spell it.
const USERINFO: &str = "me:p%40ss";
const BASIC: &str = "Basic bWU6cEBzcw==";

fn with_credentials(proxy: &Script) -> String {
    proxy.url.replace("//", &format!("//{USERINFO}@"))
}

#[tokio::test]
async fn a_plain_request_names_its_whole_url_and_a_route_can_opt_out() {
    let (proxy, tool) = (Script::listen().await, Upstream::answering("direct").await);
    let routes = json!([
        {"name": "far", "prefix": "/far", "upstream": tool.url},
        {"name": "near", "prefix": "/near", "upstream": tool.url, "proxy": "none"},
    ]);
    let config = json!({"routes": routes, "proxy": with_credentials(&proxy)});
    let weir = Home::new().serve_config(config).await;

    let call = weir.call("/far/a?b").header("proxy-authorization", "Basic the-agents");
    let (request, reply) = proxy.exchange(call, "{}").await;
    assert_eq!(request.target(), format!("{}/a?b", tool.url));
    assert_eq!((request.header("proxy-authorization"), reply.text()), (Some(BASIC), "{}"));

    assert_eq!(weir.get("/near").await.text(), "direct");
    assert!(!tool.only_request().headers.contains_key("proxy-authorization"));
}

#[tokio::test]
async fn tls_and_http2_go_through_a_tunnel_that_keeps_the_credentials() {
    let app = || Router::new().fallback(async || "far away");
    let (secure, certificate) = Upstream::start_tls(app(), "h2").await;
    for (tool, http2) in [(secure, false), (Upstream::start(app()).await, true)] {
        let (home, proxy) = (Home::new(), Script::listen().await);
        home.write("ca.pem", &certificate);
        home.write("proxy.url", with_credentials(&proxy) + "\r\n");
        let route = json!({
            "name": "far", "upstream": tool.url, "ca_file": "ca.pem", "http2": http2,
            "proxy": {"file": "proxy.url"},
        });
        let weir = home.serve_config(json!({"routes": [route]})).await;

        let (reply, ()) = tokio::join!(weir.get("/"), async {
            let (request, peer) = proxy.receive().await;
            assert_eq!(request.target(), tool.address.to_string());
            assert_eq!(request.header("proxy-authorization"), Some(BASIC));
            tokio::spawn(peer.tunnel(tool.address));
        });
        assert_eq!(reply.text(), "far away");
        assert!(!tool.only_request().headers.contains_key("proxy-authorization"));
    }
}

#[tokio::test]
async fn a_proxy_that_refuses_or_stalls_is_named_in_the_log_without_its_password() {
    let challenge = "HTTP/1.1 407 X\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";
    for (scheme, answer, cause) in [
        ("http", challenge, "authorization required"),
        ("https", challenge, "authorization required"),
        ("https", "", "deadline has elapsed"),
    ] {
        let (proxy, tool) = (Script::listen().await, Script::listen().await);
        let route = json!({"name": "far", "upstream": tool.url.replace("http", scheme)});
        let limits =
            if answer.is_empty() { json!({"connect_timeout": "200ms"}) } else { json!({}) };
        let config =
            json!({"routes": [route], "proxy": with_credentials(&proxy), "limits": limits});
        let mut weir = Home::new().serve_config(config).await;

        let (reply, _open) = tokio::join!(weir.get("/"), async {
            let mut peer = proxy.accept().await;
            peer.send(answer).await;
            peer
        });
        assert_eq!(reply.problem(502), "upstream_unreachable");
        let event = weir.logged("an upstream gave no answer").await.to_string();
        assert_contains(&event, &format!("through the proxy {}", proxy.url));
        assert_contains(&event, cause);
        assert!(!event.contains("p%40ss") && !event.contains("bWU6"), "{event}");
    }
}

#[tokio::test]
async fn the_environment_is_followed_only_on_request_and_a_failure_says_so() {
    let (home, proxy, tool) = (Home::new(), Script::listen().await, Upstream::answering("").await);
    // The tool speaks no TLS, so every connection to this URL fails.
    let unreachable = tool.url.replace("http", "https");
    for (kind, path) in [("http", "/"), ("mcp", "/"), ("provider", MESSAGES)] {
        let mut command = home.serve_command(&format!("--upstream {unreachable} --kind {kind}"));
        let mut weir = Weir::start(&home, command.env("https_proxy", &proxy.url)).await;
        let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
        let body = if kind == "provider" { history("t", &[]) } else { ping.to_string() };
        assert_contains(weir.call(path).post(body).send().await.text(), "`proxy: env`");
        let event = weir.logged("an upstream gave no answer").await;
        assert_contains(&event.to_string(), "`--proxy env`");
    }
    let reply = home.proxy(&unreachable).await.get("/").await;
    assert!(!reply.text().contains("proxy"), "{}", reply.text());

    let mut command = home.serve_command(&format!("--upstream {} --proxy env", tool.url));
    let weir = Weir::start(&home, command.env("HTTP_PROXY", &proxy.url)).await;
    assert_eq!(proxy.exchange(weir.call("/a"), "{}").await.0.target(), format!("{}/a", tool.url));
}

#[tokio::test]
async fn a_stdio_server_that_takes_no_input_is_no_fault_of_a_proxy() {
    let (home, proxy) = (Home::new(), Script::listen().await);
    let mut command = home.command("mcp -- sh -c");
    command.arg("exec <&-; echo {}; exec sleep 60").env("HTTPS_PROXY", &proxy.url);
    let mut relay = command.spawn().unwrap();
    let mut output = BufReader::new(relay.stdout.take().unwrap()).lines();
    within("the server to close its input", output.next_line()).await.unwrap();

    let call = format!("{}\n", rpc::call(1, "t", json!({})));
    relay.stdin.as_mut().unwrap().write_all(call.as_bytes()).await.unwrap();
    let error = within("the error", output.next_line()).await.unwrap().unwrap();
    assert_contains(&error, "upstream_unreachable");
    assert!(!error.contains("proxy"), "{error}");
}

#[tokio::test]
async fn weir_run_follows_the_environment() {
    let (home, proxy, tool) = (Home::new(), Script::listen().await, Script::listen().await);
    let mut command = home.command(&format!("run --upstream {} -- sh -c", tool.url));
    let script = r#"echo "$ANTHROPIC_BASE_URL"; read -r _"#;
    let mut run = command.arg(script).env("HTTP_PROXY", &proxy.url).spawn().unwrap();
    let mut output = BufReader::new(run.stdout.take().unwrap()).lines();
    let url = within("the base URL", output.next_line()).await.unwrap().unwrap();

    let url: Uri = url.parse().unwrap();
    let agent = Client::new(url.authority().unwrap().as_str().parse().unwrap());
    let call = agent.call(&format!("{}/v1/models", url.path()));
    assert_eq!(proxy.exchange(call, "{}").await.0.target(), format!("{}/v1/models", tool.url));
}

#[tokio::test]
async fn a_bad_setting_stops_start_up_and_is_not_quoted() {
    let (home, tool) = (Home::new(), Script::listen().await);
    let bad = "socks5://me:hunter2@127.0.0.1:1";
    home.set_config(json!({"routes": [{"name": "far", "upstream": tool.url, "proxy": bad}]}));
    for (arguments, source) in [
        ("serve --config weir.json".to_owned(), "weir.json"),
        (format!("serve --upstream {} --proxy {bad}", tool.url), "--proxy"),
        (format!("run --upstream {} -- true", tool.url), "HTTPS_PROXY"),
    ] {
        let error = Run::of(home.command(&arguments).env("HTTPS_PROXY", bad), "").await.failure(2);
        assert_contains(&error, source);
        assert_contains(&error, "no other kind of proxy");
        assert!(!error.contains("hunter2"), "{error}");
    }
}
