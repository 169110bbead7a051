//! Links and redirects keep a client behind Weir, or are counted when they cannot.

use axum::Router;
use axum::response::Redirect;
use http::{HeaderMap, StatusCode};
use serde_json::json;

use crate::support::pages::joined;
use crate::support::samples::prose;
use crate::support::{Home, Upstream};

/// Redirects to the request's `x-to` header, and links to it too.
async fn redirector() -> Upstream {
    let answer = async |headers: HeaderMap| {
        let to = headers["x-to"].to_str().unwrap().to_owned();
        let link = format!("<{to}>; rel=\"next\", <https://docs.example/a,b>; rel=\"help\"");
        (StatusCode::FOUND, [("location", to), ("link", link)])
    };
    Upstream::start(Router::new().fallback(answer)).await
}

#[tokio::test]
async fn links_into_the_upstream_lead_back_to_the_route() {
    let tool = redirector().await;
    let route = json!({"name": "api", "prefix": "/api", "upstream": format!("{}/v2", tool.url)});
    let weir = Home::new().serve_config(json!({"routes": [route]})).await;
    let origin = format!("http://{}", weir.client.address);

    for to in [&*format!("{}/v2/items?page=2", tool.url), "/v2/items?page=2"] {
        let reply = weir.call("/api/items").header("x-to", to).send().await;
        assert_eq!(reply.status, 302);
        assert_eq!(reply.header("location").replace(&origin, ""), "/api/items?page=2");
        assert_eq!(
            reply.header("link").replace(&origin, ""),
            "</api/items?page=2>; rel=\"next\", <https://docs.example/a,b>; rel=\"help\""
        );
    }
    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 0);
}

#[tokio::test]
async fn behind_another_proxy_links_lead_to_the_public_url() {
    let tool = redirector().await;
    let route = json!({"name": "api", "prefix": "/api", "upstream": tool.url});
    let absolute = format!("{}/items?page=2", tool.url);
    for (public_url, to, expected) in [
        ("https://weir.test", &*absolute, "https://weir.test/api/items?page=2"),
        ("https://weir.test:8443/base/", &absolute, "https://weir.test:8443/base/api/items?page=2"),
        ("http://weir.test/base", "/items", "/base/api/items"),
        ("http://weir.test", &absolute, "http://localhost/api/items?page=2"),
    ] {
        let config = json!({"routes": [route], "public_url": public_url});
        let weir = Home::new().serve_config(config).await;
        let reply = weir.call("/api").header("host", "localhost").header("x-to", to).send().await;
        assert_eq!(reply.header("location"), expected);
        assert!(reply.header("link").starts_with(&format!("<{expected}>")), "{public_url}");
    }
}

#[tokio::test]
async fn observe_rewrites_no_link() {
    let tool = redirector().await;
    let weir = Home::with_policy(json!({"mode": "observe"})).proxy(&tool.url).await;

    let to = format!("{}/items", tool.url);
    assert_eq!(weir.call("/").header("x-to", &to).send().await.header("location"), to);
}

#[tokio::test]
async fn a_redirect_to_a_listed_host_is_followed_without_credentials() {
    let (tool, blobs) = (redirector().await, Upstream::answering(prose(200)).await);
    let route = json!({
        "name": "ci",
        "upstream": tool.url,
        "headers": {"X-Api-Key": "route secret"},
        "follow_hosts": [blobs.address.to_string()],
    });
    let weir = Home::new().serve_config(json!({"routes": [route]})).await;

    let first = weir
        .call("/logs/7")
        .header("x-to", &format!("{}/blob?signature=s", blobs.url))
        .header("authorization", "Bearer caller secret")
        .header("cookie", "cookie=secret")
        .header("private-token", "custom secret")
        .send()
        .await;
    assert_eq!((first.status, first.decision()), (200, "cut"));
    assert_eq!(joined(&weir.pages_from(first).await), prose(200));

    let request = blobs.only_request();
    assert_eq!(request.target, "/blob?signature=s");
    assert!(!format!("{:?}", request.headers).contains("secret"), "{request:?}");
    assert_eq!(tool.only_request().headers["x-api-key"], "route secret");
}

#[tokio::test]
async fn any_other_redirect_is_passed_on_and_counted() {
    let (tool, elsewhere) = (redirector().await, Upstream::answering("unseen").await);
    let weir = Home::new().proxy(&tool.url).await;

    let reply = weir.call("/").header("x-to", &elsewhere.url).send().await;
    assert_eq!((reply.status, reply.header("location")), (302, &*elsewhere.url));
    assert!(elsewhere.seen().is_empty());
    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 1);
}

#[tokio::test]
async fn a_redirect_loop_is_handed_back_and_counted() {
    let again = async |headers: HeaderMap| {
        Redirect::temporary(&format!("http://{}/again", headers["host"].to_str().unwrap()))
    };
    let (tool, spinner) =
        (redirector().await, Upstream::start(Router::new().fallback(again)).await);
    let route =
        json!({"name": "ci", "upstream": tool.url, "follow_hosts": [spinner.address.to_string()]});
    let weir = Home::new().serve_config(json!({"routes": [route]})).await;

    assert_eq!(weir.call("/").header("x-to", &spinner.url).send().await.status, 307);
    assert_eq!(spinner.seen().len(), 5);
    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 1);
}
