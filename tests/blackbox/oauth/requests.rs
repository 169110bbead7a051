//! Requests through a route with `oauth`.

use std::fs;

use http::StatusCode;
use serde_json::{Value, json};

use super::site::Site;
use crate::support::{Call, Upstream, Weir, assert_contains, rpc, within};

fn call(weir: &Weir) -> Call {
    let message = rpc::call(7, "work", json!({}));
    weir.call("/tools").header("authorization", "Bearer the-clients-own").post(message)
}

async fn assert_works(call: Call) {
    assert_eq!(call.send().await.json(), rpc::response(7, rpc::said("done")));
}

/// The message of the error that a call gets.
async fn refusal(weir: &Weir) -> String {
    let reply = call(weir).send().await;
    assert_eq!((reply.status, reply.find_header("www-authenticate")), (200, None));
    rpc::assert_error(&reply.json(), 7);
    assert!(!reply.text().contains("hunter"), "{reply:?}");
    reply.json()["error"]["message"].as_str().unwrap().to_owned()
}

async fn logged_in(oauth: Value) -> (Site, Weir) {
    let site = Site::start(oauth).await;
    site.log_in().await;
    let weir = site.serve().await;
    (site, weir)
}

#[tokio::test]
async fn every_mode_asks_for_a_login_takes_it_up_and_refreshes_it() {
    for mode in ["off", "observe", "enforce"] {
        let site = Site::start(json!({})).await;
        let mut serve = site.home.serve_command(&format!("--config weir.json --mode {mode}"));
        let weir = Weir::start(&site.home, serve.env("WEIR_LOG", "trace")).await;
        let message = refusal(&weir).await;
        assert_contains(&message, "login_required: ");
        assert_contains(&message, "run `weir login tools --config /");
        assert_eq!(weir.call("/tools").listening().send().await.problem(502), "login_required");
        assert_eq!(weir.get("/tools/other").await.problem(502), "login_required");
        assert!(site.upstream.seen().is_empty());

        site.log_in().await;
        assert_works(call(&weir)).await;
        site.servers.lock().access = None;
        assert_works(call(&weir)).await;
        assert_eq!(site.grant_types(), ["authorization_code", "refresh_token"]);

        assert!(!weir.stop_for_log().await.contains("hunter"));
        assert!(!site.home.read("state/receipts.jsonl").contains("hunter"));
        if mode == "enforce" {
            assert_eq!(site.home.receipts("result")[0]["reason"], "upstream_unauthorized");
        }
    }
}

#[tokio::test]
async fn a_token_at_its_end_is_refreshed_without_a_401() {
    let site = Site::start(json!({})).await;
    site.servers.lock().expires_in = json!(1e-6);
    site.log_in().await;
    site.servers.lock().expires_in = json!(3600);
    let weir = site.serve().await;
    assert_works(call(&weir)).await;
    assert_works(call(&weir)).await;
    assert_eq!(site.grant_types(), ["authorization_code", "refresh_token"]);
    assert_eq!(*site.servers.lock().refused.borrow(), 0);
}

#[tokio::test]
async fn many_requests_in_two_processes_share_one_refresh() {
    let (site, first) = logged_in(json!({})).await;
    let second = site.serve().await;
    site.servers.lock().access = None;
    site.servers.lock().stalled.send_replace(true);
    let calls = [&first, &second].repeat(4).into_iter();
    let calls: Vec<_> = calls.map(|weir| tokio::spawn(assert_works(call(weir)))).collect();
    let mut refused = site.servers.lock().refused.subscribe();
    within("every call's 401", refused.wait_for(|&count| count == 8)).await.unwrap();
    site.servers.lock().stalled.send_replace(false);
    for call in calls {
        call.await.unwrap();
    }
    assert_eq!(site.grant_types(), ["authorization_code", "refresh_token"]);
}

#[tokio::test]
async fn a_refresh_outlives_its_client_and_a_shutdown() {
    let (site, mut weir) = logged_in(json!({})).await;
    site.servers.lock().access = None;
    site.servers.lock().stalled.send_replace(true);
    let mut issued = site.servers.lock().issued.subscribe();
    tokio::select! {
        _ = call(&weir).send() => panic!("the call ended before its refresh"),
        _ = issued.wait_for(|&count| count == 2) => {}
    }
    weir.terminate();
    weir.logged("draining").await;
    site.servers.lock().stalled.send_replace(false);
    assert_eq!(weir.exited().await[0]["reason"], "abandoned");
    assert!(site.home.stores("hunter-refresh-2"));
}

#[tokio::test]
async fn an_outage_keeps_the_login_and_a_refusal_asks_for_another() {
    let (site, weir) = logged_in(json!({"client_id": "mine", "client_secret": "hunter2"})).await;
    site.servers.lock().access = None;
    site.servers.lock().token_answer =
        Some((StatusCode::SERVICE_UNAVAILABLE, json!({"error": "server_error"})));
    let message = refusal(&weir).await;
    assert!(message.starts_with("oauth_failed") && message.contains("503"), "{message}");
    site.servers.lock().token_answer = None;
    assert_works(call(&weir)).await;

    site.servers.lock().access = None;
    site.servers.lock().refresh = None;
    assert_contains(&refusal(&weir).await, "the login has expired: invalid_grant (bad: ");
    for entry in fs::read_dir(site.home.path("state/oauth")).unwrap() {
        fs::write(entry.unwrap().path(), "\"hunter\"").unwrap();
    }
    assert_contains(&refusal(&weir).await, "the stored login is damaged; run `weir login");
    assert!(!site.grant_types().contains(&"client_credentials".to_owned()));
    site.log_in().await;
    assert_works(call(&weir)).await;
    assert!(!weir.stop_for_log().await.contains("hunter"));
}

#[tokio::test]
async fn no_challenge_reaches_the_client() {
    let site = Site::start(json!({})).await;
    site.begin_login("--scope more").await.answer("code=a").await.success();
    let weir = site.serve().await;
    let answer = |status, challenge: &str| {
        site.servers.lock().mcp_answer = Some((status, "www-authenticate", challenge.to_owned()));
    };
    answer(StatusCode::FORBIDDEN, r#"Bearer error="insufficient_scope", scope="write a;b""#);
    assert_contains(&refusal(&weir).await, " --scope 'a;b' --scope more --scope write`");

    answer(StatusCode::FORBIDDEN, "Bearer realm=a");
    let reply = call(&weir).send().await;
    assert_eq!((reply.status, reply.find_header("www-authenticate")), (403, None));

    answer(StatusCode::UNAUTHORIZED, "Bearer realm=a");
    assert_contains(&refusal(&weir).await, "refuses even a new access token; run `weir login");
    assert_eq!(site.grant_types(), ["authorization_code", "refresh_token"]);
}

#[tokio::test]
async fn an_error_fits_the_smallest_cap_whatever_the_servers_say() {
    let (site, weir) = logged_in(json!({})).await;
    let scopes: Vec<_> = (0..300).map(|scope| scope.to_string()).collect();
    let challenge = format!(r#"Bearer error="insufficient_scope", scope="{}""#, scopes.join(" "));
    site.servers.lock().mcp_answer = Some((StatusCode::FORBIDDEN, "www-authenticate", challenge));
    let many_scopes = refusal(&weir).await;

    let words = "\u{1b}".repeat(300);
    site.servers.lock().access = None;
    site.servers.lock().token_answer =
        Some((StatusCode::BAD_REQUEST, json!({"error": words, "error_description": words})));
    for message in [many_scopes, refusal(&weir).await] {
        assert_contains(&message, "run `weir login tools");
        assert!(message.len() <= 1024, "{message}");
    }
}

#[tokio::test]
async fn a_token_goes_to_no_other_server() {
    let other = Upstream::answering("elsewhere").await;
    let (site, mut weir) = logged_in(json!({})).await;
    site.configure(json!({"oauth": {}, "upstream": other.url}));
    weir.logged("reloaded").await;
    assert_contains(&refusal(&weir).await, "the route has no login");
    assert!(other.seen().is_empty());

    // The upstream's own host stands in for another, since only its certificate is trusted.
    site.configure(json!({"oauth": {}, "follow_hosts": ["127.0.0.1"]}));
    weir.logged("reloaded").await;
    site.servers.lock().mcp_answer = Some((StatusCode::FOUND, "location", "/about".to_owned()));
    assert_eq!(weir.get("/tools").await.status, 200);
    let last = site.upstream.seen().pop().unwrap();
    assert_eq!((&*last.target, last.headers.get("authorization")), ("/about", None));
}

#[tokio::test]
async fn client_credentials_are_renewed_and_never_stored() {
    let oauth = json!({"client_id": "mine", "client_secret": "hunter2", "scopes": ["a", "b"]});
    let site = Site::start(oauth).await;
    let weir = site.serve().await;
    tokio::join!(assert_works(call(&weir)), assert_works(call(&weir)));
    site.servers.lock().access = None;
    assert_works(call(&weir)).await;
    assert_eq!(site.grant_types(), ["client_credentials"; 2]);
    assert_eq!(site.servers.lock().grants[0]["scope"], "a b");

    let challenge = r#"Bearer error="insufficient_scope", scope="c""#.to_owned();
    site.servers.lock().mcp_answer = Some((StatusCode::FORBIDDEN, "www-authenticate", challenge));
    assert_contains(&refusal(&weir).await, "put `c` in the route's `oauth.scopes`");

    site.servers.lock().access = None;
    site.servers.lock().token_answer =
        Some((StatusCode::OK, json!({"error": "unsupported_grant_type"})));
    assert_contains(&refusal(&weir).await, "run `weir login tools");
    weir.stop().await;
    assert!(!site.home.stores("hunter"));
}

#[tokio::test]
async fn a_wrong_secret_or_issuer_is_named() {
    let mut oauth = json!({"client_id": "mine", "client_secret": "hunter3"});
    let site = Site::start(oauth.clone()).await;
    assert_contains(&refusal(&site.serve().await).await, "client credentials: invalid_client");

    let before = site.upstream.seen().len();
    oauth["issuer"] = format!("{}/another", site.upstream.url).into();
    site.configure(json!({"oauth": oauth}));
    assert_contains(&refusal(&site.serve().await).await, "which is not `oauth.issuer`");
    assert!(site.upstream.seen()[before..].iter().all(|request| request.target != "/token"));
}
