//! OAuth behind a forward proxy.

use axum::Router;
use serde_json::json;

use super::site::Site;
use crate::support::{Run, Script, Upstream, assert_contains, rpc};

#[tokio::test]
async fn the_login_the_refresh_and_the_call_all_go_through_the_tunnel() {
    let (site, proxy) = (Site::start(json!({})).await, Script::listen().await);
    site.configure(json!({"oauth": {}, "proxy": proxy.url.replace("//", "//me:hunter2@")}));
    let mut tunnels = 0;
    let carry = async {
        loop {
            let (request, peer) = proxy.receive().await;
            assert_eq!(request.target(), site.upstream.address.to_string());
            assert_eq!(request.header("proxy-authorization"), Some("Basic bWU6aHVudGVyMg=="));
            assert_eq!(request.header("authorization"), None);
            tunnels += 1;
            tokio::spawn(peer.tunnel(site.upstream.address));
        }
    };
    let work = async {
        site.log_in().await;
        site.servers.lock().access = None;
        site.serve().await.call("/tools").post(rpc::call(7, "work", json!({}))).send().await
    };
    let reply = tokio::select! { reply = work => reply, never = carry => never };

    assert_eq!(reply.json(), rpc::response(7, rpc::said("done")));
    assert_eq!(site.grant_types(), ["authorization_code", "refresh_token"]);
    assert!(tunnels >= 2, "each of the two commands opens a tunnel");
    assert!(site.upstream.seen().iter().all(|it| !it.headers.contains_key("proxy-authorization")));
}

#[tokio::test]
async fn an_authorization_server_on_another_host_is_reached_through_the_proxy_too() {
    let (site, proxy) = (Site::start(json!({})).await, Script::listen().await);
    let other = Upstream::start(Router::new()).await;
    site.servers.lock().metadata["token_endpoint"] = format!("{}/token", other.url).into();
    let oauth = json!({"client_id": "mine", "client_secret": "hunter2"});
    site.configure(json!({"oauth": oauth, "proxy": proxy.url}));
    let weir = site.serve().await;
    let carry = async {
        loop {
            let (request, peer) = proxy.receive().await;
            if request.target() != site.upstream.address.to_string() {
                break request;
            }
            tokio::spawn(peer.tunnel(site.upstream.address));
        }
    };
    let (reply, request) = tokio::join!(weir.get("/tools"), carry);
    assert_eq!(request.target(), format!("{}/token", other.url));
    assert_eq!(reply.problem(502), "oauth_failed");
    assert!(other.seen().is_empty());
}

#[tokio::test]
async fn a_login_that_cannot_connect_points_to_the_setting() {
    let (site, proxy) = (Site::start(json!({})).await, Script::listen().await);
    // Without its `ca_file`, the upstream's certificate is refused.
    site.configure(json!({"oauth": {}, "ca_file": null}));
    let run = Run::of(site.login_command("").env("HTTPS_PROXY", &proxy.url), "").await;
    assert_eq!(run.code, 1);
    assert_contains(&run.stderr, "`--proxy env`");
}
